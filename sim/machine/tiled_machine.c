// The tiled machine behind the common interface: one array of multipliers, which does one layer after another.
#include "cppsim/layer_kernel.h"
#include "machine/machine.h"
#include "rtlsim/tiled/machine.h"
#include "tiled/activity.h"
#include "tiled/result_beat.h"

#include <inttypes.h>

const Board *tiled_board(Arena *arena, Setup setup) {
  Board *board = NEW(arena, Board);
  *board = board_for_tiled(setup.board);
  if (setup.target.clock_ns != 1000 / board->clock_mhz)
    board->clock_mhz = 1000 / setup.target.clock_ns;
  return board;
}

static void lower(const RunContext *context, Accelerator *accelerator) {
  accelerator->setup.board = tiled_board(context->arena, accelerator->setup);
  accelerator->network = tiled_lower(context->arena, accelerator->model, accelerator->setup.board);
}

static void build(const RunContext *context, Accelerator *accelerator, int64_t frames) {
  const Board *board = accelerator->setup.board;
  accelerator->setup.target.frames = frames;
  board_warn_of_micro_op(board, context->warnings);
  const Plan *plan = accelerator->plan =
      plan_new(context->arena, accelerator->network, board, frames, context->progress);
  for (int i = 0; i < plan->network->layers.count; i++)
    if (plan->layers[i].reason && layer_is_product(plan->layers[i].layer))
      warn(context->warnings, "layer %s runs on the host, since %s", plan->layers[i].layer->name,
           plan->layers[i].reason);
}

static RunResult result_of(const RunContext *context, const Accelerator *accelerator, const char *mode,
                           const Plan *plan) {
  return (RunResult){accelerator, context->model_name, mode, plan->cycles, .finished_frames = plan->frames,
                     .plan = plan};
}

// The tiler has timed each layer in choosing its tiles.
static RunResult time_plan(const RunContext *context, const Accelerator *accelerator, bool record_beats) {
  (void)record_beats;
  return result_of(context, accelerator, "cppsim", accelerator->plan);
}

void host_frame(Arena *scratch, Call *call) {
  const LayerKernel kernel = layer_kernel(scratch, call->layer, ISA_PLAIN);
  call->scratch = arena_alloc(scratch, 1, kernel.scratch_bytes);
  kernel.run(&kernel, call, 1);
}

static RunResult step(const RunContext *context, const Accelerator *accelerator, StepOptions options) {
  const TiledResult run =
      tiled_rtlsim_run(context->arena, accelerator->plan, options.traffic,
                       (TiledOptions){host_frame, options.tracer, context->progress, options.isa});
  RunResult result = result_of(context, accelerator, "rtlsim", run.plan);
  result.wrapped = run.wrapped;
  return result;
}

static void summarise_run(const RunContext *context, RunResult *result, bool open_ended) {
  (void)open_ended;
  const Plan *plan = result->plan;
  const Board *board = plan->board;
  const bool clocked = plan->cycles > 0; // Otherwise the host does all.
  result->expected_cycles = plan->batch.summing;
  result->first_output_cycle = result->latency_cycles = clocked ? plan_frame_end(plan, 0) : -1;
  result->interval_cycles = clocked ? (double)plan->batch.cycles / (double)board->batch : -1;
  result->runtime_ms = plan_runtime_ms(plan);
  result->frames_per_second = clocked ? 1000 * (double)plan->frames / result->runtime_ms : -1;
  result->pe_utilisation = plan_utilisation(plan, plan_macs(plan), &plan->batch);
  result->bottleneck = clocked ? plan_slowest(plan)->layer->name : NULL;
  result->limited_by = clocked ? plan_limit(plan) : NULL;
  result->multipliers = board_multipliers(board);
  for (SramKind kind = 0; kind < SRAM_KINDS; kind++)
    result->sram_bytes += board->sram[kind].bytes;
  result->energy = plan_energy(context->arena, plan);
  result->on_chip_bytes = result->sram_bytes;
  result->dram_bytes = (plan->batch.bytes[0] + plan->batch.bytes[1]) / board->batch;
  for (int i = 0; i < plan->network->layers.count; i++)
    if (plan->layers[i].place == PLACE_HOST)
      APPEND(context->arena, result->host_nodes, plan->layers[i].layer->name);
}

static int64_t frame_end(const RunResult *result, int64_t frame) { return plan_frame_end(result->plan, frame); }

static const char *cycle_difference(Arena *arena, const RunResult *a, const RunResult *b) {
  for (int i = 0; i < a->plan->network->layers.count; i++) {
    const PlannedLayer *first = &a->plan->layers[i], *second = &b->plan->layers[i];
    if (first->tally.cycles != second->tally.cycles)
      return arena_printf(arena, "layer %s takes %" PRId64 " cycles, then %" PRId64, first->layer->name,
                          first->tally.cycles, second->tally.cycles);
  }
  return a->cycles == b->cycles
             ? NULL
             : arena_printf(arena, "the run takes %" PRId64 " cycles, then %" PRId64, a->cycles, b->cycles);
}

static Location locate(const RunContext *context, const Accelerator *accelerator, Element element) {
  const Plan *plan = accelerator->plan;
  const ResultBeat beat = result_beat(context->arena, plan, element.tensor, element.frame, element.index);
  if (beat.cycle == NEVER)
    return (Location){-1, plan->layers[element.layer].place == PLACE_HOST ? "the host computes it"
                                                                          : "the machine does not store it"};
  return (Location){beat.cycle,
                    arena_printf(context->arena,
                                 "byte %" PRId64 " of its write beat %" PRId64 ", in cycle %" PRId64, beat.byte,
                                 beat.number, beat.cycle)};
}

static const Timeline *timeline(const RunContext *context, const RunResult *result, const CloseUp *close_up) {
  return plan_timeline(context->arena, result->accelerator->plan, close_up, context->progress);
}

const MachineType tiled_machine = {"tiled",          false,  lower,         build,
                                   time_plan,        step,   summarise_run, frame_end,
                                   cycle_difference, locate, timeline};
