// The other forms that a run's report can take: --finn-reports, --timeline and --html.
#pragma once

#include "api/model.h"
#include "report/finn_reports.h"

typedef struct {
  Job *job;
  FILE *finn[FINN_REPORTS], *timeline, *page; // NULL unless asked for.
  CloseUp window;                             // The cycles of --trace-cycles.
  const char *folding; // The file that holds the design, if the job has made it. Otherwise NULL.
} Views;

// Before the run, so that a bad path does not cost one.
Views views_open(Job *job);

// What the page wants of the timeline of a run of so many cycles, or NULL without a page.
const CloseUp *views_close_up(const Views *views, int64_t cycles, bool deadlocked);

// Once the job can make its report.
void views_of_run(const Views *views, const RunResult *result);
void views_of_timeline(const Views *views, const Timeline *timeline, json_t *edges); // It takes the edges over.
