// The report of a folding search. docs/folding.md has the keys.
#pragma once

#include "folding/search.h"
#include "report/headline.h"

typedef struct {
  const char *model;
  Folded folded;
} FoldReport;

LazyJson fold_report(const Headline *headline, const FoldReport *report);

// One line that says what can be reached, and which node stands in the way.
const char *fold_shortfall(Arena *arena, const FoldingResult *result);
