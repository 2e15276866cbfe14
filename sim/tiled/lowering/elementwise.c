// Layers in which each output depends only on the operands at its own place. They become passes of the ALU: of
// the task before them, while its sums are still on chip, or else of a task that only brings the operand in.
#include "base/half.h"
#include "net/operation.h"
#include "tiled/lowering/rules.h"

// The general rule: the ALU's formula is the operation's own definition, on tensors of one entry's lanes.
typedef struct {
  Layer layer;
  Tensor operands[2], output;
  Tensor *ports[3];
  Call call;
  int own;              // The operand that is in the sums. The other is the ALU's source.
  const Affine *affine; // Of floats. It goes by channel, so it is applied here and not by the layer.
} Definition;

static void apply_definition(const void *context, int64_t *sums, const int64_t *source, Site *site) {
  const Definition *definition = context;
  const Call *call = &definition->call;
  const int64_t lanes = tensor_elements(&definition->output);
  for (int port = 0; port < definition->layer.inputs.count; port++) {
    const DataType type = definition->operands[port].type;
    const int64_t *given = port == definition->own ? sums : source;
    void *values = (void *)call->inputs[port];
    for (int64_t lane = 0; lane < lanes; lane++) {
      const int64_t value =
          given[lane < site->count ? lane : 0]; // An idle lane may hold what no operand can be.
      if (type.kind == TYPE_FLOAT)
        ((float *)values)[lane] = float_of_lane(value);
      else
        storage_set(storage_of(type), values, lane,
                    type.kind == TYPE_UINT ? datatype_decode(type, (uint64_t)value) : value);
    }
  }
  operation_of(definition->layer.kind)->values(call);
  const Storage storage = storage_of(definition->output.type);
  for (int lane = 0; lane < site->count; lane++) {
    if (storage != STORE_F32) {
      sums[lane] = storage_get(storage, call->outputs[0], lane);
      continue;
    }
    const float value = ((const float *)call->outputs[0])[lane];
    sums[lane] = half_nearest(definition->affine ? affine_apply(definition->affine, site->channel + lane, value)
                                                 : value);
  }
}

static int operand_count(const Layer *layer) { return layer->kind == OP_BINARY ? 2 : layer->inputs.count; }

static int definition_passes(const Layer *layer, const Affine *affine) {
  if (layer->kind != OP_BINARY)
    return affine ? (int)max64(1, affine_passes(affine)) : TABLE_PASSES;
  if (layer->binary.rescales)
    return layer->binary.kind == BINARY_ADD || layer->binary.kind == BINARY_SUBTRACT ? SCALED_ADD_PASSES
                                                                                     : SCALE_PASSES;
  return 1 + (affine ? affine_passes(affine) : 0);
}

static Formula by_definition(const Lowering *lowering, int own, int lanes) {
  Arena *arena = lowering->arena;
  Definition *definition = NEW(arena, Definition);
  Layer *layer = &definition->layer;
  const Shape shape = {2, {1, lanes}};
  *layer = *lowering->layer;
  const int count = operand_count(layer);
  for (int port = 0; port <= count; port++) {
    Tensor *tensor = definition->ports[port] = port < count ? &definition->operands[port] : &definition->output;
    *tensor = *(port < count ? layer_operand(layer, port) : layer_output(layer));
    tensor->shape = shape;
    tensor->values = NULL;
    if (port < count)
      definition->call.inputs[port] = values_new(arena, tensor->type, lanes);
  }
  layer->constant = count > layer->inputs.count ? NULL : layer->constant;
  layer->inputs = (Tensors){definition->ports, count, count};
  layer->outputs = (Tensors){definition->ports + count, 1, 1};
  layer->rounds_to_half = false;
  layer_see_image(layer, shape);
  Affine *affine = layer_affine(layer);
  if (affine) {
    definition->affine = arena_copy(arena, affine, sizeof *affine);
    *affine = (Affine){0};
  }
  definition->own = own;
  definition->call.layer = layer;
  definition->call.outputs[0] = values_new(arena, definition->output.type, lanes);
  definition->call.scratch = arena_alloc(arena, 1, layer_scratch_bytes(layer));
  return (Formula){operation_name(layer->kind), definition_passes(layer, definition->affine), apply_definition,
                   definition};
}

// VTA's own ALU can add integers, and clamp the sum. A rescaled sum is one such if its scales cancel.
static bool add_plain_sum(Task *task, const Layer *layer, int image) {
  const Binary *binary = &layer->binary;
  if (layer->kind != OP_BINARY || binary->kind != BINARY_ADD || layer_is_float(layer))
    return false;
  AluPass passes[MAX_PASSES] = {{ALU_ADD, .image = image}};
  const DataType sum = binary_result_type(BINARY_ADD, layer_operand(layer, 0)->type,
                                          layer_operand(layer, 1)->type),
                 output = layer_output(layer)->type;
  if (signed_bits(sum) > task->core->board->accumulator_bits)
    return false;
  if (!binary->rescales)
    return datatype_holds_range(output, datatype_range(sum)) && task_add_plain(task, passes, 1);
  const Scale cancelling[] = {scale_of(0.5), scale_of(0.5), scale_of(2.0 / (1 << BINARY_ADD_SHIFT))};
  for (int i = 0; i < COUNT_OF(cancelling); i++)
    if (binary->scales[i].factor != 0 || binary->scales[i].multiplier != cancelling[i].multiplier ||
        binary->scales[i].exponent != cancelling[i].exponent)
      return false;
  return !binary->zero_points[0] && !binary->zero_points[1] &&
         task_add_bounded(task, passes, 1, binary->bounds);
}

// The output as an image.
typedef struct {
  Extent size;
  int channels;
} Geometry;

static Geometry geometry_of(const Layer *layer) {
  const Shape shape = layer_output(layer)->shape;
  const bool by_channel = layer->kind == OP_THRESHOLD || layer->kind == OP_AFFINE || layer->kind == OP_RESCALE;
  if (by_channel && layer->channels != shape_channels(shape))
    return (Geometry){layer->window.input, layer->channels};
  return (Geometry){shape_extent(shape), shape_channels(shape)};
}

// An operand may be broadcast along the rows, the columns or the channels. Returns false for any other way.
static bool operand_image(const Task *task, const Layer *layer, int port, TaskImage *image) {
  const Tensor *tensor = layer_operand(layer, port);
  const Geometry all = geometry_of(layer);
  Geometry own = all;
  if (tensor_elements(tensor) != tensor_elements(layer_output(layer)))
    own = (Geometry){shape_extent(tensor->shape), shape_channels(tensor->shape)};
  if ((own.size.h != all.size.h && own.size.h != 1) || (own.size.w != all.size.w && own.size.w != 1) ||
      (own.channels != all.channels && own.channels != 1))
    return false;
  Window window = window_pointwise(own.size);
  window.output = all.size;
  if (extent_area(own.size) < extent_area(all.size)) // The tiler may turn a row into a column.
    window.stride = (Extent){own.size.h > 1, own.size.w > 1};
  *image = whole_image(task, tensor, window, own.channels);
  image->channels = all.channels;
  image->view.strides[2] = own.channels == all.channels;
  return true;
}

// The operand that the latest task has in its sums and need not store, or -1.
static int operand_on_chip(const Lowering *lowering) {
  const Task *task = lowering->latest;
  const Layer *layer = lowering->layer;
  const Geometry all = geometry_of(layer);
  if (!task || lowering->latest_is_pinned || task_is_float(task) || task->image_count == MAX_TASK_IMAGES ||
      task->pass_count > MAX_PASSES - 4 || task->result.channels != all.channels ||
      task_size(task).h != all.size.h || task_size(task).w != all.size.w ||
      (operand_count(layer) > 1 && task->result.lanes > task->core->block_in) || task->result.buffer->within ||
      sole_reader(lowering, task->result.view.tensor) != layer)
    return -1;
  for (int port = 0; port < layer->inputs.count; port++) {
    const TaskImage *stored = residence_of(lowering, layer->inputs.items[port])->image;
    if (stored && stored->buffer == task->result.buffer)
      return port;
  }
  return -1;
}

// Those with parameters for each channel.
static void map_by_channel(const void *context, int64_t *sums, const int64_t *source, Site *site) {
  (void)source;
  const Layer *layer = context;
  const DataType input = layer_input(layer)->type;
  for (int lane = 0; lane < site->count; lane++) {
    const int64_t channel = site->channel + lane,
                  value = input.kind == TYPE_UINT ? datatype_decode(input, (uint64_t)sums[lane]) : sums[lane];
    sums[lane] = layer->kind == OP_RESCALE
                     ? rescale_apply(&layer->rescale, channel, input, value)
                     : thresholds_apply(&layer->thresholds, channel, value, layer_output(layer)->type);
  }
}

// Given the operand in the sums, and the index of the other's image.
static void add_passes(const Lowering *lowering, Task *task, int own, int image) {
  const Layer *layer = lowering->layer;
  if (layer->kind == OP_RESCALE || layer->kind == OP_THRESHOLD) {
    const int passes = layer->kind == OP_RESCALE ? SCALE_PASSES : threshold_passes(&layer->thresholds);
    task_add_formula(task, image, (Formula){operation_name(layer->kind), passes, map_by_channel, layer});
  } else if (!add_plain_sum(task, layer, image)) {
    task_add_formula(task, image, by_definition(lowering, own, task->result.lanes));
  }
}

const char *lower_elementwise(Lowering *lowering) {
  const Layer *layer = lowering->layer;
  if (layer->kind == OP_THRESHOLD && layer->thresholds.levels->type.kind == TYPE_FLOAT)
    return "its thresholds are floats";
  const char *flaw = tensors_flaw(lowering);
  const int count = operand_count(layer), on_chip = operand_on_chip(lowering), own = (int)max64(0, on_chip);
  if (flaw || count > 2)
    return flaw ? flaw : "it has more than two operands";
  const Tensor *last = layer_operand(layer, count - 1);
  if ((last->type.kind == TYPE_FLOAT) != layer_is_float(layer) ||
      (!layer_is_float(layer) && !lanes_hold(last->type, lowering->core->board->accumulator_bits)))
    return "no lane can hold its constant";
  if (layer->kind == OP_BINARY && layer->binary.converts)
    return "it converts between kinds of number";
  Task task = on_chip < 0 ? task_of(lowering, WORK_SUM) : *lowering->latest;
  TaskImage images[2] = {0};
  for (int port = 0; port < count; port++)
    if (!operand_image(&task, layer, port, &images[port]))
      return "it broadcasts along a part of an image's rows";
  if (on_chip < 0)
    task = copy_task(lowering, images[0]);
  const Geometry all = geometry_of(layer);
  task_set_result(lowering, &task, layer_output(layer), layer_output(layer)->type, all.size, all.channels);
  add_passes(lowering, &task, own, count > 1 ? task_add_image(lowering, &task, images[!own]) : 0);
  if (on_chip < 0) {
    add_task(lowering, &task);
    return NULL;
  }
  *lowering->latest = task;
  note_result(lowering, &task);
  lowering->lowered->place = PLACE_FUSED;
  return NULL;
}
