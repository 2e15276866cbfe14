// Arithmetic, value by value. On constants it may be in integers, as that on shapes is.
#include "formats/onnx/operators/operators.h"

static void read_normalisation(NodeReader *node) {
  const Onnx__NodeProto *proto = node->proto; // From operator set 7 to 13, further outputs mean training.
  node_require_inference(node, node_flag(node, "training_mode", false) ||
                                   (node->opset >= 7 && proto->n_output > 1 && *proto->output[1]));
  Tensor *input = node_floats(node, 0);
  const int64_t channels = input->shape.dims[node_axis(node, input, 1)];
  float *scales = node_channel_constant(node, 1, channels), *shifts = node_channel_constant(node, 2, channels);
  const float *means = node_channel_constant(node, 3, channels),
              *variances = node_channel_constant(node, 4, channels);
  affine_normalise(scales, shifts, means, variances, node_float(node, "epsilon", 1e-5), channels);
  input = node_axis_to_last(node, input, 1);
  Layer *layer = build_layer(node_builder(node), OP_AFFINE, input, input->shape, float_type());
  layer->affine = (Affine){.scales = scales, .shifts = shifts};
  node_result_from_last(node, layer_output(layer), 1);
}

// Beside a computed operand, a constant is read as floats. So are the integers of a FINN graph.
static Tensor *operand(const NodeReader *node, int port) {
  int constants = 0;
  for (int other = 0; (size_t)other < node->proto->n_input; other++)
    constants += node_has_constant(node, other);
  if (!node_has_constant(node, port))
    return node->finn && constants ? node_operand(node, port) : node_floats(node, port);
  if ((size_t)constants == node->proto->n_input || node_source(node, port)->codes)
    return node_operand(node, port);
  return node->finn ? node_constant_as(node, port, float_type()) : node_constant(node, node->arena, port);
}

// Operands broadcast from their last axes. Up to operator set 6, the second one's first axis may meet `axis`
// instead.
static Tensor *combined(const NodeReader *node, BinaryKind kind, int64_t axis) {
  Tensor *result = operand(node, 0);
  for (int port = 1; (size_t)port < node->proto->n_input; port++) {
    Tensor *next = operand(node, port);
    Shape shape = next->shape;
    axis = node_integer(node, "axis", 0, result->shape.rank - 1, axis);
    while (axis >= 0 && axis + shape.rank < result->shape.rank)
      shape.dims[shape.rank++] = 1;
    if (node->batch > 1 && shape.rank != result->shape.rank &&
        !(shape.rank < result->shape.rank ? next : result)->values)
      fail_unsupported("it broadcasts across the frames of a batch; export the model with a batch of 1");
    result = node_combine(node, kind, result, build_reshaped(node_builder(node), next, shape));
  }
  return result;
}

static void read_binary(NodeReader *node) {
  node_result(node, 0, combined(node, (BinaryKind)node->variant, -1));
}

// A list of slopes used to go by channel.
static void read_prelu(NodeReader *node) {
  node_result(node, 0, combined(node, BINARY_PRELU, node->opset < 7 ? 1 : -1));
}

static void read_neg(NodeReader *node) {
  node_result(node, 0, node_with_scalar(node, BINARY_MULTIPLY, operand(node, 0), -1));
}

static void read_reciprocal(NodeReader *node) {
  node_result(node, 0,
              node_combine(node, BINARY_DIVIDE, node_scalar(node, 1, float_type()), node_floats(node, 0)));
}

// Exports use it on shapes, with Where.
static void read_equal(NodeReader *node) {
  if (!node_has_constant(node, 0) || !node_has_constant(node, 1))
    fail_unsupported("it compares values that are computed from the input; cut the model before it");
  node_result(node, 0, node_cast(node, combined(node, BINARY_EQUAL, -1), uint_type(8)));
}

const OnnxOperator onnx_arithmetic_operators[] = {
    {"BatchNormalization", read_normalisation, .attributes = "epsilon momentum spatial is_test training_mode"},
    {"Add", read_binary, "axis broadcast", .variant = BINARY_ADD},
    {"Sub", read_binary, "axis broadcast", .variant = BINARY_SUBTRACT},
    {"Mul", read_binary, "axis broadcast", .variant = BINARY_MULTIPLY},
    {"Div", read_binary, "axis broadcast", .variant = BINARY_DIVIDE},
    {"Sum", read_binary, "", .variant = BINARY_ADD},
    {"Max", read_binary, "", .variant = BINARY_MAXIMUM},
    {"Min", read_binary, "", .variant = BINARY_MINIMUM},
    {"PRelu", read_prelu, .attributes = ""},
    {"Neg", read_neg, .attributes = ""},
    {"Reciprocal", read_reciprocal, .attributes = ""},
    {"Equal", read_equal, .attributes = ""},
    {0}};
