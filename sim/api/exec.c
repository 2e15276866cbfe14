// `accelsim exec`: runs a VTA program that lies in a memory image.
#include "api/commands.h"
#include "api/tracing.h"
#include "api/views.h"
#include "report/program_report.h"
#include "rtlsim/tiled/clock.h"
#include "tiled/machine/encoding.h"
#include "tiled/machine/recorder.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

// Decimal, or hexadecimal after 0x. Returns -1 unless `ending` follows it.
static int64_t read_number(const char **text, char ending) {
  char *end = NULL;
  const bool hexadecimal = text_starts_with(*text, "0x") || text_starts_with(*text, "0X");
  const int64_t number = strtoll(*text, &end, hexadecimal ? 16 : 10);
  const bool well_formed = isdigit((unsigned char)**text) && *end == ending;
  *text = end + (well_formed && ending);
  return well_formed ? number : -1;
}

static StoredProgram *read_program(Job *job, const TiledCore *core, Bytes image) {
  const char *place = option_text(job, "instructions"), *rest = place;
  const int64_t address = read_number(&rest, ':'), count = address < 0 ? -1 : read_number(&rest, '\0');
  if (count < 1 || count > MAX_STORED_INSTRUCTIONS)
    fail("--instructions is '%s'; give their address in bytes and their number, from 1 to %d, as in 0x1000:53",
         place, MAX_STORED_INSTRUCTIONS);
  return stored_program_read(&job->arena, core, image.data, (int64_t)image.size, address, count);
}

// With room for the last beat, which may reach past the image.
static TiledData datapath_over(Job *job, const TiledCore *core, Bytes image) {
  uint8_t *dram = arena_alloc(&job->arena, 1, image.size + AXI_DATA_BYTES);
  memcpy(dram, image.data, image.size);
  return data_new(&job->arena, core, core->entries, dram, job_values_options(job).isa);
}

static const uint8_t *run_clocked(Job *job, StoredProgram *program, Bytes image) {
  TiledData data = datapath_over(job, program->core, image);
  const int64_t cycles = program->tally.cycles;
  Tracer *tracer = tracer_of_options(job, 1000 / program->core->board->clock_mhz, 1);
  if (option_given(job, "trace-last"))
    tracer_end_at(job, tracer, cycles - 1);
  const bool traced = true;
  TiledClock *clock =
      tiled_clock_new(&job->arena, (ClockSetup){&data, &job->progress, cycles, tracer, &traced});
  stored_program_run(&job->arena, program, tiled_clock_watcher(clock));
  tiled_clock_advance(clock, program->tally.cycles);
  tracing_end(job, tracer, program->tally.cycles);
  return data.dram;
}

typedef struct {
  Arena *arena;
  StoredProgram *program;
} Rerun;

static void run_again(void *context, RunWatcher *watcher) {
  const Rerun *rerun = context;
  stored_program_run(rerun->arena, rerun->program, watcher);
}

static void conclude(Job *job, const Views *views, StoredProgram *program, const ProgramReport *report) {
  const int64_t cycles = program->tally.cycles;
  if (program->deadlock)
    job_conclude(job, ACCELSIM_DEADLOCK, "deadlock at cycle %" PRId64 ": %s", cycles, program->deadlock);
  else if (program->spare_tokens)
    warn(&job->warnings, "%s: %" PRId64 " of its tokens are never taken, and stay for the next program",
         report->image, program->spare_tokens);
  job->json = program_report(&job->headline, report);
  if (option_given(job, "list"))
    program_listing(job->text, program);
  if (!views->timeline && !views->page)
    return;
  const Timeline *timeline = record_timeline(&job->arena, cycles, 1000 / program->core->board->clock_mhz,
                                             views_close_up(views, cycles, program->deadlock), run_again,
                                             &(Rerun){&job->arena, program});
  views_of_timeline(views, timeline,
                    json_pack("[[ii] [ii] [ii] [ii]]", -1, UNIT_LOAD, UNIT_LOAD, UNIT_COMPUTE, UNIT_COMPUTE,
                              UNIT_STORE, UNIT_STORE, -1));
}

void command_exec(Job *job) {
  const char *path = option_text(job, "dram");
  if (!path || !option_given(job, "instructions"))
    fail("exec needs a memory image and the place of its program: --dram FILE --instructions ADDRESS:COUNT");
  const bool clocked = job_is_clocked(job);
  tracing_check_options(job);
  TiledCore *core = core_of(&job->arena, tiled_board(&job->arena, job_setup(job, true)));
  encoding_require_room(core);
  const size_t outer = subject_begin("%s", path);
  const Bytes image = raw_file_read(&job->arena, path, MAX_FILE_BYTES);
  StoredProgram *program = read_program(job, core, image);
  subject_end(outer);
  FILE *after = option_result_file(job, "out-dram");
  const Views views = views_open(job);
  stored_program_run(&job->arena, program, NULL);
  TiledData data = datapath_over(job, core, image);
  Checker *checker = checker_new(&job->arena, program, &data, defined_new(&job->arena, core),
                                 (int64_t)image.size, &job->warnings, &job->progress);
  checker_execute_all(checker);
  const ProgramReport report = {path, clocked ? "rtlsim" : "cppsim", program, checker_finish(checker)};
  const uint8_t *dram = clocked ? run_clocked(job, program, image) : data.dram;
  if (after)
    fwrite(dram, 1, image.size, after);
  conclude(job, &views, program, &report);
}
