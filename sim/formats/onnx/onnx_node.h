// What the readers of single ONNX nodes share: attributes with clear errors, and the wiring of tensors.
#pragma once

#include "base/warnings.h"
#include "formats/onnx/onnx_graph.h"
#include "net/network.h"

typedef struct FinnGraph FinnGraph;

typedef struct {
  Arena *arena; // For what outlives the file.
  Warnings *warnings;
  const OnnxGraph *graph;
  const Onnx__NodeProto *proto;
  int variant;        // From the operator's line in its table, for a reader of several.
  const char *prefix; // Of new tensors' names, which keeps those of several partitions apart.
  Layer *layer;       // Of a hardware node, which is one layer.
  Network *network;
  int first_layer;    // Of those that the node becomes.
  FinnGraph *finn;    // NULL unless the graph is FINN's.
  int64_t batch;      // How many frames an ordinary model's inputs declare. The layers are for one.
  bool batch_is_open; // They leave that to the caller.
  int64_t opset;      // The version of ONNX's operator set, on which the meaning of a node depends.
} NodeReader;

#define REQUIRED INT64_MIN // As a fallback: the attribute must be there.

int64_t node_integer(const NodeReader *node, const char *key, int64_t low, int64_t high, int64_t fallback);

static inline bool node_has(const NodeReader *node, const char *key) {
  return onnx_attribute(node->proto, key);
}

static inline bool node_flag(const NodeReader *node, const char *key, bool fallback) {
  return node_integer(node, key, 0, 1, fallback);
}

// Empty if the attribute is absent.
Setting node_list(const NodeReader *node, const char *key);

// A positive size that a tensor could have.
int node_size(const NodeReader *node, const char *key, int64_t fallback);

// Two sizes; one stands for both.
Extent node_extent(const NodeReader *node, const char *key, int64_t fallback);

// Positive sizes, [1] if the attribute is absent.
Shape node_shape(const NodeReader *node, const char *key);

// NULL as a fallback: the attribute must be there.
const char *node_text(const NodeReader *node, const char *key, const char *fallback);
int node_choice(const NodeReader *node, const char *key, const char *choices, const char *fallback);
DataType node_type(const NodeReader *node, const char *key, const char *fallback); // Fails at a float.
DataType node_stream_type(const NodeReader *node, const char *key, const char *fallback);
double node_float(const NodeReader *node, const char *key, double fallback);

// Each fails if the node has no such port.
const char *node_input_name(const NodeReader *node, int port);
OnnxValue *node_source(const NodeReader *node, int port);
OnnxValue *node_output(const NodeReader *node, int port);

// A constant input; see onnx_constant().
Tensor *node_constant_as(const NodeReader *node, int port, DataType type);

// The shape that a FINN graph declares for an output, if it has as many elements as `shape`. Otherwise `shape`.
Shape node_declared_shape(const NodeReader *node, int port, Shape shape);
