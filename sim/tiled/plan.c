#include "tiled/plan.h"

#include "net/operation.h"
#include "units/axi.h"

void planned_add(PlannedLayer *planned, const Task *task, const Tally *tally) {
  tally_add(&planned->tally, tally);
  planned->cycles_for[task->purpose] += tally->cycles;
}

// On a page of its own, so that no address changes the time that the tiler has found.
static void place(Plan *plan, DramBuffer *buffer, int64_t entries, int64_t entry_bytes) {
  buffer->bytes = max64(buffer->bytes, saturating_product(entries, entry_bytes));
  while (buffer->within)
    buffer = buffer->within;
  if (buffer->placed)
    return;
  buffer->placed = true;
  buffer->address = round_up(plan->dram_bytes, max64(AXI_PAGE_BYTES, entry_bytes));
  if (buffer->bytes > (INT64_MAX >> 4) - buffer->address)
    fail("the layers up to here need more DRAM than can be addressed");
  plan->dram_bytes = buffer->address + buffer->bytes;
}

static void place_task(Plan *plan, Task *task, const TaskTime *time) {
  const int64_t *entry_bytes = task->core->entry_bytes;
  for (TaskImage *image = task->images; image < task->images + task->image_count; image++)
    place(plan, image->buffer, image_entries(image), entry_bytes[image_buffer(image)]);
  place(plan, task->result.buffer, image_entries(&task->result), entry_bytes[result_buffer(task)]);
  const int64_t weights = task_weight_image_entries(task) + task_has_identity(task);
  place(plan, &task->weights, max64(weights, (int64_t)ceil((double)weights * task->weight_ratio)),
        entry_bytes[SRAM_WEIGHT]);
  place(plan, &task->micro_ops, time->micro_ops, entry_bytes[SRAM_MICRO_OP]);
  place(plan, &task->instructions, time->tally.instructions, INSTRUCTION_BYTES);
}

static void tile_layer(Plan *plan, PlannedLayer *planned, Tiler *tiler) {
  const size_t outer = subject_begin("layer %s", planned->layer->name);
  for (Task *task = planned->tasks.items; task < planned->tasks.items + planned->tasks.count; task++) {
    const TaskTime time = tiler_tile(tiler, task, layer_tile(planned->layer));
    place_task(plan, task, &time);
    planned->extensions |= time.extensions;
    planned_add(planned, task, &time.tally);
  }
  subject_end(outer);
}

Plan *plan_new(Arena *arena, const Network *network, const Board *board, int64_t frames,
               const Progress *progress) {
  Plan *plan = NEW(arena, Plan);
  *plan = (Plan){
      .network = network, .board = board, .frames = frames, .layers = lower_layers(arena, network, board)};
  Tiler *tiler = tiler_new(arena, progress);
  for (int i = 0; i < network->layers.count; i++) {
    progress_report(progress, "tiling", i, network->layers.count);
    tile_layer(plan, &plan->layers[i], tiler);
    tally_add(&plan->batch, &plan->layers[i].tally);
  }
  plan->cycles = saturating_product(plan->batch.cycles, plan_batches(plan));
  if (plan->cycles == INT64_MAX)
    fail("the run has too many cycles to count; lower --frames");
  return plan;
}

void plan_watch(Arena *arena, const Plan *plan, int first, int end, RunWatcher *watcher,
                const Progress *progress) {
  TaskProgram *program = task_program_new(arena);
  Launch launch = {.watcher = watcher, .progress = progress, .expected_cycles = plan->batch.cycles};
  for (const PlannedLayer *planned = plan->layers + first; planned < plan->layers + end; planned++)
    for (int i = 0; i < planned->tasks.count; i++)
      launch.cycle += task_run(program, &planned->tasks.items[i], launch).tally.cycles;
}

// A product is one operation, and so is each value that another layer writes or that laying out windows adds.
double plan_host_ms(const Plan *plan) {
  double operations = 0;
  for (const PlannedLayer *planned = plan->layers; planned < plan->layers + plan->network->layers.count;
       planned++) {
    const Layer *layer = planned->layer;
    if (planned->place == PLACE_HOST && layer->kind != OP_COPY)
      operations += (double)max64(layer_work(layer), tensor_elements(layer_output(layer)));
    for (int i = 0; i < planned->tasks.count; i++)
      operations += (double)task_extra_host_values(&planned->tasks.items[i]);
  }
  return operations * (double)plan->frames / plan->board->host_mops / 1000;
}

double plan_host_share(const Plan *plan) {
  double on_host = 0;
  for (int i = 0; i < plan->network->layers.count; i++)
    on_host += plan->layers[i].place == PLACE_HOST ? (double)layer_work(plan->layers[i].layer) : 0;
  return on_host > 0 ? on_host / (on_host + (double)plan_macs(plan)) : 0;
}

double plan_launch_ms(const Plan *plan) {
  double launches = 0;
  for (int i = 0; i < plan->network->layers.count; i++)
    launches += plan->layers[i].tasks.count ? (double)plan_batches(plan) : 0;
  return launches * plan->board->launch_us / 1000;
}

static double machine_ms(const Plan *plan) { return (double)plan->cycles / plan->board->clock_mhz / 1000; }

double plan_runtime_ms(const Plan *plan) {
  return machine_ms(plan) + plan_launch_ms(plan) + plan_host_ms(plan);
}

const char *plan_limit(const Plan *plan) {
  const double launches = plan_launch_ms(plan), host = plan_host_ms(plan), machine = machine_ms(plan);
  if (machine >= launches && machine >= host)
    return tally_limit(&plan->batch);
  return launches > host ? "the host's launches" : "the host's work";
}

int64_t planned_sram_bytes(const PlannedLayer *planned, SramKind kind) {
  int64_t most = 0;
  for (const Task *task = planned->tasks.items; task < planned->tasks.items + planned->tasks.count; task++)
    most = max64(most, task_allotment(task).entries[kind] * task->core->entry_bytes[kind]);
  return most;
}

int64_t planned_macs(const PlannedLayer *planned) {
  int64_t macs = 0;
  for (int i = 0; i < planned->tasks.count; i++)
    macs += task_macs(&planned->tasks.items[i]);
  return macs;
}

unsigned plan_extensions(const Plan *plan) {
  unsigned used = 0;
  for (int i = 0; i < plan->network->layers.count; i++)
    used |= plan->layers[i].extensions;
  return used;
}

int64_t plan_macs(const Plan *plan) {
  int64_t macs = 0;
  for (int i = 0; i < plan->network->layers.count; i++)
    macs += planned_macs(&plan->layers[i]);
  return macs;
}

const char *planned_place(const PlannedLayer *planned) {
  switch (planned->place) {
  case PLACE_MACHINE: return task_on_array(planned_task(planned)) ? "array" : "ALU";
  case PLACE_FUSED: return "fused";
  case PLACE_DROPPED: return "dropped";
  case PLACE_HOST: break;
  }
  return "host";
}

const PlannedLayer *plan_slowest(const Plan *plan) {
  const PlannedLayer *slowest = plan->layers;
  for (int i = 1; i < plan->network->layers.count; i++)
    slowest = plan->layers[i].tally.cycles > slowest->tally.cycles ? &plan->layers[i] : slowest;
  return slowest;
}

double plan_utilisation(const Plan *plan, int64_t macs, const Tally *tally) {
  return macs
             ? (double)macs * (double)plan->frames /
                   ((double)board_multipliers(plan->board) * (double)tally->cycles * (double)plan_batches(plan))
             : 0;
}
