#include "report/program_report.h"

#include "report/json_values.h"
#include "report/text_values.h"
#include "report/tiled_report.h"
#include "tiled/machine/encoding.h"

#include <inttypes.h>

// What each module did, by activity, as the timeline counts it.
typedef struct {
  int64_t instructions[UNITS], blocked[UNITS], busy[UNITS];
  int64_t products; // Steps of the array.
} Totals;

static Totals totals_of(const StoredProgram *program) {
  Totals totals = {0};
  int64_t free_from[UNITS] = {0};
  for (int i = 0; i < program->count; i++) {
    const Instruction *instruction = &program->instructions[i];
    const Course *course = &program->courses[i];
    const TiledUnit unit = instruction_unit(instruction);
    totals.instructions[unit]++;
    if (course->end == NEVER)
      continue;
    const int64_t start = min64(course->start, program->tally.cycles);
    totals.blocked[unit] += course->waited == WAIT_NEXT ? start - free_from[unit] : 0;
    free_from[unit] = min64(course->end + 1, program->tally.cycles);
    totals.busy[unit] += free_from[unit] - start;
    if (instruction->opcode == OPCODE_GEMM && !instruction->loops.clears)
      totals.products += loops_steps(&instruction->loops);
  }
  return totals;
}

static InstructionText wait_text(const Course *course) {
  InstructionText wait = {""};
  if (course->start == NEVER)
    snprintf(wait.text, sizeof wait.text, "for ever");
  else if (course->waited >= WAIT_PREVIOUS)
    snprintf(wait.text, sizeof wait.text, "token of %" PRId64, course->givers[course->waited - WAIT_PREVIOUS]);
  else
    snprintf(wait.text, sizeof wait.text, course->waited == WAIT_FETCH ? "fetch" : "its module");
  return wait;
}

static json_t *cycle_json(int64_t cycle) { return json_count_if(cycle != NEVER, cycle); }

static json_t *instruction_json(const Instruction *instruction, const Course *course) {
  return json_pack("{ss ss ss so so so ss}", "module", unit_name(instruction_unit(instruction)), "text",
                   instruction_text(instruction).text, "tokens", tokens_text(instruction).text, "dispatch",
                   cycle_json(course->dispatch), "start", cycle_json(course->start), "end",
                   cycle_json(course->end), "waited_for", wait_text(course).text);
}

static json_t *modules_json(const ProgramReport *report, const Totals *totals) {
  static const TiledUnit writers[SRAM_KINDS] = {UNIT_LOAD, UNIT_LOAD, UNIT_COMPUTE, UNIT_COMPUTE, UNIT_COMPUTE};
  const StoredProgram *program = report->program;
  json_t *nodes = json_array();
  for (TiledUnit unit = 0; unit < UNITS; unit++) {
    json_t *srams = json_object();
    for (SramKind buffer = 0; buffer < SRAM_KINDS; buffer++)
      if (writers[buffer] == unit)
        json_object_set_new(
            srams, sram_name(buffer),
            json_integer(report->use.entries_written[buffer] * program->core->entry_bytes[buffer]));
    const int64_t busy = totals->busy[unit], blocked = totals->blocked[unit];
    json_array_append_new(nodes, json_pack("{ss ss ss sI sI sI sI sI sI so}", "name", unit_name(unit), "op",
                                           "module", "runs_on", unit == UNIT_COMPUTE ? "array" : "bus",
                                           "instructions", totals->instructions[unit], "expected_cycles",
                                           unit == UNIT_COMPUTE ? program->tally.summing : 0, "cycles", busy,
                                           "busy", busy, "starved", program->tally.cycles - busy - blocked,
                                           "blocked", blocked, "sram_bytes", srams));
  }
  return nodes;
}

static json_t *report_json(Arena *arena, const void *result) {
  const ProgramReport *report = result;
  const StoredProgram *program = report->program;
  const Tally *tally = &program->tally;
  const Totals totals = totals_of(program);
  json_t *instructions = json_array();
  for (int i = 0; i < program->count; i++)
    json_array_append_new(instructions, instruction_json(&program->instructions[i], &program->courses[i]));
  const JsonMember members[] = {
      {"model", json_name(arena, report->image)},
      {"arch", json_string("tiled")},
      {"mode", json_string(report->mode)},
      {"clock_ns", json_number(1000 / program->core->board->clock_mhz)},
      {"cycles", json_integer(tally->cycles)},
      {"expected_cycles", json_integer(tally->summing)},
      {"pe_utilisation", json_real((double)totals.products / (double)tally->cycles)},
      {"limited_by", json_string(tally_limit(tally))},
      {"dram_read_bytes", json_integer(tally->bytes[0])},
      {"dram_write_bytes", json_integer(tally->bytes[1])},
      {"deadlock", program->deadlock ? json_pack("{sI ss}", "cycle", tally->cycles, "cause", program->deadlock)
                                     : json_null()},
      {"board", tiled_board_json(arena, program->core->board)},
      {"nodes", modules_json(report, &totals)},
      {"instructions", instructions}};
  return json_members(members, COUNT_OF(members));
}

LazyJson program_report(const Headline *headline, const ProgramReport *report) {
  FILE *stream = headline->stream;
  const StoredProgram *program = report->program;
  const Tally *tally = &program->tally;
  const Totals totals = totals_of(program);
  const double cycles = (double)tally->cycles, mhz = program->core->board->clock_mhz;
  headline_add(headline, LINE_PLAIN, "Program", "%s: %s instruction%s at byte %" PRId64, report->image,
               figure_count(program->count).text, plural(program->count), program->address);
  add_tiled_board(headline, program->core->board);
  headline_add(headline, LINE_KEY, "Cycles", "%s in %s%s: %s ms at %s MHz", figure_count(tally->cycles).text,
               report->mode, program->deadlock ? ", until the deadlock" : "",
               figure_number(cycles / mhz / 1000).text, figure_number(mhz).text);
  headline_add(headline, LINE_KEY, "Utilisation", "PEs %s; it reads %s of DRAM and writes %s",
               figure_share((double)totals.products / cycles).text, figure_bytes(tally->bytes[0]).text,
               figure_bytes(tally->bytes[1]).text);
  fprintf(stream, "\n%-8s %13s %8s %8s\n", "Module", "instructions", "busy", "blocked");
  for (TiledUnit unit = 0; unit < UNITS; unit++)
    fprintf(stream, "%-8s %13s %8s %8s\n", unit_name(unit), figure_count(totals.instructions[unit]).text,
            figure_share((double)totals.busy[unit] / cycles).text,
            figure_share((double)totals.blocked[unit] / cycles).text);
  return (LazyJson){report_json, arena_copy(headline->arena, report, sizeof *report)};
}

static Figure cycle_text(int64_t cycle) { return cycle == NEVER ? (Figure){"-"} : figure_count(cycle); }

void program_listing(FILE *stream, const StoredProgram *program) {
  fprintf(stream, "\n%6s %10s %10s %10s  %-15s %s\n", "Number", "dispatch", "start", "end", "waited for",
          "instruction");
  for (int i = 0; i < program->count; i++) {
    const Instruction *instruction = &program->instructions[i];
    const Course *course = &program->courses[i];
    fprintf(stream, "%6d %10s %10s %10s  %-15s %s%s%s\n", i, cycle_text(course->dispatch).text,
            cycle_text(course->start).text, cycle_text(course->end).text, wait_text(course).text,
            instruction_text(instruction).text, instruction->tokens ? "; " : "", tokens_text(instruction).text);
  }
}
