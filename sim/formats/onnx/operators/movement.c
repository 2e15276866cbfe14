// Operators that pick, repeat and join values.
#include "formats/onnx/operators/operators.h"

#include <inttypes.h>
#include <math.h>

static void read_gather(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  const int axis = node_axis(node, input, node_named_axis(node, 0));
  if (!node_has_constant(node, 1))
    fail_unsupported("its indices are computed from the input; cut the model before it");
  node_result(node, 0, build_gather(node_builder(node), input, axis, node_operand(node, 1)));
}

static void read_concat(NodeReader *node) {
  Tensors inputs = {0};
  for (int port = 0; (size_t)port < node->proto->n_input; port++)
    if (node_has_input(node, port))
      APPEND(node->graph->arena, inputs, node_operand(node, port));
  if (inputs.count == 0)
    fail("it has no input; export the model again");
  const int axis = node_axis(node, inputs.items[0], node_named_axis(node, 1));
  node_result(node, 0, build_concat(node_builder(node), inputs, axis));
}

static void require_entries(const Setting *list, int count) {
  if (list->integers.count != count)
    fail("%s has %d entries, but needs %d", list->key, list->integers.count, count);
}

// The axes that the node's lists speak of. If it names none, the first `count`.
static Shape listed_axes(const NodeReader *node, const Tensor *input, int port, int count) {
  const Setting named = node_integers(node, "axes", port);
  const int rank = input->shape.rank;
  node_axis_set(&named, rank);
  Shape axes = {.rank = named.integers.count ? named.integers.count : count};
  if (axes.rank > rank)
    fail("it speaks of %d axes, but its input has %d; export the model again", axes.rank, rank);
  for (int i = 0; i < axes.rank; i++)
    axes.dims[i] = named.integers.count ? (named.integers.items[i] + rank) % rank : i;
  return axes;
}

// The lists are attributes up to operator set 9, and inputs since.
static void read_slice(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  const Setting starts = node_integers(node, "starts", 1), ends = node_integers(node, "ends", 2),
                steps = node_integers(node, "steps", 4);
  const Shape axes = listed_axes(node, input, 3, starts.integers.count), whole = node_batch_shape(node, input);
  require_entries(&starts, axes.rank);
  require_entries(&ends, axes.rank);
  require_entries(&steps, steps.integers.count ? axes.rank : 0);
  Slice slices[MAX_RANK];
  slices_take_all(input->shape, slices);
  for (int i = 0; i < axes.rank; i++) {
    const int64_t size = whole.dims[axes.dims[i]];
    const Slice slice = slice_between(size, starts.integers.items[i], ends.integers.items[i],
                                      steps.integers.count ? steps.integers.items[i] : 1);
    if (slice.count == 0) {
      node_target(node, 0)->is_empty = true;
      return;
    }
    if (slice.count < size || slice.step < 0)
      slices[node_axis(node, input, axes.dims[i])] = slice;
  }
  node_result(node, 0, build_slice(node_builder(node), input, slices));
}

// Without sizes the parts are equal, but from operator set 18 on the last may be shorter.
static void read_split(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  const int axis = node_axis(node, input, node_named_axis(node, 0));
  const int parts = (int)min64((int64_t)node->proto->n_output, MAX_LAYERS);
  const Setting sizes = node_integers(node, "split", 1);
  const int64_t size = input->shape.dims[axis];
  require_entries(&sizes, sizes.integers.count ? parts : 0);
  if (node_integer(node, "num_outputs", 1, INT64_MAX, parts) != parts ||
      (!sizes.integers.count && node->opset < 18 && size % parts))
    fail("it cannot split an axis of %" PRId64 " among its %d outputs; export the model again", size, parts);
  int64_t first = 0;
  for (int port = 0; port < parts; port++) {
    const int64_t count =
        sizes.integers.count ? setting_item(&sizes, port, 0, size) : min64(ceil_div(size, parts), size - first);
    if (count)
      node_result(node, port, build_part(node_builder(node), input, axis, first, count));
    else
      node_target(node, port)->is_empty = true;
    first += count;
  }
  if (first != size)
    fail("its parts add up to %" PRId64 ", but the axis has %" PRId64 "; export the model again", first, size);
}

// The counts and the fill are attributes up to operator set 10, and inputs since.
static void read_pad(NodeReader *node) {
  static const PadMode modes[] = {PAD_CONSTANT, PAD_REFLECT, PAD_EDGE, PAD_WRAP};
  Tensor *input = node_operand(node, 0);
  const PadMode mode = modes[node_choice(node, "mode", "constant, reflect, edge, wrap", "constant")];
  const Setting pads = node_integers(node, "pads", 1);
  const Shape axes = listed_axes(node, input, 3, input->shape.rank);
  require_entries(&pads, 2 * axes.rank);
  int64_t counts[2][MAX_RANK] = {{0}};
  for (int i = 0; i < 2 * axes.rank; i++) {
    const int64_t count = pads.integers.items[i];
    if (count < 0 && mode != PAD_CONSTANT)
      fail_unsupported(
          "it crops in a mode other than constant, on which runtimes differ; use a Slice for that");
    if (count)
      counts[i / axes.rank][node_axis(node, input, axes.dims[i % axes.rank])] = count;
  }
  const double fill = node_number(node, "value", 2, 0);
  if (input->type.kind != TYPE_FLOAT && !(fabs(fill) < 0x1p31 && datatype_holds(input->type, (int64_t)fill)))
    fail("its fill is no %s; export the model again", datatype_name(input->type).text);
  node_result(node, 0, build_pad(node_builder(node), input, counts[0], counts[1], mode, fill));
}

static void read_tile(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  const Setting repeats = node_integers(node, NULL, 1);
  if (node->opset < 6)
    fail_unsupported("it is the Tile of operator set 1; export the model with a later one");
  require_entries(&repeats, input->shape.rank);
  node_result(node, 0, build_tile(node_builder(node), input, repeats.integers.items));
}

static void read_expand(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  Shape shape = node_sizes(node, 1);
  if (!input->values && shape.rank == input->shape.rank && shape.dims[0] == node->batch)
    shape.dims[0] = 1;
  node_result(node, 0, build_broadcast(node_builder(node), input, shape));
}

// Exports use it on shapes. Each value is gathered from the two alternatives, laid end to end.
static void read_where(NodeReader *node) {
  if (!node_has_constant(node, 0))
    fail_unsupported("its condition is computed from the input; cut the model before it");
  const Builder builder = node_builder(node);
  Tensor *condition = node_operand(node, 0), *choices[] = {node_operand(node, 1), node_operand(node, 2)};
  const Shape shape = shape_broadcast(condition->shape, shape_broadcast(choices[0]->shape, choices[1]->shape));
  const int64_t count = shape_elements(shape);
  for (int i = 0; i < 2; i++)
    choices[i] = build_reshaped(builder, build_broadcast(builder, choices[i], shape), (Shape){1, {count}});
  condition = build_broadcast(builder, condition, shape);
  node_fold(node);
  Tensor *indices = tensor_new_constant(node->graph->arena, builder.name, shape, int_type(64));
  for (int64_t i = 0; i < count; i++)
    ((int64_t *)indices->values)[i] =
        storage_get(storage_of(condition->type), condition->values, i) ? i : count + i;
  node_result(node, 0, build_gather(builder, build_concat(builder, (Tensors){choices, 2, 2}, 0), 0, indices));
}

static void read_space_to_depth(NodeReader *node) {
  const int64_t block = node_size(node, "blocksize", REQUIRED);
  Tensor *image = node_axis_to_last(node, node_operand(node, 0), 1);
  node_result_from_last(node, build_space_to_depth(node_builder(node), image, block), 1);
}

static void read_depth_to_space(NodeReader *node) {
  const Builder builder = node_builder(node);
  const int64_t block = node_size(node, "blocksize", REQUIRED);
  Tensor *image = node_axis_to_last(node, node_operand(node, 0), 1);
  const Shape shape = image->shape;
  if (node_choice(node, "mode", "DCR, CRD", "DCR") && shape.rank == 4 && shape.dims[3] % (block * block) == 0) {
    const Transposition to_dcr = {
        {3, {shape_elements(shape) / shape.dims[3], shape.dims[3] / block / block, block * block}},
        {3, {0, 2, 1}}};
    image = layer_output(build_transpose(builder, image, to_dcr));
    image->shape = shape;
  }
  node_result_from_last(node, build_depth_to_space(builder, image, block), 1);
}

const OnnxOperator onnx_movement_operators[] = {
    {"Gather", read_gather, .attributes = "axis"},
    {"Concat", read_concat, .attributes = "axis"},
    {"Slice", read_slice, .attributes = "starts ends axes"},
    {"Split", read_split, .attributes = "axis split num_outputs"},
    {"Pad", read_pad, .attributes = "mode pads value"},
    {"Tile", read_tile, .attributes = ""},
    {"Expand", read_expand, .attributes = ""},
    {"Where", read_where, .attributes = ""},
    {"SpaceToDepth", read_space_to_depth, .attributes = "blocksize"},
    {"DepthToSpace", read_depth_to_space, .attributes = "blocksize mode"},
    {0}};
