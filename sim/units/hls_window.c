// When the HLS window generators read and write. Each is one loop: a lead that only reads, then periods that
// write windows while they read what later windows need.
#include "base/numbers.h"
#include "units/window.h"

typedef struct {
  Schedule *schedule;
  int64_t iterations, reads, writes; // Left in the frame.
} Plan;

// `length` iterations, of which the first `reads` read and the first `writes` write, as far as any are left.
static void plan_stretch(Plan *plan, int64_t length, int64_t reads, int64_t writes) {
  length = clamp64(length, 0, plan->iterations);
  reads = min64(min64(reads, length), plan->reads);
  writes = min64(min64(writes, length), plan->writes);
  schedule_run(plan->schedule, min64(reads, writes), READ | WRITE);
  schedule_run(plan->schedule, reads - writes, READ);
  schedule_run(plan->schedule, writes - reads, WRITE);
  schedule_run(plan->schedule, length - max64(reads, writes), IDLE);
  plan->iterations -= length;
  plan->reads -= reads;
  plan->writes -= writes;
}

// Repeats a stretch to the end of the frame. Repeats that come out alike share a loop.
static void plan_periods(Plan *plan, int64_t length, int64_t reads, int64_t writes) {
  while (plan->iterations > 0) {
    reads = min64(min64(reads, length), plan->reads);
    writes = min64(min64(writes, length), plan->writes);
    int64_t repeats = max64(1, plan->iterations / length);
    repeats = reads ? min64(repeats, plan->reads / reads) : repeats;
    repeats = writes ? min64(repeats, plan->writes / writes) : repeats;
    schedule_loop(plan->schedule, repeats);
    plan_stretch(plan, length, reads, writes);
    schedule_end(plan->schedule);
    plan->iterations -= (repeats - 1) * length;
    plan->reads -= (repeats - 1) * reads;
    plan->writes -= (repeats - 1) * writes;
  }
}

bool hls_window_stores_frame(const Layer *layer) {
  return layer->window.group &&
         (extent_area(layer->window.stride) > 2 || extent_area(layer->window.dilation) > 1);
}

static int64_t line_lead(const Layer *layer) {
  const int64_t taps = extent_area(layer->window.kernel);
  if (window_is_parallel(layer))
    return taps;
  if (hls_window_stores_frame(layer))
    return window_input_beats(layer);
  return 1 + (layer->window.group ? (simd_folds(layer) - 1) * (taps - 1) : 0);
}

static void plan_line(Plan *plan, const Layer *layer) {
  const int64_t lead = line_lead(layer), groups = simd_folds(layer), stride = extent_area(layer->window.stride);
  const int64_t window = extent_area(layer->window.kernel) * groups, step = stride * groups;
  plan_stretch(plan, lead, lead, 0);
  if (window_is_parallel(layer) || hls_window_stores_frame(layer)) {
    plan_periods(plan, 1, 1, 1);
    return;
  }
  // The first window is read as fast as can be. After it, each window brings a burst of one step's new beats.
  const int64_t offset = max64(1, groups - stride + 1);
  const int64_t first_burst = layer->window.group ? window - groups : window + offset;
  plan_stretch(plan, first_burst, layer->window.group ? window - lead : max64(window - 1, offset + step),
               first_burst);
  plan_periods(plan, window, step, window);
}

// The beats written and read for one row of windows.
static int64_t row_writes(const Layer *layer) {
  return layer->window.output.w * extent_area(layer->window.kernel) * simd_folds(layer);
}

static int64_t input_row(const Layer *layer) { return layer->window.input.w * simd_folds(layer); }

int64_t hls_window_expected_cycles(const Layer *layer) {
  const Window *w = &layer->window;
  if (hardware_of(layer)->one_dimensional)
    return line_lead(layer) +
           (window_is_parallel(layer) ? extent_area(w->output) : w->output.h * row_writes(layer));
  return input_row(layer) * w->kernel.h * w->dilation.h +
         w->output.h * max64(row_writes(layer), w->stride.w * input_row(layer));
}

// The hardware's period is one iteration shorter than a row's work, so it drifts against the rows.
static void plan_image(Plan *plan, const Layer *layer) {
  const Window *w = &layer->window;
  const int64_t row = input_row(layer), writes = row_writes(layer), reads = w->stride.w * row;
  const int64_t ignored = w->kernel.h % w->stride.h == 0 ? w->input.h % w->stride.h * row : 0;
  plan->reads -= ignored;
  plan_stretch(plan, w->kernel.h * row, w->kernel.h * row, 0);
  plan_periods(plan, max64(1, max64(reads, writes) - 1), max64(1, reads - 1), max64(1, writes - 1));
  plan->reads += ignored;
}

// For shapes that FINN's generators do not fit: each row of windows is written while the next is read.
static void plan_stand_in(Plan *plan, const Layer *layer) {
  const Window *w = &layer->window;
  const int64_t groups = simd_folds(layer);
  const bool along_row = w->input.h == 1; // Then each window counts as a row.
  const int64_t row = along_row ? groups : input_row(layer);
  const int64_t span =
      along_row ? (w->kernel.w - 1) * (int64_t)w->dilation.w : (w->kernel.h - 1) * (int64_t)w->dilation.h;
  const int64_t lead = (span + 1) * row, reads = (along_row ? w->stride.w : w->stride.h) * row;
  const int64_t rows = along_row ? w->output.w : w->output.h, writes = plan->writes / rows;
  plan->iterations = lead + (rows - 1) * max64(reads, writes) + writes;
  plan_stretch(plan, lead, lead, 0);
  plan_periods(plan, max64(reads, writes), reads, writes);
  schedule_run(plan->schedule, plan->reads, READ);
  plan->reads = 0;
}

static bool needs_stand_in(const Layer *layer) {
  const Window *w = &layer->window;
  const bool skips = w->stride.h > w->kernel.h || w->stride.w > w->kernel.w;
  return !window_has_hls_form(layer) ||
         (skips && !(hardware_of(layer)->one_dimensional && hls_window_stores_frame(layer)));
}

Control hls_window_control(Build *build) {
  const Layer *layer = build->layer;
  const bool line = hardware_of(layer)->one_dimensional;
  Plan plan = {schedule_new(build->arena), hls_window_expected_cycles(layer), window_input_beats(layer),
               tensor_elements(layer_output(layer)) / unit_output_lanes(layer)};
  if (needs_stand_in(layer)) {
    plan_stand_in(&plan, layer);
  } else {
    (line ? plan_line : plan_image)(&plan, layer);
    build->unread = plan.writes == 0 && !build->target->fix_defects ? plan.reads : 0;
  }
  schedule_run(plan.schedule, plan.reads - build->unread, READ);
  schedule_run(plan.schedule, plan.writes, WRITE);
  return hls_control(build, plan.schedule, line ? SHELL_INLINE : SHELL_CALLED,
                     line && hardware_of(layer)->vivado_hls ? 1 : 2);
}

void hls_window_faults(const Build *build) {
  if (!window_has_hls_form(build->layer))
    UNIT_FAULT(
        build, "image-shape",
        "FINN's HLS window handles only squares without dilation, and lines whose dilation is depthwise; "
        "use the RTL window");
  if (build->unread)
    UNIT_FAULT(build, "unread-input",
               "the stride does not fit the image, and FINN's HLS window never reads the rest of it, so every "
               "later frame is misaligned; use the RTL window");
}
