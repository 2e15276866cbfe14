// A step of elaboration: it builds a network's list of layers anew, with units inserted or left out.
#pragma once

#include "dataflow/folding.h"
#include "dataflow/streams.h"
#include "passes/rewrite.h"

typedef struct {
  Arena *arena;
  Network *network;
  Layers old;
  Uses uses;              // Of the old list.
  const Folding *folding; // May be NULL.
} Pass;

// Empties the network's list. The pass adds each old layer that stays, in order.
Pass pass_begin(Arena *arena, Network *network, const Folding *folding);

// Makes a unit of a layer that the pass has just built. The end of its op's name gives the style.
Layer *pass_lower(const Pass *pass, Layer *layer);

// Adds a unit that only carries *stream, and makes *stream its output. Without a name, it gets one from
// pass_end().
Layer *pass_insert(const Pass *pass, const UnitType *unit, const char *op, const char *name, Tensor **stream);
Tensor *pass_add_output(const Pass *pass, Layer *layer);

// If the pass inserted units without names: puts the layers in FINN's order, gives those units FINN's names,
// and applies the folding to them.
void pass_end(const Pass *pass);

// The passes that have files of their own.

// Applies the folding, and cuts each convolution into a pad, a window generator and
// a product.
void fold_and_lower(Pass pass);

bool layers_have_fifos(const Layers *layers);

// The FIFOs that the folding asks for, as FINN's step_set_fifo_depths would leave them.
void insert_asked_fifos(Pass pass);

// A FIFO that alone joins two ends cannot go. It gets `least_depth`, unless that is 0.
void remove_empty_fifos(Pass pass, int least_depth);

// Gives every stream between two units a FIFO that never fills.
void unbound_fifos(Pass pass);
