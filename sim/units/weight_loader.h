// The loader of an MVAU whose weights are a second input. It writes a matrix into one of two banks while its
// reader goes through the other, and hands words on through three stages. README.md has the rules.
#pragma once

#include "units/control.h"

enum {
  LOADER_BEAT,  // Of a group of SIMD rows.
  LOADER_GROUP, // Of the matrix that is being written.
  LOADER_WORD,
  LOADER_VECTOR,
  LOADER_LEAD, // Groups of the unfinished matrix that have come, less the words read from it.
  LOADER_COUNTERS
};

typedef struct {
  int32_t group_beats, groups;
  int32_t words;   // Of a matrix, one for each step.
  int32_t vectors; // That share a matrix. 0: there is no loader.
} LoaderSize;

typedef struct {
  uint8_t complete; // Whole matrices that the reader has not finished.
  uint8_t stages;   // Bit n: stage n + 1 holds a word.
  bool waiting;     // The writer has no free bank.
} Loader;

static inline bool loader_has_word(const Loader *loader) { return loader->stages & 4; }

// One edge, on which a beat may come in and the stages may advance.
void loader_clock(Loader *loader, const LoaderSize *size, Counter *counters, bool takes, bool advances);

// A control with two inputs, of which the second is fed through a loader.
Control control_behind_loader(Arena *arena, Control inner, LoaderSize size);
