// Chooses how a task is cut into tiles and steps. Many ways are estimated, and the most promising are timed.
#pragma once

#include "tiled/program.h"

typedef struct Tiler Tiler;

Tiler *tiler_new(Arena *arena, const Progress *progress);

// Keeps what `pinned` sets. It may also lay the task's windows over the lanes. Fails if nothing fits the SRAMs.
TaskTime tiler_tile(Tiler *tiler, Task *task, Tile pinned);

// The values that the host writes for a task beyond those of its input: windows, digits and computed weights.
int64_t task_extra_host_values(const Task *task);
