// The command config, which shows what follows from a board file, or compares two.
#include "api/commands.h"
#include "formats/board_file.h"
#include "report/board_report.h"
#include "report/json_values.h"

typedef struct {
  const Board *board;
  bool compared;
  const char *difference;
} Result;

static json_t *make_report(Arena *arena, const void *context) {
  const Result *result = context;
  json_t *report = board_report_json(result->board);
  if (result->compared)
    json_object_update_new(report, json_pack("{sb so}", "same", !result->difference, "difference",
                                             json_name(arena, result->difference)));
  return report;
}

void command_config(Job *job) {
  const Texts files = option_texts(job, NULL);
  const char *other = option_text(job, "same-as");
  if (files.count == 2 && !other)
    other = files.items[1];
  else if (files.count != 1)
    fail("config needs one board file, such as pynq.json, or two to compare");
  Result *result = NEW(&job->arena, Result);
  result->board = board_file_read(&job->arena, files.items[0], &job->warnings);
  board_warn_of_micro_op(result->board, &job->warnings);
  job->json = (LazyJson){make_report, result};
  if (other) {
    result->compared = true;
    result->difference =
        board_first_difference(&job->arena, result->board, board_file_read(&job->arena, other, &job->warnings));
    if (result->difference)
      job_conclude(job, ACCELSIM_CHECK_FAILED, "the configurations differ: %s", result->difference);
    fputs(result->difference ? "different\n" : "same\n", job->text);
  } else if (option_given(job, "defines")) {
    board_report_defines(&job->arena, job->text, result->board);
  } else {
    board_report_text(job->text, result->board);
  }
}
