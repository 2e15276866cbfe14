// The control of FINN's RTL MVAU and VVAU: a pipeline of DSP stages, then a queue of results.
#pragma once

#include "units/weight_loader.h"

enum { MAX_DSP_STAGES = 64 };

typedef struct {
  int32_t steps;       // Per sum: FINN's SF.
  int32_t replays;     // Passes over each input vector: an MVAU's NF, and 1 in a VVAU.
  int32_t slots;       // Of the store that keeps a vector for those.
  int32_t sums;        // Per frame and PE.
  int32_t stages;      // At least 1.
  int32_t first_cycle; // In which the weight streamer offers a word.
  bool weight_port;    // Weights come as a second input, through a buffer of two words.
  bool dsp48;
  // Of the development branch alone:
  int32_t room;      // Of the queue, in results.
  LoaderSize loader; // In place of the streamer.
} DspArray;

// In 0.10 all stages stand still while two results wait.
Control stalling_array_control(Arena *arena, DspArray array);

// In the development branch they never do, and a lock stops new steps while the output is refused.
Control locking_array_control(Arena *arena, DspArray array);
