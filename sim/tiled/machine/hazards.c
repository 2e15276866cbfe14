// One instruction is *ordered* before another if a chain of tokens and of places in one module's queue leads
// from it to the other. Two that use one entry, of which one writes it, are a race unless they are ordered.
#include "tiled/machine/hazards.h"

#include "tiled/machine/encoding.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_FAULTS = 20, CHISEL_TOKENS = 255, HLS_TOKENS = 1024, STEPS_BETWEEN_REPORTS = 1 << 16 };

// These count instructions from 1, so that 0 stands for none.
typedef struct {
  int32_t of[UNITS]; // The last of each module that is ordered before an instruction, or is that one.
} Horizon;

typedef struct {
  int32_t writer, readers[UNITS]; // The latest.
} Access;

struct Checker {
  Arena *arena;
  const Progress *progress;
  const StoredProgram *program;
  const TiledCore *core;
  TiledData *data;
  Warnings *warnings;
  Horizon *horizons, latest[UNITS];
  Access *uses[SRAM_KINDS], *dram; // The latter in pieces of an output entry, which is what a STORE writes.
  bool *defined[SRAM_KINDS];
  int number;           // Of the instruction at hand.
  int64_t *seen, stamp; // An index that check_index() has met has its stamp.
  int64_t unreported;   // Steps checked since the last report of progress.
  TiledUnit unit;
  bool raced; // It has been blamed for a race already.
};

PRINTF_LIKE(3) static void blame(const Checker *checker, const char *kind, const char *format, ...) {
  if (checker->warnings->faults.count >= MOST_FAULTS)
    return;
  char node[32], message[MESSAGE_BYTES];
  snprintf(node, sizeof node, "instruction %d", checker->number);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fault(checker->warnings, node, kind, "%s", message);
}

// SRAM_KINDS stands for DRAM.
__attribute__((cold)) static void race(Checker *checker, SramKind buffer, int64_t entry, bool writes, int other,
                                       bool other_writes) {
  if (checker->raced)
    return;
  checker->raced = true;
  char place[64];
  if (buffer == SRAM_KINDS)
    snprintf(place, sizeof place, "byte %" PRId64 " of DRAM", entry * checker->core->entry_bytes[SRAM_OUTPUT]);
  else
    snprintf(place, sizeof place, "entry %" PRId64 " of the %s buffer", entry, sram_name(buffer));
  const TiledUnit unit = instruction_unit(&checker->program->instructions[other]);
  blame(checker, "race",
        "it %s %s, which instruction %d %s, and no token orders the two; pass a token from the %s module after "
        "instruction %d to the %s module before this one%s",
        writes ? "writes" : "reads", place, other, other_writes ? "writes" : "reads", unit_name(unit), other,
        unit_name(checker->unit), unit + checker->unit == UNIT_STORE ? ", by way of the compute module" : "");
}

// Only one module ever writes a buffer, or DRAM.
static inline void touch(Checker *checker, Horizon horizon, SramKind buffer, int64_t entry, bool writes) {
  static const TiledUnit writers[] = {UNIT_LOAD,    UNIT_LOAD,    UNIT_COMPUTE,
                                      UNIT_COMPUTE, UNIT_COMPUTE, UNIT_STORE};
  Access *use = buffer == SRAM_KINDS ? &checker->dram[entry] : &checker->uses[buffer][entry];
  const int32_t self = horizon.of[checker->unit];
  if (!writes) {
    if (use->writer > horizon.of[writers[buffer]])
      race(checker, buffer, entry, false, use->writer - 1, true);
    use->readers[checker->unit] = self;
    return;
  }
  for (TiledUnit unit = 0; unit < UNITS; unit++)
    if (use->readers[unit] > horizon.of[unit])
      race(checker, buffer, entry, true, use->readers[unit] - 1, false);
  use->writer = self;
}

static void check_overwritten_program(const Checker *checker, int64_t first, int64_t end) {
  const StoredProgram *program = checker->program;
  const int64_t last = min64(program->count, ceil_div(max64(0, end - program->address), INSTRUCTION_BYTES)) - 1;
  if (last >= 0 && first < program->address + (last + 1) * INSTRUCTION_BYTES &&
      program->courses[last].dispatch > program->courses[checker->number].start)
    blame(checker, "overwrites-program",
          "it overwrites instruction %" PRId64 " before that is fetched; store elsewhere", last);
}

static void run_copy(Checker *checker, const Instruction *instruction, Horizon horizon) {
  data_copy(checker->data, instruction);
  const Copy *copy = &instruction->copy;
  const bool stores = instruction->opcode == OPCODE_STORE;
  const int64_t bytes = copy_entry_bytes(checker->core, copy), piece = checker->core->entry_bytes[SRAM_OUTPUT];
  for (int64_t entry = copy->entry; entry < copy->entry + copy_entries(copy); entry++) {
    touch(checker, horizon, copy->buffer, entry, !stores);
    if (stores && !checker->defined[copy->buffer][entry])
      blame(checker, "undefined",
            "it stores output %" PRId64
            ", which depends on what the buffers held at launch; load or clear every "
            "operand first, and store only what a GEMM or ALU step has written",
            entry);
    checker->defined[copy->buffer][entry] = true;
  }
  for (int row = 0; copy->width && row < copy->rows; row++) {
    const int64_t first = (copy->address + row * copy->stride) * bytes, end = first + copy->width * bytes;
    for (int64_t at = first / piece, past = ceil_div(end, piece); at < past; at++)
      touch(checker, horizon, SRAM_KINDS, at, stores);
    if (stores)
      check_overwritten_program(checker, first, end);
  }
}

// Where a design's LOAD does not do what the instruction set says.
static void check_load(const Checker *checker, const Copy *copy) {
  const TiledCore *core = checker->core;
  const int64_t data = (int64_t)copy->rows * copy->width;
  if (copy->narrow && data)
    blame(checker, "unbuilt",
          "only VTA's functional simulator has buffer 5; load sums of full width from buffer 3");
  if (core->chisel && data == core->entries[copy->buffer] &&
      checker->program->courses[checker->number].all_in_flight)
    blame(
        checker, "load-overflow",
        "it asks for a whole buffer before the first beat comes, which overflows the Chisel design's count of "
        "beats; split it into two LOADs");
  if (!core->chisel && copy->buffer == SRAM_WEIGHT && copy_entries(copy) > data)
    blame(checker, "unbuilt", "the HLS design does not pad weights; load the zeros from DRAM");
  if (!core->chisel && copy->buffer == SRAM_MICRO_OP && data > copy->width)
    blame(checker, "unbuilt", "the HLS design loads only one row of micro-ops; give each row a LOAD");
}

// One instruction can have 2^36 steps, so the caller gets its chance to stop among them.
static void count_steps(Checker *checker, int64_t steps) {
  if ((checker->unreported += steps) < STEPS_BETWEEN_REPORTS)
    return;
  checker->unreported = 0;
  progress_report(checker->progress, "values", checker->number, checker->program->count);
}

// Touches each entry that one of a GEMM's indices reaches, with few repeats. Returns whether all were loaded.
static bool check_index(Checker *checker, const Instruction *instruction, Horizon horizon, Index index) {
  const Loops *loops = &instruction->loops;
  const int *steps = loops->steps[index];
  const SramKind buffer = index == INDEX_DESTINATION ? SRAM_OUTPUT : index_buffer(OPCODE_GEMM, index);
  const int64_t mask = checker->core->entries[buffer] - 1, stamp = ++checker->stamp;
  bool loaded = true;
  for (int micro_op = loops->first_micro_op; micro_op < loops->end_micro_op; micro_op++) {
    const int64_t first =
        (int64_t)micro_op_field(checker->core, checker->data->srams[SRAM_MICRO_OP], micro_op, index) & mask;
    if (checker->seen[first] == stamp)
      continue;
    checker->seen[first] = stamp;
    for (int64_t outer = 0; outer < (steps[0] ? loops->counts[0] : 1);
         outer++, count_steps(checker, loops->counts[1]))
      for (int64_t inner = 0; inner < (steps[1] ? loops->counts[1] : 1); inner++) {
        const int64_t entry = (first + outer * steps[0] + inner * steps[1]) & mask;
        if (buffer != SRAM_OUTPUT) {
          touch(checker, horizon, buffer, entry, false);
          loaded &= checker->defined[buffer][entry];
          continue;
        }
        // When it clears, the HLS design writes the outputs even so, with a product that nobody wants.
        if (!loops->clears || !checker->core->chisel) {
          touch(checker, horizon, SRAM_OUTPUT, entry, true);
          checker->defined[SRAM_OUTPUT][entry] = !loops->clears && checker->defined[SRAM_ACCUMULATOR][entry];
        }
        checker->defined[SRAM_ACCUMULATOR][entry] |= loops->clears;
      }
  }
  return loaded;
}

static void check_gemm(Checker *checker, const Instruction *instruction, Horizon horizon) {
  bool loaded = true;
  for (Index index = 0; index < (instruction->loops.clears ? INDEX_SOURCE : INDICES); index++)
    loaded &= check_index(checker, instruction, horizon, index);
  bool *const *defined = checker->defined;
  int64_t entries[INDICES];
  for (Stepping at = {0}; !loaded && at.outer < instruction->loops.counts[0]; count_steps(checker, 1)) {
    stepping_next(&at, checker->core, instruction, checker->data->srams[SRAM_MICRO_OP], entries);
    if (!defined[SRAM_INPUT][entries[INDEX_SOURCE]] || !defined[SRAM_WEIGHT][entries[INDEX_WEIGHT]])
      defined[SRAM_ACCUMULATOR][entries[INDEX_DESTINATION]] = defined[SRAM_OUTPUT][entries[INDEX_DESTINATION]] =
          false;
  }
}

static void check_alu(Checker *checker, const Instruction *instruction, Horizon horizon) {
  const Loops *loops = &instruction->loops;
  const bool chisel = checker->core->chisel;
  if (loops->function == ALU_MULTIPLY)
    blame(checker, "unbuilt",
          "only VTA's functional simulator can multiply in the ALU; use shifts and additions");
  bool *defined = checker->defined[SRAM_ACCUMULATOR], forwards = false;
  int64_t entries[INDICES], previous = NEVER;
  for (Stepping at = {0}; at.outer < loops->counts[0]; previous = entries[INDEX_DESTINATION]) {
    stepping_next(&at, checker->core, instruction, checker->data->srams[SRAM_MICRO_OP], entries);
    count_steps(checker, 1);
    const int64_t sum = entries[INDEX_DESTINATION], source = entries[INDEX_SOURCE];
    touch(checker, horizon, SRAM_OUTPUT, sum, true);
    defined[sum] = loops->uses_immediate ? defined[chisel ? source : sum] : defined[sum] && defined[source];
    checker->defined[SRAM_OUTPUT][sum] = defined[sum];
    forwards |= source == previous || (loops->uses_immediate && sum == previous);
  }
  if (chisel && forwards)
    blame(checker, "alu-forwarding",
          "a step uses the sums that the step before it writes, and the Chisel design's ALU does not forward "
          "results; put another step between the two, or split the instruction");
}

// Loops change no micro-op, so they can be checked after they have run.
static void run_loops(Checker *checker, const Instruction *instruction, Horizon horizon) {
  int64_t entries[INDICES];
  const int64_t steps = loops_steps(&instruction->loops);
  for (Stepping at = {0}; at.taken < steps;) {
    if (at.taken)
      progress_report(checker->progress, "one instruction", at.taken, steps);
    data_step(checker->data, instruction, &at, min64(steps - at.taken, STEPS_BETWEEN_REPORTS), entries);
  }
  for (int entry = instruction->loops.first_micro_op; entry < instruction->loops.end_micro_op; entry++)
    if (!checker->defined[SRAM_MICRO_OP][entry]) {
      blame(checker, "undefined", "it uses micro-op %d, which the program has not loaded; load it first",
            entry);
      break;
    }
  (instruction->opcode == OPCODE_GEMM ? check_gemm : check_alu)(checker, instruction, horizon);
}

static Horizon horizon_of(Checker *checker, Horizon horizon) {
  for (int side = 0; side < 2; side++) {
    const int64_t giver = checker->program->courses[checker->number].givers[side];
    for (TiledUnit unit = 0; giver != NEVER && unit < UNITS; unit++)
      horizon.of[unit] = (int32_t)max64(horizon.of[unit], checker->horizons[giver].of[unit]);
  }
  horizon.of[checker->unit] = checker->number + 1;
  return checker->horizons[checker->number] = horizon;
}

static void check_finish(Checker *checker) {
  const StoredProgram *program = checker->program;
  checker->number = program->count - 1;
  for (int i = program->count - 2; i >= checker->horizons[checker->number].of[UNIT_STORE]; i--)
    if (program->instructions[i].opcode == OPCODE_STORE && program->instructions[i].copy.width)
      blame(checker, "early-finish",
            "no token makes FINISH wait for the STORE at instruction %d, so the host may read DRAM too soon; "
            "have that STORE give a token, and FINISH take it",
            i);
}

// The counter of one direction has overflowed if a token is given while the one `room` before it is still
// there.
static void check_tokens(Arena *arena, Checker *checker, TiledUnit giver, bool to_next) {
  const StoredProgram *program = checker->program;
  const int room = checker->core->chisel ? CHISEL_TOKENS : HLS_TOKENS;
  const TiledUnit taker = to_next ? giver + 1 : giver - 1;
  LIST_OF(int64_t) takes = {0};
  for (int i = 0; i < program->count; i++)
    if (instruction_unit(&program->instructions[i]) == taker && program->courses[i].givers[!to_next] != NEVER)
      APPEND(arena, takes, program->courses[i].start);
  for (int i = 0, oldest = -room; i < program->count; i++) {
    const Instruction *instruction = &program->instructions[i];
    if (instruction_unit(instruction) != giver ||
        !(instruction->tokens & (to_next ? GIVE_NEXT : GIVE_PREVIOUS)) || program->courses[i].end == NEVER)
      continue;
    if (oldest >= takes.count || (oldest >= 0 && takes.items[oldest] > program->courses[i].end)) {
      checker->number = i;
      blame(checker, "token-overflow",
            "it gives the %s module a token while that has %d, the most it can hold; take them sooner",
            unit_name(taker), room);
      return;
    }
    oldest++;
  }
}

// The first instruction from `number` on that this module has run.
static int next_of(const StoredProgram *program, TiledUnit unit, int number) {
  while (number < program->count &&
         (instruction_unit(&program->instructions[number]) != unit || program->courses[number].end == NEVER))
    number++;
  return number;
}

// The module whose next instruction comes first among those that have their tokens, or UNITS at the end.
static TiledUnit choose(const StoredProgram *program, const int next[UNITS]) {
  TiledUnit chosen = UNITS;
  for (TiledUnit unit = 0; unit < UNITS; unit++) {
    if (next[unit] >= (chosen == UNITS ? program->count : next[chosen]))
      continue;
    const int64_t *givers = program->courses[next[unit]].givers;
    if ((unit == UNIT_LOAD || givers[0] < next[unit - 1]) && (unit == UNIT_STORE || givers[1] < next[unit + 1]))
      chosen = unit;
  }
  return chosen;
}

Defined defined_new(Arena *arena, const TiledCore *core) {
  Defined defined;
  for (SramKind buffer = 0; buffer < SRAM_KINDS; buffer++)
    defined.of[buffer] = NEW_ARRAY(arena, bool, core->entries[buffer]);
  return defined;
}

Checker *checker_new(Arena *arena, const StoredProgram *program, TiledData *data, Defined defined,
                     int64_t dram_bytes, Warnings *warnings, const Progress *progress) {
  const TiledCore *core = program->core;
  Checker *checker = NEW(arena, Checker);
  *checker = (Checker){
      arena, progress, program, core, data, warnings, .horizons = NEW_ARRAY(arena, Horizon, program->count)};
  checker->dram = NEW_ARRAY(arena, Access, ceil_div(dram_bytes, core->entry_bytes[SRAM_OUTPUT]));
  checker->seen = NEW_ARRAY(
      arena, int64_t, core->entries[SRAM_INPUT] + core->entries[SRAM_WEIGHT] + core->entries[SRAM_OUTPUT]);
  for (SramKind buffer = 0; buffer < SRAM_KINDS; buffer++) {
    checker->uses[buffer] = NEW_ARRAY(arena, Access, core->entries[buffer]);
    checker->defined[buffer] = defined.of[buffer];
  }
  return checker;
}

void checker_execute(Checker *checker, int number) {
  const Instruction *instruction = &checker->program->instructions[number];
  checker->number = number;
  checker->unit = instruction_unit(instruction);
  checker->raced = false;
  const Horizon horizon = checker->latest[checker->unit] = horizon_of(checker, checker->latest[checker->unit]);
  if (instruction->opcode == OPCODE_LOAD) {
    data_pad(checker->data, instruction);
    check_load(checker, &instruction->copy);
  }
  if (instruction_copies(instruction))
    run_copy(checker, instruction, horizon);
  else if (instruction_loops(instruction))
    run_loops(checker, instruction, horizon);
  progress_report(checker->progress, "values", number, checker->program->count);
}

void checker_execute_all(Checker *checker) {
  const StoredProgram *program = checker->program;
  int next[UNITS];
  for (TiledUnit unit = 0; unit < UNITS; unit++)
    next[unit] = next_of(program, unit, 0);
  for (TiledUnit unit; (unit = choose(program, next)) != UNITS;
       next[unit] = next_of(program, unit, next[unit] + 1))
    checker_execute(checker, next[unit]);
}

BufferUse checker_finish(Checker *checker) {
  if (!checker->program->deadlock)
    check_finish(checker);
  for (TiledUnit unit = UNIT_LOAD; unit < UNIT_STORE; unit++) {
    check_tokens(checker->arena, checker, unit, true);
    check_tokens(checker->arena, checker, unit + 1, false);
  }
  BufferUse use = {0};
  for (SramKind buffer = 0; buffer < SRAM_KINDS; buffer++)
    for (int64_t entry = 0; entry < checker->core->entries[buffer]; entry++)
      use.entries_written[buffer] += checker->defined[buffer][entry] || checker->uses[buffer][entry].writer;
  return use;
}
