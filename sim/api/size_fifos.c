// The command size-fifos, which finds the least FIFO depths that keep the throughput.
#include "api/commands.h"
#include "api/design_files.h"
#include "api/goals.h"
#include "report/sizing_report.h"

void command_size_fifos(Job *job) {
  const SizingGoal goal = job_sizing_goal(job);
  const DesignFiles files = design_files_open(job);
  const Network *network = job_as_dataflow(job, job_model(job), false);
  const Setup setup = job_setup(job, false);
  const size_t outer = subject_begin("%s", job_model_name(job));
  const Sizing *sizing = size_fifos(&job->arena, network, setup, goal, &job->warnings, &job->progress);
  subject_end(outer);
  design_files_write(job, files, sizing->sized.design->network, sizing->sized.configured);
  job->json = sizing_report(&job->headline, &(SizingReport){job_model_name(job), sizing});
}
