#include "formats/sweeps/sweep_rows.h"

#include "base/input_guard.h"
#include "formats/sweeps/grid.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

const char *const point_statuses[POINT_STATUSES] = {"ok", "illegal", "deadlock", "faulty"};

enum { PART_LETTERS = 9 };

// The letters keep a spreadsheet from reading a number.
const char *sweep_id(Arena *arena, const uint32_t checksums[SWEEP_PARTS]) {
  return arena_printf(arena, "g%08xm%08xb%08xo%08x", checksums[PART_GRID], checksums[PART_MODEL],
                      checksums[PART_BOARD], checksums[PART_OPTIONS]);
}

static void require_same_sweep(const SweepRows *rows, const char *id, int64_t points) {
  static const char *const causes[SWEEP_PARTS] = {"another grid", "another model, folding or seed",
                                                  "another board",
                                                  "other options or another version of accelsim"};
  for (size_t part = 0; part < SWEEP_PARTS; part++)
    if (points != rows->points ||
        strncmp(id + part * PART_LETTERS, rows->id + part * PART_LETTERS, PART_LETTERS) != 0)
      fail("this row was made with %s; %s", causes[part], rows->advice);
}

int column_place(Texts columns, const char *name) {
  for (int i = 0; i < columns.count; i++)
    if (text_equal(columns.items[i], name))
      return i;
  return -1;
}

json_t *blank_row(Arena *arena, Texts columns) {
  json_t *row = json_owned(arena, json_object());
  for (int i = 0; i < columns.count; i++)
    json_object_set_new(row, columns.items[i], json_null());
  return row;
}

PointStatus sweep_row_status(const json_t *row) {
  const char *text = json_string_value(json_object_get(row, "status"));
  for (PointStatus status = 0; text && status < POINT_STATUSES; status++)
    if (text_equal(text, point_statuses[status]))
      return status;
  fail("its status is not ok, faulty, illegal or deadlock; remove the line");
}

static void require_figures(Texts columns, const json_t *row) {
  const bool ran = sweep_row_status(row) == POINT_OK || sweep_row_status(row) == POINT_FAULTY;
  for (int i = column_place(columns, "status") + 1, end = column_place(columns, "limited_by"); ran && i < end;
       i++) {
    const json_t *figure = json_object_get(row, columns.items[i]);
    if (!json_is_number(figure) && !json_is_null(figure))
      fail("its %s is no plain number; use the file as accelsim wrote it, or remove the line",
           columns.items[i]);
  }
}

void sweep_rows_add(SweepRows *rows, const json_t *row, const char *file) {
  const char *id = json_string_value(json_object_get(row, "sweep"));
  const int64_t point = json_integer_value(json_object_get(row, "point")),
                points = json_integer_value(json_object_get(row, "points"));
  if (!id || strlen(id) != (size_t)SWEEP_PARTS * PART_LETTERS || point < 1 || point > points ||
      points > MAX_POINTS)
    fail("its point, points or sweep is not as accelsim writes them; remove the line");
  if (!rows->id) {
    rows->id = arena_printf(rows->arena, "%s", id);
    rows->points = points;
  }
  require_same_sweep(rows, id, points);
  require_figures(rows->columns, row);
  if (!rows->held)
    rows->held = NEW_ARRAY(rows->arena, HeldRow, points + 1);
  if (rows->held[point].text)
    fail("point %" PRId64 " is already in %s; give each row once", point, rows->held[point].file);
  rows->held[point] = (HeldRow){json_dumped(rows->arena, row, JSON_COMPACT | JSON_REAL_PRECISION(12)), file};
  rows->count++;
}

typedef struct {
  SweepRows *rows;
  const char *path;
} Source;

// Those after the axes, and which sweeps have each.
static const struct {
  const char *name;
  unsigned needs;
} results[] = {{"status", 0},
               {"cycles", 0},
               {"latency_cycles", 0},
               {"interval_cycles", 0},
               {"frames_per_second", 0},
               {"runtime_ms", 0},
               {"pe_utilisation", 0},
               {"energy_uj", SWEEP_IS_RECENT},
               {"multipliers", 0},
               {"sram_bytes", SWEEP_ON_BOARD},
               {"dram_bytes", SWEEP_OF_TILED},
               {"on_chip_bytes", SWEEP_OF_BOTH},
               {"lut", SWEEP_OF_DATAFLOW},
               {"bram", SWEEP_OF_DATAFLOW},
               {"uram", SWEEP_OF_DATAFLOW},
               {"dsp", SWEEP_OF_DATAFLOW},
               {"limited_by", 0},
               {"reason", 0},
               {"warnings", 0},
               {"faults", SWEEP_IS_RECENT},
               {"fit", SWEEP_IS_RECENT},
               {"part_share", SWEEP_IS_RECENT},
               {"points", 0},
               {"sweep", 0}};

Texts sweep_columns(Arena *arena, Texts axes, unsigned traits) {
  Texts columns = {0};
  APPEND(arena, columns, "point");
  for (int i = 0; i < axes.count; i++)
    APPEND(arena, columns, arena_printf(arena, "%s", axes.items[i]));
  for (int i = 0; i < COUNT_OF(results); i++)
    if (!(results[i].needs & ~traits))
      APPEND(arena, columns, results[i].name);
  return columns;
}

static const char *column_text(Arena *arena, Texts columns, int place) {
  return place < columns.count ? arena_printf(arena, "'%s'", columns.items[place]) : "none";
}

static void require_columns(Arena *arena, Texts given, Texts due, const char *whose, const char *advice) {
  for (int i = 0; i < given.count || i < due.count; i++)
    if (i == given.count || i == due.count || !text_equal(given.items[i], due.items[i]))
      fail("as column %d it has %s, but %s has %s; %s", i + 1, column_text(arena, given, i), whose,
           column_text(arena, due, i), advice);
}

static void check_columns(void *context, Texts names) {
  SweepRows *rows = ((const Source *)context)->rows;
  const Texts axes = column_axes(names);
  if (axes.count < 0)
    fail("these are not a sweep's columns, as none is named 'status'; %s", rows->advice);
  Arena *scratch = arena_child(rows->arena);
  unsigned traits = 0;
  for (int i = 0; i < COUNT_OF(results); i++)
    traits |= column_place(names, results[i].name) < 0 ? 0 : results[i].needs;
  require_columns(scratch, names, sweep_columns(scratch, axes, traits), "a sweep's own file",
                  "keep the columns as accelsim wrote them");
  if (!rows->columns.count)
    rows->columns = sweep_columns(rows->arena, axes, traits | SWEEP_IS_RECENT);
  require_columns(scratch, sweep_columns(scratch, axes, traits | SWEEP_IS_RECENT), rows->columns, "this sweep",
                  arena_printf(scratch, "it is of another grid, machine or board; %s", rows->advice));
  arena_release(scratch);
}

static void add_row(void *context, json_t *given) {
  const Source *source = context;
  Arena *scratch = arena_child(source->rows->arena);
  json_t *row = blank_row(scratch, source->rows->columns);
  json_object_update_existing(row, given);
  sweep_rows_add(source->rows, row, source->path);
  arena_release(scratch);
}

void sweep_rows_read(SweepRows *rows, const char *path) {
  row_file_read(rows->arena, path, (RowReader){"point", check_columns, add_row, &(Source){rows, path}});
}

json_t *sweep_row(Arena *arena, const SweepRows *rows, int64_t point) {
  return json_owned(arena, json_loads(rows->held[point].text, 0, NULL));
}

void sweep_rows_write(const SweepRows *rows, Outputs *outputs, const char *path) {
  const RowFormat format = row_file_format(path);
  FILE *stream = outputs_create(outputs, path);
  row_file_write_header(stream, format, rows->columns);
  Arena *scratch = arena_child(rows->arena);
  for (int64_t point = 1; point <= rows->points; point++, arena_release(scratch))
    if (sweep_has_row(rows, point))
      row_file_write(stream, format, sweep_row(scratch, rows, point));
}

static void close_stream(void *stream) { fclose(stream); }

// A file system without locks, as some clusters have, is no reason to stop.
static FILE *open_locked(Arena *arena, const char *path) {
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    fail("%s: this is not a plain file; choose another path", path);
  FILE *stream = fopen(path, "abe");
  if (!stream)
    fail("%s: cannot write it: %s; choose another path", path, strerror(errno));
  arena_defer(arena, close_stream, stream);
  if (flock(fileno(stream), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail("%s: another sweep is writing it; give each shard its own file", path);
  return stream;
}

Journal journal_open(Arena *arena, SweepRows *rows, const char *path) {
  row_file_format(path);
  open_locked(arena, path);
  input_guard_allow_update(path, path);
  sweep_rows_read(rows, path);
  Outputs clean = {.arena = arena};
  sweep_rows_write(rows, &clean, path);
  outputs_commit(&clean);
  return (Journal){path, open_locked(arena, path)};
}

void journal_append(const Journal *journal, const json_t *row) {
  if (!ferror(journal->stream)) // No row may follow a torn one.
    row_file_write(journal->stream, row_file_format(journal->path), row);
  if (fflush(journal->stream) != 0 || ferror(journal->stream))
    fail("%s: writing failed: %s", journal->path, strerror(errno));
}
