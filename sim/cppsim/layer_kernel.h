// The fastest way to compute a layer's whole tensors: a tuned kernel where there is one, and otherwise the
// operation's own definition.
#pragma once

#include "kernels/vector.h"
#include "net/operation.h"

typedef struct LayerKernel LayerKernel;
struct LayerKernel {
  // It allocates nothing. Unless `takes_batches`, `frames` is 1.
  void (*run)(const LayerKernel *kernel, const Call *call, int64_t frames);
  bool takes_batches;
  size_t scratch_bytes;
  Isa isa;
  const void *prepared; // What `run` needs for every frame, made once.
};

LayerKernel layer_kernel(Arena *arena, const Layer *layer, Isa isa);

// That of a convolution, which has a file of its own.
LayerKernel conv_kernel(Arena *arena, const Layer *layer, Isa isa);
