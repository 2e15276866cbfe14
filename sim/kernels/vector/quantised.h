// The arithmetic of net/quantised.h, a vector at a time. Every loop here ends in bytes.
#pragma once

#include "kernels/vector/factors.h"

typedef struct {
  Lanes left, multiplier, odd_multiplier, half, right;
} LaneScales;

INLINE LaneScales scales_at(const ScaleTable *table, int64_t column) {
  return (LaneScales){load_lanes(table->left + column), load_lanes(table->multipliers + column),
                      load_lanes(table->multipliers + column + 1), load_lanes(table->halves + column),
                      load_lanes(table->right + column)};
}

INLINE LaneScales scales_all(Scale scale) {
  const ScaleParts parts = scale_parts(scale);
  return (LaneScales){broadcast(&parts.left), broadcast(&scale.multiplier), broadcast(&scale.multiplier),
                      broadcast(&parts.half), broadcast(&parts.right)};
}

// fixed_multiply(). `odd` has the odd lanes' multipliers in its even lanes.
INLINE Lanes multiply_rounded(Lanes values, Lanes even, Lanes odd) {
  const uint64_t half = 1 << 30;
  const Longs of_even = multiply_even(values, even) + half,
              of_odd = multiply_even((Lanes)((Longs)values >> 32), odd) + half;
  return even_and_odd((Lanes)(of_even >> 31), (Lanes)(of_odd + of_odd));
}

// The second rounding works on the magnitude, which as an unsigned lane has room for the half.
INLINE Lanes scale_lanes(LaneScales scales, Lanes values) {
  const Lanes product = multiply_rounded(values << scales.left, scales.multiplier, scales.odd_multiplier);
  return with_sign_of((magnitude(product) + scales.half) >> scales.right, product);
}

// The high lane of a whole product has lost one bit more than fixed_multiply() drops, and the shift makes up
// for it. What takes a negative half away from zero is the value's own sign bit, which is worth 2^31 there.
INLINE Lanes scale_small(LaneScales scales, Lanes even, Lanes odd, bool rectified) {
  const uint64_t half = 1 << 30, sign = rectified ? 0 : (uint64_t)1 << 31;
  const Longs of_even = multiply_even(even, scales.multiplier) + (half - ((Longs)even & sign)),
              of_odd = multiply_even(odd, scales.odd_multiplier) + (half - ((Longs)odd & sign));
  const Lanes high = even_and_odd((Lanes)(of_even >> 32), (Lanes)of_odd);
  return (Lanes)((SignedLanes)(high + scales.half) >> (SignedLanes)scales.right);
}

INLINE Lanes scale_by(ScaleMethod method, const ScaleTable *table, int64_t column, const int32_t *sums) {
  if (method == SCALE_SHIFT)
    return (Lanes)((SignedLanes)load_lanes(sums) >> table->shift);
  if (method == SCALE_FACTORS)
    return nearest_even(__builtin_convertvector((SignedLanes)load_lanes(sums), Floats) *
                        (Floats)load_lanes(table->factors + column));
  const LaneScales scales = scales_at(table, column);
  return method == SCALE_ANY
             ? scale_lanes(scales, load_lanes(sums))
             : scale_small(scales, load_lanes(sums), load_lanes(sums + 1), method == SCALE_RECTIFIED);
}

typedef struct {
  Words zero_point, low, high; // The bounds are those before the zero point is added.
} WordBounds;

INLINE WordBounds word_bounds(Bounds bounds) {
  return (WordBounds){all_words(bounds.zero_point), all_words(bounds.low - bounds.zero_point),
                      all_words(bounds.high - bounds.zero_point)};
}

INLINE void store_bounded(WordBounds bounds, Words values, int64_t room, void *output) {
  const Words bounded = min_words(max_words(values, bounds.low), bounds.high) + bounds.zero_point;
  if (__builtin_expect(room >= WORDS, true)) {
    store_low_bytes(output, bounded);
  } else {
    uint8_t last[WORDS];
    store_low_bytes(last, bounded);
    memcpy(output, last, (size_t)room);
  }
}

INLINE void scale_sums_by(ScaleMethod method, ScaleTable table, const int32_t *sums, int64_t count,
                          uint8_t *output) {
  const WordBounds limits = word_bounds(table.bounds);
  const int64_t advance = WORDS % table.channels;
  for (int64_t i = 0, column = 0; i < count; i += WORDS) {
    const LanePair scaled = {{scale_by(method, &table, column, sums + i),
                              scale_by(method, &table, column + LANES, sums + i + LANES)}};
    store_bounded(limits, saturate(scaled), count - i, output + i);
    column += advance;
    column -= column < table.channels ? 0 : table.channels;
  }
}

static void scale_sums(const ScaleTable *table, const int32_t *sums, int64_t count, uint8_t *output) {
  switch (table->method) {
  case SCALE_ANY: scale_sums_by(SCALE_ANY, *table, sums, count, output); break;
  case SCALE_FACTORS: scale_sums_by(SCALE_FACTORS, *table, sums, count, output); break;
  case SCALE_SHIFT: scale_sums_by(SCALE_SHIFT, *table, sums, count, output); break;
  case SCALE_SMALL: scale_sums_by(SCALE_SMALL, *table, sums, count, output); break;
  case SCALE_RECTIFIED: scale_sums_by(SCALE_RECTIFIED, *table, sums, count, output); break;
  }
}

INLINE Lanes binary_lanes(BinaryKind kind, const LaneScales *scales, Lanes a, Lanes b) {
  if (kind == BINARY_MULTIPLY)
    return scale_lanes(scales[0], a * b);
  const Lanes is_negative = (Lanes)((SignedLanes)a < 0);
  if (kind == BINARY_PRELU)
    return scale_lanes(scales[0], a & ~is_negative) + scale_lanes(scales[1], a * b & is_negative);
  const int shift = kind == BINARY_SQUARED_DIFFERENCE ? BINARY_SQUARE_SHIFT : BINARY_ADD_SHIFT;
  a = scale_lanes(scales[0], a << shift);
  b = scale_lanes(scales[1], b << shift);
  return scale_lanes(scales[2], kind == BINARY_ADD             ? a + b
                                : kind == BINARY_SUBTRACT      ? a - b
                                : kind == BINARY_SUBTRACT_FROM ? b - a
                                                               : (a - b) * (a - b));
}

INLINE Lanes centred_lanes(ByteRun run, int64_t index, uint32_t mask, int32_t zero_point) {
  const Lanes values =
      run.repeats ? (Lanes){0} + (uint32_t)run.values[0] : load_bytes_as_lanes(run.values + index);
  return (values & mask) - (uint32_t)zero_point;
}

INLINE void binary_as(BinaryKind kind, Binary binary, ByteRun a, ByteRun b, int64_t count, int8_t *output) {
  const LaneScales scales[] = {scales_all(binary.scales[0]), scales_all(binary.scales[1]),
                               scales_all(binary.scales[2])};
  const WordBounds limits = word_bounds(binary.bounds);
  const uint32_t mask = binary.of_unsigned ? UINT8_MAX : UINT32_MAX;
  for (int64_t i = 0; i < count; i += WORDS) {
    LanePair scaled;
    UNROLLED for (int64_t half = 0; half < 2; half++) {
      scaled.half[half] =
          binary_lanes(kind, scales, centred_lanes(a, i + half * LANES, mask, binary.zero_points[0]),
                       centred_lanes(b, i + half * LANES, mask, binary.zero_points[1]));
    }
    store_bounded(limits, saturate(scaled), count - i, output + i);
  }
}

static void binary_bytes(const Binary *binary, ByteRun a, ByteRun b, int64_t count, int8_t *output) {
  switch (binary->kind) {
  case BINARY_ADD: binary_as(BINARY_ADD, *binary, a, b, count, output); break;
  case BINARY_MULTIPLY: binary_as(BINARY_MULTIPLY, *binary, a, b, count, output); break;
  case BINARY_SUBTRACT: binary_as(BINARY_SUBTRACT, *binary, a, b, count, output); break;
  case BINARY_SUBTRACT_FROM: binary_as(BINARY_SUBTRACT_FROM, *binary, a, b, count, output); break;
  case BINARY_SQUARED_DIFFERENCE: binary_as(BINARY_SQUARED_DIFFERENCE, *binary, a, b, count, output); break;
  default: binary_as(BINARY_PRELU, *binary, a, b, count, output); break;
  }
}

static void patch_maximum(const Patch *patch, Bounds bounds, int8_t *output) {
  const Patch local = *patch;
  const WordBounds limits = word_bounds(bounds);
  const Words mask = all_words(local.is_unsigned ? UINT8_MAX : -1);
  for (int64_t first = 0; first < local.channels; first += WORDS) {
    Words greatest = all_words(INT8_MIN);
    for (int64_t y = 0; y < local.size.h; y++)
      for (int64_t x = 0; x < local.size.w; x++)
        greatest = max_words(greatest, load_signed_bytes(patch_pixel(&local, y, x) + first) & mask);
    store_bounded(limits, greatest, local.channels - first, output + first);
  }
}

static void patch_sums(const Patch *patch, int32_t *sums) {
  const Patch local = *patch;
  const uint32_t mask = local.is_unsigned ? UINT8_MAX : UINT32_MAX;
  for (int64_t first = 0; first < local.channels; first += LANES) {
    Lanes total = {0};
    for (int64_t y = 0; y < local.size.h; y++)
      for (int64_t x = 0; x < local.size.w; x++)
        total += load_bytes_as_lanes(patch_pixel(&local, y, x) + first) & mask;
    store_lanes(sums + first, total);
  }
}

// A shuffle looks up 16 entries, so the table is taken a row at a time.
static int64_t look_up(const uint8_t *table, const uint8_t *input, int64_t count, uint8_t *output) {
  int64_t done = 0;
  for (; done + VECTOR_BYTES <= count; done += VECTOR_BYTES) {
    const Octets values = (Octets)load_lanes(input + done), columns = values % TABLE_ROW;
    Octets found = {0}, row_start = values - columns;
    for (int row = 0; row < TABLE_ENTRIES; row += TABLE_ROW, row_start -= TABLE_ROW)
      found |= look_up_row(table + row, columns) & (Octets)(row_start == 0);
    store_lanes(output + done, (Lanes)found);
  }
  return done;
}
