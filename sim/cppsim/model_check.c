// The design and the model are joined into one network, so that one run computes both, frame by frame.
#include "cppsim/model_check.h"

#include "passes/rewrite.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// How far float32 arithmetic may move a value, as a share of the largest in its frame.
static const double NOISE = 1e-5, OUTPUT_NOISE = 1e-4;

// A tap that only notes where the latest batch lies.
typedef struct {
  FrameSink sink;
  const Tensor *tensor;
  const char *values;
} View;

typedef struct {
  FrameSink sink; // Of the design's tensor, and tapped after the views.
  Arena *arena;
  ModelCheck *check;
  const Tensor *got;
  const Layer *maker; // Of the model's tensor, if it turns floats into integers.
  View expected, floats;
  int64_t frame;
} Checkpoint;

static void note_batch(FrameSink *sink, int64_t frames, const void *values) {
  (void)frames;
  ((View *)sink)->values = values;
}

static const void *frame_of(const Tensor *tensor, const char *batch, int64_t frame) {
  return batch + (size_t)frame * tensor_bytes(tensor);
}

static float largest_of(const float *values, int64_t count) {
  float largest = 0;
  for (int64_t i = 0; i < count; i++)
    largest = isfinite(values[i]) && fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
  return largest;
}

static double quantised(const Layer *layer, int64_t index, float value) {
  const Tensor *codes = layer_output(layer);
  const Quantisation by = codes->quantisation;
  if (layer->kind == OP_THRESHOLD)
    return thresholds_of_float(&layer->thresholds, index / layer->thresholds.spacing, value);
  const float scale = by.scales ? by.scales[shape_position(codes->shape, index).dims[by.axis]] : by.scale;
  return (double)quantiser_apply(layer->quantiser, codes->type, scale, by.zero_point, value);
}

// Whether the layer could have made `got` of floats that differ from these by noise alone.
static bool is_tie(const Layer *layer, const float *floats, float noise, int64_t index, double got,
                   double expected) {
  if (layer->kind != OP_TOP_K)
    return quantised(layer, index, floats[index] - noise) <= got &&
           got <= quantised(layer, index, floats[index] + noise);
  const int64_t choices = shape_channels(layer_input(layer)->shape);
  const float *row = floats + index / shape_channels(layer_output(layer)->shape) * choices;
  return got >= 0 && got < (double)choices && fabsf(row[(int64_t)got] - row[(int64_t)expected]) <= noise;
}

static void check_frame(const Checkpoint *point, const void *gots, const void *expecteds, const float *floats) {
  const Tensor *tensor = point->expected.tensor;
  const int64_t count = tensor_elements(tensor);
  ModelCheck *check = point->check;
  check->compared += count;
  if (datatype_equal(point->got->type, tensor->type) && memcmp(gots, expecteds, tensor_bytes(tensor)) == 0)
    return;
  const double allowed = tensor->type.kind == TYPE_FLOAT ? OUTPUT_NOISE * largest_of(expecteds, count) : 0;
  const float noise = floats ? (float)NOISE * largest_of(floats, tensor_elements(point->floats.tensor)) : 0;
  for (int64_t i = 0; i < count && !check->mismatch; i++) {
    const double got = storage_number(point->got->type, gots, i),
                 expected = storage_number(tensor->type, expecteds, i);
    if (got == expected || fabs(got - expected) <= allowed || (isnan(got) && isnan(expected)))
      continue;
    if (floats && is_tie(point->maker, floats, noise, i, got, expected))
      check->ties++;
    else
      check->mismatch = arena_printf(
          point->arena, "in frame %" PRId64 ", %s%s is %.9g, where the model has %.9g", point->frame,
          point->got->name, shape_text(shape_position(point->got->shape, i)).text, got, expected);
  }
}

static void check_batch(FrameSink *sink, int64_t frames, const void *values) {
  Checkpoint *point = (Checkpoint *)sink;
  const View *expected = &point->expected, *floats = &point->floats;
  for (int64_t frame = 0; frame < frames; frame++, point->frame++)
    check_frame(point, frame_of(point->got, values, frame), frame_of(expected->tensor, expected->values, frame),
                point->maker ? frame_of(floats->tensor, floats->values, frame) : NULL);
}

typedef struct {
  Arena *arena;
  Rewrite rewrite; // From the model's layers to the joined network.
  Traffic traffic;
  ModelCheck check;
} Joiner;

static void add_view(Joiner *joiner, View *view, const Tensor *tensor) {
  *view = (View){{note_batch}, tensor, NULL};
  APPEND(joiner->arena, joiner->traffic.taps, (Tap){tensor, &view->sink});
}

static void add_checkpoint(Joiner *joiner, const Tensor *got, const Tensor *expected) {
  if (tensor_elements(got) != tensor_elements(expected))
    fail_internal("tensor %s differs in size from the model's %s", got->name, expected->name);
  const Layer *maker = use_of(&joiner->rewrite.uses, expected)->producer;
  while (maker && maker->kind == OP_COPY && !layer_is_float(maker))
    maker = use_of(&joiner->rewrite.uses, layer_input(maker))->producer;
  const bool decides = maker && layer_is_float(maker) && expected->type.kind != TYPE_FLOAT &&
                       (maker->kind == OP_QUANTISE || maker->kind == OP_THRESHOLD || maker->kind == OP_TOP_K);
  Checkpoint *point = NEW(joiner->arena, Checkpoint);
  *point = (Checkpoint){{check_batch}, joiner->arena, &joiner->check, got, .maker = decides ? maker : NULL};
  add_view(joiner, &point->expected, expected);
  if (decides)
    add_view(joiner, &point->floats, layer_input(maker));
  APPEND(joiner->arena, joiner->traffic.taps, (Tap){got, &point->sink});
}

// The model's layers that read `own` read the design's tensor in its place.
static void substitute(const Joiner *joiner, const Tensor *own, Tensor *designs) {
  Layer *copy = build_layer(builder_named(joiner->rewrite.builder, own->name, "Cast"), OP_COPY, designs,
                            own->shape, own->type);
  layer_output(copy)->quantisation = own->quantisation;
  rewrite_replace(&joiner->rewrite, own, layer_output(copy));
}

ModelCheck model_check(Arena *arena, const Network *design, Network *model, Traffic feeds,
                       ValuesOptions options) {
  const Builder both = {arena, network_copy(arena, design), "", ""};
  Joiner joiner = {arena, {both, model->layers, network_uses(arena, model)}, feeds, {.frames = options.frames}};
  for (int i = 0; i < model->inputs.count; i++)
    substitute(&joiner, model->inputs.items[i], design->inputs.items[i]);
  for (int i = 0; i < design->stand_ins.count; i++) {
    const StandIn *stand_in = &design->stand_ins.items[i];
    if (!network_has_tensor(model, stand_in->quantised) || !network_has_tensor(design, stand_in->stream->name))
      continue; // No output depends on it.
    const Tensor *own = network_tensor(model, stand_in->quantised);
    Tensor *stream = network_tensor(design, stand_in->stream->name);
    for (int step = stand_in->reorderings.count - 1; step >= 0; step--)
      stream = layer_output(build_transpose(builder_named(both, stream->name, "Transpose"), stream,
                                            stand_in->reorderings.items[step]));
    add_checkpoint(&joiner, stream, own);
    substitute(&joiner, own, stream);
  }
  for (int i = 0; i < model->outputs.count; i++)
    add_checkpoint(&joiner, design->outputs.items[i], model->outputs.items[i]);
  for (int i = 0; i < model->layers.count; i++)
    APPEND(arena, both.network->layers, model->layers.items[i]);
  const Layers wrapped = values_run(arena, both.network, &joiner.traffic, options);
  joiner.check.wrapped = wrapped;
  return joiner.check;
}
