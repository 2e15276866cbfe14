// Steps a design for its stalls and a window of cycles, and skips the frames that only repeat others.
#include "dataflow/activity.h"

#include "base/numbers.h"
#include "units/queue.h"

#include <string.h>

enum { MOST_STEPS = 250000000 }; // Of single units, in search of stalls.

// A unit that may have stalls still to come.
typedef struct {
  const int64_t *blocked; // Its tally.
  int64_t seen, all;
  Stalls *stalls;
} Watched;

// A course that the design repeats, with each counter drifting by the same amount every time.
typedef struct {
  int64_t cycles, frames, times;
  int64_t *drifts;
} Repeat;

typedef struct {
  Stepper stepper;
  LIST_OF(Watched) watched;
  // The state after an earlier frame:
  uint8_t *registers;
  Counter *counters;
  int64_t saved_cycle, saved_frames;
  Repeat repeat;
  int64_t skips_at; // The cycle in which `repeat` is skipped; 0 until one is found.
} Search;

static void note_stalls(Search *search) {
  for (int i = search->watched.count - 1; i >= 0; i--) {
    Watched *unit = &search->watched.items[i];
    if (*unit->blocked == unit->seen)
      continue;
    stalls_add(unit->stalls, search->stepper.cycle - 1, search->stepper.cycle);
    if (++unit->seen == unit->all)
      *unit = search->watched.items[--search->watched.count];
  }
}

// From here on, each counter notes how far it could have been off.
static void save_state(Search *search) {
  const Circuit *circuit = search->stepper.circuit;
  for (int i = 0; i < circuit->counter_count; i++)
    search->counters[i] = circuit->counters[i] = (Counter){circuit->counters[i].value, INT32_MAX, INT32_MAX};
  memcpy(search->registers, circuit->registers, circuit->register_bytes);
  search->saved_cycle = search->stepper.cycle;
  search->saved_frames = search->stepper.timing->frames;
}

// How often the course since the saved state follows again.
static int64_t measure_repeat(Search *search) {
  const Stepper *stepper = &search->stepper;
  const Circuit *circuit = stepper->circuit;
  if (!search->saved_cycle || memcmp(search->registers, circuit->registers, circuit->register_bytes) != 0)
    return 0;
  Repeat *repeat = &search->repeat;
  repeat->cycles = stepper->cycle - search->saved_cycle;
  repeat->frames = stepper->timing->frames - search->saved_frames;
  int64_t times = (stepper->timing->goal - stepper->timing->frames) / repeat->frames;
  for (int i = 0; i < circuit->counter_count; i++) {
    const Counter *counter = &circuit->counters[i];
    const int64_t drift = repeat->drifts[i] = (int64_t)counter->value - search->counters[i].value;
    if (drift)
      times = min64(times, drift < 0 ? counter->may_fall / -drift : counter->may_rise / drift);
  }
  return times;
}

// No stall in the skipped cycles is new. One that is under way goes on after them.
static void skip(Search *search, int64_t times) {
  Stepper *stepper = &search->stepper;
  const Repeat *repeat = &search->repeat;
  for (int i = 0; i < search->watched.count; i++) {
    Stall *latest = &search->watched.items[i].stalls->latest;
    if (latest->end != stepper->cycle)
      continue;
    latest->start += latest->end - latest->start < repeat->cycles ? times * repeat->cycles : 0;
    latest->end += times * repeat->cycles;
  }
  for (int i = 0; i < stepper->circuit->counter_count; i++)
    stepper->circuit->counters[i].value += (int32_t)(times * repeat->drifts[i]);
  stepper->cycle += times * repeat->cycles;
  stepper->timing->frames += times * repeat->frames;
}

// At a frame's end. The state is saved after frames 1, 2, 4 and so on, which finds a repeat of any length. That
// is stepped once more before the skip and once after it, so that each stall is seen whole.
static void skip_repeats(Search *search, const Timeline *window) {
  const int64_t cycle = search->stepper.cycle, frames = search->stepper.timing->frames;
  Repeat *repeat = &search->repeat;
  if (search->skips_at == cycle) {
    const bool before_window = window && cycle < window->cycles;
    skip(search,
         before_window ? clamp64((window->first - cycle) / repeat->cycles, 0, repeat->times) : repeat->times);
    save_state(search);
  } else if (search->skips_at < cycle) {
    repeat->times = measure_repeat(search) - 2;
    if (repeat->times > 0)
      search->skips_at = cycle + repeat->cycles;
    else if (!(frames & (frames - 1)))
      save_state(search);
  }
}

// Steps one edge, and adds it to the window. A FIFO's level is that before the edge.
static void step_in_window(Stepper *stepper, Timeline *window, Span *before) {
  const Design *design = stepper->circuit->design;
  const Unit *units = stepper->circuit->units;
  for (int node = 0, fifos = 0; node < design->layer_nodes; node++) {
    memcpy(before[node].cycles, units[node].tallies, sizeof before[node].cycles);
    if (is_fifo(design->nodes.items[node].layer))
      timeline_read(window, &window->fifos.items[fifos++], stepper->cycle, queue_level(&units[node]));
  }
  stepper_step(stepper);
  for (int node = 0, tracks = 0; node < design->layer_nodes; node++)
    for (Activity activity = 0; !is_fifo(design->nodes.items[node].layer) && activity < ACTIVITIES; activity++)
      if (units[node].tallies[activity] > before[node].cycles[activity])
        timeline_append(window, &window->tracks.items[tracks++], activity, 1);
  if (timeline_overflows(window))
    window->cycles = stepper->cycle;
}

static Search search_new(Arena *arena, Timeline *timeline, const Timing *timing) {
  const Design *design = timing->design;
  Search search = {.stepper = stepper_new(arena, design, false)};
  const Circuit *circuit = search.stepper.circuit;
  search.registers = NEW_ARRAY(arena, uint8_t, circuit->register_bytes);
  search.counters = NEW_ARRAY(arena, Counter, circuit->counter_count);
  search.repeat.drifts = NEW_ARRAY(arena, int64_t, circuit->counter_count);
  for (int node = 0, tracks = 0; node < design->layer_nodes; node++) {
    if (is_fifo(design->nodes.items[node].layer))
      continue;
    const Watched unit = {&circuit->units[node].tallies[BLOCKED], 0, timing->nodes[node].tallies[BLOCKED],
                          &timeline->tracks.items[tracks++].stalls};
    if (unit.all)
      APPEND(arena, search.watched, unit);
  }
  return search;
}

void add_close_up(Timeline *timeline, const Timing *timing, CloseUp close_up, const Progress *progress) {
  Arena *scratch = arena_child(timeline->arena);
  if (!timeline->exact)
    timeline_open_window(timeline, close_up);
  Timeline *window = timeline->window;
  Search search = search_new(scratch, timeline, timing);
  Stepper *stepper = &search.stepper;
  Span *before = NEW_ARRAY(scratch, Span, timing->design->layer_nodes);
  const int64_t affordable = MOST_STEPS / timing->design->nodes.count;
  for (int64_t steps = 1; !stepper->done; steps++) {
    const int64_t frames = stepper->timing->frames;
    if (!(search.watched.count && steps <= affordable) && !(window && stepper->cycle < window->cycles))
      break;
    if (window && stepper->cycle >= window->first && stepper->cycle < window->cycles)
      step_in_window(stepper, window, before);
    else
      stepper_step(stepper);
    note_stalls(&search);
    if (stepper->timing->frames > frames)
      skip_repeats(&search, window);
    if (steps % 16384 == 0)
      progress_report(progress, "finding stalls", stepper->cycle, timing->cycles);
  }
  timeline->stalls_until = search.watched.count ? stepper->cycle : timing->cycles;
  arena_release(scratch);
}
