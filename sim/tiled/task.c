#include "tiled/task.h"

Tile layer_tile(const Layer *layer) {
  const Attributes *given = &layer->attributes;
  const Tile tile = {
      (int)attribute_integer(given, "h", 0),          (int)attribute_integer(given, "w", 0),
      (int)attribute_integer(given, "co", 0),         (int)attribute_integer(given, "ci", 0),
      (int)attribute_integer(given, "oc_threads", 0), (int)attribute_integer(given, "h_threads", 0)};
  if (tile.oc_threads == 2 && tile.h_threads == 2)
    fail("oc_threads and h_threads are both 2, but only two tiles take turns; set one of them to 1");
  return tile;
}

bool lanes_hold(DataType type, int64_t bits) {
  return datatype_covering(datatype_min(type), datatype_max(type)).bits <= bits;
}

LaneKind image_lanes(const TiledCore *core, const TaskImage *image) {
  if (image->type.kind == TYPE_FLOAT)
    return LANES_HALF;
  const int64_t bits = image->wide ? core->board->accumulator_bits : core->board->input_bits;
  return image->type.kind == TYPE_UINT && image->type.bits == bits && image->digits == 1 ? LANES_UNSIGNED
                                                                                         : LANES_SIGNED;
}

IndexRange task_depth(const Task *task, IndexRange output_blocks) {
  if (task->work != WORK_MATRIX)
    return (IndexRange){0, 1};
  const TaskImage *input = &task->images[0], *result = &task->result;
  if (task->product->groups == 1)
    return (IndexRange){0, image_blocks(input)};
  const int64_t filters = result->channels / task->product->groups,
                channels = input->channels / task->product->groups;
  const int64_t end =
      min64((output_blocks.first + (int64_t)output_blocks.count) * result->lanes, result->channels);
  const int first = (int)((int64_t)output_blocks.first * result->lanes / filters * channels / input->lanes);
  return (IndexRange){first, (int)ceil_div(ceil_div(end, filters) * channels, input->lanes) - first};
}

int64_t task_kernel_entries(const Task *task) {
  return task->work == WORK_DEPTHWISE
             ? task_kernel_steps(task) * task_weight_entries(task, extent_area(task->taps))
             : task_weight_entries(task, extent_area(task_kernel(task)));
}

int64_t task_weight_image_entries(const Task *task) {
  return image_blocks(&task->result) * task_kernel_entries(task) *
         (task->work == WORK_MATRIX ? image_blocks(&task->images[0]) : 1);
}

// Whether a GEMM brings the image into the sums as it is.
static bool is_passed_through(const Task *task, int image) {
  return !task->images[image].wide && (image > 0 || !task_on_array(task));
}

// Floats go without: the matrix's zeros would turn an infinity into NaN. So do weights that cannot be 1.
bool task_has_identity(const Task *task) {
  for (int image = 0; image < task->image_count; image++)
    if (is_passed_through(task, image))
      return !task_is_float(task) && task->core->board->weight_bits > 1;
  return false;
}

Allotment task_allotment(const Task *task) {
  const Tile *tile = &task->tile;
  const Extent outputs = {tile->h, tile->w}, size = task_size(task), kernel = task_kernel(task);
  const int threads = task_threads(task);
  const bool one_place = tile->h >= size.h && tile->w >= size.w,
             all_blocks = (int64_t)tile->co * task->result.lanes >= task->result.channels;
  const bool one_step =
      task->images[0].digits == 1 && task->taps.h == kernel.h && task->taps.w == kernel.w &&
      (task->work != WORK_MATRIX || (int64_t)tile->ci * task->images[0].lanes >= task->images[0].channels);
  const int64_t sums = extent_area(outputs) * tile->co, taps = extent_area(task->taps);
  Allotment allotment = {
      .slot_entries = {[SRAM_WEIGHT] = (int64_t)tile->co * tile->ci * task_weight_entries(task, taps),
                       [SRAM_ACCUMULATOR] = sums},
      .slots = {[SRAM_WEIGHT] = task->frugal && all_blocks && one_step ? 1 : threads,
                [SRAM_ACCUMULATOR] = one_place && all_blocks ? 1 : threads}};
  int64_t end = saturating_product(sums, allotment.slots[SRAM_ACCUMULATOR]);
  int narrow_images = 0;
  for (int i = 0; i < task->image_count; i++) {
    const Footprint footprint =
        task_footprint(task, &task->images[i].window, outputs, i ? (Extent){1, 1} : task->taps);
    const int64_t entries =
        min64(INT64_MAX / 8, saturating_product(saturating_product(footprint.h, footprint.w),
                                                i == 0 && task->work == WORK_MATRIX ? tile->ci : tile->co));
    if (!task->images[i].wide)
      allotment.slot_entries[SRAM_INPUT] = max64(allotment.slot_entries[SRAM_INPUT], entries);
    narrow_images += !task->images[i].wide;
    allotment.staging[i] = end;
    end += i > 0 || task->work == WORK_FOLD ? entries : 0;
  }
  const bool shared = all_blocks || (task->work == WORK_MATRIX && task->product->groups == 1);
  allotment.slots[SRAM_INPUT] =
      task->frugal && one_place && one_step && shared && narrow_images == 1 ? 1 : threads;
  allotment.entries[SRAM_INPUT] = allotment.slots[SRAM_INPUT] * allotment.slot_entries[SRAM_INPUT];
  allotment.entries[SRAM_WEIGHT] =
      saturating_product(allotment.slots[SRAM_WEIGHT], allotment.slot_entries[SRAM_WEIGHT]) +
      task_has_identity(task);
  allotment.entries[SRAM_OUTPUT] = allotment.entries[SRAM_ACCUMULATOR] = end;
  allotment.entries[SRAM_MICRO_OP] = (int64_t)tile->co * tile->ci * taps;
  return allotment;
}

int64_t task_macs(const Task *task) {
  return task_on_array(task)
             ? extent_area(task_size(task)) * task->result.channels * product_depth(task->product)
             : 0;
}

int64_t task_block_pairs(const Task *task) {
  int64_t pairs = 0;
  for (int block = 0; block < image_blocks(&task->result); block++)
    pairs += task_depth(task, (IndexRange){block, 1}).count;
  return pairs;
}

int64_t task_ideal_cycles(const Task *task) {
  return task_block_pairs(task) * task->images[0].digits * extent_area(task_size(task)) *
         extent_area(task_kernel(task)) * (task->work == WORK_FOLD ? ALU_PASS_CYCLES : 1);
}

int task_finish_cycles(const Task *task) {
  int cycles = 0;
  for (const AluPass *pass = task->passes; pass < task->passes + task->pass_count; pass++)
    cycles += pass->formula.name                   ? pass->formula.passes * ALU_PASS_CYCLES
              : task->core->chisel && !pass->image ? 1
                                                   : ALU_PASS_CYCLES;
  return cycles;
}
