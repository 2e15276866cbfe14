// One point of a sweep: the grid's values there are applied to the machine, the board and the model, and the
// run's figures make a row.
#include "formats/json_setting.h"
#include "formats/sweeps/sweep_rows.h"
#include "report/dataflow_report.h"
#include "report/resource_values.h"
#include "report/run_report.h"
#include "sweep/space.h"

#include <inttypes.h>

typedef struct {
  RunContext context;
  const SweepSpace *space;
  int64_t number;
  json_t *row;
} Point;

static json_t *value_at(const Point *point, int axis) {
  return grid_value(&point->space->grid, axis, point->number);
}

static Setting setting_at(const Point *point, const Knob *knob) {
  return json_setting(point->context.arena, knob->key, value_at(point, knob->axis));
}

// Between ideal streams, a board is read only if its clock is varied.
static Setup setup_at(const Point *point) {
  Arena *arena = point->context.arena;
  const SweepSpace *space = point->space;
  // Without its path, a reason reads the same on every machine.
  const BoardFile file = {"board", json_owned(arena, json_deep_copy(space->board.keys))};
  bool needed = space->on_board;
  for (const Knob *knob = space->knobs.items; knob < space->knobs.items + space->knobs.count; knob++)
    if (knob->kind == SETS_BOARD) {
      json_object_set_new(file.keys, knob->key, json_deep_copy(value_at(point, knob->axis)));
      needed = true;
    }
  if (!needed)
    return setup_on(NULL, space->options);
  const Board *board = board_file_parse(arena, file, &(Warnings){.arena = arena});
  board_require_usable(board);
  Setup setup = setup_on(space->on_board ? board : NULL, space->options);
  if (!space->on_board)
    setup.target.clock_ns = 1000 / board->clock_mhz;
  return setup;
}

static const Network *with_tiles(const Point *point) {
  const SweepSpace *space = point->space;
  const Network *network = network_copy(point->context.arena, space->model);
  for (int i = 0; i < network->layers.count; i++)
    for (const Knob *knob = space->knobs.items; knob < space->knobs.items + space->knobs.count; knob++)
      if (knob->kind == SETS_TILE && knob_concerns(knob, network->layers.items[i])) {
        const Setting setting = setting_at(point, knob);
        attribute_add_tile(point->context.arena, &network->layers.items[i]->attributes, &setting);
      }
  return network;
}

// Adds what a folding file would say for the point, of the model's nodes or of the `inserted` ones. Returns
// whether that is anything.
static bool add_settings(const Point *point, Folding *folding, Layers layers, bool inserted) {
  const SweepSpace *space = point->space;
  const int before = folding->entries.count;
  for (const Knob *knob = space->knobs.items; knob < space->knobs.items + space->knobs.count; knob++)
    for (int i = 0; knob->kind == SETS_UNIT && knob->inserted == inserted && i < layers.count; i++)
      if (knob_concerns(knob, layers.items[i]))
        folding_add(point->context.arena, folding,
                    (FoldingEntry){.node = layers.items[i]->name, .setting = setting_at(point, knob)});
  return folding->entries.count > before;
}

static void lower_with_unit_settings(const Point *point, Accelerator *accelerator) {
  const Network *units = point->space->units;
  const Folding *given = accelerator->elaboration.folding;
  Folding *folding = NEW(point->context.arena, Folding); // Its names are checked already.
  for (int i = 0; given && i < given->entries.count; i++)
    folding_add(point->context.arena, folding, given->entries.items[i]);
  accelerator->elaboration.folding = folding;
  if (units) {
    accelerator->model = units;
    add_settings(point, folding, units->layers, false);
  }
  accelerator->machine->lower(&point->context, accelerator);
  // Which layers are inserted depends on the point.
  if (add_settings(point, folding, accelerator->network->layers, true))
    accelerator->machine->lower(&point->context, accelerator);
}

static Accelerator lowered_at(const Point *point) {
  const SweepSpace *space = point->space;
  Accelerator accelerator = {space->machine, space->model, setup_at(point), .elaboration = space->elaboration};
  for (const Knob *knob = space->knobs.items; knob < space->knobs.items + space->knobs.count; knob++)
    if (knob->kind == SETS_MACHINE) {
      const Setting setting = setting_at(point, knob);
      accelerator.machine = machines[setting_choice(&setting, MACHINE_NAMES)];
      accelerator_on_equal_terms(&point->context, &accelerator, space->folds);
    }
  if (accelerator.machine->has_streams) {
    lower_with_unit_settings(point, &accelerator);
  } else {
    accelerator.model = with_tiles(point);
    accelerator.machine->lower(&point->context, &accelerator);
  }
  return accelerator;
}

// On one line. Without a text, the cell stays null.
static void set_text(const Point *point, const char *column, const char *text) {
  if (text)
    json_object_set_new(point->row, column, json_string(text_printable(point->context.arena, text)));
}

// Of the figures, a row takes those that it has columns for. A faulty point keeps them.
static void time_point(void *untyped) {
  const Point *point = untyped;
  Arena *arena = point->context.arena;
  Accelerator accelerator = lowered_at(point);
  const RunResult result = accelerator_measure(&point->context, &accelerator, point->space->frames, true);
  if (result.deadlocked) {
    set_text(point, "status", point_statuses[POINT_DEADLOCK]);
    set_text(point, "reason", deadlock_message(arena, result.summary, INT32_MAX));
    return;
  }
  json_t *figures = json_owned(arena, run_figures_json(arena, &result));
  json_object_set_new(figures, "sram_bytes", json_integer(result.sram_bytes));
  if (accelerator.design)
    json_object_update_new(figures, resource_figures(accelerator.network, &accelerator.setup.target));
  json_object_del(figures, "arch"); // That column is an axis.
  json_object_update_existing(point->row, figures);
  set_text(point, "limited_by", result.limited_by);
  set_text(point, "status", point_statuses[point->context.warnings->faults.count ? POINT_FAULTY : POINT_OK]);
}

json_t *point_row(Arena *arena, const SweepSpace *space, int64_t number, const Progress *progress) {
  Warnings warnings = {.arena = arena};
  Point point = {{arena, &warnings, progress, ""}, space, number, blank_row(arena, space->columns)};
  json_object_update_new(
      point.row, json_pack("{sI sI ss}", "point", number, "points", space->grid.points, "sweep", space->id));
  for (int i = 0; i < space->grid.axes.count; i++)
    json_object_set_new(point.row, space->grid.axes.items[i].name, json_deep_copy(value_at(&point, i)));
  Error error;
  if (!attempt(time_point, &point, &error)) {
    if (error.kind != ERROR_INPUT && error.kind != ERROR_UNSUPPORTED)
      fail_as(error.kind, "point %" PRId64 ": %s%s", number, error.message,
              error.kind == ERROR_MEMORY ? "; lower --threads" : "");
    set_text(&point, "status", point_statuses[POINT_ILLEGAL]);
    set_text(&point, "reason", error.message);
  }
  const char *lines = NULL, *faults = NULL;
  for (int i = 0; i < warnings.lines.count; i++)
    lines = text_joined(arena, lines, " | ", warnings.lines.items[i]);
  for (const Fault *found = warnings.faults.items; found < warnings.faults.items + warnings.faults.count;
       found++)
    faults =
        text_joined(arena, faults, " | ", arena_printf(arena, "%s: %s", found->kind, fault_line(arena, found)));
  set_text(&point, "warnings", lines);
  set_text(&point, "faults", faults);
  json_require_whole();
  return point.row;
}
