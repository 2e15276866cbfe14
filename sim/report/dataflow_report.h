// The dataflow machine's own part of the report of a run or a comparison.
#pragma once

#include "machine/machine.h"
#include "report/headline.h"

json_t *dataflow_details_json(Arena *arena, const RunResult *result); // A new reference.
void dataflow_report_text(const Headline *headline, const RunResult *result);
void dataflow_comparison_text(const Headline *headline, const Comparison *comparison);

// How much of an SRAM a design used.
typedef struct {
  int64_t peak_bytes, conflict_cycles;
} SramUse;

SramUse sram_use(const Summary *summary, SramKind kind);

// One line that gives the cycle and the first `most` fixes.
const char *deadlock_message(Arena *arena, const Summary *summary, int most);
