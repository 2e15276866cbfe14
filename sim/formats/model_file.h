// Any model file, told by its ending.
#pragma once

#include "formats/model_readers.h"

// NULL gives the built-in VVAU layer. Messages name the file.
Network *model_file_read_with(Arena *arena, const char *path, ModelOptions options, Warnings *warnings);

static inline bool network_has_weights(const Network *network) {
  return network->layers.count == 0 || !layer_is_product(network->layers.items[0]) ||
         network->layers.items[0]->product.weights->values;
}
