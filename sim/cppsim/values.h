// cppsim's values: whole tensors through vector kernels, with no regard to time.
#pragma once

#include "base/progress.h"
#include "cppsim/program.h"

typedef struct {
  int64_t frames;
  int threads; // 0 for one on each core. The results do not depend on it.
  Isa isa;
  const Progress *progress;
} ValuesOptions;

// Computes the network's outputs and the tapped tensors from the feeds, which cover its inputs.
// Returns the layers in which a sum wrapped.
Layers values_run(Arena *arena, const Network *network, const Traffic *traffic, ValuesOptions options);
