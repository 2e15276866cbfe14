// Expresses slices, pads, tiles, joins, gathers and resizing by remaps and transpositions.
#include "passes/movement.h"

#include <inttypes.h>
#include <math.h>

AxisView axis_view(Shape shape, int axis) {
  return (AxisView){shape_elements(shape_without(shape, ~0U << axis)), shape.dims[axis],
                    shape_elements_from(shape, axis + 1)};
}

Tensor *build_reshaped(Builder builder, Tensor *input, Shape shape) {
  if (shape_elements(shape) != tensor_elements(input))
    fail("it gives the shape %s to %s, which has the shape %s", shape_text(shape).text, input->name,
         shape_text(input->shape).text);
  return shape_equal(shape, input->shape) ? input : layer_output(build_reshape(builder, input, shape));
}

Tensor *build_moved_axis(Builder builder, Tensor *input, int from, int to) {
  const Transposition transposition = {input->shape, order_moving(input->shape.rank, from, to)};
  return from == to ? input : layer_output(build_transpose(builder, input, transposition));
}

static Tensor *remapped(Builder builder, Tensor *input, Remap remap) {
  bool moves = false;
  for (int axis = 0; axis < remap.from.rank; axis++) {
    AxisMap *map = &remap.axes[axis];
    const bool stays = axis_copies(*map, remap.from.dims[axis]) == 1;
    map->sources = stays ? NULL : map->sources;
    moves |= !stays;
  }
  return layer_output(moves ? build_remap(builder, input, remap) : build_reshape(builder, input, remap.from));
}

Slice slice_between(int64_t size, int64_t begin, int64_t end, int64_t step) {
  if (step == 0)
    fail("it slices with a step of 0");
  step = clamp64(step, -size, size);
  const int64_t low = step > 0 ? 0 : -1, high = size + low;
  begin = clamp64(begin < 0 ? begin + size : begin, low, high);
  end = clamp64(end < 0 ? end + size : end, low, high);
  return (Slice){begin, step, ceil_div(max64(0, step > 0 ? end - begin : begin - end), max64(step, -step))};
}

void slices_take_all(Shape shape, Slice *slices) {
  for (int axis = 0; axis < shape.rank; axis++)
    slices[axis] = (Slice){0, 1, shape.dims[axis]};
}

static AxisMap axis_sliced(Arena *arena, int64_t size, Slice slice) {
  if (slice.count < 1)
    fail("it leaves no value on an axis, and a tensor cannot be empty");
  if (slice.first < 0 || slice.first >= size || slice.count > size ||
      (uint64_t)(slice.first + (slice.count - 1) * slice.step) >= (uint64_t)size)
    fail("it takes %" PRId64 " values from index %" PRId64 " on, but the axis has %" PRId64, slice.count,
         slice.first, size);
  return axis_stepped(arena, size, slice.first, slice.step, slice.count);
}

Tensor *build_slice(Builder builder, Tensor *input, const Slice *slices) {
  Remap remap = remap_of(input->shape);
  for (int axis = 0; axis < remap.from.rank; axis++)
    remap.axes[axis] = axis_sliced(builder.arena, remap.from.dims[axis], slices[axis]);
  return remapped(builder, input, remap);
}

Tensor *build_part(Builder builder, Tensor *input, int axis, int64_t first, int64_t count) {
  Remap remap = remap_of(input->shape);
  remap.axes[axis] = axis_sliced(builder.arena, remap.from.dims[axis], (Slice){first, 1, count});
  return remapped(builder, input, remap);
}

static int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

static int64_t padded_source(PadMode mode, int64_t index, int64_t size) {
  switch (mode) {
  case PAD_CONSTANT: break;
  case PAD_EDGE: return clamp64(index, 0, size - 1);
  case PAD_WRAP: return modulo(index, size);
  case PAD_REFLECT: index = modulo(index, max64(1, 2 * size - 2)); return min64(index, 2 * size - 2 - index);
  case PAD_SYMMETRIC: index = modulo(index, 2 * size); return min64(index, 2 * size - 1 - index);
  }
  return index >= 0 && index < size ? index : REMAP_FILL;
}

Tensor *build_pad(Builder builder, Tensor *input, const int64_t *before, const int64_t *after, PadMode mode,
                  double fill) {
  Remap remap = remap_of(input->shape);
  remap.fill = fill;
  Shape shape = remap.from;
  for (int axis = 0; axis < shape.rank; axis++) {
    if (max64(before[axis], after[axis]) > MAX_TENSOR_ELEMENTS ||
        min64(before[axis], after[axis]) < -shape.dims[axis])
      fail("it pads an axis of %" PRId64 " by %" PRId64 " and %" PRId64 ", which no tensor allows",
           shape.dims[axis], before[axis], after[axis]);
    shape.dims[axis] += before[axis] + after[axis];
  }
  tensor_require_storable(tensor_new(builder.arena, builder.name, shape, input->type));
  for (int axis = 0; axis < shape.rank; axis++) {
    int32_t *sources =
        before[axis] || after[axis] ? axis_new(builder.arena, shape.dims[axis], &remap.axes[axis]) : NULL;
    for (int64_t i = 0; sources && i < shape.dims[axis]; i++)
      sources[i] = (int32_t)padded_source(mode, i - before[axis], remap.from.dims[axis]);
  }
  return remapped(builder, input, remap);
}

Tensor *build_tile(Builder builder, Tensor *input, const int64_t *repeats) {
  int64_t before[MAX_RANK] = {0}, after[MAX_RANK] = {0};
  for (int axis = 0; axis < input->shape.rank; axis++) {
    if (repeats[axis] < 1)
      fail("it repeats an axis %" PRId64 " times, and a tensor cannot be empty", repeats[axis]);
    after[axis] = saturating_product(repeats[axis] - 1, input->shape.dims[axis]);
  }
  return build_pad(builder, input, before, after, PAD_WRAP, 0);
}

Tensor *build_broadcast(Builder builder, Tensor *input, Shape shape) {
  shape = shape_broadcast(input->shape, shape);
  const Shape aligned = shape_with_rank(input->shape, shape.rank);
  int64_t repeats[MAX_RANK] = {0};
  for (int axis = 0; axis < shape.rank; axis++)
    repeats[axis] = shape.dims[axis] / aligned.dims[axis];
  input = build_reshaped(builder, input, aligned);
  return shape_equal(aligned, shape) ? input : build_tile(builder, input, repeats);
}

static Tensor *joined(Builder builder, Tensor *const *inputs, int count, int axis) {
  Shape shape = inputs[0]->shape;
  for (int i = 1; i < count; i++) {
    Shape part = shape;
    part.dims[axis] = inputs[i]->shape.dims[axis];
    if (!shape_equal(part, inputs[i]->shape) || !datatype_equal(inputs[0]->type, inputs[i]->type))
      fail("its inputs %s and %s differ in type, or on another axis than %d", inputs[0]->name, inputs[i]->name,
           axis);
    shape.dims[axis] += part.dims[axis];
  }
  Layer *layer = build_reshape(builder, inputs[0], shape);
  if (count == 1)
    return layer_output(layer);
  tensor_require_storable(layer_output(layer));
  layer->kind = OP_CONCAT;
  for (int i = 1; i < count; i++)
    APPEND(builder.arena, layer->inputs, inputs[i]);
  const AxisView view = axis_view(shape, axis);
  if (axis < shape.rank - 1)
    layer_see_image(layer, (Shape){2, {view.outer, view.size * view.inner}});
  return layer_output(layer);
}

Tensor *build_concat(Builder builder, Tensors inputs, int axis) {
  while (inputs.count > MAX_PORTS) {
    Tensors groups = {0};
    for (int first = 0; first < inputs.count; first += MAX_PORTS)
      APPEND(builder.arena, groups,
             joined(builder, inputs.items + first, (int)min64(MAX_PORTS, inputs.count - first), axis));
    inputs = groups;
  }
  return joined(builder, inputs.items, inputs.count, axis);
}

static Tensor *taken(Builder builder, Tensor *input, int axis, const Tensor *indices) {
  Remap remap = remap_of(input->shape);
  const int64_t size = input->shape.dims[axis];
  int32_t *sources = axis_new(builder.arena, tensor_elements(indices), &remap.axes[axis]);
  for (int64_t i = 0; i < tensor_elements(indices); i++) {
    const int64_t index = storage_get(storage_of(indices->type), indices->values, i);
    if (index < -size || index >= size)
      fail("it takes the index %" PRId64 " of an axis of %" PRId64, index, size);
    sources[i] = (int32_t)modulo(index, size);
  }
  return remapped(builder, input, remap);
}

// Of a table whose first axis is the rows.
static Tensor *looked_up(Builder builder, Tensor *table, Tensor *indices, Shape shape) {
  const Shape matrix = {2, {table->shape.dims[0], tensor_elements(table) / table->shape.dims[0]}};
  table =
      table->values ? arena_copy(builder.arena, table, sizeof *table) : build_reshaped(builder, table, matrix);
  table->shape = matrix;
  return layer_output(build_lookup(builder, indices, table, shape));
}

Tensor *build_gather(Builder builder, Tensor *input, int axis, Tensor *indices) {
  if (indices->type.kind == TYPE_FLOAT || input->shape.rank + indices->shape.rank > MAX_RANK)
    fail("its indices %s are floats, or give more than %d axes", indices->name, MAX_RANK - 1);
  Shape shape = {0};
  for (int i = 0; i < input->shape.rank; i++)
    for (int j = 0; j < (i == axis ? indices->shape.rank : 1); j++)
      shape.dims[shape.rank++] = i == axis ? indices->shape.dims[j] : input->shape.dims[i];
  if (indices->values)
    return build_reshaped(builder, taken(builder, input, axis, indices), shape);
  if (axis == 0)
    return looked_up(builder, input, indices, shape);
  const AxisView view = axis_view(input->shape, axis);
  Tensor *rows = looked_up(builder, build_moved_axis(builder, input, axis, 0), indices,
                           (Shape){3, {tensor_elements(indices), view.outer, view.inner}});
  return build_reshaped(builder, build_moved_axis(builder, rows, 0, 1), shape);
}

Samples samples_new(Arena *arena, int64_t count) {
  return (Samples){count, NEW_ARRAY(arena, float, axis_checked(count))};
}

Tensor *build_nearest(Builder builder, Tensor *input, const Samples *samples) {
  Remap remap = remap_of(input->shape);
  for (int axis = 0; axis < remap.from.rank; axis++) {
    int32_t *sources =
        samples[axis].places ? axis_new(builder.arena, samples[axis].count, &remap.axes[axis]) : NULL;
    for (int64_t i = 0; sources && i < samples[axis].count; i++)
      sources[i] = (int32_t)fmin(fmax(samples[axis].places[i], 0), (double)remap.from.dims[axis] - 1);
  }
  return remapped(builder, input, remap);
}

static void require_blocks(bool fit, const Tensor *input, int64_t block) {
  if (!fit)
    fail("its input of the shape %s does not divide into blocks of %" PRId64, shape_text(input->shape).text,
         block);
}

static Tensor *swapped_middle(Builder builder, Tensor *input, Shape from, Shape result) {
  return build_reshaped(
      builder, layer_output(build_transpose(builder, input, (Transposition){from, {4, {0, 2, 1, 3}}})), result);
}

Tensor *build_space_to_depth(Builder builder, Tensor *input, int64_t block) {
  const int64_t *d = input->shape.dims;
  require_blocks(input->shape.rank == 4 && block > 0 && d[1] % block == 0 && d[2] % block == 0, input, block);
  return swapped_middle(builder, input, (Shape){4, {d[0] * d[1] / block, block, d[2] / block, block * d[3]}},
                        (Shape){4, {d[0], d[1] / block, d[2] / block, block * block * d[3]}});
}

Tensor *build_depth_to_space(Builder builder, Tensor *input, int64_t block) {
  const int64_t *d = input->shape.dims;
  require_blocks(input->shape.rank == 4 && block > 0 && block <= d[3] && d[3] % (block * block) == 0, input,
                 block);
  return swapped_middle(builder, input, (Shape){4, {d[0] * d[1], d[2], block, d[3] / block}},
                        (Shape){4, {d[0], d[1] * block, d[2] * block, d[3] / block / block}});
}
