// Element by element: inputs to operands, and sums to what the accumulator and the output hold.
#pragma once

#include "kernels/vector/types.h"

INLINE void stage_as(Staging staging, Storage from, const void *values, int64_t count, void *operands) {
  for (int64_t i = 0; i < count; i += WORDS) {
    Words words = load_as_words(from, values, i);
    if (staging.to_bit)
      words = (words + 1) >> 1;
    words += (uint16_t)staging.offset;
    if (staging.to == STORE_U8)
      store_low_bytes((uint8_t *)operands + i, words);
    else
      store_words((int16_t *)operands + i, words);
  }
}

static void stage(const Staging *staging, const void *values, int64_t count, void *operands) {
  if (staging->from == staging->to)
    memcpy(operands, values, (size_t)count * storage_bytes(staging->to));
  else if (staging->from == STORE_U8)
    stage_as(*staging, STORE_U8, values, count, operands);
  else
    stage_as(*staging, STORE_I8, values, count, operands);
}

// The compiler vectorises the rest.

static bool wrap(DataType accumulator, int32_t *sums, int64_t count) {
  const uint32_t low = (uint32_t)datatype_min(accumulator), mask = UINT32_MAX >> (32 - accumulator.bits);
  uint32_t lost = 0;
  for (int64_t i = 0; i < count; i++) {
    const uint32_t above_low = (uint32_t)sums[i] - low;
    lost |= above_low & ~mask;
    sums[i] = (int32_t)((above_low & mask) + low);
  }
  return lost != 0;
}

INLINE void store_as(Storage to, const int32_t *restrict sums, int64_t count, void *restrict output) {
  for (int64_t i = 0; i < count; i++)
    storage_set(to, output, i, sums[i]);
}

static void store(const int32_t *sums, int64_t count, Storage to, void *output) {
  WITH_CONSTANT_STORAGE(store_as, to, sums, count, output)
}
