// QONNX's operators.
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/qonnx_graph.h"

#include <math.h>

// The scale broadcasts, and may vary along one axis.
static Quantisation broadcast_scales(const NodeReader *node, int port, const Tensor *input) {
  const Shape shape = shape_with_rank(node_operand(node, port)->shape, input->shape.rank);
  int axis = 0;
  while (axis < shape.rank - 1 && shape.dims[axis] < shape_elements(shape))
    axis++;
  if (shape.rank > (int)max64(1, input->shape.rank) || (shape.rank && shape.dims[axis] < shape_elements(shape)))
    fail_unsupported("its scale of shape %s must vary along at most one axis of its input",
                     shape_text(shape).text);
  return node_scales(node, port, input, axis);
}

static int32_t whole_number(const NodeReader *node, int port, const char *what, int32_t low, int32_t high) {
  const Tensor *given = node_constant(node, node->graph->arena, port);
  const float *values = given->values;
  for (int64_t i = 0; i < tensor_elements(given); i++)
    if (values[i] != values[0] || values[i] != rintf(values[i]) || values[i] < (float)low ||
        values[i] > (float)high)
      fail_unsupported("its %s '%s' must be one whole number from %d to %d; train with such a quantiser", what,
                       given->name, low, high);
  return (int32_t)values[0];
}

static Rounding rounding_mode(const NodeReader *node, const char *fallback) {
  static const Rounding modes[] = {ROUND_HALF_EVEN, ROUND_HALF_EVEN, ROUND_HALF_AWAY, ROUND_HALF_TOWARDS,
                                   ROUND_CEILING,   ROUND_FLOOR,     ROUND_AWAY,      ROUND_TOWARDS};
  return modes[node_choice(node, "rounding_mode", "ROUND, HALF_EVEN, HALF_UP, HALF_DOWN, CEIL, FLOOR, UP, DOWN",
                           fallback)];
}

static Layer *build_quantiser(const NodeReader *node, Tensor *floats, DataType type, Quantisation by,
                              Quantiser quantiser) {
  Layer *layer = build_layer(node_builder(node), OP_QUANTISE, floats, floats->shape, type);
  layer->quantiser = quantiser;
  layer_output(layer)->quantisation = by;
  layer_output(layer)->name = arena_printf(node->arena, "%s_integers", node_target(node, 0)->name);
  return layer;
}

static DataType grid_type(const NodeReader *node, int bits) {
  return !node_flag(node, "signed", true) ? uint_type(bits) : bits == 1 ? bipolar_type() : int_type(bits);
}

static void warn_of_clamped_weights(const NodeReader *node, const Tensor *floats, Quantisation by) {
  for (int64_t i = 0; i < tensor_elements(floats); i++)
    if (((const float *)floats->values)[i] < -quantisation_scale(by, 0)) {
      warn(node->warnings, "it is unsigned, and clamps negative weights to 0, as in exports of Brevitas "
                           "0.10.0, which swaps signed and narrow; export the model with a later Brevitas");
      return;
    }
}

// Two layers: to the integers, and back to floats.
static void quantise_and_back(const NodeReader *node, DataType type, Quantiser quantiser) {
  Tensor *input = node_floats(node, 0);
  Quantisation by = broadcast_scales(node, 1, input);
  if (!node_zero_point(node, 2, type.kind == TYPE_BIPOLAR ? int_type(1) : type, &by.zero_point))
    fail_unsupported("its channels have different zero points; give one for all");
  if (input->values && type.kind == TYPE_UINT && !by.zero_point)
    warn_of_clamped_weights(node, input, by);
  node_give_dequantised(node, layer_output(build_quantiser(node, input, type, by, quantiser)),
                        node_target(node, 0));
}

static void read_quant(NodeReader *node) {
  quantise_and_back(node, grid_type(node, whole_number(node, 3, "bit width", 1, 32)),
                    (Quantiser){rounding_mode(node, "ROUND"), .rounds_zero_point = true,
                                .narrow = node_flag(node, "narrow", true)});
}

static void read_bipolar_quant(NodeReader *node) { quantise_and_back(node, bipolar_type(), (Quantiser){0}); }

Tensor *node_truncate(const NodeReader *node, Tensor *input, Truncation how) {
  Tensor *sums = layer_output(
      build_quantiser(node, input, int_type(32), how.by, (Quantiser){.rounding = ROUND_HALF_EVEN}));
  sums->name = arena_printf(node->arena, "%s_sums", node_target(node, 0)->name);
  Tensor *floats = node_cast(node, sums, float_type());
  Layer *shift = build_quantiser(node, floats, how.type, (Quantisation){.scale = how.step}, how.quantiser);
  attribute_add_integer(node->arena, &shift->attributes, "out_bits", how.bits);
  return layer_output(shift);
}

// With five inputs nothing is clamped, and the scale stays.
static void read_trunc(NodeReader *node) {
  const bool rescales = node->proto->n_input > 5;
  Tensor *input = node_floats(node, 0);
  const Quantisation by = broadcast_scales(node, 1, input),
                     result = rescales ? broadcast_scales(node, 4, input) : by;
  if (by.scales || result.scales || whole_number(node, 2, "zero point", INT16_MIN, UINT16_MAX))
    fail_unsupported("only one scale and a zero point of 0 are supported here; train with those");
  const int bits = whole_number(node, 4 + rescales, "output width", 1, 31);
  const float step = exp2f(rescales ? rintf(log2f(result.scale / by.scale))
                                    : (float)(whole_number(node, 3, "input width", 1, 32) - bits));
  const Quantiser quantiser = {.rounding = rounding_mode(node, "FLOOR"),
                               .narrow = rescales && node_flag(node, "narrow", false)};
  const Truncation truncation = {by, step, quantiser, rescales ? grid_type(node, bits) : int_type(32), bits};
  Tensor *codes =
      layer_output(build_reshape(node_builder(node), node_truncate(node, input, truncation), input->shape));
  codes->quantisation = result;
  node_give_dequantised(node, codes, node_target(node, 0));
}

static void refuse_minifloats(NodeReader *node) {
  (void)node;
  fail_unsupported("minifloats have no integer form; train with an integer quantiser");
}

// In QCDQ, a Clip between a quantiser and a dequantiser narrows the bytes to a type of fewer bits.
bool qcdq_read_clip(NodeReader *node) {
  Tensor *codes = node_operand(node, 0);
  if (codes->type.kind == TYPE_FLOAT || !node_has_input(node, 1) || !node_has_input(node, 2) ||
      !is_qcdq_clip(node->graph->graph, node->proto))
    return false;
  const int32_t low = whole_number(node, 1, "min", INT16_MIN, 0),
                high = whole_number(node, 2, "max", 1, UINT16_MAX);
  const DataType type = datatype_covering(low, high);
  const bool narrow = low < 0 ? low > datatype_min(type) : high < datatype_max(type);
  const Layer *maker = node_maker(node, codes);
  if ((int64_t)high - low + narrow != datatype_max(type) - datatype_min(type) ||
      !(codes->values || (maker && maker->kind == OP_QUANTISE)))
    return false;
  Tensor *floats = maker ? layer_input(maker) : node_cast(node, codes, float_type());
  const Quantisation by = maker ? codes->quantisation : (Quantisation){.scale = 1};
  Tensor *narrowed = layer_output(
      build_quantiser(node, floats, type, by, (Quantiser){.rounding = ROUND_HALF_EVEN, .narrow = narrow}));
  node_result(node, 0, narrowed);
  return true;
}

const OnnxOperator qonnx_operators[] = {{"Quant", read_quant, .attributes = "signed narrow rounding_mode"},
                                        {"IntQuant", read_quant, .attributes = "signed narrow rounding_mode"},
                                        {"BipolarQuant", read_bipolar_quant, .attributes = ""},
                                        {"Trunc", read_trunc, .attributes = "signed narrow rounding_mode"},
                                        {"FloatQuant", refuse_minifloats, .attributes = NULL},
                                        {0}};
