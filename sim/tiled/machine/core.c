#include "tiled/machine/core.h"

#include "base/numbers.h"
#include "units/axi.h"

#include <math.h>

enum { CHISEL_MICRO_OPS = 2048 }; // Its configuration has this many, whatever the board file says.

static int64_t ticks_per_beat(const BusTiming *bus, double bytes_per_cycle) {
  return (int64_t)ceil(TICKS_PER_CYCLE * bus->bytes / bytes_per_cycle);
}

static void size_buffers(TiledCore *core) {
  const SramGeometry *sram = core->board->sram;
  for (SramKind kind = 0; kind < SRAM_MICRO_OP; kind++) {
    core->entries[kind] = sram[kind].depth;
    core->entry_bytes[kind] = sram[kind].banks * sram[kind].width / 8;
    if (core->entry_bytes[kind] == 0 || core->entries[kind] == 0)
      fail("the board's %s SRAM cannot hold a row of a byte or more; raise its size, or change the array's",
           sram_name(kind));
  }
  const int sum_bits = ceil_log2(sram[SRAM_ACCUMULATOR].depth);
  core->index_shifts[INDEX_SOURCE] = sum_bits;
  core->index_shifts[INDEX_WEIGHT] = sum_bits + (int)max64(sum_bits, ceil_log2(sram[SRAM_INPUT].depth));
  const int bits = core->index_shifts[INDEX_WEIGHT] + ceil_log2(sram[SRAM_WEIGHT].depth);
  if (bits > 63)
    fail("the board's SRAMs have too many rows for a micro-op to name them; lower the LOG_*_BUFF_SIZE keys");
  core->entry_bytes[SRAM_MICRO_OP] = bits > 32 ? 8 : 4; // VTA itself cannot be built with more than 32.
  core->entries[SRAM_MICRO_OP] = min64(sram[SRAM_MICRO_OP].bytes / core->entry_bytes[SRAM_MICRO_OP],
                                       core->chisel ? CHISEL_MICRO_OPS : INT32_MAX);
}

TiledCore *core_of(Arena *arena, const Board *board) {
  if (max64(board->accumulator_bits, max64(board->input_bits, board->weight_bits)) > 64)
    fail("the tiled machine's values have at most 64 bits; lower the board's LOG_*_WIDTH keys to 6 or less");
  const BusTiming *bus = &board->bus;
  const int64_t dram = axi_directions_compete(bus) ? ticks_per_beat(bus, bus->bytes_per_cycle) : 0;
  const int64_t port = max64(dram, ticks_per_beat(bus, axi_port_bandwidth(bus)));
  TiledCore core = {.board = board,
                    .chisel = board->core == CORE_CHISEL,
                    .batch = (int)board->batch,
                    .block_in = (int)board->block_in,
                    .block_out = (int)board->block_out,
                    .log_beat = ceil_log2(bus->bytes),
                    .burst_beats = (int)min64(floor_power_of_two(bus->max_burst), AXI_PAGE_BYTES / bus->bytes),
                    .beat_ticks = {max64(port, (int64_t)board->read_interval * TICKS_PER_CYCLE), port},
                    .dram_ticks = dram};
  size_buffers(&core);
  return arena_copy(arena, &core, sizeof core);
}
