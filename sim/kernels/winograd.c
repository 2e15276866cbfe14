#include "kernels/winograd.h"

#include "base/numbers.h"

enum {
  TAPS = WINOGRAD_POINTS - WINOGRAD_OUTPUTS + 1,
  // Of the factor 24, the 3 divides out even from a sum that has wrapped. The 8 needs room.
  MAX_SUM = INT32_MAX / 8,
};

bool winograd_suits(const Product *product, const WeightSurvey *survey, const VectorLoops *loops) {
  const Window *window = &product->window;
  const int64_t weight = max64(-survey->weights.low, survey->weights.high);
  return product->groups == 1 && !product->xnor && storage_of(product->input) <= STORE_I8 &&
         weight <= UINT8_MAX && window->kernel.w == TAPS && window->stride.w == 1 && window->dilation.w == 1 &&
         window->output.w % WINOGRAD_OUTPUTS == 0 && product->channels % loops->words == 0 &&
         product->filters % loops->words == 0 && product_depth(product) * UINT8_MAX * weight <= MAX_SUM &&
         tensor_elements(product->weights) <= MAX_TENSOR_ELEMENTS / 2 && survey->staging.to == STORE_I16;
}

static const Tensor *point_weights(Arena *arena, const Product *product) {
  static const int16_t factors[WINOGRAD_POINTS][TAPS] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                                         {1, 2, 4}, {1, -2, 4},   {0, 0, 24}};
  const int64_t rows = product_depth(product) / TAPS, channels = product->channels, filters = product->filters;
  Tensor *weights = tensor_new_constant(arena, product->weights->name,
                                        (Shape){2, {rows, WINOGRAD_POINTS * filters}}, int_type(16));
  int16_t *taps = NEW_ARRAY(arena, int16_t, TAPS * filters), *points = weights->values;
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t tap = 0; tap < TAPS; tap++)
      weights_read_row(product, (row / channels * TAPS + tap) * channels + row % channels,
                       taps + tap * filters);
    for (int point = 0; point < WINOGRAD_POINTS; point++, points += filters)
      for (int64_t f = 0; f < filters; f++)
        points[f] = (int16_t)(factors[point][0] * taps[f] + factors[point][1] * taps[filters + f] +
                              factors[point][2] * taps[2 * filters + f]);
  }
  return weights;
}

Product winograd_product(Arena *arena, const Product *product, Extent padded) {
  Window window = product->window;
  window.output.w /= WINOGRAD_OUTPUTS;
  window.input = (Extent){padded.h, window.output.w};
  window.kernel.w = 1;
  window.pad = (Extent){0, 0};
  return (Product){.window = window,
                   .channels = WINOGRAD_POINTS * product->channels,
                   .filters = WINOGRAD_POINTS * product->filters,
                   .groups = WINOGRAD_POINTS,
                   .weights = point_weights(arena, product),
                   .input = int_type(16)};
}
