// The tensors of one batch as the host has them. It computes a tensor that no task has given it when that is
// first needed.
#pragma once

#include "base/frames.h"
#include "net/network.h"
#include "net/operation.h"

// Computes one frame of a layer, with scratch memory of its own.
typedef void HostFrame(Arena *scratch, Call *call);

typedef struct {
  Arena *arena;
  const Network *network;
  Uses uses;
  HostFrame *compute;
  int64_t frames; // In this batch.
  int64_t most_frames;
  void **values; // By Use.index, as is the next.
  bool *known;
} HostValues;

HostValues host_values_new(Arena *arena, const Network *network, int64_t most_frames, HostFrame *compute);

// Forgets the batch before, and reads this one from the feeds.
void host_values_begin(HostValues *host, int64_t frames, const Traffic *traffic);

// Room for the caller to put a tensor's values.
void *host_values_set(HostValues *host, const Tensor *tensor);

const void *host_values_get(HostValues *host, const Tensor *tensor);
