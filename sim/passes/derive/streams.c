// Remaps, transpositions and joins, one axis at a time. Units can put zeros around values, repeat them, and
// keep every nth. A matrix of zeros and ones picks channels in any order.
#include "passes/derive/rules.h"

#include <string.h>

enum { MOST_PICKED = 2048 };

// Sees the input as an image, and gives the result `shape`. Without a name, the unit is a padding.
static Tensor *image_unit(Builder builder, const char *unit, Tensor *input, Window window, AxisMap rows,
                          AxisMap columns, Shape shape) {
  Layer *layer = build_layer(builder, OP_REMAP, input, shape, input->type);
  layer->channels = (int)(tensor_elements(input) / extent_area(window.input));
  layer->remap = remap_of(image_shape(window.input, layer->channels));
  layer->remap.axes[1] = rows;
  layer->remap.axes[2] = columns;
  layer->window = window;
  layer->window.output = (Extent){rows.count, columns.count};
  if (unit)
    attribute_add_text(builder.arena, &layer->attributes, "unit", unit);
  else
    remap_is_padding(&layer->remap, &layer->window);
  return layer_output(layer);
}

static AxisMap whole(int64_t size) { return (AxisMap){(int32_t)size, NULL}; }

Tensor *build_spread(Builder builder, Tensor *input, Extent image, Extent stride) {
  if (extent_area(stride) == 1)
    return input;
  Window window = window_pointwise(image);
  window.stride = stride;
  const AxisMap rows = axis_spread(builder.arena, image.h, stride.h),
                columns = axis_spread(builder.arena, image.w, stride.w);
  return image_unit(
      builder, "FMPadding_Pixel", input, window, rows, columns,
      image_shape((Extent){rows.count, columns.count}, tensor_elements(input) / extent_area(image)));
}

// In each of these, `shape` is how the input is seen.

static Tensor *padded(Builder builder, Tensor *input, Shape shape, int axis, int64_t before, int64_t size) {
  const AxisView v = axis_view(shape, axis);
  const int64_t word = gcd64(gcd64(gcd64(v.size, before), size) * v.inner, shape_channels(shape)),
                width = v.size * v.inner / word;
  return image_unit(builder, NULL, input, window_pointwise(extent_checked(v.outer, width)), whole(v.outer),
                    axis_stepped(builder.arena, width, -before * v.inner / word, 1, size * v.inner / word),
                    shape_with_size(shape, axis, size));
}

// The unit has no folding, so its words are as wide as they may be.
static Tensor *repeated(Builder builder, Tensor *input, Shape shape, int axis, int64_t copies) {
  const AxisView v = axis_view(shape, axis);
  const int64_t channels = gcd64(v.inner, shape_channels(shape)), rows = v.outer * v.size;
  int64_t word = min64(channels, MOST_HLS_WORD_BITS / input->type.bits);
  while (channels % word)
    word--;
  return image_unit(builder, "UpsampleNearestNeighbour", input,
                    window_pointwise(extent_checked(rows, v.inner / word)),
                    axis_scaled(builder.arena, rows, rows * copies), whole(v.inner / word),
                    shape_with_size(shape, axis, v.size * copies));
}

static Tensor *thinned(Builder builder, Tensor *input, Shape shape, int axis, int64_t step, int64_t count) {
  const AxisView v = axis_view(shape, axis);
  Window window = window_pointwise(extent_checked(v.outer, v.size));
  window.stride.w = (int)step;
  return image_unit(builder, "DownSampler", input, window, whole(v.outer),
                    axis_stepped(builder.arena, v.size, 0, step, count), shape_with_size(shape, axis, count));
}

// Each sum is one value of the input, so it keeps that type.
static Tensor *selected(Builder builder, Tensor *input, Product product, Shape shape) {
  Layer *layer = build_sums(builder, input, product, shape, NEW_ARRAY(builder.arena, Range, product.filters));
  layer_output(layer)->type = layer->product.output = layer->product.finish.accumulator = input->type;
  return layer_output(layer);
}

static Tensor *picked(Builder builder, Tensor *input, Shape shape, AxisMap map) {
  const int channels = shape_channels(shape);
  if (max64(channels, map.count) > MOST_PICKED)
    fail_unsupported("it reorders more than %d values at once", MOST_PICKED);
  Tensor *picks =
      tensor_new_constant(builder.arena, builder.name, (Shape){2, {channels, map.count}}, int_type(2));
  for (int64_t i = 0; i < map.count; i++)
    if (map.sources[i] != REMAP_FILL)
      ((int8_t *)picks->values)[(int64_t)map.sources[i] * map.count + i] = 1;
  const Product product = {.window = window_pointwise(shape_extent(shape)),
                           .channels = channels,
                           .filters = map.count,
                           .groups = 1,
                           .weights = picks};
  return selected(builder, input, product, shape_with_size(shape, shape.rank - 1, map.count));
}

// No unit drops the start of a stream. A window of two taps, so far apart, does if only the second has a
// weight.
static Tensor *without_start(Builder builder, Tensor *input, Shape shape, int axis, int64_t count) {
  const AxisView v = axis_view(shape, axis);
  Tensor *weights = tensor_new_constant(builder.arena, builder.name, (Shape){2, {2, v.inner}}, int_type(2));
  memset((int8_t *)weights->values + v.inner, 1, (size_t)v.inner);
  Product product = {.window = window_pointwise(extent_checked(v.outer, v.size)),
                     .channels = (int)v.inner,
                     .filters = (int)v.inner,
                     .groups = (int)v.inner,
                     .weights = weights};
  product.window.kernel.w = 2;
  product.window.dilation.w = (int)count;
  product.window.output.w -= (int)count;
  return selected(builder, input, product, shape_with_size(shape, axis, v.size - count));
}

static Tensor *axis_units(Builder builder, Tensor *input, Shape shape, int axis, AxisMap map) {
  const int64_t size = shape.dims[axis], first = map.sources[0],
                step = map.count > 1 ? map.sources[1] - first : 1;
  const int before = axis_padding(map, size);
  if (before >= 0)
    return padded(builder, input, shape, axis, before, map.count);
  if (axis == shape.rank - 1)
    return picked(builder, input, shape, map);
  if (axis_copies(map, size))
    return repeated(builder, input, shape, axis, map.count / size);
  if (first < 0 || step < 1 || first + (map.count - 1) * step >= size ||
      !axis_follows(map, size, first, step, 1))
    fail_unsupported("along axis %d it neither pads, nor repeats each value equally, nor slices forwards",
                     axis);
  if (first > 0) {
    input = without_start(builder, input, shape, axis, first);
    shape = input->shape;
  }
  return map.count == shape.dims[axis] ? input : thinned(builder, input, shape, axis, step, map.count);
}

// Only one that stays within short runs of the stream, such as a shuffle of channels.
Tensor *derive_transpose(Builder builder, const Layer *layer) {
  const Transposition *transposition = &layer->transposition;
  const Shape from = transposition->from;
  int fixed = 0;
  while (fixed < from.rank - 1 && transposition->order.dims[fixed] == fixed)
    fixed++;
  const int64_t run = shape_elements_from(from, fixed);
  if (run > MOST_PICKED || !datatype_equal(layer_input(layer)->type, layer_output(layer)->type))
    fail_unsupported("it changes the type, or reorders more than %d values at once", MOST_PICKED);
  Cursor cursor = transposition_cursor(transposition);
  AxisMap map;
  int32_t *sources = axis_new(builder.arena, run, &map);
  for (int64_t i = 0; i < run; i++, cursor_advance(&cursor))
    sources[i] = (int32_t)cursor.offset;
  return picked(builder, layer_input(layer), (Shape){2, {shape_elements(from) / run, run}}, map);
}

Tensor *derive_remap(Builder builder, const Layer *layer) {
  const Remap *remap = &layer->remap;
  Tensor *stream = build_offset(builder, layer_input(layer), -(int64_t)remap->fill);
  Shape shape = remap->from;
  Window padding;
  if (remap_is_padding(remap, &padding)) {
    stream = image_unit(builder, NULL, stream, padding, remap->axes[1], remap->axes[2], remap_shape(remap));
  } else {
    for (int axis = 0; axis < shape.rank; axis++)
      if (remap->axes[axis].sources) {
        stream = axis_units(builder, stream, shape, axis, remap->axes[axis]);
        shape = stream->shape;
      }
  }
  return build_offset_as(builder, stream, (int64_t)remap->fill, layer_output(layer)->type);
}

Tensor *build_repeated(Builder builder, Tensor *input, Shape shape) {
  Shape own = shape_with_rank(input->shape, shape.rank);
  for (int axis = shape.rank - 1; axis >= 0 && tensor_elements(input) < shape_elements(shape); axis--)
    if (own.dims[axis] < shape.dims[axis]) {
      input = repeated(builder, input, own, axis, shape.dims[axis]);
      own = input->shape;
    }
  return input;
}

// The joining unit takes whole pixels. Where these are too wide, each input is padded to the output's size, and
// all are added.
Tensor *derive_concat(Builder builder, const Layer *layer) {
  const Tensor *output = layer_output(layer);
  if (layer->channels == shape_channels(output->shape) &&
      (int64_t)layer->channels * output->type.bits <= MOST_HLS_WORD_BITS) {
    Layer *copy = layer_copy(builder.arena, layer);
    copy->outputs.items[0] = arena_copy(builder.arena, output, sizeof *output);
    network_add(builder.arena, builder.network, copy);
    return layer_output(copy);
  }
  Tensor *sum = NULL;
  for (int64_t port = 0, before = 0; port < layer->inputs.count; port++) {
    Tensor *input = layer->inputs.items[port];
    const Shape shape = {2, {layer_pixels(layer), tensor_elements(input) / layer_pixels(layer)}};
    Tensor *part = padded(builder, input, shape, 1, before, layer->channels);
    sum = sum ? layer_output(build_binary(builder, BINARY_ADD, sum, part, output->type)) : part;
    before += shape.dims[1];
  }
  return sum;
}
