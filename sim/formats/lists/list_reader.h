// What the readers of a layer list's ops share.
#pragma once

#include "formats/json_fields.h"
#include "net/network.h"

typedef struct {
  Arena *arena;
  const char *path;
  Random random;
  size_t drawn_bytes;
  Network *network;
  json_t *names; // The set of those that are taken.
  // The layer being read, which has its first input already:
  Fields fields;
  Layer *layer;
} ListReader;

static inline Shape list_input_shape(const ListReader *reader) { return layer_input(reader->layer)->shape; }
static inline int list_input_channels(const ListReader *reader) {
  return shape_channels(list_input_shape(reader));
}

static inline bool list_is_float(const ListReader *reader) { return layer_is_float(reader->layer); }

// Gives the layer its output.
void list_give(ListReader *reader, Shape shape, DataType type);

// Lets the layer see its input as the vectors on the last axis.
static inline void list_take_vectors(ListReader *reader) {
  layer_see_vectors(reader->layer, list_input_channels(reader));
}

Extent list_extent(ListReader *reader, const char *key, const char *fallback);

// Reads `kernel`, `stride` and `pad`, and leaves the output's size to the caller. Without a stride, the windows
// lie one pixel apart, or side by side. Fails unless the input is an image.
Window list_window(ListReader *reader, bool side_by_side);

// Reads `relu`, and gives the range of the type or its part from 0 up.
Bounds list_bounds(ListReader *reader, DataType type);

// Constants: list_constants.c.

Tensor *list_weights(ListReader *reader, const Product *product);

// Drawn levels lie within `range`, and there are as many as the output type has steps.
Thresholds list_thresholds(ListReader *reader, int channels, Range range, DataType output);

// NULL if the layer has none.
const int32_t *list_biases(ListReader *reader, int filters);

// A float for each channel, or one for all. NULL if the key is absent.
float *list_channel_floats(ListReader *reader, Fields *fields, const char *key, int channels);

// What follows a float layer's sum: list_affine.c.

Activation list_activation(ListReader *reader, int channels);
Affine list_affine(ListReader *reader, int channels);

// Ops with weights: list_products.c.

void list_conv(ListReader *reader);
void list_depthwise(ListReader *reader);
void list_transposed(ListReader *reader);
void list_dense(ListReader *reader);
void list_mvau(ListReader *reader);
void list_vvau(ListReader *reader);

// Ops without: list_plain_ops.c.

void list_threshold(ListReader *reader);
void list_add(ListReader *reader);
void list_max_pool(ListReader *reader);
void list_average_pool(ListReader *reader);
void list_fifo(ListReader *reader);
