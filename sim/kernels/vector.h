// The inner loops, and the tables that they read. The loops are written once, in vector/, over the few
// operations that avx2.c and avx512.c define. A word is 16 bits and a lane is 32.
#pragma once

#include "kernels/isa.h"
#include "net/ops/binary.h"
#include "net/ops/conv.h"
#include "net/ops/pool.h"

enum {
  MAX_VECTOR_BYTES = 64,
  // Windows summed together. With two vectors of sums each, they fill AVX2's 16 registers.
  WINDOWS_AT_ONCE = 6,
  WINOGRAD_OUTPUTS = 4,
  WINOGRAD_POINTS = 6,
  // A search looks at this many levels, and then at as many again.
  SEARCH_WIDTH = 16,
  SEARCH_LEVELS = SEARCH_WIDTH * SEARCH_WIDTH,
};

// How inputs become the operands that a method multiplies.
typedef struct {
  Storage from, to; // To STORE_U8 or STORE_I16.
  bool to_bit;      // -1 becomes 0.
  int offset;       // Added: it makes bytes unsigned, and takes the zero point from words.
  uint8_t padding;  // Every byte of it.
} Staging;

typedef enum {
  SUM_DENSE_BYTES,      // A step takes four unsigned bytes of a window, times signed bytes.
  SUM_DENSE_WORDS,      // A step takes two words.
  SUM_DEPTHWISE_NARROW, // A step takes one tap. The sums are words.
  SUM_DEPTHWISE_WIDE,   // Steps go in pairs.
  SUM_METHODS
} SumMethod;

// A panel is as many filters as a vector has words. Weights past the last filter or tap are zero.
typedef struct {
  SumMethod method;
  int filters, steps;
  int run;                // Steps of SUM_DENSE_BYTES that are sure not to overflow the partial sums.
  const int32_t *offsets; // [steps]: where its operands lie, in bytes from the window's origin.
  int panel_offsets;      // `steps` if each panel has offsets of its own, as with groups; otherwise 0.
  const void *weights;    // [panels, steps, filters of a panel, operands of a step]
  const int32_t *biases;  // [panels, filters of a panel]: the layer's own, and what undoes the staging.
} PackedWeights;

typedef enum { LEVELS_COMPARE_WORDS, LEVELS_COMPARE_LANES, LEVELS_SEARCH } LevelMethod;

// An output byte is ((start - levels above the value) & mask) * scale + bias.
typedef struct {
  LevelMethod method;
  Storage from; // At most 32 bits.
  int channels, steps;
  // The channels, repeated for one more vector, so that a vector may run from one pixel into the next.
  int columns;
  // To compare: [steps, columns]. To search: [channels, SEARCH_WIDTH + SEARCH_LEVELS], where every
  // SEARCH_WIDTH-th level comes first. Unused places hold the least number.
  const void *levels;
  const uint16_t *starts; // [columns]
  uint16_t mask, scale, bias;
} LevelTable;

// A scale's two shifts, of which at most one is not 0, and the half that rounds the second.
typedef struct {
  uint32_t left, half, right;
} ScaleParts;

static inline ScaleParts scale_parts(Scale scale) {
  return scale.exponent < 0 ? (ScaleParts){0, 1U << (-scale.exponent - 1), (uint32_t)-scale.exponent}
                            : (ScaleParts){(uint32_t)scale.exponent, 0, 0};
}

// The loops leave out the one multiplication that saturates.
bool scales_suit_vectors(const Scale *scales, int count);

typedef enum {
  SCALE_ANY,
  SCALE_SMALL, // Every factor is in [0, 1/4), so one shift can do both roundings. The parts are those of twice
               // it.
  SCALE_RECTIFIED, // The same, and the bounds hide how negative values round.
  SCALE_FACTORS,   // In binary32.
  SCALE_SHIFT,     // No scales, but one shift for all.
} ScaleMethod;

// As in a LevelTable, the channels are repeated for one more vector.
typedef struct {
  ScaleMethod method;
  Bounds bounds;
  int shift, channels;
  const int32_t *multipliers;
  const uint32_t *left, *halves, *right;
  const float *factors;
} ScaleTable;

typedef struct {
  const int8_t *values;
  bool repeats; // The first value stands for all.
} ByteRun;

typedef void BinaryLoop(const Binary *binary, ByteRun a, ByteRun b, int64_t count, int8_t *output);

// A rectangle of pixels, and `channels` values of each.
typedef struct {
  const int8_t *corner;
  Extent size;
  int channels;
  int64_t pixel_bytes, line_bytes;
  bool is_unsigned;
} Patch;

static inline const int8_t *patch_pixel(const Patch *patch, int64_t y, int64_t x) {
  return patch->corner + y * patch->line_bytes + x * patch->pixel_bytes;
}

typedef struct {
  int words;             // In a vector.
  int64_t max_byte_sums; // The most that two of a lane's four byte products may add up to over a run.

  // May write a vector too many.
  void (*stage)(const Staging *staging, const void *values, int64_t count, void *operands);
  // Makes sums [windows, filters], and may write a panel too many. WINDOWS_AT_ONCE divides `windows`.
  void (*sum[SUM_METHODS])(const PackedWeights *packed, const char *const *origins, int windows, void *sums);
  // One line of operands to [windows, points, channels], and sums [windows, points, filters] to outputs in
  // place.
  void (*to_points)(const int16_t *line, int64_t windows, int64_t channels, int16_t *points);
  void (*from_points)(int32_t *sums, int64_t windows, int64_t filters, const int32_t *biases);
  // Wraps in place, and returns whether that changed any. The results must fit.
  bool (*wrap)(DataType accumulator, int32_t *sums, int64_t count);
  void (*store)(const int32_t *sums, int64_t count, Storage to, void *output);
  void (*threshold)(const LevelTable *table, const void *values, int64_t pixels, uint8_t *output);

  // The bounds and zero points of these are values of a byte.
  void (*scale_sums)(const ScaleTable *table, const int32_t *sums, int64_t count, uint8_t *output);
  BinaryLoop *binary, *binary_by_factors;
  void (*patch_maximum)(const Patch *patch, Bounds bounds, int8_t *output);
  void (*patch_sums)(const Patch *patch, int32_t *sums); // Writes whole vectors.
  // Leaves less than a vector undone, and returns how many it did.
  int64_t (*look_up)(const uint8_t *table, const uint8_t *input, int64_t count, uint8_t *output);
} VectorLoops;

extern const VectorLoops avx2_loops, avx512_loops;

// NULL for ISA_PLAIN.
const VectorLoops *vector_loops(Isa isa);
