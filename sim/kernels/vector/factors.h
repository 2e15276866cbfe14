// Binary operations that rescale by factors in binary32. The compiler vectorises these loops.
#pragma once

#include "kernels/vector/types.h"

INLINE void factor_binary_as(BinaryKind kind, const Binary *given, ByteRun a, ByteRun b, int64_t count,
                             int8_t *restrict output) {
  Binary binary = *given;
  binary.kind = kind;
  const int flip = binary.of_unsigned ? 0 : 0x80;
  const uint8_t *first = (const uint8_t *)a.values, *second = (const uint8_t *)b.values;
  if (!a.repeats && !b.repeats)
    for (int64_t i = 0; i < count; i++)
      output[i] = (int8_t)binary_by_factors(&binary, (first[i] ^ flip) - flip, (second[i] ^ flip) - flip);
  else if (!a.repeats)
    for (int64_t i = 0; i < count; i++)
      output[i] = (int8_t)binary_by_factors(&binary, (first[i] ^ flip) - flip, (*second ^ flip) - flip);
  else
    for (int64_t i = 0; i < count; i++)
      output[i] =
          (int8_t)binary_by_factors(&binary, (*first ^ flip) - flip, (second[b.repeats ? 0 : i] ^ flip) - flip);
}

static void factor_binary(const Binary *binary, ByteRun a, ByteRun b, int64_t count, int8_t *output) {
  if (binary->kind == BINARY_ADD)
    factor_binary_as(BINARY_ADD, binary, a, b, count, output);
  else
    factor_binary_as(BINARY_MULTIPLY, binary, a, b, count, output);
}
