// Lays a requantiser out for the vector loops.
#pragma once

#include "kernels/vector.h"

// NULL if they do not cover it.
const ScaleTable *scale_table(Arena *arena, const Requantiser *requantiser, int channels, DataType output,
                              const VectorLoops *loops);
