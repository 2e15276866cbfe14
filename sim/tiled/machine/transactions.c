// The program is timed first. Its bursts and instructions then take effect in the order of their cycles, on a
// copy of the part of memory that it uses: a LOAD at its end, when its bursts have come, and any other at its
// start.
#include "tiled/machine/transactions.h"

#include "tiled/machine/bus.h"
#include "tiled/machine/encoding.h"
#include "units/axi.h"

#include <inttypes.h>
#include <stdlib.h>

#define ADDRESS_SPACE ((int64_t)1 << 32)
enum { MAX_EVENTS = 1 << 26 };

typedef struct {
  int64_t cycle;
  int instruction; // NEVER for a burst.
  bool writes;
  int64_t address, bytes;
} Event;

struct TransactionRun {
  RunWatcher watcher;
  Arena *arena;
  BusMachine *machine;
  ProgramOrder order;
  uint8_t *code;
  int64_t fetched; // Bytes of it.
  StoredProgram *program;
  int64_t origin;                    // The address of the copy's first byte.
  const Instruction *copying[UNITS]; // While it is timed.
  LIST_OF(Event) events;
  int done;
  Checker *checker; // NULL once all is done.
};

BusMachine *bus_machine_new(Arena *arena, const Board *board, Isa isa, Warnings *warnings,
                            const Progress *progress) {
  TiledCore *core = core_of(arena, board);
  encoding_require_room(core);
  BusMachine *machine = NEW(arena, BusMachine);
  *machine = (BusMachine){data_new(arena, core, core->entries, NULL, isa), defined_new(arena, core), warnings,
                          progress};
  return machine;
}

static void add_event(TransactionRun *run, Event event) {
  if (run->events.count == MAX_EVENTS)
    fail("the program has more than %d instructions and bursts, which is the limit; split it", MAX_EVENTS);
  APPEND(run->arena, run->events, event);
}

static void note_start(RunWatcher *watcher, const Instruction *instruction, const Course *course) {
  TransactionRun *run = (TransactionRun *)watcher;
  run->copying[instruction_unit(instruction)] = &run->program->instructions[course->number];
}

static void note_end(RunWatcher *watcher, const Instruction *instruction, const Course *course) {
  add_event((TransactionRun *)watcher, (Event){instruction->opcode == OPCODE_LOAD ? course->end : course->start,
                                               .instruction = (int)course->number});
}

// Only the bytes of the row count, and not the rest of a beat.
static void note_burst(RunWatcher *watcher, const BusBurst *burst) {
  TransactionRun *run = (TransactionRun *)watcher;
  if (burst->master == MASTER_FETCH)
    return;
  const TiledCore *core = run->program->core;
  const BusRows rows = bus_rows(core, run->copying[burst->master]);
  const int64_t row = rows.address + burst->row * rows.stride, first = max64(row, burst->address),
                end = min64(row + rows.bytes, burst->address + ((int64_t)burst->beats << core->log_beat));
  add_event(run, (Event){burst->cycle, NEVER, burst->master == UNIT_STORE, first, end - first});
}

// Adds the bases, and counts addresses from the first page that the program uses. Returns the bytes from there
// on.
static int64_t relocate(TransactionRun *run) {
  StoredProgram *program = run->program;
  const TiledCore *core = program->core;
  int64_t first = ADDRESS_SPACE, end = 0;
  for (Instruction *it = program->instructions; it < program->instructions + program->count; it++) {
    if (!instruction_copies(it) || !it->copy.width)
      continue;
    it->copy.address += run->order.bases[it->copy.buffer] / copy_entry_bytes(core, &it->copy);
    const BusRows rows = bus_rows(core, it);
    first = min64(first, rows.address);
    end = max64(end, rows.address + (it->copy.rows - 1) * rows.stride + rows.bytes);
  }
  if (end > ADDRESS_SPACE)
    fail("with the base addresses, the program reaches byte %" PRId64 ", past 4 GiB", end - 1);
  int64_t page = AXI_PAGE_BYTES;
  for (SramKind buffer = 0; buffer < SRAM_KINDS; buffer++)
    page = max64(page, core->entry_bytes[buffer]);
  run->origin = min64(first, end) / page * page;
  for (Instruction *it = program->instructions; it < program->instructions + program->count; it++)
    if (instruction_copies(it) && it->copy.width)
      it->copy.address -= run->origin / copy_entry_bytes(core, &it->copy);
  program->address -= run->origin;
  return end - run->origin;
}

// Within a cycle, nothing depends on anything else. The rest of the order only makes it repeatable.
static int compare_events(const void *first, const void *second) {
  const Event *a = first, *b = second;
  const int64_t order = a->cycle != b->cycle               ? a->cycle - b->cycle
                        : a->instruction != b->instruction ? a->instruction - b->instruction
                                                           : a->writes - b->writes;
  return (order > 0) - (order < 0);
}

static void schedule(TransactionRun *run) {
  BusMachine *machine = run->machine;
  run->program = stored_program_decode(run->arena, machine->data.core, run->code, ADDRESS_SPACE,
                                       run->order.address, run->order.count);
  const int64_t bytes = relocate(run);
  stored_program_run(run->arena, run->program, &run->watcher);
  if (run->program->deadlock)
    fail("deadlock at cycle %" PRId64 ": %s", run->program->tally.cycles, run->program->deadlock);
  if (run->program->spare_tokens)
    warn(machine->warnings,
         "a program leaves tokens untaken; they are dropped, where VTA would keep them for the next");
  qsort(run->events.items, (size_t)run->events.count, sizeof(Event), compare_events);
  machine->data.dram = arena_alloc(run->arena, 1, (size_t)bytes + 1);
  run->checker = checker_new(run->arena, run->program, &machine->data, machine->defined, bytes,
                             machine->warnings, machine->progress);
}

TransactionRun *transactions_begin(Arena *arena, BusMachine *machine, ProgramOrder order) {
  if (order.count < 1 || order.count > MAX_STORED_INSTRUCTIONS)
    fail("insn_count is %" PRId64 "; give the number of instructions, from 1 to %d", order.count,
         MAX_STORED_INSTRUCTIONS);
  if (order.address % INSTRUCTION_BYTES || order.address + order.count * INSTRUCTION_BYTES > ADDRESS_SPACE)
    fail("insn_addr is 0x%" PRIX64 "; give a multiple of %d, with the whole program below 4 GiB", order.address,
         INSTRUCTION_BYTES);
  for (SramKind buffer = 0; buffer < SRAM_KINDS; buffer++)
    if (order.bases[buffer] % machine->data.core->entry_bytes[buffer])
      fail("the base address of the %s buffer is 0x%" PRIX64 "; give a multiple of its entries' %" PRId64
           " bytes",
           sram_name(buffer), order.bases[buffer], machine->data.core->entry_bytes[buffer]);
  TransactionRun *run = NEW(arena, TransactionRun);
  *run = (TransactionRun){{note_start, note_end, note_burst},
                          arena,
                          machine,
                          order,
                          .code = arena_alloc(arena, (size_t)order.count, INSTRUCTION_BYTES)};
  return run;
}

static Transaction next_fetch(TransactionRun *run) {
  const TiledCore *core = run->machine->data.core;
  const int64_t longest = (int64_t)core->burst_beats << core->log_beat,
                address = run->order.address + run->fetched;
  const Transaction fetch = {
      .address = address,
      .bytes = min64(longest - address % longest, run->order.count * INSTRUCTION_BYTES - run->fetched),
      .data = run->code + run->fetched};
  run->fetched += fetch.bytes;
  return fetch;
}

Transaction transactions_next(TransactionRun *run) {
  if (run->fetched < run->order.count * INSTRUCTION_BYTES)
    return next_fetch(run);
  if (!run->program)
    schedule(run);
  while (run->done < run->events.count) {
    const Event *event = &run->events.items[run->done++];
    if (event->instruction == NEVER)
      return (Transaction){event->cycle, event->writes, run->origin + event->address, event->bytes,
                           run->machine->data.dram + event->address};
    checker_execute(run->checker, event->instruction);
  }
  if (run->checker)
    checker_finish(run->checker);
  run->checker = NULL;
  return (Transaction){.cycle = run->program->tally.cycles};
}
