// The timeline of a design. Time does not depend on data or on the mode, so the design is simply timed again.
#pragma once

#include "dataflow/timing.h"
#include "units/timeline.h"

// A gauge for each FIFO and a track for each other layer, in the design's order, and a period for each frame.
// `close_up` may be NULL.
const Timeline *design_timeline(Arena *arena, const Timing *timing, const CloseUp *close_up,
                                const Progress *progress);

// Adds to that timeline what slices cannot tell, found by stepping: each unit's stalls, and a window of cycles.
void add_close_up(Timeline *timeline, const Timing *timing, CloseUp close_up, const Progress *progress);
