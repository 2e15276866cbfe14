// Tries shallower depths on the surroundings of a slot, and then on the whole design.
#include "sizing/steps.h"

typedef struct {
  const Study *study;
  int scenarios;
  int scenario; // The one in hand. One that objects stays in hand, since it is likely to do so again.
  int64_t until;
  int stream;
  const bool *around;
  int *depths;
} Trim;

static Outcome try_depth(void *context, int depth) {
  const Trim *trim = context;
  const Study *study = trim->study;
  trim->depths[trim->stream] = depth;
  double loss = *study->work < trim->until ? 0 : INFINITY;
  for (int whole = 0; whole < 2 && loss <= 0; whole++)
    loss = study_pace(study, trim->scenario, whole ? NULL : trim->around, trim->depths).interval -
           study_interval(study, trim->scenario);
  return (Outcome){loss, 0};
}

// Goes round the scenarios until all agree to one depth.
static int lowest_depth(Trim *trim, int had) {
  int depth = 0;
  for (int agreed = 0, guess = had - 1; agreed < trim->scenarios; guess = depth) {
    const int needed = least_depth((DepthSearch){try_depth, trim, depth, guess, had,
                                                 shallowest_fifo(trim->study->design), .effort = INT64_MAX});
    if (needed == had)
      return had;
    agreed = needed == depth ? agreed + 1 : 1;
    depth = needed;
    trim->scenario = (trim->scenario + 1) % trim->scenarios;
  }
  return depth;
}

// A branch that has lost a FIFO is quicker, and then the one beside it may need less. So this goes round again.
bool trim(const Study *study, int scenarios, int *depths, int64_t until) {
  const Design *design = study->design;
  Trim trim = {study, scenarios, .until = until};
  Arena *scratch = arena_child(study->arena);
  for (bool changed = true; changed;) {
    changed = false;
    const Slots used = slots_by_bits(study->arena, design, study->slots, depths);
    for (int i = 0; i < used.count && *study->work < until; i++, arena_release(scratch)) {
      const int stream = trim.stream = used.items[i].stream, had = depths[stream];
      trim.depths = depths_copy(scratch, design, depths);
      trim.around = excerpt_around(scratch, design, &used.items[i], depths, LOCAL_RADIUS);
      depths[stream] = lowest_depth(&trim, had);
      changed |= depths[stream] < had;
    }
  }
  return *study->work < until;
}

bool can_lose_most_bits(const Study *study, const int *depths) {
  enum { FRACTION = 4 };
  const Design *design = study->design;
  const Slots used = slots_by_bits(study->arena, design, study->slots, depths);
  const int64_t half = depths_bits(design, depths) / 2;
  int64_t bits[2] = {0}; // Those that are needed, and those that are not.
  Arena *scratch = arena_child(study->arena);
  for (int i = 0; i < used.count && bits[0] <= half && bits[1] <= half; i++, arena_release(scratch)) {
    const int stream = used.items[i].stream;
    int *fewer = depths_copy(scratch, design, depths);
    fewer[stream] = legal_depth(design, depths[stream] / FRACTION);
    const bool *around = excerpt_around(scratch, design, &used.items[i], depths, LOCAL_RADIUS);
    bits[study_keeps_up(study, 0, around, fewer)] += depths[stream] * stream_width(design, stream);
  }
  return bits[1] > half;
}
