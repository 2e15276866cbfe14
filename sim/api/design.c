// The command design: it folds, sizes the FIFOs, checks the values and runs the result, and so goes from a
// model to a design that fits a board.
#include "api/commands.h"
#include "api/design_files.h"
#include "api/goals.h"
#include "api/traffic.h"
#include "api/views.h"
#include "base/input_guard.h"
#include "net/operation.h"
#include "report/dataflow_report.h"
#include "report/design_report.h"

// Without --input or --frames, the values are checked on as many frames as take this many operations.
enum { CHECK_WORK = 1 << 29, MOST_CHECKED_FRAMES = 64 };

// The files of --out. All are NULL without it.
typedef struct {
  const char *folding_path;
  FILE *folding, *page, *summary;
} Folder;

static Folder folder_open(Job *job) {
  const char *path = option_text(job, "out");
  if (!path)
    return (Folder){0};
  const char *prefix = arena_printf(&job->arena, "%s%s", path, text_ends_with(path, "/") ? "" : "/");
  Folder folder = {.folding_path = arena_printf(&job->arena, "%sfolding.json", prefix)};
  outputs_create_folder(&job->outputs, path);
  input_guard_allow_update(folder.folding_path, option_text(job, "folding"));
  folder.folding = outputs_create(&job->outputs, folder.folding_path);
  folder.page = outputs_create(&job->outputs, arena_printf(&job->arena, "%sreport.html", prefix));
  folder.summary = outputs_create(&job->outputs, arena_printf(&job->arena, "%ssummary.txt", prefix));
  return folder;
}

static int64_t frames_to_draw(const Network *network) {
  int64_t work = 1;
  for (int i = 0; i < network->layers.count; i++)
    work += min64(layer_work(network->layers.items[i]), CHECK_WORK);
  return clamp64(CHECK_WORK / work, 1, MOST_CHECKED_FRAMES);
}

static void check_values(Job *job, const Network *design, DesignReport *report) {
  report->why_unchecked = report->found.folding.folded.regrouped.count
                              ? "the folding changes the order of the design's input or output"
                              : design->why_no_values;
  if (report->why_unchecked)
    return;
  Network *model = job_model_as_trained(job);
  if (model->is_graph) // Its units round as the part has them do.
    model = job_as_dataflow(job, model, false);
  network_require_computable(model);
  ValuesOptions options = job_values_options(job);
  const Flow flow = flow_open(job, design);
  options.frames =
      option_given(job, "input") || option_given(job, "frames") ? flow.frames : frames_to_draw(design);
  job_note_drawn(job, design);
  report->drawn = job_drawn_text(job);
  report->values = model_check(&job->arena, design, model, flow.traffic, options);
  const RunContext context = job_context(job);
  warn_of_wraps(&context, report->values.wrapped);
}

// How to build the design, if nothing else is wrong with it.
static const char *build_step(Job *job, const DesignReport *report, const char *folding_file) {
  const Accelerator *accelerator = report->run.accelerator;
  const Network *model = accelerator->model;
  const Layer *renamed =
      folding_file && model->is_graph && !model->is_derived
          ? design_files_renamed(&job->arena, dataflow_lower(&job->arena, model), accelerator->network)
          : NULL;
  if (renamed && option_given(job, "out-model"))
    return arena_printf(&job->arena, "give FINN's builder %s, and no folding file",
                        option_text(job, "out-model"));
  if (renamed)
    fault(&job->warnings, renamed->name, "renamed-node",
          "FINN's builder will rename it, and so misapply the folding file; add --out-model, and build from "
          "that graph");
  return design_build_step(&job->arena, report, folding_file);
}

static void conclude(Job *job, DesignReport *report, const char *folding_file) {
  Arena *arena = &job->arena;
  const char *shortfall = design_shortfall(arena, report);
  if (report->run.deadlocked)
    job_conclude(job, ACCELSIM_DEADLOCK, "%s", deadlock_message(arena, report->run.summary, 1));
  if (report->values.mismatch)
    job_conclude(job, ACCELSIM_CHECK_FAILED, "the design's values are not the model's: %s; do not build it",
                 report->values.mismatch);
  if (shortfall)
    job_conclude(job, ACCELSIM_CHECK_FAILED, "%s", shortfall);
  const char *step = build_step(job, report, folding_file);
  job_conclude_with_faults(job);
  report->next_step = job->status == ACCELSIM_DONE ? step : job->message;
}

static void write_reports(Job *job, const Folder *folder, const DesignReport *report) {
  job->json = design_report(&job->headline, report);
  views_of_run(&(Views){job, .page = folder->page, .folding = folder->folding_path}, &report->run);
  if (!folder->summary)
    return;
  const Headline summary = headline_new(&job->arena, folder->summary);
  design_report(&summary, report);
  for (int i = 0; i < job->warnings.faults.count; i++)
    headline_add(&summary, LINE_FAILED, "Fault", "%s", fault_line(&job->arena, &job->warnings.faults.items[i]));
  for (int i = 0; i < job->warnings.lines.count; i++)
    headline_add(&summary, LINE_PLAIN, "Warning", "%s", job->warnings.lines.items[i]);
}

void command_design(Job *job) {
  if (!option_given(job, "board") && !option_given(job, "fpga-part"))
    fail("design needs a --board, such as Pynq-Z2, or an --fpga-part");
  const DesignFiles files = design_files_open(job);
  const Folder folder = folder_open(job);
  Accelerator *accelerator = NEW(&job->arena, Accelerator);
  *accelerator =
      (Accelerator){job->machine = &dataflow_machine, job_model(job), .setup = job_setup(job, false)};
  const Network *units = network_without_fifos(&job->arena, job_units_to_fold(job, accelerator->model, true));
  DesignReport *report = NEW(&job->arena, DesignReport);
  report->goal = job_folding_goal(job, units, true);

  const RunContext context = job_context(job);
  const size_t outer = subject_begin("%s", job_model_name(job));
  report->found = search_with_fifos(&job->arena, units, accelerator->setup, report->goal, job_sizing_goal(job),
                                    &job->warnings, &job->progress);
  warn_of_folding(job, &report->found.folding.folded);
  const SizedNetwork *sized = &report->found.sizing->sized;
  accelerator->network = network_copy(&job->arena, sized->design->network);
  report->run = accelerator_measure(&context, accelerator, 1, true);
  subject_end(outer);
  check_values(job, accelerator->network, report);

  design_files_write(job, files, accelerator->network, sized->configured);
  design_files_write(job, (DesignFiles){.config = folder.folding}, accelerator->network, sized->configured);
  conclude(job, report, folder.folding ? folder.folding_path : option_text(job, "out-config"));
  write_reports(job, &folder, report);
}
