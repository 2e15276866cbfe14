// A design with other FIFOs. It is wired from the controls that the original has, so it costs next to nothing.
#pragma once

#include "dataflow/deadlock.h"
#include "sizing/graph.h"
#include "sizing/layers.h"

enum { UNBOUNDED = MAX_FIFO_DEPTH };

typedef struct {
  // By stream; NULL or 0 changes nothing. A stream that leaves a FIFO resizes that one, and any other gets one.
  const int *depths;
  bool split; // A new FIFO that is deep is a row of parts, as FINN builds it with split_large_fifos.
  // By node. If given, only these units stay, between ideal ends that are built for the long run.
  const bool *kept;
  const char *source_valid; // The stall pattern of those sources; NULL for the original's.
} Changes;

typedef struct {
  const Design *design;
  const int *node_of; // By node of the original.
  const int *origin;  // By stream of the variant: the original's stream that it is a piece of.
} Variant;

Variant variant_of(Arena *arena, const Design *original, Changes changes);

// The depth of the FIFO that a stream leaves, or 0.
int depth_before(const Design *design, int stream);

// A FIFO to deepen or add, in words for the user.
FifoFix fifo_fix(const Design *design, int stream, int depth);
