// Fuses dequantisers and quantisers with the float layers between them.
#include "passes/quantisers.h"

#include "base/text.h"
#include "net/operation.h"
#include "passes/arithmetic.h"
#include "passes/constants.h"
#include "passes/rescaling.h"
#include "passes/rewrite.h"

#include <math.h>

typedef struct {
  Rewrite rewrite;
  Arena *arena;
  const Layer **dequantisers; // By Use.index: the layer that makes a float tensor of bytes, or NULL.
  bool has_product;
} Fuser;

Tensor *constant_dequantised(Arena *arena, const Tensor *codes) {
  Tensor *floats = tensor_new_constant(arena, codes->name, codes->shape, float_type()), input = *codes;
  const Layer layer = {.kind = OP_QUANTISE, .inputs = {(Tensor *[]){&input}, 1, 1}, .outputs = {&floats, 1, 1}};
  quantise_operation.values(&(Call){.layer = &layer, .inputs = {codes->values}, .outputs = {floats->values}});
  if (!codes->quantisation.scales)
    floats->quantisation = codes->quantisation;
  return floats;
}

void dequantise_weights(Arena *arena, Layer *layer) {
  Product *product = &layer->product;
  if (!layer_is_product(layer) || !product_is_float(product))
    return;
  layer->constant = NULL;
  if (product->weights->type.kind != TYPE_FLOAT)
    product->weights = constant_dequantised(arena, product->weights);
}

static bool is_bytes(const Tensor *tensor) { return tensor->type.bits == 8 && !tensor->quantisation.scales; }
static const Use *use_in(const Fuser *fuser, const Tensor *tensor) {
  return use_of(&fuser->rewrite.uses, tensor);
}

// The bytes that a float tensor is made of, or NULL.
static Tensor *codes_of(const Fuser *fuser, const Tensor *floats) {
  const Layer *dequantiser = fuser->dequantisers[use_in(fuser, floats)->index];
  return dequantiser ? layer_input(dequantiser) : NULL;
}

static int32_t quantised(const Tensor *like, float value) {
  const Quantisation by = like->quantisation;
  return (int32_t)quantiser_apply((Quantiser){.rounding = ROUND_HALF_EVEN}, like->type, by.scale, by.zero_point,
                                  value);
}

static Tensor *tensor_like(const Fuser *fuser, const Tensor *like, const char *name, Shape shape) {
  Tensor *tensor = tensor_new(fuser->arena, name, shape, like->type);
  tensor->quantisation = like->quantisation;
  return tensor;
}

// A copy that reads the codes of the layer's inputs. NULL unless all have some.
static Layer *on_codes(const Fuser *fuser, const Layer *layer, Tensor *output) {
  Layer *copy = layer_copy(fuser->arena, layer);
  for (int port = 0; port < layer->inputs.count; port++) {
    copy->inputs.items[port] =
        layer->inputs.items[port]->type.kind == TYPE_FLOAT ? codes_of(fuser, layer->inputs.items[port]) : NULL;
    if (!copy->inputs.items[port])
      return NULL;
  }
  copy->outputs.items[0] = output;
  return copy;
}

static bool only_picks_values(const Layer *layer) {
  return layer_is_alias(layer) || layer->kind == OP_TRANSPOSE ||
         (layer->kind == OP_REMAP && layer->remap.fill == 0) ||
         (layer->kind == OP_POOL && layer->pool.kind == POOL_MAXIMUM);
}

// Returns the dequantiser, which now follows the layer.
static Layer *sink_dequantiser(const Fuser *fuser, const Layer *layer) {
  const Use *input = use_in(fuser, layer_input(layer));
  Layer *dequantiser = layer_copy(fuser->arena, fuser->dequantisers[input->index]);
  Tensor *output = layer_output(layer),
         *codes = tensor_like(fuser, layer_input(dequantiser),
                              arena_printf(fuser->arena, "%s_quantised", output->name), output->shape);
  Layer *moved = on_codes(fuser, layer, codes);
  if (moved->kind == OP_REMAP)
    moved->remap.fill = codes->quantisation.zero_point;
  rewrite_keep(&fuser->rewrite, moved);
  if (input->consumers.count + input->is_output > 1)
    dequantiser->name = arena_printf(fuser->arena, "%s_dequantise", layer->name);
  dequantiser->inputs.items[0] = codes;
  dequantiser->outputs.items[0] = output;
  layer_see_image(dequantiser, output->shape);
  return dequantiser;
}

static bool all_equal(const float *values, int count) {
  while (values && count > 1 && values[count - 1] == values[0])
    count--;
  return !values || count == 1;
}

// The values of a float tensor for each byte of `*source`, if they depend on nothing else.
// NOLINTNEXTLINE(misc-no-recursion): at most `depth` times.
static bool tabulate(const Fuser *fuser, const Tensor *floats, int depth, Tensor **source, float *table) {
  if (floats->values) {
    for (int i = 0; i < TABLE_ENTRIES && floats->type.kind == TYPE_FLOAT; i++)
      table[i] = *(const float *)floats->values;
    return tensor_elements(floats) == 1 && floats->type.kind == TYPE_FLOAT;
  }
  Tensor *codes = floats->type.kind == TYPE_FLOAT ? codes_of(fuser, floats) : NULL;
  if (codes) {
    for (int i = 0; i < TABLE_ENTRIES; i++)
      table[i] = codes->quantisation.scale *
                 (float)(datatype_decode(codes->type, (uint64_t)i) - codes->quantisation.zero_point);
    *source = *source ? *source : codes;
    return *source == codes;
  }
  Layer *layer = use_in(fuser, floats)->producer;
  const Affine *affine = layer && !layer_is_product(layer) && depth > 0 ? layer_affine(layer) : NULL;
  float second[TABLE_ENTRIES];
  if (!affine || !all_equal(affine->biases, layer->channels) || !all_equal(affine->scales, layer->channels) ||
      !all_equal(affine->shifts, layer->channels) || !all_equal(affine->activation.slopes, layer->channels) ||
      !tabulate(fuser, layer_input(layer), depth - 1, source, table) ||
      (layer->kind == OP_BINARY && !tabulate(fuser, layer_operand(layer, 1), depth - 1, source, second)))
    return false;
  for (int i = 0; i < TABLE_ENTRIES; i++)
    table[i] = affine_apply(affine, 0,
                            layer->kind == OP_BINARY ? binary_of_floats(layer->binary.kind, table[i], second[i])
                                                     : table[i]);
  return true;
}

// A float tensor as bytes of the type and the quantisation of `like`, by a table if those are not its codes
// already. NULL if it is no function of single bytes.
static Tensor *by_table(const Fuser *fuser, Builder builder, const Tensor *floats, const Tensor *like) {
  enum { MOST_LAYERS = 8 };
  Tensor *source = NULL;
  float values[TABLE_ENTRIES];
  if (!tabulate(fuser, floats, MOST_LAYERS, &source, values))
    return NULL;
  Tensor *table = tensor_new_constant(fuser->arena, builder.name, (Shape){1, {TABLE_ENTRIES}}, like->type);
  bool changes = !datatype_equal(source->type, like->type) ||
                 source->quantisation.scale != like->quantisation.scale ||
                 source->quantisation.zero_point != like->quantisation.zero_point;
  for (int i = 0; i < TABLE_ENTRIES; i++) {
    ((uint8_t *)table->values)[i] = (uint8_t)quantised(like, values[i]);
    changes |= ((uint8_t *)table->values)[i] != i;
  }
  if (!changes)
    return source;
  Layer *layer = build_layer(builder, OP_TABLE, source, floats->shape, like->type);
  layer->constant = table;
  layer_output(layer)->quantisation = like->quantisation;
  return layer_output(layer);
}

// Returns false unless the activation is a clamp.
static bool bounds_after(const Activation *activation, const Tensor *output, Bounds *bounds) {
  *bounds = bounds_of(output);
  if (activation->kind == ACTIVATION_RELU)
    bounds->low = bounds->zero_point;
  if (activation->kind == ACTIVATION_CLIP) {
    bounds->high = quantised(output, activation->high);
    bounds->low = (int32_t)min64(quantised(output, activation->low), bounds->high);
  }
  return activation->kind == ACTIVATION_NONE || activation->kind == ACTIVATION_RELU ||
         activation->kind == ACTIVATION_CLIP;
}

// A factor of 0 would ask for fixed point.
static Scale factor_of(float factor) {
  if (!(factor > 0) || isinf(factor))
    fail("its scales give a factor of %g; quantise the model again", factor);
  return (Scale){.factor = factor};
}

// In steps of a sum.
static int32_t integer_bias(const Layer *layer, int filter, float step) {
  const float bias = layer->product.finish.affine.biases[filter];
  const Tensor *codes = layer->constant;
  if (codes && tensor_elements(codes) == layer->product.filters &&
      fabsf(quantisation_scale(codes->quantisation, filter) - step) <= 1e-5F * step)
    return (int32_t)(storage_get(storage_of(codes->type), codes->values, filter) -
                     codes->quantisation.zero_point);
  return (int32_t)quantiser_apply((Quantiser){.rounding = ROUND_HALF_EVEN}, int_type(32), step, 0, bias);
}

static bool product_on_bytes(Fuser *fuser, Layer *layer) {
  Product *product = &layer->product;
  const Tensor *input = layer_input(layer), *output = layer_output(layer);
  if (layer->kind == OP_MATMUL)
    product->weights =
        tensor_like(fuser, layer->inputs.items[1], product->weights->name, product->weights->shape);
  const Affine affine = product->finish.affine;
  Scale *scales = NEW_ARRAY(fuser->arena, Scale, product->filters);
  int32_t *biases = affine.biases ? NEW_ARRAY(fuser->arena, int32_t, product->filters) : NULL;
  Requantiser requantiser = {.biases = biases, .scales = scales};
  if (product->weights->type.bits > 8 + !product->weights->quantisation.zero_point || affine.scales ||
      !bounds_after(&affine.activation, output, &requantiser.bounds))
    return false;
  for (int f = 0; f < product->filters; f++) {
    const float step = input->quantisation.scale * quantisation_scale(product->weights->quantisation, f);
    scales[f] = factor_of(step / output->quantisation.scale);
    if (biases)
      biases[f] = integer_bias(layer, f, step);
  }
  requantise_product(fuser->arena, layer, requantiser);
  layer->constant = NULL;
  fuser->has_product = true;
  return true;
}

// The bytes that a float constant was made of, if they have the type of `like`. Otherwise NULL.
static const Tensor *constant_codes(Arena *arena, const Tensor *floats, const Tensor *like) {
  const Quantisation by = floats->quantisation;
  if (floats->type.kind != TYPE_FLOAT || by.scale == 0 || !datatype_holds(like->type, by.zero_point))
    return NULL;
  Tensor *codes = tensor_new_constant(arena, floats->name, floats->shape, like->type);
  codes->quantisation = by;
  for (int64_t i = 0, count = tensor_elements(codes); i < count; i++) {
    const float value = ((const float *)floats->values)[i];
    const int32_t code = quantised(codes, value);
    if (by.scale * (float)(code - by.zero_point) != value)
      return NULL;
    ((uint8_t *)codes->values)[i] = (uint8_t)code;
  }
  return codes;
}

// Where onnxruntime does the fusing itself, it makes signed bytes unsigned first, which shows in the last bit
// of a sum.
static int shift_of(const Layer *layer) {
  return layer_output(layer)->type.kind == TYPE_UINT || text_starts_with(layer->op, "QLinear") ? 0 : -INT8_MIN;
}

static bool binary_on_bytes(const Fuser *fuser, Layer *layer) {
  const BinaryKind kind = layer->binary.kind;
  const Tensor *a = layer_input(layer), *output = layer_output(layer),
               *b = layer->constant ? constant_codes(fuser->arena, layer->constant, a) : layer->inputs.items[1];
  Bounds bounds;
  if ((kind != BINARY_ADD && kind != BINARY_MULTIPLY) || !b || !datatype_equal(a->type, b->type) ||
      !datatype_equal(a->type, output->type) ||
      !bounds_after(&layer->binary.affine.activation, output, &bounds))
    return false;
  const float first = a->quantisation.scale, second = b->quantisation.scale,
              result = output->quantisation.scale;
  layer->constant = layer->constant ? b : NULL;
  layer->binary = (Binary){.kind = kind,
                           .rescales = true,
                           .zero_points = {a->quantisation.zero_point, b->quantisation.zero_point},
                           .scales = {factor_of(kind == BINARY_ADD ? first / result : first * second / result),
                                      factor_of(second / result)},
                           .bounds = bounds,
                           .of_unsigned = a->type.kind == TYPE_UINT,
                           .shift = shift_of(layer)};
  return true;
}

static bool average_on_bytes(Layer *layer) {
  const Quantisation from = layer_input(layer)->quantisation, to = layer_output(layer)->quantisation;
  const Window *w = &layer->window;
  const int64_t taps = extent_area(w->kernel);
  Pool *pool = &layer->pool;
  if (pool->kind != POOL_AVERAGE)
    return false;
  pool_require_few_taps(taps);
  const bool is_global = w->kernel.h == w->input.h && w->kernel.w == w->input.w && !window_is_padded(w);
  *pool = (Pool){.kind = is_global ? POOL_MEAN : POOL_FLOAT_AVERAGE,
                 .counts_padding = pool->counts_padding,
                 .shift = is_global ? 0 : shift_of(layer),
                 .input_zero_point = from.zero_point,
                 .scale = factor_of(from.scale / (to.scale * (float)taps)),
                 .factor = from.scale,
                 .output_scale = to.scale,
                 .clamps = true,
                 .bounds = bounds_of(layer_output(layer))};
  return true;
}

static bool join_on_bytes(const Fuser *fuser, const Layer *old, Layer *layer) {
  for (int port = 0; port < layer->inputs.count; port++) {
    const char *name = arena_printf(fuser->arena, "%s_rescale%d", layer->name, port);
    layer->inputs.items[port] = by_table(fuser, builder_named(fuser->rewrite.builder, name, layer->op),
                                         old->inputs.items[port], layer_output(layer));
  }
  if (layer->kind == OP_REMAP)
    layer->remap.fill = quantised(layer_output(layer), (float)layer->remap.fill);
  return true;
}

static bool layer_on_bytes(Fuser *fuser, const Layer *old, Tensor *output) {
  Layer *layer = on_codes(fuser, old, output);
  const size_t outer = subject_begin("node %s", old->name);
  const OperationKind kind = old->kind;
  const bool fused = layer && (kind == OP_CONV || kind == OP_MATMUL    ? product_on_bytes(fuser, layer)
                               : kind == OP_BINARY                     ? binary_on_bytes(fuser, layer)
                               : kind == OP_POOL                       ? average_on_bytes(layer)
                               : kind == OP_CONCAT || kind == OP_REMAP ? join_on_bytes(fuser, old, layer)
                                                                       : false);
  subject_end(outer);
  if (fused)
    rewrite_keep(&fuser->rewrite, layer);
  return fused;
}

// onnxruntime multiplies a softmax of bytes by the whole part of 1 / scale, where it should divide by the
// scale.
static void shrink_softmax(const Fuser *fuser, Layer *quantiser) {
  const Layer *softmax = use_in(fuser, layer_input(quantiser))->producer;
  const float scale = layer_output(quantiser)->quantisation.scale, factor = scale * floorf(1 / scale);
  if (softmax->kind != OP_SOFTMAX || softmax->softmax.logarithmic || !codes_of(fuser, layer_input(softmax)) ||
      factor == 1)
    return;
  Tensor *constant = tensor_new_constant(fuser->arena, softmax->name, (Shape){1, {1}}, float_type());
  *(float *)constant->values = factor;
  const Builder builder = builder_named(fuser->rewrite.builder,
                                        arena_printf(fuser->arena, "%s_shrink", softmax->name), softmax->op);
  quantiser->inputs.items[0] =
      layer_output(build_binary(builder, BINARY_MULTIPLY, layer_input(quantiser), constant, float_type()));
}

// Returns whether the quantiser's output is now made of bytes.
static bool fuse_quantiser(Fuser *fuser, Layer *quantiser) {
  Tensor *output = layer_output(quantiser);
  const Use *input = use_in(fuser, layer_input(quantiser));
  const Quantiser how = quantiser->quantiser;
  if (!input->producer || !is_bytes(output) || how.rounding != ROUND_HALF_EVEN || how.narrow ||
      how.rounds_zero_point)
    return false;
  const Layers *layers = &fuser->rewrite.builder.network->layers;
  const int first = layers->count;
  const bool is_sole = use_sole_reader(input);
  const Layer *named = is_sole && !codes_of(fuser, input->tensor) ? input->producer : quantiser;
  const Builder builder = builder_named(fuser->rewrite.builder, named->name, named->op);
  Tensor *bytes = by_table(fuser, builder, input->tensor, output);
  if (!bytes) {
    shrink_softmax(fuser, quantiser);
    return is_sole && layer_on_bytes(fuser, input->producer, output);
  }
  if (layers->count > first || use_in(fuser, output)->is_output) {
    build_as(builder, first, bytes, output);
    return true;
  }
  if (!use_in(fuser, bytes)->tensor) // This pass has made it.
    bytes->name = output->name;
  rewrite_replace(&fuser->rewrite, output, bytes);
  return true;
}

void fuse_quantisers(Arena *arena, Network *network) {
  Fuser fuser = {.rewrite = rewrite_begin(arena, network), .arena = arena};
  fuser.dequantisers = NEW_ARRAY(arena, const Layer *, fuser.rewrite.uses.count);
  bool has_quantisers = false;
  for (int i = 0; i < fuser.rewrite.old.count; i++) {
    Layer *layer = fuser.rewrite.old.items[i];
    has_quantisers |= layer->kind == OP_QUANTISE;
    if (layer_is_float(layer) && layer->kind == OP_QUANTISE && fuse_quantiser(&fuser, layer))
      continue;
    if (layer_is_float(layer) && only_picks_values(layer) && codes_of(&fuser, layer_input(layer)))
      layer = sink_dequantiser(&fuser, layer);
    if (layer->kind == OP_QUANTISE && is_bytes(layer_input(layer)))
      fuser.dequantisers[use_in(&fuser, layer_output(layer))->index] = layer;
    rewrite_keep(&fuser.rewrite, layer);
  }
  if (has_quantisers)
    network_erase_unused(arena, network);
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    layer->on_host |= fuser.has_product && layer_is_float(layer);
    dequantise_weights(arena, layer);
  }
  rewrite_end(&fuser.rewrite);
}
