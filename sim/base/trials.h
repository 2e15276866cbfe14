// Runs independent trials on all cores.
#pragma once

#include "base/arena.h"
#include "base/progress.h"

typedef struct {
  int64_t count;
  int threads; // 0 for all cores.
  const char *stage;
  // Called in any thread, with an arena that lasts until keep() has returned. `progress` fails once the work is
  // stopped.
  void *(*run)(void *context, int64_t index, Arena *arena, const Progress *progress);
  // For one result at a time, in the order in which they come. May be NULL.
  void (*keep)(void *context, void *result);
  void *context;
} Trials;

// Returns false if `progress` stopped the work. A failure in any thread stops all, and is passed on.
bool trials_run(Arena *arena, const Trials *trials, const Progress *progress);
