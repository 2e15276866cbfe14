// Convolutions and dense layers with quantised weights, as FINN's MVAU and VVAU with the units that feed them.
#include "base/text.h"
#include "passes/streamline/value.h"

#include <string.h>

static Extent swapped(Extent extent) { return (Extent){extent.w, extent.h}; }

Window window_as_in_finn(const Layer *layer, Window w) {
  if (layer_input(layer)->shape.rank != 3 || w.input.h != 1)
    return w;
  return (Window){swapped(w.input),    swapped(w.output), swapped(w.kernel),    swapped(w.stride),
                  swapped(w.dilation), swapped(w.pad),    swapped(w.pad_after), 0};
}

static Tensor *at_full_width(Streamliner *streamliner, Layer *layer, int channels) {
  attribute_add_integer(streamliner->arena, &as_unit(streamliner, layer)->attributes, "SIMD", channels);
  return layer_output(layer);
}

static Layer *build_downsampler(Builder builder, Tensor *input, Window w, int channels) {
  Remap remap = remap_of(image_shape(w.input, channels));
  remap.axes[1] = axis_stepped(builder.arena, w.input.h, 0, w.stride.h, w.output.h);
  remap.axes[2] = axis_stepped(builder.arena, w.input.w, 0, w.stride.w, w.output.w);
  Layer *layer = build_remap(builder, input, remap);
  layer->window = w;
  return layer;
}

Tensor *build_windows(Streamliner *streamliner, const Layer *layer, const Value *input, Window *window,
                      bool depthwise) {
  Tensor *stream = input->stream;
  const int channels = (int)(tensor_elements(stream) / extent_area(window->input)),
            taps = (int)extent_area(window->kernel);
  const bool padded = window_is_padded(window), line = window_is_one_dimensional(window);
  const bool square = window->input.h == window->input.w && window->stride.h == window->stride.w;
  const bool samples = !streamliner->dev && taps == 1 && extent_area(window->stride) > 1;
  if (samples && !square && !line)
    mark_unbuildable(streamliner, layer,
                     "FINN 0.10 strides a 1x1 window only over a square image, and alike in both directions; "
                     "train with a larger kernel, or use --finn-version dev");
  if (!streamliner->dev && taps == 1 && padded)
    mark_unbuildable(
        streamliner, layer,
        "FINN 0.10 does not pad a 1x1 window; train without padding here, or use --finn-version dev");
  if (padded)
    stream = at_full_width(
        streamliner, build_padding(unit_builder(streamliner, "FMPadding", input), stream, window, channels, 0),
        channels);
  if (samples && (square || line)) {
    stream = at_full_width(
        streamliner,
        build_downsampler(unit_builder(streamliner, "DownSampler", input), stream, *window, channels),
        channels);
  } else if (taps > 1 || extent_area(window->stride) > 1 || padded || layer->kind == OP_POOL) {
    window->group = depthwise ? channels : 0;
    Layer *generator =
        build_im2col(unit_builder(streamliner, "ConvolutionInputGenerator", input), stream, *window, channels);
    stream = at_full_width(streamliner, generator, channels);
    attribute_add_integer(streamliner->arena, &generator->attributes, "is1D", line);
  }
  *window = window_of_rows((int)extent_area(window->output), depthwise ? taps : 1, depthwise ? channels : 0);
  return stream;
}

Range fit_sums(Layer *layer) {
  const Range range = product_sum_range(&layer->product);
  layer->product.finish.accumulator = layer->product.output = layer_output(layer)->type =
      datatype_covering(range.low, range.high);
  return range;
}

// A copy of the weights. The model flattens its channels first and a stream has them last, so behind such a
// transposition the rows go into the stream's order.
static Tensor *weights_for(Arena *arena, const Product *product, const Layer *transposition) {
  const Tensor *given = product->weights;
  Tensor *weights = tensor_new_constant(arena, given->name, given->shape, given->type);
  memcpy(weights->values, given->values, tensor_bytes(given));
  if (!transposition)
    return weights;
  const size_t row_bytes = tensor_bytes(given) / (size_t)product_depth(product);
  Cursor place = transposition_cursor(&transposition->transposition);
  for (int64_t row = 0; row < product_depth(product); row++, cursor_advance(&place))
    memcpy((char *)weights->values + (size_t)place.offset * row_bytes,
           (const char *)given->values + (size_t)row * row_bytes, row_bytes);
  return weights;
}

// An XNOR product counts the equal positions p, where the sum is 2p less the depth.
static const Line *sum_lines(Arena *arena, const Product *product, const Value *input, Quantisation by) {
  Line *lines = NEW_ARRAY(arena, Line, product->filters);
  for (int f = 0; f < product->filters; f++) {
    Line in = value_line(input, f);
    if (product->xnor && product->input.kind != TYPE_BIPOLAR) // From 0 and 1 to -1 and +1.
      in = (Line){in.scale / 2, in.offset + in.scale / 2};
    Range totals = {0, 0};
    if (in.offset)
      product_weight_totals(product, f, 1, &totals);
    const double weight = quantisation_scale(by, f), scale = in.scale * weight,
                 offset = in.offset ? in.offset * weight * (double)(totals.low + totals.high) : 0;
    lines[f] = product->xnor ? (Line){2 * scale, offset - scale * (double)product_depth(product)}
                             : (Line){scale, offset};
  }
  return lines;
}

static const char *flaw_of(const Product *product, const Value *input) {
  const bool depthwise = product_is_depthwise(product);
  bool offset = false;
  for (int c = 0; c < input->channels; c++)
    offset |= input->lines[c].offset != 0;
  if (product->weights->type.kind == TYPE_FLOAT || product->weights->quantisation.zero_point)
    return "its weights are not integers times a scale for each filter; train with a weight quantiser whose "
           "zero point is 0";
  if (product->transposed || (product->groups > 1 && !depthwise))
    return "FINN builds only plain and depthwise convolutions; train with those, and with a nearest resize for "
           "upsampling";
  if (input->steps.count || (input->channels > 1 && !depthwise))
    return "its input is not integers times one scale; put a quantiser with one scale before it";
  if (window_is_padded(&product->window) && offset)
    return "it pads an input that has an offset; put a quantiser with a zero point of 0 before it";
  if (input->transposition && extent_area(product->window.input) > 1)
    return "only a dense layer can follow a transposition between units; leave the transposition out";
  return NULL;
}

// A bipolar stream has no zero to pad with, so it becomes one of two bits, and FINN's would differ.
static void widen_for_padding(Streamliner *streamliner, const Layer *layer, Value *input) {
  mark_unbuildable(
      streamliner, layer,
      "FINN pads a bipolar input with -1, where the model pads with 0; train without padding here");
  Layer *cast = build_layer(builder_named(streamliner->rewrite.builder,
                                          arena_printf(streamliner->arena, "%s_widen", layer->name), "Cast"),
                            OP_COPY, input->stream, input->stream->shape, int_type(2));
  cast->on_host = true;
  input->stream = layer_output(cast);
}

Value streamline_conv(Streamliner *streamliner, const Layer *layer, Value input) {
  Arena *arena = streamliner->arena;
  const Product *given = &layer->product;
  if (flaw_of(given, &input))
    return leave_to_host(streamliner, flaw_of(given, &input));
  if (input.stream->type.kind == TYPE_BIPOLAR && window_is_padded(&given->window))
    widen_for_padding(streamliner, layer, &input);
  const bool depthwise = product_is_depthwise(given);
  Product product = *given;
  product.window = window_as_in_finn(layer, given->window);
  product.weights = weights_for(arena, given, input.transposition);
  product.input = input.stream->type;
  product.finish = (Finish){0};
  product.xnor = product.weights->type.kind == TYPE_BIPOLAR && product.input.bits == 1 &&
                 !window_is_padded(&product.window);
  if (product.input.kind == TYPE_BIPOLAR && !product.xnor && input.maker && input.maker->kind == OP_THRESHOLD)
    mark_unbuildable(streamliner, layer,
                     "FINN builds a bipolar quantiser that follows no product only for bipolar weights; train "
                     "with those, or with a quantiser of 2 bits before it");
  const Line *lines = sum_lines(arena, &product, &input, given->weights->quantisation);
  const Shape shape = layer_input(layer)->shape.rank == 3 && extent_area(given->window.kernel) > 1
                          ? image_shape(product.window.output, product.filters)
                          : layer_output(layer)->shape;
  product.channels = depthwise ? product.channels : (int)product_depth(&product);
  Tensor *windows = build_windows(streamliner, layer, &input, &product.window, depthwise);
  if (layer->constant && text_equal(layer->op, "Conv"))
    note_trap(streamliner, layer, "quantised-bias",
              "FINN takes the quantised bias for a weight, and scales the whole output by it; export the model "
              "without bias_quant there");
  streamliner->needs |=
      (depthwise ? NEED_DEPTHWISE : 0) | (input.channels > 1 ? NEED_CHANNEL_SCALES : 0) |
      (input.transposition ? NEED_FLATTEN : 0) |
      (text_equal(layer->op, "Conv") && layer_input(layer)->shape.rank == 3 ? NEED_SIGNAL : 0);
  Layer *unit = as_unit(streamliner, build_layer(unit_builder(streamliner, depthwise ? "VVAU" : "MVAU", &input),
                                                 OP_CONV, windows, shape, int_type(32)));
  unit->product = product;
  fit_sums(unit);
  if (depthwise)
    attribute_add_integer(arena, &unit->attributes, "PE", product.channels);
  Value value = value_of_unit(unit, &(Value){.lines = lines, .channels = product.filters});
  value_add_affine(arena, &value, &(Affine){.biases = NEW_ARRAY(arena, float, product.filters)},
                   product.filters);
  value_add_affine(arena, &value, &given->finish.affine, product.filters);
  return value;
}
