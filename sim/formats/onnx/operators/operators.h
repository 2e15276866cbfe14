// What the readers of ONNX's and QONNX's operators share. A reader builds any number of layers on its operands,
// in the model's own axis order. An operand may be a constant, which has `values`; layers that read only
// constants are folded once the node is read.
#pragma once

#include "formats/onnx/onnx_node.h"
#include "passes/arithmetic.h"

typedef struct {
  const char *op;
  void (*read)(NodeReader *node);
  const char *attributes; // Those that it implements, or that change no result. NULL lets all pass.
  int variant;            // For a reader of several operators.
  float (*function)(float);
} OnnxOperator;

// Each ends with a NULL name.
extern const OnnxOperator onnx_window_operators[], onnx_arithmetic_operators[], onnx_activation_operators[],
    onnx_reduction_operators[], onnx_shape_operators[], onnx_movement_operators[], onnx_resize_operators[],
    onnx_quantised_operators[], microsoft_operators[], qonnx_operators[], streamlined_operators[];

// NULL if there is none. ONNX's own domain is "".
const OnnxOperator *onnx_operator(const char *domain, const char *op);

static inline bool node_is(const NodeReader *node, const char *op) {
  return text_equal(node->proto->op_type, op);
}

Builder node_builder(const NodeReader *node);

// Folds what the node has built so far, for a reader that needs the values.
void node_fold(const NodeReader *node);

bool node_has_input(const NodeReader *node, int port);
bool node_has_constant(const NodeReader *node, int port);

// An input, constant or not.
Tensor *node_operand(const NodeReader *node, int port);

// The layer that makes a tensor, or NULL.
const Layer *node_maker(const NodeReader *node, const Tensor *tensor);

// An input that must hold floats.
Tensor *node_floats(const NodeReader *node, int port);

// A constant input as floats. Fails at a value that is not finite.
Tensor *node_constant(const NodeReader *node, Arena *arena, int port);

// A constant input with one value for each channel, or one for all.
float *node_channel_constant(const NodeReader *node, int port, int64_t channels);

// Integers: the attribute `key`, which may be NULL, or else the constant at `port`. None if neither is there.
Setting node_integers(const NodeReader *node, const char *key, int port);

// One number: the constant at `port`, or else the attribute `key`, or else the fallback.
double node_number(const NodeReader *node, const char *key, int port, double fallback);

// Fails unless a tensor can have so many axes.
void node_require_rank(int64_t rank);

// A constant that lists positive sizes.
Shape node_sizes(const NodeReader *node, int port);

// The shape of all frames of a batch together.
Shape node_batch_shape(const NodeReader *node, const Tensor *tensor);

// A bit for each of the axes, of which none may come twice.
unsigned node_axis_set(const Setting *axes, int rank);

// The attribute `axis`, as it is.
static inline int64_t node_named_axis(const NodeReader *node, int64_t fallback) {
  return node_integer(node, "axis", -MAX_RANK, MAX_RANK, fallback);
}

// An axis of the tensor, which counts from the end if it is negative. Fails if it would mix a batch's frames.
int node_axis(const NodeReader *node, const Tensor *tensor, int64_t axis);

// The same, for an axis whose values are combined. A batch of any size may not be.
int node_combined_axis(const NodeReader *node, const Tensor *tensor, int64_t axis);

// Fails if the node would train: `asked` says so, or before operator set 7 the lack of is_test.
void node_require_inference(const NodeReader *node, bool asked);

// An output that nothing has made yet.
OnnxValue *node_target(const NodeReader *node, int port);

// Makes the tensor an output of the node, under that name.
void node_result(const NodeReader *node, int port, Tensor *tensor);

// For operations that work along the last axis. The first takes `axis` there, and the second puts it back in
// the result, which becomes the node's first output.
Tensor *node_axis_to_last(const NodeReader *node, Tensor *input, int axis);
void node_result_from_last(const NodeReader *node, Tensor *result, int axis);

// Floats are truncated. The tensor itself if it has the type.
Tensor *node_cast(const NodeReader *node, Tensor *tensor, DataType type);

Tensor *node_activate(const NodeReader *node, Tensor *floats, Activation activation);
Tensor *node_combine(const NodeReader *node, BinaryKind kind, Tensor *a, Tensor *b);
Tensor *node_with_scalar(const NodeReader *node, BinaryKind kind, Tensor *a, double b);
Tensor *node_scalar(const NodeReader *node, double value, DataType type);

// The product of a Gemm or a MatMul, as the last layer so far.
Layer *node_build_dense(const NodeReader *node);

// Makes a dense layer that reads an Im2Col the convolution that FINN lowered to those two.
void absorb_im2col(const NodeReader *node, Layer *dense);

// Sets a pool's output size.
void fit_pool(Window *window, bool rounds_up);

// Rounds floats to the integers of `by`, and divides those by `step` into a `type` that stands for `bits`.
typedef struct {
  Quantisation by;
  float step;
  Quantiser quantiser;
  DataType type;
  int bits;
} Truncation;
Tensor *node_truncate(const NodeReader *node, Tensor *input, Truncation how);

// Pools all spatial axes of the node's first input by the PoolKind of its variant, and gives the result.
void node_pool_globally(const NodeReader *node, bool keeps_axes);

// For quantisers: the scales at `port`, which if there are several go along the axis of the tensor.
Quantisation node_scales(const NodeReader *node, int port, const Tensor *tensor, int64_t axis);

// Returns false if the constant at `port` holds different ones.
bool node_zero_point(const NodeReader *node, int port, DataType type, int32_t *zero_point);

// The floats that quantised integers stand for. Those of a constant are only made if a reader needs them.
void node_give_dequantised(const NodeReader *node, Tensor *codes, OnnxValue *target);

// Reads a Clip that gives the bit width in QCDQ. Returns false for any other.
bool qcdq_read_clip(NodeReader *node);
