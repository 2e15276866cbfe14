#include "units/schedule.h"

#include <inttypes.h>

Schedule *schedule_new(Arena *arena) {
  Schedule *schedule = NEW(arena, Schedule);
  schedule->arena = arena;
  return schedule;
}

static int32_t checked_count(int64_t count) {
  if (count > INT32_MAX)
    fail("a loop of %" PRId64 " iterations is past the limit of %d", count, INT32_MAX);
  return count > 0 ? (int32_t)count : 0;
}

void schedule_run(Schedule *schedule, int64_t count, int access) {
  if (count > 0)
    APPEND(schedule->arena, schedule->entries,
           (ScheduleEntry){.kind = ENTRY_RUN, .count = checked_count(count), .access = access});
}

void schedule_run_ending(Schedule *schedule, int64_t count, int access, int last) {
  schedule_run(schedule, count - 1, access);
  schedule_run(schedule, count > 0, access | last);
}

void schedule_loop(Schedule *schedule, int64_t count) {
  schedule->open[schedule->depth++] = schedule->entries.count;
  APPEND(schedule->arena, schedule->entries,
         (ScheduleEntry){.kind = ENTRY_LOOP, .count = checked_count(count), .counter = schedule->depth});
}

void schedule_end(Schedule *schedule) {
  const int loop = schedule->open[--schedule->depth];
  const ScheduleEntry begin = schedule->entries.items[loop];
  const int inside = schedule->entries.count - loop - 1;
  if (begin.count == 0 || inside == 0) {
    schedule->entries.count = loop;
  } else if (inside == 1) { // A loop around one run is a longer run.
    const ScheduleEntry run = schedule->entries.items[loop + 1];
    schedule->entries.count = loop;
    schedule_run(schedule, (int64_t)begin.count * run.count, run.access);
  } else {
    APPEND(schedule->arena, schedule->entries,
           (ScheduleEntry){.kind = ENTRY_END, .counter = begin.counter, .loop = loop});
  }
}

const Schedule *reducing_schedule(Arena *arena, int64_t groups, int64_t reads, int64_t writes) {
  Schedule *schedule = schedule_new(arena);
  schedule_loop(schedule, groups);
  schedule_run_ending(schedule, reads, READ, WRITE);
  schedule_run(schedule, writes - 1, WRITE);
  schedule_end(schedule);
  return schedule;
}

int64_t schedule_iterations(const Schedule *schedule) {
  int64_t iterations = 0, repeats = 1;
  for (int i = 0; i < schedule->entries.count; i++) {
    const ScheduleEntry *entry = &schedule->entries.items[i];
    switch (entry->kind) {
    case ENTRY_RUN: iterations += repeats * entry->count; break;
    case ENTRY_LOOP: repeats *= entry->count; break;
    case ENTRY_END: repeats /= schedule->entries.items[entry->loop].count; break;
    }
  }
  return iterations;
}

bool schedule_leave_run(const Schedule *schedule, int32_t *place, Counter *counters) {
  bool wrapped = false;
  for (int32_t at = *place + 1;; at++) {
    if (at == schedule->entries.count) {
      at = 0;
      wrapped = true;
    }
    const ScheduleEntry *entry = &schedule->entries.items[at];
    Counter *counter = &counters[entry->counter];
    if (entry->kind != ENTRY_END) {
      counter_set(counter, entry->count - 1);
    } else if (counter_exceeds(counter, 0)) {
      counter->value--;
      at = entry->loop;
    }
    if (entry->kind == ENTRY_RUN) {
      *place = at;
      return wrapped;
    }
  }
}

int32_t schedule_start(const Schedule *schedule, Counter *counters) {
  int32_t place = -1;
  schedule_leave_run(schedule, &place, counters);
  return place;
}
