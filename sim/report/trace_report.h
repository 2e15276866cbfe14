// The reports of trace stats and trace diff.
#pragma once

#include "report/headline.h"
#include "traces/diff.h"
#include "traces/stats.h"

LazyJson trace_stats_report(Arena *arena, FILE *stream, const TraceStats *stats);
LazyJson trace_diff_report(Arena *arena, FILE *stream, const TraceDiff *diff);

// One line on the weightiest difference; NULL if there is none.
const char *trace_diff_verdict(Arena *arena, const TraceDiff *diff);
