#include "sweep/point_design.h"

#include "formats/json_setting.h"
#include "sweep/knobs.h"

static Setting setting_at(Arena *arena, const SweepSpace *space, const Knob *knob, int64_t point) {
  return json_setting(arena, knob->key, grid_value(&space->grid, knob->axis, point));
}

static const MachineType *machine_at(Arena *arena, const SweepSpace *space, int64_t point) {
  for (int i = 0; i < space->knobs.count; i++)
    if (space->knobs.items[i].kind == SETS_MACHINE) {
      const Setting setting = setting_at(arena, space, &space->knobs.items[i], point);
      return machines[setting_choice(&setting, MACHINE_NAMES)];
    }
  return space->machine;
}

// Between ideal streams, a board is read only if its clock is varied.
static Setup setup_at(Arena *arena, const SweepSpace *space, int64_t point) {
  // Without its path, a reason reads the same on every machine.
  const BoardFile file = {"board", json_owned(arena, json_deep_copy(space->board.keys))};
  bool needed = space->on_board;
  for (int i = 0; i < space->knobs.count; i++) {
    const Knob *knob = &space->knobs.items[i];
    if (knob->kind == SETS_BOARD) {
      json_object_set_new(file.keys, knob->key, json_deep_copy(grid_value(&space->grid, knob->axis, point)));
      needed = true;
    }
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

static const Network *with_tiles(Arena *arena, const SweepSpace *space, int64_t point) {
  const Network *network = network_copy(arena, space->model);
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    for (const Knob *knob = space->knobs.items; knob < space->knobs.items + space->knobs.count; knob++)
      if (knob->kind == SETS_TILE && knob_concerns(knob, layer)) {
        const Setting setting = setting_at(arena, space, knob, point);
        attribute_add_tile(arena, &layer->attributes, &setting);
      }
  }
  return network;
}

// Adds what a folding file would say for the point. Returns whether that is anything.
static bool add_settings(Arena *arena, Folding *folding, const SweepSpace *space, int64_t point,
                         const Network *network) {
  const int before = folding->entries.count;
  for (const Knob *knob = space->knobs.items; knob < space->knobs.items + space->knobs.count; knob++)
    for (int i = 0;
         knob->kind == SETS_UNIT && knob->inserted == (network != space->units) && i < network->layers.count;
         i++)
      if (knob_concerns(knob, network->layers.items[i]))
        folding_add(arena, folding,
                    (FoldingEntry){.node = network->layers.items[i]->name,
                                   .setting = setting_at(arena, space, knob, point)});
  return folding->entries.count > before;
}

static void lower_with_unit_settings(const RunContext *context, Accelerator *accelerator,
                                     const SweepSpace *space, int64_t point) {
  Arena *arena = context->arena;
  const Folding *given = space->elaboration.folding;
  Folding *folding = NEW(arena, Folding); // Its names are checked already.
  for (int i = 0; given && i < given->entries.count; i++)
    folding_add(arena, folding, given->entries.items[i]);
  accelerator->elaboration.folding = folding;
  if (space->units)
    add_settings(arena, folding, space, point, space->units);
  accelerator->machine->lower(context, accelerator);
  if (space->units && add_settings(arena, folding, space, point,
                                   accelerator->network)) // Which nodes are inserted depends on the point.
    accelerator->machine->lower(context, accelerator);
}

Accelerator *point_accelerator(const RunContext *context, const SweepSpace *space, int64_t point) {
  Arena *arena = context->arena;
  const MachineType *machine = machine_at(arena, space, point);
  Accelerator *accelerator = NEW(arena, Accelerator);
  *accelerator = (Accelerator){machine,
                               !machine->has_streams ? with_tiles(arena, space, point)
                               : space->units        ? space->units
                                                     : space->model,
                               setup_at(arena, space, point), .elaboration = space->elaboration};
  if (!space->machine)
    accelerator_on_equal_terms(context, accelerator, space->folds);
  if (machine->has_streams)
    lower_with_unit_settings(context, accelerator, space, point);
  else
    machine->lower(context, accelerator);
  return accelerator;
}
