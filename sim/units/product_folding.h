// What follows from the PE, SIMD and weights of an MVAU or VVAU, for its control, datapath and faults alike.
#pragma once

#include "kernels/finn_weights.h"
#include "units/unit_type.h"
#include "units/weight_loader.h"

Folds product_folds(const Layer *layer);

// How the weight memory of an MVAU or VVAU is laid out.
WeightFolding unit_weight_folding(const Layer *layer);

// FINN's SF and NF.
int steps_per_sum(const Layer *layer);
int sums_per_pe(const Layer *layer);

LoaderSize loader_size(const Layer *layer); // Of an MVAU whose weights are its second input.

// Whether one of a product's constant weights is the least value of its type.
bool has_lowest_weight(const Tensor *weights);

// The parts of their descriptors that have files of their own.
Control rtl_product_control(Build *build);
void product_faults(const Build *build);
Memory weight_memory(const Layer *layer);
Resources product_finn_estimate(const Layer *layer, const char *fpga_part);
Estimate hls_product_estimate, rtl_product_estimate;
