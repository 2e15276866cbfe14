// How far a run's float layers are from the same network computed in binary32, on the first frame, and
// whether any frame leaves the range of fp16.
#pragma once

#include "conv_pe/conv_pe.h"
#include "cppsim/program.h"

typedef struct ErrorProbe ErrorProbe;

// Adds the taps that keep what it needs of a run. `network` is the one that conv_pe_network() was given.
// NULL if it has no float layer.
ErrorProbe *error_probe_new(Arena *arena, const Network *network, Traffic *traffic);

// After the run: one for each layer of the network.
const LayerError *error_probe_errors(Arena *arena, const ErrorProbe *probe, Isa isa);

// The first tensor with a value that fp16 cannot hold: of the earliest frame, then of the earliest layer.
typedef struct {
  const Tensor *tensor; // NULL if there is none.
  int layer;            // The place in the network of the layer that reads or writes it.
  int64_t frame;
} Overflow;

Overflow error_probe_overflow(const ErrorProbe *probe);
