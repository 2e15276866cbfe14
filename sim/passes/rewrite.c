// What all passes share: rebuilding the list of layers, erasing unused ones, and verifying the result.
#include "passes/rewrite.h"

#include "net/operation.h"

Rewrite rewrite_begin(Arena *arena, Network *network) {
  const Rewrite rewrite = {{arena, network, "", ""}, network->layers, network_uses(arena, network)};
  network->layers = (Layers){0};
  return rewrite;
}

void rewrite_keep(const Rewrite *rewrite, Layer *layer) {
  network_add(rewrite->builder.arena, rewrite->builder.network, layer);
}

void rewrite_replace(const Rewrite *rewrite, const Tensor *tensor, Tensor *replacement) {
  const Layers *readers = &use_of(&rewrite->uses, tensor)->consumers;
  for (int i = 0; i < readers->count; i++)
    for (int port; (port = tensors_find(&readers->items[i]->inputs, tensor)) >= 0;)
      readers->items[i]->inputs.items[port] = replacement;
}

void rewrite_end(const Rewrite *rewrite) { network_verify(rewrite->builder.arena, rewrite->builder.network); }

void network_erase_unused(Arena *arena, Network *network) {
  Arena *scratch = arena_child(arena);
  const Uses uses = network_uses(scratch, network);
  bool *needed = NEW_ARRAY(scratch, bool, uses.count);
  Layers *layers = &network->layers;
  int first = layers->count;
  for (int i = layers->count - 1; i >= 0; i--) {
    Layer *layer = layers->items[i];
    bool used = false;
    for (int port = 0; port < layer->outputs.count; port++) {
      const Use *use = use_of(&uses, layer->outputs.items[port]);
      used |= use->is_output || needed[use->index];
    }
    for (int port = 0; used && port < layer->inputs.count; port++)
      needed[use_of(&uses, layer->inputs.items[port])->index] = true;
    if (used)
      layers->items[--first] = layer;
  }
  *layers = (Layers){layers->items + first, layers->count - first, layers->count - first};
  arena_release(scratch);
}

void network_verify(Arena *arena, const Network *network) {
  Arena *scratch = arena_child(arena);
  const Uses uses = network_uses(scratch, network);
  int made = network->inputs.count; // Tensors are numbered in the order in which they are made.
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    bool wired = layer->inputs.count > 0 && layer->inputs.count <= MAX_PORTS && layer->outputs.count > 0 &&
                 layer->outputs.count <= MAX_PORTS;
    for (int port = 0; port < layer->inputs.count; port++) {
      const Use *use = use_of(&uses, layer->inputs.items[port]);
      wired &= use->tensor && use->index < made;
    }
    for (int port = 0; port < layer->outputs.count; port++)
      wired &= use_of(&uses, layer->outputs.items[port])->index == made++;
    if (!wired || !operation_of(layer->kind)->is_consistent(layer))
      fail_internal("layer %s (%s) %s", layer->name, operation_name(layer->kind),
                    wired ? "does not fit its tensors" : "is wired wrongly");
  }
  for (int i = 0; i < network->outputs.count; i++)
    if (!use_of(&uses, network->outputs.items[i])->tensor)
      fail_internal("nothing makes the output %s", network->outputs.items[i]->name);
  arena_release(scratch);
}
