// The command versus, which times one model on both machines, on one board.
#include "api/commands.h"
#include "api/model.h"
#include "report/dataflow_report.h"
#include "report/text_values.h"
#include "report/versus_report.h"

typedef struct {
  RunContext context;
  Accelerator accelerator;
  RunResult result;
} Entry;

// Units that take turns on the bus seldom repeat themselves, so each of their bursts has to be stepped.
static void refuse_endless_streaming(Arena *arena, const Accelerator *accelerator) {
  enum { MOST_BYTES = 1 << 27 };
  Setup setup = accelerator->setup;
  setup.target.frames = 1;
  const MemoryPlan *plan = design_build_quietly(arena, accelerator->network, setup)->memory;
  int64_t bytes = 0;
  for (const Channel *channel = plan->channels; channel < plan->channels + plan->count; channel++)
    if (channel->role == CHANNEL_STREAMED_WEIGHTS)
      bytes += channel_frame_bytes(channel);
  if (bytes > MOST_BYTES)
    fail_unsupported("it would stream %s of weights in each frame, for at least %s cycles, and versus times up "
                     "to %s; give the board a larger LOG_WGT_BUFF_SIZE, or use fold, which needs no bus",
                     figure_bytes(bytes).text,
                     figure_count((int64_t)((double)bytes / axi_port_bandwidth(&setup.board->bus))).text,
                     figure_bytes(MOST_BYTES).text);
}

// The fewest frames that fill the machine.
static void measure(void *context) {
  Entry *entry = context;
  Accelerator *accelerator = &entry->accelerator;
  const int64_t frames = accelerator->machine->has_streams ? 1 : accelerator->setup.board->batch;
  accelerator_on_equal_terms(&entry->context, accelerator,
                             !is_folded_by_user(accelerator->model, accelerator->elaboration.folding));
  accelerator->machine->lower(&entry->context, accelerator);
  if (accelerator->machine->has_streams)
    refuse_endless_streaming(entry->context.arena, accelerator);
  entry->result = accelerator_measure(&entry->context, accelerator, frames, true);
}

static Rival enter(Job *job, Accelerator accelerator) {
  Arena *arena = &job->arena;
  Entry *entry = NEW(arena, Entry);
  *entry = (Entry){job_context(job), .accelerator = accelerator};
  const Warnings before = job->warnings;
  Error error;
  if (!attempt_legal(measure, entry, &error)) {
    job->warnings = before;
    return (Rival){.refusal = arena_printf(arena, "%s", error.message)};
  }
  if (entry->result.deadlocked)
    job_conclude(job, ACCELSIM_DEADLOCK, "%s", deadlock_message(arena, entry->result.summary, INT32_MAX));
  return (Rival){.result = &entry->result};
}

void command_versus(Job *job) {
  Accelerator accelerator = {.model = job_model(job)};
  accelerator.setup = job_setup(job, true);
  accelerator.elaboration = job_elaboration(job);
  if (accelerator.elaboration.folding) // A mistake in it is the user's, and no refusal by the machine.
    job_as_dataflow(job, accelerator.model, false);
  VersusReport report = {job_model_name(job), .board = tiled_board(&job->arena, accelerator.setup)};
  for (int i = 0; i < MACHINES; i++) {
    accelerator.machine = machines[i];
    report.rivals[i] = enter(job, accelerator);
  }
  if (!report.rivals[0].result && !report.rivals[1].result)
    fail_unsupported("%s: neither machine can run it. %s: %s. %s: %s", report.model, machines[0]->name,
                     report.rivals[0].refusal, machines[1]->name, report.rivals[1].refusal);
  job->json = versus_report(&job->headline, &report);
}
