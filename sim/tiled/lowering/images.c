// The images and passes of a task, and where tensors are in DRAM.
#include "tiled/lowering/rules.h"

#include <inttypes.h>

enum { HALF_BITS = 16, FLOAT_SUM_BITS = 32, FLOAT_WEIGHT_BITS = 8 };

const Layer *sole_reader(const Lowering *lowering, const Tensor *tensor) {
  for (;;) {
    const Use *use = use_of(&lowering->uses, tensor);
    const Layer *reader = use_sole_reader(use);
    if (!reader || !layer_is_alias(reader) || reader->outputs.count > 1)
      return reader;
    tensor = layer_output(reader);
  }
}

const TiledCore *float_core(const Lowering *lowering, int weight_bits) {
  Board *board = arena_copy(lowering->arena, lowering->core->board, sizeof *board);
  board->input_bits = HALF_BITS;
  board->weight_bits = weight_bits;
  board->accumulator_bits = FLOAT_SUM_BITS;
  board_cut_srams(board);
  // Entry n of the outputs belongs to entry n of the sums, so only as many count as both have.
  board->sram[SRAM_OUTPUT].depth = board->sram[SRAM_ACCUMULATOR].depth =
      min64(board->sram[SRAM_OUTPUT].depth, board->sram[SRAM_ACCUMULATOR].depth);
  return core_of(lowering->arena, board);
}

Task task_of(const Lowering *lowering, Work work) {
  return (Task){.core =
                    layer_is_float(lowering->layer) ? float_core(lowering, FLOAT_WEIGHT_BITS) : lowering->core,
                .work = work};
}

const char *too_wide(const Lowering *lowering, const char *what, DataType type, int64_t bits, const char *key) {
  return arena_printf(lowering->arena, "its %s are %s, but the board's have %" PRId64 " bits; raise %s", what,
                      datatype_name(type).text, bits, key);
}

const char *tensors_flaw(const Lowering *lowering) {
  const Layer *layer = lowering->layer;
  const int64_t bits = max64(lowering->core->board->accumulator_bits, lowering->core->board->input_bits);
  for (int i = 0; i <= layer->inputs.count; i++) {
    const DataType type = (i < layer->inputs.count ? layer->inputs.items[i] : layer_output(layer))->type;
    if ((type.kind == TYPE_FLOAT) != layer_is_float(layer))
      return "it mixes floats and integers";
    if (type.kind != TYPE_FLOAT && !lanes_hold(type, bits))
      return arena_printf(lowering->arena,
                          "its %s are %s, but the board's sums have %" PRId64 " bits; raise LOG_ACC_WIDTH",
                          i < layer->inputs.count ? "inputs" : "outputs", datatype_name(type).text, bits);
  }
  return NULL;
}

// Only a matrix can have more lanes on one side than on the other.
static int lanes_of(const Task *task, bool is_first) {
  const TiledCore *core = task->core;
  return task->work != WORK_MATRIX ? (int)min64(core->block_in, core->block_out)
         : is_first                ? core->block_in
                                   : core->block_out;
}

static TaskImage image_of(const Task *task, const Tensor *tensor, DataType type, Window window, int channels,
                          bool is_first) {
  return (TaskImage){
      .view = {tensor, .width = window.input.w, .strides = {(int64_t)window.input.w * channels, channels, 1}},
      .type = type,
      .channels = channels,
      .lanes = lanes_of(task, is_first),
      .wide = type.kind != TYPE_FLOAT && !lanes_hold(type, task->core->board->input_bits),
      .digits = 1,
      .window = window};
}

TaskImage whole_image(const Task *task, const Tensor *tensor, Window window, int channels) {
  return image_of(task, tensor, tensor->type, window, channels, task->image_count == 0);
}

bool takes_padding(const Layer *reader, const Layer *remap) {
  Window padding;
  if (!reader || reader->on_host || layer_is_float(reader) || !remap_is_padding(&remap->remap, &padding))
    return false;
  const Product *product = layer_is_product(reader) ? &reader->product : NULL;
  if (product ? product->transposed ||
                    (product->xnor && !datatype_holds(product->input, (int64_t)remap->remap.fill))
              : reader->kind != OP_POOL)
    return false;
  const Window *window = product ? &product->window : &reader->window;
  return window->input.w == padding.output.w && window->input.h == padding.output.h &&
         (!window_is_padded(window) || (product && remap->remap.fill == product->input_zero_point));
}

TaskImage window_image(const Lowering *lowering, const Task *task, Window window, int channels, int64_t fill) {
  const Tensor *tensor = layer_input(lowering->layer);
  const Layer *remap = residence_of(lowering, tensor)->padding;
  Window padding;
  if (remap && remap_is_padding(&remap->remap, &padding)) {
    window.input = padding.input;
    window.pad = (Extent){window.pad.h + padding.pad.h, window.pad.w + padding.pad.w};
    window.pad_after =
        (Extent){window.pad_after.h + padding.pad_after.h, window.pad_after.w + padding.pad_after.w};
    tensor = layer_input(remap);
    fill = (int64_t)remap->remap.fill;
  }
  TaskImage image = whole_image(task, tensor, window, channels);
  image.fill = fill;
  // Fusion has put a transposition before windows that come laid out in groups. The host's layout does that.
  const Layer *before = use_of(&lowering->uses, tensor)->producer;
  Layer given = *lowering->lowered->layer;
  const int group = layer_window(&given)->group;
  if (group && before && before->kind == OP_TRANSPOSE && layer_input(before) == layer_input(&given)) {
    Window grouped = window_pointwise(window.input);
    grouped.group = group;
    image.view = (View){layer_input(&given), .width = window.input.w,
                        .windows = arena_copy(lowering->arena, &grouped, sizeof grouped), .channels = channels};
  }
  return image;
}

static bool is_whole(const TaskImage *image) {
  const View *view = &image->view;
  return view->tensor && !view->windows && view->strides[1] == image->channels && view->strides[2] == 1 &&
         extent_area(image->window.input) * image->channels == tensor_elements(view->tensor);
}

int task_add_image(const Lowering *lowering, Task *task, TaskImage image) {
  const TaskImage *stored =
      is_whole(&image) && !image.view.tensor->values ? residence_of(lowering, image.view.tensor)->image : NULL;
  if (stored && image.digits == 1 && stored->channels == image.channels && stored->lanes == image.lanes &&
      (image.wide || task->core->block_in == task->core->block_out))
    image.buffer = stored->buffer;
  image.from_host = !image.buffer;
  if (image.from_host)
    image.buffer = NEW(lowering->arena, DramBuffer);
  task->images[task->image_count] = image;
  return task->image_count++;
}

int task_add_constants(const Lowering *lowering, Task *task,
                       int64_t (*by_channel)(const Task *task, int64_t channel)) {
  Window window = window_pointwise((Extent){1, 1});
  window.stride = (Extent){0, 0};
  TaskImage image = image_of(task, NULL, int_type((int)task->core->board->accumulator_bits), window,
                             task->result.channels, false);
  image.view.by_channel = by_channel;
  image.wide = true;
  return task_add_image(lowering, task, image);
}

void task_set_result(const Lowering *lowering, Task *task, const Tensor *tensor, DataType type, Extent size,
                     int channels) {
  task->result = image_of(task, tensor, type, window_pointwise(size), channels, false);
  task->result.buffer = NEW(lowering->arena, DramBuffer);
}

void image_take_part(TaskImage *image, IndexRange channels, Extent first, Extent spread, Extent size) {
  View *view = &image->view;
  view->first = first.h * view->strides[0] + first.w * view->strides[1] + channels.first;
  view->strides[0] *= spread.h;
  view->strides[1] *= spread.w;
  view->width = size.w;
  image->channels = channels.count;
  image->window = window_pointwise(size);
}

static void task_add_pass(Task *task, AluPass pass) { task->passes[task->pass_count++] = pass; }

void task_add_formula(Task *task, int image, Formula formula) {
  formula.passes = (int)min64(formula.passes, task->core->board->finish_passes);
  task_add_pass(task, (AluPass){.image = image, .formula = formula});
}

bool task_add_plain(Task *task, const AluPass *passes, int count) {
  const DataType immediate = int_type((int)min64(16, task->core->board->accumulator_bits));
  for (int i = 0; i < count; i++)
    if (!datatype_holds(immediate, passes[i].immediate) || count > task->core->board->finish_passes)
      return false;
  for (int i = 0; i < count; i++)
    task_add_pass(task, passes[i]);
  return true;
}

bool task_add_bounded(Task *task, AluPass *passes, int count, Bounds bounds) {
  if (bounds.zero_point)
    passes[count++] = (AluPass){ALU_ADD, .immediate = bounds.zero_point};
  passes[count++] = (AluPass){ALU_MINIMUM, .immediate = bounds.high};
  passes[count++] = (AluPass){ALU_MAXIMUM, .immediate = bounds.low};
  return task_add_plain(task, passes, count);
}

void note_result(const Lowering *lowering, const Task *task) {
  if (task->result.view.tensor)
    residence_of(lowering, task->result.view.tensor)->image =
        is_whole(&task->result) ? arena_copy(lowering->arena, &task->result, sizeof task->result) : NULL;
}

Task *add_task(Lowering *lowering, const Task *task) {
  Tasks *tasks = &lowering->lowered->tasks;
  APPEND(lowering->arena, *tasks, *task);
  lowering->lowered->place = PLACE_MACHINE;
  lowering->latest_is_pinned = tile_is_pinned(layer_tile(lowering->lowered->layer));
  note_result(lowering, task);
  return lowering->latest = &tasks->items[tasks->count - 1];
}

Task copy_task(const Lowering *lowering, TaskImage image) {
  Task task = task_of(lowering, image.wide ? WORK_FOLD : WORK_SUM);
  task.fold.function = ALU_ADD;
  task.start =
      image.type.kind == TYPE_FLOAT ? lane_of_float(-0.0F) : 0; // Adding to it keeps either zero as it is.
  image.lanes = lanes_of(&task, true);
  task_add_image(lowering, &task, image);
  return task;
}
