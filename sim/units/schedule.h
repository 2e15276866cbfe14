// What each iteration of a unit's loop nest reads and writes during one frame, as nested runs.
#pragma once

#include "units/control.h"

enum { IDLE = 0, READ = 1, WRITE = 2 }; // Bits, for every data input or every output.

// In their place, for one port alone.
enum { READ_PORT_SHIFT = 2, WRITE_PORT_SHIFT = 8, PORT_MASK = 63 };
#define READ_ONLY(port) (READ | ((port) + 1) << READ_PORT_SHIFT)
#define WRITE_ONLY(port) (WRITE | ((port) + 1) << WRITE_PORT_SHIFT)

static inline bool access_allows(int access, int shift, int port) {
  const int only = access >> shift & PORT_MASK;
  return !only || only == port + 1;
}

enum { MAX_NESTING = 4, SCHEDULE_COUNTERS = MAX_NESTING + 1 };

typedef struct {
  enum { ENTRY_RUN, ENTRY_LOOP, ENTRY_END } kind;
  int32_t count;
  int32_t access;  // Of a run.
  int32_t counter; // Of a loop and its end. Runs use counter 0.
  int32_t loop;    // Of an end: where its loop's entry is.
} ScheduleEntry;

typedef struct {
  Arena *arena;
  LIST_OF(ScheduleEntry) entries;
  int open[MAX_NESTING], depth; // While it is built.
} Schedule;

// Runs and loops with a count of 0 or less are left out.
Schedule *schedule_new(Arena *arena);
void schedule_run(Schedule *schedule, int64_t count, int access);
void schedule_loop(Schedule *schedule, int64_t count);
void schedule_end(Schedule *schedule);

// A run whose last iteration also does `last`.
void schedule_run_ending(Schedule *schedule, int64_t count, int access, int last);

// So many `groups` of reads, of which the last also does the first of the writes that follow.
const Schedule *reducing_schedule(Arena *arena, int64_t groups, int64_t reads, int64_t writes);

int64_t schedule_iterations(const Schedule *schedule);

// A place in a schedule is the index of a run, together with SCHEDULE_COUNTERS counters.
int32_t schedule_start(const Schedule *schedule, Counter *counters);
bool schedule_leave_run(const Schedule *schedule, int32_t *place, Counter *counters);

static inline int schedule_access(const Schedule *schedule, int32_t place) {
  return schedule->entries.items[place].access;
}

// Moves to the next iteration. Returns true if that is the first of the next frame.
static inline bool schedule_advance(const Schedule *schedule, int32_t *place, Counter *counters) {
  if (!counter_exceeds(&counters[0], 0))
    return schedule_leave_run(schedule, place, counters);
  counters[0].value--;
  return false;
}
