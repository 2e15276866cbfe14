// The one kind of weighted layer, called a product for short: sums of products over a sliding window, each
// turned into an output by a finish. A dense layer or a matrix product has a window of one pixel.
#pragma once

#include "net/ops/affine.h"
#include "net/ops/threshold.h"
#include "net/quantised.h"
#include "net/window.h"

typedef enum { FINISH_NONE, FINISH_THRESHOLDS, FINISH_REQUANTISE, FINISH_AFFINE } FinishKind;

// The sum first wraps in `accumulator`, an INTn or UINTn, as the register does.
typedef struct {
  FinishKind kind;
  DataType accumulator;
  Thresholds thresholds;
  Requantiser requantiser; // The bias is added before the sum wraps.
  Affine affine;           // Of a float layer, which has no accumulator type.
} Finish;

// Of an integer sum that has wrapped already.
static inline int64_t finish_apply(const Finish *finish, int64_t filter, int64_t sum, DataType output) {
  if (finish->kind == FINISH_THRESHOLDS)
    return thresholds_apply(&finish->thresholds, filter, sum, output);
  return finish->kind == FINISH_REQUANTISE ? requantise(&finish->requantiser, filter, (int32_t)sum) : sum;
}

typedef struct {
  Window window;   // Taps outside the input add nothing.
  bool transposed; // Then tap j of input i adds to output i * stride - pad + j.
  int channels, filters;
  int groups;            // 1 for a dense layer; channels == filters == groups for a depthwise one.
  const Tensor *weights; // [taps * channels / groups, filters], rows in (kernel row, column, channel) order.
  bool xnor;             // Operands are one bit each, and the sum counts equal positions. Never with padding.
  DataType input, output;
  Finish finish;
  int32_t input_zero_point; // Taken from every input inside the image.
  int64_t image_bytes;      // What the weights take in the packed image that they came from, or 0.
} Product;

// Products in one sum.
static inline int64_t product_depth(const Product *product) {
  return extent_area(product->window.kernel) * (product->channels / product->groups);
}

static inline bool product_is_depthwise(const Product *product) {
  return product->groups > 1 && product->groups == product->channels && product->groups == product->filters;
}

static inline bool product_is_float(const Product *product) { return product->finish.kind == FINISH_AFFINE; }

// Gives the product int8 ends, and 32-bit sums that the requantiser finishes.
void product_requantise_int8(Product *product, int32_t input_zero_point, Requantiser requantiser);

// What each filter's sum starts from, or NULL for zeros.
static inline const int32_t *product_biases(const Product *product) {
  return product->finish.kind == FINISH_REQUANTISE ? product->finish.requantiser.biases : NULL;
}

// Adds the negative weights of `count` filters to the lows, and the positive ones to the highs. Both saturate.
void product_weight_totals(const Product *product, int first, int count, Range *totals);
Range filter_sum_range(Range totals, DataType input);

// The least and the greatest sum that the weights can give, over all inputs of the input type.
Range product_sum_range(const Product *product);

// The INTn or UINTn of a register that holds values of this type.
DataType register_type(DataType type);

// The definition for integers of any width, on `frames` images. Returns whether any sum wrapped.
bool product_plain_run(const Product *product, const void *input, void *output, int64_t frames, void *scratch);
size_t product_plain_scratch_bytes(const Product *product);

// A transposed convolution is one ordinary convolution for each position within a stride, called a phase. Pixel
// (y, x) of a phase is the output pixel first + (y, x) * product_spread(). A phase's padding may be negative,
// which skips input.
typedef struct {
  Product product;
  Extent first;
} Phase;

typedef LIST_OF(Phase) Phases;

// A product that is not transposed is its own only phase.
Phases product_phases(Arena *arena, const Product *product);

static inline Extent product_spread(const Product *product) {
  return product->transposed ? product->window.stride : (Extent){1, 1};
}
