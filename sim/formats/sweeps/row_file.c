#include "formats/sweeps/row_file.h"

#include "formats/csv.h"

#include <string.h>

enum { NUMBERS = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12) };

RowFormat row_file_format(const char *path) {
  if (!text_ends_with(path, ".csv") && !text_ends_with(path, ".jsonl"))
    fail("%s: the name does not tell the format; a file of rows ends in .csv or .jsonl", path);
  return text_ends_with(path, ".csv") ? ROWS_CSV : ROWS_JSON_LINES;
}

// Quotes or not, a spreadsheet takes such a text for a formula, a number or a date, unless an apostrophe leads.
static bool needs_apostrophe(const char *text) {
  const char first = text[strspn(text, " ")];
  return first && strchr("=+-@'\"(.$#0123456789", first);
}

// Where lists are parted by semicolons, a spreadsheet starts a cell after each.
static bool starts_cell(const char *text, const char *at) { return at == text || at[-1] == ';'; }

static void write_text(FILE *stream, const char *text) {
  fputc('"', stream);
  for (const char *at = text; *at; at++) {
    if (starts_cell(text, at) && needs_apostrophe(at))
      fputc('\'', stream);
    if (*at == '"')
      fputc('"', stream);
    fputc(*at, stream);
  }
  fputc('"', stream);
}

void row_file_write_header(FILE *stream, RowFormat format, Texts columns) {
  for (int i = 0; format == ROWS_CSV && i < columns.count; i++) {
    write_text(stream, columns.items[i]);
    fputc(i + 1 == columns.count ? '\n' : ',', stream);
  }
}

void row_file_write(FILE *stream, RowFormat format, const json_t *row) {
  if (format == ROWS_JSON_LINES) {
    json_dumpf(row, stream, NUMBERS);
    fputc('\n', stream);
    return;
  }
  for (void *at = json_object_iter((json_t *)row), *next = NULL; at; at = next) {
    next = json_object_iter_next((json_t *)row, at);
    const json_t *value = json_object_iter_value(at);
    if (json_is_string(value))
      write_text(stream, json_string_value(value));
    else if (!json_is_null(value))
      json_dumpf(value, stream, NUMBERS);
    fputc(next ? ',' : '\n', stream);
  }
}

static const char *text_of_cell(Arena *arena, const char *cell) {
  char *text = arena_printf(arena, "%s", cell), *end = text;
  for (const char *at = cell; *at; at++)
    if (*at != '\'' || !starts_cell(cell, at))
      *end++ = *at;
  *end = '\0';
  text_make_printable(text);
  return text;
}

// A text that starts like a number has an apostrophe.
static json_t *value_of_cell(Arena *arena, const char *cell) {
  if (!*cell)
    return json_null();
  json_t *number = strchr("-0123456789", *cell) ? json_loads(cell, JSON_DECODE_ANY, NULL) : NULL;
  return number ? number : json_string(text_of_cell(arena, cell));
}

typedef struct {
  RowReader reader;
  RowFormat format;
  Arena *arena, *scratch; // The second is for one line.
  Texts header;
} Reading;

// A line without its end is whole if its last cell is there, and closed.
static bool is_torn_csv(const Reading *reading, const char *line) {
  int cells = 1;
  bool quoted = false;
  for (const char *at = line; *at; at++) {
    quoted ^= *at == '"';
    cells += !quoted && *at == ',';
  }
  return quoted || !text_ends_with(line, "\"") || cells < reading->header.count;
}

static void read_csv_line(Reading *reading, char *line) {
  Arena *scratch = reading->scratch;
  const Texts cells = csv_row(scratch, line).cells;
  if (!cells.count)
    return;
  if (!reading->header.count) {
    for (int i = 0; i < cells.count; i++)
      APPEND(reading->arena, reading->header, text_of_cell(reading->arena, cells.items[i]));
    reading->reader.columns(reading->reader.context, reading->header);
    return;
  }
  if (cells.count != reading->header.count)
    fail("it has %d cells, but the header has %d; remove the line", cells.count, reading->header.count);
  json_t *row = json_owned(scratch, json_object());
  for (int i = 0; i < cells.count; i++)
    json_object_set_new(row, reading->header.items[i], value_of_cell(scratch, cells.items[i]));
  reading->reader.row(reading->reader.context, row);
}

static void read_json_line(const Reading *reading, const char *line, bool ended) {
  json_t *row = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
  if (!row && (!ended || !line[strspn(line, " \t")]))
    return;
  if (row)
    json_owned(reading->scratch, row);
  if (!json_is_object(row))
    fail("it is not one JSON object; is this a file of rows?");
  Texts names = {0};
  for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at))
    APPEND(reading->scratch, names, json_object_iter_key(at));
  reading->reader.columns(reading->reader.context, names);
  reading->reader.row(reading->reader.context, row);
}

static bool starts_table(const Reading *reading, const char *line) {
  const char *start = arena_printf(
      reading->scratch, reading->format == ROWS_CSV ? "\"%s\"," : "{\"%s\":", reading->reader.first_column);
  return text_starts_with(line, start) || text_starts_with(start, line);
}

void row_file_read(Arena *arena, const char *path, RowReader reader) {
  Arena *file = arena_child(arena);
  Reading reading = {reader, row_file_format(path), file, .scratch = arena_child(file)};
  const size_t outer = subject_begin("%s", path);
  const Bytes bytes = text_file_read(file, path, MAX_FILE_BYTES);
  char *rest = arena_alloc(file, 1, bytes.size + 1);
  memcpy(rest, bytes.data, bytes.size);
  for (int number = 1; *rest; number++, arena_release(reading.scratch)) {
    char *line = csv_take_line(&rest);
    const bool ended = line + strlen(line) < rest;
    const size_t of_file = subject_begin("line %d", number);
    if (!ended && number == 1 && !starts_table(&reading, line))
      fail("it does not start with the column '%s'; is this a file of rows?", reader.first_column);
    if (reading.format == ROWS_JSON_LINES)
      read_json_line(&reading, line, ended);
    else if (ended || (reading.header.count && !is_torn_csv(&reading, line)))
      read_csv_line(&reading, line);
    subject_end(of_file);
  }
  subject_end(outer);
  arena_release(file);
}
