// Runs ever more frames, until the slowest units keep a rhythm and no other unit is slower.
//
// A unit that takes P cycles for a frame waits only for units that take as long. So if none of the slowest ever
// gets faster, they wait for each other in a circle, and keep that pace for good. One that is ahead only fills
// a FIFO, which may take very long and seldom changes the pace: that is awaited only while it is cheap. A
// shared bus that is ahead does change it, since it takes turns from the transfers that are needed now.
#include "dataflow/interval.h"

#include "base/numbers.h"
#include "dataflow/engine.h"
#include "units/queue.h"

#include <math.h>

enum {
  LEAST_FRAMES = 3,
  ENOUGH_TO_AVERAGE = 8,
  MANY_FRAMES = 256,
  NEGLIGIBLE = 5000, // One cycle in so many.
  MOST_FRAMES = LONG_RUN_FRAMES / 8,
  // The work that is spent on waiting for all units to fall into step, and then for any rhythm.
  PATIENCE = 1 << 13,
  PATIENCE_WITH_HAZARDS = 1 << 16,
  PATIENCE_WITH_STALLS = 1 << 19,
  PATIENCE_FOR_A_RHYTHM = 1 << 23,
  OVERTIME = 4,       // Times that, and times MOST_FRAMES, while there is neither a rhythm nor a steady mean.
  QUICK_RUN = 1 << 19 // The work of some tens of milliseconds.
};

static int64_t noted_frames(const Timing *timing) { return min64(timing->frames, timing->most_taken); }

// The cycles in which a node had taken in each of those frames. One past the last node stands for the frames'
// ends. NULL for a node that does not tell.
static const int64_t *frame_times(const Timing *timing, int node) {
  const Design *design = timing->design;
  if (node == design->nodes.count)
    return timing->frame_ends;
  // Where a unit leaves input unread, a frame of input is not a frame of output.
  return timing->taken[node].count >= noted_frames(timing) && !design->loses_place ? timing->taken[node].items
                                                                                   : NULL;
}

static int64_t span(const int64_t *times, int64_t last, int64_t frames) {
  return times[last] - times[last - frames];
}

// The most that any node took for the last `frames`.
static int64_t slowest_span(const Timing *timing, int64_t frames) {
  int64_t cycles = 1;
  for (int node = 0; node <= timing->design->nodes.count; node++) {
    const int64_t *times = frame_times(timing, node);
    cycles = times ? max64(cycles, span(times, noted_frames(timing) - 1, frames)) : cycles;
  }
  return cycles;
}

static int64_t lcm(int64_t a, int64_t b) { return min64(LONG_RUN_FRAMES, lcm64(a, b)); }

// The frames after which a rhythm has met every phase of the stall patterns, and every place in the DRAM's
// pages. A page's end costs one more burst, so it need not be awaited where that is lost in the frames between.
static int64_t frames_of_all_phases(const Design *design, int64_t rhythm, int64_t cycles) {
  int64_t frames = rhythm;
  for (int node = design->layer_nodes; node < design->nodes.count; node++) {
    const int64_t period = max64(1, design->nodes.items[node].control.period);
    frames = lcm(frames, rhythm * period / gcd64(period, cycles));
  }
  if (!design->memory)
    return frames;
  const BusTiming *bus = &design->memory->board->bus;
  const int64_t enough = max64(frames, rhythm * NEGLIGIBLE * (bus->latency + bus->max_burst) / cycles);
  for (int i = 0; i < design->memory->count; i++) {
    const Channel *channel = &design->memory->channels[i];
    const int64_t page = AXI_PAGE_BYTES / bus->bytes;
    if (channel->role == CHANNEL_INPUT || channel->role == CHANNEL_OUTPUT)
      frames = lcm(frames, page / gcd64(page, channel_bus_side(channel)->count));
  }
  return min64(frames, enough);
}

// A hazard often shows only when a FIFO has filled, and the run's faults go by the long run's tallies too.
static int64_t patience_of(const Design *design) {
  for (int node = design->layer_nodes; node < design->nodes.count; node++)
    if (design->memory || design->nodes.items[node].control.period)
      return PATIENCE_WITH_STALLS;
  return design_has_hazards(design) ? PATIENCE_WITH_HAZARDS : PATIENCE;
}

static bool shares_bus(const Design *design) {
  return design->memory && (design->nodes.items[design->nodes.count - 1].outputs.count > 1 ||
                            axi_directions_compete(&design->memory->board->bus));
}

// Whether some unit multiplies all the time, so that no freer bus could quicken the design.
static bool is_at_full_pace(const Design *design, int64_t frames, int64_t cycles) {
  for (const Node *node = design->nodes.items; node < design->nodes.items + design->layer_nodes; node++)
    if (layer_multiplies(node->layer) && cycles - cycles / NEGLIGIBLE <= frames * node->expected_cycles)
      return true;
  return false;
}

typedef enum { IN_STEP, AHEAD, UNSETTLED } Pace;

// How a node's every `rhythm` frames, from `first` to `last`, compare with `cycles`. One that has just been as
// slow is unsettled: the hold-up may be one that travels through the design once, and is then gone.
static Pace pace_of(const int64_t *times, int64_t first, int64_t last, int64_t rhythm, int64_t cycles) {
  const bool in_step = span(times, last, rhythm) == cycles;
  bool was_ahead = false;
  for (; last >= first + rhythm; last--) {
    const int64_t taken = span(times, last, rhythm);
    if (taken > cycles || (taken == cycles && !in_step))
      return UNSETTLED;
    was_ahead |= taken < cycles;
  }
  return was_ahead ? AHEAD : IN_STEP;
}

// The cycles that every `rhythm` frames take for good, or 0 if the run does not show that.
static int64_t lasting_cycles(const Timing *timing, int64_t rhythm, bool thorough) {
  const Design *design = timing->design;
  const int64_t last = noted_frames(timing) - 1, cycles = slowest_span(timing, rhythm);
  // A hold-up must have had time to travel the length of the design.
  const int64_t in_flight = rhythm * (timing->frame_ends[0] / cycles + 1);
  const int64_t phases = thorough ? frames_of_all_phases(design, rhythm, cycles) : rhythm;
  const int64_t first = min64(last / 2, last - max64(in_flight, rhythm + phases));
  if (first < 0)
    return 0;
  const bool bus_matters = shares_bus(design) && !is_at_full_pace(design, rhythm, cycles);
  bool any_in_step = false;
  for (int node = design->nodes.count; node >= 0; node--) {
    const int64_t *times = frame_times(timing, node);
    if (!times)
      continue;
    const Pace pace = pace_of(times, first, last, rhythm, cycles);
    if (pace == UNSETTLED || (pace == AHEAD && (thorough || (node == design->nodes.count - 1 && bus_matters))))
      return 0;
    any_in_step |= pace == IN_STEP;
  }
  return any_in_step ? cycles : 0;
}

// A unit's own buffer can hide that it loses a cycle in each frame. That matters only where frames are short.
static bool is_too_short(const Timing *timing) {
  return timing->frames < MANY_FRAMES && timing->work < PATIENCE;
}

static bool find_rhythm(const Timing *timing, bool thorough, Interval *interval) {
  const int64_t group = design_group_frames(timing->design);
  if (is_too_short(timing))
    return false;
  for (int64_t rhythm = group; 2 * rhythm < noted_frames(timing); rhythm += group) {
    const int64_t cycles = lasting_cycles(timing, rhythm, thorough);
    if (cycles) {
      *interval = (Interval){(double)cycles / (double)rhythm, true, timing};
      return true;
    }
  }
  return false;
}

Interval interval_shown_by(const Timing *timing) {
  Interval interval = {.timing = timing};
  if (timing->deadlocked)
    return (Interval){INFINITY, true, timing};
  // The last frames of a run have the bus to themselves, and an odd few are not grouped.
  if (design_group_frames(timing->design) == 1)
    find_rhythm(timing, timing->work < patience_of(timing->design) || shares_bus(timing->design), &interval);
  return interval;
}

bool interval_is_costly(const Timing *timing) {
  return timing->work > QUICK_RUN && (shares_bus(timing->design) || !design_has_hazards(timing->design));
}

// The slowest node's mean over the last half, quarter or such of the frames.
static double later_mean(const Timing *timing, int parts) {
  const int64_t group = design_group_frames(timing->design),
                frames = max64(1, timing->frames / parts / group) * group;
  return (double)slowest_span(timing, frames) / (double)frames;
}

static int64_t next_goal(void *context, const Timing *timing) {
  Interval *interval = context;
  const int64_t frames = timing->frames, group = design_group_frames(timing->design);
  if (frames == 0)
    return (LEAST_FRAMES - 1) * group + 1;
  if (is_too_short(timing))
    return 2 * frames;
  if (find_rhythm(timing, frames < MOST_FRAMES && timing->work < patience_of(timing->design), interval))
    return 0;
  // Until a hold-up has had time to pass through the design, a mean would say little.
  const bool too_early =
      frames < ENOUGH_TO_AVERAGE * group || timing->frame_ends[frames - 1] < 3 * timing->frame_ends[0];
  if (frames < MOST_FRAMES && (timing->work < PATIENCE_FOR_A_RHYTHM || too_early))
    return min64(MOST_FRAMES, frames + 1 + frames / 4);
  // A mean that still drifts is one of a buffer that fills, so it is worth some more.
  const double mean = later_mean(timing, 2);
  if (fabs(later_mean(timing, 4) - mean) * NEGLIGIBLE > mean && frames < OVERTIME * MOST_FRAMES &&
      timing->work < OVERTIME * PATIENCE_FOR_A_RHYTHM)
    return min64(OVERTIME * MOST_FRAMES, frames + 1 + frames / 4);
  *interval = (Interval){mean, false, timing};
  return 0;
}

// Behind an unbounded FIFO, units would run ahead for ever and take a shared bus from the slowest. Any real
// FIFO fills in the end. These hold more frames than can be on their way through the whole design.
static const Design *with_finite_fifos(Arena *arena, const Design *design) {
  enum { DELAY_OF_A_UNIT = 16 };
  Design *copy = arena_copy(arena, design, sizeof *design);
  Node *nodes = copy->nodes.items =
      arena_copy(arena, design->nodes.items, (size_t)design->nodes.count * sizeof(Node));
  int64_t slowest = 1, passage = 2 * (int64_t)design->memory->board->bus.latency;
  for (const Node *node = nodes; node < nodes + design->layer_nodes; node++) {
    slowest = max64(slowest, node->expected_cycles);
    passage += node->expected_cycles + node->latency + DELAY_OF_A_UNIT;
  }
  for (Node *node = nodes; node < nodes + design->layer_nodes; node++) {
    const Queue *queue = queue_of(&node->control);
    if (!queue || queue->capacity != MAX_FIFO_DEPTH)
      continue;
    const int64_t beats =
        saturating_product(2 + passage / slowest, design->streams.items[node->inputs.items[0]].beats);
    node->control =
        queue_control(arena, (Queue){(int32_t)min64(beats, MAX_FIFO_DEPTH), queue->latency, queue->warm_up});
  }
  return copy;
}

Interval interval_of(Arena *arena, const Design *design, const Progress *progress) {
  Interval interval = {0};
  design = shares_bus(design) ? with_finite_fifos(arena, design) : design;
  const Timing *timing = timing_watch(arena, design, (Watcher){next_goal, &interval, 0}, progress);
  return timing->deadlocked ? (Interval){INFINITY, true, timing} : interval;
}
