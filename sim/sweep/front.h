// What a sweep's rows come to.
#pragma once

#include "machine/machine.h"
#include "report/sweep_report.h"

// The columns in a list such as --pareto gives; none for NULL.
Texts front_objectives(Arena *arena, Texts columns, const char *list);

// Fills in the counts, the objectives and the front. Without a list, the usual objectives count.
void front_find(const RunContext *context, SweepReport *report, const char *list);
