// An ONNX file, decoded, with its tensors found by name and its attributes by key.
#pragma once

#include "base/text.h"
#include "net/network.h"

#include <onnx.pb-c.h>

// All that a graph says about one name.
typedef struct {
  const char *name;
  const Onnx__ValueInfoProto *info;
  const Onnx__TensorProto *initializer;
  bool is_dma_image;    // The initializer holds weights in the order in which an IODMA streams them.
  const char *datatype; // FINN's annotation.
  Tensor *tensor;       // Once the importer has made it. It has values if it is a constant.
  Tensor *codes;        // The quantised integers that a constant is made of, or NULL.
  bool is_empty;        // A node has made it, with no elements.
  bool is_lost;         // It comes from a node that is not supported.
} OnnxValue;

typedef struct {
  Arena *arena; // Holds the decoded file.
  Onnx__ModelProto *model;
  Onnx__GraphProto *graph;
  struct hsearch_data *values;
} OnnxGraph;

// Nodes without a name get FINN's, <op_type>_<n>, and attributes get "". Messages leave naming the file to the
// caller's subject.
OnnxGraph onnx_read(Arena *arena, const char *path);

// Never NULL: an unknown name gets an empty record.
OnnxValue *onnx_value(const OnnxGraph *graph, const char *name);

// With 0 for a size that is left open. No axes if there is no shape.
Shape onnx_declared_shape(const OnnxValue *value);

// The declared shape, with a symbolic first axis as 1. Returns false if there is none.
bool onnx_shape(const OnnxValue *value, Shape *shape);

// The annotated type, or else that of the container.
DataType onnx_type(const OnnxValue *value);

// By ONNX's number for it. Any float is read as binary32. Fails if it is no type of number that we read.
DataType onnx_number_type(int64_t number);

// Whether it has no elements, which stands for an input that is left out.
bool onnx_is_empty(const OnnxValue *value);

// An initializer in the type and the shape that it has in the file. A scalar has no axes.
Tensor *onnx_stored_constant(Arena *arena, const OnnxGraph *graph, const char *name);

// An initializer or a folded constant, as `type` and with at least one axis. Fails at a value that the type
// cannot hold.
Tensor *onnx_constant(Arena *arena, const OnnxGraph *graph, const char *name, DataType type);

// An initializer whose values are compared with integers: each is rounded up, and the type is the narrowest.
Tensor *onnx_integer_bounds(Arena *arena, const OnnxGraph *graph, const char *name);

// The tensor of one of the graph's outputs. Fails unless a node has computed it.
Tensor *onnx_graph_output(const OnnxGraph *graph, const char *name);

// The first node with one of these operators, or NULL.
const Onnx__NodeProto *onnx_find_node(const OnnxGraph *graph, const char *ops);

// NULL if the node has none of this name.
const Onnx__AttributeProto *onnx_attribute(const Onnx__NodeProto *node, const char *key);
Setting onnx_setting(const OnnxGraph *graph, const Onnx__AttributeProto *attribute);
