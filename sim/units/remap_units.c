// Units whose output pixels are input pixels or zeros: the two paddings, cropping, and down- and upsampling.
#include "units/fabric.h"
#include "units/reorder_buffer.h"
#include "units/unit_type.h"

#include <string.h>

// A word passes in each step, on the side that has more.
static Folds folds(const Layer *layer) {
  const int64_t pixels = max64(extent_area(layer->window.input), extent_area(layer->window.output));
  return (Folds){hardware_of(layer)->simd, hardware_of(layer)->simd, pixels * simd_folds(layer)};
}

static Folds whole_pixel_folds(const Layer *layer) {
  return (Folds){layer->channels, layer->channels, extent_area(layer->window.output)};
}

// The `inner` image lies within the `outer` one, at the window's padding. The pixels around it only do
// `access`.
static const Schedule *framed_schedule(const Build *build, Extent outer, Extent inner, int access) {
  const Extent pad = build->layer->window.pad;
  const int64_t words = simd_folds(build->layer), row = outer.w * words;
  Schedule *schedule = schedule_new(build->arena);
  schedule_run(schedule, pad.h * row, access);
  schedule_loop(schedule, inner.h);
  schedule_run(schedule, pad.w * words, access);
  schedule_run(schedule, inner.w * words, READ | WRITE);
  schedule_run(schedule, (outer.w - inner.w - pad.w) * words, access);
  schedule_end(schedule);
  schedule_run(schedule, (outer.h - inner.h - pad.h) * row, access);
  return schedule;
}

// FINN's RTL padding: an input slot and an output register.
typedef struct {
  int32_t place;
  bool waiting, full;
  bool dormant; // Until its first word comes.
} Registers;

static void reset(Unit *unit) {
  Registers *r = unit->registers;
  r->place = schedule_start(unit->config, unit->counters);
  unit->in[0]->ready = true;
}

static void reset_dormant(Unit *unit) {
  reset(unit);
  ((Registers *)unit->registers)->dormant = true;
}

static Activity clock(Unit *unit) {
  Registers *r = unit->registers;
  const bool has_input = r->waiting || unit->in[0]->fires,
             reads = schedule_access(unit->config, r->place) & READ;
  const bool loads = !unit->out[0]->refused && (has_input || (!reads && !r->dormant));
  r->dormant &= !has_input;
  r->waiting = has_input && !(loads && reads);
  r->full = loads || unit->out[0]->refused;
  if (loads)
    schedule_advance(unit->config, &r->place, unit->counters);
  unit->in[0]->ready = !r->waiting;
  unit->out[0]->valid = r->full;
  return unit_activity(unit, loads);
}

static const Schedule *padding_schedule(const Build *build) {
  return framed_schedule(build, build->layer->window.output, build->layer->window.input, WRITE);
}

static Control rtl_padding_control(Build *build) {
  build->exact = true;
  return (Control){.config = padding_schedule(build),
                   .register_bytes = sizeof(Registers),
                   .counters = SCHEDULE_COUNTERS,
                   .holds_ready = true,
                   .reset = build->awaits_input ? reset_dormant : reset,
                   .clock = clock};
}

static Control padding_control(Build *build) {
  return hls_control(build, padding_schedule(build), SHELL_INLINE, 1);
}

// Every stride-th pixel of the `dense` image pairs with one of the `sparse` image; the others only do `access`.
static void schedule_strided_row(Schedule *schedule, int dense, int sparse, int stride, int64_t words,
                                 int access) {
  schedule_loop(schedule, sparse - 1);
  schedule_run(schedule, words, READ | WRITE);
  schedule_run(schedule, (stride - 1) * words, access);
  schedule_end(schedule);
  schedule_run(schedule, words, READ | WRITE);
  schedule_run(schedule, (dense - (int64_t)(sparse - 1) * stride - 1) * words, access);
}

// The window's stride is that of the larger image.
static Control strided_control(Build *build) {
  const Window *w = &build->layer->window;
  const bool spreads = extent_area(w->output) > extent_area(w->input);
  const Extent dense = spreads ? w->output : w->input, sparse = spreads ? w->input : w->output;
  const int64_t words = simd_folds(build->layer), row = dense.w * words;
  const int access = spreads ? WRITE : READ;
  Schedule *schedule = schedule_new(build->arena);
  schedule_loop(schedule, sparse.h - 1);
  schedule_strided_row(schedule, dense.w, sparse.w, w->stride.w, words, access);
  schedule_run(schedule, (w->stride.h - 1) * row, access);
  schedule_end(schedule);
  schedule_strided_row(schedule, dense.w, sparse.w, w->stride.w, words, access);
  schedule_run(schedule, (dense.h - (int64_t)(sparse.h - 1) * w->stride.h - 1) * row, access);
  return hls_control(build, schedule, SHELL_INLINE, 1);
}

// An input row is read while the first of its copies begins.
static Control upsampler_control(Build *build) {
  const Window *w = &build->layer->window;
  const int64_t copies = w->output.h / w->input.h;
  Schedule *schedule = schedule_new(build->arena);
  schedule_loop(schedule, w->input.h);
  schedule_run(schedule, w->input.w, READ | WRITE);
  schedule_run(schedule, copies * w->output.w - w->input.w, WRITE);
  schedule_end(schedule);
  schedule_run(schedule, (w->output.h - copies * w->input.h) * w->output.w, WRITE);
  return hls_control(build, schedule, SHELL_INLINE, 1);
}

// The development branch's writes ahead into a buffer, of a whole frame if the height grows.
static Control buffered_upsampler_control(Build *build) {
  const Window *w = &build->layer->window;
  const int32_t pixel = simd_folds(build->layer), row = w->input.w * pixel, frame = w->input.h * row;
  const bool taller = w->output.h > w->input.h;
  return reorder_buffer_control(
      build->arena,
      (ReorderBuffer){{{w->output.h, w->input.h, row}, {w->output.w, w->input.w, pixel}, {pixel, pixel, 1}},
                      .depth = 3,
                      .freeing = taller ? 1 : 2,
                      .words = frame,
                      .capacity = (taller ? frame : 2 * pixel) + 4,
                      .interval = 1});
}

// The window's kernel is what is kept of each image, and its stride the whole. Around the loop stand two
// copying stages and two queues.
static Control crop_control(Build *build) {
  const Window *w = &build->layer->window;
  return hls_control(build, framed_schedule(build, w->stride, w->kernel, READ), SHELL_SEAMLESS, 5);
}

static void produce(Datapath *datapath) {
  const Layer *layer = datapath->layer;
  const int64_t words = layer->channels / datapath->results.format.lanes, pixel = datapath->beat / words;
  const int width = layer->window.output.w;
  const int32_t row = axis_source(layer->remap.axes[1], pixel / width),
                column = axis_source(layer->remap.axes[2], pixel % width);
  const int64_t source = (int64_t)row * layer->window.input.w + column;
  uint8_t *word = word_queue_push(&datapath->results, datapath->cycle);
  if (row != REMAP_FILL && column != REMAP_FILL)
    word_copy(word, datapath_word(datapath, 0, source * words + datapath->beat % words),
              datapath->results.bytes);
  else
    memset(word, 0, datapath->results.bytes);
  datapath_advance(datapath);
}

static void upsampler_faults(const Build *build) {
  const Window *w = &build->layer->window;
  if (w->output.h % w->input.h || w->output.w % w->input.w)
    UNIT_FAULT(build, "image-shape",
               "FINN's upsampler is right for whole factors only; make OFMDim a multiple of IFMDim");
}

static void rtl_padding_estimate(Bill *bill, const Layer *layer) {
  bill_luts(bill, HANDSHAKE_LUTS, 3); // And counters of rows and columns.
  bill_luts(bill, LUTS.port_bit, unit_input_bits(layer, 0));
}

// It repeats a row that it has stored.
static void upsampler_estimate(Bill *bill, const Layer *layer) {
  bill_hls_loop(bill, layer);
  const int64_t row = (int64_t)layer->window.input.w * layer->channels / unit_input_lanes(layer, 0);
  bill_rams(bill, 1, (Memory){unit_input_bits(layer, 0), row}, RAM_AUTO);
}

static bool suits_padding(const Layer *layer) {
  Window padding;
  return layer->remap.fill == 0 && remap_is_padding(&layer->remap, &padding) &&
         padding.pad.h == layer->window.pad.h && padding.pad.w == layer->window.pad.w &&
         padding.input.h == layer->window.input.h && padding.input.w == layer->window.input.w;
}

#define BY_SIMD OP_REMAP, .settings = "SIMD", .folds = folds, .produce = produce

const UnitType padding_rtl_unit = {"FMPadding",
                                   BY_SIMD,
                                   .styles = ONLY(STYLE_RTL),
                                   .suits = suits_padding,
                                   .control = rtl_padding_control,
                                   .estimate = rtl_padding_estimate,
                                   .calibrated = true};
const UnitType padding_hls_unit = {"FMPadding", BY_SIMD, .suits = suits_padding, .control = padding_control,
                                   .estimate = bill_hls_loop};
const UnitType pixel_padding_unit = {"FMPadding_Pixel", BY_SIMD, .only_by_name = true,
                                     .control = strided_control, .estimate = bill_hls_loop};
const UnitType downsampler_unit = {"DownSampler", BY_SIMD, .only_by_name = true, .control = strided_control,
                                   .estimate = bill_hls_loop};

const UnitType crop_unit = {"Crop", BY_SIMD, .only_by_name = true, .control = crop_control,
                            .estimate = bill_hls_loop};
const UnitType buffered_upsampler_unit = {"UpsampleNearestNeighbour",
                                          BY_SIMD,
                                          .only_by_name = true,
                                          .suits = is_in_dev_form,
                                          .control = buffered_upsampler_control,
                                          .estimate = upsampler_estimate};

const UnitType upsampler_unit = {"UpsampleNearestNeighbour",   OP_REMAP,
                                 .only_by_name = true,         .folds = whole_pixel_folds,
                                 .control = upsampler_control, .faults = upsampler_faults,
                                 .produce = produce,           .estimate = upsampler_estimate};
