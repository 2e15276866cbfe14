// The report of a run or a comparison on either machine, for programs and for people. docs/commands.md has the
// keys.
#pragma once

#include "machine/machine.h"
#include "report/headline.h"

// New references. The first has only the figures that both machines have.
json_t *run_figures_json(Arena *arena, const RunResult *result);
json_t *run_report_json(Arena *arena, const void *run); // Of a RunResult.

LazyJson run_report(const Headline *headline, const RunResult *result);
LazyJson comparison_report(const Headline *headline, const Comparison *comparison);

// For the machines' own parts: whether the modes agree in values and in cycles.
void add_agreement(const Headline *headline, const Comparison *comparison);
