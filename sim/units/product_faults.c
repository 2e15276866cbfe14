// What FINN cannot build of an MVAU or VVAU, and where its Verilog computes wrong values.
#include "units/part.h"
#include "units/product_folding.h"
#include "units/unit_type.h"

#include <inttypes.h>

enum { DSP48_RESULT_BITS = 48 };

static void hls_faults(const Build *build) {
  const Layer *layer = build->layer;
  const Hardware *hardware = hardware_of(layer);
  const Product *product = &layer->product;
  const DataType binary = uint_type(1), weight = product->weights->type;
  if (!product->xnor && (datatype_equal(product->input, binary) || datatype_equal(weight, binary)))
    UNIT_FAULT(build, "operand-type",
               "FINN generates no HLS code for a BINARY operand outside binaryXnorMode; declare it as UINT2");
  const int64_t depth = product_depth(product);
  if (is_mvau(layer) && hardware->simd < ceil_div(depth, MOST_HLS_STEPS))
    UNIT_FAULT(build, "simd-too-low", "FINN's HLS unit needs a SIMD of at least MW / %d; set SIMD to %" PRId64,
               MOST_HLS_STEPS, least_hls_simd(depth));
  const int64_t pes = hardware->weight_mode == WEIGHTS_EMBEDDED && layer_is_product(layer) ? 1 : hardware->pe;
  check_hls_word(build, pes * hardware->simd * weight.bits, "its weight words",
                 "lower PE or SIMD, or use the RTL unit");
}

static void finish_faults(const Build *build) {
  const Product *product = &build->layer->product;
  const Hardware *hardware = hardware_of(build->layer);
  if (product->finish.kind != FINISH_THRESHOLDS || !hardware->in_graph)
    return;
  const Range levels = thresholds_range(&product->finish.thresholds);
  const DataType type = product->finish.accumulator;
  if (product->xnor && levels.low < 0)
    UNIT_FAULT(build, "threshold-range",
               "FINN refuses negative thresholds on a count of bits; raise them to 0");
  if (hardware->generation != FINN_DEV && !datatype_holds_range(type, levels))
    UNIT_FAULT(build, "threshold-range", "its thresholds do not fit its %s accumulator; set accDataType to %s",
               datatype_name(type).text,
               datatype_name(datatype_covering(min64(levels.low, datatype_min(type)),
                                               max64(levels.high, datatype_max(type))))
                   .text);
}

// A DSP48 makes four products of 4 bits, or two of up to 8, side by side in its result. The top one has only
// the bits that the others leave, and is not sign-extended past them.
static void dsp48_faults(const Build *build) {
  const Product *product = &build->layer->product;
  const DataType input = product->input, weight = product->weights->type;
  const char *part = build->target->fpga_part;
  const bool first_version = part_is_7_series(part), four_bits = input.bits <= 4 && weight.bits <= 4;
  const bool full_range = four_bits && has_lowest_weight(product->weights);
  if (input.bits > 8)
    PART_FAULT(build, "operand-type", "%s inputs need a DSP58, which %s lacks; use the HLS unit",
               datatype_name(input).text, part);
  // Drawn weights only stand in for the user's, which may well keep clear of the lowest value.
  if (full_range && first_version && !product->weights->drawn)
    PART_FAULT(
        build, "full-range-weights",
        "a weight is %d, and FINN's 4-bit RTL core then does not elaborate for the DSP48E1 of %s; keep the "
        "weights above that, or use the HLS unit",
        (int)datatype_min(weight), part);
  const int below = !four_bits ? input.bits + weight.bits : first_version ? 21 : full_range ? 22 : 23;
  if (product->output.bits > DSP48_RESULT_BITS - below)
    PART_FAULT(
        build, "accumulator-too-wide",
        "FINN's RTL core gets negative sums wrong on %s with an accumulator of over %d bits, and this one "
        "has %d; narrow the output type, as step_minimize_bit_width does, or use the HLS unit",
        part, DSP48_RESULT_BITS - below, product->output.bits);
}

static void rtl_faults(const Build *build) {
  const Layer *layer = build->layer;
  const DataType input = layer->product.input, weight = layer->product.weights->type;
  const bool versal = part_is_versal(build->target->fpga_part),
             dev = hardware_of(layer)->generation == FINN_DEV;
  if (hardware_of(layer)->multiplier == MULTIPLY_IN_LUT)
    UNIT_FAULT(build, "rtl-in-luts", "FINN's RTL unit cannot multiply in LUTs; set resType to dsp");
  if (hardware_of(layer)->weight_mode == WEIGHTS_EMBEDDED && layer_is_product(layer))
    UNIT_FAULT(build, "rtl-embedded-weights",
               "FINN's RTL unit takes its weights from a stream only; set mem_mode to internal_decoupled");
  if (hardware_of(layer)->pumped_compute && dev && is_mvau(layer) && hardware_of(layer)->simd == 1)
    UNIT_FAULT(build, "pumping", "FINN cannot pump a SIMD of 1; raise SIMD, or set pumpedCompute to 0");
  // No board file has a Versal part. One that is given with this unit stands for its memory system alone.
  if (is_vvau(layer) && !versal)
    LIKELY_FAULT(build, build->target->part_source == PART_NAMED, "needs-versal",
                 "FINN builds an RTL VVAU for Versal parts only, not for %s, and it is timed as on one; use "
                 "the HLS unit",
                 build->target->fpga_part);
  const bool packs = dev && is_mvau(layer); // That core takes wider operands, but none of one bit.
  const bool fits = packs ? input.bits > 1 && weight.bits > 1
                          : input.bits <= 8 + (input.kind == TYPE_INT) && weight.bits <= 8;
  if (!fits || weight.kind == TYPE_UINT || weight.kind == TYPE_BIPOLAR || input.kind == TYPE_BIPOLAR)
    UNIT_FAULT(build, "operand-type", "%s by %s does not fit the DSP, which takes %s; use the HLS unit",
               datatype_name(input).text, datatype_name(weight).text,
               packs ? "operands of 2 bits or more, and signed weights"
                     : "inputs of 8 bits (9 if signed) and signed weights of 8, and nothing BIPOLAR");
  else if (is_mvau(layer) && !versal && !dev)
    dsp48_faults(build);
}

// No bitstream fills a URAM, except on Versal parts, and only the development branch knows that.
static void memory_faults(const Build *build) {
  const Hardware *hardware = hardware_of(build->layer);
  if (unit_weight_folding(build->layer).pumped && hardware->pe * hardware->simd == 1)
    UNIT_FAULT(build, "pumping",
               "FINN cannot pump a memory of single weights; raise PE or SIMD, or set pumpedMemory to 0");
  if (build->layer->kind == OP_MATMUL || hardware->weight_mode != WEIGHTS_DECOUPLED ||
      hardware->ram_style != RAM_ULTRA || hardware->runtime_weights)
    return;
  const bool dev = hardware->generation == FINN_DEV;
  if (!dev || !part_is_versal(build->target->fpga_part))
    LIKELY_FAULT(build, !dev || part_is_given(build), "uram-needs-runtime-weights",
                 "weights in URAM must be loaded at run time; set runtime_writeable_weights to 1");
}

void product_faults(const Build *build) {
  (hardware_of(build->layer)->style == STYLE_RTL ? rtl_faults : hls_faults)(build);
  finish_faults(build);
  memory_faults(build);
}
