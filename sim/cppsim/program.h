// A plan for computing some of a network's tensors from others, a batch of frames at a time.
#pragma once

#include "base/frames.h"
#include "kernels/isa.h"
#include "net/network.h"

typedef struct Program Program;

// Plans just the layers that `wanted` depends on. The network's inputs are always at hand, and so is every
// tensor made by a layer for which `is_given` holds; it may be NULL.
const Program *program_new(Arena *arena, const Network *given, TensorSet wanted,
                           bool (*is_given)(const Layer *layer), Isa isa);

// Of the tensors at hand, those that it reads.
TensorSet program_inputs(const Program *program);

// As many frames as keep its tensors in the cache.
int64_t program_batch(const Program *program);

// The memory for one thread.
typedef struct Worker Worker;

Worker *worker_new(Arena *arena, const Program *program, int64_t batch);

// Where to put one of program_inputs() before a run, or to find a wanted tensor after it.
void *worker_values(const Worker *worker, const Tensor *tensor);

// Fails if an input makes no sense for a layer. It allocates nothing.
void worker_run(Worker *worker, int64_t frames);

// Reads program_inputs() from their feeds, and writes to all taps.
void worker_read(const Worker *worker, const Traffic *traffic, int64_t frames);
void worker_write(const Worker *worker, const Traffic *traffic, int64_t frames);

// Sets the flag of each layer in which a sum has wrapped, in any run so far.
void worker_mark_wraps(const Worker *worker, Layers layers, bool *wrapped);
