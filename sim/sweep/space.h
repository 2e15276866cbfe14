// What a sweep's points have in common, and how each differs. Once it is made, any thread may read it.
#pragma once

#include "formats/board_file.h"
#include "formats/sweeps/grid.h"
#include "machine/machine.h"

typedef enum { SETS_MACHINE, SETS_BOARD, SETS_UNIT, SETS_TILE } KnobKind;

// One key of an axis.
typedef struct {
  KnobKind kind;
  int axis;
  const char *key;
  const char *nodes; // A name or a pattern.
  bool inserted;     // It concerns no node of the model, but some that elaboration inserts.
} Knob;

typedef struct {
  Grid grid;
  const Network *model;
  const MachineType *machine; // NULL if the grid varies it.
  bool on_board;
  BoardFile board;
  SetupOptions options;
  Elaboration elaboration;
  int64_t frames;

  // From knobs_find():
  LIST_OF(Knob) knobs;
  const Network *units; // The model as dataflow_lower() has it, or NULL if no point is such a design.
  bool folds;           // Dataflow points are folded to the multipliers of the tiled machine on their board.

  Texts columns;
  const char *id; // See sweep_id().
} SweepSpace;

static inline bool space_has_machine(const SweepSpace *space, const MachineType *machine) {
  return !space->machine || space->machine == machine;
}

bool grid_varies_machine(const Grid *grid);

// Completes the space. Fails at a key that sets nothing, or what another sets too.
void knobs_find(const RunContext *context, SweepSpace *space);

bool knob_concerns(const Knob *knob, const Layer *layer);

// Times one point. An illegal one has a row too: this fails only for what is not the point's fault.
json_t *point_row(Arena *arena, const SweepSpace *space, int64_t number, const Progress *progress);
