// Convolutions, dense layers and matrix products on integers.
#include "tiled/lowering/rules.h"

static bool counts_bipolar(const Product *product) {
  return product->xnor && product->input.kind == TYPE_BIPOLAR;
}

// The array multiplies stored values, so the zero point's share of each sum goes into the bias. XNOR's weights
// become 1 and -1: the count of equal bits is then the sum plus that of the weights below 0, or for inputs of
// -1 and 1, half of the sum plus the number of all.
static int64_t folded_bias(const Task *task, int64_t filter) {
  const Product *product = task->product;
  int64_t bias = product_biases(product) ? product_biases(product)[filter] : 0;
  for (int64_t i = 0; (product->xnor || product->input_zero_point) && i < product_depth(product); i++) {
    const int64_t weight = task_weight(task, i * product->filters + filter);
    bias += product->xnor ? counts_bipolar(product) || weight <= 0 : -weight * product->input_zero_point;
  }
  return bias;
}

static bool has_bias(const Product *product) {
  return product_biases(product) || product->input_zero_point || product->xnor;
}

typedef struct {
  const Product *product;
  bool sees_wraps; // A sum that has wrapped in the board's own lanes is beyond telling.
} Finishing;

static void finish_sums(const void *context, int64_t *sums, const int64_t *biases, Site *site) {
  const Finishing *finishing = context;
  const Product *product = finishing->product;
  for (int lane = 0; lane < site->count; lane++) {
    const int64_t sum = (int64_t)((uint64_t)sums[lane] + (uint64_t)(has_bias(product) ? biases[lane] : 0)) >>
                        counts_bipolar(product),
                  held = datatype_decode(product->finish.accumulator, (uint64_t)sum);
    site->wrapped |= held != sum && finishing->sees_wraps;
    sums[lane] = finish_apply(&product->finish, site->channel + lane, held, product->output);
  }
}

static bool has_known_range(const Product *product) {
  return product->weights->values && !product_biases(product) && !product->input_zero_point;
}

// Whether the board's sums always equal those in the layer's own accumulator.
static bool sums_agree(const Product *product, const Board *board) {
  const DataType accumulator = product->finish.accumulator;
  if (accumulator.kind == TYPE_INT && accumulator.bits >= board->accumulator_bits)
    return true;
  if (!has_known_range(product))
    return false;
  return datatype_holds_range(accumulator, product_sum_range(product));
}

// VTA's own ALU can add a bias, shift and clamp.
static bool add_plain_finish(Task *task, int biases) {
  const Product *product = task->product;
  const Finish *finish = &product->finish;
  const bool shifts = finish->kind == FINISH_REQUANTISE && !finish->requantiser.scales;
  if ((finish->kind != FINISH_NONE && !shifts) || !sums_agree(product, task->core->board))
    return false;
  AluPass passes[MAX_PASSES];
  int count = 0;
  if (biases)
    passes[count++] = (AluPass){ALU_ADD, .image = biases};
  // The HLS design takes a larger amount for a negative one.
  const int amount = counts_bipolar(product) + (shifts ? finish->requantiser.shift : 0);
  for (int left = amount, most = (int)task->core->board->accumulator_bits / 2 - 1; left > 0 && count < 4;
       left -= most) {
    passes[count++] = (AluPass){ALU_SHIFT, .immediate = (int)min64(left, most)};
    if (count == 4 && left > most)
      return false;
  }
  return shifts ? task_add_bounded(task, passes, count, finish->requantiser.bounds)
                : task_add_plain(task, passes, count);
}

static void add_finish(const Lowering *lowering, Task *task) {
  const Product *product = task->product;
  const Finish *finish = &product->finish;
  const int biases = has_bias(product) ? task_add_constants(lowering, task, folded_bias) : 0;
  if (add_plain_finish(task, biases))
    return;
  const Finishing finishing = {product, finish->accumulator.bits < task->core->board->accumulator_bits};
  Formula formula = {"wrap", WRAP_PASSES, finish_sums,
                     arena_copy(lowering->arena, &finishing, sizeof finishing)};
  if (finish->kind == FINISH_THRESHOLDS) {
    formula.name = "thresholds";
    formula.passes = threshold_passes(&finish->thresholds) + (biases > 0);
  } else if (finish->kind != FINISH_NONE) {
    formula.name = "requantise";
    formula.passes = finish->requantiser.scales ? SCALE_PASSES : SHIFT_PASSES;
  }
  task_add_formula(task, biases, formula);
}

// By their type, or if the board's lanes are narrower than that, by their values.
static Range weight_range(const Layer *layer, int64_t bits) {
  const Tensor *weights = layer->product.weights;
  if (layer->product.xnor)
    return (Range){-1, 1};
  const int64_t zero = layer->kind == OP_MATMUL ? weights->quantisation.zero_point : 0;
  if (lanes_hold(weights->type, bits) || !weights->values)
    return (Range){datatype_min(weights->type) - zero, datatype_max(weights->type) - zero};
  const Range range = tensor_range(weights);
  return (Range){min64(range.low, 0), max64(range.high, 0)};
}

// Sets how the array reads its weights. Returns false if they have more values than a lane.
static bool fit_weights(Task *task, const Layer *layer) {
  const int64_t bits = task->core->board->weight_bits;
  const Range range = weight_range(layer, bits);
  const DataType covering = datatype_covering(range.low, range.high);
  task->weight_lanes = covering.kind == TYPE_UINT && covering.bits == bits ? LANES_UNSIGNED : LANES_SIGNED;
  if (covering.bits <= bits)
    return true;
  task->weight_offset = range.low - datatype_min(int_type((int)bits));
  return (uint64_t)range.high - (uint64_t)range.low <= UINT64_MAX >> (64 - bits);
}

// Into how many digits the host must cut an input, or 0 if that cannot help: the sums must be able to shift by
// a digit, and a border must be zeros in each.
static int input_digits(const Lowering *lowering) {
  const Product *product = &lowering->layer->product;
  const Board *board = lowering->core->board;
  const Layer *padding = residence_of(lowering, layer_input(lowering->layer))->padding;
  if (lanes_hold(product->input, board->input_bits))
    return 1;
  const int bits = digit_bits(lowering->core);
  if (bits == 0 || bits > board->accumulator_bits / 2 || product->input_zero_point ||
      (padding && padding->remap.fill != 0))
    return 0;
  return 1 + (int)ceil_div(max64(1, signed_bits(product->input) - board->input_bits), bits);
}

// Sets up a task without images, or returns why there can be none.
static const char *begin_product(const Lowering *lowering, Task *task) {
  const Product *product = &lowering->layer->product;
  const Board *board = lowering->core->board;
  *task = task_of(lowering, product_is_depthwise(product) ? WORK_DEPTHWISE : WORK_MATRIX);
  DataType sums = product->finish.accumulator;
  if (sums.bits + counts_bipolar(product) > board->accumulator_bits && has_known_range(product)) {
    const Range range = product_sum_range(product);
    sums = datatype_covering(min64(range.low, -1), saturating_product(range.high, 1 + counts_bipolar(product)));
  }
  if (!input_digits(lowering))
    return too_wide(lowering, "inputs", product->input, board->input_bits, "LOG_INP_WIDTH");
  if (!fit_weights(task, lowering->layer))
    return too_wide(lowering, "weights", product->weights->type, board->weight_bits, "LOG_WGT_WIDTH");
  if (!lanes_hold(sums, board->accumulator_bits))
    return too_wide(lowering, "sums", sums, board->accumulator_bits, "LOG_ACC_WIDTH");
  return tensors_flaw(lowering);
}

// The result is the pixels of the layer's output from `first` on that the task's own product has.
static void add_product(Lowering *lowering, Task task, TaskImage input, Extent first) {
  const Product *whole = &lowering->layer->product;
  input.digits = input_digits(lowering);
  input.wide = false;
  task_add_image(lowering, &task, input);
  task_set_result(lowering, &task, layer_output(lowering->layer), whole->output, whole->window.output,
                  whole->filters);
  image_take_part(&task.result, (IndexRange){0, whole->filters}, first, product_spread(whole),
                  task.product->window.output);
  add_finish(lowering, &task);
  add_task(lowering, &task);
}

// A dense layer after a flattened image is a convolution with a kernel as large as that image, so it can read
// the image where it is.
static TaskImage input_image(const Lowering *lowering, const Task *task) {
  const Product *product = task->product;
  const Tensor *input = layer_input(lowering->layer);
  const TaskImage *stored = residence_of(lowering, input)->image;
  if (!stored || stored->channels == product->channels || product->groups > 1 ||
      product->channels != tensor_elements(input) ||
      extent_area(product->window.kernel) * extent_area(product->window.output) > 1 ||
      window_is_padded(&product->window) || tile_is_pinned(layer_tile(lowering->lowered->layer)))
    return window_image(lowering, task, product->window, product->channels, product->input_zero_point);
  Window window = window_pointwise(stored->window.input);
  window.kernel = window.input;
  window.output = (Extent){1, 1};
  return whole_image(task, input, window, stored->channels);
}

void share_packed_weights(const Lowering *lowering) {
  const Tasks *tasks = &lowering->lowered->tasks;
  double bytes = 0; // That reading every weight once would take.
  for (const Task *task = tasks->items;
       lowering->layer->product.image_bytes && task < tasks->items + tasks->count; task++)
    bytes += (double)(task_block_pairs(task) * task_weight_entries(task, extent_area(task_kernel(task))) *
                      task->core->entry_bytes[SRAM_WEIGHT]);
  const double ratio = (double)lowering->layer->product.image_bytes / bytes;
  for (Task *task = tasks->items; bytes > 0 && ratio != 1 && task < tasks->items + tasks->count; task++)
    task->weight_ratio = task_on_array(task) ? ratio : 0;
}

// A transposed convolution has a task for each phase, whose results the host interleaves.
const char *lower_product(Lowering *lowering) {
  const Product *whole = &lowering->layer->product;
  if (product_is_float(whole))
    return lower_float_product(lowering);
  Task task;
  const char *flaw = begin_product(lowering, &task);
  if (flaw)
    return flaw;
  const Phases phases = product_phases(lowering->arena, whole);
  for (const Phase *phase = phases.items; phase < phases.items + phases.count; phase++) {
    task.product = &phase->product;
    task.weight_values = phase->product.weights->values;
    add_product(lowering, task, input_image(lowering, &task), phase->first);
  }
  share_packed_weights(lowering);
  return NULL;
}

enum { MOST_MATRICES = 1024 };

// A task for each pair of matrices, with the second as its weights.
const char *lower_matmul(Lowering *lowering) {
  const Layer *layer = lowering->layer;
  const Extent size = layer->product.window.output, line = {1, size.w};
  if (layer_is_float(layer))
    return "it needs binary32 values";
  if (lowering->core->batch > 1)
    return "each frame has weights of its own, and the array shares them among a batch; set LOG_BATCH to 0";
  if (size.h > MOST_MATRICES)
    return arena_printf(lowering->arena, "it multiplies more than %d pairs of matrices", MOST_MATRICES);
  Task task;
  const char *flaw = begin_product(lowering, &task);
  if (flaw)
    return flaw;
  Product *one = arena_copy(lowering->arena, &layer->product, sizeof *one);
  one->window = window_pointwise(line);
  task.product = one;
  task.computed_weights = layer->inputs.items[1];
  for (Extent first = {0, 0}; first.h < size.h; first.h++) {
    TaskImage input = whole_image(&task, layer_input(layer), layer->product.window, one->channels);
    image_take_part(&input, (IndexRange){0, one->channels}, first, (Extent){1, 1}, line);
    task.first_weight = first.h * tensor_elements(one->weights);
    add_product(lowering, task, input, first);
  }
  return NULL;
}
