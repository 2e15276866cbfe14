// Replaces each layer by its rule, and decides what the host takes.
#include "passes/derive.h"

#include "base/text.h"
#include "passes/derive/rules.h"
#include "passes/rewrite.h"

static Derivation *const rules[] = {
    [OP_BINARY] = derive_binary,      [OP_CONCAT] = derive_concat, [OP_CONV] = derive_conv,
    [OP_POOL] = derive_pool,          [OP_REMAP] = derive_remap,   [OP_TABLE] = derive_table,
    [OP_TRANSPOSE] = derive_transpose};

// What becomes of one layer.
typedef struct {
  Arena *arena;
  Layer *layer;
  Network units;                // Only its layers count.
  const char *flaw;             // Why there are none. A reshape has neither units nor a flaw.
  bool before_weights;          // A layer with weights depends on this one.
  const Layer *weighted_source; // One that this one depends on.
  bool after_units;
  bool after_design; // It, or one that it depends on, follows units and has none.
} Fate;

// FINN's name for the unit, which also says how the layer is to be built.
static const char *unit_op(Arena *arena, const Layer *unit) {
  const char *asked = attribute_text(&unit->attributes, "unit", NULL);
  const BinaryKind kind = unit->binary.kind;
  switch (unit->kind) {
  case OP_THRESHOLD: return "Thresholding_rtl";
  case OP_IM2COL: return "ConvolutionInputGenerator_rtl";
  case OP_CONV: return unit->product.groups > 1 ? "VVAU_hls" : "MVAU_hls";
  case OP_POOL: return unit->window.group ? "Pool_hls" : "GlobalAccPool_hls";
  case OP_BINARY:
    return unit->constant       ? "ChannelwiseOp_hls"
           : kind == BINARY_ADD ? "AddStreams_hls"
                                : "StreamingEltwise_hls";
  case OP_GATHER: return "Lookup_hls";
  case OP_CONCAT: return "StreamingConcat_hls";
  default: return asked ? arena_printf(arena, "%s_hls", asked) : "FMPadding_rtl";
  }
}

// The one unit of the layer's own kind keeps its name, and the others are named for their part in it.
static void name_units(Arena *arena, const Layer *layer, Layers units) {
  static const char *const parts[] = {
      [OP_BINARY] = "arithmetic", [OP_CONCAT] = "join", [OP_CONV] = "sums",    [OP_GATHER] = "table",
      [OP_IM2COL] = "window",     [OP_POOL] = "pool",   [OP_REMAP] = "pixels", [OP_THRESHOLD] = "thresholds"};
  int counts[COUNT_OF(parts)] = {0}, principal = units.count - 1;
  for (int i = 0; i < units.count; i++)
    principal = units.items[i]->kind == layer->kind ? i : principal;
  for (int i = 0; i < units.count; i++) {
    Layer *unit = units.items[i];
    const int earlier = i == principal ? 0 : counts[unit->kind]++;
    unit->name = i == principal ? layer->name
                 : earlier      ? arena_printf(arena, "%s_%s%d", layer->name, parts[unit->kind], earlier)
                                : arena_printf(arena, "%s_%s", layer->name, parts[unit->kind]);
    unit->op = unit_op(arena, unit);
    if (text_ends_with(unit->op, "_rtl"))
      attribute_add_text(arena, &unit->attributes, "style", "rtl");
    layer_output(unit)->name = arena_printf(arena, "%s_out0", unit->name);
  }
}

static void apply_rule(void *context) {
  Fate *fate = context;
  const Layer *layer = fate->layer;
  bool floats = layer_output(layer)->type.kind == TYPE_FLOAT;
  for (int port = 0; port < layer->inputs.count; port++)
    floats |= layer->inputs.items[port]->type.kind == TYPE_FLOAT;
  if (floats)
    fail_unsupported("it works on floats, and units on integers");
  if ((int)layer->kind >= COUNT_OF(rules) || !rules[layer->kind])
    fail_unsupported("none has its operation");
  tensor_require_storable(layer_output(layer));
  const Builder builder = {fate->arena, &fate->units, layer->name, layer->op};
  rules[layer->kind](builder, layer);
  const Layers *units = &fate->units.layers;
  if (!units->count)
    fail_unsupported("it changes nothing");
  name_units(fate->arena, layer, *units);
  units->items[units->count - 1]->outputs.items[0] = layer_output(layer);
}

static bool has_weights(const Layer *layer) { return layer_is_product(layer) && !layer->on_host; }

typedef struct {
  Rewrite rewrite;
  Fate *fates;
  Fate **makers; // By Use.index.
} Deriver;

static Fate *maker_of(const Deriver *deriver, const Tensor *tensor) {
  return deriver->makers[use_of(&deriver->rewrite.uses, tensor)->index];
}

static void find_units(Deriver *deriver, bool (*has_unit)(const Network *, const Layer *)) {
  const Builder builder = deriver->rewrite.builder;
  for (int i = 0; i < deriver->rewrite.old.count; i++) {
    Layer *layer = deriver->rewrite.old.items[i];
    Fate *fate = &deriver->fates[i];
    *fate = (Fate){.arena = builder.arena, .layer = layer};
    Error error;
    if (layer->on_host)
      fate->flaw = layer_is_float(layer) ? "it works on floats, and units on integers"
                                         : "the model leaves it to the host";
    else if (layer->kind != OP_CONCAT && has_unit(builder.network, layer))
      network_add(builder.arena, &fate->units, layer);
    else if (!layer_is_alias(layer) && !attempt_legal(apply_rule, fate, &error))
      fate->flaw = arena_printf(builder.arena, "%s", error_reason(&error));
    if (fate->flaw)
      fate->units.layers.count = 0;
    for (int port = 0; port < layer->inputs.count; port++) {
      const Fate *source = maker_of(deriver, layer->inputs.items[port]);
      if (source && !fate->weighted_source)
        fate->weighted_source = has_weights(source->layer) ? source->layer : source->weighted_source;
    }
    for (int port = 0; port < layer->outputs.count; port++)
      deriver->makers[use_of(&deriver->rewrite.uses, layer->outputs.items[port])->index] = fate;
  }
}

static void refuse(const Fate *fate) {
  subject_begin("node %s", fate->layer->name);
  fail_unsupported(
      "no dataflow unit does what this %s does%s, since %s; run or sweep the model with --arch tiled, where "
      "there is no folding and no FIFO",
      fate->layer->op, has_weights(fate->layer) ? "" : " between layers with weights", fate->flaw);
}

// A layer without units that weights wait for takes all before it to the host.
static void place_before(const Deriver *deriver) {
  for (Fate *fate = deriver->fates + deriver->rewrite.old.count; fate-- > deriver->fates;) {
    Layer *layer = fate->layer;
    if (layer->kind == OP_TRANSPOSE && fate->before_weights != (fate->weighted_source != NULL))
      fate->flaw = "its matrix could outweigh the model's weights, and at either end the host can do it";
    if (fate->flaw && (has_weights(layer) || (fate->before_weights && fate->weighted_source)))
      refuse(fate);
    layer->on_host |= fate->flaw && fate->before_weights;
    for (int port = 0; port < layer->inputs.count; port++) {
      Fate *source = maker_of(deriver, layer->inputs.items[port]);
      if (source) {
        source->before_weights |= fate->before_weights || has_weights(layer);
        source->layer->on_host |= layer->on_host && fate->before_weights;
      }
    }
  }
}

// Any other takes all after it.
static void place_after(const Deriver *deriver) {
  const Fate *culprit = NULL;
  bool any_unit = false;
  for (Fate *fate = deriver->fates; fate < deriver->fates + deriver->rewrite.old.count; fate++) {
    for (int port = 0; port < fate->layer->inputs.count; port++) {
      const Fate *source = maker_of(deriver, fate->layer->inputs.items[port]);
      fate->after_design |= source && source->after_design;
      fate->after_units |= source && (source->after_units || !source->layer->on_host);
    }
    fate->after_design |= fate->flaw && fate->after_units;
    fate->layer->on_host |= fate->after_design || !fate->units.layers.count;
    any_unit |= !fate->layer->on_host;
    culprit = !culprit && fate->flaw ? fate : culprit;
  }
  if (!any_unit && culprit)
    fail_unsupported(
        "node %s: no dataflow unit does what this %s does, since %s, and no other layer is left for one; "
        "run the model with --arch tiled",
        culprit->layer->name, culprit->layer->op, culprit->flaw);
  if (!any_unit)
    fail_unsupported(
        "no layer computes anything, so there is no dataflow unit; run the model with --arch tiled");
}

// A stream has no shape, so units read past reshapes. These stay for the host, in case their tensors are asked
// for.
static Tensor *stream_of(const Deriver *deriver, Tensor *tensor) {
  const Fate *maker = maker_of(deriver, tensor);
  for (; maker && maker->after_units && maker->layer->on_host; maker = maker_of(deriver, tensor))
    tensor = layer_input(maker->layer);
  return tensor;
}

// A stream has one reader, so a tensor that also leaves the design is duplicated.
static void duplicate_exits(Arena *arena, Network *network) {
  const Rewrite rewrite = rewrite_begin(arena, network);
  bool *leaves = NEW_ARRAY(arena, bool, rewrite.uses.count);
  for (int i = 0; i < network->outputs.count; i++)
    leaves[use_of(&rewrite.uses, network->outputs.items[i])->index] = true;
  for (int i = rewrite.old.count - 1; i >= 0; i--) {
    const Layer *layer = rewrite.old.items[i];
    const bool counts =
        layer->on_host && (!layer_is_alias(layer) || leaves[use_of(&rewrite.uses, layer_output(layer))->index]);
    for (int port = 0; counts && port < layer->inputs.count; port++)
      leaves[use_of(&rewrite.uses, layer->inputs.items[port])->index] = true;
  }
  for (int i = 0; i < rewrite.old.count; i++) {
    Layer *layer = rewrite.old.items[i];
    Tensor *tensor = layer_output(layer), *copy = NULL;
    const Use *use = use_of(&rewrite.uses, tensor);
    rewrite_keep(&rewrite, layer);
    for (int j = 0; !layer->on_host && leaves[use->index] && j < use->consumers.count; j++) {
      Layer *reader = use->consumers.items[j];
      if (reader->on_host)
        continue;
      if (!copy) {
        layer->outputs.items[0] =
            tensor_new(arena, arena_printf(arena, "%s_out0", layer->name), tensor->shape, tensor->type);
        Layer *duplicator = build_reshape(
            builder_named(rewrite.builder, arena_printf(arena, "%s_exit", layer->name), "DuplicateStreams_hls"),
            layer_output(layer), tensor->shape);
        attribute_add_text(arena, &duplicator->attributes, "unit", "DuplicateStreams");
        copy = layer_output(duplicator);
        APPEND(arena, duplicator->outputs, tensor);
      }
      reader->inputs.items[tensors_find(&reader->inputs, tensor)] = copy;
    }
  }
  rewrite_end(&rewrite);
}

void network_derive(Arena *arena, Network *network, bool (*has_unit)(const Network *, const Layer *)) {
  Deriver deriver = {.rewrite = rewrite_begin(arena, network)};
  deriver.fates = NEW_ARRAY(arena, Fate, deriver.rewrite.old.count);
  deriver.makers = NEW_ARRAY(arena, Fate *, deriver.rewrite.uses.count);
  find_units(&deriver, has_unit);
  place_before(&deriver);
  place_after(&deriver);
  for (const Fate *fate = deriver.fates; fate < deriver.fates + deriver.rewrite.old.count; fate++) {
    if (fate->layer->on_host)
      rewrite_keep(&deriver.rewrite, fate->layer);
    for (int i = 0; !fate->layer->on_host && i < fate->units.layers.count; i++) {
      Layer *unit = fate->units.layers.items[i];
      for (int port = 0; port < unit->inputs.count; port++)
        if (use_of(&deriver.rewrite.uses, unit->inputs.items[port])->tensor)
          unit->inputs.items[port] = stream_of(&deriver, unit->inputs.items[port]);
      rewrite_keep(&deriver.rewrite, unit);
    }
  }
  duplicate_exits(arena, network);
  network->is_derived = true;
}
