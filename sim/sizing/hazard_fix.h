// Depths under which no unit meets a hazard (see units/control.h), however long the design runs.
//
// Whether a unit does depends on the very cycle in which it is first held up, so a deeper FIFO is as likely to
// harm as to help, and there is nothing to bisect. Changes near the unit are tried in turn, the cheapest first.
#pragma once

#include "sizing/pace.h"

// One way in which a design may be run: its ends, and the pipeline depths of its HLS units.
typedef struct {
  const Design *design;
  double interval; // That it has to keep; 0 for any.
  bool required;   // Otherwise it is worth a few words at most.
  // The result:
  bool runs;            // It neither deadlocks nor falls behind.
  int victim;           // The first unit that still meets a hazard, or the number of units,
  const Hazard *hazard; // and that hazard or NULL.
  bool for_ever;        // The run came to repeat itself.
} Condition;

typedef LIST_OF(Condition) Conditions;

// Raises `depths`, as in Changes, until each condition is safe or no change helps. They take precedence in
// their order, and their designs must be built for LONG_RUN_FRAMES. Returns how many of them the `effort` paid
// for, which are at least the required ones.
int avoid_hazards(Arena *arena, Conditions conditions, int *depths, bool split, int64_t effort,
                  const Progress *progress);

// The units to build with HLS, a known `victim` among them, for the design to be safe as it is, by node. NULL
// if that does not help.
const bool *units_to_replace(Arena *arena, const Design *design, int victim, const Progress *progress);

// "build a and b as HLS units"
const char *replacement_text(Arena *arena, const Design *design, const bool *nodes);

// A fault, or a warning if the hazard depends on a part that is only assumed.
void report_hazard(Warnings *warnings, const Design *design, int node, const Hazard *hazard, const char *when,
                   const char *fix);
