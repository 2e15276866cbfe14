// The control of FINN's RTL window generator, in its buffered and its parallel form. Frames never overlap.
#include "base/numbers.h"
#include "units/window.h"

// Input beats from a window's first to its last.
static int64_t window_span(const Layer *layer) {
  const Window *w = &layer->window;
  const int64_t rows = (int64_t)(w->kernel.h - 1) * w->dilation.h,
                columns = (int64_t)(w->kernel.w - 1) * w->dilation.w;
  return (rows * w->input.w + columns + 1) * simd_folds(layer);
}

int64_t rtl_window_buffer_depth(const Layer *layer) {
  const Window *w = &layer->window;
  if (window_fits_word(layer))
    return window_span(layer) - simd_folds(layer) + 2;
  const int64_t taps = extent_area(w->kernel);
  const int64_t skipped =
      max64(0, w->stride.w - 1 - taps) + max64(0, (w->stride.h - 1) * (int64_t)w->input.w - taps);
  return window_span(layer) + simd_folds(layer) * skipped;
}

int64_t rtl_window_expected_cycles(const Layer *layer) {
  const Window *w = &layer->window;
  const int64_t groups = simd_folds(layer), taps = extent_area(w->kernel);
  if (window_fits_word(layer))
    return window_input_beats(layer) + 2;
  if (w->input.h == 1 || w->input.w == 1) {
    const int64_t stride = w->input.w == 1 ? w->stride.h : w->stride.w;
    return extent_area(w->output) * taps * groups + 2 +
           (layer->window.group ? (taps - 1) * (groups * (stride - 1) - 1) : 0);
  }
  const int64_t row = w->input.w * groups;
  const int64_t cycles =
      window_span(layer) + w->output.h * max64(w->output.w * taps * groups, w->stride.w * row);
  if (!layer->window.group)
    return cycles;
  return cycles + extent_area(w->output) * (w->stride.w - 1) * (groups - 1) + (w->stride.h - 1) * row;
}

// The walk's loops have the first counters.
enum { INPUT = WINDOW_LOOPS, AHEAD, MISSING = AHEAD, COUNTERS };

typedef struct {
  Cursor walk;
  int64_t inputs, lead;       // Beats in a frame, and before the first output of the parallel form.
  int32_t jump[WINDOW_LOOPS]; // How far the address moves when this loop steps and those inside it wrap.
  int32_t buffer;             // Beats.
  bool grouped;               // Depthwise, with several channel groups.
} Config;

// Steps the loops from `first` outwards. Returns the one that did not wrap, or -1 at the frame's end.
static int step_walk(Unit *unit, const Config *config, int first) {
  int loop = first;
  while (loop >= 0 && counter_wraps(&unit->counters[loop], config->walk.shape.dims[loop]))
    loop--;
  return loop;
}

// Addresses are kept as distances, so that they are the same in every window. The AHEAD counter holds the input
// beats taken, less the number of the beat that the next load copies.
typedef struct {
  int32_t past_mark; // That number, less the number of the oldest beat that later windows need.
  bool mid_window;   // The next load is not the first of a window, or of a depthwise window's channel group.
  bool unmarked;     // In the last window, when no later one needs anything.
  bool inputs_done, loads_done, full, buffer_full;
} Buffered;

static void drive_buffered(Unit *unit) {
  const Buffered *r = unit->registers;
  unit->in[0]->ready = !r->inputs_done && !r->buffer_full;
  unit->out[0]->valid = r->full;
}

static void move_mark(const Unit *unit, const Config *config, Buffered *r) {
  const int64_t *counts = config->walk.shape.dims, *strides = config->walk.strides;
  if (config->grouped && !counter_at_last(&unit->counters[GROUP_LOOP], counts[GROUP_LOOP])) {
    r->past_mark = -1;
    return;
  }
  const bool row_ends = counter_at_last(&unit->counters[COLUMN_LOOP], counts[COLUMN_LOOP]);
  const int64_t to_next =
      row_ends ? strides[ROW_LOOP] - (counts[COLUMN_LOOP] - 1) * strides[COLUMN_LOOP] : strides[COLUMN_LOOP];
  r->past_mark = (int32_t)((config->grouped ? counts[GROUP_LOOP] - 1 : 0) - to_next);
  r->unmarked = row_ends && counter_at_last(&unit->counters[ROW_LOOP], counts[ROW_LOOP]);
}

static void load(Unit *unit, const Config *config, Buffered *r) {
  if (!r->mid_window)
    move_mark(unit, config, r);
  const int loop = step_walk(unit, config, WINDOW_LOOPS - 1);
  r->mid_window = loop > (config->grouped ? GROUP_LOOP : COLUMN_LOOP);
  r->loads_done = loop < 0;
  if (!r->loads_done) {
    unit->counters[AHEAD].value -= config->jump[loop];
    r->past_mark += config->jump[loop];
  }
}

static Activity clock_buffered(Unit *unit) {
  const Config *config = unit->config;
  Buffered *r = unit->registers;
  Counter *ahead = &unit->counters[AHEAD];
  const bool takes = unit->in[0]->fires;
  const bool loads = !unit->out[0]->refused && !r->loads_done && counter_exceeds(ahead, 0);
  if (loads)
    load(unit, config, r);
  r->full = loads || unit->out[0]->refused;
  if (takes) {
    ahead->value++;
    r->inputs_done = counter_wraps(&unit->counters[INPUT], config->inputs);
  }
  if (r->inputs_done && r->loads_done && !r->full) {
    counter_set(ahead, 0);
    r->past_mark = 0;
    r->unmarked = r->inputs_done = r->loads_done = false;
  }
  const int32_t held_for_later = r->unmarked || r->past_mark < 0 ? 0 : r->past_mark;
  r->buffer_full =
      !r->inputs_done && !r->loads_done && counter_exceeds(ahead, config->buffer - held_for_later - 1);
  drive_buffered(unit);
  return unit_activity(unit, loads || takes);
}

// The MISSING counter holds the input beats that the next output still needs.
typedef struct {
  bool inputs_done, outputs_done, offering;
} Parallel;

static void begin_parallel_frame(Unit *unit) {
  const Config *config = unit->config;
  *(Parallel *)unit->registers = (Parallel){0};
  counter_set(&unit->counters[MISSING], config->lead);
}

static void settle_parallel(Unit *unit) {
  const Parallel *r = unit->registers;
  unit->in[0]->ready = !r->inputs_done && (!unit->out[0]->valid || unit->out[0]->ready);
}

static Activity clock_parallel(Unit *unit) {
  const Config *config = unit->config;
  Parallel *r = unit->registers;
  Counter *missing = &unit->counters[MISSING];
  const bool takes = unit->in[0]->fires, gives = unit->out[0]->fires;
  if (gives) {
    const int loop = step_walk(unit, config, GROUP_LOOP);
    r->outputs_done = loop < 0;
    counter_set(missing, r->outputs_done ? 0 : config->jump[loop]);
  }
  if (takes) {
    missing->value -= !r->outputs_done;
    r->inputs_done = counter_wraps(&unit->counters[INPUT], config->inputs);
  }
  if (r->inputs_done && r->outputs_done)
    begin_parallel_frame(unit);
  unit->out[0]->valid = r->offering = !r->outputs_done && !counter_exceeds(missing, 0);
  return unit_activity(unit, takes || gives);
}

static Config config_of(const Layer *layer) {
  Config config = {window_walk(layer), window_input_beats(layer),
                   .lead = window_span(layer) - simd_folds(layer) + 1};
  int64_t inner_travel = 0;
  for (int loop = window_fits_word(layer) ? GROUP_LOOP : WINDOW_LOOPS - 1; loop >= 0; loop--) {
    config.jump[loop] = (int32_t)(config.walk.strides[loop] - inner_travel);
    inner_travel += (config.walk.shape.dims[loop] - 1) * config.walk.strides[loop];
  }
  config.buffer = (int32_t)min64(MAX_TENSOR_ELEMENTS + 1, rtl_window_buffer_depth(layer));
  config.grouped = layer->window.group && simd_folds(layer) > 1;
  return config;
}

bool rtl_window_outruns_buffer(const Layer *layer) {
  const Config config = config_of(layer);
  return !window_fits_word(layer) && max64(config.jump[COLUMN_LOOP], config.jump[ROW_LOOP]) > config.buffer;
}

void rtl_window_faults(const Build *build) {
  const Window *w = &build->layer->window;
  const bool parallel = window_fits_word(build->layer);
  if (parallel && w->kernel.h > 1 && w->kernel.w > 1 && (w->kernel.w - 1) * w->dilation.w + 1 == w->input.w)
    UNIT_FAULT(build, "parallel-window",
               "FINN's parallel window gives wrong values when the kernel is as wide as the image; turn "
               "parallel_window off");
  if (w->stride.h > w->input.h || w->stride.w > w->input.w)
    UNIT_FAULT(build, "window-stride",
               "FINN refuses a stride that is longer than the image; set it to 1 there");
  else if (rtl_window_outruns_buffer(build->layer))
    UNIT_FAULT(
        build, "window-stride",
        "the step to its next window is longer than its buffer, which FINN refuses; turn parallel_window on, "
        "with a SIMD of all channels");
}

Control rtl_window_control(Build *build) {
  const bool parallel = window_fits_word(build->layer);
  const Config config = config_of(build->layer);
  build->exact = true;
  return (Control){.config = arena_copy(build->arena, &config, sizeof config),
                   .register_bytes = parallel ? sizeof(Parallel) : sizeof(Buffered),
                   .counters = COUNTERS,
                   .holds_ready = !parallel,
                   .reset = parallel ? begin_parallel_frame : drive_buffered,
                   .settle = parallel ? settle_parallel : NULL,
                   .clock = parallel ? clock_parallel : clock_buffered};
}
