// The operations of vector/types.h in AVX2. The build gives this file alone the compiler flag.
#ifdef __x86_64__

#include <immintrin.h>

#define LOOPS avx2_loops
#define VECTOR_BYTES 32
#define BYTE_SUMS Words
#define MAX_BYTE_SUMS INT16_MAX
#include "kernels/vector/loops.h"

INLINE ByteSums dot_bytes(ByteSums sums, Lanes unsigned_bytes, Lanes signed_bytes) {
  return sums + (Words)_mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
}

INLINE Lanes settle(ByteSums sums) { return (Lanes)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1)); }

INLINE Lanes dot_words(Lanes sums, Lanes a, Lanes b) {
  return sums + (Lanes)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE LanePair interleave(Words a, Words b) {
  return (LanePair){{(Lanes)_mm256_unpacklo_epi16((__m256i)a, (__m256i)b),
                     (Lanes)_mm256_unpackhi_epi16((__m256i)a, (__m256i)b)}};
}

INLINE LanePair in_order(LanePair interleaved) {
  const __m256i low = (__m256i)interleaved.half[0], high = (__m256i)interleaved.half[1];
  return (LanePair){
      {(Lanes)_mm256_permute2x128_si256(low, high, 0x20), (Lanes)_mm256_permute2x128_si256(low, high, 0x31)}};
}

INLINE Words saturate(LanePair lanes) {
  const __m256i packed = _mm256_packs_epi32((__m256i)lanes.half[0], (__m256i)lanes.half[1]);
  return (Words)_mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

INLINE Words load_unsigned_bytes(const void *bytes) {
  return (Words)_mm256_cvtepu8_epi16(_mm_loadu_si128(bytes));
}

INLINE Words load_signed_bytes(const void *bytes) {
  return (Words)_mm256_cvtepi8_epi16(_mm_loadu_si128(bytes));
}

INLINE void store_low_bytes(void *bytes, Words words) {
  const __m256i low = (__m256i)(words & UINT8_MAX);
  _mm_storeu_si128(bytes, _mm_packus_epi16(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}

INLINE Lanes load_bytes_as_lanes(const int8_t *bytes) {
  return (Lanes)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)bytes));
}

INLINE Words min_words(Words a, Words b) { return (Words)_mm256_min_epi16((__m256i)a, (__m256i)b); }
INLINE Words max_words(Words a, Words b) { return (Words)_mm256_max_epi16((__m256i)a, (__m256i)b); }
INLINE Lanes magnitude(Lanes values) { return (Lanes)_mm256_abs_epi32((__m256i)values); }

INLINE Lanes with_sign_of(Lanes magnitudes, Lanes signs) {
  return (Lanes)_mm256_sign_epi32((__m256i)magnitudes, (__m256i)signs);
}

INLINE Lanes nearest_even(Floats values) {
  return (Lanes)_mm256_cvtps_epi32(_mm256_min_ps((__m256)values, _mm256_set1_ps(INT16_MAX)));
}

INLINE Longs multiply_even(Lanes a, Lanes b) { return (Longs)_mm256_mul_epi32((__m256i)a, (__m256i)b); }

INLINE Lanes even_and_odd(Lanes even, Lanes odd) {
  return (Lanes)_mm256_blend_epi32((__m256i)even, (__m256i)odd, 0xaa);
}

INLINE Octets look_up_row(const uint8_t *row, Octets columns) {
  return (Octets)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)row)),
                                     (__m256i)columns);
}

INLINE Words count_down_words(Words counts, Words levels, Words values) {
  return counts + (Words)_mm256_cmpgt_epi16((__m256i)levels, (__m256i)values);
}

INLINE Lanes count_down_lanes(Lanes counts, Lanes levels, Lanes values) {
  return counts + (Lanes)_mm256_cmpgt_epi32((__m256i)levels, (__m256i)values);
}

INLINE int count_above(const int32_t *levels, int32_t value) {
  const __m256i values = _mm256_set1_epi32(value);
  const __m256i above = _mm256_packs_epi32(_mm256_cmpgt_epi32((__m256i)load_lanes(levels), values),
                                           _mm256_cmpgt_epi32((__m256i)load_lanes(levels + LANES), values));
  return __builtin_popcount((unsigned)_mm256_movemask_epi8(above)) / 2;
}

#endif
