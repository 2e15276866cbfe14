// pool: the maximum, sum or average of each window, channel by channel. Every window reaches a pixel of the
// image, and has no dilation.
#include "base/half.h"
#include "net/operation.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_POOL_TAPS = 1 << 23 };

void pool_require_few_taps(int64_t taps) {
  if (taps > MAX_POOL_TAPS)
    fail("it reduces %" PRId64 " values to one; the limit is %d", taps, MAX_POOL_TAPS);
}

DataType sum_type_of(DataType type, int64_t count) {
  return datatype_covering_wide((__int128)datatype_min(type) * count, (__int128)datatype_max(type) * count);
}

// The input pixels of one window, each range without its end.
typedef struct {
  int64_t top, bottom, left, right;
} Patch;

static Patch patch_of(const Window *w, Extent pixel, bool with_padding) {
  const int64_t top = (int64_t)pixel.h * w->stride.h - w->pad.h,
                left = (int64_t)pixel.w * w->stride.w - w->pad.w;
  const Extent after = with_padding ? w->pad_after : (Extent){0, 0};
  return (Patch){with_padding ? top : max64(top, 0), min64(top + w->kernel.h, (int64_t)w->input.h + after.h),
                 with_padding ? left : max64(left, 0),
                 min64(left + w->kernel.w, (int64_t)w->input.w + after.w)};
}

int64_t pool_taps(const Pool *pool, const Window *window, Extent pixel) {
  const Patch patch = patch_of(window, pixel, pool->counts_padding);
  return (patch.bottom - patch.top) * (patch.right - patch.left);
}

static int32_t finish_float_average(const Pool *pool, float average) {
  const Bounds bounds = pool->bounds;
  const float value = average / pool->output_scale + (float)(bounds.zero_point + pool->shift);
  return round_to_even(
             float_within(value, (float)(bounds.low + pool->shift), (float)(bounds.high + pool->shift))) -
         pool->shift;
}

int64_t pool_finish(const Pool *pool, int64_t reduced, int64_t taps) {
  switch (pool->kind) {
  case POOL_MAXIMUM: break;
  case POOL_SUM: reduced = datatype_decode(pool->sum_type, (uint64_t)reduced) >> pool->shift; break;
  case POOL_AVERAGE: reduced = (reduced + (reduced < 0 ? -taps : taps) / 2) / taps; break;
  case POOL_TOTAL:
    return bounds_round(pool->bounds, (float)(reduced - taps * pool->input_zero_point) * pool->factor);
  case POOL_FLOAT_AVERAGE: return finish_float_average(pool, pool_carried(reduced) / (float)taps);
  case POOL_MEAN: reduced = scale_apply(pool->scale, (int32_t)(reduced - taps * pool->input_zero_point)); break;
  }
  return pool->clamps ? bounds_apply(pool->bounds, reduced) : reduced;
}

// The functions below reduce `count` channels that lie side by side, from `channel` on, for one output pixel.
typedef struct {
  const Call *call;
  Extent pixel;
  Patch patch;
  int channel, count;
  int64_t result; // Where the first goes.
} Span;

static int64_t span_address(const Span *span, int64_t y, int64_t x) {
  return window_address(&span->call->layer->window, span->call->layer->channels, y, x, span->channel);
}

static void reduce_integers(const Span *span) {
  const Layer *layer = span->call->layer;
  const Pool pool = layer->pool;
  const Storage storage = storage_of(layer_input(layer)->type);
  int64_t *restrict results = span->call->scratch, *restrict operands = results + span->count;
  for (int c = 0; c < span->count; c++)
    results[c] = pool.kind == POOL_MAXIMUM ? INT64_MIN : 0;
  for (int64_t y = span->patch.top; y < span->patch.bottom; y++)
    for (int64_t x = span->patch.left; x < span->patch.right; x++) {
      storage_load(storage, span->call->inputs[0], span_address(span, y, x), span->count, operands);
      for (int c = 0; c < span->count; c++)
        results[c] = pool_step(&pool, results[c], operands[c]);
    }
  const int64_t taps = pool_taps(&pool, &layer->window, span->pixel);
  for (int c = 0; c < span->count; c++)
    results[c] = pool_finish(&pool, results[c], taps);
  storage_store(layer_output(layer)->type, span->call->outputs[0], span->result, span->count, results);
}

// The usual pool needs no widening.
static void take_greatest_bytes(const Span *span) {
  const uint8_t flip = byte_flip(layer_input(span->call->layer)->type);
  const int count = span->count;
  uint8_t *restrict maxima = memset((char *)span->call->outputs[0] + span->result, flip, (size_t)count);
  for (int64_t y = span->patch.top; y < span->patch.bottom; y++)
    for (int64_t x = span->patch.left; x < span->patch.right; x++) {
      const uint8_t *restrict bytes = (const uint8_t *)span->call->inputs[0] + span_address(span, y, x);
      for (int c = 0; c < count; c++) {
        const uint8_t a = maxima[c] ^ flip, b = bytes[c] ^ flip;
        maxima[c] = (a > b ? a : b) ^ flip;
      }
    }
}

// With one channel, as in a maximum over the last axis, the taps of a row lie side by side.
static void take_greatest_of_rows(const Span *span) {
  const uint8_t flip = byte_flip(layer_input(span->call->layer)->type);
  const Patch patch = span->patch;
  const uint8_t *bytes = span->call->inputs[0];
  int64_t greatest = 0;
  for (int64_t y = patch.top; y < patch.bottom; y++)
    greatest = max64(
        greatest, greatest_flipped(bytes + span_address(span, y, patch.left), patch.right - patch.left, flip));
  ((uint8_t *)span->call->outputs[0])[span->result] = (uint8_t)greatest ^ flip;
}

// What pool_step() and pool_finish() give, in loops that the compiler can vectorise.
static void average_bytes_as_floats(const Span *span) {
  const Layer *layer = span->call->layer;
  const Pool pool = layer->pool;
  const int count = span->count, flip = byte_flip(layer_input(layer)->type);
  float *restrict sums = memset(span->call->scratch, 0, (size_t)count * sizeof(float));
  for (int64_t y = span->patch.top; y < span->patch.bottom; y++)
    for (int64_t x = span->patch.left; x < span->patch.right; x++) {
      const uint8_t *restrict bytes = (const uint8_t *)span->call->inputs[0] + span_address(span, y, x);
      for (int c = 0; c < count; c++)
        sums[c] += (float)((bytes[c] ^ flip) - flip - pool.input_zero_point) * pool.factor;
    }
  const float taps = (float)pool_taps(&pool, &layer->window, span->pixel);
  uint8_t *restrict results = (uint8_t *)span->call->outputs[0] + span->result;
  for (int c = 0; c < count; c++)
    results[c] = (uint8_t)finish_float_average(&pool, sums[c] / taps);
}

static float held(bool in_half, float value) { return in_half ? half_rounded(value) : value; }

static void reduce_floats(const Span *span) {
  const Layer *layer = span->call->layer;
  const Pool pool = layer->pool;
  const bool in_half = layer->rounds_to_half;
  float *restrict results = (float *)span->call->outputs[0] + span->result;
  for (int c = 0; c < span->count; c++)
    results[c] = float_pool_start(&pool);
  for (int64_t y = span->patch.top; y < span->patch.bottom; y++)
    for (int64_t x = span->patch.left; x < span->patch.right; x++) {
      const float *restrict operands = (const float *)span->call->inputs[0] + span_address(span, y, x);
      for (int c = 0; c < span->count; c++)
        results[c] = float_pool_step(&pool, results[c], held(in_half, operands[c]));
    }
  const int64_t taps = pool_taps(&pool, &layer->window, span->pixel);
  for (int c = 0; c < span->count; c++)
    results[c] = held(in_half, float_pool_finish(&pool, results[c], taps));
}

static void values(const Call *call) {
  const Layer *layer = call->layer;
  const Window *window = &layer->window;
  const bool keeps_bytes = layer->pool.kind == POOL_MAXIMUM && !layer->pool.clamps &&
                           element_bytes(layer_input(layer)) == 1 &&
                           datatype_equal(layer_input(layer)->type, layer_output(layer)->type);
  void (*reduce)(const Span *) = layer_is_float(layer)                    ? reduce_floats
                                 : layer->pool.kind == POOL_FLOAT_AVERAGE ? average_bytes_as_floats
                                 : keeps_bytes
                                     ? (layer->channels == 1 ? take_greatest_of_rows : take_greatest_bytes)
                                     : reduce_integers;
  Span span = {.call = call, .count = window->group ? window->group : layer->channels};
  for (span.pixel.h = 0; span.pixel.h < window->output.h; span.pixel.h++)
    for (span.pixel.w = 0; span.pixel.w < window->output.w; span.pixel.w++) {
      span.patch = patch_of(window, span.pixel, false);
      for (span.channel = 0; span.channel < layer->channels;
           span.channel += span.count, span.result += span.count)
        reduce(&span);
    }
}

static bool is_consistent(const Layer *layer) {
  const Window *w = &layer->window;
  return fits_window(layer, w, layer->channels, layer->channels) && extent_area(w->dilation) == 1 &&
         (w->group == 0 || layer->channels % w->group == 0);
}

static size_t scratch_bytes(const Layer *layer) { return 2 * (size_t)layer->channels * sizeof(int64_t); }

static int64_t work(const Layer *layer) {
  return saturating_product(tensor_elements(layer_output(layer)), extent_area(layer->window.kernel));
}

const Operation pool_operation = {is_consistent, values, scratch_bytes, work};
