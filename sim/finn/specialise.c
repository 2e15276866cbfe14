// FINN's default choice of forms, types and names.
#include "finn/specialise.h"

#include "base/text.h"
#include "formats/json.h"
#include "units/part.h"
#include "units/unit_type.h"

#include <stdlib.h>

// By the widths that the quantisers declare.
static bool product_is_rtl(const Layer *layer, Range weights, const char *part) {
  const Product *product = &layer->product;
  const DataType input = product->input, weight = product->weights->type;
  const bool fits = product->finish.kind == FINISH_NONE && weight.kind == TYPE_INT && weight.bits >= 4 &&
                    weight.bits <= 8 && input.bits >= 4 && input.bits <= 8 + (input.kind == TYPE_INT);
  if (is_vvau(layer))
    return fits && part_is_versal(part);
  return fits && !(part_is_7_series(part) && weights.low == datatype_min(weight));
}

static void narrow_weights(Arena *arena, Product *product, Range range) {
  const Tensor *given = product->weights;
  Tensor *weights =
      tensor_new_constant(arena, given->name, given->shape, datatype_covering(range.low, range.high));
  for (int64_t i = 0, count = tensor_elements(given); i < count; i++)
    storage_set(storage_of(weights->type), weights->values, i,
                storage_get(storage_of(given->type), given->values, i));
  product->weights = weights;
}

// Returns whether the unit is RTL. The sums that leave a design fill whole bytes.
static bool finish_product(Arena *arena, Layer *layer, const Uses *uses, const char *part) {
  Product *product = &layer->product;
  const Range weights = tensor_range(product->weights);
  const bool rtl = product_is_rtl(layer, weights, part);
  if (!product->xnor)
    narrow_weights(arena, product, weights);
  const Layers *readers = &use_of(uses, layer_output(layer))->consumers;
  bool last = product->finish.kind == FINISH_NONE;
  for (int i = 0; i < readers->count; i++)
    last &= readers->items[i]->on_host;
  if (last) {
    product->output.bits = (int)min64(round_up(product->output.bits, 8), 63);
    product->finish.accumulator = layer_output(layer)->type = product->output;
  }
  attribute_add_text(arena, &layer->attributes, "accDataType", datatype_name(product->finish.accumulator).text);
  return rtl;
}

static bool other_is_rtl(const Layer *layer, const char *part) {
  return layer->kind == OP_THRESHOLD || layer->kind == OP_IM2COL || text_equal(layer->op, "FMPadding") ||
         (layer->kind == OP_BINARY && layer_is_float(layer) && part_is_versal(part));
}

typedef struct {
  Layer *layer;
  int level, position;
} Place;

static int compare_places(const void *first, const void *second) {
  const Place *a = first, *b = second;
  return a->level != b->level ? a->level - b->level : a->position - b->position;
}

// FINN numbers its nodes by their longest path from an input, on which it has duplicators.
static void sort_by_level(Arena *arena, Network *network, const Uses *uses) {
  Place *places = NEW_ARRAY(arena, Place, network->layers.count);
  int *levels = NEW_ARRAY(arena, int, uses->count);
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    places[i] = (Place){layer, 0, i};
    for (int port = 0; port < layer->inputs.count; port++)
      places[i].level = (int)max64(places[i].level, levels[use_of(uses, layer->inputs.items[port])->index]);
    for (int port = 0; port < layer->outputs.count; port++) {
      const Use *use = use_of(uses, layer->outputs.items[port]);
      levels[use->index] = places[i].level + 1 + (use->consumers.count > 1);
    }
  }
  qsort(places, (size_t)network->layers.count, sizeof *places, compare_places);
  for (int i = 0; i < network->layers.count; i++)
    network->layers.items[i] = places[i].layer;
}

void finn_specialise(Arena *arena, Network *network, const char *fpga_part) {
  const Uses uses = network_uses(arena, network);
  json_t *counts = json_owned(arena, json_object());
  sort_by_level(arena, network, &uses);
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    if (layer->on_host)
      continue;
    const bool rtl = layer_is_product(layer) ? finish_product(arena, layer, &uses, fpga_part)
                                             : other_is_rtl(layer, fpga_part);
    if (text_starts_with(layer->op, "Elementwise") && !rtl)
      attribute_add_text(arena, &layer->attributes, "mem_mode", "internal_embedded");
    attribute_add_text(arena, &layer->attributes, "style", rtl ? "rtl" : "hls");
    layer->op = arena_printf(arena, "%s_%s", layer->op, rtl ? "rtl" : "hls");
    const json_int_t number = json_integer_value(json_object_get(counts, layer->op));
    json_object_set_new(counts, layer->op, json_integer(number + 1));
    layer->name = arena_printf(arena, "%s_%d", layer->op, (int)number);
    layer_output(layer)->name = arena_printf(arena, "%s_out0", layer->name);
  }
}
