// The vector path stages a band of operands, sums a tile of its windows, and finishes the tile while it is
// still in the cache. What it cannot do exactly in 32 bits goes to the plain kernel.
#include "kernels/product.h"

#include "base/numbers.h"
#include "kernels/bands.h"
#include "kernels/packing.h"
#include "kernels/requantiser.h"
#include "kernels/thresholds.h"
#include "kernels/winograd.h"

enum {
  TILE_SUMS = 4096,
  // Whole blocks for the sums, and equal parts for the thresholds.
  TILE_WINDOWS_UNIT = 4 * WINDOWS_AT_ONCE,
  MAX_TILE_WINDOWS = 8 * TILE_WINDOWS_UNIT,
};

struct ProductKernel {
  Product product;
  const VectorLoops *loops; // NULL for the plain kernel, which needs none of the rest.
  Bands bands;
  bool uses_points; // Winograd's.
  Bands summed;     // Where the windows lie: in `bands`, or in its points.
  PackedWeights packed;
  int tile_windows;
  size_t tile_bytes, points_bytes; // These come first in the scratch memory, then the band.
  bool may_wrap;
  const LevelTable *levels; // Of the finish, if the loops cover it.
  const ScaleTable *scales;
};

static Storage sum_storage(const ProductKernel *kernel) {
  return kernel->packed.method == SUM_DEPTHWISE_NARROW ? STORE_I16 : STORE_I32;
}

static void prepare_finish(Arena *arena, ProductKernel *kernel, Range sums) {
  const Product *product = &kernel->product;
  const Finish *finish = &product->finish;
  if (finish->kind == FINISH_THRESHOLDS)
    kernel->levels = level_table(arena, &finish->thresholds, product->filters, sum_storage(kernel),
                                 kernel->may_wrap ? datatype_range(finish->accumulator) : sums, product->output,
                                 kernel->loops);
  else if (finish->kind == FINISH_REQUANTISE)
    kernel->scales = scale_table(arena, &finish->requantiser, product->filters, product->output, kernel->loops);
}

static bool finish_tile(const ProductKernel *kernel, void *sums, int64_t windows, void *output) {
  const Product *product = &kernel->product;
  const Finish finish = product->finish;
  const Storage from = sum_storage(kernel), to = storage_of(product->output);
  const int64_t filters = product->filters, count = windows * filters;
  const bool wrapped = kernel->may_wrap && kernel->loops->wrap(finish.accumulator, sums, count);
  if (kernel->levels)
    kernel->loops->threshold(kernel->levels, sums, windows, output);
  else if (kernel->scales)
    kernel->loops->scale_sums(kernel->scales, sums, count, output);
  else if (finish.kind == FINISH_NONE)
    kernel->loops->store(sums, count, to, output);
  else
    for (int64_t i = 0; i < count;)
      for (int64_t filter = 0; filter < filters; filter++, i++)
        storage_set(to, output, i, finish_apply(&finish, filter, storage_get(from, sums, i), product->output));
  return wrapped;
}

static void prepare_points(Arena *arena, ProductKernel *kernel) {
  const Product points = winograd_product(arena, &kernel->product, kernel->bands.padded);
  const Extent image = points.window.input;
  const WeightSurvey words = {.totals = NEW_ARRAY(arena, int32_t, points.filters),
                              .method = SUM_DENSE_WORDS,
                              .staging = {.from = STORE_I16, .to = STORE_I16}};
  kernel->summed = bands_plan(&points, image, words.staging);
  kernel->packed = weights_pack(arena, &points, &words, image.w, kernel->loops);
  kernel->points_bytes = (size_t)(kernel->bands.staged_lines * image.w * kernel->summed.pixel_bytes);
}

const ProductKernel *product_prepare(Arena *arena, const Product *product, const VectorLoops *loops) {
  ProductKernel *kernel = NEW(arena, ProductKernel);
  kernel->product = *product;
  Extent padded;
  WeightSurvey survey;
  if (!loops || !bands_padded_extent(product, &padded) || !weights_survey(arena, product, loops, &survey))
    return kernel;
  kernel->loops = loops;
  kernel->bands = kernel->summed = bands_plan(product, padded, survey.staging);
  kernel->uses_points = winograd_suits(product, &survey, loops);
  if (kernel->uses_points)
    prepare_points(arena, kernel);
  else
    kernel->packed = weights_pack(arena, product, &survey, padded.w, loops);
  kernel->tile_windows =
      (int)min64(round_up(ceil_div(TILE_SUMS, kernel->packed.filters), TILE_WINDOWS_UNIT), MAX_TILE_WINDOWS);
  const int64_t tile_sums = (int64_t)kernel->tile_windows * kernel->packed.filters + loops->words;
  kernel->tile_bytes = (size_t)round_up(tile_sums * (int64_t)sizeof(int32_t), MAX_VECTOR_BYTES);
  kernel->may_wrap = survey.may_wrap;
  prepare_finish(arena, kernel, survey.sums);
  return kernel;
}

size_t product_scratch_bytes(const ProductKernel *kernel) {
  return kernel->loops ? kernel->tile_bytes + kernel->points_bytes + kernel->bands.scratch_bytes
                       : product_plain_scratch_bytes(&kernel->product);
}

static size_t output_bytes(const Product *product, int64_t windows) {
  return (size_t)(windows * product->filters) * storage_bytes(storage_of(product->output));
}

static BandCursor band_of_points(const ProductKernel *kernel, BandCursor band, char *points) {
  const Bands *from = &kernel->bands, *to = &kernel->summed;
  for (int64_t line = 0; line < band.lines; line++)
    kernel->loops->to_points((const int16_t *)(band.operands + line * bands_line_bytes(from)), to->padded.w,
                             from->channels, (int16_t *)(points + line * bands_line_bytes(to)));
  band.operands = points;
  return band;
}

static bool run_band(const ProductKernel *kernel, BandCursor cursor, int64_t windows, void *sums,
                     char *output) {
  const PackedWeights *packed = &kernel->packed;
  const char *origins[MAX_TILE_WINDOWS];
  const int64_t pixels_a_window = kernel->uses_points ? WINOGRAD_OUTPUTS : 1;
  bool wrapped = false;
  for (int64_t done = 0; done < windows; done += kernel->tile_windows) {
    const int count = (int)min64(kernel->tile_windows, windows - done);
    bands_next_origins(&kernel->summed, &cursor, count, origins);
    kernel->loops->sum[packed->method](packed, origins, (int)round_up(count, WINDOWS_AT_ONCE), sums);
    if (kernel->uses_points)
      kernel->loops->from_points(sums, count, kernel->product.filters, product_biases(&kernel->product));
    wrapped |= finish_tile(kernel, sums, count * pixels_a_window,
                           output + output_bytes(&kernel->product, done * pixels_a_window));
  }
  return wrapped;
}

bool product_run(const ProductKernel *kernel, const void *input, void *output, int64_t frames, void *scratch) {
  const Product *product = &kernel->product;
  if (!kernel->loops)
    return product_plain_run(product, input, output, frames, scratch);
  const Bands *bands = &kernel->bands;
  const Extent image = product->window.output;
  char *points = (char *)scratch + kernel->tile_bytes;
  bool wrapped = false;
  for (int64_t line = 0; line < frames * image.h; line += bands->band_lines) {
    const int64_t lines = min64(bands->band_lines, frames * image.h - line);
    BandCursor cursor = bands_stage(bands, kernel->loops, input, line, lines, points + kernel->points_bytes);
    if (kernel->uses_points)
      cursor = band_of_points(kernel, cursor, points);
    wrapped |= run_band(kernel, cursor, lines * kernel->summed.window.output.w, scratch,
                        (char *)output + output_bytes(product, line * image.w));
  }
  return wrapped;
}
