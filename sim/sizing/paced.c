// Sizes all FIFOs in one run. If they are unbounded and the source is no faster than it has to be, each
// holds about what the design's bursts and branches make it hold, and that much is enough.
#include "sizing/steps.h"

enum { LEAST_PERIOD = 16, LONGEST_PERIOD = 4096 };

// A stall pattern that offers the longest input's beats evenly, and just in time.
static const char *even_pattern(Arena *arena, const Design *design, double interval) {
  int64_t beats = 1;
  for (int i = 0; i < design->entries.count; i++)
    beats = max64(beats, design->streams.items[design->entries.items[i]].beats);
  const int64_t ones = ceil_div(LEAST_PERIOD * beats, (int64_t)interval),
                period = clamp64((int64_t)(interval * (double)ones / (double)beats), ones, LONGEST_PERIOD);
  char *pattern = NEW_ARRAY(arena, char, period + 1);
  for (int64_t cycle = 0; cycle < period; cycle++)
    pattern[cycle] = cycle * ones % period < ones ? '1' : '0';
  return pattern;
}

int *paced_depths(const Study *study) {
  const Design *design = study->design;
  Setup setup = design->setup;
  setup.source_valid = even_pattern(study->run, design, study_interval(study, 0));
  int *depths = unbounded_depths(study->arena, design);
  int *buffered = unbounded_depths(study->run, design); // A source that is held up would miss its turns.
  for (int i = 0; i < design->entries.count; i++)
    buffered[design->entries.items[i]] = UNBOUNDED;
  const Variant paced =
      variant_of(study->run, design_with_setup(study->run, design, setup), (Changes){.depths = buffered});
  const Timing *timing = NULL;
  pace_of(study->run, paced.design, study_interval(study, 0), THOROUGH, &timing, study->progress);
  for (int node = 0; node < paced.design->layer_nodes; node++) {
    const int stream = paced.origin[paced.design->nodes.items[node].inputs.items[0]];
    if (stream_is_inner(design, stream) && node != paced.node_of[design->streams.items[stream].consumer])
      depths[stream] = legal_depth(design, timing->nodes[node].peaks[0] + 1);
  }
  *study->work += timing->work;
  arena_release(study->run);
  return depths;
}
