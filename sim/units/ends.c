#include "units/ends.h"

#include <string.h>

static int period_of(const char *pattern) { return strchr(pattern, '0') ? (int)strlen(pattern) : 0; }

static void advance_phase(Unit *unit, int period) {
  if (period && ++*unit->phase == period)
    *unit->phase = 0;
}

static bool pattern_allows(const Unit *unit, const char *pattern) {
  return !unit->phase || pattern[*unit->phase] == '1';
}

enum { BEAT, FRAME, SOURCE_COUNTERS };

typedef struct {
  int64_t beats, frames;
  const char *pattern;
  int period;
} Source;

typedef struct {
  int32_t waited; // Cycles spent waiting for a 1. While it grows, nobody can take the design for stuck.
  bool offering, done;
} SourceRegisters;

static void reset_source(Unit *unit) {
  const Source *source = unit->config;
  unit->out[0]->valid = ((SourceRegisters *)unit->registers)->offering = pattern_allows(unit, source->pattern);
}

static Activity clock_source(Unit *unit) {
  const Source *source = unit->config;
  SourceRegisters *r = unit->registers;
  Wire *out = unit->out[0];
  if (out->fires && counter_wraps(&unit->counters[BEAT], source->beats))
    r->done = counter_wraps(&unit->counters[FRAME], source->frames);
  advance_phase(unit, r->done ? 0 : source->period);
  r->waited = out->valid || r->done ? 0 : r->waited + 1;
  out->valid = r->offering = !r->done && (out->refused || pattern_allows(unit, source->pattern));
  const Activity activity = unit_activity(unit, out->fires);
  return r->done && !out->fires ? STARVED : activity;
}

Control source_control(Arena *arena, int64_t beats_per_frame, int64_t frames, const char *pattern) {
  const Source source = {beats_per_frame, frames, pattern, period_of(pattern)};
  return (Control){.config = arena_copy(arena, &source, sizeof source),
                   .register_bytes = sizeof(SourceRegisters),
                   .counters = SOURCE_COUNTERS,
                   .reset = reset_source,
                   .clock = clock_source,
                   .period = source.period};
}

typedef struct {
  const int64_t *beats;
  const char *pattern;
  int period;
} Sink;

typedef struct {
  int32_t waited; // As in the source.
  int32_t started;
  int32_t finished[];
} SinkRegisters;

static void drive_sink(Unit *unit) {
  const Sink *sink = unit->config;
  for (int port = 0; port < unit->inputs; port++)
    unit->in[port]->ready = pattern_allows(unit, sink->pattern);
}

bool all_ports_finished(int32_t *finished, int ports) {
  for (int port = 0; port < ports; port++)
    if (finished[port] == 0)
      return false;
  for (int port = 0; port < ports; port++)
    finished[port]--;
  return true;
}

static Activity clock_sink(Unit *unit) {
  const Sink *sink = unit->config;
  SinkRegisters *r = unit->registers;
  bool takes = false, refuses = false;
  for (int port = 0; port < unit->inputs; port++) {
    takes |= unit->in[port]->fires;
    refuses |= unit->in[port]->refused;
    r->finished[port] += unit->in[port]->fires && counter_wraps(&unit->counters[port], sink->beats[port]);
  }
  unit->milestones = (takes && !r->started ? MILESTONE_FIRST_OUTPUT : 0) |
                     (takes && all_ports_finished(r->finished, unit->inputs) ? MILESTONE_FRAME_END : 0);
  r->started |= takes;
  r->waited = refuses ? r->waited + 1 : 0;
  advance_phase(unit, sink->period);
  drive_sink(unit);
  unit->stepped = takes;
  return takes || refuses ? BUSY : STARVED;
}

Control sink_control(Arena *arena, const int64_t *beats_per_frame, int ports, const char *pattern) {
  const Sink sink = {beats_per_frame, pattern, period_of(pattern)};
  return (Control){.config = arena_copy(arena, &sink, sizeof sink),
                   .register_bytes = sizeof(SinkRegisters) + (size_t)ports * sizeof(int32_t),
                   .counters = ports,
                   .reset = drive_sink,
                   .clock = clock_sink,
                   .period = sink.period,
                   .sees_offers = sink.period > 0};
}
