// A study's threads and progress.
#include "sizing/study.h"

#include "base/trials.h"

void study_advance(const Study *study, double share) {
  *study->done += (1 - *study->done) * share; // Each step is a share of what is left, however many there are.
  progress_report(study->progress, "sizing", 0, 1);
}

typedef struct {
  const Study *study;
  StudyTask *task;
  void *context;
} Tasks;

static void *run_task(void *context, int64_t index, Arena *arena, const Progress *progress) {
  const Tasks *tasks = context;
  Study own = *tasks->study;
  own.arena = arena;
  own.run = arena_child(arena);
  own.progress = progress;
  tasks->task(&own, (int)index, tasks->context);
  return NULL;
}

void study_run(const Study *study, int count, StudyTask *task, void *context) {
  const Trials trials = {count, study->threads, "sizing", run_task, NULL, &(Tasks){study, task, context}};
  if (!trials_run(study->arena, &trials, study->progress))
    fail_as(ERROR_CANCELLED, "interrupted; no result was written");
}
