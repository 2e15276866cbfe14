// The streams that may get a FIFO, in the order in which they are settled.
//
// The dearest come first, on which a frame takes most bits, so that slack ends up where it costs least. Those
// yet to be settled are unbounded, and so keep the units on either side apart. Skip connections come last:
// until then no ring ties distant units together.
#pragma once

#include "sizing/variant.h"

typedef struct {
  int stream;
  bool is_skip;     // The stream of a ring's short branch that is to hold what waits for the long one.
  const bool *ring; // The units of the rings that tie it to others by then, or NULL.
} Slot;

typedef LIST_OF(Slot) Slots;

// `paced` are from paced_depths(). With `skips_last`, no ring ties distant units together until the end,
// which is much less work, but may cost a skip connection more words than it saves elsewhere.
Slots slots_of(Arena *arena, const Design *design, const int *paced, bool skips_last);

// The units of a slot and its rings, and those up to `radius` bounded streams from them.
bool *excerpt_around(Arena *arena, const Design *design, const Slot *slot, const int *depths, int radius);

// The slots, from that with the most bits down to the last that has any.
Slots slots_by_bits(Arena *arena, const Design *design, Slots slots, const int *depths);

// Depths are arrays by stream of a design without FIFOs. These are unbounded between units, and elsewhere what
// FINN builds anyway.
int *unbounded_depths(Arena *arena, const Design *design);
int *depths_copy(Arena *arena, const Design *design, const int *depths);
int64_t depths_bits(const Design *design, const int *depths);

// More words than any FIFO on this stream could need.
int ample_depth(const Design *design, int stream);
