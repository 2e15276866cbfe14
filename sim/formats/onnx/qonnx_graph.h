// Tells the models that Brevitas exports, in QONNX or in QCDQ form, from other ONNX files.
#pragma once

#include "formats/onnx/onnx_graph.h"

// Whether the node is a Clip between a quantiser and a dequantiser, which is how QCDQ gives a bit width.
bool is_qcdq_clip(const Onnx__GraphProto *graph, const Onnx__NodeProto *node);
bool onnx_is_qcdq(const OnnxGraph *graph); // It has such a node.

// What FINN 0.10 needs beyond its standard steps to read a graph of this form, or NULL.
const char *qonnx_extra_steps(Arena *arena, const OnnxGraph *file, bool dev);
