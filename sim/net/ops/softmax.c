// softmax: over the channels of each pixel, or the logarithm of that.
//
// On bytes it is TFLite's, in fixed point, and `constant` is a fixed_exp_table(). The output has the scale
// 1/256 and starts at the least value of its type. A logarithm has the scale 1/16 and ends at the greatest.
#include "base/fixed_point.h"
#include "net/operation.h"
#include "net/quantised.h"

#include <math.h>

enum { SUM_INTEGER_BITS = 12 };

// One pixel. The flip leaves the differences of its bytes as they are.
typedef struct {
  const uint8_t *input;
  uint8_t *output, flip;
  int count, greatest;
  const int32_t *exponentials; // By flipped byte.
  int64_t sum;
} Pixel;

static void give_shares(Pixel b) {
  enum { OUTPUT_FRACTION_BITS = 8 };
  // The sum is a fraction from 1/2 to 1, times a power of two.
  const int sum_bits = ceil_log2(b.sum + 1);
  const int32_t reciprocal =
      fixed_half_reciprocal((int32_t)(((__int128)b.sum << FIXED_FRACTION_BITS) >> sum_bits));
  const int shift = sum_bits - 1 + SUM_INTEGER_BITS - OUTPUT_FRACTION_BITS;
  for (int i = 0; i < b.count; i++)
    b.output[i] =
        b.flip ^ (uint8_t)min64(
                     UINT8_MAX,
                     fixed_shift_right(fixed_multiply(reciprocal, b.exponentials[b.input[i] ^ b.flip]), shift));
}

static void give_logarithms(Pixel b, Scale scale) {
  enum { DROPPED_BITS = FIXED_EXP_FRACTION_BITS - 4, WIDEST_ARGUMENT = 31 << FIXED_EXP_FRACTION_BITS };
  const int64_t of_sum = llround(
      ldexp(log(ldexp((double)b.sum, SUM_INTEGER_BITS - FIXED_FRACTION_BITS)), FIXED_EXP_FRACTION_BITS));
  const int64_t reach = WIDEST_ARGUMENT >> scale.exponent;
  for (int i = 0; i < b.count; i++) { // Without branches, which the processor could not predict.
    const int64_t gap = b.greatest - (b.input[i] ^ b.flip), argument = -(min64(gap, reach) << scale.exponent);
    const int64_t below = of_sum - fixed_multiply((int32_t)argument, scale.multiplier),
                  steps = (below + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
    b.output[i] = b.flip ^ (uint8_t)((UINT8_MAX - clamp64(steps, 0, UINT8_MAX)) & -(gap <= reach));
  }
}

static void of_bytes(const Layer *layer, const uint8_t *input, uint8_t *output) {
  Pixel b = {input, output, byte_flip(layer_input(layer)->type), .count = layer->channels};
  b.greatest = greatest_flipped(input, b.count, b.flip);
  b.exponentials = (const int32_t *)layer->constant->values + (FIXED_EXP_ENTRIES - 1 - b.greatest);
  for (int i = 0; i < b.count; i++)
    b.sum += fixed_shift_right(b.exponentials[input[i] ^ b.flip], SUM_INTEGER_BITS);
  if (layer->softmax.logarithmic)
    give_logarithms(b, layer->softmax.scale);
  else
    give_shares(b);
}

// In binary32, summed in order.
static void logarithms_of_floats(const float *input, int count, float *output) {
  float greatest = -INFINITY, sum = 0;
  for (int i = 0; i < count; i++)
    greatest = fmaxf(greatest, input[i]);
  for (int i = 0; i < count; i++)
    sum += expf(input[i] - greatest);
  const float of_sum = logf(sum);
  for (int i = 0; i < count; i++)
    output[i] = input[i] - greatest - of_sum;
}

static void of_floats(const float *input, int count, float *output) {
  double greatest = -INFINITY, sum = 0;
  for (int i = 0; i < count; i++)
    greatest = fmax(greatest, input[i]);
  for (int i = 0; i < count; i++)
    sum += exp(input[i] - greatest);
  for (int i = 0; i < count; i++)
    output[i] = (float)(exp(input[i] - greatest) / sum);
}

static void values(const Call *call) {
  const Layer *layer = call->layer;
  const float *floats = layer_output(layer)->type.kind == TYPE_FLOAT ? call_input_as_floats(call) : NULL;
  for (int64_t first = 0, count = tensor_elements(layer_input(layer)); first < count; first += layer->channels)
    if (floats)
      (layer->softmax.logarithmic ? logarithms_of_floats : of_floats)(floats + first, layer->channels,
                                                                      (float *)call->outputs[0] + first);
    else
      of_bytes(layer, (const uint8_t *)call->inputs[0] + first, (uint8_t *)call->outputs[0] + first);
}

static bool is_consistent(const Layer *layer) {
  return keeps_size(layer) && fits_window(layer, &layer->window, layer->channels, layer->channels) &&
         (layer_output(layer)->type.kind == TYPE_FLOAT ||
          (datatype_equal(layer_input(layer)->type, layer_output(layer)->type) && layer->constant));
}

const Operation softmax_operation = {.is_consistent = is_consistent, .values = values};
