// Instruction sets are chosen at run time, so one binary serves every processor.
#pragma once

// Each includes those before it. ISA_AVX512 means F, BW, VL, DQ and VNNI.
typedef enum { ISA_PLAIN, ISA_AVX2, ISA_AVX512 } Isa;

// The best that this processor has.
Isa isa_best(void);
