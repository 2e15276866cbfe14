// With only the first slots bounded, the design falls apart into groups of units that do not hold each other
// up. With none bounded all groups keep up, and with all bounded one does not. Bisection finds the slot in
// between.
#include "sizing/steps.h"

#include <string.h>

enum { WHOLE = 64 };   // Shares of growth are counted in parts of this.
enum { TRIFLE = 256 }; // One in so many of all bits is not worth a long trial.

typedef struct {
  int good, bad;    // So many slots can be bounded, and so many cannot,
  const bool *slow; // since then this group falls behind.
} Bracket;

// A copy of the depths in which all but the first `count` slots are unbounded.
static int *depths_of_first(Arena *arena, const Study *study, const int *depths, int count) {
  int *copy = unbounded_depths(arena, study->design);
  for (int i = 0; i < count; i++)
    copy[study->slots.items[i].stream] = depths[study->slots.items[i].stream];
  return copy;
}

static void narrow(Arena *arena, const Study *study, int scenario, const int *depths, Bracket *bracket) {
  const Design *design = study->design;
  const Slots slots = study->slots;
  int inside = 0, middle = bracket->good;
  for (int i = bracket->good; i < bracket->bad; i++)
    inside += stream_is_within(design, bracket->slow, slots.items[i].stream);
  for (int left = inside / 2; left > 0; middle++)
    left -= stream_is_within(design, bracket->slow, slots.items[middle].stream);
  if (inside == 1) {
    while (!stream_is_within(design, bracket->slow, slots.items[bracket->good].stream))
      bracket->good++;
    bracket->bad = bracket->good + 1;
    return;
  }
  const int *first = depths_of_first(arena, study, depths, middle);
  bool *seen = NEW_ARRAY(arena, bool, design->nodes.count);
  for (int i = middle - 1; i >= bracket->good; i--) {
    const Slot slot = slots.items[i];
    if (!stream_is_within(design, bracket->slow, slot.stream) || stream_is_within(design, seen, slot.stream))
      continue;
    const bool *group = excerpt_around(arena, design, &slot, first, design->layer_nodes);
    if (!study_keeps_up(study, scenario, group, first)) {
      *bracket = (Bracket){bracket->good, i + 1, group};
      return;
    }
    for (int node = 0; node < design->layer_nodes; node++)
      seen[node] |= group[node];
  }
  bracket->good = inside ? middle : bracket->bad;
}

int *grown(const Study *study, int first, int scenario, const int *depths, const int *ample) {
  const int most = first ? WHOLE : 16 * WHOLE; // Those before the first may be to blame after all.
  const Design *design = study->design;
  int *deeper = depths_copy(study->arena, design, depths);
  for (int64_t share = WHOLE / 32; share <= most; share *= share < WHOLE / 8 || share >= WHOLE ? 4 : 2) {
    for (int i = first; i < study->slots.count; i++) {
      const int stream = study->slots.items[i].stream;
      const int64_t had = depths[stream], lack = max64(0, ample[stream] - had),
                    depth = had + ceil_div(had * share, WHOLE) +
                            lack * min64(share, WHOLE) / WHOLE * min64(share, WHOLE) / WHOLE;
      deeper[stream] = legal_depth(design, (int)min64(depth, UNBOUNDED / 2));
    }
    if (study_keeps_up(study, scenario, NULL, deeper))
      return deeper;
  }
  return NULL;
}

// Raises the slot at which the design first falls behind, and sets `doubtful` to the first that may still be
// too shallow. False if it could not.
static bool raise_culprit(Arena *arena, const Study *study, int scenario, int *depths, int64_t until,
                          int *doubtful) {
  const Design *design = study->design;
  Bracket bracket = {0, study->slots.count,
                     memset(NEW_ARRAY(arena, bool, design->nodes.count), true, (size_t)design->nodes.count)};
  while (bracket.bad - bracket.good > 1 && *study->work < until)
    narrow(arena, study, scenario, depths, &bracket);
  if (bracket.bad - bracket.good != 1) {
    *doubtful = (int)max64(*doubtful, bracket.good);
    return false;
  }
  const int stream = study->slots.items[bracket.good].stream;
  *doubtful = bracket.good;
  Question question = {study,
                       stream,
                       scenario,
                       bracket.slow,
                       depths_of_first(arena, study, depths, bracket.good),
                       .slack = (int)(depths_bits(design, depths) / TRIFLE / stream_width(design, stream)),
                       .best = study_interval(study, scenario)};
  const int depth = answer(&question, depths[stream], depths[stream]); // The known failure is its first point.
  if (depth >= ample_depth(study->design, stream))
    return false;
  depths[stream] = depth > depths[stream] ? depth : legal_depth(design, depth + 1);
  return true;
}

int *repaired(const Study *study, int scenario, int *depths, const int *ample, int64_t until) {
  Arena *scratch = arena_child(study->arena);
  for (int doubtful = 0; !study_keeps_up(study, scenario, NULL, depths); arena_release(scratch))
    if (!raise_culprit(scratch, study, scenario, depths, until, &doubtful)) {
      int *deeper = doubtful ? grown(study, doubtful, scenario, depths, ample) : NULL;
      return deeper ? deeper : grown(study, 0, scenario, depths, ample);
    }
  return depths;
}
