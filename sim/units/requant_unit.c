// Requant: a scale and a bias for each channel, in floats with HLS and in one DSP's fixed point with RTL.
#include "units/fabric.h"
#include "units/part.h"
#include "units/queue.h"
#include "units/unit_type.h"

#include <math.h>

enum { RTL_LATENCY = 6, HLS_OVERHEAD = 10 };

static Folds folds(const Layer *layer) {
  Folds result = folds_by_pe(layer);
  result.expected_cycles += hardware_of(layer)->style == STYLE_HLS ? HLS_OVERHEAD : 0;
  return result;
}

// With its shell, a frame then takes what FINN expects.
static Control loop_control(Build *build) { return streaming_control(build, SHELL_CALLED, HLS_OVERHEAD - 4); }

static Control rtl_control(Build *build) {
  const DataType input = layer_input(build->layer)->type;
  if (input.kind == TYPE_FLOAT || input.fraction_bits)
    fail("FINN's RTL unit takes integers, not %s; use the HLS unit", datatype_name(input).text);
  build->exact = true;
  return queue_control(build->arena, (Queue){.capacity = RTL_LATENCY + 1, .latency = RTL_LATENCY});
}

// The bits of the multiplier's two operands.
typedef struct {
  int scale, input;
} Widths;

static Widths widths_of(const Layer *layer, const char *part) {
  const int bits = layer_input(layer)->type.bits, narrow_port = part_is_versal(part) ? 24 : 18;
  return bits <= narrow_port ? (Widths){25, bits}
                             : (Widths){narrow_port, (int)min64(bits, part_is_7_series(part) ? 25 : 27)};
}

// FINN prints its constants into the Verilog like that.
static float with_six_decimals(float value) { return (float)(nearbyint(value * 1e6) / 1e6); }

static int exponent_of(float value) { return value == 0 ? -127 : ilogbf(value); }

static int shift_of(float scale, Widths widths) {
  return widths.scale - 2 - exponent_of(with_six_decimals(scale));
}

// Constants that need more are a fault, and are only kept from overflowing here.
static FixedRescale fixed_rescale(float scale, float bias, Widths widths) {
  const int shift = (int)clamp64(shift_of(scale, widths), 0, 60);
  const double multiplier = round(ldexp(with_six_decimals(scale), shift)),
               offset = trunc(ldexp(with_six_decimals(bias), shift));
  return (FixedRescale){(int64_t)fmax(-0x1p62, fmin(multiplier, 0x1p62)),
                        (int64_t)fmax(-0x1p62, fmin(offset, 0x1p62)) + ((int64_t)1 << shift >> 1), shift};
}

static void rtl_arithmetic(Arena *arena, Layer *layer, const char *fpga_part) {
  Rescale *rescale = &layer->rescale;
  FixedRescale *fixed = NEW_ARRAY(arena, FixedRescale, layer->channels);
  for (int channel = 0; channel < layer->channels; channel++)
    fixed[channel] =
        fixed_rescale(rescale->scales[channel], rescale->biases[channel], widths_of(layer, fpga_part));
  rescale->fixed = fixed;
}

static void constant_faults(const Build *build, Widths widths) {
  const Layer *layer = build->layer;
  const int output_bits = layer_output(layer)->type.bits;
  double worst = 0; // What the decimals cost, in steps of the output.
  for (int channel = 0; channel < layer->channels; channel++) {
    const float scale = layer->rescale.scales[channel], bias = layer->rescale.biases[channel];
    const int shift = shift_of(scale, widths);
    if (shift < 0 || shift + output_bits > widths.scale + widths.input + 1 ||
        fixed_rescale(scale, bias, widths).multiplier >> (widths.scale - 1) > 0)
      UNIT_FAULT(build, "requant-range", "its scale of %g does not fit FINN's RTL unit; use the HLS unit",
                 scale);
    if (exponent_of(with_six_decimals(bias)) > widths.input - output_bits)
      UNIT_FAULT(build, "requant-range",
                 "FINN's Verilog does not elaborate with its bias of %g; use the HLS unit", bias);
    const double reach = fmin(ldexp(1, widths.input - 1), (ldexp(1, output_bits) + fabsf(bias)) / fabsf(scale));
    worst = fmax(worst, fabs((double)with_six_decimals(scale) - scale) * reach);
  }
  if (worst >= 1)
    warn(build->warnings,
         "FINN rounds its scales to six decimals, which moves results by up to %.0f; use the HLS unit",
         ceil(worst));
}

static void rtl_faults(const Build *build) {
  const Layer *layer = build->layer;
  const DataType input = layer_input(layer)->type, output = layer_output(layer)->type;
  const Widths widths = widths_of(layer, build->target->fpga_part);
  if (input.kind != TYPE_INT && input.kind != TYPE_TERNARY)
    UNIT_FAULT(build, "operand-type", "FINN's RTL unit reads its %s input as signed; use the HLS unit",
               datatype_name(input).text);
  if (output.kind != TYPE_UINT || layer->rescale.high != datatype_max(output))
    UNIT_FAULT(build, "operand-type",
               "FINN's RTL unit gives the whole range of an unsigned type only; use the HLS unit");
  if (input.bits > widths.input)
    LIKELY_FAULT(build, input.bits > 27 || part_is_given(build), "operand-type",
                 "FINN's RTL unit keeps only the top %d bits of its input, without correcting the scale; use "
                 "the HLS unit",
                 widths.input);
  constant_faults(build, widths);
}

static void produce(Datapath *datapath) {
  const int64_t *values = datapath_operands(datapath, 0, datapath->beat), channel = datapath_channel(datapath);
  for (int lane = 0; lane < datapath->results.format.lanes; lane++)
    datapath->lanes[lane] =
        rescale_apply(&datapath->layer->rescale, channel + lane, datapath->inputs[0].format.type, values[lane]);
  datapath_give_and_forget(datapath);
}

#define REQUANT                                                                                                \
  "Requant", OP_RESCALE, .only_by_name = true, .takes_any_type = true, .settings = "PE", .folds = folds,       \
                         .estimate = lanes_estimate, .produce = produce

const UnitType requant_rtl_unit = {REQUANT, .styles = ONLY(STYLE_RTL), .control = rtl_control,
                                   .set_arithmetic = rtl_arithmetic, .faults = rtl_faults};
const UnitType requant_hls_unit = {REQUANT, .control = loop_control};
