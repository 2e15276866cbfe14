#include "net/network.h"

#include "base/numbers.h"
#include "base/text.h"
#include "net/operation.h"

#include <inttypes.h>

#define MAX_FRAME_VALUES ((int64_t)1 << 33)
#define MAX_FRAME_OPERATIONS ((int64_t)1 << 42)

Network *network_copy(Arena *arena, const Network *network) {
  Network *copy = arena_copy(arena, network, sizeof *network);
  copy->inputs = tensors_copy(arena, network->inputs);
  copy->outputs = tensors_copy(arena, network->outputs);
  copy->layers = (Layers){0};
  for (int i = 0; i < network->layers.count; i++)
    network_add(arena, copy, layer_copy(arena, network->layers.items[i]));
  return copy;
}

void network_add(Arena *arena, Network *network, Layer *layer) {
  if (network->layers.count == MAX_LAYERS)
    fail("the network has more than %d nodes, which is the limit", MAX_LAYERS);
  APPEND(arena, network->layers, layer);
}

static void spend(int64_t *spent, int64_t amount, int64_t limit, const Layer *layer, const char *what) {
  if (amount > limit - *spent)
    fail("up to layer %s, a frame takes more than %" PRId64
         " %s, which is the limit; split the model, or make it smaller",
         layer->name, limit, what);
  *spent += amount;
}

void network_require_computable(const Network *network) {
  int64_t values = 0, operations = 0;
  for (int i = 0; i < network->inputs.count; i++)
    tensor_require_storable(network->inputs.items[i]);
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    if (layer->kind == OP_IM2COL || layer->kind == OP_COPY) // They only show values again.
      continue;
    tensor_require_storable(layer_output(layer));
    spend(&values, layer->kind == OP_REMAP ? 0 : tensor_elements(layer_output(layer)), MAX_FRAME_VALUES, layer,
          "values");
    spend(&operations, layer_work(layer), MAX_FRAME_OPERATIONS, layer, "operations");
  }
}

static Tensor *named_among(const Tensors *tensors, Nearest *nearest) {
  for (int i = 0; i < tensors->count; i++) {
    if (text_equal(tensors->items[i]->name, nearest->word))
      return tensors->items[i];
    nearest_offer(nearest, tensors->items[i]->name);
  }
  return NULL;
}

static Tensor *find_tensor(const Network *network, Nearest *nearest) {
  Tensor *tensor = named_among(&network->inputs, nearest);
  for (int i = 0; !tensor && i < network->layers.count; i++)
    tensor = named_among(&network->layers.items[i]->outputs, nearest);
  return tensor;
}

bool network_has_tensor(const Network *network, const char *name) {
  return find_tensor(network, &(Nearest){.word = name});
}

Tensor *network_tensor(const Network *network, const char *name) {
  Nearest nearest = {.word = name};
  Tensor *tensor = find_tensor(network, &nearest);
  if (!tensor)
    fail("the model has no tensor '%s'; the nearest name is '%s'", name, nearest.best);
  return tensor;
}

Layer *network_layer(const Network *network, const char *name) {
  Nearest nearest = {.word = name};
  for (int i = 0; i < network->layers.count; i++) {
    if (text_equal(network->layers.items[i]->name, name))
      return network->layers.items[i];
    nearest_offer(&nearest, network->layers.items[i]->name);
  }
  fail("the model has no node '%s'; the nearest name is '%s'", name, nearest.best);
}

int tensors_find(const Tensors *tensors, const Tensor *tensor) {
  for (int i = 0; i < tensors->count; i++)
    if (tensors->items[i] == tensor)
      return i;
  return -1;
}

int layers_find_maker(Layers layers, const Tensor *tensor) {
  int layer = layers.count - 1;
  while (layer >= 0 && tensors_find(&layers.items[layer]->outputs, tensor) < 0)
    layer--;
  return layer;
}

static Use *slot_of(const Uses *uses, const Tensor *tensor) {
  uint64_t slot = (uintptr_t)tensor * 0x9e3779b97f4a7c15U >> 32;
  for (;; slot++) {
    Use *use = &uses->slots[slot & (uint64_t)(uses->capacity - 1)];
    if (!use->tensor || use->tensor == tensor)
      return use;
  }
}

const Use *use_of(const Uses *uses, const Tensor *tensor) { return slot_of(uses, tensor); }

static void add_tensors(Uses *uses, const Tensors *tensors, Layer *producer) {
  for (int i = 0; i < tensors->count; i++)
    *slot_of(uses, tensors->items[i]) =
        (Use){.tensor = tensors->items[i], .producer = producer, .index = uses->count++};
}

Uses network_uses(Arena *arena, const Network *network) {
  int tensors = network->inputs.count;
  for (int i = 0; i < network->layers.count; i++)
    tensors += network->layers.items[i]->outputs.count;
  Uses uses = {.capacity = 2 << ceil_log2(tensors)};
  uses.slots = NEW_ARRAY(arena, Use, uses.capacity);
  add_tensors(&uses, &network->inputs, NULL);
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    for (int port = 0; port < layer->inputs.count; port++) {
      Use *use = slot_of(&uses, layer->inputs.items[port]);
      APPEND(arena, use->consumers, layer);
    }
    add_tensors(&uses, &layer->outputs, layer);
  }
  for (int i = 0; i < network->outputs.count; i++)
    slot_of(&uses, network->outputs.items[i])->is_output = true;
  return uses;
}
