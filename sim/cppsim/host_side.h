// The host's layers around a design that another engine runs, one frame at a time.
#pragma once

#include "cppsim/program.h"

// Turns the traffic of a whole network into that of its units: a feed for each of `entries`, and taps on the
// units' tensors that the given taps depend on. The host's layers run as frames are drawn and delivered.
Traffic host_side_traffic(Arena *arena, const Network *network, TensorSet entries, const Traffic *whole,
                          int64_t frames, Isa isa);
