// Adds up what the units' descriptors say of their resources.
#include "units/resource_use.h"

#include "units/finn_estimate.h"
#include "units/unit_type.h"

#include <math.h>

const char *const resource_keys[RESOURCE_KINDS] = {"lut", "bram", "uram", "dsp"};
const char *const resource_names[RESOURCE_KINDS] = {"LUT", "BRAM18", "URAM", "DSP"};

Resources layer_resources(const Layer *layer, const char *fpga_part) {
  Bill bill = {fpga_part, {0}};
  if (!layer->on_host)
    unit_type(layer)->estimate(&bill, layer);
  Resources resources;
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    resources.of[kind] = llround(fmin(bill.of[kind], 0x1p48)); // So that no sum overflows.
  return resources;
}

Resources layer_finn_resources(const Layer *layer, const char *fpga_part) {
  const UnitType *unit = unit_type(layer);
  return unit && unit->finn_estimate ? unit->finn_estimate(layer, fpga_part) : (Resources){0};
}

int64_t layer_multipliers(const Layer *layer) {
  return layer_multiplies(layer) ? (int64_t)hardware_of(layer)->pe * hardware_of(layer)->simd : 0;
}

double memory_efficiency(const Layer *layer, ResourceKind kind, int64_t count) {
  const bool bram = kind == RESOURCE_BRAM;
  if (!count || !unit_type(layer)->memory || !(bram || layer_multiplies(layer)))
    return 1;
  const Memory memory = unit_type(layer)->memory(layer);
  const int lanes_counted_once = bram && is_vvau(layer) ? hardware_of(layer)->simd : 1;
  return (double)(memory.width * memory.depth) / lanes_counted_once /
         (double)(count * (bram ? BRAM_BITS : URAM.width * URAM.depth));
}

Resources network_resources(const Network *network, const char *fpga_part) {
  Resources total = {0};
  for (int i = 0; i < network->layers.count; i++)
    total = resources_sum(total, layer_resources(network->layers.items[i], fpga_part));
  return total;
}
