// A task is what one program of the tiled machine does: it reduces a window of one image for each output pixel,
// finishes the sums in the ALU, and stores them. A layer becomes any number of tasks, and most become one.
//
// Channels are cut into blocks, and an entry holds one block of one pixel for every frame of a batch. In DRAM
// an image is [block][y][x] of entries.
#pragma once

#include "net/layer.h"
#include "tiled/machine/instruction.h"

typedef struct Task Task;

// A piece of DRAM.
typedef struct DramBuffer {
  int64_t bytes;
  struct DramBuffer *within; // If not NULL, the address counts from that one's.
  int64_t address;
  bool placed;
} DramBuffer;

static inline int64_t buffer_address(const DramBuffer *buffer) {
  int64_t address = 0;
  for (; buffer; buffer = buffer->within)
    address += buffer->address;
  return address;
}

// Which values an image holds. Its pixels count row by row through rows of `width`, and channel c of pixel (y,
// x) is the tensor's element first + (y, x, c) . strides.
typedef struct {
  const Tensor *tensor; // NULL for an image that one task leaves to the next, and for the following.
  int64_t (*by_channel)(const Task *task, int64_t channel); // The lanes of a constant image of one pixel.
  int width;
  int64_t first, strides[3];
  // In place of the strides: each pixel holds a whole window of the tensor, which is an image of `channels`.
  const Window *windows;
  int channels;
} View;

typedef struct {
  View view;
  DataType type;
  int channels, lanes; // In all, and in a block.
  bool wide;           // Its lanes are as wide as sums, and not as inputs.
  // More than 1 for a wide image that the array multiplies. The host cuts each value into digits that inputs
  // can hold, and lays out an image of each, the highest first.
  int digits;
  Window window; // From its pixels to those of the task. A stride of 0 repeats one.
  int64_t fill;  // The lane that stands for a pixel outside it.
  DramBuffer *buffer;
  bool from_host; // The host lays it out. Otherwise an earlier task has left it there.
} TaskImage;

// How the window of the first image is reduced.
typedef enum {
  WORK_MATRIX,    // GEMM with a matrix of weights for each tap and each block of input channels.
  WORK_DEPTHWISE, // GEMM with a weight for each tap and lane.
  WORK_SUM,       // GEMM with the identity matrix, which is how VTA gets an input into its sums.
  WORK_FOLD       // The window's pixels go into the sums, and the ALU combines them.
} Work;

// One ALU instruction over a tile's sums.
typedef struct {
  AluFunction function;
  int immediate;
  int image;       // The index of its second operand; 0 if it has none but the immediate.
  Formula formula; // If it has a name, it stands in for the function.
} AluPass;

// A schedule, with the meanings that TVM gives it for VTA. A zero leaves that member to the tiler.
typedef struct {
  int h, w;   // Output pixels.
  int co, ci; // Blocks of output and of input channels.
  int oc_threads, h_threads;
} Tile;

// What the layer's attributes pin.
Tile layer_tile(const Layer *layer);

static inline bool tile_is_pinned(Tile tile) { return tile.h || tile.w || tile.co || tile.ci; }

// A float layer in several parts has further tasks, which cut its input and put its output together.
typedef enum { PURPOSE_LAYER, PURPOSE_SPLIT, PURPOSE_JOIN, PURPOSES } Purpose;

enum { MAX_TASK_IMAGES = 4, MAX_PASSES = 12 };

struct Task {
  const TiledCore *core;
  Purpose purpose;
  Work work;
  TaskImage images[MAX_TASK_IMAGES], result;
  int image_count;
  int64_t start; // The lane that sums start from.
  AluPass fold;  // Of WORK_FOLD.
  AluPass passes[MAX_PASSES];
  int pass_count;
  // It stands for a layer that only moves values. The host plays the part of a LOAD that could gather them: it
  // lays out the layer's output, which the task then copies.
  bool gathers;

  // Of the two kinds of work with weights.
  const Product *product; // Only its weights, groups and XNOR count: the first image has the window.
  const void *weight_values;
  const Tensor *computed_weights; // If not NULL, they are a part of this tensor, which the host lays out anew,
  int64_t first_weight;           // from this element on, and less the tensor's zero point.
  LaneKind weight_lanes;
  int64_t weight_offset; // What the array adds to each of those lanes.
  double weight_ratio;   // A packed image's bytes for each byte of the weight entries, or 0 without one.
  const void *context;   // For a view's by_channel().

  // The tiler sets these.
  Tile tile;
  Extent taps;       // The part of the kernel that one step takes.
  bool blocks_first; // Tiles that follow each other differ in their channels rather than in their pixels.
  bool frugal;       // Unlike TVM's schedule, it loads neither what an SRAM still holds nor rows that it skips.

  // In DRAM.
  DramBuffer weights, micro_ops, instructions;
};

typedef LIST_OF(Task) Tasks;

typedef struct {
  int first, count;
} IndexRange;

static inline bool task_on_array(const Task *task) { return task->work <= WORK_DEPTHWISE; }
static inline bool task_is_float(const Task *task) { return task->images[0].type.kind == TYPE_FLOAT; }
static inline int task_threads(const Task *task) { return task->tile.oc_threads * task->tile.h_threads; }
static inline Extent task_size(const Task *task) { return task->result.window.input; }
static inline Extent task_kernel(const Task *task) { return task->images[0].window.kernel; }
static inline int image_blocks(const TaskImage *image) { return (int)ceil_div(image->channels, image->lanes); }

// The SRAM that an image goes into, and the one that a result leaves from.
static inline SramKind image_buffer(const TaskImage *image) {
  return image->wide ? SRAM_ACCUMULATOR : SRAM_INPUT;
}
static inline SramKind result_buffer(const Task *task) {
  return task->result.wide ? SRAM_ACCUMULATOR : SRAM_OUTPUT;
}

static inline int64_t image_entries(const TaskImage *image) {
  return extent_area(image->window.input) * image_blocks(image) * image->digits;
}

// Of all digits but the highest, which has the sign.
static inline int digit_bits(const TiledCore *core) { return (int)core->board->input_bits - 1; }

// Of an integer product.
static inline int64_t task_weight(const Task *task, int64_t index) {
  return storage_get(storage_of(task->product->weights->type), task->weight_values,
                     task->first_weight + index) -
         (task->computed_weights ? task->computed_weights->quantisation.zero_point : 0);
}

// Whether lanes of so many bits hold every value of an integer type, and how they are then read.
bool lanes_hold(DataType type, int64_t bits);
LaneKind image_lanes(const TiledCore *core, const TaskImage *image);

// The input blocks that some output blocks sum over. Only WORK_MATRIX has more than one.
IndexRange task_depth(const Task *task, IndexRange output_blocks);
int64_t task_block_pairs(const Task *task); // Of an output block and such an input block.

// The pixels that a LOAD brings for so many outputs and taps, and the image's rows from one of them to the
// next.
typedef struct {
  int64_t h, w;
  int row_step;
} Footprint;

static inline Footprint task_footprint(const Task *task, const Window *window, Extent outputs, Extent taps) {
  const bool skips = task->frugal && taps.h == 1 && window->stride.h > 1;
  return (Footprint){skips ? outputs.h
                           : (outputs.h - 1LL) * window->stride.h + (taps.h - 1LL) * window->dilation.h + 1,
                     (outputs.w - 1LL) * window->stride.w + (taps.w - 1LL) * window->dilation.w + 1,
                     skips ? window->stride.h : 1};
}

// The steps into which the tiler's `taps` cut the kernel.
static inline int64_t task_kernel_steps(const Task *task) {
  return ceil_div(task_kernel(task).h, task->taps.h) * ceil_div(task_kernel(task).w, task->taps.w);
}

// Weight entries for one output block, one input block and so many taps.
static inline int64_t task_weight_entries(const Task *task, int64_t taps) {
  return task->work == WORK_MATRIX      ? taps
         : task->work == WORK_DEPTHWISE ? ceil_div(taps, task->core->block_in)
                                        : 0;
}

// The same for the whole kernel, in DRAM. The identity matrix follows the weights there, if the task has it.
int64_t task_kernel_entries(const Task *task);
int64_t task_weight_image_entries(const Task *task);
bool task_has_identity(const Task *task);

// How the task shares out the SRAMs. A slot has room for one step's operands or one tile's sums; with two, one
// can be loaded or stored while the other is in use. The staging areas follow the slots of sums.
typedef struct {
  int64_t slot_entries[SRAM_KINDS];
  int slots[SRAM_KINDS];
  int64_t staging[MAX_TASK_IMAGES]; // The first entry for each image that the ALU reads.
  int64_t entries[SRAM_KINDS];      // In all. Of micro-ops, the most that one instruction needs.
} Allotment;

Allotment task_allotment(const Task *task);

// Useful multiply-accumulates for one frame, and the cycles of the reduction alone.
int64_t task_macs(const Task *task);
int64_t task_ideal_cycles(const Task *task);

// Of the ALU for one entry, in all passes.
int task_finish_cycles(const Task *task);
