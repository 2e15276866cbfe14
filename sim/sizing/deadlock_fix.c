// Runs a part of the design until it stops, deepens a full FIFO on the ring that has stopped it until that ring
// no longer does, and goes on. The parts are each fork with its join, which is where deadlocks come from, and
// at last the whole design, which by then seldom has more to ask.
#include "sizing/deadlock_fix.h"

#include "base/numbers.h"
#include "dataflow/engine.h"
#include "sizing/least_depth.h"
#include "sizing/pace.h"
#include "sizing/variant.h"

#include <math.h>
#include <string.h>

enum { FURTHER_FRAMES = 4 }; // However few frames were asked for, the advice has to hold once they overlap.
enum { EXCERPT_FRAMES = 2, HORIZON = 3, CYCLES_TO_NOTICE = 8192, DEEPEST = 1 << 28 };
enum { RUNS_ON = -1, HOPELESS = -2 };

typedef struct {
  Arena *arena;
  const Design *design;
  const bool *kept; // The part; NULL for the whole.
  int *depths;
  bool split;               // See Changes.
  double interval;          // If not 0, the sources of excerpts trickle, and take at least so long for a frame.
  const char *source_valid; // Of an excerpt; NULL for the design's own.
  Indices deepened;
  int stream;       // The one in hand.
  int64_t stuck_at; // The cycle of the latest deadlock.
  int64_t work;
  const Progress *progress;
} Search;

// The branch that has backed up must hold more. Its deepest FIFO is the one to grow. If it has none, a new one
// goes where it takes fewest bits, and then nearest to the join.
static int stream_to_deepen(Arena *arena, const Search *search, Variant variant, const Timing *timing) {
  const Design *design = search->design;
  const Indices ring = deadlock_of(arena, timing)->streams;
  int best = HOPELESS;
  int64_t best_score = INT64_MIN;
  for (int i = 0; i < ring.count; i++) {
    const int stream = variant.origin[ring.items[i]];
    if (!timing->wires[ring.items[i]].refused || !stream_is_inner(design, stream))
      continue;
    const bool joins = consumer_of(design, stream)->inputs.count > 1;
    const int64_t had = max64(search->depths[stream], depth_before(design, stream)),
                  score = had ? had : joins - 2 * stream_frame_bits(design, stream);
    if (score > best_score) {
      best = stream;
      best_score = score;
    }
  }
  return best;
}

static int64_t next_goal(void *frames, const Timing *timing) { return timing->frames ? 0 : *(int64_t *)frames; }

// Returns the stream to deepen, RUNS_ON or HOPELESS.
static int run_part(Search *search, int64_t most_cycles) {
  Arena *scratch = arena_child(search->arena);
  const Variant variant = variant_of(
      scratch, search->design, (Changes){search->depths, search->split, search->kept, search->source_valid});
  int64_t frames = search->kept ? EXCERPT_FRAMES : search->design->setup.target.frames;
  const Timing *timing =
      timing_watch(scratch, variant.design, (Watcher){next_goal, &frames, most_cycles}, search->progress);
  search->work += timing->work;
  search->stuck_at = timing->deadlocked ? max64(search->stuck_at, timing->cycles) : search->stuck_at;
  const int stream = timing->deadlocked ? stream_to_deepen(scratch, search, variant, timing) : RUNS_ON;
  arena_release(scratch);
  return stream;
}

// A trial ends well past the latest deadlock. If there is a later one, the full run that follows finds it.
static Outcome frees_ring(void *context, int depth) {
  Search *search = context;
  search->depths[search->stream] = depth;
  return (Outcome){
      run_part(search, HORIZON * search->stuck_at + CYCLES_TO_NOTICE) == search->stream ? INFINITY : 0, 0};
}

static int least_new_depth(const Design *design, int stream) {
  return (int)max64(shallowest_fifo(design), depth_before(design, stream) + 1);
}

// False if FIFOs do not help.
static bool free_part(Search *search, const bool *kept) {
  search->kept = kept;
  search->stuck_at = 0;
  while ((search->stream = run_part(search, 0)) >= 0) {
    int *depth = &search->depths[search->stream];
    if (*depth == DEEPEST)
      return false;
    if (*depth == 0)
      APPEND(search->arena, search->deepened, search->stream);
    const int least = *depth ? *depth + 1 : least_new_depth(search->design, search->stream);
    *depth =
        least_depth((DepthSearch){frees_ring, search, least, least, DEEPEST,
                                  search->split ? shallowest_fifo(search->design) : 0, .effort = INT64_MAX});
  }
  return search->stream == RUNS_ON;
}

static Outcome frees_whole(void *context, int depth) {
  Search *search = context;
  const bool is_change = depth >= least_new_depth(search->design, search->stream);
  search->depths[search->stream] = is_change ? depth : 0;
  return (Outcome){search->work < USUAL_EFFORT && run_part(search, 0) == RUNS_ON ? 0 : INFINITY, 0};
}

// A pipeline that stalls with gaps in it holds less, so within the whole a ring may need a word fewer than
// alone.
static void lower_in_whole(Search *search) {
  search->work = 0;
  for (int i = 0; i < search->deepened.count; i++) {
    const int stream = search->stream = search->deepened.items[i], had = search->depths[stream];
    const int unchanged = least_new_depth(search->design, stream) - 1;
    const int depth =
        least_depth((DepthSearch){frees_whole, search, unchanged, had - 1, had, .effort = INT64_MAX});
    search->depths[stream] = depth > unchanged ? depth : 0;
  }
}

// A source that leaves a gap after every beat, and is slower than the ring.
static const char *trickle(Arena *arena, const Design *design, const bool *ring, double interval) {
  enum { LEAST_GAP = 16, LONGEST_GAP = 1024 };
  int fork = 0;
  while (!ring[fork])
    fork++;
  const int64_t beats = design->streams.items[design->nodes.items[fork].inputs.items[0]].beats,
                gap = clamp64((int64_t)(2 * interval) / beats, LEAST_GAP, LONGEST_GAP);
  char *pattern = memset(NEW_ARRAY(arena, char, gap + 1), '0', (size_t)gap);
  pattern[0] = '1';
  return pattern;
}

static void free_rings(Search *search) {
  const Design *design = search->design;
  Arena *scratch = arena_child(search->arena);
  for (const Node *join = design->nodes.items; join < design->nodes.items + design->layer_nodes;
       join++, arena_release(scratch)) {
    bool *ring = NEW_ARRAY(scratch, bool, design->nodes.count), closes = false;
    for (int port = 1; port < join->inputs.count; port++)
      closes |= mark_ring(scratch, design, join->inputs.items[0], join->inputs.items[port], ring);
    if (!closes)
      continue;
    search->source_valid = search->interval > 0 ? trickle(scratch, design, ring, search->interval) : NULL;
    free_part(search, ring);
  }
  search->source_valid = NULL;
}

void free_trickling_rings(Arena *arena, const Design *design, double interval, int *depths,
                          const Progress *progress) {
  free_rings(
      &(Search){arena, design, .depths = depths, .split = true, .interval = interval, .progress = progress});
}

FifoFixes deadlock_fixes(Arena *arena, const Timing *timing, const Progress *progress) {
  Setup setup = timing->design->setup;
  setup.target.frames = timing->frames + FURTHER_FRAMES;
  const Design *design = design_with_setup(arena, timing->design, setup);
  Search search = {arena, design, .depths = NEW_ARRAY(arena, int, design->streams.count), .progress = progress};
  free_rings(&search);
  FifoFixes fixes = {0};
  if (!free_part(&search, NULL))
    return fixes;
  lower_in_whole(&search);
  for (int i = 0; i < search.deepened.count; i++) {
    const int stream = search.deepened.items[i];
    if (search.depths[stream])
      APPEND(arena, fixes, fifo_fix(design, stream, search.depths[stream]));
  }
  return fixes;
}
