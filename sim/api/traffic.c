#include "api/traffic.h"

#include "formats/arrays/array_file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

void flow_tap(Flow *flow, const Tensor *tensor, FrameSink *sink) {
  APPEND(&flow->job->arena, flow->traffic.taps, (Tap){tensor, sink});
}

Tensors flow_tensors_of(const Flow *flow, const char *option, Named file) {
  const bool reads = text_equal(option, "input");
  Tensors tensors = {0};
  if (file.name) {
    APPEND(&flow->job->arena, tensors, network_tensor(flow->network, file.name));
    return tensors;
  }
  tensors = reads ? flow->network->inputs : flow->network->outputs;
  if (tensors.count != 1 && !(reads && text_ends_with(file.path, ".npz")))
    fail("the model has %d %ss, so name the tensor, as in --%s %s=%s", tensors.count,
         reads ? "input" : "output", option, tensors.count ? tensors.items[0]->name : "TENSOR", file.path);
  return tensors;
}

static int lanes_of(const Flow *flow, const Tensor *tensor) {
  return stream_lanes(&flow->job->arena, flow->job->machine, flow->network, tensor);
}

Array flow_open_array(const Flow *flow, const Tensor *tensor, Named file) {
  Arena *arena = &flow->job->arena;
  return file.array ? array_of_caller(arena, file)
                    : array_file_open(arena, file.path, tensor, lanes_of(flow, tensor));
}

// NAME=FILE is the path of a new file if NAME is no tensor and the whole names a folder that exists. Without a
// folder, it is more likely a misspelt tensor.
static Named as_result_path(Arena *arena, const Network *network, Named named) {
  if (!named.name || network_has_tensor(network, named.name))
    return named;
  const char *whole = arena_printf(arena, "%s=%s", named.name, named.path), *slash = strrchr(whole, '/');
  if (slash && access(arena_printf(arena, "%.*s", (int)(slash - whole), whole), F_OK) == 0)
    return (Named){.path = whole};
  if (!slash) // The subject ends with the failure that follows.
    subject_begin("--output %s (for a file of that name, write ./%s)", whole, whole);
  return named;
}

typedef struct {
  const Tensor *tensor;
  Named named;
} TensorFile;

typedef LIST_OF(TensorFile) TensorFiles;

static TensorFiles tensor_files(const Flow *flow, const char *option) {
  Arena *arena = &flow->job->arena;
  const NamedValues values = option_named_values(flow->job, option);
  TensorFiles files = {0};
  for (int i = 0; i < values.count; i++) {
    const Named named =
        text_equal(option, "output") ? as_result_path(arena, flow->network, values.items[i]) : values.items[i];
    const Tensors tensors = flow_tensors_of(flow, option, named);
    for (int j = 0; j < tensors.count; j++)
      APPEND(arena, files, (TensorFile){tensors.items[j], named});
  }
  return files;
}

typedef struct {
  FrameSource source;
  const Tensor *tensor;
  Random random;
  int64_t limit; // Values stay below this, if it is not 0.
} RandomFrames;

static void read_random(FrameSource *source, int64_t frames, void *values) {
  RandomFrames *random = (RandomFrames *)source;
  const DataType type = random->tensor->type;
  const int64_t count = tensor_elements(random->tensor);
  for (int64_t frame = 0; frame < frames; frame++) { // One by one, so that the batch size changes nothing.
    void *first = (char *)values + (size_t)frame * tensor_bytes(random->tensor);
    values_randomise(&random->random, type, first, count);
    for (int64_t i = 0; random->limit && i < count; i++)
      storage_set(storage_of(type), first, i,
                  random_between(&random->random, 0, min64(random->limit - 1, datatype_max(type))));
  }
}

// Not every value of an index's type is a row of its table.
static int64_t table_rows(Arena *arena, const Network *network, const Tensor *tensor) {
  const Uses uses = network_uses(arena, network);
  const Layers *readers = &use_of(&uses, tensor)->consumers;
  while (readers->count && readers->items[0]->kind == OP_COPY)
    readers = &use_of(&uses, layer_output(readers->items[0]))->consumers;
  const bool indexes = readers->count && readers->items[0]->kind == OP_GATHER && readers->items[0]->constant &&
                       tensor->type.kind != TYPE_FLOAT;
  return indexes ? readers->items[0]->constant->shape.dims[0] : 0;
}

typedef struct {
  FrameSource source;
  FrameSource *unchecked;
  TensorFile file;
  int64_t frame; // That comes next.
} NumberFrames;

static void read_numbers(FrameSource *source, int64_t frames, void *values) {
  NumberFrames *numbers = (NumberFrames *)source;
  numbers->unchecked->read(numbers->unchecked, frames, values);
  const Tensor *tensor = numbers->file.tensor;
  const int64_t count = tensor_elements(tensor),
                suspects = all_finite(values, frames * count) ? 0 : frames * count;
  for (int64_t i = 0; i < suspects; i++)
    if (isnan(((const float *)values)[i]))
      fail("%s: %s%s is NaN; give a number", numbers->file.named.path, tensor->name,
           shape_text(position_of(tensor, numbers->frame + i / count, i % count)).text);
  numbers->frame += frames;
}

// A comparison or a quantiser would make an ordinary result of a NaN, so it is refused.
static FrameSource *input_frames(const Flow *flow, const TensorFile *file) {
  Arena *arena = &flow->job->arena;
  FrameSource *source = array_frames(arena, flow_open_array(flow, file->tensor, file->named), file->tensor);
  if (file->tensor->type.kind != TYPE_FLOAT)
    return source;
  NumberFrames *numbers = NEW(arena, NumberFrames);
  *numbers = (NumberFrames){{source->frames, read_numbers}, source, *file, 0};
  return &numbers->source;
}

Flow flow_open(Job *job, const Network *network) {
  Arena *arena = &job->arena;
  Flow flow = {job, .network = network};
  const TensorFiles files = tensor_files(&flow, "input");
  const int64_t asked = option_integer(job, "frames", 1, MAX_FRAMES, 0);
  flow.frames = asked ? asked : 1;
  for (int i = 0; i < files.count; i++) {
    const TensorFile *file = &files.items[i];
    if (tensors_find(&network->inputs, file->tensor) < 0 || traffic_feed(&flow.traffic, file->tensor))
      fail("--input: tensor %s is no input of the model, or is given twice", file->tensor->name);
    FrameSource *source = input_frames(&flow, file);
    if (i == 0 && !asked)
      flow.frames = min64(source->frames, MAX_FRAMES);
    if (asked ? source->frames < asked : source->frames != flow.frames)
      fail("%s: it has %" PRId64 " frames, but the run has %" PRId64
           "; give every input as many, or lower --frames",
           file->named.path, source->frames, flow.frames);
    APPEND(arena, flow.traffic.feeds, (Feed){file->tensor, source});
  }
  Random seeds = {(uint64_t)option_integer(job, "seed", 0, INT64_MAX, 0)};
  for (int i = 0; i < network->inputs.count; i++) {
    const Tensor *input = network->inputs.items[i];
    if (traffic_feed(&flow.traffic, input))
      continue;
    if (files.count)
      fail("the input %s has no file; add --input %s=FILE", input->name, input->name);
    RandomFrames *random = NEW(arena, RandomFrames);
    *random = (RandomFrames){
        {flow.frames, read_random}, input, {random_bits(&seeds)}, table_rows(arena, network, input)};
    APPEND(arena, flow.traffic.feeds, (Feed){input, &random->source});
  }
  return flow;
}

void job_note_drawn(Job *job, const Network *network) {
  bool weights = false, thresholds = false;
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    const Product *product = layer_is_product(layer) ? &layer->product : NULL;
    const bool replaced = conv_pe_of(layer) && !conv_pe_of(layer)->convolutions.items[0].plan.on_host;
    weights |= product && product->weights->drawn && !replaced;
    thresholds |=
        product && product->finish.kind == FINISH_THRESHOLDS && product->finish.thresholds.levels->drawn;
    thresholds |= layer->kind == OP_THRESHOLD && layer->thresholds.levels->drawn;
  }
  if (!option_given(job, "input"))
    APPEND(&job->arena, job->drawn, "inputs");
  if (weights)
    APPEND(&job->arena, job->drawn, "weights");
  if (thresholds)
    APPEND(&job->arena, job->drawn, "thresholds");
}

void flow_add_outputs(Flow *flow) {
  const TensorFiles files = tensor_files(flow, "output");
  for (const TensorFile *file = files.items; file < files.items + files.count; file++)
    flow_tap(flow, file->tensor,
             array_file_write(&flow->job->arena, &flow->job->outputs, file->named.path, file->tensor,
                              lanes_of(flow, file->tensor), flow->frames));
}

Shape position_of(const Tensor *tensor, int64_t frame, int64_t index) {
  return shape_position(tensor_frames_shape(tensor, frame + 1), frame * tensor_elements(tensor) + index);
}

// Of one output.
struct Recording {
  FrameSink sink;
  Arena *arena;
  const Tensor *tensor;
  FILE *file;
  void *frame;
  int64_t frames_checked;
  const char *difference;
};

static void record(FrameSink *sink, int64_t frames, const void *values) {
  const Recording *recording = (Recording *)sink;
  if (fwrite(values, tensor_bytes(recording->tensor), (size_t)frames, recording->file) != (size_t)frames)
    fail("cannot write a temporary file: %s", strerror(errno));
}

static void check_recorded(FrameSink *sink, int64_t frames, const void *values) {
  Recording *recording = (Recording *)sink;
  const Tensor *tensor = recording->tensor;
  const size_t bytes = tensor_bytes(tensor), element = storage_bytes(storage_of(tensor->type));
  for (int64_t frame = 0; frame < frames && !recording->difference; frame++, recording->frames_checked++) {
    const char *got = (const char *)values + (size_t)frame * bytes, *recorded = recording->frame;
    if (fread(recording->frame, bytes, 1, recording->file) != 1)
      fail("cannot read a temporary file: %s", strerror(errno));
    size_t same = 0;
    while (same < bytes && got[same] == recorded[same])
      same++;
    const int64_t index = (int64_t)(same / element);
    if (same < bytes)
      recording->difference =
          arena_printf(recording->arena, "%s%s is %.19Lg, then %.19Lg", tensor->name,
                       shape_text(position_of(tensor, recording->frames_checked, index)).text,
                       wide_value(tensor->type, recorded, index), wide_value(tensor->type, got, index));
  }
}

Recording *flow_record_outputs(Flow *flow) {
  Arena *arena = &flow->job->arena;
  Recording *recordings = NEW_ARRAY(arena, Recording, flow->network->outputs.count);
  for (int i = 0; i < flow->network->outputs.count; i++) {
    const Tensor *tensor = flow->network->outputs.items[i];
    recordings[i] = (Recording){
        {record}, arena, tensor, temporary_file(arena), .frame = arena_alloc(arena, 1, tensor_bytes(tensor))};
    flow_tap(flow, tensor, &recordings[i].sink);
  }
  return recordings;
}

void flow_check_outputs(Flow *flow, Recording *recordings) {
  for (int i = 0; i < flow->network->outputs.count; i++) {
    rewind(recordings[i].file);
    recordings[i].sink.write = check_recorded;
    flow_tap(flow, recordings[i].tensor, &recordings[i].sink);
  }
}

const char *flow_difference(const Flow *flow, const Recording *recordings) {
  for (int i = 0; i < flow->network->outputs.count; i++)
    if (recordings[i].difference)
      return recordings[i].difference;
  return NULL;
}
