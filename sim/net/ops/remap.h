// Picking values by their position: on each axis, a list says which index of the input each index of the output
// copies. Pads, slices, crops, tiles and nearest-neighbour resizing are all of this kind.
#pragma once

#include "net/window.h"

enum { REMAP_FILL = -1 }; // In place of an index: the output gets the fill there.

typedef struct {
  int32_t count;
  const int32_t *sources; // NULL for an axis that stays as it is.
} AxisMap;

typedef struct {
  Shape from; // How the input is seen.
  AxisMap axes[MAX_RANK];
  double fill; // A stored value.
} Remap;

// A remap that changes no axis yet.
Remap remap_of(Shape from);

Shape remap_shape(const Remap *remap);

static inline int32_t axis_source(AxisMap axis, int64_t index) {
  return axis.sources ? axis.sources[index] : (int32_t)index;
}

// Returns `count`, or fails. Each index is listed, and binary32 could not tell more of them apart in resizing.
enum { MAX_MAPPED_INDICES = 1 << 24 };
int32_t axis_checked(int64_t count);

// Makes `count` sources for the caller to fill in.
int32_t *axis_new(Arena *arena, int64_t count, AxisMap *axis);

// `count` indices from `first` on, `step` apart. Those outside the input's `size` give the fill, so a negative
// `first` pads.
AxisMap axis_stepped(Arena *arena, int64_t size, int64_t first, int64_t step, int64_t count);

// Every index, with `step - 1` fills between each two.
AxisMap axis_spread(Arena *arena, int64_t size, int64_t step);

// Output i copies input floor(i * size / count).
AxisMap axis_scaled(Arena *arena, int64_t size, int64_t count);

// Whether each listed source i is first + i * step / copies where the input has that index, and else the fill.
bool axis_follows(AxisMap axis, int64_t size, int64_t first, int64_t step, int64_t copies);

// The fills in front of an axis that only has fills put around it, or else -1.
int axis_padding(AxisMap axis, int64_t size);

// How often an axis repeats each index, if that is all that it does; or else 0.
int64_t axis_copies(AxisMap axis, int64_t size);

// Whether the remap only puts fills around an image. If so, `window` gets the two sizes and the padding.
bool remap_is_padding(const Remap *remap, Window *window);

// The reverse: what puts a window's padding around its input.
Remap remap_padding(Arena *arena, const Window *window, int channels, double fill);
