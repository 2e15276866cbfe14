// The instructions of a tiled task, made as the machine asks for them.
#pragma once

#include "tiled/emitter.h"
#include "tiled/machine/control.h"
#include "tiled/task.h"

// It can serve any number of tasks, one after another.
typedef struct TaskProgram TaskProgram;

TaskProgram *task_program_new(Arena *arena);

typedef struct {
  Tally tally;
  unsigned extensions; // A bit for each ExtensionKind that it uses.
  int64_t micro_ops;   // In DRAM.
} TaskTime;

// The launch needs no core and no program.
TaskTime task_run(TaskProgram *program, const Task *task, Launch launch);

// Puts the task's micro-ops in their place in DRAM, and its instructions at `code`. Returns whether VTA's
// encoding holds them all.
bool task_write_program(Arena *scratch, const Task *task, uint8_t *dram, uint8_t *code);
