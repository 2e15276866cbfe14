// Convolutions and pools. Each becomes plain sums or maxima, and thresholds that hold all the rest: the bias,
// the zero points, the scale and the clamp.
#include "net/groups.h"
#include "passes/derive/rules.h"

#include <string.h>

enum { MAX_DENSE_WEIGHTS = 1 << 27 };

// A window generator cannot step past its image, and need not where there is only one window.
static Window without_idle_strides(Window window) {
  window.stride =
      (Extent){window.output.h > 1 ? window.stride.h : 1, window.output.w > 1 ? window.stride.w : 1};
  return window;
}

Layer *build_sums(Builder builder, Tensor *input, Product product, Shape shape, Range *totals) {
  const int64_t depth = product_depth(&product);
  if (input->type.bits + product.weights->type.bits + ceil_log2(depth) > 62)
    fail_unsupported("its sums may need more than 62 bits");
  product_weight_totals(&product, 0, product.filters, totals);
  Range all = {-1, 0};
  for (int filter = 0; filter < product.filters; filter++) {
    const Range range = filter_sum_range(totals[filter], input->type);
    all = (Range){min64(all.low, range.low), max64(all.high, range.high + 1)};
  }
  product.window = without_idle_strides(product.window);
  product.input = input->type;
  product.input_zero_point = 0;
  product.output = datatype_covering(all.low, all.high);
  product.finish = (Finish){.kind = FINISH_NONE, .accumulator = product.output};
  Layer *layer = build_layer(builder, OP_CONV, input, shape, product.output);
  layer->product = product;
  attribute_add_integer(builder.arena, &layer->attributes, "SIMD",
                        product.groups > 1 ? 1 : least_hls_simd(depth));
  return layer;
}

// Units know only dense and depthwise products, so other groups are filled up with zeros.
static void make_dense(Arena *arena, Product *product) {
  const int64_t rows = extent_area(product->window.kernel) * product->channels;
  if (saturating_product(rows, product->filters) > MAX_DENSE_WEIGHTS)
    fail_unsupported("as one matrix it would have more than %d weights", MAX_DENSE_WEIGHTS);
  *product = groups_as_dense(arena, product, product->filters);
}

// An ordinary convolution of the input with zeros between its pixels does the same, with the kernel backwards.
static Tensor *untranspose(Builder builder, Tensor *input, Product *product) {
  Window *w = &product->window;
  input = build_spread(builder, input, w->input, w->stride);
  w->input = extent_checked((w->input.h - 1LL) * w->stride.h + 1, (w->input.w - 1LL) * w->stride.w + 1);
  w->stride = (Extent){1, 1};
  w->pad_after = (Extent){(int)max64(0, w->output.h + w->pad.h - w->input.h),
                          (int)max64(0, w->output.w + w->pad.w - w->input.w)};
  w->pad = (Extent){(w->kernel.h - 1) * w->dilation.h - w->pad.h, (w->kernel.w - 1) * w->dilation.w - w->pad.w};
  if (w->pad.h < 0 || w->pad.w < 0)
    fail_unsupported("its padding is longer than its kernel");
  const Tensor *given = product->weights;
  Tensor *weights = tensor_new_constant(builder.arena, given->name, given->shape, given->type);
  const size_t bytes = tensor_bytes(given), tap = bytes / (size_t)extent_area(w->kernel);
  for (size_t at = 0; at < bytes; at += tap)
    memcpy((char *)weights->values + at, (const char *)given->values + (bytes - tap - at), tap);
  product->weights = weights;
  product->transposed = false;
  return input;
}

typedef struct {
  const Product *product;
  const int64_t *offsets; // For each filter, what the unit's sum lacks.
} Finishing;

static int64_t finished(const void *context, int64_t filter, int64_t sum) {
  const Finishing *finishing = context;
  return finish_apply(&finishing->product->finish, filter, sum + finishing->offsets[filter],
                      finishing->product->output);
}

// Thresholds cannot fall, as a finish does where a 32-bit number overflows or a scale is negative.
static void require_rising(const Finishing *finishing, int filter, Range range) {
  enum { SAMPLES = 8 };
  const Finish *finish = &finishing->product->finish;
  const Scale *scales = finish->kind == FINISH_REQUANTISE ? finish->requantiser.scales : NULL;
  const int64_t gain = (int64_t)1 << (scales ? max64(0, scales[filter].exponent) : 0),
                offset = finishing->offsets[filter];
  if (range.low + offset < datatype_min(finish->accumulator) / gain ||
      range.high + offset > datatype_max(finish->accumulator) / gain)
    fail_unsupported("the sum of its filter %d can overflow %d bits", filter, finish->accumulator.bits);
  for (int i = 0; i < SAMPLES; i++)
    if (finished(finishing, filter, range.low + (range.high - range.low) * i / SAMPLES) >
        finished(finishing, filter, range.low + (range.high - range.low) * (i + 1) / SAMPLES))
      fail_unsupported("its filter %d has a negative scale", filter);
}

// Returns NULL unless the finish only adds each filter's offset. Such results may be too wide for thresholds.
static Tensor *as_plain_offsets(Builder builder, Tensor *sums, const Finishing *finishing,
                                const Range *ranges) {
  const Product *product = finishing->product;
  const Requantiser *requantiser = &product->finish.requantiser;
  if (product->output.bits <= 8 ||
      (product->finish.kind != FINISH_NONE &&
       (product->finish.kind != FINISH_REQUANTISE || requantiser->scales || requantiser->shift)))
    return NULL;
  Tensor *offsets =
      tensor_new_constant(builder.arena, builder.name, (Shape){1, {product->filters}}, int_type(33));
  for (int filter = 0; filter < product->filters; filter++) {
    const int64_t offset = ((int64_t *)offsets->values)[filter] = finishing->offsets[filter];
    if (finished(finishing, filter, ranges[filter].low) != ranges[filter].low + offset ||
        finished(finishing, filter, ranges[filter].high) != ranges[filter].high + offset)
      return NULL;
  }
  return layer_output(build_binary(builder, BINARY_ADD, sums, offsets, product->output));
}

Tensor *derive_conv(Builder builder, const Layer *layer) {
  const Product *given = &layer->product;
  Product product = *given;
  Tensor *input = layer_input(layer);
  if (given->xnor || given->input.kind == TYPE_BIPOLAR || given->weights->type.kind == TYPE_BIPOLAR ||
      !given->weights->values)
    fail_unsupported("it has BIPOLAR operands, or no values for its weights");
  // Padding is made of zeros, so the zero point has to go before it. Otherwise the thresholds take it.
  if (product.transposed || window_is_padded(&product.window)) {
    input = build_offset(builder, input, -product.input_zero_point);
    product.input_zero_point = 0;
  }
  if (product.transposed || (product.groups > 1 && !product_is_depthwise(&product)))
    make_dense(builder.arena, &product);
  if (product.transposed)
    input = untranspose(builder, input, &product);
  Range *totals = NEW_ARRAY(builder.arena, Range, product.filters),
        *ranges = NEW_ARRAY(builder.arena, Range, product.filters);
  Layer *sums = build_sums(builder, input, product, layer_output(layer)->shape, totals);
  for (int i = 0; i < layer->attributes.count; i++)
    attribute_add(builder.arena, &sums->attributes, layer->attributes.items[i]);
  int64_t *offsets = NEW_ARRAY(builder.arena, int64_t, product.filters);
  const Finishing finishing = {given, offsets};
  for (int filter = 0; filter < product.filters; filter++) {
    offsets[filter] = (product_biases(given) ? product_biases(given)[filter] : 0) -
                      product.input_zero_point * (totals[filter].low + totals[filter].high);
    ranges[filter] = filter_sum_range(totals[filter], input->type);
    require_rising(&finishing, filter, ranges[filter]);
  }
  Tensor *result = as_plain_offsets(builder, layer_output(sums), &finishing, ranges);
  return result ? result
                : build_rising(builder, layer_output(sums),
                               (Function){finished, &finishing, product.filters, ranges}, given->output);
}

typedef struct {
  const Pool *pool;
  int64_t offset, taps;
} Pooling;

static int64_t pooled(const void *context, int64_t channel, int64_t reduced) {
  (void)channel;
  const Pooling *pooling = context;
  return pool_finish(pooling->pool, reduced + pooling->offset, pooling->taps);
}

static Tensor *build_plain_pool(Builder builder, Tensor *input, const Layer *given, PoolKind kind) {
  Window window = without_idle_strides(given->window);
  const int64_t taps = extent_area(window.kernel);
  const DataType type = kind == POOL_SUM ? sum_type_of(input->type, taps) : input->type;
  const bool whole = kind == POOL_SUM && !window_is_padded(&window) && taps == extent_area(window.input) &&
                     window.input.h == window.input.w; // FINN's unit for whole images takes only squares.
  if (window_is_padded(&window))
    input = layer_output(build_padding(builder, input, &window, given->channels, 0));
  if (!whole) {
    window.group = 1;
    input = layer_output(build_im2col(builder, input, window, given->channels));
    window = window_of_rows((int)extent_area(window.output), (int)taps, 1);
  }
  Layer *layer =
      build_pool(builder, input, layer_output(given)->shape, type, window, (Pool){kind, .sum_type = type});
  layer->channels = given->channels;
  return layer_output(layer);
}

// At the border an average divides by fewer taps. Its sum is multiplied up, so that one divisor serves all
// pixels.
static Tensor *to_common_divisor(Builder builder, Tensor *sums, const Layer *layer, int64_t *divisor) {
  enum { MAX_DIVISOR = 1 << 22 };
  const Window *window = &layer->window;
  const int64_t pixels = extent_area(window->output);
  int64_t *taps = NEW_ARRAY(builder.arena, int64_t, pixels), fewest = INT64_MAX;
  *divisor = 1;
  for (int64_t i = 0; i < pixels && *divisor <= MAX_DIVISOR; i++) {
    taps[i] =
        pool_taps(&layer->pool, window, (Extent){(int)(i / window->output.w), (int)(i % window->output.w)});
    *divisor *= taps[i] / gcd64(taps[i], *divisor);
    fewest = min64(fewest, taps[i]);
  }
  if (fewest == *divisor)
    return sums;
  if (*divisor > MAX_DIVISOR || layer->pool.kind != POOL_AVERAGE)
    fail_unsupported("its windows at the border divide by too many different numbers");
  Tensor *factors = tensor_new_constant(builder.arena, builder.name, (Shape){1, {pixels * layer->channels}},
                                        datatype_covering(0, *divisor / fewest));
  for (int64_t i = 0; i < pixels * layer->channels; i++)
    storage_set(storage_of(factors->type), factors->values, i, *divisor / taps[i / layer->channels]);
  Layer *scaled = build_pairwise(builder, BINARY_MULTIPLY, sums, factors, sums->shape,
                                 sum_type_of(layer_input(layer)->type, *divisor));
  layer_see_vectors(scaled, (int)tensor_elements(factors));
  return layer_output(scaled);
}

Tensor *derive_pool(Builder builder, const Layer *layer) {
  const Pool *pool = &layer->pool;
  const DataType type = layer_input(layer)->type, result = layer_output(layer)->type;
  if (layer->window.group || type.bits > 16 || type.kind == TYPE_BIPOLAR)
    fail_unsupported("it pools %s", datatype_name(type).text);
  if (pool->kind != POOL_MAXIMUM && pool->kind != POOL_AVERAGE && pool->kind != POOL_TOTAL &&
      pool->kind != POOL_MEAN)
    fail_unsupported("its result does not follow from the exact sum of its window");
  Pooling pooling = {pool, 0, 1};
  Tensor *reduced = NULL;
  if (pool->kind == POOL_MAXIMUM) {
    pooling.offset = window_is_padded(&layer->window) ? datatype_min(type) : 0; // So that a zero never wins.
    reduced = build_plain_pool(builder, build_offset(builder, layer_input(layer), -pooling.offset), layer,
                               POOL_MAXIMUM);
    if (pooled(&pooling, 0, datatype_min(reduced->type)) == datatype_min(result) &&
        pooled(&pooling, 0, datatype_max(reduced->type)) == datatype_max(result) &&
        datatype_equal(type, result))
      return build_offset_as(builder, reduced, pooling.offset, result);
  } else {
    reduced = to_common_divisor(builder, build_plain_pool(builder, layer_input(layer), layer, POOL_SUM), layer,
                                &pooling.taps);
  }
  const Range range = {datatype_min(type) * pooling.taps - pooling.offset,
                       datatype_max(type) * pooling.taps - pooling.offset};
  return build_rising(builder, reduced, (Function){pooled, &pooling, 1, &range}, result);
}
