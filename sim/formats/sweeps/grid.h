// A sweep's grid, from texts such as "conv.PE,pool.PE=1..16x2": see docs/sweeps.md.
#pragma once

#include "base/text.h"
#include "formats/json.h"

#include <stdint.h>

enum { MAX_POINTS = 1000 * 1000, MAX_AXES = 64 };

typedef struct {
  const char *name; // All that precedes the '='.
  Texts keys;       // Which all take the same value.
  json_t *values;   // An array of numbers and strings.
} Axis;

typedef struct {
  LIST_OF(Axis) axes;
  int64_t points; // They are numbered from 1, and the last axis changes fastest.
} Grid;

Grid grid_parse(Arena *arena, Texts texts);

json_t *grid_value(const Grid *grid, int axis, int64_t point);

// Every count'th point, from point `first` on. Neighbours cost about the same, so shards do too.
typedef struct {
  int64_t first, count;
} Shard;

// From "I/N".
Shard shard_parse(const char *text);
