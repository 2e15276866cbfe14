// Settings of a folding that do not do what they seem to.
#include "dataflow/folding.h"
#include "dataflow/streams.h"
#include "units/settings.h"

#include <inttypes.h>

typedef struct {
  const Folding *folding;
  Uses uses;
  Warnings *warnings;
} Check;

static const Layer *fifo_at(const Check *check, const Tensor *tensor, bool downstream) {
  const Layer *layer = downstream ? unit_reading(&check->uses, tensor) : use_of(&check->uses, tensor)->producer;
  return layer && is_fifo(layer) ? layer : NULL;
}

// As in FINN, a unit's wish does not deepen a FIFO that the graph has. A depth under its name is meant to win.
static void check_wishes(const Check *check, const Layer *layer, Integers depths, bool downstream) {
  const Tensors *ports = downstream ? &layer->outputs : &layer->inputs;
  if (!downstream && depths.count && unit_first_input(layer))
    depths = (Integers){depths.items + 1, depths.count - 1};
  for (int port = 0; port < depths.count && port < ports->count; port++) {
    const Layer *first = fifo_at(check, ports->items[port], downstream);
    int64_t held = 0;
    for (const Layer *fifo = first; fifo;
         fifo = fifo_at(check, downstream ? layer_output(fifo) : layer_input(fifo), downstream))
      held += hardware_of(fifo)->depth;
    if (!held || held >= depths.items[port])
      continue;
    if (folding_depth_of(check->folding, first->name, first->op) <= 0)
      warn(check->warnings,
           "node %s: %s does not deepen the graph's own FIFO; give %s a depth of %" PRId64 " instead",
           layer->name, downstream ? "outFIFODepths" : "inFIFODepths", first->name, depths.items[port]);
  }
}

static void check_setting(const Check *check, const Layer *layer, const Setting *setting) {
  Hardware asked = {0};
  hardware_set(&asked, setting);
  if ((asked.pe > 1 && !layer_has_pe(layer)) ||
      (asked.simd > 1 && !layer_has_simd(layer) && !layer_multiplies(layer)) ||
      (asked.depth && !is_fifo(layer)))
    warn(check->warnings, "node %s has no %s, so that setting is unused%s", layer->name, setting->key,
         asked.depth ? "; for a FIFO after it, give outFIFODepths" : "");
  check_wishes(check, layer, asked.input_depths, false);
  check_wishes(check, layer, asked.output_depths, true);
}

static void check_entry(const Check *check, const Layer *layer, const FoldingEntry *entry) {
  const char *key = entry->setting.key, *version = generation_names[hardware_of(layer)->generation];
  if (folding_entry_fails(entry, layer)) {
    const char *nearest = unit_key_nearest(key);
    const char *fix = layer_has_attribute(layer, nearest)
                          ? arena_printf(check->warnings->arena, "write %s, or leave it out", nearest)
                      : entry->node ? "leave it out"
                                    : "name only the operators that have it";
    if (hardware_of(layer)->generation == FINN_DEV)
      warn(check->warnings, "node %s has no attribute '%s', so FINN dev drops that and its later settings; %s",
           layer->name, key, fix);
    else
      fault(check->warnings, layer->name, "folding-key",
            "it has no attribute '%s', so FINN %s stops at the folding file; %s", key, version, fix);
  } else if (!entry->node && folding_entry_means(entry, layer) && !folding_entry_reaches(entry, layer)) {
    warn(check->warnings, "FINN %s passes over the default of %s for '%s', and so does accelsim; %s", version,
         key, entry->op,
         entry->in_later_pair ? "it reads only the first pair, so set it for each node"
                              : "give \"all\" outside a list, or operators as the graph spells them");
  } else if (entry->node && folding_entry_means(entry, layer)) {
    check_setting(check, layer, &entry->setting);
  }
}

void check_settings(Arena *arena, const Folding *folding, const Network *network, Warnings *warnings) {
  const Check check = {folding, network_uses(arena, network), warnings};
  Layers *named = NEW_ARRAY(arena, Layers, folding->entries.count); // By entry.
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    const char *const nodes[] = {layer->name, layer_cut_from(layer)};
    for (int n = 0; n < COUNT_OF(nodes) && nodes[n]; n++) {
      const EntryNumbers numbers = folding_entries_of(folding, nodes[n]);
      for (const int *number = numbers.first; number < numbers.end; number++)
        APPEND(arena, named[*number], layer);
    }
  }
  for (int index = 0; index < folding->entries.count; index++) {
    const FoldingEntry *entry = &folding->entries.items[index];
    const Layers *meant = entry->node ? &named[index] : &network->layers;
    for (int i = 0; i < meant->count; i++)
      check_entry(&check, meant->items[i], entry);
  }
}
