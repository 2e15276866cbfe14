#include "units/timeline.h"

#include "base/numbers.h"

enum { SHORTEST_SLICE = 8 }; // A share of fewer cycles says little.
enum { USUAL_WINDOW = 2000 };

void stalls_add(Stalls *stalls, int64_t start, int64_t end) {
  const Stall stall = stalls->latest = (Stall){start == stalls->latest.end ? stalls->latest.start : start, end};
  if (!stalls->first.end || stalls->first.start == stall.start)
    stalls->first = stall;
  if (stall.end - stall.start > stalls->longest.end - stalls->longest.start)
    stalls->longest = stall;
}

Timeline *timeline_new(Arena *arena, int64_t cycles, double clock_ns, int rows) {
  const int64_t slices = clamp64(TIMELINE_ITEMS / (rows + 2), 1, TIMELINE_SLICES);
  Timeline *timeline = NEW(arena, Timeline);
  *timeline = (Timeline){.arena = arena,
                         .clock_ns = clock_ns,
                         .cycles = cycles,
                         .slice = max64(SHORTEST_SLICE, ceil_div(cycles, slices)),
                         .exact = true,
                         .bus = {{.use.name = "bus reads"}, {.use.name = "bus writes"}}};
  return timeline;
}

void timeline_restart_in_slices(Timeline *timeline) {
  timeline->exact = false;
  timeline->items = 0;
  for (int i = 0; i < timeline->tracks.count; i++)
    timeline->tracks.items[i] = (Track){.name = timeline->tracks.items[i].name};
  for (int i = 0; i < timeline->fifos.count; i++)
    timeline->fifos.items[i].readings.count = 0;
  for (int writes = 0; writes < 2; writes++)
    timeline->bus[writes].beats = timeline->bus[writes].use.readings.count = 0;
}

void timeline_extend(Timeline *timeline, Track *track, const int64_t *totals) {
  Span span;
  for (int activity = 0; activity < ACTIVITIES; activity++) {
    span.cycles[activity] = totals[activity] - track->total.cycles[activity];
    track->total.cycles[activity] = totals[activity];
  }
  Span *last = track->spans.count ? &track->spans.items[track->spans.count - 1] : NULL;
  for (int activity = 0; last && activity < ACTIVITIES; activity++)
    if (span.cycles[activity] == span_length(&span) && last->cycles[activity] == span_length(last)) {
      last->cycles[activity] += span.cycles[activity];
      return;
    }
  APPEND(timeline->arena, track->spans, span);
  timeline->items++;
}

void timeline_append(Timeline *timeline, Track *track, Activity activity, int64_t cycles) {
  Span total = track->total;
  total.cycles[activity] += cycles;
  timeline_extend(timeline, track, total.cycles);
}

void timeline_open_window(Timeline *timeline, CloseUp close_up) {
  Arena *arena = timeline->arena;
  const int rows = timeline->tracks.count + timeline->fifos.count;
  if (close_up.last < 0) { // So short that it cannot overflow before it gets to the cycle.
    const int64_t length = clamp64(TIMELINE_ITEMS / rows, 1, USUAL_WINDOW);
    close_up.first = max64(0, min64(close_up.first - length / 2, timeline->cycles - length));
    close_up.last = close_up.first + length - 1;
  }
  if (close_up.first >= timeline->cycles)
    return;
  Timeline *window = timeline->window =
      timeline_new(arena, min64(close_up.last, timeline->cycles - 1) + 1, timeline->clock_ns, rows);
  window->first = close_up.first;
  for (int i = 0; i < timeline->tracks.count; i++)
    APPEND(arena, window->tracks, (Track){.name = timeline->tracks.items[i].name});
  for (int i = 0; i < timeline->fifos.count; i++)
    APPEND(arena, window->fifos, (Gauge){.name = timeline->fifos.items[i].name});
}

void timeline_read(Timeline *timeline, Gauge *gauge, int64_t cycle, int64_t value) {
  if (value == (gauge->readings.count ? gauge->readings.items[gauge->readings.count - 1].value : 0))
    return;
  APPEND(timeline->arena, gauge->readings, (Reading){cycle, value});
  timeline->items++;
}

void timeline_count_beats(Timeline *timeline, int64_t cycles, const int64_t beats[2]) {
  const int64_t start = (cycles - 1) / timeline->slice * timeline->slice; // Of the slice.
  for (int writes = 0; writes < 2; writes++) {
    BusDirection *direction = &timeline->bus[writes];
    timeline_read(timeline, &direction->use, start,
                  ceil_div(100 * (beats[writes] - direction->beats), cycles - start));
    direction->beats = beats[writes];
  }
}

static bool lane_is_taken(const BusDirection *direction, int lane) {
  for (int i = direction->ended; i < direction->bursts.count; i++)
    if (direction->bursts.items[i].lane == lane)
      return true;
  return false;
}

void timeline_watch_bus(Timeline *timeline, int64_t cycle, const AxiChannel channels[AXI_CHANNELS]) {
  for (int writes = 0; writes < 2; writes++) {
    BusDirection *direction = &timeline->bus[writes];
    const AxiChannel *address = &channels[writes ? AXI_AW : AXI_AR],
                     *answer = &channels[writes ? AXI_B : AXI_R];
    if (axi_fires(address) && direction->bursts.count < TIMELINE_BURSTS) {
      Burst burst = {.start = cycle, .beats = address->beats, .master = address->master};
      while (lane_is_taken(direction, burst.lane))
        burst.lane++;
      APPEND(timeline->arena, direction->bursts, burst);
    }
    if (axi_fires(answer) && (writes || answer->last) && direction->ended < direction->bursts.count)
      direction->bursts.items[direction->ended++].end = cycle + 1; // Bursts are answered in order.
  }
}
