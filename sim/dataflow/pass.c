#include "dataflow/pass.h"

#include "base/text.h"
#include "units/catalogue.h"

#include <stdlib.h>
#include <string.h>

Pass pass_begin(Arena *arena, Network *network, const Folding *folding) {
  const Rewrite rewrite = rewrite_begin(arena, network);
  return (Pass){arena, network, rewrite.old, rewrite.uses, folding};
}

static void name_outputs(Arena *arena, const Layer *layer) {
  for (int port = 0; *layer->name && port < layer->outputs.count; port++)
    if (!*layer->outputs.items[port]->name)
      layer->outputs.items[port]->name = arena_printf(arena, "%s_out%d", layer->name, port);
}

Tensor *pass_add_output(const Pass *pass, Layer *layer) {
  APPEND(pass->arena, layer->outputs,
         tensor_new(pass->arena, "", layer_input(layer)->shape, layer_input(layer)->type));
  name_outputs(pass->arena, layer);
  return layer->outputs.items[layer->outputs.count - 1];
}

Layer *pass_lower(const Pass *pass, Layer *layer) {
  attribute_add_text(pass->arena, &layer->attributes, "style",
                     text_ends_with(layer->op, "_rtl") ? "rtl" : "hls");
  unit_attach(pass->arena, pass->network, layer);
  layer_output(layer)->name = "";
  name_outputs(pass->arena, layer);
  return layer;
}

Layer *pass_insert(const Pass *pass, const UnitType *unit, const char *op, const char *name, Tensor **stream) {
  Layer *layer =
      build_reshape((Builder){pass->arena, pass->network, name ? name : "", op}, *stream, (*stream)->shape);
  attribute_add_text(pass->arena, &layer->attributes, "unit", unit->name);
  pass_lower(pass, layer);
  if (is_fifo(layer))
    hardware_of(layer)->style = STYLE_RTL;
  *stream = layer_output(layer);
  return layer;
}

// FINN puts a new node right after its producer, or at the end if it gives an output. Then it sorts the nodes
// by their longest path from an input, and numbers them. With forks, the names depend on all of this.
typedef struct {
  Layer *layer;
  int level;
  int64_t position;
} Place;

static int compare_places(const void *first, const void *second) {
  const Place *a = first, *b = second;
  return a->level != b->level ? a->level - b->level : (a->position > b->position) - (a->position < b->position);
}

static void sort_layers(Arena *scratch, Network *network) {
  const Uses uses = network_uses(scratch, network);
  const int count = network->layers.count;
  Place *places = NEW_ARRAY(scratch, Place, count);
  Place *after = NEW_ARRAY(scratch, Place, uses.count); // For each tensor, the place of a new reader.
  for (int i = 0; i < network->inputs.count; i++)
    after[use_of(&uses, network->inputs.items[i])->index].position = -1 - i;
  for (int i = 0; i < count; i++) {
    Layer *layer = network->layers.items[i];
    Place *place = &places[i];
    *place = (Place){layer, 0, (int64_t)i * (MAX_PORTS + 1)};
    for (int port = 0; port < layer->inputs.count; port++)
      place->level = (int)max64(place->level, after[use_of(&uses, layer->inputs.items[port])->index].level);
    if (!*layer->name && unit_reading(&uses, layer_output(layer)))
      place->position = after[use_of(&uses, layer_input(layer))->index].position;
    else if (!*layer->name)
      place->position += (int64_t)count * (MAX_PORTS + 1);
    for (int port = 0; port < layer->outputs.count; port++)
      after[use_of(&uses, layer->outputs.items[port])->index] =
          (Place){NULL, place->level + 1, place->position + MAX_PORTS - port};
  }
  qsort(places, (size_t)count, sizeof *places, compare_places);
  for (int i = 0; i < count; i++)
    network->layers.items[i] = places[i].layer;
}

// For FINN's names <op>_<n>, the first n past all that are taken.
static long free_number(const Pass *pass, const char *op) {
  const Layers *layers = &pass->network->layers;
  const size_t length = strlen(op);
  long next = 0;
  for (int i = 0; i < layers->count; i++) {
    const char *name = layers->items[i]->name;
    if (strncmp(name, op, length) == 0 && name[length] == '_')
      next = max64(next, 1 + min64(INT32_MAX, strtol(name + length + 1, NULL, 10)));
  }
  return next;
}

void pass_end(const Pass *pass) {
  const Layers *layers = &pass->network->layers;
  if (layers->count == pass->old.count)
    return;
  Arena *scratch = arena_child(pass->arena);
  sort_layers(scratch, pass->network);
  arena_release(scratch);
  const char *op = "";
  long number = 0;
  for (int i = 0; i < layers->count; i++) {
    Layer *layer = layers->items[i];
    if (!*layer->name) {
      number = text_equal(op, layer->op) ? number + 1 : free_number(pass, layer->op);
      op = layer->op;
      layer->name = arena_printf(pass->arena, "%s_%ld", op, number);
      folding_apply(pass->folding, layer);
    }
    name_outputs(pass->arena, layer);
  }
}
