// Functions of one value.
#include "formats/onnx/operators/operators.h"

#include <math.h>

static void activate(const NodeReader *node, Activation activation) {
  node_result(node, 0, node_activate(node, node_floats(node, 0), activation));
}

// Integers keep their quantisation.
static void clip(const NodeReader *node, Activation activation) {
  Tensor *input = node_operand(node, 0);
  if (input->type.kind == TYPE_FLOAT) {
    activate(node, activation);
    return;
  }
  Tensor *raised = node_with_scalar(node, BINARY_MAXIMUM, input, activation.low),
         *output = node_with_scalar(node, BINARY_MINIMUM, raised, activation.high);
  output->quantisation = raised->quantisation = input->quantisation;
  node_result(node, 0, output);
}

static void read_relu(NodeReader *node) { clip(node, (Activation){.kind = ACTIVATION_RELU, .high = INFINITY}); }

// The bounds are attributes up to operator set 10, and inputs since.
static void read_clip(NodeReader *node) {
  if (qcdq_read_clip(node))
    return;
  clip(node, (Activation){.kind = ACTIVATION_CLIP,
                          .low = (float)node_number(node, "min", 1, -INFINITY),
                          .high = (float)node_number(node, "max", 2, INFINITY)});
}

static void read_plain(NodeReader *node) {
  activate(node, (Activation){.kind = (ActivationKind)node->variant});
}

static void read_leaky(NodeReader *node) {
  activate(node, (Activation){.kind = ACTIVATION_LEAKY, .slope = (float)node_float(node, "alpha", 0.01)});
}

static void read_hard_sigmoid(NodeReader *node) {
  activate(node, (Activation){.kind = ACTIVATION_HARD_SIGMOID,
                              .slope = (float)node_float(node, "alpha", 0.2),
                              .offset = (float)node_float(node, "beta", 0.5)});
}

static float square(float x) { return x * x; }
static float softplus(float x) { return x > 20 ? x : (float)log(1 + exp((double)x)); }
static float gelu(float x) { return x / 2 * (1 + erff(x * (float)M_SQRT1_2)); }
static float elu(float x, float alpha) { return x < 0 ? alpha * expm1f(x) : x; }

// x * tanh(softplus(x)), with one exponential.
static float mish(float x) {
  const float power = expf(x < 20 ? x : 20), n = power * (power + 2);
  return x * n / (n + 2);
}

static float gelu_by_tanh(float x) {
  return x / 2 * (1 + tanhf((float)(M_2_SQRTPI * M_SQRT1_2) * (x + 0.044715F * x * x * x)));
}

static void read_function(NodeReader *node) {
  float (*function)(float) = onnx_operator("", node->proto->op_type)->function;
  const bool by_tanh = node_choice(node, "approximate", "none, tanh", "none");
  activate(node, (Activation){.kind = ACTIVATION_FUNCTION, .function = by_tanh ? gelu_by_tanh : function});
}

static void read_elu(NodeReader *node) {
  activate(node, (Activation){.kind = ACTIVATION_FUNCTION,
                              .function_of_two = elu,
                              .slope = (float)node_float(node, "alpha", 1)});
}

static void read_power(NodeReader *node) {
  if (!node_has_constant(node, 1) || tensor_elements(node_operand(node, 1)) > 1)
    fail_unsupported("its exponent must be one constant number; cut the model before it");
  Tensor *input = node_floats(node, 0);
  input = build_broadcast(node_builder(node), input, node_operand(node, 1)->shape);
  const float exponent = (float)node_number(node, "exponent", 1, 1);
  const Activation power = {.kind = ACTIVATION_FUNCTION,
                            .function = exponent == 2 ? square : NULL,
                            .function_of_two = powf,
                            .slope = exponent};
  node_result(node, 0, node_activate(node, input, power));
}

const OnnxOperator onnx_activation_operators[] = {
    {"Relu", read_relu, .attributes = ""},
    {"Clip", read_clip, .attributes = "min max"},
    {"LeakyRelu", read_leaky, .attributes = "alpha"},
    {"Sigmoid", read_plain, "", .variant = ACTIVATION_SIGMOID},
    {"Tanh", read_plain, "", .variant = ACTIVATION_TANH},
    {"HardSigmoid", read_hard_sigmoid, .attributes = "alpha beta"},
    {"HardSwish", read_plain, "", .variant = ACTIVATION_HARD_SWISH},
    {"Exp", read_function, "", .function = expf},
    {"Log", read_function, "", .function = logf},
    {"Sqrt", read_function, "", .function = sqrtf},
    {"Abs", read_function, "", .function = fabsf},
    {"Floor", read_function, "", .function = floorf},
    {"Ceil", read_function, "", .function = ceilf},
    {"Round", read_function, "", .function = nearbyintf},
    {"Sin", read_function, "", .function = sinf},
    {"Cos", read_function, "", .function = cosf},
    {"Erf", read_function, "", .function = erff},
    {"Softplus", read_function, "", .function = softplus},
    {"Mish", read_function, "", .function = mish},
    {"Gelu", read_function, "approximate", .function = gelu},
    {"Elu", read_elu, .attributes = "alpha"},
    {"Pow", read_power, .attributes = "broadcast"},
    {0}};
