// The sliding-window generator: its form, its folding and its datapath, in RTL and in HLS alike.
#include "units/window.h"

Cursor window_walk(const Layer *layer) {
  const Window *w = &layer->window;
  const int64_t groups = simd_folds(layer), row = w->input.w * groups;
  const int64_t down = w->stride.h * row, across = w->stride.w * groups;
  if (w->group || window_fits_word(layer))
    return (Cursor){{WINDOW_LOOPS, {w->output.h, w->output.w, groups, w->kernel.h, w->kernel.w}},
                    .strides = {down, across, 1, w->dilation.h * row, w->dilation.w * groups}};
  return (Cursor){{WINDOW_LOOPS, {w->output.h, w->output.w, w->kernel.h, w->kernel.w, groups}},
                  .strides = {down, across, w->dilation.h * row, w->dilation.w * groups, 1}};
}

bool window_is_rtl(const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  if (hardware->style != STYLE_UNSPECIALISED)
    return hardware->style == STYLE_RTL;
  return hardware->parallel_window || !window_has_hls_form(layer);
}

bool window_has_hls_form(const Layer *layer) {
  if (hardware_of(layer)->one_dimensional)
    return layer->window.group || extent_area(layer->window.dilation) == 1;
  const Window *w = &layer->window;
  return w->input.h == w->input.w && w->kernel.h == w->kernel.w && w->stride.h == w->stride.w &&
         extent_area(w->dilation) == 1;
}

bool window_is_parallel(const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  if (!hardware->parallel_window || window_is_rtl(layer))
    return hardware->parallel_window;
  return hardware->one_dimensional && hardware->simd == layer->channels && !layer->window.group &&
         extent_area(layer->window.stride) == 1 && extent_area(layer->window.dilation) == 1 &&
         hardware->ram_style != RAM_BLOCK && hardware->ram_style != RAM_ULTRA;
}

bool window_fits_word(const Layer *layer) {
  return window_is_parallel(layer) || extent_area(layer->window.kernel) == 1;
}

static Folds folds(const Layer *layer) {
  const int simd = hardware_of(layer)->simd, taps = (int)extent_area(layer->window.kernel);
  const bool parallel = window_is_parallel(layer);
  if (simd_folds(layer) > 1 && parallel && !layer->window.group && taps > 1)
    fail("with parallel_window, SIMD must equal the %d channels, but is %d", layer->channels, simd);
  Folds result = {simd, parallel ? simd * taps : simd, 0};
  if (hardware_of(layer)->style != STYLE_UNSPECIALISED)
    result.expected_cycles =
        window_is_rtl(layer) ? rtl_window_expected_cycles(layer) : hls_window_expected_cycles(layer);
  return result;
}

static Control control(Build *build) {
  return window_is_rtl(build->layer) ? rtl_window_control(build) : hls_window_control(build);
}

static void faults(const Build *build) {
  (window_is_rtl(build->layer) ? rtl_window_faults : hls_window_faults)(build);
}

static void prepare(Arena *arena, Datapath *datapath) {
  const Cursor walk = window_walk(datapath->layer);
  datapath->state = arena_copy(arena, &walk, sizeof walk);
}

static void produce(Datapath *datapath) {
  Cursor *walk = datapath->state;
  const int64_t in_bits = word_bits(datapath->inputs[0].format), out_bits = word_bits(datapath->results.format);
  BitWriter result = datapath_result(datapath);
  datapath_forget(datapath, 0, walk->position[ROW_LOOP] * walk->strides[ROW_LOOP]);
  for (int64_t done = 0; done < out_bits; done += in_bits) {
    bits_copy(&result, datapath_word(datapath, 0, walk->offset), 0, (uint64_t)in_bits);
    cursor_advance(walk);
  }
  datapath_give(datapath, result);
}

const UnitType window_unit = {"ConvolutionInputGenerator",
                              OP_IM2COL,
                              .settings = "SIMD parallel_window ram_style",
                              .folds = folds,
                              .control = control,
                              .faults = faults,
                              .finn_estimate = window_finn_estimate,
                              .prepare = prepare,
                              .produce = produce,
                              .estimate = window_estimate,
                              .calibrated = true};
