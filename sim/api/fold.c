// The command fold, which chooses PE and SIMD for a frame rate or a budget.
#include "api/commands.h"
#include "api/design_files.h"
#include "api/goals.h"
#include "report/fold_report.h"

void command_fold(Job *job) {
  const DesignFiles files = design_files_open(job);
  const Network *units = job_units_to_fold(job, job_model(job), false);
  const FoldingGoal goal = job_folding_goal(job, units, option_given(job, "board"));
  const size_t outer = subject_begin("%s", job_model_name(job));
  const FoldingResult result = folding_search(&job->arena, units, goal, &job->progress);
  if (result.verdict != FOLDING_FOUND)
    fail("%s", fold_shortfall(&job->arena, &result));
  warn_of_folding(job, &result.folded);
  if (result.folded.victim)
    fault(&job->warnings, result.folded.victim->name, result.folded.hazard->kind, "with this folding %s; %s",
          result.folded.hazard->cause, result.folded.hazard->advice);
  subject_end(outer);
  design_files_write(job, files, result.folded.network,
                     network_without_fifos(&job->arena, result.folded.network));
  job->json = fold_report(&job->headline, &(FoldReport){job_model_name(job), result.folded});
}
