// What a layer's weights prove about its sums, the method that this allows, and the weights laid out for it.
#pragma once

#include "kernels/vector.h"

typedef struct {
  Range sums;            // Before the accumulator wraps them.
  Range weights;         // Includes 0.
  const int32_t *totals; // [filters]: each filter's weights added up.
  bool may_wrap;
  int64_t run; // As in PackedWeights.
  SumMethod method;
  Staging staging;
} WeightSurvey;

// One weight for each filter, as it is multiplied.
void weights_read_row(const Product *product, int64_t row, int16_t *restrict words);

// Returns false if no vector method is exact for the layer.
bool weights_survey(Arena *arena, const Product *product, const VectorLoops *loops, WeightSurvey *survey);

// For operands that lie in lines of `line_pixels`.
PackedWeights weights_pack(Arena *arena, const Product *product, const WeightSurvey *survey,
                           int64_t line_pixels, const VectorLoops *loops);
