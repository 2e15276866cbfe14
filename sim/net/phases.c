// Splits a transposed convolution into ordinary ones.
#include "base/numbers.h"
#include "net/ops/conv.h"

#include <string.h>

// Along one axis: output first + k * stride gets tap last_tap - t * stride from input k - pad + t.
typedef struct {
  int outputs, taps, last_tap, pad;
} PhaseAxis;

static PhaseAxis phase_axis(int first, int outputs, int kernel, int stride, int pad) {
  const int first_tap = (first + pad) % stride,
            taps = first_tap < kernel ? (kernel - 1 - first_tap) / stride + 1 : 0;
  return (PhaseAxis){(outputs - 1 - first) / stride + 1, taps, first_tap + (taps - 1) * stride,
                     taps - 1 - (first + pad) / stride};
}

// A phase that no tap reaches gets one tap of zeros, and so gives its bias.
static const Tensor *phase_weights(Arena *arena, const Product *transposed, PhaseAxis rows, PhaseAxis columns,
                                   Extent kernel) {
  const Window *window = &transposed->window;
  const Tensor *all = transposed->weights;
  const int64_t depth = transposed->channels / transposed->groups;
  const size_t tap_bytes = tensor_bytes(all) / (size_t)extent_area(window->kernel);
  Tensor *weights = tensor_new_constant(
      arena, all->name, (Shape){2, {extent_area(kernel) * depth, transposed->filters}}, all->type);
  for (int y = 0; y < rows.taps; y++)
    for (int x = 0; x < columns.taps; x++) {
      const int64_t tap = (int64_t)(rows.last_tap - y * window->stride.h) * window->kernel.w +
                          (columns.last_tap - x * window->stride.w);
      memcpy((char *)weights->values + (size_t)(y * kernel.w + x) * tap_bytes,
             (const char *)all->values + (size_t)tap * tap_bytes, tap_bytes);
    }
  return weights;
}

Phases product_phases(Arena *arena, const Product *product) {
  const Window *window = &product->window;
  Phases phases = {0};
  if (!product->transposed) {
    APPEND(arena, phases, (Phase){*product, {0, 0}});
    return phases;
  }
  for (int y = 0; y < window->stride.h && y < window->output.h; y++)
    for (int x = 0; x < window->stride.w && x < window->output.w; x++) {
      const PhaseAxis rows = phase_axis(y, window->output.h, window->kernel.h, window->stride.h, window->pad.h);
      const PhaseAxis columns =
          phase_axis(x, window->output.w, window->kernel.w, window->stride.w, window->pad.w);
      Phase phase = {*product, {y, x}};
      phase.product.transposed = false;
      phase.product.window = window_pointwise(window->input);
      phase.product.window.output = (Extent){rows.outputs, columns.outputs};
      phase.product.window.kernel = (Extent){(int)max64(1, rows.taps), (int)max64(1, columns.taps)};
      phase.product.window.pad = (Extent){rows.taps ? rows.pad : 0, columns.taps ? columns.pad : 0};
      phase.product.weights = phase_weights(arena, product, rows, columns, phase.product.window.kernel);
      APPEND(arena, phases, phase);
    }
  return phases;
}
