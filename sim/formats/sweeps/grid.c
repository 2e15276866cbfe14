#include "formats/sweeps/grid.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LARGEST_VALUE = 1e12;

// Takes a whole number off the front of *text. Negative if there is none, or if it is too large.
static int64_t take_number(const char **text) {
  const size_t digits = strspn(*text, "0123456789");
  const int64_t number = digits ? strtoll(*text, NULL, 10) : -1;
  *text += digits;
  return (double)number <= LARGEST_VALUE ? number : -1;
}

static bool take(const char **text, const char *prefix) {
  const bool found = text_starts_with(*text, prefix);
  *text += found ? strlen(prefix) : 0;
  return found;
}

// The values of one axis, as they are read.
typedef struct {
  Arena *arena;
  json_t *values, *seen;
  int64_t room;
} Values;

static void require_room(const Values *values, int64_t more) {
  if ((int64_t)json_array_size(values->values) + more > values->room)
    fail("the grid has more than %d points, the limit; take fewer values, or make several sweeps", MAX_POINTS);
}

// Takes the value over. Its text is the same for equal values.
static void add_value(const Values *values, json_t *value, const char *text) {
  json_array_append_new(values->values, value);
  require_room(values, 0);
  if (json_object_get(values->seen, text))
    fail("the value %s comes twice; give it once", text);
  json_object_set(values->seen, text, value);
}

static void add_number(const Values *values, double number) {
  char text[32];
  snprintf(text, sizeof text, "%.13g", number);
  add_value(values, number == floor(number) ? json_integer((json_int_t)number) : json_real(number), text);
}

static void add_range(const Values *values, const char *range) {
  const char *rest = range;
  const int64_t low = take_number(&rest), high = take(&rest, "..") ? take_number(&rest) : -1;
  const bool multiplies = take(&rest, "x");
  const int64_t step = multiplies || take(&rest, "+") ? take_number(&rest) : 1;
  if (*rest || low < multiplies || high < low || step <= multiplies)
    fail("'%s' is no rising range of whole numbers; write one as 1..8, 0..64+16 or 1..64x2", range);
  require_room(values, multiplies ? 0 : (high - low) / step + 1);
  for (int64_t value = low; value <= high; value = multiplies ? saturating_product(value, step) : value + step)
    add_number(values, (double)value);
}

static void add_item(const Values *values, const char *item) {
  if (!*item)
    fail("a value is missing; write them as 1,2,4 or 1..4");
  if (strstr(item, "..")) {
    add_range(values, item);
  } else if (strchr("0123456789+-.", *item)) {
    json_t *parsed = json_loads(item, JSON_DECODE_ANY, NULL);
    const double number = json_is_number(parsed) ? json_number_value(parsed) : -1;
    json_decref(parsed);
    if (number < 0 || number > LARGEST_VALUE)
      fail("'%s' is no number from 0 to %g; write one as 8 or 0.5, and a range as 1..8", item, LARGEST_VALUE);
    add_number(values, number);
  } else {
    const char *text = text_printable(values->arena, item);
    add_value(values, json_string(text), text);
  }
}

// Cuts what precedes the first comma off *rest, without outer spaces.
static const char *take_item(char **rest) {
  char *item = strsep(rest, ",");
  for (char *end = item + strlen(item); end > item && end[-1] == ' ';)
    *--end = '\0';
  return item + strspn(item, " ");
}

static Axis parse_axis(Arena *arena, const char *text, int64_t room) {
  char *keys = arena_printf(arena, "%s", text), *items = strrchr(keys, '='); // A node's name may hold one too.
  if (!items || items == keys)
    fail("give a key and its values, as in LOG_BLOCK=3..5 or conv.PE=1,2,4");
  *items++ = '\0';
  Axis axis = {.values = json_owned(arena, json_array())};
  while (keys) {
    const char *key = take_item(&keys);
    axis.name = text_joined(arena, axis.name, ",", key);
    APPEND(arena, axis.keys, key);
  }
  axis.name = text_printable(arena, axis.name);
  Arena *scratch = arena_child(arena);
  const Values values = {scratch, axis.values, json_owned(scratch, json_object()), room};
  while (items)
    add_item(&values, take_item(&items));
  arena_release(scratch);
  return axis;
}

Grid grid_parse(Arena *arena, Texts texts) {
  if (texts.count > MAX_AXES)
    fail("--vary is given %d times, and the limit is %d; a pattern or a list of keys covers several nodes",
         texts.count, MAX_AXES);
  Grid grid = {.points = 1};
  for (int i = 0; i < texts.count; i++) {
    const size_t outer = subject_begin("--vary %.100s", texts.items[i]);
    const Axis axis = parse_axis(arena, texts.items[i], MAX_POINTS / grid.points);
    APPEND(arena, grid.axes, axis);
    grid.points *= (int64_t)json_array_size(axis.values);
    subject_end(outer);
  }
  return grid;
}

json_t *grid_value(const Grid *grid, int axis, int64_t point) {
  size_t place = (size_t)point - 1;
  for (int faster = grid->axes.count - 1; faster > axis; faster--)
    place /= json_array_size(grid->axes.items[faster].values);
  const json_t *values = grid->axes.items[axis].values;
  return json_array_get(values, place % json_array_size(values));
}

Shard shard_parse(const char *text) {
  const char *rest = text;
  Shard shard = {.first = take_number(&rest)};
  shard.count = take(&rest, "/") ? take_number(&rest) : 0;
  if (*rest || shard.first < 1 || shard.first > shard.count)
    fail("--shard is '%s'; give I/N with I from 1 to N, as in 1/4", text);
  return shard;
}
