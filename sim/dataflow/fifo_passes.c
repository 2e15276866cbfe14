// Where FIFOs go, and how deep they are.
#include "dataflow/elaborate.h"
#include "dataflow/pass.h"
#include "units/fifo_kinds.h"
#include "units/settings.h"
#include "units/unit_type.h"

enum { DEFAULT_DEPTH = 2 };

static Layer *insert_fifo(const Pass *pass, Tensor **stream, int lanes, int64_t depth) {
  Layer *fifo =
      pass_insert(pass, &fifo_unit,
                  pass->network->generation == FINN_0_9 ? "StreamingFIFO" : "StreamingFIFO_rtl", NULL, stream);
  hardware_of(fifo)->input_lanes = hardware_of(fifo)->output_lanes = lanes;
  hardware_of(fifo)->depth = (int)depth;
  return fifo;
}

bool layers_have_fifos(const Layers *layers) {
  for (int i = 0; i < layers->count; i++)
    if (is_fifo(layers->items[i]))
      return true;
  return false;
}

// A graph without FIFOs gets one on every stream, the two ends included. A graph that has some gets more only
// where a unit asks for one. Either way the folding knows the new ones by their names.
typedef struct {
  Pass pass;
  bool everywhere;
} Insertion;

static int64_t asked_depth(const Insertion *insertion, Integers depths, int port) {
  return port < depths.count ? depths.items[port] : insertion->everywhere ? DEFAULT_DEPTH : 0;
}

// FINN up to 0.9 drops the shallow FIFOs, except at an input. One that the folding names gets its depth later.
static int64_t kept_depth(const Insertion *insertion, int64_t depth) {
  return insertion->pass.network->generation == FINN_0_9 && depth <= DEFAULT_DEPTH ? 0 : depth;
}

// The development branch gives the FIFO at either end two words at least, before a folding file may change it.
static int64_t depth_at_end(const Insertion *insertion, int64_t depth) {
  const bool raises =
      insertion->pass.network->generation == FINN_DEV && insertion->everywhere && insertion->pass.folding;
  return raises ? max64(depth, DEFAULT_DEPTH) : depth;
}

static void insert_before(const Insertion *insertion, Layer *layer, int port) {
  const Use *use = use_of(&insertion->pass.uses, layer->inputs.items[port]);
  int64_t depth = asked_depth(insertion, hardware_of(layer)->input_depths, unit_first_input(layer) + port);
  if (made_by_unit(use)) {
    const Layer *producer = use->producer;
    if (is_fifo(producer))
      return;
    depth = kept_depth(insertion, max64(depth, asked_depth(insertion, hardware_of(producer)->output_depths,
                                                           tensors_find(&producer->outputs, use->tensor))));
  } else {
    depth = depth_at_end(insertion, depth);
  }
  if (depth || insertion->everywhere)
    insert_fifo(&insertion->pass, &layer->inputs.items[port], unit_input_lanes(layer, port), depth);
}

static void insert_at_exit(const Insertion *insertion, Layer *layer, int port) {
  const int64_t depth = depth_at_end(
      insertion, kept_depth(insertion, asked_depth(insertion, hardware_of(layer)->output_depths, port)));
  Tensor *leaving = layer->outputs.items[port], *stream = leaving;
  if (unit_reading(&insertion->pass.uses, leaving) || !(depth || insertion->everywhere))
    return;
  // The graph's output keeps its name, so the new tensor goes before the FIFO.
  Layer *fifo = insert_fifo(&insertion->pass, &stream, unit_output_lanes(layer), depth);
  fifo->inputs.items[0] = layer->outputs.items[port] = stream;
  fifo->outputs.items[0] = leaving;
}

void insert_asked_fifos(Pass pass) {
  const Insertion insertion = {pass, !layers_have_fifos(&pass.old)};
  for (int i = 0; i < pass.old.count; i++) {
    Layer *layer = pass.old.items[i];
    const bool wants_fifos = !layer->on_host && !is_fifo(layer);
    const bool writes_memory = hardware_of(layer)->writes_memory;
    for (int port = 0; wants_fifos && (!is_dma(layer) || writes_memory) && port < layer->inputs.count; port++)
      insert_before(&insertion, layer, port);
    network_add(pass.arena, pass.network, layer);
    for (int port = 0; wants_fifos && !writes_memory && port < layer->outputs.count; port++)
      insert_at_exit(&insertion, layer, port);
  }
  pass_end(&pass);
}

// Lets the unit after this one read its input. Returns false if there is none, or the output has other uses.
static bool bypass(const Pass *pass, const Layer *layer) {
  Layer *reader = use_sole_reader(use_of(&pass->uses, layer_output(layer)));
  if (!reader || reader->on_host)
    return false;
  reader->inputs.items[tensors_find(&reader->inputs, layer_output(layer))] = layer_input(layer);
  return true;
}

// The same at an exit, where the unit before it takes over its output.
static bool bypass_at_exit(const Pass *pass, const Layer *layer) {
  const Use *input = use_of(&pass->uses, layer_input(layer));
  if (unit_reading(&pass->uses, layer_output(layer)) || !made_by_unit(input) || !use_sole_reader(input))
    return false;
  input->producer->outputs.items[tensors_find(&input->producer->outputs, input->tensor)] = layer_output(layer);
  return true;
}

void remove_empty_fifos(Pass pass, int least_depth) {
  for (int i = 0; i < pass.old.count; i++) {
    Layer *layer = pass.old.items[i];
    if (is_fifo(layer) && hardware_of(layer)->depth == 0) {
      if (bypass(&pass, layer) || bypass_at_exit(&pass, layer))
        continue;
      if (least_depth == 0)
        fail("node %s: this FIFO needs a depth of at least 1", layer->name);
      hardware_of(layer)->depth = least_depth;
    }
    network_add(pass.arena, pass.network, layer);
  }
}

static void unbound(Layer *fifo) {
  hardware_of(fifo)->depth = MAX_FIFO_DEPTH;
  hardware_of(fifo)->vendor = false;
}

void unbound_fifos(Pass pass) {
  for (int i = 0; i < pass.old.count; i++) {
    Layer *layer = pass.old.items[i];
    for (int port = 0; !layer->on_host && port < layer->inputs.count; port++) {
      const Use *use = use_of(&pass.uses, layer->inputs.items[port]);
      if (!made_by_unit(use))
        continue;
      if (is_fifo(use->producer))
        unbound(use->producer);
      else if (is_fifo(layer))
        unbound(layer);
      else
        insert_fifo(&pass, &layer->inputs.items[port], unit_input_lanes(layer, port), MAX_FIFO_DEPTH);
    }
    network_add(pass.arena, pass.network, layer);
  }
  pass_end(&pass);
}

static void remove_idle_converters(Pass pass) {
  for (int i = 0; i < pass.old.count; i++)
    if (!layer_is_idle_converter(pass.old.items[i]) || !bypass(&pass, pass.old.items[i]))
      network_add(pass.arena, pass.network, pass.old.items[i]);
}

Network *network_without_fifos(Arena *arena, const Network *network) {
  Network *copy = network_copy(arena, network);
  for (int i = 0; i < copy->layers.count; i++)
    hardware_of(copy->layers.items[i])->depth = 0;
  remove_empty_fifos(pass_begin(arena, copy, NULL), 2); // The shallowest that passes a word in every cycle.
  remove_idle_converters(pass_begin(arena, copy, NULL));
  return copy;
}

Network *network_with_asked_fifos(Arena *arena, const Network *network) {
  Network *copy = network_copy(arena, network);
  insert_asked_fifos(pass_begin(arena, copy, NULL));
  for (int i = 0; i < copy->layers.count; i++)
    if (is_fifo(copy->layers.items[i]))
      hardware_of(copy->layers.items[i])->vendor =
          fifo_first_part(hardware_of(copy->layers.items[i])->depth).vendor;
  return copy;
}

// Into <name>_0, <name>_1 and so on, as FINN does.
static void split_deep_fifos(Pass pass) {
  for (int i = 0; i < pass.old.count; i++) {
    Layer *layer = pass.old.items[i];
    Hardware *hardware = hardware_of(layer);
    int parts = 0;
    while (is_fifo(layer) && fifo_first_part(hardware->depth).depth < hardware->depth) {
      const Fifo fifo = fifo_first_part(hardware->depth);
      Layer *part =
          pass_insert(&pass, &fifo_unit, layer->op, arena_printf(pass.arena, "%s_%d", layer->name, parts++),
                      &layer->inputs.items[0]);
      *hardware_of(part) = *hardware;
      hardware_of(part)->depth = fifo.depth;
      hardware_of(part)->vendor = fifo.vendor;
      hardware->depth -= fifo.depth;
      hardware->vendor = fifo_first_part(hardware->depth).vendor;
    }
    if (parts)
      layer->name = arena_printf(pass.arena, "%s_%d", layer->name, parts);
    network_add(pass.arena, pass.network, layer);
  }
}

Network *network_as_built(Arena *arena, const Network *network) {
  Network *copy = network_copy(arena, network);
  remove_empty_fifos(pass_begin(arena, copy, NULL), 0);
  split_deep_fifos(pass_begin(arena, copy, NULL));
  return copy;
}
