#include "draw.h"
#include "kernels/thresholds.h"
#include "net/operation.h"
#include "support/support.h"

static void check(Arena *arena, const Thresholds *thresholds, int channels, DataType input, const void *values,
                  DataType output, const int64_t *expected, int64_t count, int seed) {
  Tensor from = {.type = input}, to = {.type = output};
  const Layer layer = {.inputs = {(Tensor *[]){&from}, 1, 1},
                       .outputs = {(Tensor *[]){&to}, 1, 1},
                       .window = window_pointwise((Extent){(int)(count / channels), 1}),
                       .channels = channels,
                       .thresholds = *thresholds};
  const Paths paths = paths_here();
  for (int i = 0; i < paths.count; i++) {
    const VectorLoops *loops = paths.items[i].loops;
    const LevelTable *table =
        level_table(arena, thresholds, channels, storage_of(input), datatype_range(input), output, loops);
    void *results = output_new(arena, output, count);
    if (table)
      loops->threshold(table, values, count / channels, results);
    else
      threshold_operation.values(&(Call){&layer, {values}, {results}, .scratch = NULL});
    assert_output(output, results, expected, count, paths.items[i], seed);
  }
}

Test(thresholds, every_path_counts_the_levels_reached) {
  for (int seed = 0; seed < 600; seed++) {
    Arena arena = {0};
    Random random = {(uint64_t)seed};
    const DataType input = one_in(&random, 3) ? int_type(draw_int(&random, 15, 32)) : draw_type(&random);
    const DataType output = draw_type(&random);
    const int channels = draw_int(&random, 1, one_in(&random, 2) ? 4 : 70);
    const int64_t count = channels * random_between(&random, 1, channels < 8 ? 150 : 10);
    const void *values = draw_values(&arena, &random, input, count);
    int64_t *expected = NEW_ARRAY(&arena, int64_t, count);
    for (int64_t i = 0; i < count; i++)
      expected[i] = storage_get(storage_of(input), values, i);
    const Thresholds thresholds = draw_thresholds(&arena, &random, channels, expected, count);
    for (int64_t i = 0; i < count; i++)
      expected[i] = naive_threshold(&thresholds, (int)(i % channels), expected[i], output);
    check(&arena, &thresholds, channels, input, values, output, expected, count, seed);
    arena_release(&arena);
  }
}

// Each level by itself, since one that needs 32 bits keeps the whole table from 16.
Test(thresholds, neighbours_differ_at_the_limits_of_words_floats_and_lanes) {
  const int64_t edges[] = {INT32_MIN + 1, INT16_MIN,     INT16_MIN + 1, INT16_MAX,
                           INT16_MAX + 1, (1 << 24) + 1, INT32_MAX};
  for (int i = 0; i < COUNT_OF(edges); i++) {
    int64_t level = edges[i];
    const Tensor levels = {.shape = {2, {1, 1}}, .type = int_type(64), .values = &level};
    const int32_t values[4 + VALUES_SLACK_BYTES] = {INT32_MIN, (int32_t)(level - 1), (int32_t)level, INT32_MAX};
    check(test_arena(), &(Thresholds){.levels = &levels}, 1, int_type(32), values, bipolar_type(),
          (const int64_t[]){-1, -1, 1, 1}, 4, i);
  }
}
