// The fixed-point arithmetic that the operations on quantised bytes share, one value at a time.
#pragma once

#include "base/tensor.h"

// A factor, as multiplier * 2^(exponent - 31). Or, if `factor` is not 0, that: the product is then in binary32
// and its halves go to the even neighbour, as in onnxruntime.
typedef struct {
  int32_t multiplier;
  int exponent;
  float factor;
} Scale;

// NaN gives `low`.
static inline float float_within(float value, float low, float high) {
  value = value > low ? value : low;
  return value < high ? value : high;
}

// Of a magnitude below 2^22. The sum has no bits left for a fraction.
static inline int32_t round_to_even(float value) { return (int32_t)(value + 0x1.8p23F - 0x1.8p23F); }

// By TFLite's rule, which unlike Vela's always gives a multiplier of 32 bits. Fails on a factor past
// 2^31 - 1.
Scale scale_of(double factor);

// In fixed point it rounds twice, as TFLite 2.19's reference kernels do.
int32_t scale_apply(Scale scale, int32_t value);

// What ends every such layer: the zero point is added, and the result is clamped.
typedef struct {
  int32_t zero_point, low, high;
} Bounds;

static inline int32_t bounds_apply(Bounds bounds, int64_t value) {
  value += bounds.zero_point;
  return value < bounds.low ? bounds.low : value > bounds.high ? bounds.high : (int32_t)value;
}

// The zero point and the whole range of a quantised tensor.
static inline Bounds bounds_of(const Tensor *tensor) {
  return (Bounds){tensor->quantisation.zero_point, (int32_t)datatype_min(tensor->type),
                  (int32_t)datatype_max(tensor->type)};
}

// Rounds halves away from zero first. NaN gives the lower bound.
int32_t bounds_round(Bounds bounds, float value);

// With its top bit flipped, a signed byte is an unsigned one that is 128 more. So one loop serves both kinds.
static inline uint8_t byte_flip(DataType type) { return storage_of(type) == STORE_I8 ? 0x80 : 0; }

static inline uint8_t greatest_flipped(const uint8_t *bytes, int64_t count, uint8_t flip) {
  uint8_t greatest = 0;
  for (int64_t i = 0; i < count; i++) {
    const uint8_t byte = bytes[i] ^ flip;
    greatest = byte > greatest ? byte : greatest;
  }
  return greatest;
}

enum { TABLE_ENTRIES = 256 };

// From a sum to an output, by channel.
typedef struct {
  const int32_t *biases; // NULL for none.
  const Scale *scales;   // NULL for VTA's way: an arithmetic shift right by `shift`.
  int shift;
  Bounds bounds;
} Requantiser;

// `sum` has the channel's bias in it already.
static inline int32_t requantise(const Requantiser *requantiser, int64_t channel, int32_t sum) {
  return bounds_apply(requantiser->bounds, requantiser->scales ? scale_apply(requantiser->scales[channel], sum)
                                                               : sum >> requantiser->shift);
}
