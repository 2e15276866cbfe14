// Follows tensors as functions of streams, and makes units of layers.
#include "passes/streamline/value.h"

const Line identity_line = {1, 0};

Value *value_of(const Streamliner *streamliner, const Tensor *tensor) {
  return &streamliner->values[use_of(&streamliner->rewrite.uses, tensor)->index];
}

Value input_value(const Streamliner *streamliner, const Layer *layer, int port) {
  const Use *use = use_of(&streamliner->rewrite.uses, layer->inputs.items[port]);
  Value value = streamliner->values[use->index];
  value.maker = use_sole_reader(use) ? value.maker : NULL;
  value.steps.capacity = value.steps.count; // So that adding one moves the list.
  value.begins = value.is_made = false;
  return value;
}

const Layer *next_in_model(const Streamliner *streamliner, const Layer *layer) {
  return use_sole_reader(use_of(&streamliner->rewrite.uses, layer_output(layer)));
}

Value value_of_unit(Layer *unit, const Value *like) {
  Value value = {layer_output(unit), &identity_line, 1, .maker = unit, .from_unit = true, .begins = true};
  if (like) {
    value.lines = like->lines;
    value.channels = like->channels;
    value.steps = like->steps;
    value.begins = like->steps.count <= 1;
  }
  return value;
}

float value_at(const Value *value, int64_t channel, double element) {
  const Line line = value_line(value, channel);
  float number = (float)(line.scale * element + line.offset);
  for (int i = 0; i < value->steps.count; i++)
    number = affine_apply(value->steps.items[i], channel, number);
  return number;
}

// Equal lines count as one, since only then do they pass through a product or a change of shape.
static void add_line(Arena *arena, Value *value, const Affine *affine, int channels) {
  Line *lines = NEW_ARRAY(arena, Line, channels);
  bool differ = false;
  for (int c = 0; c < channels; c++) {
    const Line line = value_line(value, c);
    const double scale = affine_scale(affine, c), bias = affine->biases ? affine->biases[c] : 0;
    lines[c] =
        (Line){line.scale * scale, (line.offset + bias) * scale + (affine->shifts ? affine->shifts[c] : 0)};
    differ |= lines[c].scale != lines[0].scale || lines[c].offset != lines[0].offset;
  }
  value->lines = lines;
  value->channels = differ ? channels : 1;
}

void value_add_affine(Arena *arena, Value *value, const Affine *affine, int channels) {
  if (value->steps.count) {
    APPEND(arena, value->steps, affine);
    return;
  }
  if (affine->scales || affine->biases)
    add_line(arena, value, affine, channels);
  if (affine->activation.kind != ACTIVATION_NONE)
    APPEND(arena, value->steps, arena_copy(arena, &(Affine){.activation = affine->activation}, sizeof *affine));
}

bool affine_is_monotonic(const Affine *affine, int channels) {
  const Activation *activation = &affine->activation;
  for (int c = 0; activation->kind == ACTIVATION_PRELU && c < channels; c++)
    if (activation->slopes[c] < 0)
      return false;
  return activation->kind != ACTIVATION_HARD_SWISH && activation->kind != ACTIVATION_FUNCTION &&
         activation->slope >= 0;
}

Value leave_to_host(Streamliner *streamliner, const char *flaw) {
  streamliner->flaw = flaw;
  return (Value){0};
}

static void refuse_dataflow(const Streamliner *streamliner, const char *reason) {
  Network *network = streamliner->rewrite.builder.network;
  network->unbuildable = network->unbuildable ? network->unbuildable : reason;
}

void mark_unbuildable(const Streamliner *streamliner, const Layer *layer, const char *flaw) {
  refuse_dataflow(streamliner, arena_printf(streamliner->arena, "node %s: %s", layer->name, flaw));
}

void note_trap(Streamliner *streamliner, const Layer *layer, const char *kind, const char *text) {
  attribute_add_text(streamliner->arena, &streamliner->pending,
                     arena_printf(streamliner->arena, "fault %s", kind),
                     arena_printf(streamliner->arena, "at the model's node %s, %s", layer->name, text));
}

Builder unit_builder(Streamliner *streamliner, const char *unit, const Value *input) {
  refuse_dataflow(streamliner, input->detour);
  const Builder builder = streamliner->rewrite.builder;
  return builder_named(builder, arena_printf(builder.arena, "%s_%d", unit, builder.network->layers.count),
                       unit);
}

void take_pending(Streamliner *streamliner, Layer *unit) {
  for (int i = 0; i < streamliner->pending.count; i++)
    attribute_add(streamliner->arena, &unit->attributes, streamliner->pending.items[i]);
  streamliner->pending.count = 0;
}

Layer *as_unit(Streamliner *streamliner, Layer *layer) {
  take_pending(streamliner, layer);
  attribute_add_text(streamliner->arena, &layer->attributes, "unit", layer->op);
  attribute_add_text(streamliner->arena, &layer->attributes, "style", "unspecialised");
  layer_output(layer)->quantisation = (Quantisation){0};
  return layer;
}

Layer *build_elementwise(Streamliner *streamliner, BinaryKind kind, const Value *input, Tensor *operand,
                         DataType type) {
  const char *name = !streamliner->dev    ? (operand->values ? "ChannelwiseOp" : "AddStreams")
                     : kind == BINARY_ADD ? "ElementwiseAdd"
                                          : "ElementwiseMul";
  Layer *unit = as_unit(streamliner, build_pairwise(unit_builder(streamliner, name, input), kind, input->stream,
                                                    operand, input->stream->shape, type));
  if (streamliner->dev) {
    attribute_add_text(streamliner->arena, &unit->attributes, "unit", "Elementwise");
    binary_choose_arithmetic(&unit->binary, input->stream->type, operand->type, type);
  }
  return unit;
}
