// Questions about the shape of a design. A set of nodes is an array of flags, by node.
#pragma once

#include "dataflow/design.h"

enum { NO_STREAM = -1 };

static inline const Node *producer_of(const Design *design, int stream) {
  return &design->nodes.items[design->streams.items[stream].producer];
}

static inline const Node *consumer_of(const Design *design, int stream) {
  return &design->nodes.items[design->streams.items[stream].consumer];
}

// Whether a stream runs between two units.
bool stream_is_inner(const Design *design, int stream);

// Whether both its ends are in a set.
bool stream_is_within(const Design *design, const bool *nodes, int stream);

// A ring is two branches that part at a fork and meet again at a join. This marks the units of the one that
// closes on two input streams of a join, and returns false if they have no fork in common.
bool mark_ring(Arena *arena, const Design *design, int first, int second, bool *nodes);

// Adds the units that lie up to `radius` streams from the set, along streams whose `depths` are bounded.
void widen(Arena *arena, const Design *design, const int *depths, int radius, bool *nodes);

// The inner stream after or before one, or NO_STREAM where a fork, a join or an end comes first.
int next_on_branch(const Design *design, int stream, bool downstream);

static inline int64_t stream_width(const Design *design, int stream) {
  return word_bits(design->streams.items[stream].format);
}

static inline int64_t stream_frame_bits(const Design *design, int stream) {
  return design->streams.items[stream].beats * stream_width(design, stream);
}
