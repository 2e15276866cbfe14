// The steps of VTA's usual array, 1 x 16 x 16 with int8 operands and int32 sums, in AVX2. datapath.c has the
// definition, which serves every other board, processor and instruction.
#include "tiled/machine/datapath.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum { BLOCK = 16 };

// Each of the sixteen products, added in pairs.
AVX2 static inline __m256i products(const __m128i *weights, __m256i inputs) {
  return _mm256_madd_epi16(_mm256_cvtepi8_epi16(_mm_load_si128(weights)), inputs);
}

// The sums of the two halves of a and of b, interleaved. Shuffles and additions are quicker than horizontal
// ones.
AVX2 static inline __m256i fold(__m256i a, __m256i b) {
  return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
}

AVX2 static inline __m256i eight_dot_products(const __m128i *weights, __m256i inputs) {
  __m256i fours[2];
  for (int i = 0; i < 2; i++, weights += 4)
    fours[i] = fold(fold(products(weights, inputs), products(weights + 2, inputs)),
                    fold(products(weights + 1, inputs), products(weights + 3, inputs)));
  return _mm256_add_epi32(_mm256_permute2x128_si256(fours[0], fours[1], 0x21),
                          _mm256_blend_epi32(fours[0], fours[1], 0xf0));
}

AVX2 static inline __m128i low_bytes(const __m256i sums[2]) {
  const __m256i byte = _mm256_set1_epi32(0xff);
  const __m256i words = _mm256_permute4x64_epi64(
      _mm256_packus_epi32(_mm256_and_si256(sums[0], byte), _mm256_and_si256(sums[1], byte)), 0xd8);
  return _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
}

AVX2 static inline __m256i alu(const Loops *loops, __m256i a, __m256i b) {
  switch (loops->function) {
  case ALU_MINIMUM: return _mm256_min_epi32(a, b);
  case ALU_MAXIMUM: return _mm256_max_epi32(a, b);
  case ALU_ADD: return _mm256_add_epi32(a, b);
  default: return _mm256_srav_epi32(a, b);
  }
}

AVX2 static void take_steps(TiledData *data, const Instruction *given, Stepping *stepping, int64_t count,
                            int64_t last[INDICES]) {
  // Copies that no store to an SRAM can change, so that the compiler keeps them in registers.
  const Instruction instruction = *given;
  const TiledCore core = *data->core;
  const TiledData srams = *data;
  Stepping at = *stepping;
  int64_t entries[INDICES] = {0};
  for (; count > 0; count--) {
    stepping_next(&at, &core, &instruction, srams.srams[SRAM_MICRO_OP], entries);
    __m256i *const all_sums = (__m256i *)srams.srams[SRAM_ACCUMULATOR];
    __m256i *const sums = all_sums + 2 * entries[INDEX_DESTINATION];
    __m256i results[2];
    if (instruction.opcode == OPCODE_GEMM) {
      const __m128i *weights = (const __m128i *)srams.srams[SRAM_WEIGHT] + BLOCK * entries[INDEX_WEIGHT];
      const __m256i inputs =
          _mm256_cvtepi8_epi16(((const __m128i *)srams.srams[SRAM_INPUT])[entries[INDEX_SOURCE]]);
      for (int64_t half = 0; half < 2; half++)
        results[half] = _mm256_add_epi32(sums[half], eight_dot_products(weights + 8 * half, inputs));
    } else {
      const __m256i *source = all_sums + 2 * entries[INDEX_SOURCE], *first = core.chisel ? source : sums;
      const Loops *loops = &instruction.loops;
      for (int half = 0; half < 2; half++)
        results[half] = loops->uses_immediate ? alu(loops, first[half], _mm256_set1_epi32(loops->immediate))
                                              : alu(loops, sums[half], source[half]);
    }
    sums[0] = results[0];
    sums[1] = results[1];
    ((__m128i *)srams.srams[SRAM_OUTPUT])[entries[INDEX_DESTINATION]] = low_bytes(results);
  }
  *stepping = at;
  memcpy(last, entries, sizeof entries);
}

bool usual_array_steps(TiledData *data, const Instruction *instruction, Stepping *at, int64_t count,
                       int64_t entries[INDICES]) {
  const TiledCore *core = data->core;
  const Loops *loops = &instruction->loops;
  const bool usual = core->batch == 1 && core->block_in == BLOCK && core->block_out == BLOCK &&
                     core->board->input_bits == 8 && core->board->weight_bits == 8 &&
                     core->board->accumulator_bits == 32;
  const bool shifts_right = loops->function == ALU_SHIFT && loops->immediate >= 0 && loops->immediate < 16;
  const bool simple = instruction->opcode == OPCODE_GEMM
                          ? !loops->clears
                          : loops->function < ALU_SHIFT || (loops->uses_immediate && shifts_right);
  if (data->isa < ISA_AVX2 || !usual || !simple || instruction->extension)
    return false;
  take_steps(data, instruction, at, count, entries);
  return true;
}

#else

bool usual_array_steps(TiledData *data, const Instruction *instruction, Stepping *at, int64_t count,
                       int64_t entries[INDICES]) {
  (void)data, (void)instruction, (void)at, (void)count, (void)entries;
  return false;
}

#endif
