#include "formats/onnx/onnx_node.h"

static bool find_setting(const NodeReader *node, const char *key, bool required, Setting *setting) {
  const Onnx__AttributeProto *attribute = onnx_attribute(node->proto, key);
  if (!attribute && required)
    fail("the attribute %s is missing; export the model again%s", key, node->finn ? " from FINN" : "");
  if (attribute)
    *setting = onnx_setting(node->graph, attribute);
  return attribute;
}

int64_t node_integer(const NodeReader *node, const char *key, int64_t low, int64_t high, int64_t fallback) {
  Setting setting;
  return find_setting(node, key, fallback == REQUIRED, &setting) ? setting_integer(&setting, low, high)
                                                                 : fallback;
}

Setting node_list(const NodeReader *node, const char *key) {
  const Onnx__AttributeProto *attribute = onnx_attribute(node->proto, key);
  return (Setting){key, NULL, attribute ? (Integers){attribute->ints, (int)attribute->n_ints} : (Integers){0}};
}

int node_size(const NodeReader *node, const char *key, int64_t fallback) {
  return (int)node_integer(node, key, 1, MAX_TENSOR_ELEMENTS, fallback);
}

Extent node_extent(const NodeReader *node, const char *key, int64_t fallback) {
  Setting setting;
  if (!find_setting(node, key, fallback == REQUIRED, &setting))
    return (Extent){(int)fallback, (int)fallback};
  return setting_extent(&setting, 1);
}

Shape node_shape(const NodeReader *node, const char *key) {
  Setting setting;
  return find_setting(node, key, false, &setting) ? setting_shape(&setting) : (Shape){1, {1}};
}

const char *node_text(const NodeReader *node, const char *key, const char *fallback) {
  Setting setting;
  if (!find_setting(node, key, !fallback, &setting))
    return fallback;
  if (!setting.text)
    fail("%s must be a text", key);
  return *setting.text || !fallback ? setting.text : fallback;
}

int node_choice(const NodeReader *node, const char *key, const char *choices, const char *fallback) {
  return setting_choice(&(Setting){.key = key, .text = node_text(node, key, fallback)}, choices);
}

DataType node_stream_type(const NodeReader *node, const char *key, const char *fallback) {
  const char *name = node_text(node, key, fallback);
  const size_t outer = subject_begin("%s", key);
  const DataType type = datatype_parse(name);
  subject_end(outer);
  return type;
}

DataType node_type(const NodeReader *node, const char *key, const char *fallback) {
  const DataType type = node_stream_type(node, key, fallback);
  if (type.kind == TYPE_FLOAT)
    fail("%s: this unit works on integers, not on %s; quantise that tensor in the model, and export it again",
         key, datatype_name(type).text);
  return type;
}

double node_float(const NodeReader *node, const char *key, double fallback) {
  const Onnx__AttributeProto *attribute = onnx_attribute(node->proto, key);
  return !attribute ? fallback : attribute->has_f ? attribute->f : (double)attribute->i;
}

const char *node_input_name(const NodeReader *node, int port) {
  if ((size_t)port >= node->proto->n_input)
    fail("it needs %d inputs, but has %zu", port + 1, node->proto->n_input);
  return node->proto->input[port];
}

OnnxValue *node_source(const NodeReader *node, int port) {
  return onnx_value(node->graph, node_input_name(node, port));
}

OnnxValue *node_output(const NodeReader *node, int port) {
  if ((size_t)port >= node->proto->n_output)
    fail("it needs %d outputs, but has %zu", port + 1, node->proto->n_output);
  return onnx_value(node->graph, node->proto->output[port]);
}

Tensor *node_constant_as(const NodeReader *node, int port, DataType type) {
  return onnx_constant(node->arena, node->graph, node_input_name(node, port), type);
}

Shape node_declared_shape(const NodeReader *node, int port, Shape shape) {
  Shape declared;
  return node->finn && (size_t)port < node->proto->n_output &&
                 onnx_shape(onnx_value(node->graph, node->proto->output[port]), &declared) &&
                 shape_elements(declared) == shape_elements(shape)
             ? declared
             : shape;
}
