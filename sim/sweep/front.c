#include "sweep/front.h"

#include "sweep/pareto.h"

#include <string.h>

// An axis may have commas in its name, so the longest column that fits is meant. NULL if none does.
static const char *leading_column(Texts columns, const char *list, Nearest *nearest) {
  const char *best = NULL;
  for (int i = 1, status = column_place(columns, "status"); i < column_place(columns, "limited_by"); i++) {
    const char *name = columns.items[i];
    if (i == status || !*name)
      continue;
    nearest_offer(nearest, name);
    if (text_starts_with(list, name) && strchr(",", list[strlen(name)]) &&
        (!best || strlen(name) > strlen(best)))
      best = name;
  }
  return best;
}

Texts front_objectives(Arena *arena, Texts columns, const char *list) {
  Texts names = {0};
  for (const char *rest = list; rest && *rest; rest += strspn(rest, ", ")) {
    Nearest nearest = {.word = arena_printf(arena, "%.*s", (int)strcspn(rest, ","), rest)};
    const char *name = leading_column(columns, rest, &nearest);
    if (!name)
      fail("--pareto: no figure or axis is named '%s'; the nearest is '%s'", nearest.word,
           nearest.best ? nearest.best : "");
    if (names.count == columns.count)
      fail("--pareto names more columns than there are; give each once");
    APPEND(arena, names, name);
    rest += strlen(name);
  }
  return names;
}

// Speed against what the design takes of the device.
static Texts usual_objectives(Arena *arena, Texts columns) {
  static const char *const usual[] = {"frames_per_second", "multipliers", "lut", "bram", "uram", "dsp",
                                      "sram_bytes"};
  if (column_place(columns, "on_chip_bytes") >= 0) // Both machines are in the sweep.
    return front_objectives(arena, columns, "frames_per_second,multipliers,on_chip_bytes");
  Texts names = {0};
  for (int i = 0; i < COUNT_OF(usual); i++) // LUTs and DSPs count the multipliers.
    if (column_place(columns, usual[i]) >= 0 && !(i == 1 && column_place(columns, "lut") >= 0))
      APPEND(arena, names, usual[i]);
  return names;
}

// Returns whether the row has all of them.
static bool read_costs(const json_t *row, Texts objectives, double *costs) {
  for (int i = 0; i < objectives.count; i++) {
    const json_t *value = json_object_get(row, objectives.items[i]);
    if (!json_is_number(value))
      return false;
    costs[i] = sweep_maximises(objectives.items[i]) ? -json_number_value(value) : json_number_value(value);
  }
  return true;
}

static bool differs(const double *costs, int count, int width) {
  for (size_t i = 1; i < (size_t)count; i++)
    if (costs[i * (size_t)width] != costs[0])
      return true;
  return false;
}

void front_find(const RunContext *context, SweepReport *report, const char *list) {
  Arena *arena = context->arena, *scratch = arena_child(arena);
  const SweepRows *rows = report->rows;
  const Texts objectives =
      list ? front_objectives(arena, rows->columns, list) : usual_objectives(arena, rows->columns);
  double *costs = NEW_ARRAY(arena, double, rows->count *objectives.count);
  Points rated = {NEW_ARRAY(arena, int, rows->count), 0, (int)rows->count};
  const Points *sound = &report->with_status[POINT_OK], *faulty = &report->with_status[POINT_FAULTY];
  for (int point = 1; point <= rows->points; point++, arena_release(scratch)) {
    if (!sweep_has_row(rows, point))
      continue;
    const json_t *row = sweep_row(scratch, rows, point);
    const PointStatus status = sweep_row_status(row);
    if (status == POINT_OK && !sound->count) // Faulty points compete only while there is no other.
      rated.count = 0;
    APPEND(arena, report->with_status[status], point);
    if (json_is_string(json_object_get(row, "warnings")) && status == POINT_OK)
      APPEND(arena, report->warned, point);
    if (status == (sound->count ? POINT_OK : POINT_FAULTY) &&
        read_costs(row, objectives, costs + (size_t)rated.count * (size_t)objectives.count))
      APPEND(arena, rated, point);
  }
  const int unrated = (sound->count ? sound : faulty)->count - rated.count;
  if (unrated)
    warn(context->warnings, "%d points lack a number for an objective, and are left out of the front", unrated);
  for (int i = 0; i < objectives.count; i++) // One that is the same for all decides nothing.
    if (list || i == 0 || differs(costs + i, rated.count, objectives.count))
      APPEND(arena, report->objectives, objectives.items[i]);
  const Front front = pareto_front(arena, costs, rated.count, objectives.count, context->progress);
  for (int i = 0; i < front.count; i++)
    APPEND(arena, report->front, rated.items[front.items[i]]);
}
