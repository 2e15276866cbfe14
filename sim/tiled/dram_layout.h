// The host's side of a task: it lays constants and images out in DRAM, and collects the results.
#pragma once

#include "tiled/task.h"

// The weights, from these values, and the images that are the same in every frame.
void dram_write_constants(Arena *scratch, const Task *task, const void *weights, uint8_t *dram);

static inline bool image_is_constant(const TaskImage *image) {
  return image->view.by_channel || (image->view.tensor && image->view.tensor->values);
}

static inline bool image_comes_from_host(const TaskImage *image) {
  return image->from_host && !image_is_constant(image);
}

// `values` are so many frames of the view's tensor.
void dram_write_image(Arena *scratch, const Task *task, const TaskImage *image, const void *values,
                      int64_t frames, uint8_t *dram);
void dram_read_result(Arena *scratch, const Task *task, const uint8_t *dram, int64_t frames, void *values);

// The byte in DRAM at which a task stores an element of a frame of its result's tensor, or -1 if it does not.
int64_t dram_result_address(const Task *task, int64_t frame, int64_t element);
