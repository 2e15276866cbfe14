#include "kernels/isa.h"

Isa isa_best(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vnni"))
    return ISA_AVX512;
  if (__builtin_cpu_supports("avx2"))
    return ISA_AVX2;
#endif
  return ISA_PLAIN;
}
