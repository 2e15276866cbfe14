// threshold: each value becomes the number of its channel's levels that it reaches.
#include "net/operation.h"

#include <inttypes.h>

// Without branches, which the processor could not predict: a binary search, and then the last few side by side.
static inline int64_t search(Storage storage, const void *levels, int64_t row, int64_t steps, int64_t value) {
  enum { FEW = 15 };
  int64_t first = row, open = steps;
  for (; open > FEW; open /= 2)
    first += (open + 1) / 2 & -(int64_t)(storage_get(storage, levels, first + (open - 1) / 2) <= value);
  int32_t reached = 0;
  if (open == FEW && storage_bytes(storage) <= sizeof(int32_t) && value == (int32_t)value) {
#pragma GCC unroll 1 // Unrolled first, it would not be vectorised.
    for (int64_t step = 0; step < FEW; step++)
      reached += (int32_t)storage_get(storage, levels, first + step) <= (int32_t)value;
  } else {
    for (int64_t step = 0; step < open; step++)
      reached += storage_get(storage, levels, first + step) <= value;
  }
  return first - row + reached;
}

int64_t thresholds_reached(const Thresholds *thresholds, int64_t channel, int64_t value) {
  const Tensor *levels = thresholds->levels;
  const Storage storage = storage_of(levels->type);
  const int64_t steps = levels->shape.dims[1], first = levels->shape.dims[0] == 1 ? 0 : channel * steps;
  switch (storage) {
  case STORE_I16: return search(STORE_I16, levels->values, first, steps, value);
  case STORE_I32: return search(STORE_I32, levels->values, first, steps, value);
  default: return search(storage, levels->values, first, steps, value);
  }
}

__attribute__((flatten)) int64_t thresholds_apply(const Thresholds *thresholds, int64_t channel, int64_t value,
                                                  DataType output) {
  return datatype_decode(output, (uint64_t)thresholds->offset +
                                     (uint64_t)thresholds_reached(thresholds, channel, value));
}

Range thresholds_range(const Thresholds *thresholds) {
  const Tensor *levels = thresholds->levels;
  const Storage storage = storage_of(levels->type);
  const int64_t steps = levels->shape.dims[1], count = tensor_elements(levels);
  Range range = {INT64_MAX, INT64_MIN};
  for (int64_t row = 0; row < count; row += steps) {
    range.low = min64(range.low, storage_get(storage, levels->values, row));
    range.high = max64(range.high, storage_get(storage, levels->values, row + steps - 1));
  }
  return range;
}

bool thresholds_sort(Tensor *levels) {
  const Storage storage = storage_of(levels->type);
  const int64_t steps = levels->shape.dims[1], count = tensor_elements(levels);
  bool moved = false;
  for (int64_t row = 0; row < count; row += steps)
    for (int64_t i = row + 1; i < row + steps; i++) {
      const int64_t level = storage_get(storage, levels->values, i);
      int64_t place = i;
      for (; place > row && storage_get(storage, levels->values, place - 1) > level; place--)
        storage_set(storage, levels->values, place, storage_get(storage, levels->values, place - 1));
      storage_set(storage, levels->values, place, level);
      moved |= place != i;
    }
  return moved;
}

void thresholds_require_shape(const Tensor *levels, int64_t channels) {
  const Shape shape = levels->shape;
  if (shape.rank != 2 || (shape.dims[0] != channels && shape.dims[0] != 1) ||
      shape.dims[1] > MAX_THRESHOLD_STEPS)
    fail("its thresholds have the shape %s; give [%" PRId64 ", steps] or [1, steps], with at most %d steps",
         shape_text(shape).text, channels, MAX_THRESHOLD_STEPS);
}

double thresholds_of_float(const Thresholds *thresholds, int64_t channel, float value) {
  const int64_t rows = thresholds->levels->shape.dims[0], steps = thresholds->levels->shape.dims[1];
  const float *levels = (const float *)thresholds->levels->values + channel % rows * steps;
  int reached = 0;
  for (int64_t step = 0; step < steps; step++)
    reached += levels[step] <= value;
  return thresholds->scale * reached + thresholds->bias;
}

static void count_floats(const Call *call) {
  const Thresholds *thresholds = &call->layer->thresholds;
  const Tensor *input = layer_input(call->layer);
  for (int64_t i = 0, count = tensor_elements(input); i < count; i++)
    call_store_number(call, i,
                      thresholds_of_float(thresholds, i / thresholds->spacing,
                                          (float)storage_number(input->type, call->inputs[0], i)));
}

static void count_integers(const Call *call) {
  const Layer *layer = call->layer;
  const DataType output = layer_output(layer)->type;
  const Storage from = storage_of(layer_input(layer)->type), to = storage_of(output);
  for (int64_t i = 0, pixels = layer_pixels(layer); pixels > 0; pixels--)
    for (int channel = 0; channel < layer->channels; channel++, i++)
      storage_set(to, call->outputs[0], i,
                  thresholds_apply(&layer->thresholds, channel, storage_get(from, call->inputs[0], i), output));
}

static void values(const Call *call) {
  (call->layer->thresholds.levels->type.kind == TYPE_FLOAT ? count_floats : count_integers)(call);
}

static bool is_consistent(const Layer *layer) {
  const Tensor *levels = layer->thresholds.levels;
  return keeps_size(layer) && fits_window(layer, &layer->window, layer->channels, layer->channels) &&
         (levels->shape.dims[0] == 1 || levels->shape.dims[0] == layer->channels) &&
         (levels->type.kind != TYPE_FLOAT || layer->thresholds.spacing > 0);
}

const Operation threshold_operation = {.is_consistent = is_consistent, .values = values};
