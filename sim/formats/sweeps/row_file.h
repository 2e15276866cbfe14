// Tables in CSV or JSON Lines. A row is a JSON object of numbers, texts and nulls, and takes one line.
#pragma once

#include "base/text.h"
#include "formats/json.h"

#include <stdio.h>

typedef enum { ROWS_CSV, ROWS_JSON_LINES } RowFormat;

// By the end of the name.
RowFormat row_file_format(const char *path);

// JSON Lines have no header.
void row_file_write_header(FILE *stream, RowFormat format, Texts columns);
void row_file_write(FILE *stream, RowFormat format, const json_t *row);

typedef struct {
  const char *first_column; // Tells the start of a table from another file without a line end.
  void (*columns)(void *context, Texts names); // Before each row, and for a header without rows.
  void (*row)(void *context, json_t *row);
  void *context;
} RowReader;

// Passes over a last line that was cut short. Messages name the file and the line.
void row_file_read(Arena *arena, const char *path, RowReader reader);
