// Defines the table LOOPS for the instruction set whose file includes this.
#pragma once

#include "kernels/vector/convert.h"
#include "kernels/vector/points.h"
#include "kernels/vector/quantised.h"
#include "kernels/vector/sums.h"
#include "kernels/vector/threshold.h"

const VectorLoops LOOPS = {
    .words = WORDS,
    .max_byte_sums = MAX_BYTE_SUMS,
    .stage = stage,
    .sum = {[SUM_DENSE_BYTES] = sum_dense_bytes,
            [SUM_DENSE_WORDS] = sum_dense_words,
            [SUM_DEPTHWISE_NARROW] = sum_depthwise_narrow,
            [SUM_DEPTHWISE_WIDE] = sum_depthwise_wide},
    .to_points = to_points,
    .from_points = from_points,
    .wrap = wrap,
    .store = store,
    .threshold = threshold,
    .scale_sums = scale_sums,
    .binary = binary_bytes,
    .binary_by_factors = factor_binary,
    .patch_maximum = patch_maximum,
    .patch_sums = patch_sums,
    .look_up = look_up,
};
