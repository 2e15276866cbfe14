// Operators that combine the values along some axes: reductions, normalisations, softmaxes and rankings.
#include "formats/onnx/operators/operators.h"

#include <math.h>

// The variant is the kind of pool.
static Tensor *reduced(const NodeReader *node, Tensor *input, unsigned axes) {
  for (int axis = 0; axis < input->shape.rank; axis++)
    if (axes >> axis & 1)
      node_combined_axis(node, input, axis);
  const Pool pool = {.kind = (PoolKind)node->variant};
  return axes ? layer_output(build_reduction(node_builder(node), input, axes, pool)) : input;
}

static void give_without(const NodeReader *node, Tensor *result, unsigned axes) {
  const Shape shape = shape_without(result->shape, node_flag(node, "keepdims", true) ? 0 : axes);
  node_result(node, 0, build_reshaped(node_builder(node), result, shape));
}

// The axes are an attribute up to operator set 17, or for a sum 12, and an input since.
static unsigned reduced_axes(const NodeReader *node, int rank) {
  const Setting named = node_integers(node, "axes", 1);
  return named.integers.count || node_flag(node, "noop_with_empty_axes", false) ? node_axis_set(&named, rank)
                                                                                : (1U << rank) - 1;
}

static void read_reduction(NodeReader *node) {
  Tensor *input = node_floats(node, 0);
  const int rank = input->shape.rank;
  const unsigned axes = reduced_axes(node, rank), spatial = (1U << rank) - 4;
  if ((rank == 3 || rank == 4) && axes == spatial && input->shape.dims[0] == 1)
    node_pool_globally(node, node_flag(node, "keepdims", true));
  else
    give_without(node, reduced(node, input, axes), axes);
}

static void read_minimum(NodeReader *node) {
  Tensor *input = node_floats(node, 0);
  const unsigned axes = reduced_axes(node, input->shape.rank);
  Tensor *negated = reduced(node, node_with_scalar(node, BINARY_MULTIPLY, input, -1), axes);
  give_without(node, node_with_scalar(node, BINARY_MULTIPLY, negated, -1), axes);
}

static void read_norm(NodeReader *node) {
  Tensor *input = node_floats(node, 0);
  const unsigned axes = reduced_axes(node, input->shape.rank);
  Tensor *squared = reduced(node, node_combine(node, BINARY_MULTIPLY, input, input), axes);
  give_without(node, node_activate(node, squared, (Activation){ACTIVATION_FUNCTION, .function = sqrtf}), axes);
}

static void read_arg_max(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  const int axis = node_combined_axis(node, input, node_named_axis(node, 0));
  if (node_flag(node, "select_last_index", false))
    fail_unsupported("only the first of equal maxima is supported; export the model without select_last_index");
  give_without(node, build_arg_max(node_builder(node), input, axis, int_type(64)), 1U << axis);
}

// Over the axes from the third on with a scale for each channel, or over the last axes with one for each place.
static void read_standardisation(NodeReader *node) {
  const Builder builder = node_builder(node);
  Tensor *values = node_floats(node, 0);
  const bool by_channel = node_is(node, "InstanceNormalization");
  const int first = node_combined_axis(node, values, by_channel ? 2 : node_named_axis(node, -1));
  tensor_require_storable(values);
  Layer *layer = build_layer(builder, OP_LAYER_NORM, values, values->shape, float_type());
  layer_see_vectors(layer, (int)shape_elements_from(values->shape, first));
  layer->norm.epsilon = node_float(node, "epsilon", 1e-5);
  values = layer_output(layer);
  for (int port = 1; port <= 1 + node_has_input(node, 2); port++) {
    Tensor *operand = node_floats(node, port);
    Shape shape = operand->shape;
    while (by_channel && shape.rank < values->shape.rank - 1)
      shape.dims[shape.rank++] = 1;
    values = node_combine(node, port == 1 ? BINARY_MULTIPLY : BINARY_ADD, values,
                          build_reshaped(builder, operand, shape));
  }
  node_result(node, 0, values);
}

// Up to operator set 12 it is over all axes from `axis` on, by default 1. Since, it is over that axis alone.
static void read_softmax(NodeReader *node) {
  Tensor *input = node_floats(node, 0);
  const bool to_the_end = node->opset < 13;
  const int first = node_combined_axis(node, input, node_named_axis(node, to_the_end ? 1 : -1)),
            moved = to_the_end ? input->shape.rank - 1 : first;
  input = node_axis_to_last(node, input, moved);
  Layer *layer = build_layer(node_builder(node), OP_SOFTMAX, input, input->shape, float_type());
  layer->softmax.logarithmic = node_is(node, "LogSoftmax");
  if (first < moved) {
    tensor_require_storable(input);
    layer_see_vectors(layer, (int)shape_elements_from(input->shape, first));
  }
  node_result_from_last(node, layer_output(layer), moved);
}

static void read_top_k(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  Shape shape = input->shape;
  const int last = shape.rank - 1;
  if (node_combined_axis(node, input, node_named_axis(node, -1)) != last || !node_flag(node, "largest", true))
    fail_unsupported("only the largest values along the last axis are supported");
  const Setting given = node_integers(node, NULL, 1);
  const int64_t k = given.integers.count ? given.integers.items[0] : node_size(node, "k", REQUIRED);
  if (k < 1 || k > shape.dims[last])
    fail("k must be between 1 and the size of the last axis");
  shape.dims[last] = k;
  Layer *layer =
      build_layer(node_builder(node), OP_TOP_K, input, node_declared_shape(node, 0, shape), input->type);
  layer_see_vectors(layer, shape_channels(input->shape));
  APPEND(node->arena, layer->outputs,
         tensor_new(node->arena, "", node_declared_shape(node, 1, shape), int_type(64)));
  node_result(node, 0, layer->outputs.items[0]);
  node_result(node, 1, layer->outputs.items[1]);
}

const OnnxOperator onnx_reduction_operators[] = {
    {"ReduceMean", read_reduction, "axes keepdims noop_with_empty_axes", .variant = POOL_AVERAGE},
    {"ReduceSum", read_reduction, "axes keepdims noop_with_empty_axes", .variant = POOL_SUM},
    {"ReduceMax", read_reduction, "axes keepdims noop_with_empty_axes", .variant = POOL_MAXIMUM},
    {"ReduceMin", read_minimum, "axes keepdims noop_with_empty_axes", .variant = POOL_MAXIMUM},
    {"ReduceL2", read_norm, "axes keepdims noop_with_empty_axes", .variant = POOL_SUM},
    {"ArgMax", read_arg_max, .attributes = "axis keepdims select_last_index"},
    {"InstanceNormalization", read_standardisation, .attributes = "epsilon"},
    {"LayerNormalization", read_standardisation, .attributes = "axis epsilon stash_type"},
    {"Softmax", read_softmax, .attributes = "axis"},
    {"LogSoftmax", read_softmax, .attributes = "axis"},
    {"TopK", read_top_k, .attributes = "axis k largest sorted"},
    {0}};
