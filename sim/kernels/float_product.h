// The sums of a float product, in binary32 and in the order that conv_pe.h defines. Filters lie across the
// lanes and no product is fused with its addition, so every instruction set gives the same bits.
#pragma once

#include "kernels/isa.h"
#include "net/ops/conv.h"

// Some of the channels of an image.
typedef struct {
  const float *values; // The first of them, in the first pixel.
  int64_t pixel_stride;
  bool as_half; // Each is rounded to fp16 as it is read.
} FloatSlice;

// Fails if the padded input is past the limit of a tensor.
size_t float_product_scratch_bytes(const Product *product);

// Makes [output pixels, filters], without the finish. The weights are INT8 or FLOAT32.
void float_product_sums(const Product *product, int block, Isa isa, FloatSlice input, float *sums,
                        void *scratch);
