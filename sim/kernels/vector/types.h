// Vectors of VECTOR_BYTES, and the operations on them that an instruction set must define.
#pragma once

#include "base/numbers.h"
#include "kernels/vector.h"

#include <string.h>

// For code whose arguments must become constants, or whose arrays must become registers. With the sanitizer's
// checks in every copy, that would take several times as long to compile.
#ifdef __SANITIZE_ADDRESS__
#define INLINE static inline
#define UNROLLED
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")
#endif

enum { WORDS = VECTOR_BYTES / 2, LANES = VECTOR_BYTES / 4, TABLE_ROW = 16 };

// Unsigned, so that C's operators wrap. The operations below read them as signed.
typedef uint8_t Octets __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t Words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t Lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t Longs __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t SignedLanes __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));

// As many lanes as a vector has words.
typedef struct {
  Lanes half[2];
} LanePair;

// Sums of byte products on their way to a lane.
typedef BYTE_SUMS ByteSums;

// Adds the four products of each lane's bytes; settle() gives the lane's total.
INLINE ByteSums dot_bytes(ByteSums sums, Lanes unsigned_bytes, Lanes signed_bytes);
INLINE Lanes settle(ByteSums sums);

// Adds the two products of each lane's words.
INLINE Lanes dot_words(Lanes sums, Lanes a, Lanes b);

// Lanes that hold a word of each, in the order that is quickest. in_order() undoes that order.
INLINE LanePair interleave(Words a, Words b);
INLINE LanePair in_order(LanePair interleaved);

INLINE Words saturate(LanePair lanes);
INLINE Words load_unsigned_bytes(const void *bytes);
INLINE Words load_signed_bytes(const void *bytes);
INLINE void store_low_bytes(void *bytes, Words words);
INLINE Lanes load_bytes_as_lanes(const int8_t *bytes);
INLINE Words min_words(Words a, Words b);
INLINE Words max_words(Words a, Words b);
INLINE Lanes magnitude(Lanes values);
INLINE Lanes with_sign_of(Lanes magnitudes, Lanes signs); // Where a sign is 0, so is the magnitude.
INLINE Lanes nearest_even(Floats values); // Exact within the range of a word, and past it outside.

// The whole products of the even lanes.
INLINE Longs multiply_even(Lanes a, Lanes b);
INLINE Lanes even_and_odd(Lanes even, Lanes odd);

// Of TABLE_ROW entries.
INLINE Octets look_up_row(const uint8_t *row, Octets columns);

// Takes one from each count whose level is above its value.
INLINE Words count_down_words(Words counts, Words levels, Words values);
INLINE Lanes count_down_lanes(Lanes counts, Lanes levels, Lanes values);

// Of SEARCH_WIDTH levels.
INLINE int count_above(const int32_t *levels, int32_t value);

INLINE Lanes load_lanes(const void *from) {
  Lanes lanes;
  memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

INLINE Words load_words(const void *from) { return (Words)load_lanes(from); }
INLINE LanePair load_pair(const int32_t *from) {
  return (LanePair){{load_lanes(from), load_lanes(from + LANES)}};
}

INLINE void store_lanes(void *to, Lanes lanes) { memcpy(to, &lanes, sizeof lanes); }
INLINE void store_words(void *to, Words words) { memcpy(to, &words, sizeof words); }
INLINE void store_pair(int32_t *to, LanePair pair) {
  store_lanes(to, pair.half[0]);
  store_lanes(to + LANES, pair.half[1]);
}

// The same four bytes in every lane.
INLINE Lanes broadcast(const void *from) {
  uint32_t lane = 0;
  memcpy(&lane, from, sizeof lane);
  return (Lanes){0} + lane;
}

INLINE Words all_words(int value) { return (Words){0} + (uint16_t)value; }

// From any storage of up to 32 bits. Values beyond a word saturate.
INLINE Words load_as_words(Storage storage, const void *values, int64_t index) {
  switch (storage) {
  case STORE_U8: return load_unsigned_bytes((const uint8_t *)values + index);
  case STORE_I8: return load_signed_bytes((const int8_t *)values + index);
  case STORE_I16: return load_words((const int16_t *)values + index);
  default: return saturate(load_pair((const int32_t *)values + index));
  }
}
