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
