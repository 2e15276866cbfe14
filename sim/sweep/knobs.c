// What the keys of a grid stand for.
#include "sweep/space.h"

#include "formats/json_setting.h"
#include "units/settings.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

// -1 if it is none of them.
static int key_index(const char *const *keys, const char *key) {
  for (int i = 0; keys[i]; i++)
    if (strcasecmp(keys[i], key) == 0)
      return i;
  return -1;
}

static bool has_key(const Knob *knob, const Layer *layer) {
  const FoldingEntry entry = {.node = layer->name, .setting.key = knob->key};
  if (layer->on_host || (knob->kind != SETS_TILE && folding_entry_fails(&entry, layer)))
    return false;
  if (knob->kind == SETS_TILE || text_equal(knob->key, "mem_mode") || text_equal(knob->key, "resType"))
    return layer_is_product(layer);
  if (text_equal(knob->key, "PE"))
    return layer_has_pe(layer);
  if (text_equal(knob->key, "SIMD"))
    return layer_has_simd(layer);
  return !text_equal(knob->key, "depth") || is_fifo(layer);
}

static bool is_named(const Knob *knob, const Layer *layer) {
  return text_equal(knob->nodes, layer->name) || fnmatch(knob->nodes, layer->name, FNM_EXTMATCH) == 0;
}

bool knob_concerns(const Knob *knob, const Layer *layer) {
  return knob->nodes && has_key(knob, layer) && is_named(knob, layer);
}

// NULL if no layer is concerned by both.
static const Layer *layer_of_both(const Network *network, const Knob *a, const Knob *b) {
  for (int i = 0; i < network->layers.count; i++)
    if (knob_concerns(a, network->layers.items[i]) && knob_concerns(b, network->layers.items[i]))
      return network->layers.items[i];
  return NULL;
}

static _Noreturn void fail_to_match(const Knob *knob, const Network *network) {
  Nearest nearest = {.word = knob->nodes};
  for (int i = 0; i < network->layers.count; i++)
    if (has_key(knob, network->layers.items[i]))
      nearest_offer(&nearest, network->layers.items[i]->name);
  if (!nearest.best)
    fail("no node of the design has %s%s", knob->key,
         text_equal(knob->key, "depth") ? "; to insert FIFOs, vary NODE.outFIFODepths" : "; leave it out");
  fail("no node that has %s matches '%s'; the nearest is '%s'", knob->key, knob->nodes, nearest.best);
}

static Knob node_knob(Arena *arena, const SweepSpace *space, const char *text, int axis, const Network *built) {
  const char *key = strrchr(text, '.') + 1, *const *keys = unit_keys;
  if (space->machine ? space->machine == &tiled_machine : key_index(tile_keys, key) >= 0)
    keys = tile_keys;
  const int index = key_index(keys, key);
  if (index < 0 && keys == tile_keys)
    fail("on the tiled machine a layer has h, w, co, ci, oc_threads and h_threads; vary one of those%s",
         key_index(unit_keys, key) < 0 ? "" : ", or use --arch dataflow");
  if (index < 0 && key_index(tile_keys, key) >= 0)
    fail("%s belongs to a tile; use --arch tiled", key);
  if (index < 0)
    fail("a node has no setting '%s'; the nearest is '%s'", key, unit_key_nearest(key));
  if (space->elaboration.unbounded_fifos && (text_equal(keys[index], "depth") || strstr(keys[index], "FIFO")))
    fail("--fifos unbounded would override it; leave that out");
  Knob knob = {keys == tile_keys ? SETS_TILE : SETS_UNIT, axis, keys[index],
               arena_printf(arena, "%.*s", (int)(key - 1 - text), text), false};
  const Network *given = knob.kind == SETS_TILE ? space->model : space->units;
  if (!given)
    fail("no dataflow design can run the model, so there is no unit to set; leave it out");
  built = knob.kind == SETS_TILE ? given : built;
  knob.inserted = !layer_of_both(given, &knob, &knob);
  if (knob.inserted && !layer_of_both(built, &knob, &knob))
    fail_to_match(&knob, built);
  return knob;
}

static bool names_machine(const char *key) { return strcasecmp(key, "arch") == 0; }

bool grid_varies_machine(const Grid *grid) {
  bool varies = false;
  for (int i = 0; i < grid->axes.count; i++)
    for (int k = 0; k < grid->axes.items[i].keys.count; k++)
      varies |= names_machine(grid->axes.items[i].keys.items[k]);
  return varies;
}

// The machine, or a key of the board.
static Knob board_knob(const SweepSpace *space, const char *text, int axis) {
  if (names_machine(text))
    return (Knob){SETS_MACHINE, axis, "arch", NULL, false};
  if (key_index(unit_keys, text) >= 0 || key_index(tile_keys, text) >= 0)
    fail("%s is a node's setting; write NODE.%s, or '*.%s' for all nodes", text, text, text);
  const Knob knob = {SETS_BOARD, axis, board_file_key(text), NULL, false};
  const bool is_clock = text_equal(knob.key, "CLOCK_MHZ");
  if (is_clock && space->options.clock_ns > 0)
    fail("--clock-ns would override it; leave that out");
  if (!is_clock && !space->on_board)
    fail("%s is a board's key, but the design is between ideal streams; add --config", knob.key);
  return knob;
}

// A value that no node could take is a mistake, and a misspelt TARGET deserves its warning.
static void check_values(const RunContext *context, const SweepSpace *space, const Knob *knob) {
  const json_t *values = space->grid.axes.items[knob->axis].values;
  Arena *scratch = arena_child(context->arena);
  for (size_t i = 0; i < json_array_size(values); i++, arena_release(scratch)) {
    json_t *value = json_array_get(values, i);
    if (knob->kind == SETS_BOARD && board_file_key_is_text(knob->key)) {
      const BoardFile file = {space->board.path, json_owned(scratch, json_copy(space->board.keys))};
      json_object_set(file.keys, knob->key, value);
      board_file_parse(scratch, file, context->warnings);
    } else if (knob->kind == SETS_BOARD) {
      if (json_is_string(value))
        fail("%s takes numbers, not '%s'", knob->key, json_string_value(value));
    } else {
      const Setting setting = json_setting(scratch, knob->key, value);
      if (knob->kind == SETS_MACHINE)
        setting_choice(&setting, MACHINE_NAMES);
      else if (knob->kind == SETS_TILE)
        attribute_add_tile(scratch, &(Attributes){0}, &setting);
      else
        hardware_set(&(Hardware){0}, &setting);
    }
  }
}

static void require_alone(const SweepSpace *space, const Knob *knob, const Network *built) {
  for (int i = 0; i < space->knobs.count; i++) {
    const Knob *other = &space->knobs.items[i];
    if (!text_equal(other->key, knob->key) || other->inserted != knob->inserted)
      continue;
    if (!knob->nodes)
      fail("%s is varied twice; give all its values at once", knob->key);
    const Layer *layer = layer_of_both(knob->kind == SETS_TILE ? space->model
                                       : knob->inserted        ? built
                                                               : space->units,
                                       knob, other);
    if (layer)
      fail("%s.%s sets the %s of %s too; narrow one of the two", other->nodes, other->key, knob->key,
           layer->name);
  }
}

typedef struct {
  const RunContext *context;
  SweepSpace *space;
  const Network *built;
} Unvaried;

static void elaborate_unvaried(void *context) {
  Unvaried *unvaried = context;
  Arena *arena = unvaried->context->arena;
  SweepSpace *space = unvaried->space;
  const size_t outer = subject_begin("%s", unvaried->context->model_name);
  unvaried->built = space->units = dataflow_lower(arena, space->model);
  subject_end(outer);
  unvaried->built = elaborate(arena, space->units, space->elaboration, unvaried->context->warnings);
}

// Sets the space's units, and returns them as elaborated without the grid if that is legal. The grid may fix an
// illegal folding, and the other machine may run what has no units.
static const Network *find_units(const RunContext *context, SweepSpace *space) {
  Unvaried unvaried = {context, space, NULL};
  Error error;
  if (space_has_machine(space, &dataflow_machine) && !attempt_legal(elaborate_unvaried, &unvaried, &error) &&
      space->machine && !space->units)
    fail_again(&error);
  return unvaried.built;
}

void knobs_find(const RunContext *context, SweepSpace *space) {
  const Network *built = find_units(context, space);
  space->folds = !space->machine && !is_folded_by_user(space->model, space->elaboration.folding);
  for (int i = 0; i < space->grid.axes.count; i++) {
    const Axis *axis = &space->grid.axes.items[i];
    const size_t outer = subject_begin("--vary %.100s", axis->name);
    for (int k = 0; k < axis->keys.count; k++) {
      const char *text = axis->keys.items[k];
      const Knob knob =
          strchr(text, '.') ? node_knob(context->arena, space, text, i, built) : board_knob(space, text, i);
      check_values(context, space, &knob);
      require_alone(space, &knob, built);
      APPEND(context->arena, space->knobs, knob);
      space->folds &= knob.kind != SETS_UNIT;
    }
    subject_end(outer);
  }
}
