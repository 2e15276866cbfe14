#include "dataflow/activity.h"

#include "base/numbers.h"
#include "dataflow/engine.h"
#include "units/queue.h"

#include <inttypes.h>

enum { MOST_STEPS = 20000000, MOST_FRAMES = 1000 }; // Of single units, for exact spans: some 0.2 s.

typedef struct {
  const Design *design;
  Timeline *timeline;
} Recorder;

// Adds all up to `cycles`. A FIFO's level holds from there on.
static void record(void *context, int64_t cycles, const NodeTiming *nodes, const int64_t *levels) {
  const Design *design = ((Recorder *)context)->design;
  Timeline *timeline = ((Recorder *)context)->timeline;
  for (int node = 0, tracks = 0, fifos = 0; node < design->layer_nodes; node++)
    if (is_fifo(design->nodes.items[node].layer))
      timeline_read(timeline, &timeline->fifos.items[fifos++], cycles, levels[node]);
    else
      timeline_extend(timeline, &timeline->tracks.items[tracks++], nodes[node].tallies);
  if (design->memory && (cycles % timeline->slice == 0 || cycles == timeline->cycles))
    timeline_count_beats(timeline, cycles, &nodes[design->nodes.count - 1].tallies[TALLY_READ_BEATS]);
}

// As far as room and patience go. Returns whether that was the whole run.
static bool record_each_cycle(Arena *arena, Recorder *recorder) {
  const Design *design = recorder->design;
  Timeline *timeline = recorder->timeline;
  const int64_t affordable = MOST_STEPS / design->nodes.count;
  const bool may_fit = timeline->cycles <= affordable;
  Stepper stepper = stepper_new(arena, design, false);
  const Unit *units = stepper.circuit->units;
  NodeTiming *nodes = NEW_ARRAY(arena, NodeTiming, design->nodes.count);
  int64_t *levels = NEW_ARRAY(arena, int64_t, design->nodes.count);
  for (int node = 0; node < design->nodes.count; node++)
    nodes[node].tallies = units[node].tallies;
  while (!stepper.done && stepper.cycle < affordable) {
    const bool wants_spans = may_fit && !timeline_overflows(timeline),
               wants_bursts = design->memory && timeline->bus[0].ended < TIMELINE_BURSTS;
    if (!wants_spans && !wants_bursts)
      return false;
    stepper_step(&stepper);
    if (design->memory)
      timeline_watch_bus(timeline, stepper.cycle - 1,
                         ((const MemorySignals *)units[design->nodes.count - 1].signals)->bus);
    if (!wants_spans)
      continue;
    for (int node = 0; node < design->layer_nodes; node++)
      levels[node] = queue_of(&design->nodes.items[node].control) ? queue_level(&units[node]) : 0;
    record(recorder, stepper.cycle, nodes, levels);
  }
  return may_fit && !timeline_overflows(timeline);
}

static const char *master_name(Arena *arena, const Design *design, int channel) {
  for (int node = 0; node < design->layer_nodes; node++)
    if (design->nodes.items[node].channel == channel)
      return arena_printf(arena, "weights of %s", design->nodes.items[node].name);
  const Node *memory = &design->nodes.items[design->nodes.count - 1];
  const Channel *of = &design->memory->channels[channel];
  return design->streams.items[(channel_writes(of) ? memory->inputs : memory->outputs).items[of->port]]
      .tensor->name;
}

const Timeline *design_timeline(Arena *arena, const Timing *timing, const CloseUp *close_up,
                                const Progress *progress) {
  const Design *design = timing->design;
  Timeline *timeline = timeline_new(arena, timing->cycles, design->setup.target.clock_ns, design->layer_nodes);
  for (const Node *node = design->nodes.items; node < design->nodes.items + design->layer_nodes; node++)
    if (is_fifo(node->layer))
      APPEND(arena, timeline->fifos, (Gauge){.name = node->name});
    else
      APPEND(arena, timeline->tracks, (Track){.name = node->name});
  for (int64_t frame = 0; frame < min64(timing->frames, MOST_FRAMES); frame++)
    APPEND(arena, timeline->periods,
           (Period){arena_printf(arena, "frame %" PRId64, frame), frame ? timing->frame_ends[frame - 1] + 1 : 0,
                    timing->frame_ends[frame] + 1});
  for (int channel = 0; design->memory && channel < design->memory->count; channel++)
    APPEND(arena, timeline->masters, master_name(arena, design, channel));
  Recorder recorder = {design, timeline};
  if (!record_each_cycle(arena, &recorder)) {
    timeline_restart_in_slices(timeline);
    timing_sample(arena, design, (Sampling){timing->cycles, timeline->slice, record, &recorder}, progress);
  }
  for (int writes = 0; design->memory && writes < 2; writes++) {
    BusDirection *direction = &timeline->bus[writes];
    direction->bursts.count = direction->ended; // Without those whose end was not seen.
    direction->all_bursts = timing->nodes[design->nodes.count - 1].tallies[TALLY_READ_BURSTS + writes];
  }
  if (close_up)
    add_close_up(timeline, timing, *close_up, progress);
  return timeline;
}
