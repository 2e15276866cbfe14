// Lays thresholds out for the vector loops.
#pragma once

#include "kernels/vector.h"

// All input values lie in `range`. NULL if there are no loops, or they do not cover these thresholds.
const LevelTable *level_table(Arena *arena, const Thresholds *thresholds, int channels, Storage input,
                              Range range, DataType output, const VectorLoops *loops);
