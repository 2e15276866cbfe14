// Pools. The array adds up a window of inputs; a maximum, or a sum of wide values, is the ALU's.
#include "base/half.h"
#include "tiled/lowering/rules.h"

static void finish_pool(const void *context, int64_t *sums, const int64_t *source, Site *site) {
  (void)source;
  const Layer *layer = context;
  const Pool *pool = &layer->pool;
  // The tiler makes one column of an image whose windows are single pixels.
  const int64_t taps =
      extent_area(layer->window.kernel) == 1 ? 1 : pool_taps(pool, &layer->window, (Extent){site->y, site->x});
  const DataType output = layer_output(layer)->type;
  for (int lane = 0; lane < site->count; lane++)
    sums[lane] = layer_is_float(layer)
                     ? half_nearest(float_pool_finish(pool, float_of_lane(sums[lane]), taps))
                     : datatype_decode(output, datatype_encode(output, pool_finish(pool, sums[lane], taps)));
}

static void fold_floats(const void *pool, int64_t *sums, const int64_t *source, Site *site) {
  for (int lane = 0; lane < site->count; lane++)
    sums[lane] = lane_of_float(float_pool_step(pool, float_of_lane(sums[lane]), float_of_lane(source[lane])));
}

static void fold_bytes(const void *context, int64_t *sums, const int64_t *source, Site *site) {
  const Layer *layer = context;
  for (int lane = 0; lane < site->count; lane++)
    sums[lane] =
        pool_step(&layer->pool, sums[lane], datatype_decode(layer_input(layer)->type, (uint64_t)source[lane]));
}

static bool add_plain_finish(Task *task, const Pool *pool, DataType reduced) {
  AluPass passes[MAX_PASSES];
  if (pool->kind == POOL_MAXIMUM && pool->clamps && !pool->bounds.zero_point &&
      pool->bounds.low <= datatype_min(reduced) && pool->bounds.high >= datatype_max(reduced))
    return true;
  if (pool->kind == POOL_MAXIMUM && pool->clamps)
    return task_add_bounded(task, passes, 0, pool->bounds);
  if (pool->clamps ||
      (pool->kind != POOL_MAXIMUM && (pool->kind != POOL_SUM || pool->shift ||
                                      !datatype_holds_range(pool->sum_type, datatype_range(reduced)))))
    return false;
  return datatype_holds_range(task->result.type, datatype_range(reduced));
}

const char *lower_pool(Lowering *lowering) {
  const Layer *layer = lowering->layer;
  const Pool *pool = &layer->pool;
  const DataType input = layer_input(layer)->type;
  const bool floats = layer_is_float(layer), maximum = pool->kind == POOL_MAXIMUM;
  const char *flaw = tensors_flaw(lowering);
  if (flaw)
    return flaw;
  const int64_t bits = lowering->core->board->accumulator_bits;
  const bool sums_floats = pool->kind == POOL_FLOAT_AVERAGE;
  const DataType reduced = floats || maximum ? input
                           : sums_floats     ? int_type(32)
                                             : sum_type_of(input, extent_area(layer->window.kernel));
  const bool wraps_anyway = pool->kind == POOL_SUM && pool->sum_type.bits <= bits;
  if (!floats && !wraps_anyway && signed_bits(reduced) > bits)
    return too_wide(lowering, "sums", reduced, bits, "LOG_ACC_WIDTH");
  const bool wide = !floats && !lanes_hold(input, lowering->core->board->input_bits);
  Task task = task_of(lowering, maximum || wide || sums_floats ? WORK_FOLD : WORK_SUM);
  task.fold.function = maximum ? ALU_MAXIMUM : ALU_ADD;
  task.start = floats ? lane_of_float(float_pool_start(pool)) : maximum ? datatype_min(input) : 0;
  if (floats)
    task.fold.formula = (Formula){"maximum", 1, fold_floats, pool};
  if (sums_floats)
    task.fold.formula = (Formula){"sum", 1, fold_bytes, layer};
  task_add_image(lowering, &task,
                 window_image(lowering, &task, layer->window, layer->channels,
                              floats        ? half_nearest(float_pool_start(pool))
                              : sums_floats ? pool->input_zero_point
                                            : task.start));
  task_set_result(lowering, &task, layer_output(layer), layer_output(layer)->type, layer->window.output,
                  layer->channels);
  const int passes = floats                                      ? 1
                     : pool->kind == POOL_AVERAGE || sums_floats ? AVERAGE_PASSES
                     : pool->kind == POOL_MEAN                   ? SCALE_PASSES
                                                                 : SHIFT_PASSES;
  if (floats || !add_plain_finish(&task, pool, reduced))
    task_add_formula(&task, 0, (Formula){"pool", passes, finish_pool, layer});
  add_task(lowering, &task);
  return NULL;
}
