#include "kernels/thresholds.h"

// Past these, a search is quicker than comparing with every level.
enum { MAX_WORD_COMPARES = 127, MAX_LANE_COMPARES = 63 };

// One channel's levels.
typedef struct {
  Storage storage;
  const void *values;
  int64_t steps;
} Levels;

static Levels levels_of(const Thresholds *thresholds, int64_t channel) {
  const Tensor *tensor = thresholds->levels;
  const Storage storage = storage_of(tensor->type);
  const int64_t steps = tensor->shape.dims[1], first = tensor->shape.dims[0] == 1 ? 0 : channel * steps;
  return (Levels){storage, (const char *)tensor->values + (size_t)first * storage_bytes(storage), steps};
}

static int64_t level_at(Levels levels, int64_t step) {
  return storage_get(levels.storage, levels.values, step);
}

// The steps that some values of the range reach and others miss. Only they go into a table.
typedef struct {
  int64_t first, end;
} Steps;

static Steps deciding_steps(const Thresholds *thresholds, int64_t channel, Range range) {
  return (Steps){thresholds_reached(thresholds, channel, range.low),
                 thresholds_reached(thresholds, channel, range.high)};
}

// Whether values that are saturated to a word still compare as they should.
static bool words_suffice(const Thresholds *thresholds, Range range) {
  if (range.low >= INT16_MIN && range.high <= INT16_MAX)
    return true;
  for (int64_t channel = 0; channel < thresholds->levels->shape.dims[0]; channel++) {
    const Levels levels = levels_of(thresholds, channel);
    const Steps steps = deciding_steps(thresholds, channel, range);
    if (steps.first < steps.end &&
        (level_at(levels, steps.first) <= INT16_MIN || level_at(levels, steps.end - 1) > INT16_MAX))
      return false;
  }
  return true;
}

static LevelMethod choose_method(const Thresholds *thresholds, Range range) {
  const int64_t steps = thresholds->levels->shape.dims[1];
  if (steps <= MAX_WORD_COMPARES && words_suffice(thresholds, range))
    return LEVELS_COMPARE_WORDS;
  return steps <= MAX_LANE_COMPARES ? LEVELS_COMPARE_LANES : LEVELS_SEARCH;
}

// Writes `places` levels, `stride` apart: the least number, and at the end the deciding steps.
static void lay_levels(Levels levels, Steps steps, int64_t places, Storage storage, void *table, int64_t first,
                       int64_t stride) {
  const int64_t least = storage == STORE_I16 ? INT16_MIN : INT32_MIN;
  for (int64_t place = 0, step = steps.end - places; place < places; place++, step++)
    storage_set(storage, table, first + place * stride, step < steps.first ? least : level_at(levels, step));
}

static void lay_search(Levels levels, Steps steps, int32_t *row) {
  lay_levels(levels, steps, SEARCH_LEVELS, STORE_I32, row, SEARCH_WIDTH, 1);
  for (int64_t i = 0; i < SEARCH_WIDTH; i++)
    row[i] = row[SEARCH_WIDTH + i * SEARCH_WIDTH];
}

// Sets how a count wraps into the output type, and returns what the count starts from.
static uint64_t set_output_code(LevelTable *table, int64_t offset, DataType output) {
  const int64_t low = datatype_min(output);
  const bool is_bipolar = output.kind == TYPE_BIPOLAR;
  const bool may_wrap = is_bipolar || offset < low || offset > datatype_max(output) - table->steps;
  table->mask = may_wrap ? (uint16_t)((1 << output.bits) - 1) : UINT16_MAX;
  table->scale = is_bipolar ? 2 : 1;
  const int64_t bias = output.kind == TYPE_TERNARY ? datatype_min(int_type(output.bits)) : low;
  table->bias = may_wrap ? (uint16_t)bias : 0;
  return (uint64_t)offset - (is_bipolar ? 0 : table->bias);
}

const LevelTable *level_table(Arena *arena, const Thresholds *thresholds, int channels, Storage input,
                              Range range, DataType output, const VectorLoops *loops) {
  if (!loops || input > STORE_I32 || output.bits > 8 || thresholds->levels->shape.dims[1] >= SEARCH_LEVELS)
    return NULL;
  LevelTable *table = NEW(arena, LevelTable);
  *table = (LevelTable){choose_method(thresholds, range), input, channels,
                        .steps = (int)thresholds->levels->shape.dims[1]};
  const bool searches = table->method == LEVELS_SEARCH;
  table->columns = searches ? channels : channels + loops->words;
  const Storage storage = table->method == LEVELS_COMPARE_WORDS ? STORE_I16 : STORE_I32;
  const int64_t places = searches ? SEARCH_WIDTH + SEARCH_LEVELS : table->steps;
  void *laid = arena_alloc(arena, (size_t)(table->columns * places), storage_bytes(storage));
  uint16_t *starts = NEW_ARRAY(arena, uint16_t, table->columns);
  const uint64_t start = set_output_code(table, thresholds->offset, output);
  for (int column = 0; column < table->columns; column++) {
    const Levels levels = levels_of(thresholds, column % channels);
    const Steps steps = deciding_steps(thresholds, column % channels, range);
    starts[column] = (uint16_t)(start + (uint64_t)steps.end);
    if (searches)
      lay_search(levels, steps, (int32_t *)laid + column * places);
    else
      lay_levels(levels, steps, places, storage, laid, column, table->columns);
  }
  table->levels = laid;
  table->starts = starts;
  return table;
}
