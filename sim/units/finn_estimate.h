// What the units' copies of FINN's resource formulas share. The rules are those of FINN 0.10.1, or 0.9 for
// older products, with their oddities, so that the figures can be set beside its reports.
#pragma once

#include "units/resources.h"

enum { CONTROL_LUTS = 300, LUTRAM_DEPTH = 64, DEEPEST_BRAM = 16384, BRAM_BITS = 18432 };

static const Memory URAM = {72, 4096};

// How many of `tile` cover the memory.
static inline int64_t tiles(Memory memory, Memory tile) {
  return ceil_div(memory.width, tile.width) * ceil_div(memory.depth, tile.depth);
}

static inline int64_t lutrams(Memory memory) { return tiles(memory, (Memory){1, LUTRAM_DEPTH}); }

// For weights and FIFOs, the word's width picks the BRAM's shape. `byte` is 9 if the parity bits hold data.
int64_t brams_by_width(Memory memory, int64_t byte);

// Of the HLS thresholds, and of an operation with a constant for each channel.
Resources channelwise_estimate(const Layer *layer, const char *fpga_part);
