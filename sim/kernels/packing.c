#include "kernels/packing.h"

#include "base/numbers.h"
#include "base/vectorised.h"
#include "net/groups.h"

#include <string.h>

// An XNOR layer is summed as inputs of 0 and 1 times weights of -1 and +1, plus the number of -1s.
VECTORISED void weights_read_row(const Product *product, int64_t row, int16_t *restrict words) {
  const Storage storage = storage_of(product->weights->type);
  const int64_t filters = product->filters;
  const int8_t *bytes = (const int8_t *)product->weights->values + row * filters;
  if (product->xnor) {
    for (int64_t f = 0; f < filters; f++)
      words[f] = bytes[f] > 0 ? 1 : -1;
  } else if (storage == STORE_I16) {
    memcpy(words, (const int16_t *)product->weights->values + row * filters, (size_t)filters * sizeof *words);
  } else {
    const int16_t mask = storage == STORE_U8 ? UINT8_MAX : -1;
    for (int64_t f = 0; f < filters; f++)
      words[f] = (int16_t)(bytes[f] & mask);
  }
}

static bool within(Range range, int64_t low, int64_t high) { return range.low >= low && range.high <= high; }

VECTORISED static Range add_row(const int16_t *restrict row, int filters, int32_t *restrict totals,
                                int32_t *restrict positives, Range seen) {
  int16_t low = (int16_t)seen.low, high = (int16_t)seen.high;
  for (int f = 0; f < filters; f++) {
    const int16_t weight = row[f], positive = (int16_t)(weight > 0 ? weight : 0);
    totals[f] += weight;
    positives[f] += positive;
    low = (int16_t)(weight < low ? weight : low);
    high = (int16_t)(weight > high ? weight : high);
  }
  return (Range){low, high};
}

static int64_t bias_of(const Product *product, int filter) {
  const int32_t *biases = product_biases(product);
  return biases ? biases[filter] : 0;
}

static Range sum_range(const Product *product, const int32_t *totals, const int32_t *positives) {
  if (product->xnor)
    return (Range){0, product_depth(product)};
  const int64_t low = datatype_min(product->input) - product->input_zero_point,
                high = datatype_max(product->input) - product->input_zero_point;
  Range sums = {0, 0};
  for (int f = 0; f < product->filters; f++) {
    const int64_t positive = positives[f], negative = totals[f] - positive;
    sums.low = min64(sums.low, bias_of(product, f) + positive * low + negative * high);
    sums.high = max64(sums.high, bias_of(product, f) + positive * high + negative * low);
  }
  return sums;
}

// Staging takes a zero point from bytes only, and an XNOR layer's sums are taken to start at 0.
static bool can_stage(const Product *product) {
  const int32_t zero_point = product->input_zero_point;
  if (product->xnor)
    return zero_point == 0 && !product_biases(product);
  return zero_point == 0 ? storage_of(product->input) <= STORE_I16
                         : storage_of(product->input) <= STORE_I8 && datatype_holds(product->input, zero_point);
}

// How many steps of bytes the partial sums are sure to hold: 0 if even one may saturate.
static int64_t byte_run(const Product *product, const WeightSurvey *survey, const VectorLoops *loops) {
  if (storage_of(product->input) == STORE_I16 || !within(survey->weights, INT8_MIN, INT8_MAX))
    return 0;
  const int64_t operand = datatype_max(product->input) - datatype_min(product->input);
  const int64_t weight = max64(1, max64(-survey->weights.low, survey->weights.high));
  return min64(loops->max_byte_sums / (2 * operand * weight), INT32_MAX);
}

static SumMethod choose_method(const Product *product, const WeightSurvey *survey) {
  if (!product_is_depthwise(product))
    return survey->run > 1 ? SUM_DENSE_BYTES : SUM_DENSE_WORDS; // Runs of one step are no quicker than words.
  // Only thresholds take sums that are words.
  const bool is_narrow = product->finish.kind == FINISH_THRESHOLDS && !survey->may_wrap &&
                         within(survey->sums, INT16_MIN, INT16_MAX);
  return is_narrow ? SUM_DEPTHWISE_NARROW : SUM_DEPTHWISE_WIDE;
}

static Staging staging_for(const Product *product, SumMethod method) {
  const bool to_bytes = method == SUM_DENSE_BYTES;
  const int offset = !to_bytes       ? -product->input_zero_point
                     : product->xnor ? 0
                                     : (int)-datatype_min(product->input);
  return (Staging){.from = storage_of(product->input),
                   .to = to_bytes ? STORE_U8 : STORE_I16,
                   .to_bit = product->xnor,
                   .offset = offset,
                   .padding = (uint8_t)(product->input_zero_point + offset)};
}

bool weights_survey(Arena *arena, const Product *product, const VectorLoops *loops, WeightSurvey *survey) {
  const DataType weight_type = product->weights->type, accumulator = product->finish.accumulator;
  const int64_t depth = product_depth(product);
  if (!can_stage(product) || storage_of(weight_type) > STORE_I16 ||
      depth > (int64_t)INT32_MAX >> (weight_type.bits - 1) >> 1)
    return false;
  int16_t *words = NEW_ARRAY(arena, int16_t, product->filters);
  int32_t *totals = NEW_ARRAY(arena, int32_t, product->filters);
  int32_t *positives = NEW_ARRAY(arena, int32_t, product->filters);
  *survey = (WeightSurvey){.totals = totals};
  for (int64_t row = 0; row < depth; row++) {
    weights_read_row(product, row, words);
    survey->weights = add_row(words, product->filters, totals, positives, survey->weights);
  }
  survey->sums = sum_range(product, totals, positives);
  survey->may_wrap = !within(survey->sums, datatype_min(accumulator), datatype_max(accumulator));
  survey->run = byte_run(product, survey, loops);
  survey->method = choose_method(product, survey);
  survey->staging = staging_for(product, survey->method);
  return within(survey->sums, INT32_MIN, INT32_MAX) && (!survey->may_wrap || accumulator.bits < 32);
}

static const int32_t *biases_for(Arena *arena, const Product *product, const WeightSurvey *survey,
                                 int64_t padded_filters) {
  int32_t *biases = NEW_ARRAY(arena, int32_t, padded_filters);
  for (int f = 0; f < product->filters; f++) {
    const int64_t total = survey->totals[f];
    biases[f] = (int32_t)(product->xnor ? (product_depth(product) - total) / 2
                                        : bias_of(product, f) - total * survey->staging.padding);
  }
  return biases;
}

// A stretch is the rows of weights whose operands lie side by side. No step reaches from one into the next.
typedef struct {
  int64_t taps, rows, steps; // Of a stretch.
  int rows_a_step;
} Stretch;

// `dense` may read only some of each pixel's `channels`.
static Stretch stretch_for(const Product *dense, int channels, SumMethod method) {
  if (product_is_depthwise(dense))
    return (Stretch){1, 1, 1, 1};
  const int64_t taps =
      dense->window.dilation.w == 1 && dense->channels == channels ? dense->window.kernel.w : 1;
  const int64_t rows = taps * dense->channels;
  const int rows_a_step = method == SUM_DENSE_BYTES ? 4 : 2;
  return (Stretch){taps, rows, ceil_div(rows, rows_a_step), rows_a_step};
}

// Puts each filter's weights from the rows, which are `filters` apart, into one lane.
VECTORISED static void merge_rows(const int16_t *restrict rows, int count, int64_t filters,
                                  uint32_t *restrict lanes) {
  if (count == 2) {
    for (int64_t f = 0; f < filters; f++)
      lanes[f] = (uint16_t)rows[f] | (uint32_t)rows[filters + f] << 16;
  } else {
    for (int64_t f = 0; f < filters; f++) {
      const uint16_t low = (uint16_t)((uint8_t)rows[f] | (uint16_t)rows[filters + f] << 8);
      const uint16_t high = (uint16_t)((uint8_t)rows[2 * filters + f] | (uint16_t)rows[3 * filters + f] << 8);
      lanes[f] = low | (uint32_t)high << 16;
    }
  }
}

static const void *pack_panels(Arena *arena, const Product *product, Stretch stretch, int64_t steps,
                               int panel_filters) {
  const int64_t panels = ceil_div(product->filters, panel_filters), filters = panels * panel_filters;
  const bool merges = stretch.rows_a_step > 1;
  const size_t step_bytes = (size_t)panel_filters * (merges ? sizeof(uint32_t) : sizeof(int16_t));
  char *packed = arena_alloc(arena, (size_t)(panels * steps), step_bytes);
  int16_t *rows = NEW_ARRAY(arena, int16_t, filters * stretch.rows_a_step);
  uint32_t *lanes = NEW_ARRAY(arena, uint32_t, filters);
  const char *merged = merges ? (const char *)lanes : (const char *)rows;
  for (int64_t step = 0, row = 0; row < product_depth(product); step++) {
    const int64_t stretch_end = (step / stretch.steps + 1) * stretch.rows;
    for (int i = 0; i < stretch.rows_a_step; i++)
      if (row < stretch_end)
        weights_read_row(product, row++, rows + i * filters);
      else
        memset(rows + i * filters, 0, (size_t)filters * sizeof *rows);
    if (merges)
      merge_rows(rows, stretch.rows_a_step, filters, lanes);
    for (int64_t panel = 0; panel < panels; panel++)
      memcpy(packed + (size_t)(panel * steps + step) * step_bytes, merged + (size_t)panel * step_bytes,
             step_bytes);
  }
  return packed;
}

static void set_offsets(const Product *product, Stretch stretch, int64_t line_pixels, int first_channel,
                        Storage operands, int32_t *offsets) {
  const Window *window = &product->window;
  for (int64_t tap = 0; tap < extent_area(window->kernel); tap += stretch.taps) {
    const int64_t pixel =
        tap / window->kernel.w * window->dilation.h * line_pixels + tap % window->kernel.w * window->dilation.w;
    for (int64_t row = 0; row < stretch.rows; row += stretch.rows_a_step)
      *offsets++ =
          (int32_t)((pixel * product->channels + first_channel + row) * (int64_t)storage_bytes(operands));
  }
}

PackedWeights weights_pack(Arena *arena, const Product *product, const WeightSurvey *survey,
                           int64_t line_pixels, const VectorLoops *loops) {
  const SumMethod method = survey->method;
  const bool has_groups = product->groups > 1 && !product_is_depthwise(product);
  const Product dense = has_groups ? groups_as_dense(arena, product, loops->words) : *product;
  const Stretch stretch = stretch_for(&dense, product->channels, method);
  const int64_t steps =
      round_up(product_depth(&dense) / stretch.rows * stretch.steps, method == SUM_DEPTHWISE_WIDE ? 2 : 1);
  const int tables = has_groups ? (int)ceil_div(product->filters, loops->words) : 1;
  int32_t *offsets = NEW_ARRAY(arena, int32_t, tables * steps);
  for (int panel = 0; panel < tables; panel++)
    set_offsets(product, stretch, line_pixels,
                groups_first_channel(product, dense.channels, panel * loops->words), survey->staging.to,
                offsets + panel * steps);
  return (PackedWeights){.method = method,
                         .filters = product->filters,
                         .steps = (int)steps,
                         .run = (int)survey->run,
                         .offsets = offsets,
                         .panel_offsets = has_groups ? (int)steps : 0,
                         .weights = pack_panels(arena, &dense, stretch, steps, loops->words),
                         .biases =
                             biases_for(arena, product, survey, round_up(product->filters, loops->words))};
}
