// The sliding-window generator: its folding and its datapath, which are the same in RTL and in HLS.
#include "units/estimates/estimates.h"
#include "units/finn_estimate.h"
#include "units/window.h"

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
                              .finn_estimate = window_estimate,
                              .prepare = prepare,
                              .produce = produce,
                              .estimate = window_buffer_estimate,
                              .calibrated = true};
