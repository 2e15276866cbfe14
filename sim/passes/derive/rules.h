// The rules of network_derive(). Each builds the layers that replace one, and returns the result. If it cannot,
// it fails with the reason alone.
#pragma once

#include "passes/arithmetic.h"
#include "passes/levels.h"

typedef Tensor *Derivation(Builder builder, const Layer *layer);

Derivation derive_conv, derive_pool, derive_table, derive_binary, derive_remap, derive_transpose, derive_concat;

// input + offset, in a type that just holds it.
Tensor *build_offset(Builder builder, Tensor *input, int64_t offset);

// The same with a given type.
Tensor *build_offset_as(Builder builder, Tensor *input, int64_t offset, DataType type);

// Repeats the axes of size 1 until the input has this shape.
Tensor *build_repeated(Builder builder, Tensor *input, Shape shape);

// Puts stride - 1 zeros between each two pixels.
Tensor *build_spread(Builder builder, Tensor *input, Extent image, Extent stride);

// A product without a finish, whose sums have the least type that holds them. The input is seen as the window
// has it. `totals` gets product_weight_totals() of all filters.
Layer *build_sums(Builder builder, Tensor *input, Product product, Shape shape, Range *totals);
