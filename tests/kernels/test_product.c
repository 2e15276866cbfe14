#include "base/numbers.h"
#include "draw.h"
#include "kernels/product.h"
#include "support/support.h"

#include <string.h>

typedef struct {
  Product product;
  int frames;
  const void *input;
} Case;

// high * 2^64 + low, where either may be far outside 64 bits.
typedef struct {
  __int128 high, low;
} Exact;

static Exact naive_sum(const Case *test, int frame, int y, int x, int filter) {
  const Product *p = &test->product;
  const Window *w = &p->window;
  const Storage inputs = storage_of(p->input), weights = storage_of(p->weights->type);
  const int channels = p->channels / p->groups, group = filter / (p->filters / p->groups);
  Exact sum = {0, p->finish.requantiser.biases ? p->finish.requantiser.biases[filter] : 0};
  for (int ky = 0; ky < w->kernel.h; ky++)
    for (int kx = 0; kx < w->kernel.w; kx++) {
      const int iy = y * w->stride.h + ky * w->dilation.h - w->pad.h;
      const int ix = x * w->stride.w + kx * w->dilation.w - w->pad.w;
      if (iy < 0 || ix < 0 || iy >= w->input.h || ix >= w->input.w)
        continue;
      for (int c = 0; c < channels; c++) {
        const int at = ((frame * w->input.h + iy) * w->input.w + ix) * p->channels + group * channels + c;
        const int64_t a = storage_get(inputs, test->input, at) - p->input_zero_point;
        const int64_t b = storage_get(weights, p->weights->values,
                                      ((ky * w->kernel.w + kx) * channels + c) * p->filters + filter);
        const __int128 term = p->xnor ? (a == 1) == (b == 1) : (__int128)a * b;
        sum.high += term >> 64;
        sum.low += (uint64_t)term;
      }
    }
  return sum;
}

static int64_t output_count(const Case *test) {
  return test->frames * extent_area(test->product.window.output) * test->product.filters;
}

// What the accumulators hold.
static int64_t *naive_sums(Arena *arena, const Case *test, bool *wrapped) {
  const Product *p = &test->product;
  const Extent image = p->window.output;
  int64_t *sums = NEW_ARRAY(arena, int64_t, output_count(test));
  for (int i = 0; i < output_count(test); i++) {
    const int pixel = i / p->filters, line = pixel / image.w;
    const Exact sum = naive_sum(test, line / image.h, line % image.h, pixel % image.w, i % p->filters);
    sums[i] = naive_wrap(p->finish.accumulator, (uint64_t)sum.low);
    *wrapped |= (sum.low - sums[i]) >> 64 != -sum.high || (uint64_t)sum.low != (uint64_t)sums[i];
  }
  return sums;
}

static void check(Arena *arena, const Case *test, const int64_t *expected, bool wraps, int seed) {
  const Paths paths = paths_here();
  for (int i = 0; i < paths.count; i++) {
    const Path path = paths.items[i];
    const ProductKernel *kernel = product_prepare(arena, &test->product, path.loops);
    const size_t scratch_bytes = product_scratch_bytes(kernel);
    void *scratch = memset(arena_alloc(arena, 1, scratch_bytes), 0x7f, scratch_bytes);
    void *output = output_new(arena, test->product.output, output_count(test));
    const bool wrapped = product_run(kernel, test->input, output, test->frames, scratch);
    assert_output(test->product.output, output, expected, output_count(test), path, seed);
    cr_assert_eq(wrapped, wraps, "%s, seed %d: wrapped is %d", path.name, seed, wrapped);
  }
}

static int draw_input_size(Random *random, int output, int kernel, int stride, int dilation, int pad,
                           bool is_padded) {
  const int needed = (output - 1) * stride + (kernel - 1) * dilation + 1 - pad;
  return (int)max64(1, needed + draw_int(random, is_padded ? -2 : 0, stride - 1));
}

static Window draw_window(Random *random, int max_side, int max_kernel, bool is_padded) {
  Window w = {0};
  w.output = draw_extent(random, 1, max_side);
  w.kernel = draw_extent(random, 1, max_kernel);
  w.stride = draw_extent(random, 1, one_in(random, 2) ? 1 : 3);
  w.dilation = draw_extent(random, 1, one_in(random, 3) ? 3 : 1);
  w.pad = draw_extent(random, 0, is_padded ? 2 : 0);
  w.input.h = draw_input_size(random, w.output.h, w.kernel.h, w.stride.h, w.dilation.h, w.pad.h, is_padded);
  w.input.w = draw_input_size(random, w.output.w, w.kernel.w, w.stride.w, w.dilation.w, w.pad.w, is_padded);
  return w;
}

typedef struct {
  int side, kernel, frames, channels, filters; // The most of each.
  int groups;                                  // 0 for depthwise.
} Sizes;

static DataType draw_bit_type(Random *random) { return one_in(random, 2) ? bipolar_type() : uint_type(1); }

static Case draw_case(Arena *arena, Random *random, Sizes sizes) {
  Case test = {.frames = draw_int(random, 1, sizes.frames)};
  Product *p = &test.product;
  p->xnor = one_in(random, 8);
  p->window = draw_window(random, sizes.side, sizes.kernel, !p->xnor && one_in(random, 2));
  p->groups = draw_int(random, 1, sizes.groups ? sizes.groups : sizes.channels);
  p->channels = p->groups * draw_int(random, 1, sizes.groups ? sizes.channels : 1);
  p->filters = p->groups * draw_int(random, 1, sizes.groups ? sizes.filters : 1);
  p->input = p->xnor ? draw_bit_type(random) : draw_type(random);
  test.input = draw_values(arena, random, p->input, test.frames * extent_area(p->window.input) * p->channels);
  Tensor *weights = tensor_new(arena, "weights", (Shape){2, {product_depth(p), p->filters}},
                               p->xnor ? draw_bit_type(random) : draw_type(random));
  weights->values = draw_values(arena, random, weights->type, tensor_elements(weights));
  p->weights = weights;
  const int bits = one_in(random, 2) ? 32 : draw_int(random, 1, one_in(random, 4) ? 64 : 20);
  p->output = p->finish.accumulator = bits < 64 && one_in(random, 5) ? uint_type(bits) : int_type(bits);
  return test;
}

static void check_random_cases(int cases, Sizes sizes) {
  for (int seed = 0; seed < cases; seed++) {
    Arena arena = {0};
    Random random = {(uint64_t)seed << 16 | (uint64_t)sizes.channels};
    Case test = draw_case(&arena, &random, sizes);
    Product *p = &test.product;
    bool wraps = false;
    int64_t *expected = naive_sums(&arena, &test, &wraps);
    if (!one_in(&random, 3)) {
      p->finish.kind = FINISH_THRESHOLDS;
      p->finish.thresholds = draw_thresholds(&arena, &random, p->filters, expected, output_count(&test));
      p->output = draw_type(&random);
      for (int i = 0; i < output_count(&test); i++)
        expected[i] = naive_threshold(&p->finish.thresholds, i % p->filters, expected[i], p->output);
    }
    check(&arena, &test, expected, wraps, seed);
    arena_release(&arena);
  }
}

Test(product, convolutions) {
  check_random_cases(400,
                     (Sizes){.side = 4, .kernel = 3, .frames = 3, .channels = 9, .filters = 70, .groups = 1});
}

Test(product, deep_matrices) {
  check_random_cases(
      150, (Sizes){.side = 1, .kernel = 1, .frames = 8, .channels = 1500, .filters = 20, .groups = 1});
}

Test(product, depthwise) {
  check_random_cases(400, (Sizes){.side = 5, .kernel = 4, .frames = 3, .channels = 70});
}

Test(product, groups) {
  check_random_cases(100,
                     (Sizes){.side = 3, .kernel = 3, .frames = 2, .channels = 3, .filters = 3, .groups = 4});
}

Test(product, bands_and_tiles_that_cross_frames) {
  check_random_cases(60,
                     (Sizes){.side = 12, .kernel = 2, .frames = 24, .channels = 60, .filters = 2, .groups = 1});
}

// Gives the case 8-bit operands, a zero point and biases.
static void draw_bytes(Arena *arena, Random *random, Case *test) {
  Product *p = &test->product;
  p->xnor = false;
  p->input = one_in(random, 4) ? uint_type(8) : int_type(8);
  p->input_zero_point = (int32_t)random_between(random, datatype_min(p->input), datatype_max(p->input));
  test->input = draw_values(arena, random, p->input, test->frames * extent_area(p->window.input) * p->channels);
  Tensor *weights = tensor_new(arena, "weights", (Shape){2, {product_depth(p), p->filters}},
                               one_in(random, 8) ? uint_type(8) : int_type(one_in(random, 4) ? 3 : 8));
  weights->values = draw_values(arena, random, weights->type, tensor_elements(weights));
  p->weights = weights;
  p->finish = (Finish){.kind = FINISH_REQUANTISE, .accumulator = int_type(one_in(random, 8) ? 16 : 32)};
  if (!one_in(random, 4)) {
    int32_t *biases = NEW_ARRAY(arena, int32_t, p->filters);
    const int limit = one_in(random, 8) ? INT32_MAX : 1000;
    for (int f = 0; f < p->filters; f++)
      biases[f] = draw_int(random, -limit, limit);
    p->finish.requantiser.biases = biases;
  }
}

// The factors mostly bring the first pixel's sums into the output's range.
static void draw_requantiser(Arena *arena, Random *random, Product *p, const int64_t *sums) {
  Requantiser *requantiser = &p->finish.requantiser;
  p->output = one_in(random, 4) ? uint_type(draw_int(random, 4, 12)) : int_type(8);
  requantiser->bounds = draw_bounds(random, p->output);
  requantiser->shift = draw_int(random, 0, 12);
  if (one_in(random, 5))
    return;
  const bool is_wild = one_in(random, 4);
  Scale *scales = NEW_ARRAY(arena, Scale, p->filters);
  for (int f = 0; f < p->filters; f++)
    scales[f] = draw_scale(random, (int)min64(-3, 6 - ceil_log2(max64(sums[f], -sums[f]))), is_wild);
  requantiser->scales = scales;
}

// `reshape` may be NULL.
static void check_requantised_cases(int cases, Sizes sizes, void (*reshape)(Random *random, Product *product)) {
  for (int seed = 0; seed < cases; seed++) {
    Arena arena = {0};
    Random random = {(uint64_t)seed << 16 | (uint64_t)sizes.filters};
    Case test = draw_case(&arena, &random, sizes);
    Product *p = &test.product;
    if (reshape)
      reshape(&random, p);
    draw_bytes(&arena, &random, &test);
    bool wraps = false;
    int64_t *expected = naive_sums(&arena, &test, &wraps);
    draw_requantiser(&arena, &random, p, expected);
    for (int i = 0; i < output_count(&test); i++)
      expected[i] = requantise(&p->finish.requantiser, i % p->filters, (int32_t)expected[i]);
    check(&arena, &test, expected, wraps, seed);
    arena_release(&arena);
  }
}

Test(product, requantised_convolutions) {
  check_requantised_cases(
      300, (Sizes){.side = 4, .kernel = 3, .frames = 2, .channels = 6, .filters = 70, .groups = 1}, NULL);
}

Test(product, requantised_depthwise) {
  check_requantised_cases(300, (Sizes){.side = 5, .kernel = 3, .frames = 2, .channels = 70}, NULL);
}

Test(product, requantised_groups) {
  check_requantised_cases(
      100, (Sizes){.side = 3, .kernel = 3, .frames = 2, .channels = 5, .filters = 34, .groups = 4}, NULL);
}

Test(product, depth_multipliers) {
  check_requantised_cases(
      100, (Sizes){.side = 3, .kernel = 3, .frames = 2, .channels = 1, .filters = 4, .groups = 40}, NULL);
}

static void suit_winograd(Random *random, Product *p) {
  Window *w = &p->window;
  p->channels *= 16;
  p->filters *= 16;
  w->kernel.w = 3;
  w->stride.w = w->dilation.w = 1;
  w->output.w = WINOGRAD_OUTPUTS * draw_int(random, 1, 3);
  w->input.w = draw_input_size(random, w->output.w, 3, 1, 1, w->pad.w, true);
}

Test(product, kernels_three_wide) {
  check_requantised_cases(
      60, (Sizes){.side = 9, .kernel = 3, .frames = 3, .channels = 2, .filters = 2, .groups = 1},
      suit_winograd);
}

// Extreme operands then give sums on both sides of the most that Winograd's points can carry.
static void deepen_for_winograd(Random *random, Product *p) {
  suit_winograd(random, p);
  p->window.pad = (Extent){0, 0};
  p->channels = 32 * draw_int(random, 80, 200);
}

Test(product, deep_kernels_three_wide) {
  check_requantised_cases(
      24, (Sizes){.side = 1, .kernel = 1, .frames = 1, .channels = 1, .filters = 1, .groups = 1},
      deepen_for_winograd);
}

static Product matrix_product(const Tensor *weights, DataType input, DataType accumulator) {
  return (Product){.window = window_pointwise((Extent){1, 1}),
                   .channels = (int)weights->shape.dims[0],
                   .filters = (int)weights->shape.dims[1],
                   .groups = 1,
                   .weights = weights,
                   .input = input,
                   .output = accumulator,
                   .finish = {.accumulator = accumulator}};
}

// Small sums show the rounding of large factors, where the loops change from one method to another.
Test(product, every_byte_through_factors_near_one) {
  Arena *arena = test_arena();
  Random random = {0};
  Tensor *one = tensor_new_constant(arena, "weights", (Shape){2, {1, 1}}, int_type(8));
  storage_set(STORE_I8, one->values, 0, 1);
  int8_t *input = values_new(arena, int_type(8), TABLE_ENTRIES);
  int64_t expected[TABLE_ENTRIES];
  const float in_binary32[] = {0.5F, 0.25F, 0.3F, 1.5F, 300, 1e8F, 1e38F}; // Ties, and products past any lane.
  for (int seed = 0; seed < 130; seed++) {
    const Scale scale = seed < 100 ? draw_scale(&random, seed % 5 - 3, false)
                                   : (Scale){.factor = in_binary32[seed % COUNT_OF(in_binary32)]};
    Case test = {matrix_product(one, int_type(8), int_type(32)), TABLE_ENTRIES, input};
    product_requantise_int8(&test.product, 0,
                            (Requantiser){.scales = &scale, .bounds = draw_bounds(&random, int_type(8))});
    for (int i = 0; i < TABLE_ENTRIES; i++) {
      input[i] = (int8_t)(i + INT8_MIN);
      expected[i] = requantise(&test.product.finish.requantiser, 0, input[i]);
    }
    check(arena, &test, expected, false, seed);
  }
}

// One sum of INT16 products, on each path.
static void check_sum(int depth, const int16_t *inputs, const int16_t *weights, DataType accumulator,
                      int64_t expected, bool wraps) {
  Arena *arena = test_arena();
  const size_t bytes = (size_t)depth * sizeof *inputs;
  Tensor *tensor = tensor_new_constant(arena, "weights", (Shape){2, {depth, 1}}, int_type(16));
  memcpy(tensor->values, weights, bytes);
  const Case test = {matrix_product(tensor, int_type(16), accumulator), 1,
                     memcpy(values_new(arena, int_type(16), depth), inputs, bytes)};
  check(arena, &test, &expected, wraps, depth);
}

Test(product, sums_at_the_limits_of_floats_and_lanes) {
  const int16_t past_float[] = {4096, 1};
  check_sum(2, past_float, past_float, int_type(32), (1 << 24) + 1, false);
  check_sum(2, past_float, past_float, int_type(25), -(1 << 24) + 1, true);

  const int16_t least[] = {INT16_MIN, INT16_MIN, INT16_MIN, -1};
  check_sum(2, least, (const int16_t[]){INT16_MIN, -INT16_MAX}, int_type(32), INT32_MAX - INT16_MAX, false);
  check_sum(3, least, (const int16_t[]){INT16_MAX, INT16_MAX, 2}, int_type(32), INT32_MIN, false);
  check_sum(4, least, (const int16_t[]){INT16_MAX, INT16_MAX, 2, 1}, int_type(32), INT32_MAX, true);
  check_sum(4, least, (const int16_t[]){INT16_MIN, INT16_MIN, 0, 1}, int_type(32), INT32_MAX, false);
  check_sum(2, least, least, int_type(32), INT32_MIN, true);
  check_sum(2, least, least, int_type(33), (int64_t)INT32_MAX + 1, false);
}

Test(product, one_wrap_among_many_bands_is_reported) {
  enum { FRAMES = 40000 };
  Arena *arena = test_arena();
  Tensor *weights = tensor_new_constant(arena, "weights", (Shape){2, {1, 1}}, int_type(4));
  storage_set(STORE_I8, weights->values, 0, 2);
  int8_t *input = values_new(arena, int_type(4), FRAMES);
  int64_t *expected = NEW_ARRAY(arena, int64_t, FRAMES);
  const Case test = {matrix_product(weights, int_type(4), int_type(4)), FRAMES, input};
  check(arena, &test, expected, false, 0);
  input[0] = 4;
  expected[0] = -8;
  check(arena, &test, expected, true, 1);
}
