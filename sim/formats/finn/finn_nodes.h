// What the readers of FINN's hardware operators share.  They know those from FINN 0.7 on.
#pragma once

#include "formats/finn/finn_graph.h"

typedef struct {
  const char *name; // Without _hls, _rtl or _Batch.
  OperationKind kind;
  void (*read)(NodeReader *node);
  const char *now; // The unit's name today, if FINN dropped this one after 0.9, as it did those with _Batch.
  int variant;     // For a reader of several operators.
} FinnOperator;

// Each ends with a NULL name.
extern const FinnOperator finn_arithmetic_operators[], finn_image_operators[], finn_stream_operators[],
    finn_dev_operators[];

static inline Shape with_axis(Shape shape, int64_t size) {
  shape.dims[shape.rank++] = size;
  return shape;
}

static inline int64_t image_elements(Extent image, int64_t channels) {
  return saturating_product(extent_area(image), channels);
}

// Hands a fact on to the dataflow machine.
static inline void note_integer(const NodeReader *node, const char *key, int64_t value) {
  attribute_add_integer(node->arena, &node->layer->attributes, key, value);
}

static inline void note_text(const NodeReader *node, const char *key, const char *text) {
  attribute_add_text(node->arena, &node->layer->attributes, key, text);
}

static inline int node_factor(const NodeReader *node, const char *key) {
  return (int)attribute_integer(&node->layer->attributes, key, 1);
}

static inline bool node_has_style(const NodeReader *node, const char *style) {
  return text_equal(attribute_text(&node->layer->attributes, "style", ""), style);
}

// Connects an input as it is.
Tensor *node_take(NodeReader *node, int port);

// Connects an input of a hardware unit, which expects so many elements of this type.
Tensor *node_take_stream(NodeReader *node, int port, int64_t elements, DataType type);

// Makes an output; see node_declared_shape().
Tensor *node_give(NodeReader *node, int port, Shape shape, DataType type);

// Most units see numInputVectors vectors of `channels` values. Returns the shape of those vectors.
Shape take_vectors(NodeReader *node, int channels, DataType type);

// The layer's window gets the image. Returns the input's type.
DataType take_image(NodeReader *node, Extent image, const char *channels_key, const char *type_key);
void give_remapped(NodeReader *node, AxisMap rows, AxisMap columns, DataType type);

// A list with a size for each port.
Integers node_port_sizes(const NodeReader *node, const char *key);

// The input holds, for each output pixel, its window of taps.
Window take_windows(NodeReader *node, int64_t pixels, int64_t taps, int channels, const char *type_key);

// Also notes in the network which FINN wrote the node, if that can be told. Returns false if the operator is
// not one of FINN's hardware layers.
bool finn_node_read(NodeReader *node);

bool finn_op_is_known(const char *op);
