// The hardware that a board file describes, as the instruction machine needs it: the sizes of its buffers, and
// what sets VTA's two designs apart. docs/programs.md has the rules.
#pragma once

#include "net/board.h"

// The three indices of a GEMM or ALU step, in the order of a micro-op's fields.
typedef enum { INDEX_DESTINATION, INDEX_SOURCE, INDEX_WEIGHT, INDICES } Index;

// Beats may come at a fractional rate, so their times are counted in 1024ths of a cycle, called ticks.
enum { TICK_BITS = 10, TICKS_PER_CYCLE = 1 << TICK_BITS };

typedef struct {
  const Board *board;
  bool chisel; // Otherwise it is the HLS design.
  int batch, block_in, block_out;
  int64_t entries[SRAM_KINDS], entry_bytes[SRAM_KINDS];
  int index_shifts[INDICES]; // Where each begins in a micro-op.
  int log_beat;              // Of the bytes in a beat.
  int burst_beats;           // The most. It is a power of two.
  int64_t beat_ticks[2];     // From one beat to the next, when reading and when writing.
  int64_t dram_ticks;        // That the DRAM takes for a beat; 0 if it keeps up with both directions at once.
} TiledCore;

// The board is one from board_for_tiled(). Fails if no machine can be built from it.
TiledCore *core_of(Arena *arena, const Board *board);
