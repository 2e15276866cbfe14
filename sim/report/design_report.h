// What the report of `design` adds to that of a run. docs/design.md has the keys.
#pragma once

#include "cppsim/model_check.h"
#include "folding/with_fifos.h"
#include "report/run_report.h"

typedef struct {
  FoldingGoal goal;
  SizedFolding found;
  ModelCheck values;
  const char *why_unchecked; // Or NULL.
  const char *drawn;         // What of them was drawn at random, in words; or NULL.
  RunResult run;
  const char *next_step;
} DesignReport;

LazyJson design_report(const Headline *headline, const DesignReport *report);

// Why the design is too large or too slow, and what to do about it. NULL if it is neither.
const char *design_shortfall(Arena *arena, const DesignReport *report);

// The settings with which FINN's builder builds the design from the folding file.
const char *design_build_step(Arena *arena, const DesignReport *report, const char *folding_file);
