#include "formats/finn/finn_nodes.h"

#include <inttypes.h>

Tensor *node_take(NodeReader *node, int port) {
  const OnnxValue *value = node_source(node, port);
  if (!value->tensor || value->tensor->values)
    fail("no earlier node makes its input '%s'; sort the graph, and fold its constants", value->name);
  APPEND(node->arena, node->layer->inputs, value->tensor);
  return value->tensor;
}

// Whether every value of `given` means the same to a unit that expects `expected`.
static bool reads_alike(DataType given, DataType expected) {
  if (given.bits == 1 && expected.bits == 1) // FINN uses BINARY and BIPOLAR for the same wire.
    return true;
  if (given.kind == TYPE_FLOAT || expected.kind == TYPE_FLOAT)
    return datatype_equal(given, expected);
  return given.kind != TYPE_BIPOLAR && datatype_min(given) >= datatype_min(expected) &&
         datatype_max(given) <= datatype_max(expected);
}

Tensor *node_take_stream(NodeReader *node, int port, int64_t elements, DataType type) {
  Tensor *tensor = node_take(node, port);
  if (tensor_elements(tensor) != elements)
    fail("its attributes ask for %" PRId64 " elements, but its input %s has the shape %s; correct one of them",
         elements, tensor->name, shape_text(tensor->shape).text);
  const bool same_wire = tensor->type.bits == 1 && type.bits == 1;
  const bool first_read = tensors_find(&node->layer->inputs, tensor) == node->layer->inputs.count - 1;
  if (tensors_find(&node->finn->host_made, tensor) >= 0 && first_read && !same_wire)
    tensor->type = type;
  if (node->layer->kind == OP_COPY && tensor->type.kind != TYPE_FLOAT && tensor->type.bits == type.bits)
    return tensor;
  if (!reads_alike(tensor->type, type))
    fail("it expects %s, but its input %s is %s; run InferDataTypes in FINN", datatype_name(type).text,
         tensor->name, datatype_name(tensor->type).text);
  if (tensor->type.bits != type.bits)
    note_integer(node, "misread_input", true);
  return tensor;
}

Tensor *node_give(NodeReader *node, int port, Shape shape, DataType type) {
  OnnxValue *value = node_output(node, port);
  if (value->tensor)
    fail("its output '%s' is also made elsewhere; give the tensors unique names", value->name);
  shape = node_declared_shape(node, port, shape);
  value->tensor =
      tensor_new(node->arena, arena_printf(node->graph->arena, "%s%s", node->prefix, value->name), shape, type);
  APPEND(node->arena, node->layer->outputs, value->tensor);
  return value->tensor;
}

Shape take_vectors(NodeReader *node, int channels, DataType type) {
  const Shape vectors = node_shape(node, "numInputVectors");
  node_take_stream(node, 0, shape_elements(with_axis(vectors, channels)), type);
  layer_see_vectors(node->layer, channels);
  return vectors;
}

Window take_windows(NodeReader *node, int64_t pixels, int64_t taps, int channels, const char *type_key) {
  node_take_stream(node, 0, saturating_product(saturating_product(pixels, taps), channels),
                   node_type(node, type_key, NULL));
  return window_of_rows((int)pixels, (int)taps, (int)gcd64(channels, node_factor(node, "PE")));
}

Integers node_port_sizes(const NodeReader *node, const char *key) {
  const Setting sizes = node_list(node, key);
  if (sizes.integers.count == 0 || sizes.integers.count > MAX_PORTS)
    fail("%s must list 1 to %d streams", key, MAX_PORTS);
  for (int port = 0; port < sizes.integers.count; port++)
    setting_item(&sizes, port, 1, MAX_TENSOR_ELEMENTS);
  return sizes.integers;
}

typedef struct {
  const FinnOperator *known; // NULL if there is none.
  const char *ending;        // What follows its name.
  bool is_dev, is_old;
} Match;

static Match find_operator(const char *op, const char *domain) {
  const FinnOperator *const tables[] = {finn_arithmetic_operators, finn_image_operators, finn_stream_operators,
                                        finn_dev_operators};
  // ONNX has a few operators of the same names.
  if (text_is_among(op, "Reshape Squeeze Unsqueeze Crop") && !(domain && strstr(domain, "fpgadataflow")))
    return (Match){0};
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const FinnOperator *known = tables[i]; known->name; known++) {
      if (!text_starts_with(op, known->name))
        continue;
      const char *ending = op + strlen(known->name);
      const bool is_dev = tables[i] == finn_dev_operators;
      if (!*ending || text_is_among(ending, "_hls _rtl _Batch"))
        return (Match){known, ending, is_dev, !is_dev && (known->now || text_equal(ending, "_Batch"))};
    }
  return (Match){0};
}

bool finn_op_is_known(const char *op) { return find_operator(op, NULL).known; }

static bool has_any(const NodeReader *node, const char *const *keys) {
  while (*keys && !node_has(node, *keys))
    keys++;
  return *keys;
}

// The development branch writes dynamic_input on every MVAU but those that count equal bits.
static bool is_before_dev(const NodeReader *node, const char *unit) {
  const Layer *layer = node->layer;
  return text_is_among(unit, "AddStreams ChannelwiseOp StreamingEltwise StreamingMaxPool DownSampler") ||
         text_is_among(layer->op, "ConvolutionInputGenerator_hls FMPadding_hls") ||
         node_has(node, "ElemsPerStream") || node_has(node, "DimMode") ||
         (text_starts_with(unit, "Upsample") && node_has(node, "IFMDim")) ||
         (text_equal(unit, "MVAU") && !layer->product.xnor);
}

// A file holds no version, but names and attributes that have come or gone show one. FINN+ has the development
// branch's hardware and keeps some older operators, so a sign of that branch wins.
static void show_generation(const NodeReader *node, Match match) {
  static const char *const added[] = {"dynamic_input", "cpp_interface", "hls_style", "pumpedCompute",
                                      "pumpedMemory",  "mlo_max_iter",  NULL};
  Network *network = node->network;
  if (match.is_dev || has_any(node, added) || attribute_find(&node->layer->attributes, "dev_form"))
    network->generation = FINN_DEV;
  if (match.is_old)
    network->generation = FINN_0_9;
  network->vivado_hls |= text_is_among(node->layer->op, "StreamingFCLayer_Batch Vector_Vector_Activate_Batch");
  network->generation_known |= network->generation != FINN_0_10 || is_before_dev(node, match.known->name);
}

bool finn_node_read(NodeReader *node) {
  Layer *layer = node->layer;
  const Match match = find_operator(layer->op, node->proto->domain);
  const FinnOperator *known = match.known;
  if (!known)
    return false;
  layer->kind = known->kind;
  node->variant = known->variant;
  note_text(node, "unit", known->now ? known->now : known->name);
  note_text(node, "style",
            text_equal(match.ending, "_rtl") ? "rtl"
            : *match.ending || match.is_old  ? "hls"
                                             : "unspecialised");
  if (match.is_old)
    note_text(node, "mem_mode", "const");
  for (size_t i = 0; i < node->proto->n_attribute; i++) {
    const UnitKey key = unit_key(node->proto->attribute[i]->name);
    // Only a folding file asks for FIFOs around a unit. A graph has those that it has.
    if (key == NO_KEY || strstr(unit_keys[key], "FIFODepth"))
      continue;
    Setting setting = onnx_setting(node->graph, node->proto->attribute[i]);
    setting.key = unit_keys[key];
    if (!setting.text || *setting.text)
      attribute_add(node->arena, &layer->attributes, setting);
  }
  known->read(node);
  show_generation(node, match);
  return true;
}
