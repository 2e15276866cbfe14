// conv: sums of products over a sliding window, then a finish.
#include "net/operation.h"

void product_requantise_int8(Product *product, int32_t input_zero_point, Requantiser requantiser) {
  product->input = product->output = int_type(8);
  product->input_zero_point = input_zero_point;
  product->finish =
      (Finish){.kind = FINISH_REQUANTISE, .accumulator = int_type(32), .requantiser = requantiser};
}

static int64_t saturated(__int128 value) {
  return value > INT64_MAX ? INT64_MAX : value < INT64_MIN ? INT64_MIN : (int64_t)value;
}

static int64_t saturating_sum(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? saturated((__int128)a + b) : sum;
}

enum { FILTERS_AT_ONCE = 256 }; // So that the weights are read along their rows.

void product_weight_totals(const Product *product, int first, int count, Range *restrict totals) {
  const Storage storage = storage_of(product->weights->type);
  for (int64_t row = 0, depth = product_depth(product); row < depth; row++)
    for (int f = 0; f < count; f++) {
      const int64_t weight = storage_get(storage, product->weights->values, row * product->filters + first + f);
      const int64_t negative = weight & weight >> 63; // Without a branch, which could not be predicted.
      totals[f] =
          (Range){saturating_sum(totals[f].low, negative), saturating_sum(totals[f].high, weight - negative)};
    }
}

// A sum is greatest when positive weights meet the greatest input and negative ones the least.
Range filter_sum_range(Range totals, DataType input) {
  const __int128 least = datatype_min(input), most = datatype_max(input);
  return (Range){saturated(totals.high * least + totals.low * most),
                 saturated(totals.high * most + totals.low * least)};
}

static Range joined(Range a, Range b) { return (Range){min64(a.low, b.low), max64(a.high, b.high)}; }

Range product_sum_range(const Product *product) {
  const __int128 depth = product_depth(product);
  if (product->xnor)
    return (Range){0, (int64_t)depth};
  Range range = {0, 0};
  if (!product->weights->values) { // They may all be the least of their type, or all the greatest.
    const Range weights = datatype_range(product->weights->type);
    range = joined(range, filter_sum_range((Range){saturated(depth * weights.low), 0}, product->input));
    return joined(range, filter_sum_range((Range){0, saturated(depth * weights.high)}, product->input));
  }
  for (int64_t first = 0; first < product->filters; first += FILTERS_AT_ONCE) {
    const int count = (int)min64(FILTERS_AT_ONCE, product->filters - first);
    Range totals[FILTERS_AT_ONCE] = {0};
    product_weight_totals(product, (int)first, count, totals);
    for (int f = 0; f < count; f++)
      range = joined(range, filter_sum_range(totals[f], product->input));
  }
  return range;
}

DataType register_type(DataType type) {
  return type.kind == TYPE_UINT || type.kind == TYPE_BIPOLAR ? uint_type(type.bits) : int_type(type.bits);
}

// Along one axis: the input that a tap of an output reads, or -1.
static int64_t tap_source(bool transposed, int64_t output, int64_t reach, int stride, int pad, int size) {
  const int64_t position = transposed ? output + pad - reach : output * stride - pad + reach;
  if (position < 0 || (transposed && position % stride))
    return -1;
  const int64_t source = transposed ? position / stride : position;
  return source < size ? source : -1;
}

// Returns false if the tap lies outside the input. Pixels count on through the frames.
static bool find_tap(const Product *product, int64_t pixel, int64_t tap, int64_t *y, int64_t *x) {
  const Window *w = &product->window;
  const int64_t line = pixel / w->output.w;
  const int64_t row = tap_source(product->transposed, line % w->output.h, tap / w->kernel.w * w->dilation.h,
                                 w->stride.h, w->pad.h, w->input.h);
  *y = line / w->output.h * w->input.h + row;
  *x = tap_source(product->transposed, pixel % w->output.w, tap % w->kernel.w * w->dilation.w, w->stride.w,
                  w->pad.w, w->input.w);
  return row >= 0 && *x >= 0;
}

// An integer sum stands for low + carries * 2^128, so that even sums of 64-bit products are exact.
typedef struct {
  __int128 low;
  int64_t carries;
  float of_floats;
} Sum;

size_t product_plain_scratch_bytes(const Product *product) { return (size_t)product->filters * sizeof(Sum); }

static void add_channel(const Product *product, const void *input, int64_t address, int64_t tap, int channel,
                        Sum *sums) {
  const int channels = product->channels / product->groups, filters = product->filters / product->groups,
            first = channel / channels * filters;
  const int64_t row = (tap * channels + channel % channels) * product->filters;
  const void *weights = product->weights->values;
  if (product_is_float(product)) {
    for (int filter = first; filter < first + filters; filter++)
      sums[filter].of_floats += ((const float *)input)[address] * ((const float *)weights)[row + filter];
    return;
  }
  const Storage storage = storage_of(product->weights->type);
  const int64_t value = storage_get(storage_of(product->input), input, address) - product->input_zero_point;
  for (int filter = first; filter < first + filters; filter++) {
    const int64_t weight = storage_get(storage, weights, row + filter);
    const __int128 term = product->xnor ? (value > 0) == (weight > 0) : (__int128)value * weight;
    if (__builtin_add_overflow(sums[filter].low, term, &sums[filter].low))
      sums[filter].carries += term > 0 ? 1 : -1;
  }
}

static void sum_window(const Product *product, const void *input, int64_t pixel, Sum *sums) {
  const int32_t *biases = product_biases(product);
  for (int filter = 0; filter < product->filters; filter++)
    sums[filter] = (Sum){.low = biases ? biases[filter] : 0};
  for (int64_t tap = 0, y = 0, x = 0; tap < extent_area(product->window.kernel); tap++)
    if (find_tap(product, pixel, tap, &y, &x))
      for (int channel = 0; channel < product->channels; channel++)
        add_channel(product, input, window_address(&product->window, product->channels, y, x, channel), tap,
                    channel, sums);
}

// Returns whether the sum wrapped.
static bool finish_sum(const Product *product, int filter, const Sum *sum, void *output, int64_t index) {
  const Finish *finish = &product->finish;
  if (product_is_float(product)) {
    ((float *)output)[index] = affine_apply(&finish->affine, filter, sum->of_floats);
    return false;
  }
  const int64_t held = datatype_decode(finish->accumulator, (uint64_t)sum->low);
  storage_set(storage_of(product->output), output, index, finish_apply(finish, filter, held, product->output));
  return sum->carries != 0 || sum->low != held;
}

bool product_plain_run(const Product *product, const void *input, void *output, int64_t frames, void *scratch) {
  Sum *sums = scratch;
  bool wrapped = false;
  for (int64_t pixel = 0; pixel < frames * extent_area(product->window.output); pixel++) {
    sum_window(product, input, pixel, sums);
    for (int filter = 0; filter < product->filters; filter++)
      wrapped |= finish_sum(product, filter, &sums[filter], output, pixel * product->filters + filter);
  }
  return wrapped;
}

static void values(const Call *call) {
  product_plain_run(&call->layer->product, call->inputs[0], call->outputs[0], 1, call->scratch);
}

static bool is_consistent(const Layer *layer) {
  const Product *product = &layer->product;
  return layer->inputs.count == 1 &&
         fits_window(layer, &product->window, product->channels, product->filters) &&
         product->channels % product->groups == 0 && product->filters % product->groups == 0 &&
         tensor_elements(product->weights) == product_depth(product) * product->filters;
}

static size_t scratch_bytes(const Layer *layer) { return product_plain_scratch_bytes(&layer->product); }

static int64_t work(const Layer *layer) {
  const Product *product = &layer->product;
  const int64_t pixels = extent_area(product->transposed ? product->window.input : product->window.output);
  return saturating_product(saturating_product(pixels, product->filters), product_depth(product));
}

const Operation conv_operation = {is_consistent, values, scratch_bytes, work};
