// Plans which kernels compute the wanted tensors, in which buffers, and runs that plan.
#include "cppsim/program.h"

#include "cppsim/layer_kernel.h"
#include "passes/fuse.h"

enum { CACHED_BYTES = 192 << 10, LARGEST_BATCH = 256 };

// Where one tensor's frames lie. Tensors whose lives do not overlap share a buffer, and so do aliases.
typedef struct {
  int buffer;
  size_t frame_bytes;
} Place;

typedef struct {
  size_t frame_bytes;
  int readers; // That are yet to come, while buffers are assigned. That of a wanted tensor never does.
} Buffer;

typedef struct {
  const Layer *layer;
  LIST_OF(Place) inputs, outputs;
  LayerKernel kernel;
} Step;

struct Program {
  Uses uses;
  Place *places; // By Use.index.
  LIST_OF(Step) steps;
  TensorSet inputs;
  LIST_OF(Buffer) buffers;
  LIST_OF(int) free;
  size_t scratch_bytes;
};

static Place *place_of(const Program *program, const Tensor *tensor) {
  return &program->places[use_of(&program->uses, tensor)->index];
}

static int take_buffer(Arena *arena, Program *program) {
  if (program->free.count)
    return program->free.items[--program->free.count];
  APPEND(arena, program->buffers, (Buffer){0});
  return program->buffers.count - 1;
}

static Place put_in(Program *program, int index, const Tensor *tensor) {
  tensor_require_storable(tensor);
  const Use *use = use_of(&program->uses, tensor);
  Buffer *buffer = &program->buffers.items[index];
  buffer->readers += use->consumers.count + use->is_output;
  buffer->frame_bytes = (size_t)max64((int64_t)buffer->frame_bytes, (int64_t)tensor_bytes(tensor));
  return program->places[use->index] = (Place){index, tensor_bytes(tensor)};
}

static void plan_layer(Arena *arena, Program *program, const Layer *layer, Isa isa) {
  Step step = {.layer = layer};
  const bool is_alias = layer_is_alias(layer);
  for (int port = 0; port < layer->outputs.count; port++) {
    const int buffer = is_alias ? place_of(program, layer_input(layer))->buffer : take_buffer(arena, program);
    APPEND(arena, step.outputs, put_in(program, buffer, layer->outputs.items[port]));
  }
  for (int port = 0; port < layer->inputs.count; port++) {
    const Place place = *place_of(program, layer->inputs.items[port]);
    APPEND(arena, step.inputs, place);
    if (--program->buffers.items[place.buffer].readers == 0)
      APPEND(arena, program->free, place.buffer);
  }
  if (is_alias)
    return;
  step.kernel = layer_kernel(arena, layer, isa);
  if (step.kernel.scratch_bytes > program->scratch_bytes)
    program->scratch_bytes = step.kernel.scratch_bytes;
  APPEND(arena, program->steps, step);
}

// A network whose inputs are the tensors at hand, and whose outputs are the wanted ones.
static const Network *part_of(Arena *arena, const Network *network, TensorSet wanted,
                              bool (*is_given)(const Layer *layer)) {
  Network part = {.inputs = tensors_copy(arena, network->inputs),
                  .outputs = {(Tensor **)wanted.items, wanted.count, wanted.count}};
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    if (!is_given || !is_given(layer))
      network_add(arena, &part, layer);
    else
      for (int port = 0; port < layer->outputs.count; port++)
        APPEND(arena, part.inputs, layer->outputs.items[port]);
  }
  return network_fused(arena, &part, (TensorSet){0});
}

const Program *program_new(Arena *arena, const Network *given, TensorSet wanted,
                           bool (*is_given)(const Layer *layer), Isa isa) {
  const Network *network = part_of(arena, given, wanted, is_given);
  Program *program = NEW(arena, Program);
  program->uses = network_uses(arena, network);
  program->places = NEW_ARRAY(arena, Place, program->uses.count);
  for (int i = 0; i < network->inputs.count; i++) {
    const Use *use = use_of(&program->uses, network->inputs.items[i]);
    if (use->consumers.count || use->is_output) {
      APPEND(arena, program->inputs, use->tensor);
      put_in(program, take_buffer(arena, program), use->tensor);
    }
  }
  for (int i = 0; i < network->layers.count; i++)
    plan_layer(arena, program, network->layers.items[i], isa);
  return program;
}

TensorSet program_inputs(const Program *program) { return program->inputs; }

int64_t program_batch(const Program *program) {
  size_t bytes = 1;
  for (int i = 0; i < program->buffers.count; i++)
    bytes += program->buffers.items[i].frame_bytes;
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
    worker->buffers[i] =
        values_new(arena, uint_type(8), batch * (int64_t)program->buffers.items[i].frame_bytes);
  return worker;
}

void *worker_values(const Worker *worker, const Tensor *tensor) {
  return worker->buffers[place_of(worker->program, tensor)->buffer];
}

static char *frame_of(const Worker *worker, Place place, int64_t frame) {
  return worker->buffers[place.buffer] + (size_t)frame * place.frame_bytes;
}

void worker_run(Worker *worker, int64_t frames) {
  Call call = {.scratch = worker->scratch};
  for (int i = 0; i < worker->program->steps.count; i++) {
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

void worker_read(const Worker *worker, const Traffic *traffic, int64_t frames) {
  for (int i = 0; i < worker->program->inputs.count; i++) {
    const Feed *feed = traffic_feed(traffic, worker->program->inputs.items[i]);
    feed->source->read(feed->source, frames, worker_values(worker, feed->tensor));
  }
}

void worker_write(const Worker *worker, const Traffic *traffic, int64_t frames) {
  for (int i = 0; i < traffic->taps.count; i++) {
    const Tap *tap = &traffic->taps.items[i];
    tap->sink->write(tap->sink, frames, worker_values(worker, tap->tensor));
  }
}

// A fused layer is a copy, which shares its name with the original.
void worker_mark_wraps(const Worker *worker, Layers layers, bool *wrapped) {
  for (int i = 0; i < worker->program->steps.count; i++)
    for (int j = 0; worker->wrapped[i] && j < layers.count; j++)
      wrapped[j] |= layers.items[j]->name == worker->program->steps.items[i].layer->name;
}
