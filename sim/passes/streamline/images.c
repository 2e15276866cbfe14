// Pools, resizing, joins and changes of shape, as FINN's units.
#include "base/text.h"
#include "passes/streamline/value.h"

static Layer *build_window_pool(Streamliner *streamliner, const Layer *layer, const Value *input, Window window,
                                Pool pool, DataType type) {
  const int channels = shape_channels(input->stream->shape);
  const Shape shape = image_shape(window.output, channels);
  if (window.stride.h > window.kernel.h || window.stride.w > window.kernel.w)
    mark_unbuildable(streamliner, layer,
                     "FINN builds no pool whose stride is longer than its window; train with a shorter stride");
  Tensor *windows = build_windows(streamliner, layer, input, &window, true);
  streamliner->needs |= NEED_WINDOW_POOL;
  Layer *unit = as_unit(
      streamliner, build_pool(unit_builder(streamliner, "Pool", input), windows, shape, type, window, pool));
  attribute_add_integer(streamliner->arena, &unit->attributes, "PE", channels);
  return unit;
}

static Layer *build_image_pool(Streamliner *streamliner, const char *name, const Value *input, Window window,
                               Pool pool, DataType type) {
  const Shape shape = image_shape(window.output, shape_channels(input->stream->shape));
  return as_unit(streamliner,
                 build_pool(unit_builder(streamliner, name, input), input->stream, shape, type, window, pool));
}

// A last window may hang over the image's end.
static int overhang(int input, int output, int kernel, int stride, int pad) {
  return (int)max64(0, (output - 1LL) * stride + kernel - pad - input);
}

static Value streamline_maximum(Streamliner *streamliner, const Layer *layer, Window w, Value input) {
  const Extent over = {overhang(w.input.h, w.output.h, w.kernel.h, w.stride.h, w.pad.h),
                       overhang(w.input.w, w.output.w, w.kernel.w, w.stride.w, w.pad.w)};
  const bool overhangs = over.h > w.pad_after.h || over.w > w.pad_after.w;
  w.pad_after = (Extent){(int)max64(over.h, w.pad_after.h), (int)max64(over.w, w.pad_after.w)};
  const bool side_by_side = w.kernel.h == w.stride.h && w.kernel.w == w.stride.w && !w.pad.h && !w.pad.w;
  const bool streams = !streamliner->dev && side_by_side &&
                       (window_is_one_dimensional(&w) ? input.stream->type.bits > 1
                                                      : w.input.h == w.input.w && w.kernel.h == w.kernel.w &&
                                                            w.input.h % w.kernel.h == 0);
  const bool may_fall = input.channels > 1 || input.steps.count || input.lines->scale < 0;
  if (!streams && window_is_padded(&w) && (may_fall || datatype_min(input.stream->type) < 0))
    return leave_to_host(streamliner, "FINN pads a pool with zeros, which are not the least of its inputs; put "
                                      "a ReLU and an unsigned quantiser before it");
  if (use_of(&streamliner->rewrite.uses, layer_output(layer))->consumers.count > 1)
    streamliner->needs |= NEED_FORKED_POOL;
  streamliner->needs |= streams ? NEED_IMAGE_POOL : overhangs ? NEED_OVERHANG : 0;
  make_rising(streamliner, &input);
  const Pool pool = {.kind = POOL_MAXIMUM};
  const DataType type = input.stream->type;
  return value_of_unit(streams ? build_image_pool(streamliner, "StreamingMaxPool", &input, w, pool, type)
                               : build_window_pool(streamliner, layer, &input, w, pool, type),
                       &input);
}

static bool is_truncated(const Streamliner *streamliner, const Layer *pool) {
  const Layer *next = next_in_model(streamliner, pool);
  while (next && next->kind == OP_AFFINE)
    next = next_in_model(streamliner, next);
  return text_equal(pool->op, "QuantAvgPool2d") || (next && text_equal(next->op, "Trunc"));
}

Value streamline_pool(Streamliner *streamliner, const Layer *layer, Value input) {
  const Window window = window_as_in_finn(layer, layer->window);
  if (input.steps.count > 1)
    return leave_to_host(streamliner, "it follows several activations; put a quantiser before it");
  if (layer->pool.kind == POOL_MAXIMUM)
    return streamline_maximum(streamliner, layer, window, input);
  const int64_t taps = extent_area(window.kernel);
  if (input.steps.count || window_is_padded(&window) ||
      overhang(window.input.h, window.output.h, window.kernel.h, window.stride.h, 0) ||
      overhang(window.input.w, window.output.w, window.kernel.w, window.stride.w, 0) ||
      layer->pool.kind != POOL_AVERAGE)
    return leave_to_host(streamliner, "FINN averages only quantised values, and without padding; put a "
                                      "quantiser before it, and leave the padding out");
  const Pool pool = {.kind = POOL_SUM, .sum_type = sum_type_of(input.stream->type, taps)};
  const bool global = !is_truncated(streamliner, layer);
  if (global && taps != extent_area(window.input))
    return leave_to_host(streamliner, "FINN builds an average pool only with a Trunc behind it; train with a "
                                      "TruncAvgPool2d, or a global pool");
  streamliner->needs |= !global                                      ? NEED_AVERAGE
                        : text_equal(layer->op, "GlobalAveragePool") ? NEED_GLOBAL_SUM
                                                                     : NEED_GLOBAL_SUM | NEED_MEAN;
  if (!global && window.kernel.h != window.kernel.w)
    mark_unbuildable(streamliner, layer, "FINN's average pool is square; train with a square or a global one");
  Layer *unit = global ? build_image_pool(streamliner, "GlobalAccPool", &input, window, pool, pool.sum_type)
                       : build_window_pool(streamliner, layer, &input, window, pool, pool.sum_type);
  Line *lines = NEW_ARRAY(streamliner->arena, Line, input.channels);
  for (int c = 0; c < input.channels; c++)
    lines[c] = (Line){input.lines[c].scale / (double)taps, input.lines[c].offset};
  input.lines = lines;
  return value_of_unit(unit, &input);
}

// A signal is seen as a column.
static Remap as_image(Remap remap) {
  if (remap.from.rank != 3)
    return remap;
  Remap image = remap_of((Shape){4, {remap.from.dims[0], remap.from.dims[1], 1, remap.from.dims[2]}});
  image.axes[0] = remap.axes[0];
  image.axes[1] = remap.axes[1];
  image.axes[3] = remap.axes[2];
  image.fill = remap.fill;
  return image;
}

Value streamline_remap(Streamliner *streamliner, const Layer *layer, Value input) {
  const Remap remap = as_image(layer->remap);
  const int64_t *sizes = remap.from.dims;
  const int channels = shape_channels(remap.from);
  Window window;
  if (remap_is_padding(&remap, &window) && remap.fill == 0 && value_is_plain(&input) &&
      input.lines->offset == 0 && input.stream->type.kind != TYPE_BIPOLAR) {
    Layer *pad = as_unit(streamliner, build_padding(unit_builder(streamliner, "FMPadding", &input),
                                                    input.stream, &window, channels, 0));
    attribute_add_integer(streamliner->arena, &pad->attributes, "SIMD", channels);
    streamliner->needs |= NEED_PAD;
    return value_of_unit(pad, &input);
  }
  const bool image = remap.from.rank == 4 && sizes[0] == 1 && axis_copies(remap.axes[0], 1) == 1 &&
                     axis_copies(remap.axes[3], channels) == 1;
  const int64_t factor = image ? axis_copies(remap.axes[1], sizes[1]) : 0;
  const int64_t across = image ? axis_copies(remap.axes[2], sizes[2]) : 0;
  const bool square = remap.axes[2].count == 1 || (sizes[1] == sizes[2] && across == factor);
  if (!factor || !across || input.steps.count > 1 || !(square || streamliner->dev))
    return leave_to_host(streamliner, "of the operators that pick values, FINN builds only zero padding, and "
                                      "nearest upsampling of a square by a whole factor; train with those");
  streamliner->needs |= NEED_RESIZE;
  Layer *unit = as_unit(streamliner, build_remap(unit_builder(streamliner, "UpsampleNearestNeighbour", &input),
                                                 input.stream, remap));
  unit->window.input = shape_extent(remap.from);
  if (streamliner->dev)
    attribute_add_integer(streamliner->arena, &unit->attributes, "dev_form", true);
  return value_of_unit(unit, &input);
}

// The same movement, of the integers on the host.
static Tensor *move_on_host(const Streamliner *streamliner, const Layer *layer, Tensor *integers) {
  Layer *moved = layer_copy(streamliner->arena, layer);
  moved->inputs.items[0] = integers;
  moved->outputs.items[0] =
      tensor_new(streamliner->arena, arena_printf(streamliner->arena, "%s_integers", layer_output(layer)->name),
                 layer_output(layer)->shape, integers->type);
  moved->on_host = true;
  rewrite_keep(&streamliner->rewrite, moved);
  return layer_output(moved);
}

// Thresholds that are the first unit, and the same for all channels, can as well follow the host's movement.
static bool can_follow(const Streamliner *streamliner, const Layer *unit) {
  const Layers *layers = &streamliner->rewrite.builder.network->layers;
  bool first = unit && unit->kind == OP_THRESHOLD && unit->thresholds.levels->shape.dims[0] == 1 &&
               unit == layers->items[layers->count - 1];
  for (int i = 0; first && i < layers->count - 1; i++)
    first = layers->items[i]->on_host;
  return first;
}

static void note_reordering(const Streamliner *streamliner, const Tensor *stream, const Transposition *by) {
  const Network *network = streamliner->rewrite.builder.network;
  const Transposition back = {transposition_shape(by), order_inverse(by->order)};
  for (int i = 0; i < network->stand_ins.count; i++)
    if (network->stand_ins.items[i].stream == stream)
      APPEND(streamliner->arena, network->stand_ins.items[i].reorderings, back);
}

Value streamline_movement(Streamliner *streamliner, const Layer *layer, Value input) {
  const Tensor *from = layer_input(layer), *to = layer_output(layer);
  if (layer->outputs.count > 1 || (!datatype_equal(from->type, to->type) && to->type.kind != TYPE_FLOAT))
    return leave_to_host(streamliner, "FINN has no unit for this cast; leave it out");
  if (layer->kind == OP_COPY && shape_equal(from->shape, to->shape))
    return input;
  if (value_is_plain(&input) && !input.from_unit) {
    input.stream = move_on_host(streamliner, layer, input.stream);
  } else if (value_is_plain(&input) && can_follow(streamliner, input.maker)) {
    streamliner->needs |= to->shape.rank < from->shape.rank ? NEED_LATE_FLATTEN : 0;
    streamliner->rewrite.builder.network->layers.count--;
    input.maker->inputs.items[0] = move_on_host(streamliner, layer, layer_input(input.maker));
    layer_output(input.maker)->shape = to->shape;
    layer_see_image(input.maker, to->shape);
    rewrite_keep(&streamliner->rewrite, input.maker);
    if (layer->kind == OP_TRANSPOSE)
      note_reordering(streamliner, input.stream, &layer->transposition);
  } else if (layer->kind == OP_TRANSPOSE) {
    if (input.transposition)
      return leave_to_host(streamliner, "it is a second transposition between units; leave it out");
    input.transposition = layer;
  }
  return input;
}

// As FINN compares them: in binary32.
static bool have_one_scale(const Value *a, const Value *b, bool offsets_too) {
  bool same = b->stream && !value_is_of_floats(b) && !b->transposition && !a->steps.count && !b->steps.count &&
              (!offsets_too || a->channels + b->channels == 2);
  for (int c = 0; same && c < max64(a->channels, b->channels); c++)
    same = (float)value_line(a, c).scale == (float)value_line(b, c).scale &&
           (!offsets_too || value_line(a, c).offset == value_line(b, c).offset);
  return same;
}

static Value sum_value(Arena *arena, const Layer *layer, Layer *unit, Value a, Value b) {
  const int channels = (int)max64(a.channels, b.channels);
  Line *lines = NEW_ARRAY(arena, Line, channels);
  for (int c = 0; c < channels; c++)
    lines[c] = (Line){value_line(&a, c).scale, value_line(&a, c).offset + value_line(&b, c).offset};
  Value sum = value_of_unit(unit, &(Value){.lines = lines, .channels = channels});
  value_add_affine(arena, &sum, &layer->binary.affine, layer->channels);
  return sum;
}

Value streamline_join(Streamliner *streamliner, const Layer *layer, Value input) {
  const bool adds = layer->kind == OP_BINARY;
  const Tensor *output = layer_output(layer);
  if (adds ? layer->binary.kind != BINARY_ADD || layer->constant ||
                 !affine_is_monotonic(&layer->binary.affine, layer->channels)
           : layer->channels != shape_channels(output->shape))
    return leave_to_host(streamliner,
                         "FINN joins streams only by adding them or along their channels; train with those");
  Range range = {0, 0};
  for (int port = 0; port < layer->inputs.count; port++) {
    const Value other = input_value(streamliner, layer, port);
    if (!have_one_scale(&input, &other, !adds) ||
        (adds && tensor_elements(other.stream) != tensor_elements(output)))
      return leave_to_host(streamliner, "its inputs do not have one scale, so their join is not in integers; "
                                        "train with one quantiser that all of them share");
    const DataType type = other.stream->type;
    if (!datatype_equal(type, input.stream->type) && !streamliner->dev)
      mark_unbuildable(
          streamliner, layer,
          "FINN joins only streams of one type; train with one quantiser that all its inputs share");
    range = adds ? (Range){range.low + datatype_min(type), range.high + datatype_max(type)}
                 : (Range){min64(range.low, datatype_min(type)), max64(range.high, datatype_max(type))};
    input.detour = input.detour ? input.detour : other.detour;
  }
  streamliner->needs |= adds ? NEED_SUM : NEED_CONCAT;
  const DataType type = !adds && input.stream->type.kind == TYPE_BIPOLAR
                            ? bipolar_type()
                            : datatype_covering(range.low, range.high);
  if (adds) {
    const Value other = input_value(streamliner, layer, 1);
    return sum_value(streamliner->arena, layer,
                     build_elementwise(streamliner, BINARY_ADD, &input, other.stream, type), input, other);
  }
  Layer *unit = as_unit(streamliner, build_layer(unit_builder(streamliner, "StreamingConcat", &input),
                                                 OP_CONCAT, input.stream, output->shape, type));
  for (int port = 1; port < layer->inputs.count; port++)
    APPEND(streamliner->arena, unit->inputs, input_value(streamliner, layer, port).stream);
  if (streamliner->dev)
    attribute_add_integer(streamliner->arena, &unit->attributes, "dev_form", true);
  return value_of_unit(unit, &input);
}

Value streamline_top_k(Streamliner *streamliner, const Layer *layer, Value input) {
  const Use *scores = use_of(&streamliner->rewrite.uses, layer_output(layer));
  const bool gives_scores = layer->outputs.count > 1 && (scores->is_output || scores->consumers.count);
  // The unit never ranks the least value of its type, which a sum of products cannot be.
  if (gives_scores || !value_is_plain(&input) || input.lines->scale <= 0 || !open_product(&input) ||
      fit_sums(input.maker).low == datatype_min(input.stream->type))
    return leave_to_host(streamliner,
                         "FINN ranks only the sums of a last layer that has one scale; put it last");
  const DataType labels = uint_type((int)round_up(datatype_covering(0, layer->channels - 1).bits, 8));
  Layer *unit = as_unit(streamliner, build_layer(unit_builder(streamliner, "LabelSelect", &input), OP_TOP_K,
                                                 input.stream, layer_output(layer)->shape, labels));
  layer_see_vectors(unit, layer->channels);
  unit->skips_minimum = true;
  return value_of_unit(unit, NULL);
}
