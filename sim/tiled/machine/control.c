// An instruction's start follows from ends that are known already, and so does its end unless it uses the bus.
// So the control decides all that it can, lets the bus run until a copy ends, and repeats.
#include "tiled/machine/control.h"

#include "tiled/machine/bus.h"

#include <string.h>

enum { QUEUE_LENGTH = 512, FETCH_GROUP = 128, FIRST_FETCH_DELAY = 2, NEXT_FETCH_DELAY = 3 };

typedef struct {
  Instruction instruction;
  Course course;
} Slot;

typedef struct {
  int64_t cycle, giver;
} Token;

typedef struct {
  LIST_OF(Token) given;
  int taken;
} Tokens;

typedef struct {
  int64_t joined, done; // Instructions so far.
  int64_t last_end;
  bool copying;
  Tokens tokens[2]; // From the previous module, and from the next.
} Queue;

struct TiledControl {
  Arena *arena;
  Launch launch;
  Tally tally;
  Bus bus;
  const Instruction *group; // What is left of the fetched group.
  int held;
  bool fetching;
  int64_t next_dispatch;
  Queue modules[UNITS];
  Slot queues[UNITS][QUEUE_LENGTH];
};

void tally_add(Tally *sum, const Tally *more) {
  sum->cycles += more->cycles;
  sum->instructions += more->instructions;
  sum->summing += more->summing;
  sum->sram_bytes += more->sram_bytes;
  for (int unit = 0; unit < UNITS; unit++)
    sum->busy[unit] += more->busy[unit];
  for (int writes = 0; writes < 2; writes++)
    sum->bytes[writes] += more->bytes[writes];
}

TiledControl *control_new(Arena *arena) {
  TiledControl *control = NEW(arena, TiledControl);
  control->arena = arena;
  return control;
}

static void fetch(TiledControl *control, int64_t due) {
  ProgramSource *program = control->launch.program;
  control->group = program->next(program, FETCH_GROUP, &control->held);
  control->fetching = control->held > 0;
  if (control->fetching)
    bus_fetch(&control->bus, program->address + control->tally.instructions * INSTRUCTION_BYTES,
              (int64_t)control->held * INSTRUCTION_BYTES, due);
}

static bool dispatch(TiledControl *control) {
  bool any = false;
  while (control->held && !control->fetching) {
    const TiledUnit unit = instruction_unit(control->group);
    Queue *module = &control->modules[unit];
    if (module->joined - module->done == QUEUE_LENGTH)
      break;
    Slot *slot = &control->queues[unit][(uint64_t)module->joined % QUEUE_LENGTH];
    const int64_t cycle =
        max64(control->next_dispatch, module->joined++ < QUEUE_LENGTH ? 0 : slot->course.end + 1);
    slot->instruction = *control->group++;
    slot->course = (Course){
        .number = control->tally.instructions++, .dispatch = cycle, NEVER, NEVER, .givers = {NEVER, NEVER}};
    control->next_dispatch = cycle + 1;
    any = true;
    if (--control->held == 0)
      fetch(control, cycle + NEXT_FETCH_DELAY);
  }
  return any;
}

static Slot *running(TiledControl *control, TiledUnit unit) {
  return &control->queues[unit][(uint64_t)control->modules[unit].done % QUEUE_LENGTH];
}

static void give(Arena *arena, Tokens *tokens, const Course *course) {
  if (tokens->given.count == tokens->given.capacity && 2 * tokens->taken > tokens->given.count) {
    tokens->given.count -= tokens->taken;
    memmove(tokens->given.items, tokens->given.items + tokens->taken,
            (size_t)tokens->given.count * sizeof(Token));
    tokens->taken = 0;
  }
  APPEND(arena, tokens->given, (Token){course->end, course->number});
}

static double sram_bytes(const TiledCore *core, const Instruction *instruction) {
  const int64_t *bytes = core->entry_bytes, sums = bytes[SRAM_ACCUMULATOR];
  if (instruction_copies(instruction))
    return (double)(copy_entries(&instruction->copy) * bytes[instruction->copy.buffer]);
  if (!instruction_loops(instruction))
    return 0;
  const Loops *loops = &instruction->loops;
  const Extension *extension = instruction->extension;
  const int64_t update = bytes[SRAM_MICRO_OP] + 2 * sums + bytes[SRAM_OUTPUT];
  int64_t step = bytes[SRAM_MICRO_OP] + sums; // To clear.
  if (instruction->opcode == OPCODE_ALU)
    step = update * (extension ? extension->formula->passes : 1) + (loops->uses_immediate ? 0 : sums);
  else if (!loops->clears && extension && extension->gemm != GEMM_MATRIX) // At most one column of weights.
    step = update + bytes[SRAM_INPUT] +
           (extension->gemm == GEMM_DEPTHWISE ? bytes[SRAM_WEIGHT] / core->block_in : 0);
  else if (!loops->clears)
    step = update + bytes[SRAM_INPUT] + bytes[SRAM_WEIGHT];
  return (double)loops_steps(loops) * (double)step;
}

static void end(TiledControl *control, TiledUnit unit, int64_t cycle) {
  Queue *module = &control->modules[unit];
  Slot *slot = running(control, unit);
  const bool finishes = slot->instruction.opcode == OPCODE_FINISH; // Its last cycle is not counted.
  slot->course.end = module->last_end = cycle;
  module->done++;
  module->copying = false;
  control->tally.busy[unit] += cycle - slot->course.start + !finishes;
  control->tally.sram_bytes += sram_bytes(control->launch.core, &slot->instruction);
  if (finishes)
    control->tally.cycles = cycle - control->launch.cycle;
  if (slot->instruction.tokens & GIVE_PREVIOUS)
    give(control->arena, &module[-1].tokens[1], &slot->course);
  if (slot->instruction.tokens & GIVE_NEXT)
    give(control->arena, &module[1].tokens[0], &slot->course);
  if (control->launch.courses)
    control->launch.courses[slot->course.number] = slot->course;
  RunWatcher *watcher = control->launch.watcher;
  if (watcher && watcher->ended)
    watcher->ended(watcher, &slot->instruction, &slot->course);
}

// Returns false if a token that the instruction needs has not been given yet.
static bool decide_start(Queue *module, Slot *slot) {
  const int takes = slot->instruction.tokens;
  for (int side = 0; side < 2; side++)
    if (takes >> side & 1 && module->tokens[side].taken == module->tokens[side].given.count)
      return false;
  Course *course = &slot->course;
  int64_t latest = max64(course->dispatch, module->last_end);
  course->waited = course->dispatch > module->last_end ? WAIT_FETCH : WAIT_MODULE;
  for (int side = 0; side < 2; side++) {
    if (!(takes >> side & 1))
      continue;
    const Token token = module->tokens[side].given.items[module->tokens[side].taken++];
    course->givers[side] = token.giver;
    if (token.cycle > latest) {
      latest = token.cycle;
      course->waited = side ? WAIT_NEXT : WAIT_PREVIOUS;
    }
  }
  course->start = latest + 1;
  return true;
}

static bool run_module(TiledControl *control, TiledUnit unit) {
  Queue *module = &control->modules[unit];
  RunWatcher *watcher = control->launch.watcher;
  bool any = false;
  while (!module->copying && module->done < module->joined && decide_start(module, running(control, unit))) {
    const Slot *slot = running(control, unit);
    const Instruction *instruction = &slot->instruction;
    const int64_t start = slot->course.start;
    any = true;
    if (watcher && watcher->started)
      watcher->started(watcher, instruction, &slot->course);
    module->copying = instruction_copies(instruction) && instruction->copy.width && instruction->copy.rows;
    if (module->copying)
      bus_copy(&control->bus, instruction, start);
    else if (instruction_copies(instruction)) // The compiler's LOAD may be all border.
      end(control, unit, start + 1 + copy_entries(&instruction->copy));
    else if (instruction_loops(instruction))
      end(control, unit,
          start +
              loops_steps(&instruction->loops) * instruction_step_cycles(control->launch.core, instruction) +
              PIPELINE_CYCLES);
    else
      end(control, unit, start + 1);
  }
  return any;
}

static void reset(TiledControl *control, Launch launch) {
  control->launch = launch;
  control->tally = (Tally){.cycles = INT64_MAX};
  bus_reset(&control->bus, launch.core, launch.watcher);
  for (Queue *module = control->modules; module < control->modules + UNITS; module++) {
    module->joined = module->done = module->copying = 0;
    module->last_end = NEVER;
    for (int side = 0; side < 2; side++)
      module->tokens[side].taken = module->tokens[side].given.count = 0;
  }
  fetch(control, launch.cycle + FIRST_FETCH_DELAY);
}

Tally control_run(TiledControl *control, Launch launch) {
  reset(control, launch);
  for (int64_t copies = 1;; copies++) {
    const Completion completion = bus_run(&control->bus);
    if (completion.master == MASTERS || (launch.give_up && completion.end - launch.cycle > launch.give_up))
      break;
    if (completion.master == MASTER_FETCH) {
      control->fetching = false;
      control->next_dispatch = completion.end;
    } else {
      running(control, (TiledUnit)completion.master)->course.all_in_flight = completion.all_in_flight;
      end(control, (TiledUnit)completion.master, completion.end);
    }
    for (bool any = true; any;) {
      any = dispatch(control);
      for (TiledUnit unit = 0; unit < UNITS; unit++)
        any |= run_module(control, unit);
    }
    if (copies % 16384 == 0 && launch.progress)
      progress_report(launch.progress, "timing", completion.end,
                      max64(completion.end + 1, launch.expected_cycles));
  }
  for (TiledUnit unit = 0; unit < UNITS; unit++)
    for (int64_t at = control->modules[unit].done; at < control->modules[unit].joined; at++) {
      const Course *waiting = &control->queues[unit][at % QUEUE_LENGTH].course;
      control->tally.cycles = INT64_MAX;
      if (launch.courses)
        launch.courses[waiting->number] = *waiting;
    }
  for (int writes = 0; writes < 2; writes++)
    control->tally.bytes[writes] = control->bus.beats[writes] << launch.core->log_beat;
  return control->tally;
}

Leftover control_leftover(TiledControl *control, TiledUnit unit) {
  const Queue *module = &control->modules[unit];
  const Tokens *tokens = module->tokens;
  return (Leftover){module->done < module->joined ? &running(control, unit)->course : NULL,
                    {tokens[0].given.count - tokens[0].taken, tokens[1].given.count - tokens[1].taken}};
}
