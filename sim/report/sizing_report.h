// The report of size-fifos. docs/fifo-sizing.md has the keys.
#pragma once

#include "report/headline.h"
#include "sizing/fifo_sizing.h"

typedef struct {
  const char *model;
  const Sizing *sizing;
} SizingReport;

LazyJson sizing_report(const Headline *headline, const SizingReport *report);
