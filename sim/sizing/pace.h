// Runs a design for just as many frames as it takes to tell whether it keeps an interval.
//
// In the long run all units that hold each other up take the same time for a frame, and at any moment that time
// lies between the quickest unit's and the slowest's. So the design keeps up once no unit is too slow, and
// cannot once all are. In between, a FIFO is still filling.
#pragma once

#include "dataflow/timing.h"

enum { USUAL_EFFORT = 3 << 20 }; // Work that takes about a tenth of a second.

typedef struct {
  double interval; // The slowest unit's. INFINITY at a deadlock.
  bool is_proven;  // If it is too slow: all units are, and it is not just that the run had to end.
  bool in_step;    // The run has come to repeat itself.
  int64_t latency;
  int64_t work; // In the engine's steps.
} Pace;

typedef enum {
  QUICK,
  THOROUGH,     // It waits longer for FIFOs to fill.
  UNTIL_IN_STEP // And for every phase of the ends to come round, so that the tallies tell of all time.
} Care;

// The design must be built for LONG_RUN_FRAMES. `timing` may be NULL.
Pace pace_of(Arena *arena, const Design *design, double wanted, Care care, const Timing **timing,
             const Progress *progress);

// Of one unit between ideal ends.
Pace pace_alone(Arena *arena, const Design *design, int node, const Timing **timing, const Progress *progress);
