// The report of a sweep or a merge. docs/sweeps.md has the keys.
#pragma once

#include "formats/sweeps/sweep_rows.h"
#include "report/headline.h"

typedef LIST_OF(int) Points;

typedef struct {
  const char *title, *file; // The second is NULL if the rows are not saved.
  const SweepRows *rows;
  int64_t resumed; // Rows that the file had already.
  Points with_status[POINT_STATUSES], warned;
  Texts objectives;
  Points front; // The best by the first objective comes first.
} SweepReport;

// Of every other column, less is better.
static inline bool sweep_maximises(const char *column) {
  return text_equal(column, "frames_per_second") || text_equal(column, "pe_utilisation");
}

// A new reference to at most so many of the points' rows, evenly spread.
json_t *sweep_sample_json(Arena *arena, const SweepRows *rows, Points points, int most);

LazyJson sweep_report(const Headline *headline, const SweepReport *report);
