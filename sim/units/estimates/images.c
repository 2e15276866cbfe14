// The resources of the units that walk over an image: windows, pads and pools.
#include "units/estimates/estimates.h"
#include "units/estimates/fabric.h"
#include "units/window.h"

void window_buffer_estimate(Bill *bill, const Layer *layer) {
  const Window *w = &layer->window;
  const int64_t width = unit_input_bits(layer, 0), groups = simd_folds(layer), taps = extent_area(w->kernel);
  const RamStyle style = style_or_distributed(layer);
  bill_luts(bill, LUTS.window, 1);
  if (window_is_rtl(layer)) {
    bill_rams(bill, taps > 1, (Memory){width, rtl_window_buffer_depth(layer)}, style);
  } else if (window_is_parallel(layer)) {
    bill_luts(bill, hardware_of(layer)->vivado_hls ? LUTS.line_bit : LUTS.port_bit + LUTS.shift_bit,
              taps * width);
  } else {
    bill_luts(bill, LUTS.port_bit, port_bits(layer));
    if (hardware_of(layer)->one_dimensional)
      bill_rams(bill, 1,
                (Memory){width, groups * (hls_window_stores_frame(layer) ? layer_pixels(layer) : taps)}, style);
    else // A memory for each row of the kernel, and for those that are read meanwhile.
      bill_rams(bill, (int64_t)w->kernel.h + w->stride.h, (Memory){width, w->input.w * groups}, style);
  }
}

void rtl_padding_estimate(Bill *bill, const Layer *layer) {
  bill_luts(bill, HANDSHAKE_LUTS, 3); // And counters of rows and columns.
  bill_luts(bill, LUTS.port_bit, unit_input_bits(layer, 0));
}

// It repeats a row that it has stored.
void upsampler_estimate(Bill *bill, const Layer *layer) {
  bill_hls_loop(bill, layer);
  const int64_t row = (int64_t)layer->window.input.w * layer->channels / unit_input_lanes(layer, 0);
  bill_rams(bill, 1, (Memory){unit_input_bits(layer, 0), row}, RAM_AUTO);
}

void pool_estimate(Bill *bill, const Layer *layer) {
  bill_hls_loop(bill, layer);
  bill_luts(bill, LUTS.lane_bit, unit_input_bits(layer, 0));
}

// It keeps a row of results, or the words of one pixel.
void max_pool_estimate(Bill *bill, const Layer *layer) {
  pool_estimate(bill, layer);
  const int64_t words = window_is_one_dimensional(&layer->window) ? layer->channels / unit_input_lanes(layer, 0)
                                                                  : layer->window.output.w;
  bill_rams(bill, words > 1, (Memory){unit_input_bits(layer, 0), words}, RAM_DISTRIBUTED);
}
