#include "report/timeline_trace.h"

#include "formats/json.h"
#include "report/json_values.h"
#include "report/text_values.h"

#include <inttypes.h>
#include <math.h>

// The format's processes serve as groups of rows, and its threads as rows.
typedef enum { GROUP_RUN = 1, GROUP_UNITS, GROUP_FIFOS, GROUP_READS, GROUP_WRITES } Group;

typedef struct {
  Arena *arena;
  FILE *stream;
  const Timeline *timeline;
} Trace;

const char *timeline_omissions(Arena *arena, const Timeline *timeline) {
  const BusDirection *bus = timeline->bus;
  const int64_t kept = bus[0].bursts.count + bus[1].bursts.count, all = bus[0].all_bursts + bus[1].all_bursts;
  const char *slices = timeline->exact
                           ? NULL
                           : arena_printf(arena, "sums up each %s cycles", figure_count(timeline->slice).text);
  if (kept == all)
    return slices;
  return arena_printf(arena, "%s%sshows only the first %s of %s bursts", slices ? slices : "",
                      slices ? ", and " : "", figure_count(kept).text, figure_count(all).text);
}

// As a JSON value.
static const char *quoted(Arena *arena, const char *text) {
  return json_dumped(arena, json_owned(arena, json_name(arena, text)), JSON_ENCODE_ANY);
}

static int64_t nanoseconds(const Trace *trace, int64_t cycle) {
  return llround((double)cycle * trace->timeline->clock_ns);
}

// The format counts microseconds. Some versions of Perfetto multiply by 1,000 and truncate, and a span that
// then overlaps another by a nanosecond is dropped. A tenth of a nanosecond more prevents that.
static void write_time(const Trace *trace, const char *key, int64_t ns) {
  fprintf(trace->stream, ",\"%s\":%" PRId64 ".%03d1", key, ns / 1000, (int)(ns % 1000));
}

// Unique among all rows and groups, as a system's thread and process IDs are.
static int row_id(Group group, int row) { return row ? 100000 * (int)group + row : (int)group; }

// Names a row, or with the row 0 its group.
static void write_name(const Trace *trace, Group group, int row, const char *name) {
  fprintf(trace->stream, "%s\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"%s_name\",\"args\":{\"name\":%s}}",
          group == GROUP_RUN && row == 0 ? "" : ",", group, row_id(group, row), row ? "thread" : "process",
          quoted(trace->arena, name));
}

// Leaves the event's arguments open.
static void begin_span(const Trace *trace, Group group, int row, const char *quoted_name, int64_t start,
                       int64_t end) {
  fprintf(trace->stream, ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"name\":%s", group, row_id(group, row),
          quoted_name);
  write_time(trace, "ts", nanoseconds(trace, start));
  write_time(trace, "dur", nanoseconds(trace, end) - nanoseconds(trace, start));
  fprintf(trace->stream, ",\"args\":{\"cycle\":%" PRId64, start);
}

static void write_track(const Trace *trace, int row, const Track *track) {
  static const char *const keys[ACTIVITIES] = {"busy", "starved", "blocked"};
  static const char *const names[][ACTIVITIES] = {
      {"\"busy\"", "\"starved\"", "\"blocked\""},
      {"\"mostly busy\"", "\"mostly starved\"", "\"mostly blocked\""}};
  write_name(trace, GROUP_UNITS, row, track->name);
  int64_t start = 0;
  for (int i = 0; i < track->spans.count; i++) {
    const Span *span = &track->spans.items[i];
    int most = BUSY;
    for (int activity = 0; activity < ACTIVITIES; activity++)
      most = span->cycles[activity] > span->cycles[most] ? activity : most;
    const int64_t length = span_length(span);
    begin_span(trace, GROUP_UNITS, row, names[span->cycles[most] < length][most], start, start + length);
    for (int activity = 0; activity < ACTIVITIES; activity++)
      if (span->cycles[activity])
        fprintf(trace->stream, ",\"%s\":%" PRId64, keys[activity], span->cycles[activity]);
    fputs("}}", trace->stream);
    start += length;
  }
}

static void write_gauge(const Trace *trace, Group group, const Gauge *gauge, const char *unit) {
  const char *name = quoted(trace->arena, gauge->name);
  const bool starts_at_once = gauge->readings.count && gauge->readings.items[0].cycle == 0;
  for (int i = starts_at_once ? 0 : -1; i < gauge->readings.count; i++) {
    const Reading reading = i < 0 ? (Reading){0} : gauge->readings.items[i];
    fprintf(trace->stream, ",\n{\"ph\":\"C\",\"pid\":%d,\"name\":%s", group, name);
    write_time(trace, "ts", nanoseconds(trace, reading.cycle));
    fprintf(trace->stream, ",\"args\":{\"%s\":%" PRId64 "}}", unit, reading.value);
  }
}

static void write_bus(const Trace *trace, bool writes) {
  const Timeline *timeline = trace->timeline;
  const BusDirection *direction = &timeline->bus[writes];
  const Group group = writes ? GROUP_WRITES : GROUP_READS;
  write_name(trace, group, 0, writes ? "AXI writes" : "AXI reads");
  write_gauge(trace, group, &direction->use, "percent");
  for (int i = 0, lanes = 0; i < direction->bursts.count; i++) {
    const Burst *burst = &direction->bursts.items[i];
    if (burst->lane == lanes)
      write_name(trace, group, ++lanes, "bursts");
    begin_span(trace, group, burst->lane + 1, quoted(trace->arena, timeline->masters.items[burst->master]),
               burst->start, burst->end);
    fprintf(trace->stream, ",\"beats\":%d}}", burst->beats);
  }
}

void timeline_trace_write(Arena *arena, FILE *stream, const Timeline *timeline) {
  const Trace trace = {arena, stream, timeline};
  const char *omissions = timeline_omissions(arena, timeline);
  fputs("{\"traceEvents\":[", stream);
  write_name(&trace, GROUP_RUN, 0, omissions ? arena_printf(arena, "Run: this timeline %s", omissions) : "Run");
  write_name(&trace, GROUP_RUN, 1, "progress");
  for (int i = 0; i < timeline->periods.count; i++) {
    const Period *period = &timeline->periods.items[i];
    begin_span(&trace, GROUP_RUN, 1, quoted(arena, period->name), period->start, period->end);
    fputs("}}", stream);
  }
  write_name(&trace, GROUP_UNITS, 0, "Units");
  for (int i = 0; i < timeline->tracks.count; i++)
    write_track(&trace, i + 1, &timeline->tracks.items[i]);
  if (timeline->fifos.count)
    write_name(&trace, GROUP_FIFOS, 0, "FIFOs");
  for (int i = 0; i < timeline->fifos.count; i++)
    write_gauge(&trace, GROUP_FIFOS, &timeline->fifos.items[i], "words");
  for (int writes = 0; timeline->masters.count && writes < 2; writes++)
    write_bus(&trace, writes);
  fputs("\n]}\n", stream);
}
