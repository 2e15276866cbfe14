// The parts of FINN's resource formulas that several units use.
#include "units/finn_estimate.h"

#include "units/hardware.h"

int64_t brams_by_width(Memory memory, int64_t byte) {
  if (memory.width <= 4) {
    const int64_t width = 1 << ceil_log2(memory.width);
    return tiles(memory, (Memory){width, DEEPEST_BRAM / width});
  }
  const int64_t bytes = memory.width <= 9 ? 1 : memory.width <= 18 || memory.depth > 512 ? 2 : 4;
  return tiles(memory, (Memory){bytes * byte, 2048 / bytes});
}

Resources channelwise_estimate(const Layer *layer, const char *fpga_part) {
  (void)fpga_part;
  const Hardware *hardware = hardware_of(layer);
  const Memory memory = {(int64_t)hardware->pe * layer_input(layer)->type.bits, layer->channels / hardware->pe};
  Resources resources = only(RESOURCE_LUT, memory.width);
  if (memory.depth > 1 && hardware->ram_style == RAM_BLOCK)
    resources.of[RESOURCE_BRAM] = tiles(memory, (Memory){16, 1024});
  else if (memory.depth > 1)
    resources.of[RESOURCE_LUT] += lutrams(memory);
  return resources;
}
