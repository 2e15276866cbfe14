// The operations of vector/types.h in AVX-512 with VNNI. The build gives this file alone the compiler flags.
#ifdef __x86_64__

// The tests compile this file again under another name, over an emulation of the instructions.
#ifndef LOOPS
#include <immintrin.h>
#define LOOPS avx512_loops
#endif

#define VECTOR_BYTES 64
#define BYTE_SUMS Lanes
#define MAX_BYTE_SUMS INT64_MAX // They wrap as the lane does, which leaves a total that fits exact.
#include "kernels/vector/loops.h"

INLINE ByteSums dot_bytes(ByteSums sums, Lanes unsigned_bytes, Lanes signed_bytes) {
  return (Lanes)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)unsigned_bytes, (__m512i)signed_bytes);
}

INLINE Lanes settle(ByteSums sums) { return sums; }

INLINE Lanes dot_words(Lanes sums, Lanes a, Lanes b) {
  return (Lanes)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

INLINE LanePair interleave(Words a, Words b) {
  return (LanePair){{(Lanes)_mm512_unpacklo_epi16((__m512i)a, (__m512i)b),
                     (Lanes)_mm512_unpackhi_epi16((__m512i)a, (__m512i)b)}};
}

INLINE LanePair in_order(LanePair interleaved) {
  const __m512i low = (__m512i)interleaved.half[0], high = (__m512i)interleaved.half[1];
  return (LanePair){
      {(Lanes)_mm512_permutex2var_epi64(low, _mm512_set_epi64(11, 10, 3, 2, 9, 8, 1, 0), high),
       (Lanes)_mm512_permutex2var_epi64(low, _mm512_set_epi64(15, 14, 7, 6, 13, 12, 5, 4), high)}};
}

INLINE Words saturate(LanePair lanes) {
  const __m512i packed = _mm512_packs_epi32((__m512i)lanes.half[0], (__m512i)lanes.half[1]);
  return (Words)_mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), packed);
}

INLINE Words load_unsigned_bytes(const void *bytes) {
  return (Words)_mm512_cvtepu8_epi16(_mm256_loadu_si256(bytes));
}

INLINE Words load_signed_bytes(const void *bytes) {
  return (Words)_mm512_cvtepi8_epi16(_mm256_loadu_si256(bytes));
}

INLINE void store_low_bytes(void *bytes, Words words) {
  _mm256_storeu_si256(bytes, _mm512_cvtepi16_epi8((__m512i)words));
}

INLINE Lanes load_bytes_as_lanes(const int8_t *bytes) {
  return (Lanes)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)bytes));
}

INLINE Words min_words(Words a, Words b) { return (Words)_mm512_min_epi16((__m512i)a, (__m512i)b); }
INLINE Words max_words(Words a, Words b) { return (Words)_mm512_max_epi16((__m512i)a, (__m512i)b); }
INLINE Lanes magnitude(Lanes values) { return (Lanes)_mm512_abs_epi32((__m512i)values); }

INLINE Lanes with_sign_of(Lanes magnitudes, Lanes signs) {
  const __m512i zero = _mm512_setzero_si512();
  return (Lanes)_mm512_mask_sub_epi32((__m512i)magnitudes, _mm512_cmpgt_epi32_mask(zero, (__m512i)signs), zero,
                                      (__m512i)magnitudes);
}

INLINE Lanes nearest_even(Floats values) {
  return (Lanes)_mm512_cvtps_epi32(_mm512_min_ps((__m512)values, _mm512_set1_ps(INT16_MAX)));
}

INLINE Longs multiply_even(Lanes a, Lanes b) { return (Longs)_mm512_mul_epi32((__m512i)a, (__m512i)b); }

INLINE Lanes even_and_odd(Lanes even, Lanes odd) {
  return (Lanes)_mm512_mask_blend_epi32(0xaaaa, (__m512i)even, (__m512i)odd);
}

INLINE Octets look_up_row(const uint8_t *row, Octets columns) {
  return (Octets)_mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)row)),
                                     (__m512i)columns);
}

INLINE Words count_down_words(Words counts, Words levels, Words values) {
  const uint32_t above = _mm512_cmpgt_epi16_mask((__m512i)levels, (__m512i)values);
  return (Words)_mm512_mask_add_epi16((__m512i)counts, above, (__m512i)counts, _mm512_set1_epi16(-1));
}

INLINE Lanes count_down_lanes(Lanes counts, Lanes levels, Lanes values) {
  const uint16_t above = _mm512_cmpgt_epi32_mask((__m512i)levels, (__m512i)values);
  return (Lanes)_mm512_mask_add_epi32((__m512i)counts, above, (__m512i)counts, _mm512_set1_epi32(-1));
}

INLINE int count_above(const int32_t *levels, int32_t value) {
  return __builtin_popcount(_mm512_cmpgt_epi32_mask((__m512i)load_lanes(levels), _mm512_set1_epi32(value)));
}

#endif
