#include "draw.h"

#include "base/numbers.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PATTERN = 0xa5 };

extern const VectorLoops emulated_avx512_loops;

Paths paths_here(void) {
  Paths paths = {0};
  for (Isa isa = ISA_PLAIN; isa <= isa_best(); isa++)
    paths.items[paths.count++] = (Path){(const char *[]){"plain", "avx2", "avx512"}[isa], vector_loops(isa)};
#ifdef __x86_64__
  paths.items[paths.count++] = (Path){"emulated avx512", &emulated_avx512_loops};
#endif
  return paths;
}

Extent draw_extent(Random *random, int low, int high) {
  const int h = draw_int(random, low, high);
  return (Extent){h, draw_int(random, low, high)};
}

DataType draw_type(Random *random) {
  if (one_in(random, 8))
    return datatype_parse(one_in(random, 2) ? "BIPOLAR" : "TERNARY");
  static const int widths[] = {1, 2, 3, 4, 4, 4, 5, 6, 7, 8, 8, 8, 8, 9, 12, 15, 16, 25, 32, 64};
  const int bits = widths[draw_int(random, 0, COUNT_OF(widths) - 1)];
  return one_in(random, 2) ? int_type(bits) : uint_type(bits == 64 ? 63 : bits);
}

void *draw_values(Arena *arena, Random *random, DataType type, int64_t count) {
  void *values = values_new(arena, type, count);
  values_randomise(random, type, values, count);
  const int style = draw_int(random, 0, 5);
  for (int64_t i = 0; i < count && style < 3; i++) {
    const bool is_low = style == 2 ? one_in(random, 2) : style == 0;
    storage_set(storage_of(type), values, i, is_low ? datatype_min(type) : datatype_max(type));
  }
  return values;
}

static int ascending(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

Thresholds draw_thresholds(Arena *arena, Random *random, int channels, const int64_t *samples, int64_t count) {
  static const int usual_steps[] = {1, 1, 2, 3, 3, 7, 15, 15, 15, 15, 16, 63, 64, 127, 128, 255, 256};
  static const int64_t limits[] = {INT64_MIN, INT32_MIN, INT16_MIN, INT16_MAX, (1 << 24) + 1, INT32_MAX};
  const int steps = usual_steps[draw_int(random, 0, COUNT_OF(usual_steps) - 1)];
  const int rows = one_in(random, 4) ? 1 : channels;
  const bool has_limits = one_in(random, 3);
  int64_t *levels = NEW_ARRAY(arena, int64_t, rows * steps);
  Range range = {0, 0};
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t step = 0; step < steps; step++) {
      const int64_t near = has_limits && one_in(random, 4)
                               ? limits[draw_int(random, 0, COUNT_OF(limits) - 1)]
                               : samples[random_between(random, 0, count / channels - 1) * channels + row];
      const int64_t level = (int64_t)((uint64_t)near + (uint64_t)draw_int(random, -1, 1));
      levels[row * steps + step] = level;
      range = (Range){min64(range.low, level), max64(range.high, level)};
    }
    qsort(levels + row * steps, (size_t)steps, sizeof *levels, ascending);
  }
  Tensor *tensor =
      tensor_new_constant(arena, "levels", (Shape){2, {rows, steps}}, datatype_covering(range.low, range.high));
  for (int i = 0; i < rows * steps; i++)
    storage_set(storage_of(tensor->type), tensor->values, i, levels[i]);
  const int offsets[] = {0, 0, -1, -(steps + 1) / 2, draw_int(random, -70000, 70000)};
  return (Thresholds){tensor, .offset = offsets[draw_int(random, 0, COUNT_OF(offsets) - 1)]};
}

Scale draw_scale(Random *random, int exponent, bool is_wild) {
  static const int32_t extremes[] = {0, 1, -1, INT32_MAX, -INT32_MAX, -(1 << 30)};
  if (is_wild) {
    const int32_t multiplier = one_in(random, 100) ? INT32_MIN
                               : one_in(random, 2) ? extremes[draw_int(random, 0, COUNT_OF(extremes) - 1)]
                                                   : (int32_t)random_bits(random);
    return (Scale){multiplier, draw_int(random, -31, 31), 0};
  }
  const int32_t multiplier = one_in(random, 2) ? 1 << 30 : draw_int(random, 1 << 30, INT32_MAX);
  return (Scale){one_in(random, 30) ? 0 : multiplier, (int)max64(-31, exponent + draw_int(random, -1, 1)), 0};
}

Bounds draw_bounds(Random *random, DataType type) {
  const int low = (int)datatype_min(type), high = (int)datatype_max(type), style = draw_int(random, 0, 3);
  Bounds bounds = {draw_int(random, low, high), low, high};
  if (style == 0) {
    bounds.low = bounds.zero_point;
  } else if (style == 1) {
    bounds.low = draw_int(random, low, high);
    bounds.high = draw_int(random, bounds.low, high);
  }
  return bounds;
}

int64_t naive_wrap(DataType type, uint64_t value) {
  const __int128 modulus = (__int128)1 << type.bits, rest = value % modulus;
  if (type.kind == TYPE_BIPOLAR)
    return rest ? 1 : -1;
  return (int64_t)(type.kind != TYPE_UINT && rest >= modulus / 2 ? rest - modulus : rest);
}

int64_t naive_threshold(const Thresholds *thresholds, int channel, int64_t value, DataType output) {
  const Tensor *levels = thresholds->levels;
  const Storage storage = storage_of(levels->type);
  const int64_t steps = levels->shape.dims[1], row = channel % levels->shape.dims[0];
  int64_t result = thresholds->offset;
  for (int64_t step = 0; step < steps; step++)
    result += storage_get(storage, levels->values, row * steps + step) <= value;
  return naive_wrap(output, (uint64_t)result);
}

void *output_new(Arena *arena, DataType type, int64_t count) {
  const size_t bytes = (size_t)count * storage_bytes(storage_of(type)) + VALUES_SLACK_BYTES;
  return memset(values_new(arena, type, count), PATTERN, bytes);
}

void assert_output(DataType type, const void *output, const int64_t *expected, int64_t count, Path path,
                   int seed) {
  const Storage storage = storage_of(type);
  for (int64_t i = 0; i < count; i++)
    if (storage_get(storage, output, i) != expected[i])
      cr_assert_fail("%s, seed %d: value %" PRId64 " is %" PRId64 ", not %" PRId64, path.name, seed, i,
                     storage_get(storage, output, i), expected[i]);
  const uint8_t *after = (const uint8_t *)output + (size_t)count * storage_bytes(storage);
  for (int i = 0; i < VALUES_SLACK_BYTES; i++)
    if (after[i] != PATTERN)
      cr_assert_fail("%s, seed %d: wrote past the output", path.name, seed);
}
