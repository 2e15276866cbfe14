// Whole-tensor sums of products, with the window and the finish fused in.
#pragma once

#include "kernels/vector.h"
#include "net/ops/conv.h"

typedef struct ProductKernel ProductKernel;

// Chooses the fastest exact kernel, and packs the weights for it. `loops` may be NULL. The result is read-only.
const ProductKernel *product_prepare(Arena *arena, const Product *product, const VectorLoops *loops);

// Each thread needs scratch memory of its own: this much, aligned as arena_alloc() aligns.
size_t product_scratch_bytes(const ProductKernel *kernel);

// Input and output hold `frames` images, in buffers from values_new(). Returns whether any sum wrapped in
// the accumulator. It never fails or allocates.
bool product_run(const ProductKernel *kernel, const void *input, void *output, int64_t frames, void *scratch);
