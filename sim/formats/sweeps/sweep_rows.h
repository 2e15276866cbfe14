// The rows of one sweep, from any number of files, with each point at most once. The columns are "point", the
// axes, "status", the figures, "limited_by" and other texts, "points" and "sweep".
#pragma once

#include "base/files.h"
#include "formats/sweeps/row_file.h"

typedef enum { POINT_OK, POINT_ILLEGAL, POINT_DEADLOCK, POINT_FAULTY, POINT_STATUSES } PointStatus;
extern const char *const point_statuses[POINT_STATUSES];

// Rows belong together if checksums of all of these agree.
typedef enum { PART_GRID, PART_MODEL, PART_BOARD, PART_OPTIONS, SWEEP_PARTS } SweepPart;
const char *sweep_id(Arena *arena, const uint32_t checksums[SWEEP_PARTS]);

// What decides which columns there are. The first release's files are not recent.
enum { SWEEP_ON_BOARD = 1, SWEEP_OF_TILED = 2, SWEEP_OF_DATAFLOW = 4, SWEEP_OF_BOTH = 8, SWEEP_IS_RECENT = 16 };
Texts sweep_columns(Arena *arena, Texts axes, unsigned traits);

// The place of a column, or -1.
int column_place(Texts columns, const char *name);

static inline Texts column_axes(Texts columns) {
  return (Texts){columns.items + 1, .count = column_place(columns, "status") - 1};
}

// Null in every column.
json_t *blank_row(Arena *arena, Texts columns);

typedef struct {
  const char *text; // As JSON, which takes a tenth of the memory of an object. NULL while the point has no row.
  const char *file;
} HeldRow;

typedef struct {
  Arena *arena;
  const char *advice; // What messages advise against a foreign row.
  // Where these three are not set, the first file sets them.
  Texts columns;
  const char *id;
  int64_t points;
  int64_t count;
  HeldRow *held; // By point.
} SweepRows;

// Fail at a row that is doubled, or of another sweep.
void sweep_rows_add(SweepRows *rows, const json_t *row, const char *file);
void sweep_rows_read(SweepRows *rows, const char *path);

static inline bool sweep_has_row(const SweepRows *rows, int64_t point) {
  return rows->held && rows->held[point].text;
}

json_t *sweep_row(Arena *arena, const SweepRows *rows, int64_t point);
PointStatus sweep_row_status(const json_t *row);

// In the order of the points.
void sweep_rows_write(const SweepRows *rows, Outputs *outputs, const char *path);

// A file that rows are added to one by one, so that a kill spoils the last line at most.
typedef struct {
  const char *path;
  FILE *stream;
} Journal;

// Reads the rows that the file has, and leaves it without a torn line. Until the arena is released, other
// processes cannot open it as a journal.
Journal journal_open(Arena *arena, SweepRows *rows, const char *path);
void journal_append(const Journal *journal, const json_t *row);
