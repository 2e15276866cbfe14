// The resources of an MVAU or VVAU: by FINN's formulas, and as Vivado builds it.
#include "units/fabric.h"
#include "units/part.h"
#include "units/product_folding.h"

#include <math.h>

enum { SMALL_MEMORY = 128 };

Memory weight_memory(const Layer *layer) {
  const Product *product = &layer->product;
  const int64_t lanes = (int64_t)hardware_of(layer)->pe * hardware_of(layer)->simd;
  return (Memory){lanes * product->weights->type.bits, product_depth(product) * product->filters / lanes};
}

static Resources weight_resources(const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  const Memory memory = weight_memory(layer);
  const bool vvau = is_vvau(layer), embedded = hardware->weight_mode == WEIGHTS_EMBEDDED,
             small = memory.depth <= SMALL_MEMORY;
  const int64_t twice = embedded ? tiles(memory, URAM) : 0; // Embedded weights count as URAM too.
  if (hardware->weight_mode == WEIGHTS_EXTERNAL)
    return (Resources){0};
  if (embedded ? small : hardware->ram_style == RAM_DISTRIBUTED)
    return only(RESOURCE_LUT, hardware->style == STYLE_RTL ? 0 : lutrams(memory));

  if (!embedded && hardware->ram_style == RAM_ULTRA)
    return only(RESOURCE_URAM, tiles(memory, URAM));
  if (vvau && hardware->generation == FINN_0_9) { // Each PE has a memory of its own.
    const Memory of_pe = {memory.width / hardware->pe, memory.depth};
    return (Resources){{[RESOURCE_BRAM] = hardware->pe * brams_by_width(of_pe, 8), [RESOURCE_URAM] = twice}};
  }
  if (vvau && small && hardware->ram_style != RAM_BLOCK)
    return (Resources){0};
  return (Resources){
      {[RESOURCE_BRAM] = brams_by_width(memory, vvau ? 8 : 9), [RESOURCE_URAM] = vvau ? 0 : twice}};
}

// The accumulator's, unless no sum can need so many.
static double sum_bits(const Layer *layer) {
  const Product *product = &layer->product;
  if (hardware_of(layer)->generation == FINN_0_9)
    return product->weights->type.bits + product->input.bits + ceil_log2(product_depth(product));
  const int declared = hardware_of(layer)->accumulator_bits;
  const double magnitude = log((double)product_depth(product)) / log(2) + product->weights->type.bits +
                           product->input.bits - 1 - (datatype_min(product->input) < 0);
  return fmin(declared ? declared : product->finish.accumulator.bits,
              ceil(magnitude + log(1 + pow(2, -magnitude)) / log(2) + 1));
}

static int64_t hls_product_luts(const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  const Product *product = &layer->product;
  const bool vvau = is_vvau(layer), old = hardware->generation == FINN_0_9;
  const int64_t bits = product->weights->type.bits + product->input.bits, simd = hardware->simd;
  const int64_t multipliers =
      hardware->multiplier == MULTIPLY_IN_DSP ? 0 : simd * (2 * ceil_div(bits, 6) - 1) * bits;
  const int64_t adders = vvau && old ? 0 : bits * (2 * simd - 1);
  double per_pe = (double)(multipliers + adders) + sum_bits(layer);
  if (product->finish.kind == FINISH_THRESHOLDS &&
      (vvau || old || hardware->threshold_ram_style == RAM_DISTRIBUTED)) {
    const double comparators = (ldexp(1, product->output.bits) - 1) * sum_bits(layer),
                 rows = (double)product->filters / hardware->pe / LUTRAM_DEPTH;
    per_pe += comparators * (vvau && !old ? rows : ceil(rows)) + comparators;
  }
  return (int64_t)fmin(CONTROL_LUTS + 1.1 * (hardware->pe * per_pe), 0x1p48);
}

// A DSP58 adds three products. A DSP48 multiplies one input by the weights of `packed` PEs.
static int64_t rtl_dsps(const Layer *layer, const char *fpga_part, int64_t simd, int64_t packed) {
  const int64_t pe = hardware_of(layer)->pe;
  return is_vvau(layer) || part_is_versal(fpga_part) ? pe * ceil_div(simd, 3) : ceil_div(pe, packed) * simd;
}

Resources product_finn_estimate(const Layer *layer, const char *fpga_part) {
  const int64_t pe = hardware_of(layer)->pe, simd = hardware_of(layer)->simd;
  Resources resources = weight_resources(layer);
  if (hardware_of(layer)->style == STYLE_RTL)
    return resources_sum(resources, only(RESOURCE_DSP, rtl_dsps(layer, fpga_part, simd, 4)));
  resources.of[RESOURCE_LUT] += hls_product_luts(layer);
  if (hardware_of(layer)->multiplier == MULTIPLY_IN_DSP)
    resources.of[RESOURCE_DSP] = pe * (is_vvau(layer) ? 1 : simd) *
                                 ceil_div(layer->product.weights->type.bits + layer->product.input.bits, 48);
  return resources;
}

// Embedded weights are a ROM for each PE. Decoupled ones are one memory, with words of whole bytes.
static void bill_weights(Bill *bill, const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  const Memory all = weight_memory(layer);
  const int pumps = hardware->pumped_memory ? 2 : 1;
  if (hardware->weight_mode == WEIGHTS_EMBEDDED)
    bill_roms(bill, hardware->pe, (Memory){all.width / hardware->pe, all.depth}, RAM_AUTO);
  else if (hardware->weight_mode == WEIGHTS_DECOUPLED)
    bill_rams(bill, 1, (Memory){round_up(all.width, 8) / pumps, all.depth * pumps}, hardware->ram_style);
}

// FINN's default is `auto` in 0.10, and `lut` in the MVAU of other versions. With `auto`, Vitis HLS takes a DSP
// unless an operand is so narrow that an adder or two will do.
static bool multiplies_in_dsps(const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  const bool automatic =
      hardware->multiplier == MULTIPLY_AUTO ||
      (hardware->multiplier == MULTIPLY_DEFAULT && (is_vvau(layer) || hardware->generation == FINN_0_10));
  return hardware->multiplier == MULTIPLY_IN_DSP ||
         (automatic && !hardware->vivado_hls &&
          min64(layer->product.input.bits, layer->product.weights->type.bits) >= 3);
}

void hls_product_estimate(Bill *bill, const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  const Finish *finish = &layer->product.finish;
  const int64_t pe = hardware->pe, simd = hardware->simd, lanes = pe * simd;
  const int64_t steps = steps_per_sum(layer), sums = sums_per_pe(layer);
  const int64_t input_bits = layer->product.input.bits, weight_bits = layer->product.weights->type.bits;
  const bool embedded = hardware->weight_mode == WEIGHTS_EMBEDDED;
  const int64_t register_bits =
      hardware->accumulator_bits ? hardware->accumulator_bits : finish->accumulator.bits;
  bill_luts(bill, LUTS.hls_product, 1);
  bill_luts(bill, LUTS.port_bit, port_bits(layer) + (embedded ? 0 : lanes * weight_bits));
  bill_weights(bill, layer);
  if (multiplies_in_dsps(layer)) {
    bill->of[RESOURCE_DSP] += (double)(lanes * ceil_div(input_bits + weight_bits, 48));
    bill_luts(bill, LUTS.dsp_lane, lanes);
  } else {
    const double share = embedded && steps * sums == 1 ? 0.5 : 1; // Half of a constant's bits are 0.
    bill_luts(bill, LUTS.partial_product * share, lanes * input_bits * weight_bits);
    bill_luts(bill, LUTS.adder_bit * share, lanes * (input_bits + weight_bits));
  }
  bill_luts(bill, LUTS.adder_bit, steps > 1 ? pe * register_bits : 0);
  if (is_mvau(layer) && sums > 1 && steps > 1) {
    bill_luts(bill, LUTS.buffer_bit, steps * simd * input_bits);
    bill_luts(bill, LUTS.buffer_word, steps);
  }
  if (finish->kind == FINISH_THRESHOLDS)
    bill_comparators(bill, pe * finish->thresholds.levels->shape.dims[1], (Memory){register_bits, sums},
                     hardware->threshold_ram_style);
}

// A DSP48 serves two PEs, or four if all operands have at most 4 bits.
void rtl_product_estimate(Bill *bill, const Layer *layer) {
  const int64_t pe = hardware_of(layer)->pe, simd = hardware_of(layer)->simd,
                input_bits = layer->product.input.bits;
  bill_luts(bill, LUTS.rtl_product, 1);
  bill_luts(bill, LUTS.packed_dsp_lane, pe * simd);
  bill_weights(bill, layer);
  if (is_mvau(layer) && layer->product.filters / pe > 1)
    bill_rams(bill, 1, (Memory){simd * input_bits, product_depth(&layer->product) / simd}, RAM_DISTRIBUTED);
  const int64_t packed = max64(input_bits, layer->product.weights->type.bits) <= 4 ? 4 : 2;
  const int64_t at_once = hardware_of(layer)->pumped_compute ? ceil_div(simd, 2) : simd;
  bill->of[RESOURCE_DSP] += (double)rtl_dsps(layer, bill->fpga_part, at_once, packed);
}
