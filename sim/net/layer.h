// One layer of a network: an operation, its tensors and its parameters. It says what is computed, and nothing
// of how a machine would do that.
#pragma once

#include "base/numbers.h"
#include "net/attributes.h"
#include "net/ops/binary.h"
#include "net/ops/conv.h"
#include "net/ops/interpolate.h"
#include "net/ops/pool.h"
#include "net/ops/quantise.h"
#include "net/ops/remap.h"
#include "net/ops/rescale.h"
#include "net/ops/transpose.h"

// Each has a file of its name in net/ops/, which opens with its definition.
#define OPERATIONS(X)                                                                                          \
  X(OP_AFFINE, affine)                                                                                         \
  X(OP_BINARY, binary)                                                                                         \
  X(OP_CONCAT, concat)                                                                                         \
  X(OP_CONV, conv)                                                                                             \
  X(OP_COPY, copy)                                                                                             \
  X(OP_GATHER, gather)                                                                                         \
  X(OP_IM2COL, im2col)                                                                                         \
  X(OP_INTERPOLATE, interpolate)                                                                               \
  X(OP_LAYER_NORM, layer_norm)                                                                                 \
  X(OP_MATMUL, matmul)                                                                                         \
  X(OP_POOL, pool)                                                                                             \
  X(OP_QUANTISE, quantise)                                                                                     \
  X(OP_REMAP, remap)                                                                                           \
  X(OP_RESCALE, rescale)                                                                                       \
  X(OP_SOFTMAX, softmax)                                                                                       \
  X(OP_SPLIT, split)                                                                                           \
  X(OP_TABLE, table)                                                                                           \
  X(OP_THRESHOLD, threshold)                                                                                   \
  X(OP_TOP_K, top_k)                                                                                           \
  X(OP_TRANSPOSE, transpose)

#define ENUMERATOR(kind, name) kind,
typedef enum { OPERATIONS(ENUMERATOR) } OperationKind;
#undef ENUMERATOR

enum { MAX_PORTS = 32 }; // Inputs of a layer, and outputs.

typedef LIST_OF(Tensor *) Tensors;

Tensors tensors_copy(Arena *arena, Tensors list);

typedef struct {
  const char *name;
  const char *op; // As the model names it.
  OperationKind kind;
  Tensors inputs, outputs; // Constants are not among them.
  const Tensor *constant;  // An operand or a table.
  bool on_host;        // The model, or the machine that lowers it, leaves the layer to the host's processor.
  bool rounds_to_half; // A float layer rounds what it reads and writes to fp16.

  // Every operation but a convolution sees window.input pixels of `channels` values.
  Window window;
  int channels;
  union {
    Affine affine;
    Binary binary;
    Interpolation interpolation;
    Product product; // Of a conv or a matmul.
    Pool pool;
    Quantiser quantiser;
    Remap remap;
    Rescale rescale;
    struct {
      double epsilon;
      int lanes;
    } norm;
    struct {
      bool logarithmic;
      Scale scale; // Of bytes: from a difference of inputs to an argument of fixed_exp().
    } softmax;
    Thresholds thresholds;
    Transposition transposition;
    bool skips_minimum; // Of a top_k.
  };

  Attributes attributes; // What the model asks of a machine. No value depends on them.
  void *mapping;         // What the machine that has lowered this copy of the layer made of it, or NULL.
  size_t mapping_bytes;
  const char *mapping_type; // By which a machine tells its own.
} Layer;

Layer *layer_new(Arena *arena, OperationKind kind, const char *name, const char *op);

// A copy with lists and a mapping of its own, so that it can be rewired. Tensors and weights are shared.
Layer *layer_copy(Arena *arena, const Layer *layer);

// Lets the layer see its first input as vectors of `channels` values.
void layer_see_vectors(Layer *layer, int channels);

// Lets it see a shape as an image; see shape_extent().
void layer_see_image(Layer *layer, Shape shape);

static inline Tensor *layer_input(const Layer *layer) { return layer->inputs.items[0]; }
static inline Tensor *layer_output(const Layer *layer) { return layer->outputs.items[0]; }
static inline int64_t layer_pixels(const Layer *layer) { return extent_area(layer->window.input); }

// The second operand of a binary operation, and the table of a gather, may be the constant.
static inline const Tensor *layer_operand(const Layer *layer, int side) {
  return side < layer->inputs.count ? layer->inputs.items[side] : layer->constant;
}

static inline bool layer_is_product(const Layer *layer) { return layer->kind == OP_CONV; }
static inline bool layer_multiplies(const Layer *layer) {
  return layer->kind == OP_CONV || layer->kind == OP_MATMUL;
}
static inline bool layer_is_float(const Layer *layer) { return layer_input(layer)->type.kind == TYPE_FLOAT; }

// Whether each output holds the very bytes of the input.
static inline bool layer_is_alias(const Layer *layer) {
  return layer->kind == OP_COPY && datatype_equal(layer_input(layer)->type, layer_output(layer)->type);
}

// What ends a layer on floats, or NULL if its operation has no such step.
static inline Affine *layer_affine(Layer *layer) {
  if (!layer_is_float(layer))
    return NULL;
  return layer->kind == OP_CONV     ? &layer->product.finish.affine
         : layer->kind == OP_BINARY ? &layer->binary.affine
         : layer->kind == OP_AFFINE ? &layer->affine
                                    : NULL;
}

// The window of any layer.
static inline Window *layer_window(Layer *layer) {
  return layer_is_product(layer) ? &layer->product.window : &layer->window;
}
