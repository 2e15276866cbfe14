// What FINN cannot build of a thresholding unit, and where it computes wrong values.
#include "units/unit_type.h"

#include <inttypes.h>

// The width of an output lane in FINN's Verilog, which follows from the bias and not from the output type.
static int rtl_lane_bits(int64_t codes, int64_t bias) {
  return bias >= 0 ? ceil_log2(codes + bias) : 1 + ceil_log2(-2 * bias >= codes ? -bias : codes + bias);
}

// It may be that nothing tells a lone unit of the development branch from one of 0.10.
static void fault_unless_dev(const Build *build, bool right_in_dev, const char *kind, const char *message) {
  if (right_in_dev && hardware_of(build->layer)->generation_assumed && hardware_of(build->layer)->in_graph)
    warn(build->warnings, "unless it is built with FINN's development branch (--finn-version dev), %s",
         message);
  else
    UNIT_FAULT(build, kind, "%s", message);
}

// The binary search needs a full table. FINN 0.10 makes up for one missing threshold, by lowering the bias.
static void rtl_table_faults(const Build *build) {
  const Layer *layer = build->layer;
  const DataType output = layer_output(layer)->type;
  const int64_t steps = layer->thresholds.levels->shape.dims[1], full = ((int64_t)1 << output.bits) - 1;
  const bool dev = hardware_of(layer)->generation == FINN_DEV;
  const int64_t least = dev ? full / 2 + 1 : full - 1;
  if (steps > full || steps < least) {
    const char *message = arena_printf(build->warnings->arena,
                                       "it has %" PRId64 " thresholds, and the RTL unit needs %" PRId64
                                       " for %s; use the HLS unit",
                                       steps, dev && steps < least ? least : full, datatype_name(output).text);
    fault_unless_dev(build, steps > full / 2 && steps < full, "threshold-count", message);
    return;
  }
  const int lane = dev ? rtl_lane_bits(steps + 1, layer->thresholds.offset)
                       : rtl_lane_bits(full + 1, layer->thresholds.offset - (steps < full));
  if (lane != output.bits && hardware_of(layer)->pe > 1)
    UNIT_FAULT(build, "threshold-count",
               "with %" PRId64
               " thresholds and this ActVal, FINN's RTL unit packs its %s results in lanes of %d "
               "bits; use the HLS unit, or a PE of 1",
               steps, datatype_name(output).text, lane);
}

// HLS cuts an input to the thresholds' type. RTL saturates it, which 0.10 gets wrong for a signed one.
static bool misjudges_inputs(const Layer *layer, Range levels, Generation generation) {
  const DataType input = layer_input(layer)->type, compared = hardware_of(layer)->threshold_type;
  if (hardware_of(layer)->style == STYLE_HLS)
    return datatype_min(input) < datatype_min(compared) || datatype_max(input) > datatype_max(compared);
  return compared.bits < input.bits && datatype_min(input) < 0 &&
         (generation != FINN_DEV || levels.low == datatype_min(compared));
}

static void type_faults(const Build *build) {
  const Layer *layer = build->layer;
  const DataType input = layer_input(layer)->type, compared = hardware_of(layer)->threshold_type;
  // The RTL unit compares bits, so both must be of one kind, and FIXED ones of one scale.
  const bool alike = (input.kind == TYPE_FLOAT) == (compared.kind == TYPE_FLOAT) &&
                     input.fraction_bits == compared.fraction_bits;
  if (!alike && hardware_of(layer)->style == STYLE_RTL)
    UNIT_FAULT(build, "threshold-type",
               "FINN's RTL unit cannot compare %s with thresholds of %s; run RoundAndClipThresholds, or use "
               "the HLS unit",
               datatype_name(input).text, datatype_name(compared).text);
  if (!alike || input.kind == TYPE_FLOAT)
    return;
  const Range levels = thresholds_range(&layer->thresholds);
  const TypeName enough = datatype_name(
      datatype_covering(min64(levels.low, datatype_min(input)), max64(levels.high, datatype_max(input))));
  if (misjudges_inputs(layer, levels, hardware_of(layer)->generation)) {
    const char *message = arena_printf(
        build->warnings->arena,
        "its thresholds are %s, narrower than the %s that it receives, so the FPGA compares a truncated "
        "value; set weightDataType to %s",
        datatype_name(compared).text, datatype_name(input).text, enough.text);
    fault_unless_dev(build, !misjudges_inputs(layer, levels, FINN_DEV), "threshold-type", message);
  }
  if (datatype_min(input) >= 0 && levels.low < 0)
    UNIT_FAULT(build, "threshold-range",
               "FINN refuses negative thresholds on an unsigned input; raise them to 0");
  else if (!datatype_holds_range(compared, levels))
    UNIT_FAULT(build, "threshold-range", "its thresholds do not fit %s; set weightDataType to %s",
               datatype_name(compared).text, enough.text);
}

void threshold_faults(const Build *build) {
  const Layer *layer = build->layer;
  const Hardware *hardware = hardware_of(layer);
  if (layer_input(layer)->type.kind == TYPE_BIPOLAR)
    UNIT_FAULT(build, "operand-type", "FINN's thresholding unit does not handle BIPOLAR input; give it INT2");
  else if (hardware->in_graph) // A list names no type for its thresholds.
    type_faults(build);
  if (hardware->style == STYLE_RTL) {
    if (attribute_integer(&layer->attributes, "unsorted_thresholds", false)) // As the graph has them.
      UNIT_FAULT(build, "thresholds-unsorted",
                 "its thresholds are not ascending, which the RTL unit's binary search needs; sort them");
    rtl_table_faults(build);
    return;
  }
  if (hardware->style == STYLE_HLS && (hardware->ram_style == RAM_AUTO || hardware->ram_style == RAM_ULTRA))
    UNIT_FAULT(build, "ram-style", "FINN's HLS unit has no such ram_style; set it to block or distributed");
  if (hardware->weight_mode != WEIGHTS_EMBEDDED)
    check_hls_word(
        build, hardware->pe * layer->thresholds.levels->shape.dims[1] * hardware_of(layer)->threshold_type.bits,
        "its threshold words", "lower PE, set mem_mode to internal_embedded, or use the RTL unit");
}
