#include "formats/onnx/operators/catalogue.h"

#include "formats/onnx/operators/operators.h"
#include "passes/constants.h"

bool is_onnx_domain(const char *domain) { return !domain || !*domain || text_equal(domain, "ai.onnx"); }

int64_t onnx_operator_set(const Onnx__ModelProto *model) {
  for (size_t i = 0; i < model->n_opset_import; i++)
    if (is_onnx_domain(model->opset_import[i]->domain))
      return model->opset_import[i]->version;
  return INT64_MAX;
}

const OnnxOperator *onnx_operator(const char *domain, const char *op) {
  // QONNX's operators have had several domains, and old exports give none.
  static const struct {
    const char *domain; // "" for ONNX's own, NULL for any.
    const OnnxOperator *operators;
  } tables[] = {
      {"", onnx_window_operators},    {"", onnx_arithmetic_operators}, {"", onnx_activation_operators},
      {"", onnx_reduction_operators}, {"", onnx_shape_operators},      {"", onnx_movement_operators},
      {"", onnx_resize_operators},    {"", onnx_quantised_operators},  {"com.microsoft", microsoft_operators},
      {NULL, qonnx_operators},        {NULL, streamlined_operators}};
  domain = is_onnx_domain(domain) ? "" : domain;
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const OnnxOperator *known = tables[i].operators; known->op; known++)
      if (text_equal(known->op, op) && (!tables[i].domain || text_equal(tables[i].domain, domain)))
        return known;
  return NULL;
}

const char *onnx_node_flaw(Arena *arena, const Onnx__NodeProto *proto) {
  const OnnxOperator *known = onnx_operator(proto->domain, proto->op_type);
  if (text_is_among(proto->op_type, "LSTM GRU RNN"))
    return "models with state are not supported";
  if (!known)
    return is_onnx_domain(proto->domain) ? "" : arena_printf(arena, "of %s", proto->domain);
  for (size_t i = 0; known->attributes && i < proto->n_attribute; i++) {
    const char *name = proto->attribute[i]->name;
    if (!text_is_among(name, known->attributes) &&
        !text_equal(name, "consumed_inputs")) // A hint of operator set 1.
      return arena_printf(arena, "node %s: the attribute '%s'", proto->name, name);
  }
  return NULL;
}

void onnx_read_node(void *context) {
  NodeReader *node = context;
  if (node->proto->n_output == 0)
    fail("it has no output; export the model again");
  node->first_layer = node->network->layers.count;
  const OnnxOperator *known = onnx_operator(node->proto->domain, node->proto->op_type);
  node->variant = known->variant;
  known->read(node);
  node_fold(node);
  name_apart(node_builder(node), node->first_layer);
  for (size_t port = 0; port < node->proto->n_output; port++) { // An output may have the node's own name.
    const OnnxValue *output = onnx_value(node->graph, node->proto->output[port]);
    if (output->tensor && text_equal(output->name, node->proto->name))
      output->tensor->name = arena_printf(node->arena, "%s%s", node->prefix, output->name);
  }
}
