#include "report/sweep_report.h"

#include "base/numbers.h"
#include "report/json_values.h"
#include "report/text_values.h"

#include <string.h>

enum { MOST_LINES = 20 };

json_t *sweep_sample_json(Arena *arena, const SweepRows *rows, Points points, int most) {
  json_t *sample = json_array();
  const int64_t count = min64(points.count, most);
  for (int64_t i = 0; i < count; i++) {
    json_t *row = sweep_row(arena, rows, points.items[i * (points.count - 1) / max64(1, count - 1)]);
    json_object_del(row, "points");
    json_object_del(row, "sweep");
    json_array_append(sample, row);
  }
  return sample;
}

static json_t *report_json(Arena *arena, const void *result) {
  const SweepReport *report = result;
  const SweepRows *rows = report->rows;
  const JsonMember members[] = {{"sweep", json_name(arena, rows->id)},
                                {"file", json_name(arena, report->file)},
                                {"points", json_integer(rows->points)},
                                {"rows", json_integer(rows->count)},
                                {"resumed", json_integer(report->resumed)},
                                {"ok", json_integer(report->with_status[POINT_OK].count)},
                                {"faulty", json_integer(report->with_status[POINT_FAULTY].count)},
                                {"illegal", json_integer(report->with_status[POINT_ILLEGAL].count)},
                                {"deadlock", json_integer(report->with_status[POINT_DEADLOCK].count)},
                                {"axes", json_names(arena, column_axes(rows->columns))},
                                {"objectives", json_names(arena, report->objectives)},
                                {"front", sweep_sample_json(arena, rows, report->front, report->front.count)}};
  return json_members(members, COUNT_OF(members));
}

static const char *cell_text(Arena *arena, const json_t *row, const char *column) {
  const json_t *value = json_object_get(row, column);
  if (json_is_integer(value))
    return arena_printf(arena, "%s", figure_count(json_integer_value(value)).text);
  if (json_is_real(value))
    return arena_printf(arena, "%s", figure_number(json_real_value(value)).text);
  return json_is_string(value) ? text_printable(arena, json_string_value(value)) : "-";
}

static void print_front(Arena *arena, FILE *stream, const SweepReport *report) {
  const SweepRows *rows = report->rows;
  const json_t *shown = json_owned(arena, sweep_sample_json(arena, rows, report->front, MOST_LINES));
  const size_t lines = json_array_size(shown);
  fprintf(stream, "\nPareto front: %s point%s", figure_count(report->front.count).text,
          plural(report->front.count));
  if (report->front.count > MOST_LINES)
    fprintf(stream, ", of which %d are shown; --json and --html have more", MOST_LINES);
  fputs("\n", stream);
  const char *texts[MOST_LINES + 1] = {0}, *cells[MOST_LINES + 1];
  for (int i = 0; i < rows->columns.count; i++) {
    const char *column = rows->columns.items[i];
    if (i >= column_place(rows->columns, "status") && column_place(report->objectives, column) < 0 &&
        !text_equal(column, "latency_cycles"))
      continue;
    int width = 0;
    for (size_t line = 0; line <= lines; line++) {
      cells[line] =
          line ? cell_text(arena, json_array_get(shown, line - 1), column) : text_printable(arena, column);
      width = (int)max64(width, (int64_t)strlen(cells[line]));
    }
    for (size_t line = 0; line <= lines; line++)
      texts[line] = arena_printf(arena, "%s  %*s", i ? texts[line] : "", width, cells[line]);
  }
  for (size_t line = 0; line <= lines; line++) {
    const json_t *row = line ? json_array_get(shown, line - 1) : NULL;
    fprintf(stream, "%s%s%s\n", texts[line], json_is_string(json_object_get(row, "faults")) ? "  faulty" : "",
            json_is_string(json_object_get(row, "warnings")) ? "  warned" : "");
  }
}

static void add_first(const Headline *headline, const SweepRows *rows, Points points, const char *label,
                      const char *column) {
  Arena *arena = headline->arena;
  if (points.count)
    headline_add(headline, LINE_FAILED, label, "%s; the first is point %d: %s", figure_count(points.count).text,
                 points.items[0], cell_text(arena, sweep_row(arena, rows, points.items[0]), column));
}

LazyJson sweep_report(const Headline *headline, const SweepReport *report) {
  Arena *arena = headline->arena;
  FILE *stream = headline->stream;
  const SweepRows *rows = report->rows;
  fprintf(stream, "%s: %s", text_printable(arena, report->title), figure_count(rows->count).text);
  if (rows->count < rows->points)
    fprintf(stream, " of %s", figure_count(rows->points).text);
  fprintf(stream, " point%s", plural(rows->points));
  if (report->file && !text_equal(report->file, report->title))
    fprintf(stream, " in %s", text_printable(arena, report->file));
  if (report->resumed)
    fprintf(stream, ", which had %s already", figure_count(report->resumed).text);
  fputc('\n', stream);
  headline_add(
      headline, LINE_PLAIN, "Timed", "%s",
      figure_count(report->with_status[POINT_OK].count + report->with_status[POINT_FAULTY].count).text);
  add_first(headline, rows, report->warned, "Warned", "warnings");
  add_first(headline, rows, report->with_status[POINT_FAULTY], "Faulty", "faults");
  add_first(headline, rows, report->with_status[POINT_ILLEGAL], "Illegal", "reason");
  add_first(headline, rows, report->with_status[POINT_DEADLOCK], "Deadlock", "reason");
  if (report->front.count)
    print_front(arena, stream, report);
  return (LazyJson){report_json, report};
}
