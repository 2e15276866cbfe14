// Brings the operands of binary operations, reductions, matrix products and resizing into the form that the
// operations take.
#include "passes/arithmetic.h"

#include <math.h>

// Returns false if no kind gives the same with its operands swapped.
static bool mirror(BinaryKind *kind) {
  static const BinaryKind pairs[][2] = {{BINARY_SUBTRACT, BINARY_SUBTRACT_FROM},
                                        {BINARY_DIVIDE, BINARY_DIVIDE_INTO},
                                        {BINARY_AT_LEAST, BINARY_AT_MOST},
                                        {BINARY_ABOVE, BINARY_BELOW}};
  for (int i = 0; i < COUNT_OF(pairs); i++)
    if (*kind == pairs[i][0] || *kind == pairs[i][1]) {
      *kind = pairs[i][*kind == pairs[i][0]];
      return true;
    }
  return *kind != BINARY_PRELU && *kind != BINARY_FLOOR_DIVIDE && *kind != BINARY_SHIFT_LEFT &&
         *kind != BINARY_SHIFT_RIGHT;
}

Layer *build_binary(Builder builder, BinaryKind kind, Tensor *a, Tensor *b, DataType type) {
  const bool swaps = a->values && !b->values && mirror(&kind);
  return build_pairwise(builder, kind, swaps ? b : a, swaps ? a : b, shape_broadcast(a->shape, b->shape), type);
}

// The pooled axes are gathered at the place of the last of them. They then are the rows of an image, or a whole
// one.
Layer *build_reduction(Builder builder, Tensor *input, unsigned axes, Pool pool) {
  const Shape from = input->shape;
  const int last = axes ? 31 - __builtin_clz(axes) : from.rank - 1;
  Shape shape = from, order = {0};
  for (unsigned pooled = 0; pooled < 2; pooled++)
    for (int axis = 0; axis <= last; axis++)
      if ((axes >> axis & 1) == pooled) {
        order.dims[order.rank++] = axis;
        shape.dims[axis] = pooled ? 1 : from.dims[axis];
      }
  for (; order.rank < from.rank; order.rank++)
    order.dims[order.rank] = order.rank;
  const int64_t taps = shape_elements(from) / shape_elements(shape), channels = axis_view(from, last).inner,
                results = shape_elements(shape) / channels,
                width = results > 1 || !axes ? taps : from.dims[last];
  pool_require_few_taps(taps);
  tensor_require_storable(input);
  const Transposition gathering = {from, order};
  if (transposition_moves(&gathering))
    input = layer_output(build_transpose(builder, input, gathering));
  Layer *layer = build_layer(builder, OP_POOL, input, shape, input->type);
  layer_output(layer)->quantisation = input->quantisation;
  layer->pool = pool;
  layer->channels = (int)channels;
  layer->window = window_pointwise(extent_checked(results * taps / width, width));
  layer->window.kernel = extent_checked(taps / width, width);
  layer->window.output = extent_checked(results, 1);
  return layer;
}

Tensor *build_arg_max(Builder builder, Tensor *input, int axis, DataType type) {
  Shape shape = input->shape;
  shape.dims[axis] = 1;
  Layer *layer =
      build_layer(builder, OP_TOP_K, build_moved_axis(builder, input, axis, shape.rank - 1), shape, type);
  layer_see_vectors(layer, (int)input->shape.dims[axis]);
  return layer_output(layer);
}

static Shape with_matrix(Shape shape, int64_t rows, int64_t columns) {
  shape.dims[shape.rank - 2] = rows;
  shape.dims[shape.rank - 1] = columns;
  return shape;
}

Layer *build_matmul(Builder builder, Tensor *a, Tensor *b, DataType type) {
  if (a->shape.rank < 2 || b->shape.rank < 2 || shape_channels(a->shape) != shape_extent(b->shape).w)
    fail("it cannot multiply matrices of the shapes %s and %s", shape_text(a->shape).text,
         shape_text(b->shape).text);
  const int rows = shape_extent(a->shape).w, depth = shape_channels(a->shape),
            columns = shape_channels(b->shape);
  const Shape leading = shape_broadcast(with_matrix(a->shape, 1, 1), with_matrix(b->shape, 1, 1));
  a = build_broadcast(builder, a, leading);
  b = build_broadcast(builder, b, leading);
  Layer *layer = build_layer(builder, OP_MATMUL, a, with_matrix(leading, rows, columns), type);
  APPEND(builder.arena, layer->inputs, b);
  Tensor *weights = tensor_new(builder.arena, b->name, (Shape){2, {depth, columns}}, b->type);
  weights->quantisation = b->quantisation;
  layer->product =
      (Product){.window = window_pointwise(extent_checked(shape_elements(leading), rows)),
                .channels = depth,
                .filters = columns,
                .groups = 1,
                .weights = weights,
                .input = a->type,
                .output = type,
                .finish = {type.kind == TYPE_FLOAT ? FINISH_AFFINE : FINISH_NONE, .accumulator = int_type(32)},
                .input_zero_point = a->quantisation.zero_point};
  return layer;
}

static const Between *neighbours(Arena *arena, Samples samples, int64_t size) {
  Between *between = NEW_ARRAY(arena, Between, samples.count);
  for (int64_t i = 0; i < samples.count; i++) {
    // Past an end both neighbours are one pixel. The weight then shows only in the rounding.
    const double place = fmin(fmax(samples.places[i], -1), (double)size);
    const int64_t low = clamp64((int64_t)floor(place), 0, size - 1);
    between[i] = (Between){(int32_t)low, (int32_t)clamp64((int64_t)ceil(place), 0, size - 1),
                           (float)(place - (double)low)};
  }
  return between;
}

Tensor *build_linear_resize(Builder builder, Tensor *input, int axis, Samples rows, Samples columns) {
  const Shape from = input->shape;
  Shape shape = from;
  shape.dims[axis] = rows.count;
  shape.dims[axis + 1] = columns.count;
  Layer *layer = build_layer(builder, OP_INTERPOLATE, input, shape, input->type);
  tensor_require_storable(layer_output(layer));
  tensor_require_storable(input);
  layer_output(layer)->quantisation = input->quantisation;
  layer->channels = (int)axis_view(from, axis + 1).inner;
  layer->window = window_pointwise(extent_checked(from.dims[axis], from.dims[axis + 1]));
  layer->window.output = extent_checked(rows.count, columns.count);
  layer->interpolation =
      (Interpolation){(int)axis_view(from, axis).outer, neighbours(builder.arena, rows, from.dims[axis]),
                      neighbours(builder.arena, columns, from.dims[axis + 1])};
  return layer_output(layer);
}
