// From layers to tasks. Each operation that the machine can run has a rule; any other layer is left to the
// host.
#pragma once

#include "net/network.h"
#include "tiled/machine/control.h"
#include "tiled/task.h"

typedef enum {
  PLACE_HOST,
  PLACE_MACHINE, // It has tasks.
  PLACE_FUSED,   // Another layer's tasks do its work, or their addressing makes that needless.
  PLACE_DROPPED  // It changes nothing, as a FIFO.
} LayerPlace;

typedef struct {
  const Layer *layer;
  LayerPlace place;
  const char *reason; // Why the machine cannot run it, although it knows the operation; or NULL.
  Tasks tasks;
  // Once those are tiled:
  unsigned extensions; // A bit for each ExtensionKind that they use.
  Tally tally;         // For one batch.
  int64_t cycles_for[PURPOSES];
} PlannedLayer;

// A copy of the network in which float layers have ConvPE's plans. The tensors are shared.
Network *tiled_lower(Arena *arena, const Network *network, const Board *board);

// One for each layer of such a copy. Fails if it has weighted layers, and the array can run none.
PlannedLayer *lower_layers(Arena *arena, const Network *network, const Board *board);
