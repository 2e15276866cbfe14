// Derives multipliers, bounds and tables from the quantisation of tensors.
#include "passes/rescaling.h"

#include "base/fixed_point.h"

#include <math.h>
#include <string.h>

static float scale_in(const Tensor *tensor) {
  const float scale = tensor->quantisation.scale;
  if (tensor->type.bits != 8)
    fail_unsupported("it has %s values where bytes are needed; convert the model with full int8 quantisation",
                     datatype_name(tensor->type).text);
  if (tensor->quantisation.scales || !(scale > 0) || isinf(scale))
    fail("tensor %s needs exactly one scale, a positive one; quantise the model again", tensor->name);
  return scale;
}

static Bounds bounds_within(const Tensor *output, Activation limits) {
  const float scale = scale_in(output);
  const Bounds whole = bounds_of(output);
  return limits.kind == ACTIVATION_NONE ? whole
                                        : (Bounds){whole.zero_point, bounds_round(whole, limits.low / scale),
                                                   bounds_round(whole, limits.high / scale)};
}

static const Tensor *centred_weights(Arena *arena, const Tensor *weights) {
  const int32_t zero_point = weights->quantisation.zero_point;
  if (!zero_point)
    return weights;
  const int64_t count = tensor_elements(weights);
  const uint8_t flip = byte_flip(weights->type), *bytes = weights->values;
  uint8_t least = UINT8_MAX, most = 0;
  for (int64_t i = 0; i < count; i++) {
    const uint8_t byte = bytes[i] ^ flip;
    least = byte < least ? byte : least;
    most = byte > most ? byte : most;
  }
  const int offset = flip + zero_point;
  const bool fits = least - offset >= INT8_MIN && most - offset <= INT8_MAX;
  Tensor *centred = tensor_new_constant(arena, weights->name, weights->shape, int_type(fits ? 8 : 9));
  void *restrict values = centred->values;
  for (int64_t i = 0; i < count; i++)
    storage_set(fits ? STORE_I8 : STORE_I16, values, i, (bytes[i] ^ flip) - offset);
  return centred;
}

void requantise_product(Arena *arena, Layer *layer, Requantiser requantiser) {
  product_requantise_int8(&layer->product, layer_input(layer)->quantisation.zero_point, requantiser);
  layer->product.input = layer_input(layer)->type;
  layer->product.output = layer_output(layer)->type;
  if (layer->kind == OP_CONV)
    layer->product.weights = centred_weights(arena, layer->product.weights);
}

void rescale_product(Arena *arena, Layer *layer, const int32_t *biases, Activation limits,
                     bool rounds_product) {
  Product *product = &layer->product;
  const Quantisation by = product->weights->quantisation;
  const float input = scale_in(layer_input(layer)), output = scale_in(layer_output(layer));
  if (layer->kind == OP_MATMUL)
    scale_in(product->weights);
  Scale *scales = NEW_ARRAY(arena, Scale, product->filters);
  for (int filter = 0; filter < product->filters; filter++) {
    const double exact = (double)input * quantisation_scale(by, filter);
    scales[filter] = scale_of((rounds_product ? (float)exact : exact) / output);
  }
  requantise_product(
      arena, layer,
      (Requantiser){.biases = biases, .scales = scales, .bounds = bounds_within(layer_output(layer), limits)});
}

void rescale_binary(Layer *layer, Activation limits) {
  Binary *binary = &layer->binary;
  const Tensor *a = layer_operand(layer, 0), *b = layer_operand(layer, 1);
  const float first = scale_in(a), second = scale_in(b), output = scale_in(layer_output(layer));
  const double common = 2 * (double)fmaxf(first, second);
  Scale *scales = binary->scales;
  binary->rescales = true;
  binary->of_unsigned = a->type.kind == TYPE_UINT;
  binary->zero_points[0] = a->quantisation.zero_point;
  binary->zero_points[1] = b->quantisation.zero_point;
  binary->bounds = bounds_within(layer_output(layer), limits);
  if (binary->kind == BINARY_MULTIPLY || binary->kind == BINARY_PRELU) {
    scales[0] = scale_of(binary->kind == BINARY_PRELU ? first / output : 0);
    scales[binary->kind == BINARY_PRELU] = scale_of(first * second / output);
    return;
  }
  scales[0] = scale_of(first / common);
  scales[1] = scale_of(second / common);
  scales[2] = scale_of(binary->kind == BINARY_SQUARED_DIFFERENCE
                           ? common * common / ldexp(output, 2 * BINARY_SQUARE_SHIFT)
                           : common / ldexp(output, BINARY_ADD_SHIFT));
}

// TFLite divides the multiplier by the count, and gives up some of its bits rather than normalise it again.
static Scale mean_scale(double factor, int64_t count) {
  const Scale scale = scale_of(factor);
  const int shift = (int)min64(ceil_log2(count + 1) - 1, 31 + scale.exponent);
  return (Scale){(int32_t)(((int64_t)scale.multiplier << shift) / count), scale.exponent - shift, 0};
}

static void turn_into_product(Arena *arena, Layer *layer) {
  const Pool pool = layer->pool;
  const int depth = (int)extent_area(layer->window.kernel);
  Tensor *ones = tensor_new_constant(arena, layer->name, (Shape){2, {depth, 1}}, int_type(8));
  memset(ones->values, 1, (size_t)depth);
  layer->kind = OP_CONV;
  layer->product = (Product){.window = window_pointwise(shape_extent(layer_output(layer)->shape)),
                             .channels = depth,
                             .filters = 1,
                             .groups = 1,
                             .weights = ones};
  requantise_product(
      arena, layer,
      (Requantiser){.scales = arena_copy(arena, &pool.scale, sizeof pool.scale), .bounds = pool.bounds});
}

void rescale_pool(Arena *arena, Layer *layer, Activation limits) {
  Pool *pool = &layer->pool;
  const Tensor *input = layer_input(layer), *output = layer_output(layer);
  pool->clamps = true;
  pool->bounds = bounds_within(output, limits);
  if (pool->kind == POOL_MAXIMUM || pool->kind == POOL_AVERAGE) { // They work on the stored values.
    pool->bounds.zero_point = 0;
    return;
  }
  pool->input_zero_point = input->quantisation.zero_point;
  pool->factor = scale_in(input) / scale_in(output);
  pool->scale = mean_scale((double)scale_in(input) / scale_in(output), extent_area(layer->window.kernel));
  if (pool->kind == POOL_MEAN && shape_channels(output->shape) < shape_channels(input->shape))
    turn_into_product(arena, layer);
}

void rescale_softmax(Arena *arena, Layer *layer, float beta) {
  const Tensor *input = layer_input(layer), *output = layer_output(layer);
  const int steps = layer->softmax.logarithmic ? 16 : 256;
  const int zero_point =
      (int)(layer->softmax.logarithmic ? datatype_max(output->type) : datatype_min(output->type));
  // TFLite accepts a scale that is a thousandth off, and ignores the difference.
  if (fabsf(scale_in(output) * (float)steps - 1) > 0.001F || output->quantisation.zero_point != zero_point)
    fail("its output needs the scale 1/%d and the zero point %d; quantise the model again", steps, zero_point);
  const double factor = fixed_exp_factor(beta, scale_in(input));
  if (isnan(beta) || factor <= 1)
    fail("its beta times its input's scale is %g, but must exceed 2^-%d; quantise the model again",
         (double)beta * scale_in(input), FIXED_EXP_FRACTION_BITS);
  const Scale scale = layer->softmax.scale = scale_of(factor);
  layer->constant = tensor_new_constant(arena, layer->name, (Shape){1, {FIXED_EXP_ENTRIES}}, int_type(32));
  fixed_exp_table(scale.multiplier, scale.exponent, layer->constant->values);
}

typedef struct {
  Tensor *result;
  uint8_t *entries;
  float input_scale, output_scale;
  Bounds bounds;
  int32_t centred[TABLE_ENTRIES]; // The input of each entry, less its zero point.
} Table;

static Table table_new(Builder builder, Tensor *input, const Tensor *like) {
  Table table = {.input_scale = scale_in(input), .output_scale = scale_in(like), .bounds = bounds_of(like)};
  Layer *layer = build_layer(builder, OP_TABLE, input, input->shape, like->type);
  layer->constant = tensor_new_constant(builder.arena, builder.name, (Shape){1, {TABLE_ENTRIES}}, like->type);
  table.entries = layer->constant->values;
  table.result = layer_output(layer);
  table.result->quantisation = like->quantisation;
  for (int i = 0; i < TABLE_ENTRIES; i++)
    table.centred[i] = (int32_t)datatype_decode(input->type, (uint64_t)i) - input->quantisation.zero_point;
  return table;
}

Tensor *build_slopes(Builder builder, Tensor *input, const Tensor *like, double above, double below,
                     Activation limits) {
  const Table table = table_new(builder, input, like);
  const Bounds bounds = bounds_within(like, limits);
  const Scale scales[] = {scale_of(above), scale_of(below)};
  for (int i = 0; i < TABLE_ENTRIES; i++)
    table.entries[i] =
        (uint8_t)bounds_apply(bounds, scale_apply(scales[table.centred[i] < 0], table.centred[i]));
  return table.result;
}

Tensor *build_tabulated(Builder builder, Tensor *input, const Tensor *like, float (*function)(float)) {
  const Table table = table_new(builder, input, like);
  for (int i = 0; i < TABLE_ENTRIES; i++)
    table.entries[i] = (uint8_t)bounds_round(
        table.bounds, function(table.input_scale * (float)table.centred[i]) * (1 / table.output_scale));
  return table.result;
}

Tensor *build_rescaled_part(Builder builder, Tensor *input, const Tensor *like) {
  const Table table = table_new(builder, input, like);
  const int32_t zero_point = input->quantisation.zero_point;
  const float factor = table.input_scale * (1 / table.output_scale);
  for (int i = 0; i < TABLE_ENTRIES; i++)
    table.entries[i] = (uint8_t)bounds_round(table.bounds, (float)(table.centred[i] + zero_point) * factor -
                                                               (float)zero_point * factor);
  return table.result;
}

// On numbers with 15 fraction bits.
static int32_t multiply16(int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; }
static int32_t shift_left16(int32_t value, int bits) {
  return (int32_t)clamp64(fixed_shift_left(value, bits), INT16_MIN, INT16_MAX);
}
static int32_t multiplier16(Scale scale) {
  return (int32_t)min64((scale.multiplier + (1LL << 15)) >> 16, INT16_MAX);
}

// The input times a gate, which rises from 0 at -3 to 1 at 3.
Tensor *build_hard_swish(Builder builder, Tensor *input, const Tensor *like) {
  const Table table = table_new(builder, input, like);
  const float fine = table.input_scale / 128;
  const Scale to_output = scale_of(fine / table.output_scale), to_gate = scale_of(fine / (3.0F / 32768));
  if (to_output.exponent > 0)
    fail("its output's scale is under 1/128 of its input's, which TFLite refuses; quantise the model again");
  for (int i = 0; i < TABLE_ENTRIES; i++) {
    const int32_t value = 128 * table.centred[i];
    const int32_t third =
        to_gate.exponent > 0
            ? shift_left16(multiply16(shift_left16(value, to_gate.exponent - 1), multiplier16(to_gate)), 1)
            : fixed_shift_right(multiply16(value, multiplier16(to_gate)), -to_gate.exponent);
    const int32_t gated = ((third + (1 << 15)) >> 1) * multiply16(value, multiplier16(to_output)) / (1 << 15);
    table.entries[i] = (uint8_t)bounds_apply(table.bounds, fixed_shift_right(gated, -to_output.exponent));
  }
  return table.result;
}

// Of a number above 1, by five of Newton's steps with 28 fraction bits.
static Scale reciprocal_root(int32_t value) {
  enum { ONE = 1 << 28, HALF_ROOT_OF_TWO = 1518500250 };
  const int pairs = (31 - ceil_log2(value + 1)) / 2 - 1;
  const int32_t half = fixed_shift_left(value, 2 * pairs) / 4;
  int32_t x = ONE;
  for (int step = 0; step < 5; step++) {
    const int32_t cube = fixed_shift_left(fixed_multiply(fixed_multiply(x, x), x), 6);
    x = fixed_shift_left(fixed_multiply(ONE / 2 * 3, x) - fixed_multiply(half, cube), 3);
  }
  const int exponent = pairs - 11;
  return (Scale){fixed_shift_left(fixed_multiply(x, HALF_ROOT_OF_TWO), (int)max64(0, exponent)),
                 (int)min64(0, exponent), 0};
}

// TFLite stops at a negative input. Here it gives what 0 gives.
Tensor *build_reciprocal_root(Builder builder, Tensor *input, const Tensor *like) {
  enum { FRACTION_BITS = 20 };
  const Table table = table_new(builder, input, like);
  const Scale scale = scale_of(1.0 / (sqrtf(table.input_scale) * table.output_scale));
  for (int i = 0; i < TABLE_ENTRIES; i++) {
    const Scale root = table.centred[i] > 1 ? reciprocal_root(table.centred[i]) : (Scale){INT32_MAX, 0, 0};
    const int32_t result = fixed_scale(fixed_scale(1, root.multiplier, root.exponent + FRACTION_BITS),
                                       scale.multiplier, scale.exponent - FRACTION_BITS);
    table.entries[i] = (uint8_t)(table.centred[i] > 0 ? bounds_apply(table.bounds, result) : table.bounds.high);
  }
  return table.result;
}
