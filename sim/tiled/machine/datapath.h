// What instructions do to data: the five SRAMs, the array and the ALU. It knows no time. cppsim has it run
// whole instructions, and rtlsim one beat or one step at a time.
#pragma once

#include "base/words.h"
#include "kernels/isa.h"
#include "tiled/machine/instruction.h"

typedef struct {
  const TiledCore *core;
  Isa isa;
  uint8_t *dram, *srams[SRAM_KINDS];
  int64_t *inputs, *weights, *sums, *operands; // An entry's lanes, while a step works on them.
  bool wrapped;                                // A formula has found a sum too large for its layer.
} TiledData;

static inline uint8_t *data_entry(const TiledData *data, SramKind buffer, int64_t entry) {
  return data->srams[buffer] + entry * data->core->entry_bytes[buffer];
}

// The SRAMs start as zeros, and have room for so many entries.
TiledData data_new(Arena *arena, const TiledCore *core, const int64_t entries[SRAM_KINDS], uint8_t *dram,
                   Isa isa);

// How an entry holds its lanes: [frame][channel], or for weights [output][input].
WordFormat entry_format(const TiledCore *core, SramKind buffer, LaneKind kind);

// Writes the border of a LOAD.
void data_pad(TiledData *data, const Instruction *instruction);

// Moves the rows of a LOAD or a STORE.
void data_copy(TiledData *data, const Instruction *instruction);

// Takes the next steps of a GEMM or an ALU instruction, and leaves the last one's entries in `entries`.
void data_step(TiledData *data, const Instruction *instruction, Stepping *at, int64_t count,
               int64_t entries[INDICES]);

// The same in AVX2 for VTA's usual array, in usual_array.c. Returns false, having done nothing, if the
// instruction is none for it.
bool usual_array_steps(TiledData *data, const Instruction *instruction, Stepping *at, int64_t count,
                       int64_t entries[INDICES]);
