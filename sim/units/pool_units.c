// The three pools: on windows that a generator has laid out, on windows that lie side by side, and on a whole
// image.
#include "base/numbers.h"
#include "units/fabric.h"
#include "units/unit_type.h"

// Folds `count` words, `stride` apart, into datapath->lanes. They start afresh unless `resume` is set.
static void reduce_words(Datapath *datapath, int64_t first, int64_t count, int64_t stride, bool resume) {
  for (int64_t i = 0; i < count; i++) {
    const int64_t *values = datapath_operands(datapath, 0, first + i * stride);
    for (int lane = 0; lane < datapath->results.format.lanes; lane++)
      datapath->lanes[lane] = i == 0 && !resume
                                  ? values[lane]
                                  : pool_step(&datapath->layer->pool, datapath->lanes[lane], values[lane]);
  }
}

static Control window_pool_control(Build *build) {
  const Window *window = &build->layer->window;
  const int64_t results = extent_area(window->output) * pe_folds(build->layer);
  return hls_control(build, reducing_schedule(build->arena, results, extent_area(window->kernel), 1),
                     SHELL_INLINE, 1);
}

static void produce_window_pool(Datapath *datapath) {
  const Layer *layer = datapath->layer;
  const int64_t taps = extent_area(layer->window.kernel);
  reduce_words(datapath, datapath->beat * taps, taps, 1, false);
  for (int lane = 0; lane < hardware_of(layer)->pe; lane++)
    datapath->lanes[lane] = pool_finish(&layer->pool, datapath->lanes[lane], taps);
  datapath_forget(datapath, 0, (datapath->beat + 1) * taps);
  datapath_give_lanes(datapath);
}

static void window_pool_faults(const Build *build) {
  const DataType input = layer_input(build->layer)->type, output = layer_output(build->layer)->type;
  if (build->layer->pool.kind == POOL_MAXIMUM ? !datatype_equal(input, output)
                                              : (datatype_min(input) < 0) != (datatype_min(output) < 0))
    UNIT_FAULT(build, "operand-type", "FINN's Pool does not turn %s into %s; give its output the input's type",
               datatype_name(input).text, datatype_name(output).text);
}

static void pool_estimate(Bill *bill, const Layer *layer) {
  bill_hls_loop(bill, layer);
  bill_luts(bill, LUTS.lane_bit, unit_input_bits(layer, 0));
}

static bool pools_integers(const Layer *layer, PoolKind kind) {
  return layer->pool.kind == kind && !layer->pool.clamps && !layer_is_float(layer);
}

static bool suits_windows(const Layer *layer) {
  return layer->window.group && (pools_integers(layer, POOL_MAXIMUM) || pools_integers(layer, POOL_SUM));
}

const UnitType window_pool_unit = {"Pool",
                                   OP_POOL,
                                   .suits = suits_windows,
                                   .settings = "PE",
                                   .folds = folds_by_pe,
                                   .control = window_pool_control,
                                   .faults = window_pool_faults,
                                   .produce = produce_window_pool,
                                   .estimate = pool_estimate,
                                   .calibrated = true};

// Only the one-dimensional unit is folded.
static Folds max_pool_folds(const Layer *layer) {
  const Window *window = &layer->window;
  if (window_is_one_dimensional(window))
    return (Folds){hardware_of(layer)->pe, hardware_of(layer)->pe,
                   extent_area(window->output) * pe_folds(layer) * (extent_area(window->kernel) + 1)};
  const double side = window->input.w, kernel = window->kernel.w;
  return (Folds){layer->channels, layer->channels, (int64_t)(side * side * (1 + 1 / (kernel * kernel)))};
}

// The unit is a sequence of loops. The idle iterations stand for the cycles between them, and are fitted to
// recordings of windows of 2 and 2x2.
enum { LOOP_GAP = 4 };

static void schedule_bands(Schedule *schedule, int64_t bands, int64_t reads, int64_t last_reads,
                           int64_t writes) {
  schedule_loop(schedule, bands - 1);
  schedule_run(schedule, reads, READ);
  schedule_run(schedule, LOOP_GAP, IDLE);
  schedule_run(schedule, writes, WRITE);
  schedule_run(schedule, LOOP_GAP, IDLE);
  schedule_end(schedule);
  schedule_run(schedule, last_reads, READ);
  schedule_run(schedule, LOOP_GAP, IDLE);
  schedule_run(schedule, writes, WRITE);
}

// With more than one bit, the loop over a window's row is not merged with those around it, and restarts each
// time.
static void schedule_multi_bit_bands(Schedule *schedule, const Window *window) {
  schedule_run(schedule, window->output.w - 1, IDLE);
  schedule_loop(schedule, window->output.h);
  schedule_run(schedule, LOOP_GAP, IDLE);
  schedule_loop(schedule, (int64_t)window->kernel.h * window->output.w);
  schedule_run(schedule, LOOP_GAP - 1, IDLE);
  schedule_run(schedule, window->kernel.w, READ);
  schedule_run(schedule, 1, IDLE);
  schedule_end(schedule);
  schedule_run(schedule, window->output.w, WRITE);
  schedule_end(schedule);
}

static Control line_pool_control(Build *build) {
  const Layer *layer = build->layer;
  const int64_t folds = pe_folds(layer), outputs = extent_area(layer->window.output);
  const int64_t band = extent_area(layer->window.kernel) * folds, inputs = layer_pixels(layer) * folds;
  const int64_t last_band = min64(band, inputs - (outputs - 1) * band);
  // Vivado HLS merges the loops into one, which writes as it reads the last pixel of a window.
  const bool merged = hardware_of(layer)->vivado_hls;
  Schedule *schedule = schedule_new(build->arena);
  if (merged) {
    schedule_loop(schedule, outputs - 1);
    schedule_run(schedule, band - folds, READ);
    schedule_run(schedule, folds, READ | WRITE);
    schedule_end(schedule);
    schedule_run(schedule, last_band - folds, READ);
    schedule_run(schedule, folds, READ | WRITE);
  } else {
    schedule_run(schedule, folds + 1, IDLE);
    schedule_bands(schedule, outputs, band, last_band, folds);
  }
  schedule_run(schedule, inputs - outputs * band, READ);
  schedule_run(schedule, merged ? 0 : 1, IDLE);
  return hls_control(build, schedule, SHELL_CALLED, merged ? 1 : 2);
}

static Control max_pool_control(Build *build) {
  const Window *window = &build->layer->window;
  if (window->input.h % window->kernel.h || window->input.w % window->kernel.w)
    fail("PoolDim must divide ImgDim in two dimensions; use a window generator and a Pool instead");
  const int64_t band = (int64_t)window->kernel.h * window->input.w;
  Schedule *schedule = schedule_new(build->arena);
  if (layer_input(build->layer)->type.bits > 1) {
    schedule_multi_bit_bands(schedule, window);
  } else {
    schedule_run(schedule, 2, IDLE);
    schedule_bands(schedule, window->output.h, band, band, window->output.w);
  }
  schedule_run(schedule, 1, IDLE);
  return hls_control(build, schedule, SHELL_CALLED, 2);
}

static void produce_max_pool(Datapath *datapath) {
  const Window *window = &datapath->layer->window;
  const int64_t folds = datapath->layer->channels / datapath->results.format.lanes,
                pixel = datapath->beat / folds;
  const int64_t top = pixel / window->output.w * window->kernel.h,
                left = pixel % window->output.w * window->kernel.w;
  for (int64_t y = top; y < min64(top + window->kernel.h, window->input.h); y++)
    reduce_words(datapath, (y * window->input.w + left) * folds + datapath->beat % folds,
                 min64(window->kernel.w, window->input.w - left), folds, y > top);
  datapath_give_lanes(datapath);
}

static void max_pool_faults(const Build *build) {
  const Window *window = &build->layer->window;
  const bool line = window_is_one_dimensional(window);
  if (!line && (window->input.h != window->input.w || window->kernel.h != window->kernel.w))
    UNIT_FAULT(
        build, "image-shape",
        "FINN's two-dimensional StreamingMaxPool is right for squares only; use a window generator and a Pool");
  if (line && layer_input(build->layer)->type.bits == 1)
    UNIT_FAULT(
        build, "operand-type",
        "FINN has no one-dimensional StreamingMaxPool of single bits; use a window generator and a Pool");
}

// It keeps a row of results, or the words of one pixel.
static void max_pool_estimate(Bill *bill, const Layer *layer) {
  pool_estimate(bill, layer);
  const int64_t words = window_is_one_dimensional(&layer->window) ? layer->channels / unit_input_lanes(layer, 0)
                                                                  : layer->window.output.w;
  bill_rams(bill, words > 1, (Memory){unit_input_bits(layer, 0), words}, RAM_DISTRIBUTED);
}

static bool suits_maximum(const Layer *layer) {
  const Window *w = &layer->window;
  return pools_integers(layer, POOL_MAXIMUM) && !w->group && !w->pad.h && !w->pad.w &&
         w->kernel.h == w->stride.h && w->kernel.w == w->stride.w;
}

static bool suits_line(const Layer *layer) {
  return suits_maximum(layer) && window_is_one_dimensional(&layer->window);
}

#define MAX_POOL                                                                                               \
  "StreamingMaxPool", OP_POOL, .folds = max_pool_folds, .faults = max_pool_faults,                             \
                               .produce = produce_max_pool, .estimate = max_pool_estimate, .calibrated = true

const UnitType line_max_pool_unit = {MAX_POOL, .suits = suits_line, .settings = "PE",
                                     .control = line_pool_control};
const UnitType max_pool_unit = {MAX_POOL, .suits = suits_maximum, .accepts = "PE", .control = max_pool_control};

static Folds global_sum_folds(const Layer *layer) {
  return (Folds){hardware_of(layer)->pe, hardware_of(layer)->pe, (layer_pixels(layer) + 1) * pe_folds(layer)};
}

static Control global_sum_control(Build *build) {
  const Layer *layer = build->layer;
  Schedule *schedule = schedule_new(build->arena);
  const int64_t reads = layer_pixels(layer) * pe_folds(layer);
  schedule_bands(schedule, 1, reads, reads, pe_folds(layer));
  return hls_control(build, schedule, SHELL_CALLED, 2);
}

static void produce_global_sum(Datapath *datapath) {
  reduce_words(datapath, datapath->beat, layer_pixels(datapath->layer), datapath->results.beats, false);
  datapath_give_lanes(datapath);
}

static void global_sum_faults(const Build *build) {
  if (build->layer->window.input.h != build->layer->window.input.w)
    UNIT_FAULT(
        build, "image-shape",
        "FINN's GlobalAccPool is right for square images only; use a window generator and a Pool that adds");
}

static bool suits_image(const Layer *layer) {
  const Window *w = &layer->window;
  return pools_integers(layer, POOL_SUM) && !layer->pool.shift && !w->group && !window_is_padded(w) &&
         extent_area(w->kernel) == extent_area(w->input);
}

const UnitType global_sum_unit = {"GlobalAccPool",
                                  OP_POOL,
                                  .suits = suits_image,
                                  .settings = "PE",
                                  .folds = global_sum_folds,
                                  .control = global_sum_control,
                                  .faults = global_sum_faults,
                                  .produce = produce_global_sum,
                                  .estimate = lanes_estimate};
