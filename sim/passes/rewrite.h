// One pass over a network. It builds the list of layers anew: the pass goes through the old list, keeps or
// drops each layer, and builds new ones in between.
#pragma once

#include "passes/builder.h"

typedef struct {
  Builder builder;
  Layers old;
  Uses uses; // Of the old list.
} Rewrite;

// Changes the network and its layers in place, so pass a network_copy() to keep the original.
Rewrite rewrite_begin(Arena *arena, Network *network);

void rewrite_keep(const Rewrite *rewrite, Layer *layer);

// Makes the old layers that read `tensor` read `replacement`. The network's outputs stay as they are.
void rewrite_replace(const Rewrite *rewrite, const Tensor *tensor, Tensor *replacement);

// Verifies the result.
void rewrite_end(const Rewrite *rewrite);

// Erases the layers on which no output of the network depends.
void network_erase_unused(Arena *arena, Network *network);

// Fails with an internal error unless every tensor is made once, before it is read, and every layer is
// consistent.
void network_verify(Arena *arena, const Network *network);
