#include "tiled/dram_layout.h"

#include "base/half.h"
#include "tiled/machine/datapath.h"

static int64_t lane_of_value(DataType type, const void *values, int64_t index) {
  return type.kind == TYPE_FLOAT ? half_nearest(((const float *)values)[index])
                                 : storage_get(storage_of(type), values, index);
}

// The element of the view's tensor at a channel of one of the image's pixels, or -1 outside the tensor.
static int64_t element_at(const View *view, int64_t y, int64_t x, int64_t channel) {
  const Window *window = view->windows;
  if (!window)
    return view->first + y * view->strides[0] + x * view->strides[1] + channel * view->strides[2];
  const int64_t tap = channel / view->channels;
  y = y * window->stride.h - window->pad.h + tap / window->kernel.w * window->dilation.h;
  x = x * window->stride.w - window->pad.w + tap % window->kernel.w * window->dilation.w;
  const bool inside = y >= 0 && y < window->input.h && x >= 0 && x < window->input.w;
  return inside ? window_address(window, view->channels, y, x, (int)(channel % view->channels)) : -1;
}

// The highest digit keeps the sign, and the others are the bits below it.
static int64_t digit_of(const Task *task, const TaskImage *image, int digit, int64_t lane) {
  const int bits = digit_bits(task->core);
  lane >>= bits * (image->digits - 1 - digit);
  return digit ? lane & (((int64_t)1 << bits) - 1) : lane;
}

void dram_write_image(Arena *scratch, const Task *task, const TaskImage *image, const void *values,
                      int64_t frames, uint8_t *dram) {
  const View *view = &image->view;
  const WordFormat format = entry_format(task->core, image_buffer(image), LANES_SIGNED);
  const int64_t pitch = format.lanes / task->core->batch, pixels = extent_area(image->window.input),
                frame_stride = image_is_constant(image) ? 0 : tensor_elements(view->tensor);
  int64_t *lanes = NEW_ARRAY(scratch, int64_t, format.lanes);
  uint8_t *entry = dram + buffer_address(image->buffer);
  for (int plane = 0, blocks = image_blocks(image); plane < image->digits * blocks; plane++) {
    const int64_t first = (int64_t)(plane % blocks) * image->lanes;
    memset(lanes, 0, (size_t)format.lanes * sizeof *lanes);
    for (int64_t pixel = 0; pixel < pixels; pixel++, entry += word_bytes(format)) {
      const int64_t y = pixel / view->width, x = pixel % view->width;
      for (int64_t lane = 0; lane < min64(image->lanes, image->channels - first); lane++) {
        const int64_t element = element_at(view, y, x, first + lane);
        for (int64_t frame = 0; frame < frames; frame++)
          lanes[frame * pitch + lane] =
              view->by_channel ? view->by_channel(task, first + lane)
              : element < 0    ? image->fill
                               : lane_of_value(image->type, values, frame * frame_stride + element);
      }
      for (int lane = 0; image->digits > 1 && lane < format.lanes; lane++)
        lanes[lane] = digit_of(task, image, plane / blocks, lanes[lane]);
      word_pack(format, lanes, entry);
    }
  }
}

void dram_read_result(Arena *scratch, const Task *task, const uint8_t *dram, int64_t frames, void *values) {
  const TaskImage *image = &task->result;
  const View *view = &image->view;
  const WordFormat format = entry_format(task->core, result_buffer(task), image_lanes(task->core, image));
  const int64_t pixels = extent_area(task_size(task)), frame_stride = tensor_elements(view->tensor);
  const Storage storage = storage_of(image->type);
  int64_t *lanes = NEW_ARRAY(scratch, int64_t, format.lanes);
  const uint8_t *entry = dram + buffer_address(image->buffer);
  for (int64_t first = 0; first < image->channels; first += image->lanes)
    for (int64_t pixel = 0; pixel < pixels; pixel++, entry += word_bytes(format)) {
      word_unpack(format, entry, lanes);
      const int64_t element = element_at(view, pixel / view->width, pixel % view->width, first);
      for (int64_t frame = 0; frame < frames; frame++)
        for (int64_t lane = 0; lane < min64(image->lanes, image->channels - first); lane++) {
          const int64_t index = frame * frame_stride + element + lane,
                        value = lanes[frame * task->core->block_out + lane];
          if (storage == STORE_F32)
            ((float *)values)[index] = half_value((Half)value);
          else
            storage_set(storage, values, index, value);
        }
    }
}

// A result's channels lie side by side in its tensor, and its rows do not overlap.
int64_t dram_result_address(const Task *task, int64_t frame, int64_t element) {
  const TaskImage *image = &task->result;
  const View *view = &image->view;
  const int64_t offset = element - view->first, y = offset / view->strides[0],
                x = offset % view->strides[0] / view->strides[1],
                channel = offset % view->strides[0] % view->strides[1], pixels = extent_area(task_size(task));
  if (offset < 0 || x >= view->width || y * view->width + x >= pixels || channel >= image->channels)
    return -1;
  const WordFormat format = entry_format(task->core, result_buffer(task), LANES_SIGNED);
  const int64_t lane = frame % task->core->batch * task->core->block_out + channel % image->lanes;
  return buffer_address(image->buffer) +
         (channel / image->lanes * pixels + y * view->width + x) * (int64_t)word_bytes(format) +
         lane * format.type.bits / 8;
}

// Zero where there is no such filter, or the channel is of another group. XNOR becomes a product with 1 or -1.
static int64_t weight_at(const Task *task, int64_t filter, int64_t channel, int64_t tap) {
  const Product *product = task->product;
  const int64_t filters = task->result.channels, depth = task->images[0].channels / product->groups;
  const int64_t within =
      product->groups == 1 ? channel : channel - filter / (filters / product->groups) * depth;
  if (filter >= filters || within < 0 || within >= depth)
    return 0;
  const int64_t index = (tap * depth + within) * filters + filter,
                weight = product->weights->type.kind == TYPE_FLOAT
                             ? lane_of_value(product->weights->type, task->weight_values, index)
                             : task_weight(task, index);
  return !product->xnor ? weight : weight > 0 ? 1 : -1;
}

// The tap in a column of one of a depthwise block's entries, or -1. Each step's taps start a new entry.
static int64_t depthwise_tap(const Task *task, int64_t entry, int64_t column) {
  const Extent kernel = task_kernel(task), taps = task->taps;
  const int64_t per_step = max64(1, task_weight_entries(task, extent_area(taps))), step = entry / per_step,
                across = ceil_div(kernel.w, taps.w);
  const int64_t within = entry % per_step * task->core->block_in + column,
                y = step / across * taps.h + within / taps.w, x = step % across * taps.w + within % taps.w;
  return within < extent_area(taps) && y < kernel.h && x < kernel.w ? y * kernel.w + x : -1;
}

// [output block][input block][tap], as TVM has them, and then the identity.
static void write_weights(Arena *scratch, const Task *task, uint8_t *entry) {
  const WordFormat format = entry_format(task->core, SRAM_WEIGHT, LANES_SIGNED);
  const int64_t columns = task->core->block_in, rows = task->result.lanes, kernel = task_kernel_entries(task),
                entries = task_weight_image_entries(task), pitch = entries / image_blocks(&task->result);
  int64_t *lanes = NEW_ARRAY(scratch, int64_t, format.lanes);
  for (int64_t at = 0; at < entries; at++, entry += word_bytes(format)) {
    const int64_t filter = at / pitch * rows, channel = at % pitch / kernel * columns;
    for (int64_t column = 0; column < columns; column++) {
      const int64_t tap = task->work == WORK_MATRIX ? at % kernel : depthwise_tap(task, at % kernel, column);
      for (int64_t row = 0; row < rows; row++)
        lanes[row * columns + column] =
            (tap < 0 ? 0
                     : weight_at(task, filter + row,
                                 task->work == WORK_MATRIX ? channel + column : filter + row, tap)) -
            task->weight_offset;
    }
    word_pack(format, lanes, entry);
  }
  for (int lane = 0; lane < format.lanes; lane++)
    lanes[lane] = lane / columns == lane % columns;
  if (task_has_identity(task))
    word_pack(format, lanes, entry);
}

void dram_write_constants(Arena *scratch, const Task *task, const void *weights, uint8_t *dram) {
  Task bound = *task;
  bound.weight_values = weights;
  task = &bound;
  write_weights(scratch, task, dram + buffer_address(&task->weights));
  for (const TaskImage *image = task->images; image < task->images + task->image_count; image++)
    if (image_is_constant(image))
      dram_write_image(scratch, task, image, image->view.tensor ? image->view.tensor->values : NULL,
                       task->core->batch, dram);
}
