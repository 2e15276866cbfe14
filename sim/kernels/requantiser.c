#include "kernels/requantiser.h"

static ScaleMethod scale_method(const Requantiser *requantiser, int channels) {
  if (requantiser->scales[0].factor != 0)
    return SCALE_FACTORS;
  for (int i = 0; i < channels; i++) {
    const Scale scale = requantiser->scales[i];
    if (scale.multiplier < 0 || (scale.multiplier > 0 && scale.exponent > -2))
      return SCALE_ANY;
  }
  return requantiser->bounds.low < requantiser->bounds.zero_point ? SCALE_SMALL : SCALE_RECTIFIED;
}

const ScaleTable *scale_table(Arena *arena, const Requantiser *requantiser, int channels, DataType output,
                              const VectorLoops *loops) {
  if (storage_bytes(storage_of(output)) > 1 ||
      (requantiser->scales && !scales_suit_vectors(requantiser->scales, channels)))
    return NULL;
  ScaleTable *table = NEW(arena, ScaleTable);
  if (!requantiser->scales) {
    *table = (ScaleTable){SCALE_SHIFT, requantiser->bounds, requantiser->shift, .channels = 1};
    return table;
  }
  const int columns = channels + loops->words;
  const ScaleMethod method = scale_method(requantiser, channels);
  int32_t *multipliers = NEW_ARRAY(arena, int32_t, columns);
  uint32_t *left = NEW_ARRAY(arena, uint32_t, columns), *halves = NEW_ARRAY(arena, uint32_t, columns),
           *right = NEW_ARRAY(arena, uint32_t, columns);
  float *factors = NEW_ARRAY(arena, float, columns);
  for (int column = 0; column < columns; column++) {
    Scale scale = requantiser->scales[column % channels];
    if (method != SCALE_ANY)
      scale.exponent = scale.multiplier ? scale.exponent + 1 : -1;
    const ScaleParts parts = scale_parts(scale);
    multipliers[column] = scale.multiplier;
    factors[column] = scale.factor;
    left[column] = parts.left;
    halves[column] = parts.half;
    right[column] = parts.right;
  }
  *table = (ScaleTable){method, requantiser->bounds, 0, channels, multipliers, left, halves, right, factors};
  return table;
}
