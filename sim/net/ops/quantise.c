// quantise: floats become the integers that the output's quantisation gives them, or such integers become
// floats again. The arithmetic is binary32. A BIPOLAR output only tells whether the quotient is negative.
#include "net/operation.h"

#include <math.h>

static float rounded(Rounding rounding, float value) {
  switch (rounding) {
  case ROUND_HALF_AWAY: break;
  case ROUND_HALF_EVEN: return nearbyintf(value);
  case ROUND_HALF_TOWARDS: return fabsf(value - truncf(value)) == 0.5F ? truncf(value) : roundf(value);
  case ROUND_AWAY: return copysignf(ceilf(fabsf(value)), value);
  case ROUND_TOWARDS: return truncf(value);
  case ROUND_CEILING: return ceilf(value);
  case ROUND_FLOOR: return floorf(value);
  }
  return roundf(value);
}

int64_t quantiser_apply(Quantiser quantiser, DataType type, float scale, int32_t zero_point, float value) {
  const int32_t early = quantiser.rounds_zero_point ? zero_point : 0;
  value = value / scale + (float)early;
  if (type.kind == TYPE_BIPOLAR)
    return value >= 0 ? 1 : -1;
  const Range range = datatype_range_narrowed(type, quantiser.narrow);
  return clamp64((int64_t)rounded(quantiser.rounding, fminf(fmaxf(value, -0x1p40F), 0x1p40F)) + zero_point -
                     early,
                 range.low, range.high);
}

static const Tensor *quantised_side(const Layer *layer) {
  return layer_is_float(layer) ? layer_output(layer) : layer_input(layer);
}

static bool is_consistent(const Layer *layer) {
  const Tensor *codes = quantised_side(layer);
  const Quantisation by = codes->quantisation;
  return keeps_size(layer) && layer_is_float(layer) != (layer_output(layer)->type.kind == TYPE_FLOAT) &&
         (by.scales ? by.axis < codes->shape.rank : by.scale > 0) && codes->type.bits <= 32;
}

// The usual cases, in loops that the compiler can vectorise.
static void to_bytes(Bounds bounds, float scale, bool to_even, const float *input, int64_t count,
                     uint8_t *restrict output) {
  const float low = (float)(bounds.low - bounds.zero_point), high = (float)(bounds.high - bounds.zero_point);
  for (int64_t i = 0; i < count; i++) {
    const float value = float_within(input[i] / scale, low, high);
    output[i] = (uint8_t)(bounds.zero_point + (to_even ? round_to_even(value)
                                                       : (int32_t)(value + copysignf(0x1.fffffep-2F, value))));
  }
}

static void from_bytes(int flip, int32_t zero_point, float scale, const uint8_t *input, int64_t count,
                       float *restrict output) {
  for (int64_t i = 0; i < count; i++)
    output[i] = scale * (float)((input[i] ^ flip) - flip - zero_point);
}

// Of `count` values from `first` on, which share a scale.
static void convert(const Call *call, float scale, int64_t first, int64_t count) {
  const Tensor *codes = quantised_side(call->layer);
  const Quantiser quantiser = call->layer->quantiser;
  const int32_t zero_point = codes->quantisation.zero_point;
  const Storage storage = storage_of(codes->type);
  const float *floats = call->inputs[0];
  if (!layer_is_float(call->layer) && storage_bytes(storage) == 1)
    from_bytes(byte_flip(codes->type), zero_point, scale, (const uint8_t *)call->inputs[0] + first, count,
               (float *)call->outputs[0] + first);
  else if (!layer_is_float(call->layer))
    for (int64_t i = first; i < first + count; i++)
      ((float *)call->outputs[0])[i] = scale * (float)(storage_get(storage, call->inputs[0], i) - zero_point);
  else if (codes->type.bits == 8 &&
           (quantiser.rounding == ROUND_HALF_AWAY || quantiser.rounding == ROUND_HALF_EVEN) &&
           !quantiser.narrow && !(quantiser.rounds_zero_point && zero_point))
    to_bytes(bounds_of(codes), scale, quantiser.rounding == ROUND_HALF_EVEN, floats + first, count,
             (uint8_t *)call->outputs[0] + first);
  else
    for (int64_t i = first; i < first + count; i++)
      storage_set(storage, call->outputs[0], i,
                  quantiser_apply(quantiser, codes->type, scale, zero_point, floats[i]));
}

static void values(const Call *call) {
  const Tensor *codes = quantised_side(call->layer);
  const Quantisation by = codes->quantisation;
  const int64_t count = tensor_elements(codes),
                run = by.scales ? shape_elements_from(codes->shape, by.axis + 1) : count;
  for (int64_t first = 0; first < count; first += run)
    convert(call, by.scales ? by.scales[first / run % codes->shape.dims[by.axis]] : by.scale, first, run);
}

const Operation quantise_operation = {.is_consistent = is_consistent, .values = values};
