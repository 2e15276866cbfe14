// The resources of a sliding-window generator: by FINN's formulas, and as Vivado builds it.
#include "units/fabric.h"
#include "units/window.h"

// For windows, the depth picks it. These BRAMs stand side by side.
static int64_t bram_row(Memory memory) {
  static const int widths[] = {36, 18, 9, 4, 2, 1};
  return ceil_div(memory.width, widths[clamp64(ceil_log2(memory.depth) - 9, 0, COUNT_OF(widths) - 1)]);
}

static Resources rtl_window_resources(const Layer *layer, int64_t width) {
  const Window *w = &layer->window;
  Memory buffer = {width, rtl_window_buffer_depth(layer)};
  if (hardware_of(layer)->ram_style == RAM_DEFAULT || hardware_of(layer)->ram_style == RAM_DISTRIBUTED)
    return only(RESOURCE_LUT, tiles(buffer, (Memory){1, 38}));
  int64_t buffers = 1;
  if (window_fits_word(layer)) { // What lies between the kernel's rows.
    buffers = w->input.h == 1 || w->input.w == 1 ? 0 : w->kernel.h - 1;
    buffer.depth = (int64_t)w->input.w * w->dilation.h - ((int64_t)(w->kernel.w - 1) * w->dilation.w + 1);
  }
  if (hardware_of(layer)->ram_style == RAM_ULTRA)
    return only(RESOURCE_URAM, buffers * tiles(buffer, URAM));
  const int64_t rows = ceil_div(buffer.depth, DEEPEST_BRAM);
  const Memory last = {width, rows > 1 ? buffer.depth % DEEPEST_BRAM : buffer.depth};
  return only(RESOURCE_BRAM, rows ? buffers * ((rows - 1) * bram_row(buffer) + bram_row(last)) : 0);
}

static Resources hls_window_resources(const Layer *layer, int64_t width) {
  const Window *w = &layer->window;
  const bool line = hardware_of(layer)->one_dimensional;
  if (window_is_parallel(layer))
    return only(RESOURCE_LUT, hardware_of(layer)->ram_style == RAM_AUTO
                                  ? 0
                                  : ceil_div(width * (extent_area(w->kernel) + 1), LUTRAM_DEPTH));
  const int64_t pixels = !line                            ? w->input.h
                         : hls_window_stores_frame(layer) ? extent_area(w->input)
                                                          : extent_area(w->kernel) - !layer->window.group;
  const Memory buffer = {width, pixels * simd_folds(layer)};
  const int64_t rows = (int64_t)w->kernel.h + w->stride.h;
  switch (hardware_of(layer)->ram_style) {
  case RAM_AUTO:
  case RAM_BLOCK:
    return only(RESOURCE_BRAM, bram_row(buffer) * (line ? ceil_div(buffer.depth, BRAM_BITS) : rows));
  case RAM_ULTRA:
    return only(RESOURCE_URAM, line ? tiles(buffer, URAM) : rows * tiles(buffer, (Memory){64, URAM.depth}));
  default:
    return only(RESOURCE_LUT, line ? ceil_div(width * buffer.depth, LUTRAM_DEPTH) : rows * lutrams(buffer));
  }
}

Resources window_finn_estimate(const Layer *layer, const char *fpga_part) {
  (void)fpga_part;
  const int64_t width = (int64_t)hardware_of(layer)->simd * layer_input(layer)->type.bits;
  return resources_sum(only(RESOURCE_LUT, CONTROL_LUTS),
                       (window_is_rtl(layer) ? rtl_window_resources : hls_window_resources)(layer, width));
}

void window_estimate(Bill *bill, const Layer *layer) {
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
