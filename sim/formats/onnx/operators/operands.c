// The operands and results of a node.
#include "formats/onnx/operators/operators.h"

#include "passes/constants.h"
#include "passes/quantisers.h"

#include <inttypes.h>
#include <math.h>

Builder node_builder(const NodeReader *node) {
  return (Builder){node->arena, node->network, node->proto->name, node->proto->op_type};
}

void node_fold(const NodeReader *node) { fold_constants(node_builder(node), node->first_layer); }

bool node_has_input(const NodeReader *node, int port) {
  return (size_t)port < node->proto->n_input && *node->proto->input[port] &&
         !onnx_is_empty(node_source(node, port));
}

bool node_has_constant(const NodeReader *node, int port) {
  const OnnxValue *source = node_source(node, port);
  return source->initializer || source->codes || (source->tensor && source->tensor->values);
}

Tensor *node_operand(const NodeReader *node, int port) {
  OnnxValue *source = node_source(node, port);
  if (!source->tensor && source->initializer)
    source->tensor = onnx_stored_constant(node->arena, node->graph, source->name);
  if (!source->tensor && source->codes)
    source->tensor = constant_dequantised(node->arena, source->codes);
  if (source->is_empty)
    fail("its input '%s' has no values; export the model without that tensor", source->name);
  if (!source->tensor)
    fail("no earlier node makes its input '%s'; sort the graph", source->name);
  return source->tensor;
}

const Layer *node_maker(const NodeReader *node, const Tensor *tensor) {
  const int maker = layers_find_maker(node->network->layers, tensor);
  return maker < 0 ? NULL : node->network->layers.items[maker];
}

Tensor *node_floats(const NodeReader *node, int port) {
  Tensor *tensor = node_operand(node, port);
  if (tensor->type.kind != TYPE_FLOAT)
    fail("its input '%s' is %s, but %s is supported only on floats", tensor->name,
         datatype_name(tensor->type).text, node->proto->op_type);
  return tensor;
}

static Tensor *constant_as(const NodeReader *node, Arena *arena, int port, DataType type) {
  if (node_source(node, port)->codes)
    node_operand(node, port);
  return onnx_constant(arena, node->graph, node_input_name(node, port), type);
}

Tensor *node_constant(const NodeReader *node, Arena *arena, int port) {
  Tensor *constant = constant_as(node, arena, port, float_type());
  if (!all_finite(constant->values, tensor_elements(constant)))
    fail("its constant '%s' holds NaN or infinity; export a model whose weights are finite", constant->name);
  return constant;
}

float *node_channel_constant(const NodeReader *node, int port, int64_t channels) {
  const Tensor *constant = node_constant(node, node->graph->arena, port);
  const int64_t count = tensor_elements(constant);
  if (count != 1 && count != channels)
    fail("its constant '%s' has the shape %s; give one value, or one for each of the %" PRId64 " channels",
         constant->name, shape_text(constant->shape).text, channels);
  return tensor_repeated_floats(node->arena, constant, channels);
}

Setting node_integers(const NodeReader *node, const char *key, int port) {
  if (key && node_has(node, key))
    return node_list(node, key);
  if (!node_has_input(node, port))
    return (Setting){.key = key ? key : "a list"};
  const Tensor *constant = constant_as(node, node->graph->arena, port, int_type(64));
  return (Setting){.key = key ? key : constant->name,
                   .integers = {constant->values, (int)tensor_elements(constant)}};
}

double node_number(const NodeReader *node, const char *key, int port, double fallback) {
  if (!node_has_input(node, port))
    return node_float(node, key, fallback);
  const Tensor *number = constant_as(node, node->graph->arena, port, float_type());
  if (tensor_elements(number) != 1 || isnan(*(float *)number->values))
    fail("its %s '%s' must be one number; export the model again", key, number->name);
  return *(float *)number->values;
}

void node_require_rank(int64_t rank) {
  if (rank >= MAX_RANK)
    fail("it makes a tensor of more than %d axes, which is the limit", MAX_RANK - 1);
}

Shape node_sizes(const NodeReader *node, int port) {
  const Setting sizes = node_integers(node, NULL, port);
  node_require_rank(sizes.integers.count);
  Shape shape = {.rank = sizes.integers.count};
  for (int axis = 0; axis < shape.rank; axis++)
    shape.dims[axis] = setting_item(&sizes, axis, 1, MAX_TENSOR_ELEMENTS);
  return shape;
}

Shape node_batch_shape(const NodeReader *node, const Tensor *tensor) {
  Shape shape = tensor->shape;
  shape.dims[0] *= tensor->values ? 1 : node->batch;
  return shape;
}

unsigned node_axis_set(const Setting *axes, int rank) {
  unsigned set = 0;
  for (int i = 0; i < axes->integers.count; i++) {
    const int64_t axis = setting_item(axes, i, -rank, rank - 1);
    if (set >> (axis + rank) % rank & 1)
      fail("it names the axis %" PRId64 " twice; export the model again", axis);
    set |= 1U << (axis + rank) % rank;
  }
  return set;
}

int node_axis(const NodeReader *node, const Tensor *tensor, int64_t axis) {
  const int rank = tensor->shape.rank;
  if (axis < -rank || axis >= rank)
    fail("its input of shape %s has no axis %" PRId64 "; export the model again",
         shape_text(tensor->shape).text, axis);
  if ((axis + rank) % rank == 0 && node->batch > 1 && !tensor->values)
    fail_unsupported("it works across the frames of a batch; export the model with a batch of 1");
  return (int)(axis + rank) % rank;
}

int node_combined_axis(const NodeReader *node, const Tensor *tensor, int64_t axis) {
  const int found = node_axis(node, tensor, axis);
  if (found == 0 && node->batch_is_open && !tensor->values && tensor->shape.dims[0] == 1)
    fail_unsupported("it works across the frames of a batch; fix the batch at 1 with --shape");
  return found;
}

void node_require_inference(const NodeReader *node, bool asked) {
  if (asked || (node->opset < 7 && !node_integer(node, "is_test", 0, INT64_MAX, 0)))
    fail("it is in training mode; export the model for inference");
}

OnnxValue *node_target(const NodeReader *node, int port) {
  OnnxValue *target = node_output(node, port);
  if (target->tensor || target->initializer || target->codes)
    fail("its output '%s' is also made elsewhere; give the tensors unique names", target->name);
  return target;
}

// A step on the way has the node's name, which may be this one too.
static const char *result_name(const NodeReader *node, int port) {
  const char *name = arena_printf(node->arena, "%s%s", node->prefix, node_target(node, port)->name);
  for (int i = node->first_layer; i < node->network->layers.count; i++) {
    Tensor *step = layer_output(node->network->layers.items[i]);
    if (text_equal(step->name, name))
      step->name = arena_printf(node->arena, "%s_step%d", name, i - node->first_layer + 1);
  }
  return name;
}

static bool is_new(const NodeReader *node, const Tensor *tensor) {
  const Layers all = node->network->layers,
               own = {all.items + node->first_layer, .count = all.count - node->first_layer};
  return layers_find_maker(own, tensor) >= 0;
}

void node_result(const NodeReader *node, int port, Tensor *tensor) {
  if (!is_new(node, tensor)) // A transposition that changes nothing, which sink_transpositions() erases.
    tensor = layer_output(build_transpose(node_builder(node), tensor,
                                          (Transposition){tensor->shape, order_unchanged(tensor->shape.rank)}));
  if (node->batch > 1)
    node_fold(node);
  if (node->batch > 1 && !tensor->values && tensor->shape.dims[0] != 1)
    fail_unsupported("it joins the frames of a batch; export the model with a batch of 1");
  tensor->name = result_name(node, port);
  node_target(node, port)->tensor = tensor;
}

static Tensor *transposed(const NodeReader *node, Tensor *input, Shape order, const char *layout) {
  const char *name = arena_printf(node->graph->arena, "%s_to_%s", input->name, layout);
  return layer_output(build_transpose(builder_named(node_builder(node), name, "Transpose"), input,
                                      (Transposition){input->shape, order}));
}

Tensor *node_axis_to_last(const NodeReader *node, Tensor *input, int axis) {
  if (axis >= input->shape.rank - 1)
    return input;
  Tensor *result = transposed(node, input, order_with_last(input->shape.rank, axis), "nhwc");
  result->name = arena_printf(node->arena, "%s_nhwc", input->name);
  return result;
}

void node_result_from_last(const NodeReader *node, Tensor *result, int axis) {
  const int rank = result->shape.rank;
  const bool moves = axis < rank - 1, shares_name = moves && is_new(node, result);
  node_result(node, 0,
              moves ? transposed(node, result, order_inverse(order_with_last(rank, axis)), "nchw") : result);
  if (shares_name) // Until sink_transpositions() finds that both are needed.
    result->name = onnx_value(node->graph, node->proto->output[0])->tensor->name;
}

Tensor *node_activate(const NodeReader *node, Tensor *floats, Activation activation) {
  return layer_output(build_activation(node_builder(node), floats, activation));
}

Tensor *node_cast(const NodeReader *node, Tensor *tensor, DataType type) {
  if (datatype_equal(tensor->type, type))
    return tensor;
  if (tensor->type.kind == TYPE_FLOAT)
    tensor = node_activate(node, tensor, (Activation){.kind = ACTIVATION_FUNCTION, .function = truncf});
  return layer_output(build_layer(node_builder(node), OP_COPY, tensor, tensor->shape, type));
}

Tensor *node_combine(const NodeReader *node, BinaryKind kind, Tensor *a, Tensor *b) {
  node_fold(node);
  return layer_output(
      build_binary(node_builder(node), kind, a, b, b->type.kind == TYPE_FLOAT ? b->type : a->type));
}

Tensor *node_with_scalar(const NodeReader *node, BinaryKind kind, Tensor *a, double b) {
  return node_combine(node, kind, a, node_scalar(node, b, a->type));
}

Tensor *node_scalar(const NodeReader *node, double value, DataType type) {
  Tensor *scalar = tensor_new_constant(node->arena, node->proto->name, (Shape){0}, type);
  if (type.kind == TYPE_FLOAT)
    *(float *)scalar->values = (float)value;
  else
    storage_set(storage_of(type), scalar->values, 0,
                clamp64((int64_t)fmax(fmin(value, 0x1p62), -0x1p62), datatype_min(type), datatype_max(type)));
  return scalar;
}
