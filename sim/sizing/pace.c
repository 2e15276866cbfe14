// Compares the time that each unit took for its latest frames.
#include "sizing/pace.h"

#include "base/numbers.h"
#include "dataflow/engine.h"
#include "dataflow/interval.h"
#include "sizing/variant.h"

#include <math.h>

enum { LEAST_FRAMES = 3, LEAST_UNLIKE_FRAMES = 64, MOST_FRAMES = LONG_RUN_FRAMES / 8 };

typedef struct {
  // For so much work and so many frames, a run waits to be in step. Short frames need many to show anything.
  int64_t patience, patient_frames;
  // A design that is still undecided after so much and so many counts as too slow.
  int64_t undecided_work, undecided_frames;
} Limits;

static const Limits limits[] = {[QUICK] = {1 << 12, 0, 1 << 18, 8},
                                [THOROUGH] = {1 << 16, 0, 1 << 21, 24},
                                [UNTIL_IN_STEP] = {1 << 22, 8, 0, 24}};

typedef struct {
  double wanted; // 0 for none.
  Care care;
  Pace pace;
} Watch;

typedef struct {
  double least, most;
} Spans;

// The cycles per frame that the units took for the `frames` up to `last`.
static Spans spans_of(const Timing *timing, int64_t last, int64_t frames) {
  const double at_end = (double)(timing->frame_ends[last] - timing->frame_ends[last - frames]) / (double)frames;
  Spans spans = {at_end, at_end};
  // Where a unit leaves input unread, a frame of input is not a frame of output.
  for (int node = 0; node < timing->design->nodes.count && !timing->design->loses_place; node++) {
    const Cycles taken = timing->taken[node];
    const double span =
        taken.count > last ? (double)(taken.items[last] - taken.items[last - frames]) / (double)frames : at_end;
    spans = (Spans){fmin(spans.least, span), fmax(spans.most, span)};
  }
  return spans;
}

// Whether the ends are where they were, so many frames and cycles before. Bursts are cut at the DRAM's pages.
static bool ends_come_round(const Design *design, int64_t frames, int64_t cycles) {
  bool round = true;
  for (int node = design->layer_nodes; node < design->nodes.count; node++)
    round &= cycles % max64(1, design->nodes.items[node].control.period) == 0;
  for (int i = 0; design->memory && i < design->memory->count; i++) {
    const Channel *channel = &design->memory->channels[i];
    if (channel->role == CHANNEL_INPUT || channel->role == CHANNEL_OUTPUT)
      round &=
          frames * channel_bus_side(channel)->count * design->memory->board->bus.bytes % AXI_PAGE_BYTES == 0;
  }
  return round;
}

// Every unit has twice taken the same time for the same number of frames.
static bool is_in_step(const Timing *timing, int64_t rhythm) {
  const int64_t last = timing->frames - 1, *ends = timing->frame_ends;
  if (ends[last] - ends[last - rhythm] != ends[last - rhythm] - ends[last - 2 * rhythm] ||
      !ends_come_round(timing->design, rhythm, ends[last] - ends[last - rhythm]))
    return false;
  for (int64_t frame = last; timing->design->loses_place && frame > last / 2;
       frame--) // Its frames are not alike.
    if (ends[frame] - ends[frame - rhythm] != ends[last] - ends[last - rhythm])
      return false;
  const Spans now = spans_of(timing, last, rhythm), before = spans_of(timing, last - rhythm, rhythm);
  return now.least == now.most && before.least == before.most;
}

// Of a run that is not in step yet. A rhythm of a few frames must not pass for a loss.
static Pace pace_so_far(const Timing *timing, int64_t group, double wanted) {
  enum { LONGEST_RHYTHM = 4 };
  const int64_t last = timing->frames - 1, frames = timing->design->loses_place ? last / 2 : group;
  Spans spans = spans_of(timing, last, frames);
  for (int64_t rhythm = 2 * frames; rhythm <= LONGEST_RHYTHM * frames && 2 * rhythm <= last; rhythm += frames) {
    const Spans longer = spans_of(timing, last, rhythm);
    spans = longer.most < spans.most ? longer : spans;
  }
  return (Pace){spans.most,
                .is_proven = spans.least > wanted && spans_of(timing, last - frames, frames).most > wanted};
}

static int64_t next_goal(void *context, const Timing *timing) {
  Watch *watch = context;
  const int64_t group = design_group_frames(timing->design), last = timing->frames - 1;
  if (timing->frames == 0)
    return timing->design->loses_place ? LEAST_UNLIKE_FRAMES : (LEAST_FRAMES - 1) * group + 1;
  for (int64_t rhythm = group; 2 * rhythm <= last; rhythm += group)
    if (is_in_step(timing, rhythm)) {
      watch->pace = (Pace){spans_of(timing, last, rhythm).most, .is_proven = true, .in_step = true};
      return 0;
    }
  watch->pace = pace_so_far(timing, group, watch->wanted);
  const Limits limit = limits[watch->care];
  const bool is_decided = watch->pace.interval <= watch->wanted || watch->pace.is_proven ||
                          (last >= limit.undecided_frames * group && timing->work >= limit.undecided_work);
  if (timing->frames >= MOST_FRAMES ||
      (is_decided && timing->work >= limit.patience && last >= limit.patient_frames))
    return 0;
  return timing->frames + max64(group, timing->frames / 4);
}

Pace pace_of(Arena *arena, const Design *design, double wanted, Care care, const Timing **timing,
             const Progress *progress) {
  Watch watch = {wanted, .care = care};
  const Timing *run =
      timing_watch(arena, design, (Watcher){.next_goal = next_goal, .context = &watch}, progress);
  if (timing)
    *timing = run;
  Pace pace = run->deadlocked ? (Pace){INFINITY, .is_proven = true} : watch.pace;
  pace.latency = run->frame_ends[0];
  pace.work = run->work;
  return pace;
}

Pace pace_alone(Arena *arena, const Design *design, int node, const Timing **timing, const Progress *progress) {
  bool *kept = NEW_ARRAY(arena, bool, design->nodes.count);
  kept[node] = true;
  return pace_of(arena, variant_of(arena, design, (Changes){.kept = kept}).design, 0, QUICK, timing, progress);
}
