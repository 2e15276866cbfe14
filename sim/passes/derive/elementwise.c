// Tables and binary operations on bytes.
//
// With one stream, either is a function of a byte, which thresholds express. Of two streams, a sum or
// difference is nearly always a rising function of p * a + q * b for small p and q, which is tried on every
// pair of bytes. The rest look both bytes up in one table, a value in each cycle.
#include "passes/derive/rules.h"

static Tensor *with_constant(Builder builder, BinaryKind kind, Tensor *input, int64_t value, DataType type) {
  Tensor *constant = tensor_new_constant(builder.arena, builder.name, (Shape){1, {1}},
                                         datatype_covering(min64(value, 0), max64(value, 0)));
  storage_set(storage_of(constant->type), constant->values, 0, value);
  return layer_output(build_binary(builder, kind, input, constant, type));
}

Tensor *build_offset_as(Builder builder, Tensor *input, int64_t offset, DataType type) {
  return offset || !datatype_equal(input->type, type) ? with_constant(builder, BINARY_ADD, input, offset, type)
                                                      : input;
}

Tensor *build_offset(Builder builder, Tensor *input, int64_t offset) {
  const DataType type =
      datatype_covering(datatype_min(input->type) + offset, datatype_max(input->type) + offset);
  return offset ? build_offset_as(builder, input, offset, type) : input;
}

static Range times(const Tensor *input, int64_t factor) {
  const int64_t a = datatype_min(input->type) * factor, b = datatype_max(input->type) * factor;
  return (Range){min64(a, b), max64(a, b)};
}

static Tensor *build_multiple(Builder builder, Tensor *input, int64_t factor) {
  const Range range = times(input, factor);
  return factor == 1
             ? input
             : with_constant(builder, BINARY_MULTIPLY, input, factor, datatype_covering(range.low, range.high));
}

// The operands have equal sizes, but need not have one shape.
static Tensor *build_weighted_sum(Builder builder, Tensor *a, int64_t p, Tensor *b, int64_t q) {
  const Range first = times(a, p), second = times(b, q);
  a = build_multiple(builder, a, p);
  b = build_multiple(builder, b, q);
  const DataType type = datatype_covering(first.low + second.low, first.high + second.high);
  return layer_output(build_pairwise(builder, BINARY_ADD, a, b, a->shape, type));
}

static int64_t table_entry(const void *context, int64_t channel, int64_t value) {
  (void)channel;
  const Layer *layer = context;
  return storage_get(storage_of(layer_output(layer)->type), layer->constant->values,
                     value & (TABLE_ENTRIES - 1));
}

Tensor *derive_table(Builder builder, const Layer *layer) {
  return build_function(builder, layer_input(layer), (Function){table_entry, layer, 1, NULL},
                        layer_output(layer)->type);
}

static int64_t result_of(const Layer *layer, int64_t a, int64_t b) {
  return layer->binary.rescales
             ? binary_rescaled(&layer->binary, (int32_t)a, (int32_t)b)
             : binary_of_lanes(&layer->binary, (Lane){layer_operand(layer, 0)->type, a},
                               (Lane){layer_operand(layer, 1)->type, b}, layer_output(layer)->type);
}

// The channels of this function are the places of the output, until the constant repeats.
static int64_t result_with_constant(const void *context, int64_t place, int64_t value) {
  const Layer *layer = context;
  const Shape own = layer->constant->shape, all = layer_output(layer)->shape;
  int64_t index = 0;
  for (int64_t back = 1, stride = 1; back <= own.rank; stride *= own.dims[own.rank - back++]) {
    index += place % own.dims[own.rank - back] * stride;
    place /= all.dims[all.rank - back];
  }
  return result_of(layer, value,
                   storage_get(storage_of(layer->constant->type), layer->constant->values, index));
}

static int constant_period(const Layer *layer) {
  const Shape own = layer->constant->shape, all = layer_output(layer)->shape;
  int64_t period = 1;
  for (int64_t back = 1, places = 1; back <= own.rank; back++) {
    places *= all.dims[all.rank - back];
    period = own.dims[own.rank - back] > 1 ? places : period;
  }
  return (int)period;
}

typedef struct {
  const Layer *layer;
  Tensor *results; // For each pair of operands, each counted from the least of its type.
  int64_t lows[2], counts[2];
  int64_t p, q;
  int64_t firsts[TABLE_ENTRIES]; // For each result, the least p * a + q * b that gives it or more.
} Pairs;

static int64_t pair_result(const Pairs *pairs, int64_t i, int64_t j) {
  return storage_get(storage_of(pairs->results->type), pairs->results->values, i * TABLE_ENTRIES + j);
}

// Whether a greater result always has a greater p * a + q * b.
static bool orders_results(Pairs *pairs) {
  const int64_t floor = datatype_min(pairs->results->type);
  int64_t lasts[TABLE_ENTRIES], *firsts = pairs->firsts;
  for (int r = 0; r < TABLE_ENTRIES; r++) {
    firsts[r] = INT64_MAX;
    lasts[r] = INT64_MIN;
  }
  for (int64_t i = 0; i < pairs->counts[0]; i++)
    for (int64_t j = 0; j < pairs->counts[1]; j++) {
      const int64_t r = pair_result(pairs, i, j) - floor,
                    sum = pairs->p * (pairs->lows[0] + i) + pairs->q * (pairs->lows[1] + j);
      firsts[r] = min64(firsts[r], sum);
      lasts[r] = max64(lasts[r], sum);
    }
  for (int r = TABLE_ENTRIES - 2; r >= 0; r--) {
    if (lasts[r] >= firsts[r + 1])
      return false;
    firsts[r] = min64(firsts[r], firsts[r + 1]);
  }
  return true;
}

static int64_t result_of_sum(const void *context, int64_t channel, int64_t sum) {
  (void)channel;
  const Pairs *pairs = context;
  int r = 0;
  for (int stride = TABLE_ENTRIES / 2; stride; stride /= 2)
    r += pairs->firsts[r + stride] <= sum ? stride : 0;
  return r + datatype_min(pairs->results->type);
}

// Tries ever closer fractions for the ratio of the operands' scales: those of its continued fraction.
static bool find_factors(Pairs *pairs) {
  enum { MAX_FACTOR = 1 << 22 };
  const Layer *layer = pairs->layer;
  const BinaryKind kind = layer->binary.kind;
  const float first = layer_input(layer)->quantisation.scale,
              second = layer->inputs.items[1]->quantisation.scale;
  double rest = first > 0 && second > 0 ? (double)first / second : 1;
  int64_t p[] = {0, 1}, q[] = {1, 0};
  while ((kind == BINARY_ADD || kind == BINARY_SUBTRACT) && rest < MAX_FACTOR &&
         max64(p[1], q[1]) < MAX_FACTOR) {
    const int64_t whole = (int64_t)rest, next_p = whole * p[1] + p[0], next_q = whole * q[1] + q[0];
    p[0] = p[1], p[1] = pairs->p = next_p;
    q[0] = q[1], q[1] = next_q;
    pairs->q = kind == BINARY_ADD ? next_q : -next_q;
    if (next_p && orders_results(pairs))
      return true;
    rest = 1 / (rest - (double)whole);
  }
  return false;
}

static Tensor *of_two_streams(Builder builder, const Layer *layer, Tensor *a, Tensor *b) {
  const DataType type = layer_output(layer)->type;
  Pairs pairs = {.layer = layer,
                 .results = tensor_new_constant(builder.arena, builder.name,
                                                (Shape){2, {(int64_t)TABLE_ENTRIES * TABLE_ENTRIES, 1}}, type),
                 .lows = {datatype_min(a->type), datatype_min(b->type)},
                 .counts = {(int64_t)1 << a->type.bits, (int64_t)1 << b->type.bits}};
  for (int64_t i = 0; i < pairs.counts[0]; i++)
    for (int64_t j = 0; j < pairs.counts[1]; j++)
      storage_set(storage_of(type), pairs.results->values, i * TABLE_ENTRIES + j,
                  result_of(layer, pairs.lows[0] + i, pairs.lows[1] + j));
  if (find_factors(&pairs))
    return build_rising(builder, build_weighted_sum(builder, a, pairs.p, b, pairs.q),
                        (Function){result_of_sum, &pairs, 1, NULL}, type);
  a = build_offset(builder, a, -pairs.lows[0]);
  b = build_offset(builder, b, -pairs.lows[1]);
  return layer_output(build_lookup(builder, build_weighted_sum(builder, a, TABLE_ENTRIES, b, 1), pairs.results,
                                   layer_output(layer)->shape));
}

Tensor *derive_binary(Builder builder, const Layer *layer) {
  const Tensor *output = layer_output(layer);
  for (int side = 0; side <= 2; side++) {
    const DataType type = (side < 2 ? layer_operand(layer, side) : output)->type;
    if (type.bits > 8 || (type.kind != TYPE_INT && type.kind != TYPE_UINT))
      fail_unsupported("it works on %s, and not on bytes", datatype_name(type).text);
  }
  Tensor *a = build_repeated(builder, layer_input(layer), output->shape);
  if (layer->constant)
    return build_function(builder, a, (Function){result_with_constant, layer, constant_period(layer), NULL},
                          output->type);
  return of_two_streams(builder, layer, a, build_repeated(builder, layer->inputs.items[1], output->shape));
}
