#include "tiled/memory_image.h"

#include "base/files.h"
#include "tiled/dram_layout.h"
#include "tiled/machine/encoding.h"
#include "units/axi.h"

#include <inttypes.h>

typedef struct {
  Arena *arena, *scratch;
  MemoryImage *image;
  HostValues *host;
  // By Use.index: the tensor depends on a task; the host needs it.
  bool *late, *wanted;
} Joiner;

static int index_of(const Joiner *joiner, const Tensor *tensor) {
  return use_of(&joiner->host->uses, tensor)->index;
}

static void mark_late(const Joiner *joiner, const Plan *plan) {
  for (const PlannedLayer *planned = plan->layers; planned < plan->layers + plan->network->layers.count;
       planned++) {
    const Layer *layer = planned->layer;
    bool late = planned->tasks.count;
    for (int port = 0; port < layer->inputs.count; port++)
      late |= joiner->late[index_of(joiner, layer->inputs.items[port])];
    for (int port = 0; port < layer->outputs.count; port++)
      joiner->late[index_of(joiner, layer->outputs.items[port])] = late;
  }
}

// The host wants the outputs, what it lays out, and the inputs of whatever of those no task stores.
static void mark_wanted(const Joiner *joiner, const Plan *plan) {
  const Network *network = plan->network;
  bool *stored = NEW_ARRAY(joiner->arena, bool, joiner->host->uses.count);
  for (int i = 0; i < network->outputs.count; i++)
    joiner->wanted[index_of(joiner, network->outputs.items[i])] = true;
  for (const PlannedLayer *planned = plan->layers; planned < plan->layers + network->layers.count; planned++)
    for (const Task *task = planned->tasks.items; task < planned->tasks.items + planned->tasks.count; task++) {
      if (task->result.view.tensor &&
          !(task->gathers && task->result.view.tensor == task->images[0].view.tensor))
        stored[index_of(joiner, task->result.view.tensor)] = true;
      for (const TaskImage *image = task->images; image < task->images + task->image_count; image++)
        if (image_comes_from_host(image))
          joiner->wanted[index_of(joiner, image->view.tensor)] = true;
    }
  for (int i = network->layers.count - 1; i >= 0; i--) {
    const Layer *layer = network->layers.items[i];
    bool computed = false;
    for (int port = 0; port < layer->outputs.count; port++) {
      const int index = index_of(joiner, layer->outputs.items[port]);
      computed |= joiner->wanted[index] && !stored[index];
    }
    for (int port = 0; computed && port < layer->inputs.count; port++)
      joiner->wanted[index_of(joiner, layer->inputs.items[port])] = true;
  }
}

// In place of the FINISH between two tasks, the load module waits for what FINISH would have waited for.
static void replace_finish(const Task *task, MemoryImage *image) {
  uint8_t *last = image->dram + image->bytes - INSTRUCTION_BYTES;
  const int tokens = instruction_decode(task->core, last, 0).tokens;
  instruction_encode(task->core,
                     &(Instruction){OPCODE_LOAD, tokens | GIVE_PREVIOUS, .copy.buffer = SRAM_MICRO_OP}, last);
  instruction_encode(task->core, &(Instruction){OPCODE_LOAD, TAKE_NEXT, .copy.buffer = SRAM_INPUT},
                     last + INSTRUCTION_BYTES);
  image->bytes += INSTRUCTION_BYTES;
}

static void add_task(const Joiner *joiner, const char *layer, const Task *task) {
  MemoryImage *image = joiner->image;
  if (task->computed_weights)
    fail_unsupported(
        "layer %s: its weights are computed, so no image can hold them; end the model before it with --cut",
        layer);
  bool needs_host = false;
  for (const TaskImage *operand = task->images; operand < task->images + task->image_count; operand++)
    needs_host |= image_comes_from_host(operand) && joiner->late[index_of(joiner, operand->view.tensor)];
  if (needs_host || image->programs.count == 0)
    APPEND(joiner->arena, image->programs, (JoinedProgram){image->bytes, .plain = true, .first_layer = layer});
  else
    replace_finish(task, image);
  JoinedProgram *program = &image->programs.items[image->programs.count - 1];
  dram_write_constants(joiner->scratch, task, task->weight_values, image->dram);
  program->plain &= task_write_program(joiner->scratch, task, image->dram, image->dram + image->bytes);
  image->bytes += task->instructions.bytes;
  program->count = (image->bytes - program->address) / INSTRUCTION_BYTES;
  program->last_layer = layer;
  for (const TaskImage *operand = task->images; operand < task->images + task->image_count; operand++) {
    if (!image_comes_from_host(operand))
      continue;
    APPEND(joiner->arena, program->inputs, (ImageUse){task, operand});
    if (!joiner->late[index_of(joiner, operand->view.tensor)])
      dram_write_image(joiner->scratch, task, operand, host_values_get(joiner->host, operand->view.tensor),
                       joiner->host->frames, image->dram);
  }
  if (task->result.view.tensor && joiner->wanted[index_of(joiner, task->result.view.tensor)])
    APPEND(joiner->arena, program->results, (ImageUse){task, &task->result});
  arena_release(joiner->scratch);
}

MemoryImage *memory_image_new(Arena *arena, const Plan *plan, HostValues *host, const Progress *progress) {
  const int layers = plan->network->layers.count;
  MemoryImage *image = NEW(arena, MemoryImage);
  *image = (MemoryImage){plan, .bytes = round_up(plan->dram_bytes, AXI_PAGE_BYTES)};
  const int64_t room = image->bytes + 2 * plan->batch.instructions * INSTRUCTION_BYTES;
  if (room > (int64_t)MAX_FILE_BYTES)
    fail("its memory image would have about %" PRId64 " bytes, but the limit is %zu; compile a part of it",
         room, MAX_FILE_BYTES);
  image->dram = arena_alloc(arena, 1, (size_t)room);
  const Joiner joiner = {arena,
                         arena_child(arena),
                         image,
                         host,
                         NEW_ARRAY(arena, bool, host->uses.count),
                         NEW_ARRAY(arena, bool, host->uses.count)};
  mark_late(&joiner, plan);
  mark_wanted(&joiner, plan);
  for (int i = 0; i < layers; i++) {
    progress_report(progress, "compiling", i, layers);
    for (int t = 0; t < plan->layers[i].tasks.count; t++)
      add_task(&joiner, plan->layers[i].layer->name, &plan->layers[i].tasks.items[t]);
  }
  return image;
}
