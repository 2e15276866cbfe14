// The AVX-512 loops, compiled over SIMDe's portable versions of the instructions, so that any processor tests
// them.
#ifdef __x86_64__

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <string.h>

// What SIMDe 0.7 lacks.
#undef _mm512_cvtepu8_epi16
#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtps_epi32
#undef _mm512_cmpgt_epi16_mask
// NOLINTBEGIN(bugprone-reserved-identifier)
#define _mm512_cvtepu8_epi16(bytes) _mm512_and_si512(_mm512_cvtepi8_epi16(bytes), _mm512_set1_epi16(UINT8_MAX))
#define _mm512_cvtepi8_epi32 widened
#define _mm512_cvtps_epi32 rounded
#define _mm512_cmpgt_epi16_mask(a, b) (~_mm512_cmpge_epi16_mask(b, a))
// NOLINTEND(bugprone-reserved-identifier)

static __m512i widened(__m128i bytes) {
  return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_cvtepi8_epi32(bytes)),
                            _mm256_cvtepi8_epi32(_mm_srli_si128(bytes, 8)), 1);
}

static __m512i rounded(__m512 floats) {
  __m256 halves[2];
  memcpy(halves, &floats, sizeof halves);
  return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_cvtps_epi32(halves[0])),
                            _mm256_cvtps_epi32(halves[1]), 1);
}

#define LOOPS emulated_avx512_loops
#include "kernels/avx512.c" // NOLINT(bugprone-suspicious-include)

#endif
