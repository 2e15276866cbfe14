// Quantisers, and the operators on bytes. Each of those is read as its float operator between dequantisers and
// a quantiser, which fuse_quantisers() joins again.
#include "formats/onnx/operators/operators.h"

#include <inttypes.h>

Quantisation node_scales(const NodeReader *node, int port, const Tensor *tensor, int64_t axis) {
  const Tensor *scales = node_constant(node, node->arena, port);
  const float *values = scales->values;
  const int64_t count = tensor_elements(scales);
  for (int64_t i = 0; i < count; i++)
    if (values[i] <= 0)
      fail("its scale '%s' is not positive; quantise the model again", scales->name);
  if (count == 1)
    return (Quantisation){.scale = values[0]};
  const Quantisation by = {.scales = values, .axis = node_axis(node, tensor, axis)};
  if (tensor->shape.dims[by.axis] != count)
    fail_unsupported("its scale '%s' has %" PRId64 " values; give one, or one for each index of axis %d",
                     scales->name, count, by.axis);
  return by;
}

bool node_zero_point(const NodeReader *node, int port, DataType type, int32_t *zero_point) {
  const Setting zeros = node_integers(node, NULL, port);
  *zero_point = 0;
  for (int i = 0; i < zeros.integers.count; i++) {
    const int64_t zero =
        setting_item(&zeros, i, max64(datatype_min(type), INT16_MIN), min64(datatype_max(type), UINT16_MAX));
    if (i > 0 && zero != *zero_point)
      return false;
    *zero_point = (int32_t)zero;
  }
  return true;
}

void node_give_dequantised(const NodeReader *node, Tensor *codes, OnnxValue *target) {
  node_fold(node);
  if (codes->values) {
    target->codes = codes;
    return;
  }
  Builder builder = node_builder(node);
  builder.op = "DequantizeLinear";
  if (!node_is(node, builder.op))
    builder.name = arena_printf(node->graph->arena, "%s_dequantise%d", builder.name,
                                node->network->layers.count - node->first_layer);
  target->tensor = layer_output(build_layer(builder, OP_QUANTISE, codes, codes->shape, float_type()));
  target->tensor->name = arena_printf(node->arena, "%s", target->name);
}

// Of a constant whose channels have zero points of their own.
static Tensor *less_zero_points(const NodeReader *node, Tensor *codes, int port, int axis) {
  Tensor *zeros = node_constant_as(node, port, codes->type);
  if (!codes->values || tensor_elements(zeros) != codes->shape.dims[axis])
    fail_unsupported("only weights may have a zero point for each channel; quantise the activations by tensor");
  zeros->shape = shape_with_rank((Shape){0}, codes->shape.rank);
  zeros->shape.dims[axis] = codes->shape.dims[axis];
  return layer_output(build_binary(node_builder(node), BINARY_SUBTRACT, codes, zeros,
                                   int_type((int)min64(32, codes->type.bits + 1))));
}

// The scale and the zero point follow the tensor at `port`.
static void dequantise(const NodeReader *node, int port, int64_t axis, OnnxValue *target) {
  Tensor *codes = node_operand(node, port);
  if (codes->type.kind == TYPE_FLOAT || codes->type.bits > 32)
    fail("its input '%s' is %s, which cannot be dequantised; export the model again", codes->name,
         datatype_name(codes->type).text);
  Quantisation by = node_scales(node, port + 1, codes, axis);
  const Quantisation known = codes->quantisation;
  if (!node_zero_point(node, port + 2, codes->type, &by.zero_point)) {
    codes = less_zero_points(node, codes, port + 2, by.axis);
    by.zero_point = 0;
  } else if (codes->values) {
    codes = arena_copy(node->arena, codes, sizeof *codes);
  } else if (by.scales || known.scales ||
             (known.scale != 0 && (known.scale != by.scale || known.zero_point != by.zero_point))) {
    codes = layer_output(build_reshape(node_builder(node), codes, codes->shape));
  }
  codes->quantisation = by;
  node_give_dequantised(node, codes, target);
}

// To the node's output. The zero point follows the scale at `port`.
static void quantise(const NodeReader *node, Builder builder, Tensor *floats, int port, DataType type,
                     int64_t axis) {
  type = node_has_input(node, port + 1) ? node_operand(node, port + 1)->type : type;
  if (type.bits > 16)
    fail_unsupported("it quantises to %s; give integers of 8 or 16 bits", datatype_name(type).text);
  Layer *layer = build_layer(builder, OP_QUANTISE, floats, floats->shape, type);
  layer->quantiser.rounding = ROUND_HALF_EVEN;
  Quantisation *by = &layer_output(layer)->quantisation;
  *by = node_scales(node, port, floats, axis);
  if (!node_zero_point(node, port + 1, type, &by->zero_point))
    fail_unsupported("its channels have different zero points; give one for all");
  node_result(node, 0, layer_output(layer));
}

static int64_t scaled_axis(const NodeReader *node) {
  if (node_integer(node, "block_size", 0, INT64_MAX, 0))
    fail_unsupported("it has a scale for each block; quantise by tensor or by channel");
  return node_named_axis(node, 1);
}

static void read_quantise(NodeReader *node) {
  const int64_t type = node_integer(node, "output_dtype", 0, INT32_MAX, 0);
  quantise(node, node_builder(node), node_floats(node, 0), 1, type ? onnx_number_type(type) : uint_type(8),
           scaled_axis(node));
}

static void read_dequantise(NodeReader *node) { dequantise(node, 0, scaled_axis(node), node_target(node, 0)); }

// The float node inside an operator on bytes.
typedef struct {
  NodeReader *outer;
  LIST_OF(char *) inputs;
  DataType type; // Of the first of them.
} Inner;

static OnnxValue *inner_value(const NodeReader *node, const char *role, int number) {
  Arena *arena = node->graph->arena;
  OnnxValue *value =
      onnx_value(node->graph, arena_printf(arena, "%s_%s%d", node_target(node, 0)->name, role, number));
  if (value->tensor || value->initializer || value->codes)
    fail("the name '%s' is needed for a step of it; rename that tensor", value->name);
  return value;
}

static OnnxValue *add_input(Inner *inner) {
  OnnxValue *value = inner_value(inner->outer, "operand", inner->inputs.count);
  APPEND(inner->outer->graph->arena, inner->inputs, (char *)value->name);
  return value;
}

static void add_bytes(Inner *inner, int port, int64_t axis) {
  if (inner->inputs.count == 0)
    inner->type = node_operand(inner->outer, port)->type;
  dequantise(inner->outer, port, axis, add_input(inner));
}

// Its steps are those of the sums: the scale of the input times that of each filter.
static void add_bias(Inner *inner, int port, float factor) {
  const NodeReader *node = inner->outer;
  if (!node_has_input(node, port))
    return;
  Tensor *codes = node_constant_as(node, port, int_type(32));
  const int64_t count = tensor_elements(codes);
  float *scales = node_channel_constant(node, 4, count);
  const float input_scale = *node_channel_constant(node, 1, 1);
  for (int64_t i = 0; i < count; i++)
    scales[i] = input_scale * (factor * scales[i]);
  codes->quantisation = (Quantisation){.scales = scales, .axis = codes->shape.rank - 1};
  add_input(inner)->codes = codes;
}

// The output's scale is at `port`. Without one, the result stays float.
static void read_inner(const Inner *inner, const char *op, int port) {
  const NodeReader *outer = inner->outer;
  if (node_flag(outer, "channels_last", false))
    fail_unsupported("it has its channels last; give the model as it was before a runtime optimised it");
  const bool quantises = node_has_input(outer, port);
  OnnxValue *result = quantises ? inner_value(outer, "float", 0) : node_target(outer, 0);
  Onnx__NodeProto proto = *outer->proto;
  proto.op_type = (char *)op;
  proto.input = inner->inputs.items;
  proto.n_input = (size_t)inner->inputs.count;
  proto.output = (char **)&result->name;
  NodeReader node = *outer;
  node.proto = &proto;
  node.opset = node_integer(outer, "opset", 1, INT64_MAX, INT64_MAX);
  node.first_layer = node.network->layers.count;
  const OnnxOperator *known = onnx_operator("", op);
  node.variant = known->variant;
  known->read(&node);
  for (Layer **layer = node.network->layers.items + node.first_layer;
       layer < node.network->layers.items + node.network->layers.count; layer++)
    if (text_equal((*layer)->op, op))
      (*layer)->op = arena_printf(node.arena, "%s", outer->proto->op_type);
  if (quantises)
    quantise(outer,
             builder_named(node_builder(outer), arena_printf(node.graph->arena, "%s_quantise", proto.name),
                           "QuantizeLinear"),
             result->tensor, port, inner->type, 1);
}

static const char *float_operator(const NodeReader *node) { return node->proto->op_type + strlen("QLinear"); }

static void read_unary(NodeReader *node) {
  Inner inner = {.outer = node};
  add_bytes(&inner, 0, 1);
  read_inner(&inner, float_operator(node), 3);
}

static void read_binary(NodeReader *node) {
  Inner inner = {.outer = node};
  const bool convolves = node_is(node, "QLinearConv");
  add_bytes(&inner, 0, 1);
  add_bytes(&inner, 3, convolves ? 0 : -1);
  if (convolves)
    add_bias(&inner, 8, 1);
  read_inner(&inner, float_operator(node), 6);
}

static void read_gemm(NodeReader *node) {
  Inner inner = {.outer = node};
  add_bytes(&inner, 0, 1);
  add_bytes(&inner, 3, !node_flag(node, "transB", false));
  add_bias(&inner, 6, (float)node_float(node, "alpha", 1));
  read_inner(&inner, "Gemm", 7);
}

static void read_concat(NodeReader *node) {
  Inner inner = {.outer = node};
  for (int port = 2; (size_t)port < node->proto->n_input; port += 3)
    add_bytes(&inner, port, 1);
  read_inner(&inner, "Concat", 0);
}

const OnnxOperator onnx_quantised_operators[] = {
    {"QuantizeLinear", read_quantise, .attributes = "axis block_size output_dtype saturate"},
    {"DequantizeLinear", read_dequantise, .attributes = "axis block_size"},
    {"QLinearConv", read_binary, .attributes = "auto_pad dilations kernel_shape pads strides group"},
    {"QLinearMatMul", read_binary, .attributes = ""},
    {0}};

const OnnxOperator microsoft_operators[] = {
    {"QuantizeLinear", read_quantise, .attributes = "axis"},
    {"DequantizeLinear", read_dequantise, .attributes = "axis"},
    {"QGemm", read_gemm, .attributes = "alpha transA transB"},
    {"QLinearAdd", read_binary, .attributes = ""},
    {"QLinearMul", read_binary, .attributes = ""},
    {"QLinearConcat", read_concat, .attributes = "axis"},
    {"QLinearSigmoid", read_unary, .attributes = ""},
    {"QLinearLeakyRelu", read_unary, .attributes = "alpha"},
    {"QLinearSoftmax", read_unary, .attributes = "axis opset"},
    {"QLinearGlobalAveragePool", read_unary, .attributes = "channels_last"},
    {"QLinearAveragePool", read_unary,
     .attributes = "auto_pad kernel_shape pads strides ceil_mode count_include_pad channels_last"},
    {0}};
