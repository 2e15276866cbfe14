#include "report/trace_report.h"

#include "base/numbers.h"
#include "report/json_values.h"
#include "report/text_values.h"

#include <string.h>

enum { NAMES_LISTED = 4 };

static const char *name_of(const TracedStream *stream) { return stream->names.items[0]; }

static json_t *trace_json(Arena *arena, const Trace *trace) {
  return json_pack("{so so so so so sI sI}", "file", json_name(arena, trace->path), "clock",
                   json_name(arena, trace->clock), "reset", json_name(arena, trace->reset), "clock_ns",
                   json_number_if(trace->clock_ns > 0, trace->clock_ns), "time_unit_ns",
                   json_number_if(trace->unit_ns > 0, trace->unit_ns), "first_cycle",
                   (json_int_t)trace->first_cycle, "cycles", (json_int_t)trace_cycles(trace));
}

static json_t *stream_json(Arena *arena, const Trace *trace, const StreamStats *stats) {
  const TracedStream *stream = stats->stream;
  const int64_t beats = stats->cycles[LINK_BEAT], bits = stream->fields[FIELD_DATA].bits;
  const bool levels = !trace->beats_only, timed = beats && bits && trace->clock_ns > 0;
  const double bytes_per_second = timed ? beats_per_cycle(stats) * (double)bits / 8 * 1e9 / trace->clock_ns : 0;
  const JsonMember members[] = {
      {"name", json_name(arena, name_of(stream))},
      {"aliases", json_names(arena, (Texts){stream->names.items + 1, .count = stream->names.count - 1})},
      {"data_bits", json_count_if(bits, bits)},
      {"beats", json_integer(beats)},
      {"stalled", json_count_if(levels, stats->cycles[LINK_STALLED])},
      {"starved", json_count_if(levels, stats->cycles[LINK_STARVED])},
      {"idle", json_count_if(levels, stats->cycles[LINK_IDLE])},
      {"unknown", json_count_if(levels, stats->cycles[LINK_UNKNOWN])},
      {"first_cycle", json_count_if(beats, stats->first_beat)},
      {"last_cycle", json_count_if(beats, stats->last_beat)},
      {"beats_per_cycle", json_number_if(beats, beats_per_cycle(stats))},
      {"bytes_per_second", json_number_if(timed, bytes_per_second)},
      {"longest_stall", json_count_if(levels, stats->longest_stall)},
      {"longest_stall_cycle", json_count_if(stats->longest_stall, stats->longest_stall_start)},
      {"stalled_since", json_count_if(stalled_to_the_end(trace, stats), stats->since)}};
  return json_members(members, COUNT_OF(members));
}

static json_t *stats_json(Arena *arena, const void *result) {
  const TraceStats *stats = result;
  json_t *report = trace_json(arena, stats->trace), *streams = json_array();
  for (int i = 0; i < stats->trace->streams.count; i++)
    json_array_append_new(streams, stream_json(arena, stats->trace, &stats->streams[i]));
  json_object_set_new(report, "streams", streams);
  return report;
}

static json_t *side_json(Arena *arena, const TraceDiff *diff, const StreamDiff *row, DifferenceKind kind,
                         int side) {
  const Moment moment = row->first[kind].moments[side];
  return json_pack("{so so so ss*}", "stream", json_name(arena, name_of(row->pair.sides[side])), "cycle",
                   json_count_if(moment.cycle >= 0, moment.cycle), "time",
                   json_number_if(moment.cycle >= 0 && !diff->traces[side]->beats_only, moment.time), "value",
                   row->first[kind].values[side]);
}

static void add_difference(Arena *arena, json_t *object, const TraceDiff *diff, const StreamDiff *row,
                           DifferenceKind kind) {
  static const char *const keys[DIFFERENCE_KINDS] = {"value_difference", "cycle_difference",
                                                     "count_difference"};
  json_t *result = json_null();
  if (row && row->first[kind].found) {
    const Difference *difference = &row->first[kind];
    result = json_pack("{sI so so}", "beat", (json_int_t)difference->beat, "a",
                       side_json(arena, diff, row, kind, 0), "b", side_json(arena, diff, row, kind, 1));
    if (kind == DIFFERS_IN_VALUE)
      json_object_update_new(
          result, json_pack("{ss si}", "field", field_name(difference->field), "bit", difference->bit));
  }
  json_object_set_new(object, keys[kind], result);
}

static json_t *pair_json(Arena *arena, const TraceDiff *diff, const StreamDiff *row) {
  json_t *pair = json_pack("{si}", "compared_bits", row->compared_bits);
  for (int side = 0; side < 2; side++)
    json_object_set_new(pair, side ? "b" : "a",
                        json_pack("{so sI}", "stream", json_name(arena, name_of(row->pair.sides[side])),
                                  "beats", (json_int_t)row->beats[side]));
  for (DifferenceKind kind = 0; kind < DIFFERENCE_KINDS; kind++)
    add_difference(arena, pair, diff, row, kind);
  return pair;
}

static json_t *diff_json(Arena *arena, const void *result) {
  const TraceDiff *diff = result;
  json_t *report = json_pack("{sb}", "same", !trace_diff_verdict(arena, diff)), *streams = json_array();
  for (int side = 0; side < 2; side++) {
    json_t *file = trace_json(arena, diff->traces[side]), *unpaired = json_array();
    for (int i = 0; i < diff->unpaired[side].count; i++)
      json_array_append_new(unpaired, json_name(arena, name_of(diff->unpaired[side].items[i])));
    json_object_set_new(file, "unpaired", unpaired);
    json_object_set_new(report, side ? "b" : "a", file);
  }
  for (DifferenceKind kind = 0; kind < DIFFERENCE_KINDS; kind++)
    add_difference(arena, report, diff, diff_earliest(diff, kind), kind);
  for (int i = 0; i < diff->streams.count; i++)
    json_array_append_new(streams, pair_json(arena, diff, &diff->streams.items[i]));
  json_object_set_new(report, "streams", streams);
  return report;
}

static Figure count_if(bool known, int64_t count) { return known ? figure_count(count) : (Figure){"-"}; }

static void print_trace(Arena *arena, FILE *stream, const char *label, const Trace *trace) {
  fprintf(stream, "%-12s%s: %s cycle%s", label, text_printable(arena, trace->path),
          figure_count(trace_cycles(trace)).text, plural(trace_cycles(trace)));
  if (trace->first_cycle)
    fprintf(stream, " from %s on,", figure_count(trace->first_cycle).text);
  if (trace->clock)
    fprintf(stream, " of %s", trace->clock);
  if (trace->clock_ns > 0)
    fprintf(stream, " at %s MHz", figure_number(1000 / trace->clock_ns).text);
  if (!trace->beats_only)
    fprintf(stream, ", %s%s", trace->reset ? "after " : "no reset", trace->reset ? trace->reset : "");
  fputc('\n', stream);
}

static int name_width(const Trace *trace) {
  int64_t width = strlen("Stream in A");
  for (int i = 0; i < trace->streams.count; i++)
    width = max64(width, (int64_t)strlen(name_of(trace->streams.items[i])));
  return (int)width;
}

static void print_stream_notes(FILE *stream, const Trace *trace, const StreamStats *stats) {
  const int64_t unknown = stats->cycles[LINK_UNKNOWN];
  if (unknown)
    fprintf(stream, "  x or z in %s cycle%s", figure_count(unknown).text, plural(unknown));
  if (stalled_to_the_end(trace, stats))
    fprintf(stream, "%s stalled from cycle %s to the end", unknown ? "," : " ",
            figure_count(stats->since).text);
  fputc('\n', stream);
}

LazyJson trace_stats_report(Arena *arena, FILE *stream, const TraceStats *stats) {
  const Trace *trace = stats->trace;
  const int width = name_width(trace);
  print_trace(arena, stream, "Trace", trace);
#define ROW "%-*s %5s %11s %11s %11s %10s %11s %11s"
  fprintf(stream, "\n" ROW "\n", width, "Stream", "Bits", "Beats", "Stalled", "Starved", "First", "Last",
          "Beats/cycle");
  for (const StreamStats *row = stats->streams; row < stats->streams + trace->streams.count; row++) {
    const int64_t beats = row->cycles[LINK_BEAT], bits = row->stream->fields[FIELD_DATA].bits;
    fprintf(stream, ROW, width, name_of(row->stream), count_if(bits, bits).text, figure_count(beats).text,
            count_if(!trace->beats_only, row->cycles[LINK_STALLED]).text,
            count_if(!trace->beats_only, row->cycles[LINK_STARVED]).text, count_if(beats, row->first_beat).text,
            count_if(beats, row->last_beat).text, beats ? figure_number(beats_per_cycle(row)).text : "-");
    print_stream_notes(stream, trace, row);
  }
#undef ROW
  return (LazyJson){stats_json, arena_copy(arena, stats, sizeof *stats)};
}

// With the time as the file writes it, which is what a viewer's search takes.
static const char *moment_text(Arena *arena, const TraceDiff *diff, const Difference *difference, int side) {
  const Moment moment = difference->moments[side];
  const char *time = diff->traces[side]->beats_only ? "" : arena_printf(arena, " (#%.15g)", moment.time);
  return arena_printf(arena, "cycle %s%s of %c", figure_count(moment.cycle).text, time, "AB"[side]);
}

static const char *difference_text(Arena *arena, const TraceDiff *diff, const StreamDiff *row,
                                   DifferenceKind kind) {
  const Difference *difference = &row->first[kind];
  const char *beat =
      arena_printf(arena, "beat %s of %s", figure_count(difference->beat).text, name_of(row->pair.sides[0]));
  if (kind == DIFFERS_IN_COUNT) {
    const int longer = row->beats[1] > row->beats[0];
    return arena_printf(arena, "%s moves in %s, but never in %c", beat,
                        moment_text(arena, diff, difference, longer), "AB"[!longer]);
  }
  const char *a = moment_text(arena, diff, difference, 0), *b = moment_text(arena, diff, difference, 1);
  if (kind == DIFFERS_IN_CYCLE)
    return arena_printf(arena, "%s moves in %s, but in %s", beat, a, b);
  return arena_printf(arena, "%s differs in bit %d of %s: 0x%s in %s, but 0x%s in %s", beat, difference->bit,
                      field_name(difference->field), difference->values[0], a, difference->values[1], b);
}

const char *trace_diff_verdict(Arena *arena, const TraceDiff *diff) {
  for (DifferenceKind kind = 0; kind < DIFFERENCE_KINDS; kind++)
    if (diff_earliest(diff, kind))
      return difference_text(arena, diff, diff_earliest(diff, kind), kind);
  return NULL;
}

static const char *outcome(Arena *arena, bool compared, const Difference *difference) {
  if (difference->found)
    return arena_printf(arena, "beat %s", figure_count(difference->beat).text);
  return compared ? "same" : "-";
}

static void print_pairs(Arena *arena, FILE *stream, const TraceDiff *diff) {
  const int a = name_width(diff->traces[0]), b = name_width(diff->traces[1]);
#define ROW "%-*s  %-*s %11s %11s %13s %13s\n"
  fprintf(stream, "\n" ROW, a, "Stream in A", b, "Stream in B", "Beats in A", "Beats in B", "Values", "Cycles");
  for (int i = 0; i < diff->streams.count; i++) {
    const StreamDiff *row = &diff->streams.items[i];
    fprintf(stream, ROW, a, name_of(row->pair.sides[0]), b, name_of(row->pair.sides[1]),
            figure_count(row->beats[0]).text, figure_count(row->beats[1]).text,
            outcome(arena, row->compared_bits, &row->first[DIFFERS_IN_VALUE]),
            outcome(arena, diff->options.cycles, &row->first[DIFFERS_IN_CYCLE]));
  }
#undef ROW
}

static void print_unpaired(FILE *stream, TracedStreams streams, int side) {
  if (!streams.count)
    return;
  fprintf(stream, "Only in %c   ", "AB"[side]);
  for (int i = 0; i < streams.count && i < NAMES_LISTED; i++)
    fprintf(stream, "%s%s", i ? ", " : "", name_of(streams.items[i]));
  if (streams.count > NAMES_LISTED)
    fprintf(stream, " and %d more", streams.count - NAMES_LISTED);
  fputc('\n', stream);
}

LazyJson trace_diff_report(Arena *arena, FILE *stream, const TraceDiff *diff) {
  static const char *const labels[DIFFERENCE_KINDS] = {"Value", "Cycle", "Count"};
  for (int side = 0; side < 2; side++)
    print_trace(arena, stream, side ? "B" : "A", diff->traces[side]);
  for (int side = 0; side < 2; side++)
    print_unpaired(stream, diff->unpaired[side], side);
  print_pairs(arena, stream, diff);
  fputc('\n', stream);
  for (DifferenceKind kind = 0; kind < DIFFERENCE_KINDS; kind++)
    if (diff_earliest(diff, kind))
      fprintf(stream, "%-12s%s\n", labels[kind], difference_text(arena, diff, diff_earliest(diff, kind), kind));
  if (diff->shifted && diff->options.cycles)
    fputs("            All beats are the same number of cycles apart, which --align first-beat allows.\n",
          stream);
  if (!trace_diff_verdict(arena, diff))
    fprintf(stream, "No difference in %d stream%s.\n", diff->streams.count, plural(diff->streams.count));
  return (LazyJson){diff_json, diff};
}
