// remap: each value of the output copies the value of the input that the maps of the axes name, or is the fill.
#include "net/operation.h"

#include <inttypes.h>

Remap remap_of(Shape from) {
  Remap remap = {.from = from};
  for (int axis = 0; axis < from.rank; axis++)
    remap.axes[axis].count = (int32_t)from.dims[axis];
  return remap;
}

Shape remap_shape(const Remap *remap) {
  Shape shape = remap->from;
  for (int axis = 0; axis < shape.rank; axis++)
    shape.dims[axis] = remap->axes[axis].count;
  return shape;
}

int32_t axis_checked(int64_t count) {
  if (count < 1 || count > MAX_MAPPED_INDICES)
    fail("it moves values onto an axis of %" PRId64 "; give that axis 1 to %d", count, MAX_MAPPED_INDICES);
  return (int32_t)count;
}

int32_t *axis_new(Arena *arena, int64_t count, AxisMap *axis) {
  axis->count = axis_checked(count);
  int32_t *sources = NEW_ARRAY(arena, int32_t, count);
  axis->sources = sources;
  return sources;
}

AxisMap axis_stepped(Arena *arena, int64_t size, int64_t first, int64_t step, int64_t count) {
  AxisMap axis = {(int32_t)size, NULL};
  if (first == 0 && step == 1 && count == size)
    return axis;
  int32_t *sources = axis_new(arena, count, &axis);
  for (int64_t i = 0, source = first; i < count; i++, source += step)
    sources[i] = source >= 0 && source < size ? (int32_t)source : REMAP_FILL;
  return axis;
}

AxisMap axis_spread(Arena *arena, int64_t size, int64_t step) {
  AxisMap axis;
  int32_t *sources = axis_new(arena, (size - 1) * step + 1, &axis);
  for (int64_t i = 0; i < axis.count; i++)
    sources[i] = i % step ? REMAP_FILL : (int32_t)(i / step);
  return axis;
}

AxisMap axis_scaled(Arena *arena, int64_t size, int64_t count) {
  AxisMap axis;
  int32_t *sources = axis_new(arena, count, &axis);
  for (int64_t i = 0; i < count; i++)
    sources[i] = (int32_t)(i * size / count);
  return axis;
}

bool axis_follows(AxisMap axis, int64_t size, int64_t first, int64_t step, int64_t copies) {
  for (int64_t i = 0; axis.sources && i < axis.count; i++) {
    const int64_t source = first + i * step / copies;
    if (axis.sources[i] != (source >= 0 && source < size ? source : REMAP_FILL))
      return false;
  }
  return true;
}

int axis_padding(AxisMap axis, int64_t size) {
  int before = 0;
  while (before < axis.count && axis_source(axis, before) == REMAP_FILL)
    before++;
  return before + size <= axis.count && axis_follows(axis, size, -before, 1, 1) ? before : -1;
}

int64_t axis_copies(AxisMap axis, int64_t size) {
  return axis.count % size == 0 && axis_follows(axis, size, 0, 1, axis.count / size) ? axis.count / size : 0;
}

bool remap_is_padding(const Remap *remap, Window *window) {
  const Shape from = remap->from;
  if (from.rank != 4 || from.dims[0] != 1 || remap->axes[0].sources || remap->axes[3].sources)
    return false;
  *window = window_pointwise((Extent){(int)from.dims[1], (int)from.dims[2]});
  window->pad =
      (Extent){axis_padding(remap->axes[1], from.dims[1]), axis_padding(remap->axes[2], from.dims[2])};
  window->output = (Extent){remap->axes[1].count, remap->axes[2].count};
  window->pad_after = (Extent){window->output.h - window->input.h - window->pad.h,
                               window->output.w - window->input.w - window->pad.w};
  return window->pad.h >= 0 && window->pad.w >= 0;
}

Remap remap_padding(Arena *arena, const Window *w, int channels, double fill) {
  Remap remap = remap_of(image_shape(w->input, channels));
  remap.axes[1] =
      axis_stepped(arena, w->input.h, -w->pad.h, 1, (int64_t)w->pad.h + w->input.h + w->pad_after.h);
  remap.axes[2] =
      axis_stepped(arena, w->input.w, -w->pad.w, 1, (int64_t)w->pad.w + w->input.w + w->pad_after.w);
  remap.fill = fill;
  return remap;
}

// For each axis, the bytes of one of its indices in the input and in the output.
typedef struct {
  const Remap *remap;
  int last_mapped;
  const int32_t *runs; // On that axis, how many indices from each on are one copy or one fill.
  bool scattered;      // Most of those runs are short.
  size_t element, input[MAX_RANK], output[MAX_RANK];
  char fill[sizeof(int64_t)];
} Mover;

static void fill_bytes(const Mover *mover, char *target, size_t bytes) {
  if (mover->element == 1 || mover->remap->fill == 0)
    memset(target, mover->fill[0], bytes);
  else
    copy_strided(target, mover->fill, (int64_t)(bytes / mover->element), 0, mover->element);
}

// A constant size turns each copy into one move.
static inline void pick_values(AxisMap map, const char *fill, const char *source, char *restrict target,
                               size_t bytes) {
  for (int64_t i = 0; i < map.count; i++, target += bytes)
    memcpy(target, map.sources[i] == REMAP_FILL ? fill : source + (size_t)map.sources[i] * bytes, bytes);
}

// Returns whether they are short on average.
static bool find_runs(AxisMap map, int32_t *runs) {
  enum { SHORT_RUN = 8 };
  int64_t count = 0;
  for (int32_t i = map.count - 1; i >= 0; i--) {
    const int32_t index = axis_source(map, i);
    const bool goes_on = i + 1 < map.count && axis_source(map, i + 1) == index + (index != REMAP_FILL);
    runs[i] = goes_on ? runs[i + 1] + 1 : 1;
    count += !goes_on;
  }
  return map.sources && count * SHORT_RUN > map.count;
}

static inline void move_last_axis(const Mover *restrict mover, const char *source, char *target) {
  const AxisMap map = mover->remap->axes[mover->last_mapped];
  const size_t bytes = mover->output[mover->last_mapped];
  if (mover->scattered && bytes == 1)
    pick_values(map, mover->fill, source, target, 1);
  else if (mover->scattered && bytes == sizeof(float) && bytes == mover->element)
    pick_values(map, mover->fill, source, target, sizeof(float));
  else
    for (size_t i = 0; i < (size_t)map.count; i += (size_t)mover->runs[i]) {
      const int32_t index = axis_source(map, (int64_t)i);
      if (index == REMAP_FILL)
        fill_bytes(mover, target + i * bytes, (size_t)mover->runs[i] * bytes);
      else
        copy_bytes(target + i * bytes, source + (size_t)index * bytes, (size_t)mover->runs[i] * bytes);
    }
}

// What repeats the index before it, as in resizing, or that of a whole axis before, as in tiling, is moved once
// and then copied.
// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
static void move_axis(const Mover *restrict mover, int axis, const char *source, char *target) {
  const AxisMap map = mover->remap->axes[axis];
  const size_t bytes = mover->output[axis];
  const int64_t back =
      map.count > 1 && axis_source(map, 0) == axis_source(map, 1) ? 1 : mover->remap->from.dims[axis];
  for (int64_t i = 0; i < map.count; i++, target += bytes) {
    const int32_t index = axis_source(map, i);
    if (index == REMAP_FILL)
      fill_bytes(mover, target, bytes);
    else if (map.sources && i >= back && map.sources[i - back] == index)
      copy_bytes(target, target - (size_t)back * bytes, bytes);
    else if (axis + 1 < mover->last_mapped)
      move_axis(mover, axis + 1, source + (size_t)index * mover->input[axis], target);
    else
      move_last_axis(mover, source + (size_t)index * mover->input[axis], target);
  }
}

static int last_mapped_axis(const Remap *remap) {
  int axis = remap->from.rank - 1;
  while (axis > 0 && !remap->axes[axis].sources)
    axis--;
  return axis;
}

static void values(const Call *call) {
  const Tensor *output = layer_output(call->layer);
  const Remap *remap = &call->layer->remap;
  Mover mover = {.remap = remap,
                 .last_mapped = last_mapped_axis(remap),
                 .runs = call->scratch,
                 .element = element_bytes(output)};
  if (output->type.kind == TYPE_FLOAT)
    memcpy(mover.fill, &(float){(float)remap->fill}, sizeof(float));
  else
    memcpy(mover.fill, &(int64_t){(int64_t)remap->fill}, sizeof(int64_t)); // The low bytes come first.
  size_t input_bytes = mover.element, output_bytes = mover.element;
  for (int axis = remap->from.rank - 1; axis >= 0; axis--) {
    mover.input[axis] = input_bytes;
    mover.output[axis] = output_bytes;
    input_bytes *= (size_t)remap->from.dims[axis];
    output_bytes *= (size_t)remap->axes[axis].count;
  }
  mover.scattered = find_runs(remap->axes[mover.last_mapped], call->scratch);
  if (mover.last_mapped)
    move_axis(&mover, 0, call->inputs[0], call->outputs[0]);
  else
    move_last_axis(&mover, call->inputs[0], call->outputs[0]);
}

static size_t scratch_bytes(const Layer *layer) {
  return (size_t)layer->remap.axes[last_mapped_axis(&layer->remap)].count * sizeof(int32_t);
}

static bool is_consistent(const Layer *layer) {
  return shape_elements(layer->remap.from) == tensor_elements(layer_input(layer)) &&
         shape_elements(remap_shape(&layer->remap)) == tensor_elements(layer_output(layer)) &&
         element_bytes(layer_input(layer)) == element_bytes(layer_output(layer));
}

const Operation remap_operation = {
    .is_consistent = is_consistent, .values = values, .scratch_bytes = scratch_bytes};
