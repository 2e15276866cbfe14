// All that this folder knows of layers and networks. The rest of it works on a design's nodes and streams.
#pragma once

#include "dataflow/design.h"
#include "units/fifo_kinds.h"

// Of depth 0 for a node that is no FIFO.
Fifo node_fifo(const Node *node);

// The depth of the FIFO that FINN builds on a stream of a design without FIFOs, even if none is asked for.
int unavoidable_depth(const Design *design, int stream);

// The least depth of a FIFO that FINN keeps.
int shallowest_fifo(const Design *design);

// The least from `depth` on that can be built.
static inline int legal_depth(const Design *design, int depth) {
  return fifo_legal_above(depth, shallowest_fifo(design));
}

// These three keep the numbers of the units, and of the streams that carry tensors.
const Design *design_with_setup(Arena *arena, const Design *design, Setup setup);
const Design *design_with_hls_units(Arena *arena, const Design *design, const bool *nodes);
const Design *design_with_pipeline_depths(Arena *arena, const Design *design,
                                          const int *depths); // 0 keeps one.

// The pipeline depths that the HLS scheduler may give a unit. Both are 0 if its depth is known.
typedef struct {
  int least, most;
} DepthRange;

DepthRange hls_depth_range(const Node *node);

typedef struct {
  const Network *configured; // A FIFO on every stream, as FINN's configuration names them. Some have depth 0.
  const Design *design;      // What FINN builds from that.
} SizedNetwork;

// `depths` is by stream of a design without FIFOs.
SizedNetwork sized_network(Arena *arena, const Design *design, const int *depths);
