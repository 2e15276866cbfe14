// A quantiser, with all that lies between it and the integers before it, as thresholds.
#include "passes/levels.h"
#include "passes/streamline/value.h"

#include <math.h>
#include <string.h>

// The levels of floats are searched for among their ranks, which rise as they do.
enum { LARGEST_FLOAT_RANK = 0x7f7fffff };

static float float_of_rank(int64_t rank) {
  const uint32_t bits = rank < 0 ? (uint32_t)-rank | 1U << 31 : (uint32_t)rank;
  float number = 0;
  memcpy(&number, &bits, sizeof number);
  return number;
}

static Range whole_range(DataType type) {
  return type.kind == TYPE_FLOAT ? (Range){-LARGEST_FLOAT_RANK, LARGEST_FLOAT_RANK} : datatype_range(type);
}

static int channels_that_differ(const Value *value) {
  bool differ = value->channels > 1;
  for (int i = 0; i < value->steps.count; i++)
    differ |= value->steps.items[i]->scales || value->steps.items[i]->biases ||
              value->steps.items[i]->activation.slopes;
  return differ ? shape_channels(value->stream->shape) : 1;
}

static bool falls(const Value *value, int channel) {
  bool falling = value_line(value, channel).scale < 0;
  for (int i = 0; i < value->steps.count; i++)
    falling ^= affine_scale(value->steps.items[i], channel) < 0;
  return falling;
}

// Returns false, having changed nothing, if a negated weight would not fit the weights' type.
static bool negate_filters(Layer *layer, const int8_t *signs, int count) {
  const Tensor *weights = layer->product.weights;
  const Storage storage = storage_of(weights->type);
  const int64_t elements = tensor_elements(weights);
  for (int writes = 0; writes < 2; writes++)
    for (int64_t i = 0; i < elements; i++) {
      const int64_t weight = storage_get(storage, weights->values, i) * signs[i % count];
      if (writes)
        storage_set(storage, weights->values, i, weight);
      else if (!datatype_holds(weights->type, weight))
        return false;
    }
  fit_sums(layer);
  return true;
}

void make_rising(Streamliner *streamliner, Value *value) {
  const int channels = channels_that_differ(value);
  Tensor *signs = tensor_new_constant(streamliner->arena, "signs", (Shape){1, {channels}}, int_type(2));
  int8_t *sign = signs->values;
  bool any = false;
  for (int c = 0; c < channels; c++)
    any |= (sign[c] = falls(value, c) ? -1 : 1) < 0;
  if (!any)
    return;
  Layer *product = open_product(value);
  if (!product || !negate_filters(product, sign, channels)) {
    const Range range = datatype_range(value->stream->type);
    DataType type = datatype_covering(min64(range.low, -range.high), max64(range.high, -range.low));
    if (streamliner->dev) // It goes by the operands' widths.
      type = int_type(value->stream->type.bits + signs->type.bits);
    streamliner->needs |= NEED_SIGNS | (value->stream->shape.rank > 2 ? NEED_IMAGE_SIGNS : 0);
    value->maker = build_elementwise(streamliner, BINARY_MULTIPLY, value, signs, type);
    value->stream = layer_output(value->maker);
    value->from_unit = true;
    product = NULL;
  }
  // An XNOR product with negated weights counts the other positions.
  const double pivot = product && product->product.xnor ? (double)product_depth(&product->product) : 0;
  Line *lines = NEW_ARRAY(streamliner->arena, Line, channels);
  for (int c = 0; c < channels; c++) {
    const Line line = value_line(value, c);
    lines[c] = sign[c] > 0 ? line : (Line){-line.scale, line.offset + line.scale * pivot};
  }
  value->lines = lines;
  value->channels = channels;
}

typedef struct {
  const Layer *layer;
  const Value *input;
  Range results; // A bipolar result counts as 0 or 1.
} Quantising;

static int64_t quantised(const void *context, int64_t channel, int64_t integer) {
  const Quantising *quantising = context;
  const Layer *layer = quantising->layer;
  const Tensor *codes = layer_output(layer);
  const float number =
      value_at(quantising->input, channel,
               value_is_of_floats(quantising->input) ? float_of_rank(integer) : (double)integer);
  if (layer->kind == OP_QUANTISE)
    return max64(quantising->results.low, quantiser_apply(layer->quantiser, codes->type,
                                                          quantisation_scale(codes->quantisation, channel),
                                                          codes->quantisation.zero_point, number));
  const Thresholds counting = {layer->thresholds.levels, .scale = 1};
  return quantising->results.low + (int64_t)thresholds_of_float(&counting, channel, number);
}

static Range results_of(const Layer *layer) {
  const DataType type = layer_output(layer)->type;
  if (type.kind == TYPE_BIPOLAR)
    return (Range){0, 1};
  if (layer->kind == OP_THRESHOLD)
    return (Range){(int64_t)layer->thresholds.bias,
                   (int64_t)layer->thresholds.bias + layer->thresholds.levels->shape.dims[1]};
  return datatype_range_narrowed(type, layer->quantiser.narrow);
}

// The number of channels in which the quantiser differs, or 0 if thresholds cannot stand for it.
static int own_channels(const Layer *layer, const Value *input) {
  const Tensor *codes = layer_output(layer);
  const Thresholds *by = &layer->thresholds;
  const int channels = shape_channels(input->stream->shape);
  const bool counts = layer->kind == OP_THRESHOLD;
  if (codes->type.kind == TYPE_FLOAT || (counts && by->scale != 1 + (codes->type.kind == TYPE_BIPOLAR)))
    return 0;
  if (counts ? by->levels->shape.dims[0] == 1 : !codes->quantisation.scales)
    return 1;
  const bool last = counts ? by->spacing == 1 : codes->quantisation.axis == codes->shape.rank - 1;
  return last && !input->transposition && channels == shape_channels(codes->shape) ? channels : 0;
}

// FINN's thresholds send every exact half upwards. One that the model sends down lies just below a level.
static bool has_ties(const Quantising *quantising, const Thresholds *thresholds, Range range) {
  const Tensor *levels = thresholds->levels, *codes = layer_output(quantising->layer);
  const int64_t steps = levels->shape.dims[1];
  for (int64_t i = 0; codes->type.kind != TYPE_BIPOLAR && i < tensor_elements(levels); i++) {
    const Line line = value_line(quantising->input, i / steps);
    const int64_t below = storage_get(storage_of(levels->type), levels->values, i) - 1;
    const double half = (double)(thresholds->offset + i % steps) + 0.5;
    if (below >= range.low && below < range.high &&
        line.scale * (double)below + line.offset == half * quantisation_scale(codes->quantisation, i / steps))
      return true;
  }
  return false;
}

static void note_rounding(Streamliner *streamliner, const Quantising *quantising, const Thresholds *thresholds,
                          Range range) {
  const Layer *layer = quantising->layer;
  const Rounding rounding = layer->quantiser.rounding;
  if (layer->kind != OP_QUANTISE)
    return;
  if (rounding != ROUND_HALF_EVEN && rounding != ROUND_HALF_AWAY && rounding != ROUND_HALF_TOWARDS)
    note_trap(streamliner, layer, "rounding-mode",
              "FINN ignores the rounding_mode, and rounds to the nearest; train with the rounding_mode ROUND");
  else if (!value_is_of_floats(quantising->input) && has_ties(quantising, thresholds, range))
    note_trap(streamliner, layer, "rounding-ties",
              "some sums land on exact halves, which FINN rounds up and the model does not; train with scales "
              "that are not powers of two, or with a batch norm before the quantiser");
}

// FINN bounds an XNOR product's sums as if its inputs were 0 or 1 and its weights -1 or +1. In dev, it clips to
// just beyond the type of that range.
static void note_clipping(Streamliner *streamliner, const Layer *layer, Product product, const Tensor *levels) {
  product.xnor = false;
  product.input = uint_type(1);
  const Range sums = product_sum_range(&product);
  const int64_t bound = streamliner->dev ? datatype_max(datatype_covering(sums.low, sums.high)) + 1 : sums.high;
  for (int64_t i = 0; i < tensor_elements(levels); i++)
    if (storage_get(storage_of(levels->type), levels->values, i) > bound && bound < product_depth(&product)) {
      note_trap(streamliner, layer, "xnor-thresholds",
                "FINN clips the XNOR product's thresholds to a false range, so some fire too early; build with "
                "minimize_bit_width set to False, and give the graph of that build");
      return;
    }
}

// Thresholds past the range count as one beyond it. A product's are then compared in a type that holds them.
static Thresholds find_thresholds(Arena *arena, const Quantising *quantising, int channels, Range range) {
  const Range results = quantising->results;
  const int64_t steps = results.high - results.low;
  Tensor *levels = tensor_new_constant(arena, quantising->layer->name, (Shape){2, {channels, steps}},
                                       datatype_covering(range.low, range.high + 1));
  function_levels(&(Function){quantised, quantising, channels, NULL}, range, results.low, levels);
  return (Thresholds){.levels = levels, .offset = results.low};
}

static DataType type_with_levels(Range range, const Thresholds *thresholds) {
  return datatype_covering(range.low, max64(range.high, thresholds_range(thresholds).high));
}

static void give_thresholds(Streamliner *streamliner, Layer *unit, Thresholds thresholds, Range range) {
  Arena *arena = streamliner->arena;
  DataType type = type_with_levels(range, &thresholds);
  if (layer_is_float(unit)) {
    const Tensor *ranks = thresholds.levels;
    Tensor *levels = tensor_new_constant(arena, ranks->name, ranks->shape, type = float_type());
    for (int64_t i = 0; i < tensor_elements(ranks); i++)
      ((float *)levels->values)[i] = float_of_rank(storage_get(storage_of(ranks->type), ranks->values, i));
    const bool bipolar = layer_output(unit)->type.kind == TYPE_BIPOLAR;
    thresholds = (Thresholds){levels, thresholds.offset, .scale = 1 + bipolar,
                              .bias = bipolar ? -1 : (double)thresholds.offset, .spacing = 1};
    attribute_add_integer(arena, &unit->attributes, "dev_form", true);
  }
  if (layer_input(unit)->type.kind == TYPE_UINT && thresholds_range(&thresholds).low == 0)
    streamliner->needs |= NEED_CLIPPING;
  unit->thresholds = thresholds;
  attribute_add_text(arena, &unit->attributes, "weightDataType", datatype_name(type).text);
}

static Value absorb_thresholds(Streamliner *streamliner, const Layer *quantiser, Layer *unit,
                               Thresholds thresholds, Range range) {
  Product *product = &unit->product;
  if (product->xnor)
    note_clipping(streamliner, quantiser, *product, thresholds.levels);
  take_pending(streamliner, unit);
  product->finish = (Finish){
      .kind = FINISH_THRESHOLDS, .accumulator = type_with_levels(range, &thresholds), .thresholds = thresholds};
  product->output = layer_output(unit)->type = layer_output(quantiser)->type;
  return value_of_unit(unit, NULL);
}

// How far a quantiser shifts its integers right, if that is all that it does; otherwise -1.
static int shift_of(const Layer *layer, const Value *input) {
  const Tensor *codes = layer_output(layer);
  const Quantisation by = codes->quantisation;
  if (layer->kind != OP_QUANTISE || !value_is_plain(input) || value_is_of_floats(input) ||
      input->lines->offset || by.scales || by.zero_point)
    return -1;
  const double bits = log2(by.scale / input->lines->scale);
  const int shift = isfinite(bits) ? (int)lround(bits) : -1;
  const Range range = datatype_range(input->stream->type), results = results_of(layer);
  const bool exact = shift >= 0 && shift < 32 && fabs(bits - shift) < 1e-6 &&
                     (!shift || layer->quantiser.rounding == ROUND_FLOOR);
  return exact && range.low >> shift >= results.low && range.high >> shift <= results.high ? shift : -1;
}

// FINN works a pool's shift out from a guess at the width of its input.
static Value absorb_shift(Streamliner *streamliner, const Layer *quantiser, Layer *pool, int shift) {
  const int bits =
      (int)attribute_integer(&quantiser->attributes, "out_bits", layer_output(quantiser)->type.bits);
  const int64_t taps = extent_area(pool->window.kernel),
                guessed = (int64_t)floor(log2(ldexp(1, bits + shift) / (double)taps));
  if (max64(0, ceil_log2((int64_t)(ldexp(1, (int)guessed) - 1) * taps + 1) - bits) != shift) {
    note_trap(streamliner, quantiser, "pool-shift",
              "FINN would shift the pool's sum by another number of bits; train with a pool whose side is a "
              "power of two");
    take_pending(streamliner, pool);
  }
  const Range range = datatype_range(pool->pool.sum_type);
  pool->pool.shift = shift;
  layer_output(pool)->type = datatype_covering(range.low >> shift, range.high >> shift);
  return value_of_unit(pool, NULL);
}

// FINN's thresholds take in no other activation than the ReLU right before their quantiser.
static bool absorbs_steps(const Layer *layer, const Value *input) {
  if (!input->steps.count)
    return true;
  const DataType type = layer_output(layer)->type;
  return input->steps.count == 1 && input->steps.items[0]->activation.kind == ACTIVATION_RELU &&
         layer->kind == OP_QUANTISE && type.kind != TYPE_INT;
}

Value streamline_quantiser(Streamliner *streamliner, const Layer *layer, Value input) {
  const int shift = shift_of(layer, &input), own = own_channels(layer, &input);
  const DataType type = layer_output(layer)->type;
  Layer *maker = input.maker;
  if (shift > 0 && maker && maker->kind == OP_POOL && maker->pool.kind == POOL_SUM && maker->window.group &&
      !maker->pool.shift)
    return absorb_shift(streamliner, layer, maker, shift);
  if (shift == 0 && type.bits > MOST_THRESHOLD_BITS) {
    input.lines = &identity_line;
    return input;
  }
  if (type.bits > MOST_THRESHOLD_BITS)
    return leave_to_host(streamliner,
                         "FINN leaves a quantiser of over 8 bits to the host; train with 8 bits or fewer");
  if (!own)
    return leave_to_host(streamliner, "it differs along another axis than the channels; quantise by tensor");
  if (!absorbs_steps(layer, &input))
    return leave_to_host(streamliner, "FINN builds no other activation than a ReLU right before its quantiser; "
                                      "train with that, or with the quantiser alone");
  make_rising(streamliner, &input);
  Layer *product = open_product(&input);
  const Range range = product ? fit_sums(product) : whole_range(input.stream->type);
  const Quantising quantising = {layer, &input, results_of(layer)};
  const Thresholds thresholds =
      find_thresholds(streamliner->arena, &quantising, (int)max64(own, channels_that_differ(&input)), range);
  note_rounding(streamliner, &quantising, &thresholds, range);
  Value result;
  if (product) {
    result = absorb_thresholds(streamliner, layer, product, thresholds, range);
  } else {
    Layer *unit = as_unit(streamliner, build_layer(unit_builder(streamliner, "Thresholding", &input),
                                                   OP_THRESHOLD, input.stream, input.stream->shape, type));
    give_thresholds(streamliner, unit, thresholds, range);
    result = value_of_unit(unit, NULL);
  }
  result.transposition = input.transposition;
  result.begins = !input.transposition;
  return result;
}
