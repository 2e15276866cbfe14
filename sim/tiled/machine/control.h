// When each instruction of a program starts and ends: fetch, the three modules' queues, and the tokens between
// them. No timing depends on data, so it sees none. Both modes run this one control.
#pragma once

#include "base/progress.h"
#include "tiled/machine/watcher.h"

typedef struct {
  int64_t cycles;
  int64_t busy[UNITS];
  int64_t instructions; // That have joined a queue.
  int64_t summing;      // The least cycles that the work could take: the steps of the array or the ALU alone.
  int64_t bytes[2];     // Read from DRAM, and written.
  double sram_bytes;    // Read and written, in all buffers.
} Tally;

void tally_add(Tally *sum, const Tally *more);

typedef struct TiledControl TiledControl;

// It can run any number of programs, one after another.
TiledControl *control_new(Arena *arena);

typedef struct {
  const TiledCore *core;
  ProgramSource *program;
  RunWatcher *watcher; // May be NULL.
  Course *courses;     // If not NULL, it gets that of each instruction that joins a queue.
  int64_t cycle;       // That of the launch, from which the watcher's cycles count on.
  int64_t give_up;     // If not 0, the run stops once it is sure to take more cycles than this.
  // A long run reports here, with its share of `expected_cycles` as the part that is done.
  const Progress *progress;
  int64_t expected_cycles;
} Launch;

// The tally's cycles are those up to the end of FINISH. They are INT64_MAX if the run gave up or is in a
// deadlock.
Tally control_run(TiledControl *control, Launch launch);

// What a run has left a module with.
typedef struct {
  const Course *stuck; // The first in its queue, which only a deadlock leaves; or NULL.
  int64_t tokens[2];   // Given and never taken: by its previous module, and by its next.
} Leftover;

Leftover control_leftover(TiledControl *control, TiledUnit unit);
