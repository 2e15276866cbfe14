// What the sliding-window generators share. Beats are numbered from 0 within a frame's input.
#pragma once

#include "units/unit_type.h"

// Goes through a frame's output, with the input's beat as its offset. The last three axes are one window. They
// begin with its groups of SIMD channels if it is depthwise or fits a word, and otherwise end with them.
enum { ROW_LOOP, COLUMN_LOOP, GROUP_LOOP, WINDOW_LOOPS = 5 };
Cursor window_walk(const Layer *layer);

static inline int64_t window_input_beats(const Layer *layer) { return layer_pixels(layer) * simd_folds(layer); }

// Whether one of FINN's HLS generators computes these windows at all.
bool window_has_hls_form(const Layer *layer);

// Whether the unit is FINN's RTL generator, or must be because there is no HLS one of its shape.
bool window_is_rtl(const Layer *layer);

// Whether a word holds a whole window of SIMD channels.
bool window_is_parallel(const Layer *layer);

// The same, or the kernel has only one tap.
bool window_fits_word(const Layer *layer);

// Whether a one-dimensional HLS generator reads all its input before it writes.
bool hls_window_stores_frame(const Layer *layer);

// Whether the step to the next window is longer than the buffer, which FINN refuses.
bool rtl_window_outruns_buffer(const Layer *layer);

int64_t rtl_window_buffer_depth(const Layer *layer); // In beats.
int64_t rtl_window_expected_cycles(const Layer *layer);
int64_t hls_window_expected_cycles(const Layer *layer);
Control rtl_window_control(Build *build);
Control hls_window_control(Build *build);
void rtl_window_faults(const Build *build);
void hls_window_faults(const Build *build);

Resources window_finn_estimate(const Layer *layer, const char *fpga_part);
Estimate window_estimate;
