// What the steps of one sizing share: the design in each scenario, and a bench on which its parts are timed.
//
// An excerpt is some of a design's units between ideal ends. Leaving units out only takes waits away, so an
// excerpt that is too slow proves that the whole is, at a fraction of the cost. Networks repeat their blocks,
// so the bench remembers excerpts by what their units do, and not by which they are.
#pragma once

#include "sizing/pace.h"
#include "sizing/slots.h"

#include <math.h>

// The HLS scheduler chooses a unit's pipeline depth, so the design that is built may be any of a family. A
// scenario is one member, whose units have been timed alone. All have the same nodes and streams.
typedef struct {
  const Design *design; // Built for LONG_RUN_FRAMES.
  uint64_t *identities; // By unit. Equal for units that behave alike.
  double *intervals;    // By unit.
  double interval;      // Of the slowest unit, and so of the design with unbounded FIFOs.
  int slowest;
} Scenario;

typedef LIST_OF(Scenario) Scenarios;

typedef struct Bench Bench;

Bench *bench_new(Arena *arena);

typedef struct {
  Arena *arena;
  Arena *run; // Holds one run, and its claim on the bench. Whoever catches a failure releases it.
  Bench *bench;
  const Design *design; // Of the first scenario.
  const Board *board;   // On which it must be safe too, or NULL.
  bool hls_margin;      // See SizingGoal.
  Scenarios scenarios;
  Slots slots;
  double interval;       // Each scenario is held to this, or to its own if that is longer.
  int64_t effort;        // The work that each step may take which only improves a result.
  _Atomic int64_t *work; // All so far. It does not depend on which thread came first.
  int threads;
  const Progress *progress;
  double *done; // The share of the sizing, for the progress.
} Study;

// The design with other pipeline depths, by unit, of which 0 keeps one. The first scenario has NULL.
void study_add_scenario(Study *study, const int *pipeline_depths);

static inline double study_interval(const Study *study, int scenario) {
  return fmax(study->interval, study->scenarios.items[scenario].interval);
}

// Of the `kept` units, or if that is NULL of the whole design, with FIFOs of `depths` as FINN splits them. The
// work is what it took the first time.
Pace study_pace(const Study *study, int scenario, const bool *kept, const int *depths);

static inline bool study_keeps_up(const Study *study, int scenario, const bool *kept, const int *depths) {
  return study_pace(study, scenario, kept, depths).interval <= study_interval(study, scenario);
}

// Tells the progress that a share of the rest is done.
void study_advance(const Study *study, double share);

// Calls a task for each index below `count`, on all threads. Its study has arenas and a progress of its own.
typedef void StudyTask(const Study *study, int index, void *context);
void study_run(const Study *study, int count, StudyTask *task, void *context);
