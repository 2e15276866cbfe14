// Looks at a graph's operators to tell its form.
#include "formats/onnx/qonnx_graph.h"

bool is_qcdq_clip(const Onnx__GraphProto *graph, const Onnx__NodeProto *node) {
  for (size_t i = 0; text_equal(node->op_type, "Clip") && node->n_output && i < graph->n_node; i++) {
    const Onnx__NodeProto *reader = graph->node[i];
    if (text_equal(reader->op_type, "DequantizeLinear") && reader->n_input &&
        text_equal(reader->input[0], node->output[0]))
      return true;
  }
  return false;
}

bool onnx_is_qcdq(const OnnxGraph *graph) {
  for (size_t i = 0; i < graph->graph->n_node; i++)
    if (is_qcdq_clip(graph->graph, graph->graph->node[i]))
      return true;
  return false;
}

static bool has_rescaling_trunc(const Onnx__GraphProto *graph) {
  for (size_t i = 0; i < graph->n_node; i++)
    if (text_equal(graph->node[i]->op_type, "Trunc") && graph->node[i]->n_input > 5)
      return true;
  return false;
}

static bool has_open_batch(const OnnxGraph *graph) {
  for (size_t i = 0; i < graph->graph->n_input; i++) {
    const Onnx__TypeProto *type = graph->graph->input[i]->type;
    const Onnx__TensorShapeProto *shape =
        type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ? type->tensor_type->shape : NULL;
    if (shape && shape->n_dim &&
        shape->dim[0]->value_case != ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
      return true;
  }
  return false;
}

const char *qonnx_extra_steps(Arena *arena, const OnnxGraph *file, bool dev) {
  const struct {
    bool needed;
    const char *step;
  } steps[] = {
      {has_open_batch(file), "ChangeBatchSize(1)"},
      {onnx_is_qcdq(file), "QCDQToQuant"},
      {onnx_find_node(file, "IntQuant"), "renaming IntQuant to Quant"},
      {has_rescaling_trunc(file->graph) && !dev, "rewriting each Trunc of six inputs as one of five"},
      {onnx_find_node(file, "BipolarQuant") && !onnx_find_node(file, "Quant IntQuant"), "ConvertQONNXtoFINN"}};
  const char *text = NULL;
  for (int i = 0; i < COUNT_OF(steps); i++)
    if (steps[i].needed)
      text = text_joined(arena, text, ", ", steps[i].step);
  return text;
}
