// Goes through the layers, and hands each whose inputs are streams to its rule. The host gets the others.
#include "passes/streamline.h"

#include "net/operation.h"
#include "passes/quantisers.h"
#include "passes/streamline/value.h"

static Layer *build_cast(const Streamliner *streamliner, Tensor *stream, const Tensor *to) {
  const char *name = arena_printf(streamliner->arena, "%s_cast", to->name);
  Layer *layer = build_layer(builder_named(streamliner->rewrite.builder, name, "Cast"), OP_COPY, stream,
                             stream->shape, to->type);
  layer->on_host = true;
  return layer;
}

// The host's layers that give the model's tensor for which a stream stands.
static void make_from_stream(const Streamliner *streamliner, const Value *value, Tensor *tensor) {
  Arena *arena = streamliner->arena;
  Layer *layer = build_cast(streamliner, value->stream, tensor);
  if (tensor->type.kind == TYPE_FLOAT) {
    layer = build_layer(
        builder_named(streamliner->rewrite.builder, arena_printf(arena, "%s_scale", tensor->name), "Mul"),
        OP_AFFINE, layer_output(layer), value->stream->shape, tensor->type);
    float *scales = NEW_ARRAY(arena, float, layer->channels),
          *shifts = NEW_ARRAY(arena, float, layer->channels);
    for (int c = 0; c < layer->channels; c++) {
      scales[c] = (float)value_line(value, c).scale;
      shifts[c] = (float)value_line(value, c).offset;
    }
    layer->affine = (Affine){NULL, scales, shifts,
                             value->steps.count ? value->steps.items[0]->activation : (Activation){0}};
  }
  layer->on_host = true;
  layer->outputs.items[0] = tensor;
}

static void keep_on_host(Streamliner *streamliner, Layer *layer);

// NOLINTNEXTLINE(misc-no-recursion): back along the layers that a stream has stood in for.
static void make_tensor(Streamliner *streamliner, Tensor *tensor) {
  Value *value = value_of(streamliner, tensor);
  if (value->is_made)
    return;
  if (streamliner->dev && value->from_unit && tensor->type.kind == TYPE_FLOAT && !value->transposition &&
      !value->steps.count)
    build_cast(streamliner, build_scaling(streamliner, *value), tensor)->outputs.items[0] = tensor;
  else if (value->begins)
    make_from_stream(streamliner, value, tensor);
  else
    keep_on_host(streamliner, use_of(&streamliner->rewrite.uses, tensor)->producer);
  value->is_made = true;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void keep_on_host(Streamliner *streamliner, Layer *layer) {
  for (int port = 0; port < layer->inputs.count; port++)
    make_tensor(streamliner, layer->inputs.items[port]);
  dequantise_weights(streamliner->arena, layer);
  layer->on_host = true;
  rewrite_keep(&streamliner->rewrite, layer);
}

// Integers that the host makes can begin a stream. In dev so can floats, for thresholds to read.
static void note_made(const Streamliner *streamliner, Tensor *tensor, const char *detour) {
  const bool streams = tensor->type.kind != TYPE_FLOAT || (streamliner->dev && !detour);
  *value_of(streamliner, tensor) =
      (Value){streams ? tensor : NULL, &identity_line, 1, .detour = detour, .is_made = true};
}

static void give_to_host(Streamliner *streamliner, Layer *layer) {
  const char *detour = NULL;
  for (int port = 0; !detour && port < layer->inputs.count; port++) {
    const Value *input = value_of(streamliner, layer->inputs.items[port]);
    detour = input->from_unit ? arena_printf(streamliner->arena, "node %s: %s", layer->name, streamliner->flaw)
                              : input->detour;
  }
  keep_on_host(streamliner, layer);
  for (int port = 0; port < layer->outputs.count; port++)
    note_made(streamliner, layer->outputs.items[port], detour);
}

static Value streamline_affine(Streamliner *streamliner, const Layer *layer, Value input) {
  const Affine *affine = &layer->affine;
  Value alone = {.lines = &identity_line, .channels = 1};
  value_add_affine(streamliner->arena, &alone, affine, layer->channels);
  const bool by_channel = alone.channels > 1 || affine->activation.slopes;
  if (!affine_is_monotonic(affine, layer->channels))
    return leave_to_host(
        streamliner, "thresholds cannot express an activation that both rises and falls; train with a ReLU");
  if (input.transposition ? by_channel : shape_channels(input.stream->shape) != layer->channels && by_channel)
    return leave_to_host(
        streamliner, "it differs from value to value behind a change of shape; put it before that, by channel");
  if (!by_channel && !input.steps.count)
    value_add_affine(streamliner->arena, &input, affine,
                     input.channels <= layer->channels ? input.channels : 1);
  else if (layer->channels < shape_channels(input.stream->shape))
    return leave_to_host(streamliner, "it follows an activation and a change of shape; put it before those");
  else
    value_add_affine(streamliner->arena, &input, affine, layer->channels);
  return input;
}

static Value streamline_dequantiser(Streamliner *streamliner, const Layer *layer, Value input) {
  const Quantisation by = layer_input(layer)->quantisation;
  const int channels = by.scales ? shape_channels(input.stream->shape) : 1;
  if (by.scales && (by.axis != layer_input(layer)->shape.rank - 1 || input.transposition))
    return leave_to_host(streamliner,
                         "its scale differs along another axis than the channels; quantise by tensor");
  const Layer *quantiser = use_of(&streamliner->rewrite.uses, layer_input(layer))->producer;
  if (by.zero_point)
    mark_unbuildable(streamliner, quantiser ? quantiser : layer,
                     "FINN builds no quantiser whose zero point is not 0; train with a zero point of 0");
  Line *lines = NEW_ARRAY(streamliner->arena, Line, channels);
  for (int c = 0; c < channels; c++) {
    const double scale = quantisation_scale(by, c);
    lines[c] = (Line){scale, -scale * by.zero_point};
  }
  input.lines = lines;
  input.channels = channels;
  return input;
}

static bool rises(const Layer *layer) {
  for (int c = 0; layer->kind == OP_AFFINE && c < layer->channels; c++)
    if (affine_scale(&layer->affine, c) < 0)
      return false;
  return layer->kind == OP_AFFINE && affine_is_monotonic(&layer->affine, layer->channels);
}

static Value apply_rule(Streamliner *streamliner, const Layer *layer, Value input) {
  if (layer->kind == OP_COPY || layer->kind == OP_TRANSPOSE)
    return streamline_movement(streamliner, layer, input);
  if (layer->kind == OP_QUANTISE && !layer_is_float(layer))
    return streamline_dequantiser(streamliner, layer, input);
  if (layer->kind == OP_QUANTISE || layer->kind == OP_THRESHOLD)
    return streamline_quantiser(streamliner, layer, input);
  if (value_is_of_floats(&input) && !rises(layer))
    return (Value){0};
  if (layer->kind == OP_AFFINE)
    return streamline_affine(streamliner, layer, input);
  if (layer->kind == OP_CONV)
    return streamline_conv(streamliner, layer, input);
  if (input.transposition || shape_channels(input.stream->shape) != shape_channels(layer_input(layer)->shape))
    return leave_to_host(streamliner,
                         "only a dense layer can follow a change of shape between units; move that change");
  switch (layer->kind) {
  case OP_POOL: return streamline_pool(streamliner, layer, input);
  case OP_REMAP: return streamline_remap(streamliner, layer, input);
  case OP_BINARY:
  case OP_CONCAT: return streamline_join(streamliner, layer, input);
  case OP_TOP_K: return streamline_top_k(streamliner, layer, input);
  default:
    return leave_to_host(streamliner,
                         "FINN has no unit for this operator; leave it out of the model, or put it last");
  }
}

// A maximum commutes with all that rises. So the quantiser behind a pool of sums goes ahead of it, into the
// product. Returns the last layer that has been dealt with, or NULL.
static const Layer *quantise_before_pooling(Streamliner *streamliner, const Layer *pool, Value *value) {
  if (pool->kind != OP_POOL || pool->pool.kind != POOL_MAXIMUM || window_is_padded(&pool->window) ||
      !open_product(value) || value->transposition)
    return NULL;
  const Layer *quantiser = next_in_model(streamliner, pool);
  while (quantiser && rises(quantiser))
    quantiser = next_in_model(streamliner, quantiser);
  if (!quantiser || quantiser->kind != OP_QUANTISE ||
      layer_output(quantiser)->type.bits > MOST_THRESHOLD_BITS || layer_output(quantiser)->quantisation.scales)
    return NULL;
  streamliner->needs |= NEED_POOLED_SUMS;
  for (const Layer *layer = pool; layer != quantiser;) {
    value_of(streamliner, layer_output(layer))->begins = true; // Nothing will ask for it.
    layer = next_in_model(streamliner, layer);
    *value = apply_rule(streamliner, layer, *value);
  }
  *value = streamline_pool(streamliner, pool, *value);
  return quantiser;
}

// A unit's stream for a quantiser of over 8 bits may still be changed by the layers that follow.
static void note_stand_in(const Streamliner *streamliner, Network *network, const Layer *layer) {
  const Tensor *codes = layer_output(layer);
  const Value *value = value_of(streamliner, codes);
  const bool quantises = (layer->kind == OP_QUANTISE || layer->kind == OP_THRESHOLD) && layer_is_float(layer);
  if (!quantises || !value->stream || (!value->is_made && codes->type.bits > MOST_THRESHOLD_BITS))
    return;
  StandIn stand_in = {codes->name, value->stream, {0}};
  if (value->transposition)
    APPEND(streamliner->arena, stand_in.reorderings, value->transposition->transposition);
  APPEND(streamliner->arena, network->stand_ins, stand_in);
}

static void streamline_layer(Streamliner *streamliner, Layer *layer) {
  Value value = input_value(streamliner, layer, 0);
  const Layer *last = NULL;
  streamliner->flaw = "its inputs are not all quantised; put a quantiser before each";
  if (value.stream && !(last = quantise_before_pooling(streamliner, layer, &value)))
    value = apply_rule(streamliner, layer, value);
  last = last ? last : layer;
  if (value.stream)
    *value_of(streamliner, last->outputs.items[last->outputs.count - 1]) = value;
  else
    give_to_host(streamliner, layer);
  note_stand_in(streamliner, streamliner->rewrite.builder.network, last);
}

void network_streamline(Arena *arena, Network *network, const char *notes) {
  Streamliner streamliner = {
      .rewrite = rewrite_begin(arena, network), .arena = arena, .dev = network->generation == FINN_DEV};
  streamliner.values = NEW_ARRAY(arena, Value, streamliner.rewrite.uses.count);
  network->is_graph = network->is_derived = true;
  for (int i = 0; i < network->inputs.count; i++)
    note_made(&streamliner, network->inputs.items[i], NULL);
  for (int i = 0; i < streamliner.rewrite.old.count; i++) {
    Layer *layer = streamliner.rewrite.old.items[i];
    if (!value_of(&streamliner, layer_output(layer))->begins)
      streamline_layer(&streamliner, layer);
  }
  for (int i = 0; i < network->outputs.count; i++)
    make_tensor(&streamliner, network->outputs.items[i]);
  network_erase_unused(arena, network);
  if (streamliner.dev)
    note_other_units(&streamliner);
  bool has_unit = false;
  for (int i = 0; i < network->layers.count; i++) {
    has_unit |= !network->layers.items[i]->on_host;
    if (network->layers.items[i]->kind == OP_IM2COL) // The builder then removes the flatten by itself.
      streamliner.needs &= ~(unsigned)NEED_FLATTEN;
  }
  if (!has_unit && !network->unbuildable)
    network->unbuildable = "it has no hardware layer, as no layer has both quantised weights and a quantised "
                           "input; train with both";
  network->extra_steps = extra_steps_text(arena, streamliner.needs, streamliner.dev, notes);
  rewrite_end(&streamliner.rewrite);
}
