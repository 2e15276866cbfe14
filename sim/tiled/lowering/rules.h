// What the rules of lowering share.
#pragma once

#include "tiled/lowering/lowering.h"

// What is known of a tensor's place in DRAM.
typedef struct {
  const TaskImage *image; // As a task stores all of it; or NULL.
  const Layer *padding;   // If not NULL, it is that layer's input with a border, which its reader's LOADs add.
} Residence;

typedef struct {
  Arena *arena;
  const TiledCore *core;
  Uses uses;
  Residence *residences; // By Use.index.
  Task *latest;          // The task that runs last so far, or NULL.
  bool latest_is_pinned;
  // Of the layer at hand.
  const Layer *layer;    // With what was fused into it.
  PlannedLayer *lowered; // Its layer is the one that was given.
} Lowering;

// A rule adds tasks, or sets the layer's place. It returns NULL, or else why the machine cannot run the layer.
typedef const char *Rule(Lowering *lowering);

Rule lower_product, lower_matmul, lower_pool, lower_elementwise, lower_copy, lower_concat, lower_split,
    lower_remap, lower_movement;

// The rest is in images.c.

static inline Residence *residence_of(const Lowering *lowering, const Tensor *tensor) {
  return &lowering->residences[use_of(&lowering->uses, tensor)->index];
}

// The one layer that reads a tensor, past any that only pass it on; NULL if there are more, or it is an output.
const Layer *sole_reader(const Lowering *lowering, const Tensor *tensor);

// The core with the same SRAMs cut into entries of fp16 pixels, of such weights and of binary32 sums.
const TiledCore *float_core(const Lowering *lowering, int weight_bits);

// A task of the board's core, or for floats of one like it. It has no images yet.
Task task_of(const Lowering *lowering, Work work);

static inline int signed_bits(DataType type) { return type.bits + (type.kind == TYPE_UINT); }

// The reason for values that need more than the `bits` that a key of the board gives.
const char *too_wide(const Lowering *lowering, const char *what, DataType type, int64_t bits, const char *key);

// Why no lane can hold the values of one of the layer's tensors, or NULL.
const char *tensors_flaw(const Lowering *lowering);

// All of a tensor, as an image of `channels` that a window reads. The image is for the task's next operand.
TaskImage whole_image(const Task *task, const Tensor *tensor, Window window, int channels);

// The layer's input likewise, with what the host or the padding before it leave to the LOADs.
TaskImage window_image(const Lowering *lowering, const Task *task, Window window, int channels, int64_t fill);

// Whether `reader` would take a remap as the padding of its window.
bool takes_padding(const Layer *reader, const Layer *remap);

// Adds an operand, and finds out whether an earlier task has left it in DRAM. Returns its index.
int task_add_image(const Lowering *lowering, Task *task, TaskImage image);

// One constant for each channel, as wide as sums.
int task_add_constants(const Lowering *lowering, Task *task,
                       int64_t (*by_channel)(const Task *task, int64_t channel));

// All of a tensor, or with NULL an image that is only for the next task.
void task_set_result(const Lowering *lowering, Task *task, const Tensor *tensor, DataType type, Extent size,
                     int channels);

// Narrows a whole image to some channels, and to every `spread`th pixel from `first` on, of which it has
// `size`.
void image_take_part(TaskImage *image, IndexRange channels, Extent first, Extent spread, Extent size);

// With no more passes than the board allows.
void task_add_formula(Task *task, int image, Formula formula);

// Adds plain passes, unless an immediate is too large for one or the board allows fewer. Returns whether it
// did.
bool task_add_plain(Task *task, const AluPass *passes, int count);

// Likewise with the passes that add a zero point and clamp after them. `passes` has room for three more.
bool task_add_bounded(Task *task, AluPass *passes, int count, Bounds bounds);

// Makes it the layer's next task, and notes where its result is.
Task *add_task(Lowering *lowering, const Task *task);
void note_result(const Lowering *lowering, const Task *task);

// A task that brings an image into the sums as it is.
Task copy_task(const Lowering *lowering, TaskImage image);

// The formula that rounds binary32 sums to fp16, after an affine map that may be NULL: float_products.c.
Formula float_finish(const Affine *affine);
int affine_passes(const Affine *affine);
Rule lower_float_product;

// Gives the layer's tasks their shares of the packed image that its weights came from, if there is one.
void share_packed_weights(const Lowering *lowering);

// The passes of a formula are assumed, by counting its shifts, products, sums, minima and maxima.
enum {
  TABLE_PASSES = 1,
  WRAP_PASSES = 2,
  SHIFT_PASSES = 3,
  AVERAGE_PASSES = 4,
  SCALE_PASSES = 5,
  SCALED_ADD_PASSES = 9
};

// A binary search.
static inline int threshold_passes(const Thresholds *thresholds) {
  return (int)max64(1, ceil_log2(thresholds->levels->shape.dims[1] + 1));
}

typedef enum { RULE_NONE, RULE_ARITHMETIC, RULE_MOVEMENT } RuleKind;

RuleKind rule_kind(OperationKind kind);
