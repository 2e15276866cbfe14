// The page of a run or a comparison, on either machine.
#pragma once

#include "dataflow/design.h"
#include "report/headline.h"
#include "units/timeline.h"

// What feeds what, as pairs of indices into the report's nodes; -1 stands for an end. New references.
json_t *design_edges(const Design *design);
json_t *network_edges(const Network *network);

typedef struct {
  json_t *report; // That of --json. It loses its list of frames.
  json_t *edges;
  const Headline *headline;
  const Timeline *timeline;
  const char *failure; // The message of a check that failed, or NULL.
  const char *command; // That repeats the run in a shell and saves nothing; NULL if there is none.
} RunPage;

void run_page_write(Arena *arena, FILE *stream, RunPage page);
