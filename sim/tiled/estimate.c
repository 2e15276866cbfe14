// All tiles and steps are taken to have the mean size, which those of an even split nearly have.
#include "tiled/estimate.h"

#include <math.h>

static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double smaller(double a, double b) { return a < b ? a : b; }

BusCosts bus_costs(const TiledCore *core) {
  const BusTiming *bus = &core->board->bus;
  const double latencies[2] = {bus->latency + 1, core->board->write_latency + 2};
  BusCosts costs;
  for (int writes = 0; writes < 2; writes++) {
    const double burst = core->burst_beats * (double)core->beat_ticks[writes] / TICKS_PER_CYCLE;
    const int in_flight = core->chisel && writes ? 1 : bus->outstanding;
    costs.per_byte[writes] =
        larger(burst, (burst + latencies[writes]) / in_flight) / core->burst_beats / bus->bytes;
    costs.per_row[writes] = core->chisel && !writes ? latencies[0] / in_flight : latencies[writes];
    costs.per_copy[writes] = core->chisel && !writes ? latencies[0] + 4 : 3;
  }
  if (core->chisel)
    costs.per_byte[1] += 1 / (double)core->entry_bytes[SRAM_OUTPUT];
  return costs;
}

// Of a rectangle from each of some planes of an image, or of none if `bytes` is 0.
static Estimate copy_cost(const BusCosts *costs, bool writes, Extent image, double h, double w, double planes,
                          bool merges, int64_t entry_bytes) {
  const double rows = smaller(h, image.h), width = smaller(w, image.w),
               bytes = planes * rows * width * (double)entry_bytes;
  const bool flat = merges && (width == image.w || rows == 1);
  const double copies = flat ? 1 : planes, runs = !flat                                 ? planes * rows
                                                  : rows == image.h && width == image.w ? 1
                                                                                        : planes;
  return (Estimate){copies * costs->per_copy[writes] + runs * costs->per_row[writes] +
                        bytes * costs->per_byte[writes],
                    bytes};
}

typedef struct {
  const Task *task;
  const BusCosts *costs;
  double down, across, deep, steps; // Tiles along each axis, and steps in a tile.
  double h, w, co;                  // The mean tile.
} Split;

static Estimate image_cost(const Split *split, int index, double planes, double *entries) {
  const Task *task = split->task;
  const TaskImage *image = &task->images[index];
  const Window *window = &image->window;
  const Footprint whole =
      task_footprint(task, window, (Extent){task->tile.h, task->tile.w}, index ? (Extent){1, 1} : task->taps);
  const double h = (double)whole.h - (task->tile.h - split->h) * window->stride.h / whole.row_step,
               w = (double)whole.w - (task->tile.w - split->w) * window->stride.w;
  const bool merges = !window_is_padded(window) && whole.row_step == 1;
  Estimate cost = copy_cost(split->costs, false, window->input, h, w, planes, merges,
                            task->core->entry_bytes[image_buffer(image)]);
  *entries = planes * h * w;
  if (!task->core->chisel && window_is_padded(window)) // The border, shared among the tiles.
    cost.cycles += planes * (h * (window->pad.w + window->pad_after.w) / split->across +
                             w * (window->pad.h + window->pad_after.h) / split->down);
  return cost;
}

// One tile's cycles: of a step's loads and its reduction, of clearing and finishing, and of the store.
typedef struct {
  double first_load, load, reduce, finish, store, bytes;
} TileCost;

enum { INSTRUCTION_CYCLES = PIPELINE_CYCLES + 1 };

static void add_reduction(const Split *split, const Allotment *allotment, TileCost *tile) {
  const Task *task = split->task;
  const bool matrix = task->work == WORK_MATRIX;
  const double kernel_steps = (double)task_kernel_steps(task),
               taps = (double)extent_area(task_kernel(task)) / kernel_steps,
               ci = task_depth(task, (IndexRange){0, task->tile.co}).count /
                    (split->steps / kernel_steps / task->images[0].digits);
  double entries = 0;
  const Estimate inputs = image_cost(split, 0, matrix ? ci : split->co, &entries);
  Estimate weights = {0};
  if (task_on_array(task)) {
    const double per_block = matrix ? ci * taps : (double)task_weight_entries(task, extent_area(task->taps));
    weights.bytes = split->co * per_block * (double)task->core->entry_bytes[SRAM_WEIGHT] *
                    (task->weight_ratio > 0 ? task->weight_ratio : 1);
    weights.cycles = split->costs->per_copy[0] + (split->steps > 1 ? split->co : 1) * split->costs->per_row[0] +
                     weights.bytes * split->costs->per_byte[0];
  }
  // Operands stay for the next tile if all of a tile's steps have slots.
  const double places = split->down * split->across;
  const bool inputs_stay = task->frugal && matrix && task->product->groups == 1 &&
                           (task->blocks_first || places == 1) &&
                           split->steps <= allotment->slots[SRAM_INPUT] && !task_has_identity(task);
  const bool weights_stay = task->frugal && (!task->blocks_first || split->deep == 1) &&
                            split->steps <= allotment->slots[SRAM_WEIGHT];
  const double input_share = inputs_stay ? 1 / split->deep : 1, weight_share = weights_stay ? 1 / places : 1;
  tile->bytes = split->steps * (inputs.bytes * input_share + weights.bytes * weight_share);
  tile->reduce = split->h * split->w * split->co * ci * taps * (task->work == WORK_FOLD ? ALU_PASS_CYCLES : 1) +
                 INSTRUCTION_CYCLES;
  if (task->images[0].wide) {
    tile->reduce += inputs.cycles;
    return;
  }
  tile->reduce += task->work == WORK_FOLD ? 2 * (entries + INSTRUCTION_CYCLES) : 0;
  tile->first_load = inputs.cycles + weights.cycles;
  tile->load = inputs.cycles * input_share + weights.cycles * weight_share;
}

static void add_finish(const Split *split, TileCost *tile) {
  const Task *task = split->task;
  tile->finish = split->h * split->w * split->co * (1 + task_finish_cycles(task)) +
                 (1 + task->pass_count) * INSTRUCTION_CYCLES;
  for (int i = 1; i < task->image_count; i++) {
    double entries = 0;
    const Estimate cost = image_cost(split, i, split->co, &entries);
    const bool stays =
        extent_area(task->images[i].window.input) == 1 && (!task->blocks_first || split->deep == 1);
    const double share = stays ? 1 / (split->down * split->across) : 1;
    tile->bytes += share * cost.bytes;
    tile->finish += share * (task->images[i].wide ? cost.cycles : 2 * (entries + INSTRUCTION_CYCLES));
    tile->load += task->images[i].wide ? 0 : share * cost.cycles / split->steps;
  }
  const Estimate store = copy_cost(split->costs, true, task_size(task), split->h, split->w, split->co, true,
                                   task->core->entry_bytes[result_buffer(task)]);
  tile->store = store.cycles;
  tile->bytes += store.bytes;
}

// Each pair of slots and each shape of tile has micro-ops of its own, which the compute module waits for.
static double micro_op_cycles(const Split *split, double steps) {
  const Task *task = split->task;
  const Tile *tile = &task->tile;
  const double length = (double)extent_area(task->taps) *
                        smaller(tile->ci, larger(tile->co, larger(tile->h, tile->w))) *
                        smaller(tile->co, smaller(tile->h, tile->w));
  const double runs =
      smaller(steps, task_threads(task) * (split->steps > 1 ? 2 : 1) * (split->h < tile->h ? 1.5 : 1));
  const bool thrashes = runs * length > (double)task->core->entries[SRAM_MICRO_OP];
  return (thrashes ? steps : runs) *
         (split->costs->per_copy[0] + split->costs->per_row[0] +
          length * (double)task->core->entry_bytes[SRAM_MICRO_OP] * split->costs->per_byte[0]);
}

Estimate task_estimate(const Task *task, const Allotment *allotment, const BusCosts *costs) {
  const Extent size = task_size(task);
  const int blocks = image_blocks(&task->result);
  Split split = {task,
                 costs,
                 ceil((double)size.h / task->tile.h),
                 ceil((double)size.w / task->tile.w),
                 ceil((double)blocks / task->tile.co),
                 .steps = ceil((double)task_depth(task, (IndexRange){0, task->tile.co}).count / task->tile.ci) *
                          (double)task_kernel_steps(task) * task->images[0].digits};
  split.h = size.h / split.down;
  split.w = size.w / split.across;
  split.co = blocks / split.deep;
  TileCost tile = {0};
  add_reduction(&split, allotment, &tile);
  add_finish(&split, &tile);
  const double tiles = split.down * split.across * split.deep, steps = split.steps;
  double period = steps * (tile.load + tile.reduce) + tile.finish + tile.store -
                  smaller(tile.load, tile.finish + tile.store);
  double first = steps * (tile.first_load + tile.reduce);
  if (task_threads(task) > 1) { // While a tile is finished, the loads can only get two steps ahead.
    const double stall = steps > 1 ? larger(0, tile.finish + 2 * (tile.reduce - tile.load)) : 0;
    period = larger(larger(steps * tile.load + stall, steps * tile.reduce + tile.finish), tile.store);
    first = tile.first_load + (steps - 1) * larger(tile.first_load, tile.reduce) + tile.reduce;
  }
  const double bytes = tiles * tile.bytes,
               dram = bytes / task->core->board->bus.bytes * (double)task->core->dram_ticks / TICKS_PER_CYCLE;
  return (Estimate){larger(dram, first + tile.finish + tile.store + (tiles - 1) * period) +
                        micro_op_cycles(&split, tiles * steps),
                    bytes};
}
