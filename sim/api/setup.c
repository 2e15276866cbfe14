#include "api/setup.h"

#include "formats/board_file.h"
#include "units/fit.h"

#include <string.h>

enum { LONGEST_PATTERN = 1 << 20 };
static const double SHORTEST_CLOCK_NS = 0.01, LONGEST_CLOCK_NS = 1e6;

const char *job_board_name(const Job *job) { return option_text_or(job, "config", "pynq.json"); }

static const char *stall_pattern(const Job *job, const char *name, bool needs_board) {
  const char *pattern = option_text_or(job, name, "1");
  if (pattern[strspn(pattern, "01")] || !strchr(pattern, '1') || strlen(pattern) > LONGEST_PATTERN)
    fail("--%s must be up to %d digits 0 and 1, with at least one 1", name, LONGEST_PATTERN);
  if (strchr(pattern, '0') && needs_board)
    fail("--%s stalls an ideal stream, but here a board's bus sets the pace; leave it out", name);
  if (strchr(pattern, '0') && option_given(job, "config"))
    fail("--%s stalls an ideal stream, but with --config the board's bus sets the pace; leave one out", name);
  return pattern;
}

static const char *named_part(const Job *job) {
  if (option_given(job, "board") && option_given(job, "fpga-part"))
    fail("--board and --fpga-part both name the part; leave one out");
  return option_given(job, "board") ? finn_board_part(option_text(job, "board"))
                                    : option_text(job, "fpga-part");
}

SetupOptions job_setup_options(Job *job, bool needs_board) {
  const char *part = named_part(job);
  if (part && *part != 'x')
    warn(&job->warnings,
         "--fpga-part %s is not a part as Vivado spells it, such as xcvc1902-vsva2197-2MP-e-S, so it "
         "is taken to have DSP48 slices",
         part);
  return (SetupOptions){part, option_number(job, "clock-ns", SHORTEST_CLOCK_NS, LONGEST_CLOCK_NS, 0),
                        stall_pattern(job, "source-valid", needs_board),
                        stall_pattern(job, "sink-ready", needs_board)};
}

Setup job_setup(Job *job, bool needs_board) {
  const Board *board = NULL;
  if (needs_board || option_given(job, "config")) {
    board = board_file_read(&job->arena, job_board_name(job), &job->warnings);
    board_require_usable(board);
  }
  return setup_on(board, job_setup_options(job, needs_board));
}

const char *job_value_option(const Job *job) {
  return option_first_given(job, (const char *[]){"input", "output", "expect", "dump", NULL});
}

int job_threads(const Job *job) { return (int)option_integer(job, "threads", 1, 1024, 0); }

bool job_is_clocked(const Job *job) {
  const bool traces = option_given(job, "trace"),
             clocked = option_choice(job, "mode", "cppsim, rtlsim", traces);
  if (traces && !clocked)
    fail("cppsim has no wires to trace; use --mode rtlsim with --trace");
  return clocked;
}

ValuesOptions job_values_options(Job *job) {
  return (ValuesOptions){
      .threads = job_threads(job),
      .isa = (Isa)min64(isa_best(), option_choice(job, "isa", "plain, avx2, avx512", ISA_AVX512)),
      .progress = &job->progress};
}
