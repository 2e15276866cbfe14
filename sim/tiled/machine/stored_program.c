#include "tiled/machine/stored_program.h"

#include "tiled/machine/encoding.h"

#include <inttypes.h>

static void require_one_finish(const StoredProgram *program) {
  for (int i = 0; i < program->count - 1; i++)
    if (program->instructions[i].opcode == OPCODE_FINISH)
      fail("instruction %d is FINISH, but more follow it; give a count of %d", i, i + 1);
  if (program->instructions[program->count - 1].opcode != OPCODE_FINISH)
    fail("the last instruction, %d, is not FINISH, so the program would never end; check the count",
         program->count - 1);
}

StoredProgram *stored_program_decode(Arena *arena, const TiledCore *core, const uint8_t *bytes,
                                     int64_t dram_bytes, int64_t address, int64_t count) {
  Instruction *instructions = NEW_ARRAY(arena, Instruction, count);
  int64_t steps = 0;
  for (int i = 0; i < count; i++) {
    const size_t outer = subject_begin("instruction %d", i);
    instructions[i] = instruction_decode(core, bytes + (int64_t)i * INSTRUCTION_BYTES, dram_bytes);
    steps += instruction_loops(&instructions[i]) ? loops_steps(&instructions[i].loops) : 0;
    if (steps > MAX_STORED_STEPS)
      fail("the program has more than %" PRId64
           " steps up to here, which is the limit; check its loops' counts",
           MAX_STORED_STEPS);
    subject_end(outer);
  }
  StoredProgram *program = NEW(arena, StoredProgram);
  *program =
      (StoredProgram){core, address, (int)count, instructions, .courses = NEW_ARRAY(arena, Course, count)};
  require_one_finish(program);
  return program;
}

StoredProgram *stored_program_read(Arena *arena, const TiledCore *core, const uint8_t *dram, int64_t dram_bytes,
                                   int64_t address, int64_t count) {
  if (address % INSTRUCTION_BYTES)
    fail("the instructions' address, %" PRId64 ", must be a multiple of their %d bytes", address,
         INSTRUCTION_BYTES);
  if (address > dram_bytes || count > (dram_bytes - address) / INSTRUCTION_BYTES)
    fail("%" PRId64 " instructions from byte %" PRId64 " on do not lie within the image's %" PRId64 " bytes",
         count, address, dram_bytes);
  return stored_program_decode(arena, core, dram + address, dram_bytes, address, count);
}

typedef struct {
  ProgramSource source;
  const StoredProgram *program;
  int given;
} Reader;

static const Instruction *next_stored(ProgramSource *source, int most, int *count) {
  Reader *reader = (Reader *)source;
  *count = (int)min64(most, reader->program->count - reader->given);
  reader->given += *count;
  return reader->program->instructions + reader->given - *count;
}

// Nothing runs any more, so a token that is not there now never comes.
static const char *describe_deadlock(Arena *arena, const StoredProgram *program, const Leftover left[UNITS]) {
  const char *text = NULL;
  for (TiledUnit unit = 0; unit < UNITS; unit++) {
    const Course *stuck = left[unit].stuck;
    if (!stuck)
      continue;
    const bool lacks_previous =
        program->instructions[stuck->number].tokens & TAKE_PREVIOUS && !left[unit].tokens[0];
    const TiledUnit giver = lacks_previous ? unit - 1 : unit + 1;
    text = arena_printf(arena,
                        "%s%sinstruction %" PRId64 " of the %s module waits for a token from the %s module%s",
                        text ? text : "", text ? ", and " : "", stuck->number, unit_name(unit),
                        unit_name(giver), left[giver].stuck ? "" : ", which has nothing left to run");
  }
  if (program->tally.instructions == program->count)
    return text;
  return arena_printf(arena,
                      "%s, while fetch holds instruction %" PRId64 " and all after it, as its queue is full",
                      text, program->tally.instructions);
}

void stored_program_run(Arena *arena, StoredProgram *program, RunWatcher *watcher) {
  for (int i = 0; i < program->count; i++)
    program->courses[i] = (Course){.number = i, NEVER, NEVER, NEVER, .givers = {NEVER, NEVER}};
  Reader reader = {{program->address, next_stored}, .program = program};
  TiledControl *control = control_new(arena);
  program->tally =
      control_run(control, (Launch){program->core, &reader.source, watcher, .courses = program->courses});
  Leftover left[UNITS];
  program->spare_tokens = 0;
  for (TiledUnit unit = 0; unit < UNITS; unit++) {
    left[unit] = control_leftover(control, unit);
    program->spare_tokens += left[unit].tokens[0] + left[unit].tokens[1];
  }
  program->deadlock = describe_deadlock(arena, program, left);
  int64_t last = 0;
  for (int i = 0; i < program->count; i++) {
    const Instruction *instruction = &program->instructions[i];
    last = max64(last, max64(program->courses[i].dispatch, program->courses[i].end));
    if (instruction_loops(instruction) && !instruction->loops.clears)
      program->tally.summing += loops_steps(&instruction->loops);
  }
  if (program->deadlock)
    program->tally.cycles = last + 1;
}
