#include "conv_pe/conv_pe.h"
#include "passes/fuse.h"
#include "passes/rewrite.h"
#include "tiled/lowering/rules.h"

// An operation that is not here runs on the host. One whose outputs each depend only on the operands at the
// same place, by a rule that is the same in every channel, needs no more than a line with lower_elementwise.
static const struct {
  Rule *lower;
  RuleKind kind;
} rules[] = {
    [OP_CONV] = {lower_product, RULE_ARITHMETIC},        [OP_MATMUL] = {lower_matmul, RULE_ARITHMETIC},
    [OP_POOL] = {lower_pool, RULE_ARITHMETIC},           [OP_THRESHOLD] = {lower_elementwise, RULE_ARITHMETIC},
    [OP_RESCALE] = {lower_elementwise, RULE_ARITHMETIC}, [OP_AFFINE] = {lower_elementwise, RULE_ARITHMETIC},
    [OP_BINARY] = {lower_elementwise, RULE_ARITHMETIC},  [OP_TABLE] = {lower_elementwise, RULE_ARITHMETIC},
    [OP_CONCAT] = {lower_concat, RULE_MOVEMENT},         [OP_COPY] = {lower_copy, RULE_MOVEMENT},
    [OP_IM2COL] = {lower_movement, RULE_MOVEMENT},       [OP_REMAP] = {lower_remap, RULE_MOVEMENT},
    [OP_SPLIT] = {lower_split, RULE_MOVEMENT},           [OP_TRANSPOSE] = {lower_movement, RULE_MOVEMENT},
};

RuleKind rule_kind(OperationKind kind) { return (int)kind < COUNT_OF(rules) ? rules[kind].kind : RULE_NONE; }

// XNOR counts a border's bits like any other, so the border becomes a layer of its own, as in a dataflow
// design.
static void pad_before_xnor(Builder builder, Layer *layer) {
  Product *product = &layer->product;
  if (product->input.kind == TYPE_BIPOLAR)
    fail("layer %s: BIPOLAR has no zero to pad with", layer->name);
  builder = builder_named(builder, arena_printf(builder.arena, "%s_pad", layer->name), "pad");
  layer->inputs.items[0] =
      layer_output(build_padding(builder, layer_input(layer), &product->window, product->channels, 0));
}

Network *tiled_lower(Arena *arena, const Network *network, const Board *board) {
  Network *lowered = conv_pe_network(arena, network, board->conv_pe);
  const Rewrite rewrite = rewrite_begin(arena, lowered);
  for (int i = 0; i < rewrite.old.count; i++) {
    Layer *layer = rewrite.old.items[i];
    if (layer_is_product(layer) && layer->product.xnor && window_is_padded(&layer->product.window))
      pad_before_xnor(rewrite.builder, layer);
    rewrite_keep(&rewrite, layer);
  }
  rewrite_end(&rewrite);
  return lowered;
}

// Results that nothing reads are kept, as a designer may still want their cycles.
static const Network *fuse(Arena *arena, const Network *network, const Uses *uses) {
  TensorSet kept = {0};
  for (const Use *use = uses->slots; use < uses->slots + uses->capacity; use++)
    if (use->tensor && use->consumers.count == 0)
      APPEND(arena, kept, use->tensor);
  return network_fused(arena, network, kept);
}

// The given layer that a fused one stands for, or NULL if fusion has added it. Thresholds that a convolution
// has taken over make its output, so the way to it may lead upstream.
static const Layer *original_of(const Uses *uses, const Layer *fused) {
  const Use *use = use_of(uses, layer_output(fused));
  const Layer *layer = use && use->tensor ? use->producer : NULL;
  while (layer && layer->kind != fused->kind)
    layer = use_of(uses, layer_input(layer))->producer;
  return layer;
}

static void require_a_product(const PlannedLayer *lowered, int count) {
  const PlannedLayer *refused = NULL;
  for (int i = count - 1; i >= 0; i--) {
    if (layer_is_product(lowered[i].layer) && lowered[i].place == PLACE_MACHINE)
      return;
    refused = layer_is_product(lowered[i].layer) && lowered[i].reason ? &lowered[i] : refused;
  }
  if (refused)
    fail("layer %s: %s", refused->layer->name, refused->reason);
}

PlannedLayer *lower_layers(Arena *arena, const Network *network, const Board *board) {
  const Uses uses = network_uses(arena, network);
  const Network *fused = fuse(arena, network, &uses);
  TiledCore *core = core_of(arena, board);
  Lowering lowering = {arena, core, .uses = network_uses(arena, fused)};
  lowering.residences = NEW_ARRAY(arena, Residence, lowering.uses.count);
  PlannedLayer *lowered = NEW_ARRAY(arena, PlannedLayer, network->layers.count);
  const Layer **versions = NEW_ARRAY(arena, const Layer *, uses.count); // By the original's first output.
  for (int i = 0; i < fused->layers.count; i++) {
    const Layer *original = original_of(&uses, fused->layers.items[i]);
    if (original)
      versions[use_of(&uses, layer_output(original))->index] = fused->layers.items[i];
  }
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *given = network->layers.items[i];
    lowering.layer = versions[use_of(&uses, layer_output(given))->index];
    lowering.lowered = &lowered[i];
    lowered[i].layer = given;
    if (!lowering.layer)
      lowered[i].place = layer_is_alias(given) ? PLACE_DROPPED : PLACE_FUSED;
    if (!lowering.layer || given->on_host || rule_kind(given->kind) == RULE_NONE)
      continue;
    const size_t outer = subject_begin("layer %s", given->name);
    const bool too_precise =
        rule_kind(given->kind) == RULE_ARITHMETIC && layer_is_float(given) && !given->rounds_to_half;
    lowered[i].reason = too_precise ? "fp16 would change its values" : rules[given->kind].lower(&lowering);
    subject_end(outer);
  }
  require_a_product(lowered, network->layers.count);
  return lowered;
}
