// What only FINN's graphs have: hardware layers, partitions, DMAs, and a host whose results take the type that
// the hardware wants.
#pragma once

#include "formats/onnx/onnx_node.h"

struct FinnGraph {
  Arena *scratch;
  const char *path;  // Partitions are read from the model's own folder.
  Tensors host_made; // Tensors whose type the hardware that reads them may still decide.
  int partitions;
  bool in_partition;
};

// Whether it has an annotation or an operator of FINN or QONNX, converted or not.
bool onnx_is_for_finn(const OnnxGraph *graph);

// If a parent graph has a host operator that cannot be computed, this cuts it down to its partitions, and
// returns the reason. Otherwise it returns NULL.
const char *finn_drop_unknown_host(Arena *arena, const OnnxGraph *parent, Warnings *warnings);

// Adds the nodes of `reader.graph`, whose inputs have their tensors, and those of the partitions that they
// name. Fails with the steps that FINN has yet to run.
void finn_read_nodes(NodeReader reader);

// An input DMA learns the type of its data from the unit that it feeds.
void finn_retype_dma_inputs(Arena *scratch, Network *network);

// Whether any node is a hardware layer or a partition.
bool finn_has_hardware(const Onnx__GraphProto *graph);
