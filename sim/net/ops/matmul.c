// matmul: [matrices, rows, depth] times [matrices, depth, columns], where both are computed.
//
// `product` says how, as it would for one pointwise convolution whose image has a line for each matrix. Its
// weights have no values, but the type and the zero point of the second input. Only bytes may have such a zero
// point.
#include "net/operation.h"

#include <string.h>

static void of_floats(const Product *product, const float *a, const float *b, float *restrict sums) {
  const int64_t depth = product->channels, columns = product->filters;
  for (int row = 0; row < product->window.output.w; row++, a += depth, sums += columns) {
    memset(sums, 0, (size_t)columns * sizeof *sums);
    for (int64_t k = 0; k < depth; k++)
      for (int64_t column = 0; column < columns; column++)
        sums[column] += a[k] * b[k * columns + column];
    affine_apply_all(&product->finish.affine, sums, 1, product->filters, false);
  }
}

static bool is_of_bytes(const Product *product) {
  return product->input.bits <= 8 && product->weights->type.bits <= 8 && !product->xnor &&
         product->finish.accumulator.bits <= 32;
}

// A few rows at a time, so that both sides stay in the cache.
static void transpose_bytes(const Product *product, const uint8_t *matrix, int16_t *restrict transposed) {
  enum { ROWS = 8 };
  const int64_t depth = product->channels, columns = product->filters;
  const int flip = byte_flip(product->weights->type), zero = product->weights->quantisation.zero_point + flip;
  for (int64_t first = 0; first < depth; first += ROWS)
    for (int64_t column = 0, end = min64(first + ROWS, depth); column < columns; column++)
      for (int64_t k = first; k < end; k++)
        transposed[column * depth + k] = (int16_t)((matrix[k * columns + column] ^ flip) - zero);
}

// The second matrix is transposed first, so that each sum runs along two rows of 16-bit numbers. Returns
// whether any wrapped.
static bool of_bytes(const Product *product, const void *first, const void *second, void *output, int16_t *a) {
  const int64_t depth = product->channels, columns = product->filters;
  const Storage a_storage = storage_of(product->input), to = storage_of(product->output);
  const int32_t *biases = product_biases(product);
  int16_t *b = a + depth;
  bool wrapped = false;
  transpose_bytes(product, second, b);
  for (int64_t row = 0; row < product->window.output.w; row++) {
    for (int64_t k = 0; k < depth; k++)
      a[k] = (int16_t)(storage_get(a_storage, first, row * depth + k) - product->input_zero_point);
    for (int64_t column = 0; column < columns; column++) {
      uint32_t sum = biases ? (uint32_t)biases[column] : 0;
      for (int64_t k = 0; k < depth; k++)
        sum += (uint32_t)(a[k] * b[column * depth + k]);
      const int64_t held = datatype_decode(product->finish.accumulator, sum);
      wrapped |= (uint32_t)held != sum;
      storage_set(to, output, row * columns + column,
                  finish_apply(&product->finish, column, held, product->output));
    }
  }
  return wrapped;
}

static void values(const Call *call) {
  const Layer *layer = call->layer;
  Product one = layer->product;
  Tensor weights = *one.weights;
  const size_t matrices = (size_t)one.window.output.h;
  one.window.input.h = one.window.output.h = 1;
  one.weights = &weights;
  for (size_t i = 0; i < matrices; i++) {
    const void *a = (const char *)call->inputs[0] + tensor_bytes(layer_input(layer)) / matrices * i;
    void *output = (char *)call->outputs[0] + tensor_bytes(layer_output(layer)) / matrices * i;
    weights.values = (char *)call->inputs[1] + tensor_bytes(&weights) * i;
    if (product_is_float(&one))
      of_floats(&one, a, weights.values, output);
    else if (is_of_bytes(&one))
      call_note_wrap(call, of_bytes(&one, a, weights.values, output, call->scratch));
    else
      call_note_wrap(call, product_plain_run(&one, a, output, 1, call->scratch));
  }
}

static bool is_consistent(const Layer *layer) {
  const Product *product = &layer->product;
  const int64_t weights = (int64_t)product->channels * product->filters;
  return layer->inputs.count == 2 &&
         fits_window(layer, &product->window, product->channels, product->filters) &&
         tensor_elements(product->weights) == weights &&
         datatype_equal(product->weights->type, layer->inputs.items[1]->type) &&
         tensor_elements(layer->inputs.items[1]) == saturating_product(product->window.output.h, weights) &&
         (is_of_bytes(product) || !product->weights->quantisation.zero_point);
}

static size_t scratch_bytes(const Layer *layer) {
  const Product *product = &layer->product;
  return is_of_bytes(product) ? ((size_t)product->filters + 1) * (size_t)product->channels * sizeof(int16_t)
                              : product_plain_scratch_bytes(product);
}

static int64_t work(const Layer *layer) {
  return saturating_product(tensor_elements(layer_output(layer)), layer->product.channels);
}

const Operation matmul_operation = {is_consistent, values, scratch_bytes, work};
