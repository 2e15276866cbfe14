// What the control tells of a run: when each instruction starts and ends, and each burst on the bus. rtlsim's
// datapath, the timeline and the listing all follow the run from this.
#pragma once

#include "tiled/machine/instruction.h"

enum { NEVER = -1 };

// What kept an instruction from starting sooner.
typedef enum { WAIT_FETCH, WAIT_MODULE, WAIT_PREVIOUS, WAIT_NEXT } Wait;

typedef struct {
  int64_t number; // In the program.
  int64_t dispatch, start, end;
  int64_t givers[2]; // The instructions whose tokens it took, of the previous and the next module; or NEVER.
  Wait waited;
  bool all_in_flight; // A LOAD that had asked for all its beats before the first came.
} Course;

// The masters of the bus are the three modules, and fetch.
enum { MASTER_FETCH = UNITS, MASTERS };

static inline const char *master_name(int master) {
  return master == MASTER_FETCH ? module_names[MODULE_FETCH] : unit_name((TiledUnit)master);
}

typedef struct {
  int master;
  int64_t row;     // Of its LOAD or STORE.
  int64_t address; // In bytes.
  int beats;
  bool final;          // No other burst of the instruction follows.
  int64_t cycle;       // Of the address.
  int64_t first, pace; // In ticks: the first beat, and from each to the next.
  int pause_after;     // If not 0, a cycle passes after each run of so many beats.
  int64_t last, end;   // The cycles of the last beat, and of that beat or a write's response.
} BusBurst;

static inline int64_t burst_beat_cycle(const BusBurst *burst, int beat) {
  return ((burst->first + beat * burst->pace + TICKS_PER_CYCLE - 1) >> TICK_BITS) +
         (burst->pause_after ? beat / burst->pause_after : 0);
}

// The control tells each thing as soon as it is decided, which is before it happens. Bursts come in the order
// of their addresses' cycles, and when one is told, so is everything that begins before it.
typedef struct RunWatcher {
  void (*started)(struct RunWatcher *watcher, const Instruction *instruction, const Course *course);
  void (*ended)(struct RunWatcher *watcher, const Instruction *instruction, const Course *course);
  void (*burst)(struct RunWatcher *watcher, const BusBurst *burst);
} RunWatcher; // Each may be NULL.
