// Plans which kernels compute the wanted tensors, in which buffers, and runs that plan.
#include "cppsim/program.h"

#include "cppsim/layer_kernel.h"
#include "passes/fuse.h"

enum { CACHED_BYTES = 192 << 10, LARGEST_BATCH = 256 };

// One tensor's frames. Values whose lives do not overlap share a buffer.
typedef struct {
  const Tensor *tensor;
  size_t frame_bytes;
  bool needed, kept; // A kept value lasts to the end of the run.
  int readers;       // Steps that have yet to read it, while buffers are assigned.
  int buffer;
} Value;

typedef LIST_OF(Value *) Values;

typedef struct {
  const Layer *layer;
  Values inputs, outputs;
  LayerKernel kernel;
} Step;

struct Program {
  Uses uses;
  Value **values;      // By Use.index. Tensors that are passed through share one.
  LIST_OF(Step) steps; // Last first, as they were planned.
  TensorSet inputs;
  LIST_OF(size_t) buffers; // Bytes per frame.
  size_t scratch_bytes;
};

static Value *value_of(const Program *program, const Tensor *tensor) {
  return program->values[use_of(&program->uses, tensor)->index];
}

static Value *new_value(Arena *arena, const Tensor *tensor) {
  Value *value = NEW(arena, Value);
  *value = (Value){.tensor = tensor, .frame_bytes = tensor_bytes(tensor)};
  return value;
}

static void plan_layer(Arena *arena, Program *program, const Layer *layer, Isa isa) {
  Step step = {.layer = layer};
  bool needed = false;
  for (int port = 0; port < layer->outputs.count; port++) {
    APPEND(arena, step.outputs, value_of(program, layer->outputs.items[port]));
    needed |= step.outputs.items[port]->needed;
  }
  if (!needed)
    return;
  for (int port = 0; port < layer->inputs.count; port++) {
    Value *input = value_of(program, layer->inputs.items[port]);
    input->needed = true;
    input->readers++;
    APPEND(arena, step.inputs, input);
  }
  step.kernel = layer_kernel(arena, layer, isa);
  if (step.kernel.scratch_bytes > program->scratch_bytes)
    program->scratch_bytes = step.kernel.scratch_bytes;
  APPEND(arena, program->steps, step);
}

typedef LIST_OF(int) FreeBuffers;

static void assign_buffer(Arena *arena, Program *program, FreeBuffers *free, Value *value) {
  tensor_require_storable(value->tensor);
  if (free->count == 0) {
    APPEND(arena, *free, program->buffers.count);
    APPEND(arena, program->buffers, 0);
  }
  value->buffer = free->items[--free->count];
  size_t *bytes = &program->buffers.items[value->buffer];
  *bytes = value->frame_bytes > *bytes ? value->frame_bytes : *bytes;
}

static void assign_buffers(Arena *arena, Program *program) {
  FreeBuffers free = {0};
  for (int i = 0; i < program->inputs.count; i++)
    assign_buffer(arena, program, &free, value_of(program, program->inputs.items[i]));
  for (int i = program->steps.count - 1; i >= 0; i--) {
    const Step *step = &program->steps.items[i];
    for (int port = 0; port < step->outputs.count; port++)
      assign_buffer(arena, program, &free, step->outputs.items[port]);
    for (int port = 0; port < step->inputs.count; port++) {
      Value *input = step->inputs.items[port];
      if (--input->readers == 0 && !input->kept)
        APPEND(arena, free, input->buffer);
    }
  }
}

static void note_inputs(Arena *arena, Program *program, const Tensors *at_hand) {
  for (int i = 0; i < at_hand->count; i++)
    if (value_of(program, at_hand->items[i])->needed)
      APPEND(arena, program->inputs, at_hand->items[i]);
}

const Program *program_new(Arena *arena, const Network *given, TensorSet wanted,
                           bool (*is_given)(const Layer *layer), Isa isa) {
  const Network *network = network_fused(arena, given, wanted);
  Program *program = NEW(arena, Program);
  const Uses *uses = &program->uses;
  program->uses = network_uses(arena, network);
  program->values = NEW_ARRAY(arena, Value *, uses->count);
  for (int i = 0; i < network->inputs.count; i++)
    program->values[use_of(uses, network->inputs.items[i])->index] = new_value(arena, network->inputs.items[i]);
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    const bool shares = layer_is_alias(layer) && !(is_given && is_given(layer));
    for (int port = 0; port < layer->outputs.count; port++)
      program->values[use_of(uses, layer->outputs.items[port])->index] =
          shares ? value_of(program, layer_input(layer)) : new_value(arena, layer->outputs.items[port]);
  }
  for (int i = 0; i < wanted.count; i++) {
    Value *value = value_of(program, wanted.items[i]);
    value->needed = value->kept = true;
  }
  for (int i = network->layers.count - 1; i >= 0; i--) {
    const Layer *layer = network->layers.items[i];
    if (is_given && is_given(layer))
      note_inputs(arena, program, &layer->outputs);
    else if (!layer_is_alias(layer))
      plan_layer(arena, program, layer, isa);
  }
  note_inputs(arena, program, &network->inputs);
  assign_buffers(arena, program);
  return program;
}

TensorSet program_inputs(const Program *program) { return program->inputs; }

int64_t program_batch(const Program *program) {
  size_t bytes = 1;
  for (int i = 0; i < program->buffers.count; i++)
    bytes += program->buffers.items[i];
  return clamp64((int64_t)(CACHED_BYTES / bytes), 1, LARGEST_BATCH);
}

struct Worker {
  const Program *program;
  char **buffers;
  void *scratch;
  bool *wrapped; // By step.
};

Worker *worker_new(Arena *arena, const Program *program, int64_t batch) {
  Worker *worker = NEW(arena, Worker);
  *worker =
      (Worker){program, NEW_ARRAY(arena, char *, program->buffers.count),
               arena_alloc(arena, 1, program->scratch_bytes), NEW_ARRAY(arena, bool, program->steps.count)};
  for (int i = 0; i < program->buffers.count; i++)
    worker->buffers[i] = values_new(arena, uint_type(8), batch * (int64_t)program->buffers.items[i]);
  return worker;
}

void *worker_values(const Worker *worker, const Tensor *tensor) {
  return worker->buffers[value_of(worker->program, tensor)->buffer];
}

static char *frame_of(const Worker *worker, const Value *value, int64_t frame) {
  return worker->buffers[value->buffer] + (size_t)frame * value->frame_bytes;
}

void worker_run(Worker *worker, int64_t frames) {
  Call call = {.scratch = worker->scratch};
  for (int i = worker->program->steps.count - 1; i >= 0; i--) {
    const Step *step = &worker->program->steps.items[i];
    const int64_t at_once = step->kernel.takes_batches ? frames : 1;
    call.layer = step->layer;
    call.wrapped = &worker->wrapped[i];
    for (int64_t frame = 0; frame < frames; frame += at_once) {
      for (int port = 0; port < step->inputs.count; port++)
        call.inputs[port] = frame_of(worker, step->inputs.items[port], frame);
      for (int port = 0; port < step->outputs.count; port++)
        call.outputs[port] = frame_of(worker, step->outputs.items[port], frame);
      step->kernel.run(&step->kernel, &call, at_once);
    }
  }
}

// A fused layer is a copy, which shares its name with the original.
bool worker_saw_wrap(const Worker *worker, const Layer *layer) {
  for (int i = 0; i < worker->program->steps.count; i++)
    if (worker->wrapped[i] && worker->program->steps.items[i].layer->name == layer->name)
      return true;
  return false;
}
