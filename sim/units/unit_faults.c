// Raises the faults that any unit can have, and then those of its descriptor.
#include "base/text.h"
#include "units/settings.h"
#include "units/window.h"

#include <string.h>

static bool is_hls(const Layer *layer) {
  if (layer->kind == OP_IM2COL)
    return !window_is_rtl(layer);
  return hardware_of(layer)->style != STYLE_RTL && !is_fifo(layer) && !hardware_of(layer)->vendor;
}

static const char *narrowing_fix(const Layer *layer) {
  if (layer->kind == OP_COPY && !layer_has_pe(layer))
    return "lower the PE or SIMD of its neighbours";
  if (layer->kind == OP_POOL && !layer_has_pe(layer))
    return "use a window generator and a Pool, which can be folded";
  return layer_has_pe(layer) || layer_has_simd(layer)
             ? "lower its PE or SIMD"
             : "it takes whole pixels, so give it fewer channels or bits";
}

void unit_faults(const Build *build) {
  const Layer *layer = build->layer;
  for (const Setting *trap = layer->attributes.items; trap < layer->attributes.items + layer->attributes.count;
       trap++)
    if (text_starts_with(trap->key, "fault ")) // What FINN gets wrong on its way from the model to this unit.
      UNIT_FAULT(build, strchr(trap->key, ' ') + 1, "%s", trap->text);
  if (attribute_integer(&layer->attributes, "misread_input", false))
    UNIT_FAULT(build, "input-type",
               "it expects wider elements than its input has, so the wires will not line up; run "
               "InferDataTypes in FINN");
  if (is_hls(layer)) {
    int64_t bits = unit_output_bits(layer, 0);
    for (int port = 0; port < layer->inputs.count; port++)
      bits = max64(bits, unit_input_bits(layer, port));
    check_hls_word(build, bits, "its stream's words", narrowing_fix(layer));
  }
  if (unit_type(layer)->faults)
    unit_type(layer)->faults(build);
}
