#include "rtlsim/tiled/machine.h"

#include "rtlsim/tiled/clock.h"
#include "tiled/dram_layout.h"

typedef struct {
  Plan *counted;
  TiledOptions options;
  HostValues host;
  uint8_t *dram;
  TaskProgram *program;
  TiledData data;
  TiledClock *clock;
  // For the waveform, by layer: whether it is shown, and whether it runs now.
  bool *chosen, *running;
  bool traced;
} ClockedRun;

static Tally run_task(Arena *scratch, ClockedRun *run, const Task *task) {
  for (const TaskImage *image = task->images; image < task->images + task->image_count; image++)
    if (image_comes_from_host(image))
      dram_write_image(scratch, task, image, host_values_get(&run->host, image->view.tensor), run->host.frames,
                       run->dram);
  if (task->computed_weights)
    dram_write_constants(scratch, task, host_values_get(&run->host, task->computed_weights), run->dram);
  Allotment allotment = task_allotment(task);
  allotment.entries[SRAM_MICRO_OP] =
      min64(task->core->entries[SRAM_MICRO_OP], task->micro_ops.bytes / task->core->entry_bytes[SRAM_MICRO_OP]);
  run->data = data_new(scratch, task->core, allotment.entries, run->dram, run->options.isa);
  const Launch launch = {.watcher = tiled_clock_watcher(run->clock), .cycle = run->counted->cycles};
  const Tally tally = task_run(run->program, task, launch).tally;
  run->counted->cycles += tally.cycles;
  tiled_clock_advance(run->clock, run->counted->cycles);
  if (task->result.view.tensor)
    dram_read_result(scratch, task, run->dram, run->host.frames,
                     host_values_set(&run->host, task->result.view.tensor));
  return tally;
}

static void run_batch(Arena *scratch, ClockedRun *run, bool *wrapped) {
  Plan *plan = run->counted;
  plan->batch = (Tally){0};
  for (int layer = 0; layer < plan->network->layers.count; layer++) {
    PlannedLayer *planned = &plan->layers[layer];
    planned->tally = (Tally){0};
    memset(planned->cycles_for, 0, sizeof planned->cycles_for);
    if (planned->place == PLACE_HOST) // Even if nothing needs it, since it may find fault with the input.
      host_values_get(&run->host, layer_output(planned->layer));
    run->traced = run->chosen[layer];
    run->running[layer] = true;
    for (const Task *task = planned->tasks.items; task < planned->tasks.items + planned->tasks.count; task++) {
      const Tally tally = run_task(scratch, run, task);
      planned_add(planned, task, &tally);
      wrapped[layer] |= run->data.wrapped;
      arena_release(scratch);
    }
    run->running[layer] = false;
    tally_add(&plan->batch, &planned->tally);
  }
}

// All layers share the hardware, so a pattern that matches layers chooses their cycles. The tracer that this
// returns has the other patterns, which choose scopes.
static Tracer *choose_layers(Arena *arena, ClockedRun *run, const Plan *plan) {
  Tracer *given = run->options.tracer, *tracer = NEW(arena, Tracer);
  *tracer = (Tracer){.vcd = given->vcd, .first = given->first, .last = given->last};
  if (given->frame >= 0) {
    tracer->last = plan_frame_end(plan, given->frame);
    tracer->first = tracer->last + 1 - plan->batch.cycles;
  }
  bool any = false;
  for (int i = 0; i < plan->network->layers.count; i++)
    any |= run->chosen[i] = plan->layers[i].tasks.count && tracer_matches(given, plan->layers[i].layer->name);
  for (int i = 0; i < given->patterns.count; i++)
    if (!given->patterns.items[i].used)
      APPEND(arena, tracer->patterns, given->patterns.items[i]);
  for (int i = 0; !any && i < plan->network->layers.count; i++)
    run->chosen[i] = plan->layers[i].tasks.count;
  return tracer;
}

static void start_clock(Arena *arena, ClockedRun *run, const Plan *plan) {
  run->data.core = core_of(arena, plan->board);
  Tracer *tracer = run->options.tracer ? choose_layers(arena, run, plan) : NULL;
  run->clock = tiled_clock_new(
      arena, (ClockSetup){&run->data, run->options.progress, plan->cycles, tracer, &run->traced});
  if (!tracer)
    return;
  vcd_scope(tracer->vcd, "layers");
  for (int i = 0; i < plan->network->layers.count; i++)
    if (run->chosen[i])
      vcd_signal(tracer->vcd, plan->layers[i].layer->name, 1, &run->running[i]);
}

static ClockedRun *run_new(Arena *arena, Arena *scratch, const Plan *plan, TiledOptions options) {
  const int layers = plan->network->layers.count;
  ClockedRun *run = NEW(arena, ClockedRun);
  *run =
      (ClockedRun){arena_copy(arena, plan, sizeof *plan),
                   options,
                   host_values_new(arena, plan->network, min64(plan->board->batch, plan->frames), options.host),
                   arena_alloc(arena, 1, (size_t)plan->dram_bytes + 2 * (size_t)AXI_DATA_BYTES),
                   task_program_new(arena),
                   .chosen = NEW_ARRAY(arena, bool, layers),
                   .running = NEW_ARRAY(arena, bool, layers)};
  run->counted->layers = arena_copy(arena, plan->layers, (size_t)layers * sizeof *plan->layers);
  run->counted->cycles = 0;
  start_clock(arena, run, plan);
  for (int layer = 0; layer < layers; layer++) {
    const Tasks *tasks = &plan->layers[layer].tasks;
    progress_report(options.progress, "filling DRAM", layer, layers);
    for (const Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
      if (!task->computed_weights)
        dram_write_constants(scratch, task, task->weight_values, run->dram);
      task_write_program(scratch, task, run->dram, run->dram + task->instructions.address);
      arena_release(scratch);
    }
  }
  return run;
}

TiledResult tiled_rtlsim_run(Arena *arena, const Plan *plan, const Traffic *traffic, TiledOptions options) {
  Arena *scratch = arena_child(arena);
  ClockedRun *run = run_new(arena, scratch, plan, options);
  HostValues *host = &run->host;
  bool *wrapped = NEW_ARRAY(arena, bool, plan->network->layers.count);
  for (int64_t done = 0; done < plan->frames; done += host->frames) {
    host_values_begin(host, min64(plan->board->batch, plan->frames - done), traffic);
    run_batch(scratch, run, wrapped);
    for (const Tap *tap = traffic->taps.items; tap < traffic->taps.items + traffic->taps.count; tap++)
      tap->sink->write(tap->sink, host->frames, host_values_get(host, tap->tensor));
  }
  TiledResult result = {.plan = run->counted};
  for (int i = 0; i < plan->network->layers.count; i++)
    if (wrapped[i])
      APPEND(arena, result.wrapped, plan->network->layers.items[i]);
  return result;
}
