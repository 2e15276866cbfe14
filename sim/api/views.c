#include "api/views.h"

#include "api/tracing.h"
#include "formats/json.h"
#include "report/page/run_page.h"
#include "report/text_values.h"
#include "report/timeline_trace.h"

#include <inttypes.h>

Views views_open(Job *job) {
  Views views = {job, .timeline = option_result_file(job, "timeline"), .page = option_result_file(job, "html")};
  tracing_cycles(job, &views.window.first, &views.window.last);
  const char *folder = option_text(job, "finn-reports");
  if (folder)
    outputs_create_folder(&job->outputs, folder);
  for (int i = 0; folder && i < FINN_REPORTS; i++)
    views.finn[i] =
        outputs_create(&job->outputs, arena_printf(&job->arena, "%s/%s", folder, finn_reports[i].file));
  return views;
}

// The cycles that the user chose, or else those around the first wrong value, a deadlock or the start.
const CloseUp *views_close_up(const Views *views, int64_t cycles, bool deadlocked) {
  Job *job = views->job;
  const json_t *wrong = json_object_get(job->mismatch, "cycle");
  CloseUp close_up = {json_is_integer(wrong) ? json_integer_value(wrong) : deadlocked ? cycles : 0, -1};
  if (option_given(job, "trace-cycles"))
    close_up = views->window;
  if (views->page && option_given(job, "trace-cycles") && close_up.first >= cycles)
    warn(&job->warnings, "%s: none of the run's %" PRId64 " cycles is among those of --trace-cycles",
         option_text(job, "html"), cycles);
  return views->page ? arena_copy(&job->arena, &close_up, sizeof close_up) : NULL;
}

// The job's options as a command that runs the same and saves nothing. NULL if some input is not in a file.
static const char *command_of_run(const Views *views) {
  Job *job = views->job;
  static const char left_out[] =
      "output dump handshakes timeline html finn-reports json out-dram list mode tolerance";
  Arena *arena = &job->arena;
  const char *verb = option_given(job, "dram") ? "exec" : "run",
             *command = arena_printf(arena, "accelsim %s", verb);
  for (const Given *given = job->given.items; given < job->given.items + job->given.count; given++) {
    const char *name = given->option->name;
    if (!accelsim_command_takes(verb, given->option) || text_starts_with(name, "trace") ||
        text_is_among(name, left_out))
      continue;
    if (given->array || memory_file(given->value, false))
      return NULL;
    command = given->option->value
                  ? arena_printf(arena, "%s --%s=%s", command, name, shell_word(arena, given->value))
                  : arena_printf(arena, "%s --%s", command, name);
  }
  return views->folding ? arena_printf(arena, "%s --folding=%s", command, shell_word(arena, views->folding))
                        : command;
}

void views_of_timeline(const Views *views, const Timeline *timeline, json_t *edges) {
  Job *job = views->job;
  Arena *arena = &job->arena;
  json_owned(arena, edges);
  if (views->page)
    run_page_write(arena, views->page,
                   (RunPage){job_report(job), edges, &job->headline, timeline,
                             job->status == ACCELSIM_CHECK_FAILED ? job->message : NULL,
                             command_of_run(views)});
  if (!views->timeline)
    return;
  timeline_trace_write(arena, views->timeline, timeline);
  const char *omissions = timeline_omissions(arena, timeline);
  if (omissions)
    warn(&job->warnings, "%s: to stay small, the timeline %s; --trace has every cycle",
         option_text(job, "timeline"), omissions);
}

void views_of_run(const Views *views, const RunResult *result) {
  const RunContext context = job_context(views->job);
  const Accelerator *accelerator = result->accelerator;
  for (int i = 0; i < FINN_REPORTS && views->finn[i]; i++)
    json_dumpf(json_owned(context.arena, finn_reports[i].make(context.arena, result->summary)), views->finn[i],
               JSON_INDENT(2) | JSON_REAL_PRECISION(15));
  if (views->timeline || views->page) {
    const Timeline *timeline = accelerator->machine->timeline(
        &context, result, views_close_up(views, result->cycles, result->deadlocked));
    views_of_timeline(views, timeline,
                      accelerator->design ? design_edges(accelerator->design)
                                          : network_edges(accelerator->network));
  }
}
