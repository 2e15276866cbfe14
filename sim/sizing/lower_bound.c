// Storage can move between neighbouring streams, so a single stream seldom needs any. But if a group of streams
// is too slow with B bits on every one of them, while all others are unbounded, then one of the group needs
// more than B. The bound is the sum over groups that do not overlap. Against a deadlock it does not matter
// where on a skip connection the words are, so there all B go on its cheapest stream. It assumes that a deeper
// FIFO never slows a design.
#include "sizing/steps.h"

enum { REACH = 3 };

typedef struct {
  const Study *study;
  Indices streams; // The first is the one whose depth is varied. The others get as many bits,
  bool is_skip;    // unless they are a skip connection.
  bool *kept;
  int *depths;
  int too_few; // The most that is proven to be.
} Group;

static Outcome try_depth(void *context, int depth) {
  Group *group = context;
  const Design *design = group->study->design;
  const int64_t bits = depth * stream_width(design, group->streams.items[0]);
  for (int i = 0; i < (group->is_skip ? 1 : group->streams.count); i++) {
    const int stream = group->streams.items[i];
    group->depths[stream] = fifo_legal_below(
        (int)min64(bits / stream_width(design, stream), ample_depth(design, stream)), shallowest_fifo(design));
  }
  const Pace pace = study_pace(group->study, 0, group->kept, group->depths);
  const double loss = (group->is_skip ? isinf(pace.interval) : pace.is_proven)
                          ? pace.interval - study_interval(group->study, 0)
                          : 0;
  if (loss > 0)
    group->too_few = (int)max64(group->too_few, depth);
  return (Outcome){loss, pace.work};
}

// The slot and the free streams next to it, up to a fork or a join.
static Indices claim_streams(Arena *arena, const Design *design, int slot, int reach, bool *claimed) {
  Indices streams = {0};
  APPEND(arena, streams, slot);
  for (int downstream = 0; downstream < 2; downstream++)
    for (int stream = slot, steps = 0; steps < reach; steps++) {
      stream = next_on_branch(design, stream, downstream);
      if (stream == NO_STREAM || claimed[stream])
        break;
      APPEND(arena, streams, stream);
    }
  for (int i = 0; i < streams.count; i++)
    claimed[streams.items[i]] = true;
  return streams;
}

int64_t lower_bound(const Study *study, const int *depths, int64_t until) {
  const Design *design = study->design;
  const Slots used = slots_by_bits(study->arena, design, study->slots, depths);
  bool *claimed = NEW_ARRAY(study->arena, bool, design->streams.count);
  int64_t bound = 0;
  for (int stream = 0; stream < design->streams.count; stream++)
    bound += unavoidable_depth(design, stream) * stream_width(design, stream);
  Arena *scratch = arena_child(study->arena);
  for (const Slot *slot = used.items; slot != used.items + used.count && *study->work < until;
       slot++, arena_release(scratch)) {
    if (claimed[slot->stream])
      continue;
    Group group = {
        study,
        claim_streams(scratch, design, slot->stream, slot->is_skip ? design->layer_nodes : REACH, claimed),
        slot->is_skip, .depths = unbounded_depths(scratch, design)};
    for (int i = 0; i < group.streams.count; i++)
      group.depths[group.streams.items[i]] = 0;
    group.kept = excerpt_around(scratch, design, slot, group.depths, design->layer_nodes);
    const int had = depths[slot->stream];
    least_depth((DepthSearch){try_depth, &group, 0, had / (slot->is_skip ? 2 : 2 * group.streams.count), had,
                              shallowest_fifo(design), .effort = 0, had / 16});
    bound += group.too_few * stream_width(design, slot->stream);
  }
  return bound;
}
