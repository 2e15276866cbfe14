// Operators that compute nothing: names, constants, types, shapes and the order of axes.
#include "formats/onnx/operators/operators.h"

#include <math.h>

static void read_identity(NodeReader *node) {
  const OnnxValue *source = node_source(node, 0);
  if (source->initializer)
    node_target(node, 0)->initializer = source->initializer;
  else if (source->codes)
    node_target(node, 0)->codes = source->codes;
  else
    node_result(node, 0, node_operand(node, 0));
}

static void read_dropout(NodeReader *node) {
  const Integers training = node_integers(node, NULL, 2).integers;
  node_require_inference(node, training.count && training.items[0]);
  read_identity(node);
}

static void read_constant(NodeReader *node) {
  const Onnx__AttributeProto *value = node->proto->n_attribute == 1 ? node->proto->attribute[0] : NULL;
  if (!value)
    fail("it needs one value; export the model again");
  if (value->t) {
    node_target(node, 0)->initializer = value->t;
    return;
  }
  Onnx__TensorProto *tensor = NEW(node->graph->arena, Onnx__TensorProto);
  const bool is_list = text_ends_with(value->name, "s"), of_floats = strstr(value->name, "float");
  tensor->data_type = of_floats ? ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT : ONNX__TENSOR_PROTO__DATA_TYPE__INT64;
  tensor->float_data = is_list ? value->floats : (float *)&value->f;
  tensor->int64_data = is_list ? value->ints : (int64_t *)&value->i;
  const int64_t count = !is_list ? 1 : (int64_t)(of_floats ? value->n_floats : value->n_ints);
  *(of_floats ? &tensor->n_float_data : &tensor->n_int64_data) = (size_t)count;
  tensor->dims = arena_copy(node->graph->arena, &count, sizeof count);
  tensor->n_dims = is_list;
  node_target(node, 0)->initializer = tensor;
}

static void read_shape(NodeReader *node) {
  const Tensor *input = node_operand(node, 0);
  const int rank = input->shape.rank;
  int64_t ends[] = {node_integer(node, "start", -INT64_MAX, INT64_MAX, 0),
                    node_integer(node, "end", -INT64_MAX, INT64_MAX, rank)};
  for (int i = 0; i < 2; i++)
    ends[i] = min64(rank, max64(0, ends[i] < 0 ? ends[i] + rank : ends[i]));
  Tensor *list =
      tensor_new_constant(node->arena, node->proto->name, (Shape){1, {ends[1] - ends[0]}}, int_type(64));
  for (int64_t axis = ends[0]; axis < ends[1]; axis++)
    ((int64_t *)list->values)[axis - ends[0]] = node_batch_shape(node, input).dims[axis];
  node_result(node, 0, list);
}

// Each of these gives the new shape of the whole batch.

static Shape flattened(const NodeReader *node, Shape from) {
  const int64_t axis = node_integer(node, "axis", -from.rank, from.rank, 1),
                inner = shape_elements_from(from, (int)(axis < 0 ? axis + from.rank : axis));
  return (Shape){2, {shape_elements(from) / inner, inner}};
}

static Shape reshaped(const NodeReader *node, Shape from) {
  const Integers sizes = node_integers(node, "shape", 1).integers;
  const bool keeps_zeros = node_flag(node, "allowzero", false);
  node_require_rank(sizes.count);
  Shape shape = {.rank = sizes.count};
  int inferred = -1;
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.dims[axis] = sizes.items[axis];
    if (shape.dims[axis] == -1 && inferred < 0)
      shape.dims[inferred = axis] = 1;
    if (shape.dims[axis] == 0 && axis < from.rank && !keeps_zeros)
      shape.dims[axis] = from.dims[axis];
    if (shape.dims[axis] < 1)
      fail("%s is no shape; export the model again", shape_text(shape).text);
  }
  if (inferred >= 0)
    shape.dims[inferred] = shape_elements(from) / shape_elements(shape);
  return shape;
}

static Shape squeezed(const NodeReader *node, Shape from) {
  const Setting axes = node_integers(node, "axes", 1);
  const unsigned dropped = node_axis_set(&axes, from.rank);
  return shape_without(from, dropped ? dropped : shape_unit_axes(from));
}

static Shape unsqueezed(const NodeReader *node, Shape from) {
  const Setting axes = node_integers(node, "axes", 1);
  node_require_rank((int64_t)from.rank + axes.integers.count);
  Shape shape = {.rank = from.rank + axes.integers.count};
  const unsigned added = node_axis_set(&axes, shape.rank);
  for (int axis = 0, old = 0; axis < shape.rank; axis++)
    shape.dims[axis] = added >> axis & 1 ? 1 : from.dims[old++];
  return shape;
}

// FINN's steps keep a tensor's declared shape right, but not always the node that gives it.
static void give_reshaped(const NodeReader *node, Shape (*rule)(const NodeReader *node, Shape from)) {
  Tensor *input = node_operand(node, 0);
  const Shape from = node_batch_shape(node, input);
  Shape shape;
  if (!node->finn || !onnx_shape(node_target(node, 0), &shape) ||
      shape_elements(shape) != tensor_elements(input))
    shape = rule(node, from);
  if (shape_elements(shape) != shape_elements(from))
    fail("it cannot turn %s into %s; export the model again", shape_text(from).text, shape_text(shape).text);
  if (!input->values && node->batch > 1) {
    if (shape.rank == 0 || shape.dims[0] != node->batch)
      fail_unsupported("it joins the frames of a batch; the first axis must stay the batch");
    shape.dims[0] = 1;
  }
  node_result(node, 0, layer_output(build_reshape(node_builder(node), input, shape)));
}

static void read_flatten(NodeReader *node) { give_reshaped(node, flattened); }
static void read_reshape(NodeReader *node) { give_reshaped(node, reshaped); }
static void read_squeeze(NodeReader *node) { give_reshaped(node, squeezed); }
static void read_unsqueeze(NodeReader *node) { give_reshaped(node, unsqueezed); }

// Quantised weights stay so, and their scales follow their axis.
static void read_transpose(NodeReader *node) {
  Tensor *codes = node_source(node, 0)->codes, *input = codes ? codes : node_operand(node, 0);
  const Integers perm = node_list(node, "perm").integers;
  const int rank = input->shape.rank;
  Shape order = {.rank = rank};
  for (int axis = 0; axis < rank; axis++)
    order.dims[axis] = !perm.count ? rank - 1 - axis : perm.count == rank ? perm.items[axis] : -1;
  if (!order_is_valid(order))
    fail("perm must list each of the input's %d axes once", rank);
  if (order.dims[0] != 0) // It may count frames.
    node_axis(node, input, 0);
  Tensor *output =
      layer_output(build_transpose(node_builder(node), input, (Transposition){input->shape, order}));
  output->quantisation.axis = (int)order_inverse(order).dims[input->quantisation.axis];
  if (codes)
    node_give_dequantised(node, output, node_target(node, 0));
  else
    node_result(node, 0, output);
}

static void read_cast(NodeReader *node) {
  const int64_t to = node_integer(node, "to", 1, INT32_MAX, REQUIRED);
  if (to == ONNX__TENSOR_PROTO__DATA_TYPE__BOOL)
    fail_unsupported("it casts to truth values; cut the model before it");
  node_result(node, 0, node_cast(node, node_operand(node, 0), onnx_number_type(to)));
}

static void read_filled(NodeReader *node) {
  const Onnx__AttributeProto *value = onnx_attribute(node->proto, "value");
  OnnxValue *target = node_target(node, 0);
  target->initializer = value ? value->t : NULL;
  Tensor *fill = target->initializer ? onnx_stored_constant(node->arena, node->graph, target->name)
                                     : node_scalar(node, 0, float_type());
  target->initializer = NULL;
  node_result(node, 0,
              build_broadcast(node_builder(node), build_reshaped(node_builder(node), fill, (Shape){0}),
                              node_sizes(node, 0)));
}

static void read_range(NodeReader *node) {
  enum { LONGEST = 1 << 24 }; // Binary32 counts no further.
  const DataType type = node_operand(node, 0)->type;
  const double start = node_number(node, "start", 0, 0), limit = node_number(node, "limit", 1, 0),
               step = node_number(node, "delta", 2, 0), count = ceil((limit - start) / step);
  if (!(count >= 1 && count <= LONGEST && fmax(fabs(start), fabs(limit)) < LONGEST))
    fail_unsupported("its range is empty, or reaches past %d", LONGEST);
  Tensor *range =
      tensor_new_constant(node->arena, node->proto->name, (Shape){1, {(int64_t)count}}, float_type());
  for (int i = 0; i < count; i++)
    ((float *)range->values)[i] = (float)(start + i * step);
  node_result(node, 0, node_cast(node, range, type));
}

const OnnxOperator onnx_shape_operators[] = {
    {"Identity", read_identity, .attributes = ""},
    {"Dropout", read_dropout, .attributes = "ratio seed is_test"},
    {"Constant", read_constant, .attributes = "value value_int value_ints value_float value_floats"},
    {"Shape", read_shape, .attributes = "start end"},
    {"Flatten", read_flatten, .attributes = "axis"},
    {"Reshape", read_reshape, .attributes = "shape allowzero"},
    {"Squeeze", read_squeeze, .attributes = "axes"},
    {"Unsqueeze", read_unsqueeze, .attributes = "axes"},
    {"Transpose", read_transpose, .attributes = "perm"},
    {"Cast", read_cast, .attributes = "to saturate"},
    {"ConstantOfShape", read_filled, .attributes = "value"},
    {"Range", read_range, .attributes = ""},
    {0}};
