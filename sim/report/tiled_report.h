// The tiled machine's own part of the report of a run or a comparison. docs/tiled.md has the keys.
#pragma once

#include "machine/machine.h"
#include "report/headline.h"
#include "units/axi.h"

// In bytes a cycle.
static inline double tiled_read_bandwidth(const Board *board) {
  return fmin(axi_port_bandwidth(&board->bus), (double)board->bus.bytes / board->read_interval);
}

// New references.
json_t *extensions_json(unsigned extensions);
json_t *tiled_board_json(Arena *arena, const Board *board);
json_t *tiled_details_json(Arena *arena, const RunResult *result);

void add_tiled_board(const Headline *headline, const Board *board);
void tiled_report_text(const Headline *headline, const RunResult *result);
void tiled_comparison_text(const Headline *headline, const Comparison *comparison);
