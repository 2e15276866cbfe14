// Adds layers to a network. Readers of models and passes make every new layer through these functions.
#pragma once

#include "net/network.h"

typedef struct {
  Arena *arena;
  Network *network;
  const char *name, *op; // Of the next layer. Its output gets the same name.
} Builder;

static inline Builder builder_named(Builder builder, const char *name, const char *op) {
  return (Builder){builder.arena, builder.network, name, op};
}

// A layer with one input and one output, which sees its output as an image. The caller sets its parameters.
Layer *build_layer(Builder builder, OperationKind kind, Tensor *input, Shape shape, DataType type);

Layer *build_activation(Builder builder, Tensor *floats, Activation activation);
Layer *build_pool(Builder builder, Tensor *input, Shape shape, DataType type, Window window, Pool pool);

// A binary layer with its operands as they stand. The second may be a constant.
Layer *build_pairwise(Builder builder, BinaryKind kind, Tensor *a, Tensor *b, Shape shape, DataType type);

// Looks up a row for each index. The table is a constant, or else becomes the second input.
Layer *build_lookup(Builder builder, Tensor *indices, Tensor *table, Shape shape);

// The outputs of these have the type and the quantisation of the first input.

Layer *build_reshape(Builder builder, Tensor *input, Shape shape);

// A reshape, if no value changes its place.
Layer *build_transpose(Builder builder, Tensor *input, Transposition transposition);

Layer *build_remap(Builder builder, Tensor *input, Remap remap);

// Puts `fill` around the image that a window reads, and changes the window to one without padding on the
// result.
Layer *build_padding(Builder builder, Tensor *input, Window *window, int channels, double fill);

// Lays out the windows, which have no padding.
Layer *build_im2col(Builder builder, Tensor *input, Window window, int channels);
