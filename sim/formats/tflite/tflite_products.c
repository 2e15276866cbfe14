// TFLite's operators with weights, and the product of matrices.
#include "formats/tflite/tflite_operator.h"

#include "passes/rescaling.h"

#include <inttypes.h>

// Each phase of a transposed convolution is planned as a layer.
enum { MAX_PHASES = 1024 };

static const Tensor *read_weights(const TfliteOperator *op, int rank, int filter_axis) {
  const Tensor *tensor = tflite_constant(op, 1);
  const TfliteTensor *weights = tflite_described_input(op, 1);
  if (tensor->type.bits != 8)
    fail_unsupported("its weights are %s; convert the model with full int8 quantisation",
                     datatype_name(tensor->type).text);
  for (int i = 1; i < weights->zero_points.count; i++)
    if (flat_integer_at(weights->zero_points, i) != tensor->quantisation.zero_point)
      fail_unsupported("its filters differ in their zero points; quantise the weights with the zero point 0");
  if (tensor->shape.rank != rank)
    fail("its weights %s have the shape %s, where %d axes are needed; convert the model again", tensor->name,
         shape_text(tensor->shape).text, rank);
  if (weights->scales.count != 1 &&
      (weights->scales.count != tensor->shape.dims[filter_axis] || tensor->quantisation.axis != filter_axis))
    fail("its weights %s need one scale, or one for each filter; quantise the model again", tensor->name);
  return tensor;
}

static const Tensor *as_matrix(Arena *arena, const Tensor *tensor, int64_t rows) {
  Tensor *matrix = arena_copy(arena, tensor, sizeof *tensor);
  matrix->shape = (Shape){2, {rows, tensor_elements(tensor) / rows}};
  matrix->quantisation.axis = 1;
  return matrix;
}

// From a row for each filter to a column for each.
static const Tensor *filters_last(Arena *arena, const Tensor *weights) {
  const Tensor *matrix = as_matrix(arena, weights, weights->shape.dims[0]);
  Tensor *transposed = tensor_transposed(arena, matrix);
  transposed->quantisation = matrix->quantisation;
  return transposed;
}

static const int32_t *read_biases(const TfliteOperator *op, int port, int filters) {
  if (!tflite_has_input(op, port))
    return NULL;
  const Tensor *biases = tflite_constant(op, port);
  if (!datatype_equal(biases->type, int_type(32)))
    fail_unsupported("its biases are %s; convert the model with full int8 quantisation",
                     datatype_name(biases->type).text);
  if (tensor_elements(biases) != filters)
    fail("its biases %s have the shape %s, where %d values are needed; convert the model again", biases->name,
         shape_text(biases->shape).text, filters);
  return biases->values;
}

static void require_fit(bool fits, const Tensor *input, const Tensor *weights) {
  if (!fits)
    fail("its weights of the shape %s do not fit its input of the shape %s; convert the model again",
         shape_text(weights->shape).text, shape_text(input->shape).text);
}

static Layer *build_product(const TfliteOperator *op, Tensor *input, Product product, Shape shape) {
  Layer *layer = tflite_as_output(op, build_layer(op->builder, OP_CONV, input, shape, op->output->type));
  layer->product = product;
  return layer;
}

// The readers' variant is the field of the activation. The dilations follow it.
static Tensor *build_convolution(const TfliteOperator *op, Tensor *input, const Tensor *matrix, Window window,
                                 int groups, bool transposed) {
  const int filters = shape_channels(matrix->shape);
  const Product product = {window,  transposed, shape_channels(input->shape),
                           filters, groups,     .weights = matrix};
  Layer *layer = build_product(op, input, product, image_shape(window.output, filters));
  rescale_product(op->builder.arena, layer, read_biases(op, transposed ? 3 : 2, filters),
                  tflite_activation(op, op->reader->variant), input->type.kind == TYPE_UINT);
  return tflite_for_each_image(op, layer);
}

static Window read_window(const TfliteOperator *op, const Tensor *input, const Tensor *weights) {
  return tflite_window(op, tflite_size(input->shape), tflite_size(weights->shape),
                       tflite_extent(op, op->reader->variant + 1, 1));
}

static Tensor *read_conv(const TfliteOperator *op) {
  Tensor *input = tflite_image(op, 0);
  const Tensor *weights = read_weights(op, 4, 0);
  const int channels = shape_channels(input->shape), filters = (int)weights->shape.dims[0],
            groups = channels / shape_channels(weights->shape);
  require_fit(groups * shape_channels(weights->shape) == channels && filters % groups == 0, input, weights);
  return build_convolution(op, input, filters_last(op->builder.arena, weights), read_window(op, input, weights),
                           groups, false);
}

static Tensor *read_depthwise(const TfliteOperator *op) {
  Tensor *input = tflite_image(op, 0);
  const Tensor *weights = read_weights(op, 4, 3);
  const int channels = shape_channels(input->shape), filters = shape_channels(weights->shape);
  require_fit(weights->shape.dims[0] == 1 && filters % channels == 0, input, weights);
  const Tensor *matrix = as_matrix(op->builder.arena, weights, tensor_elements(weights) / filters);
  return build_convolution(op, input, matrix, read_window(op, input, weights), channels, false);
}

static Tensor *read_transposed_conv(const TfliteOperator *op) {
  Tensor *input = tflite_image(op, 2);
  const Tensor *weights = read_weights(op, 4, 0);
  const Shape output = tflite_shape(op, 0);
  require_fit(shape_channels(weights->shape) == shape_channels(input->shape), input, weights);
  if (output.rank != 4 || output.dims[3] != weights->shape.dims[0])
    fail("it asks for the shape %s, which its weights do not give; convert the model again",
         shape_text(output).text);
  tensor_require_storable(tensor_new(op->builder.arena, op->output->name, output, op->output->type));

  // The padding is that of the convolution which leads from the output back to the input.
  Window window = tflite_window(op, tflite_size(output), tflite_size(weights->shape), (Extent){1, 1});
  window.output = window.input;
  window.input = tflite_size(input->shape);
  if (extent_area(window.stride) > MAX_PHASES)
    fail("its strides multiply to %" PRId64 "; the limit is %d", extent_area(window.stride), MAX_PHASES);
  return build_convolution(op, input, filters_last(op->builder.arena, weights), window, 1, true);
}

// The matrix is [depth, filters], and the input is taken as rows of that depth.
static Tensor *build_dense(const TfliteOperator *op, Tensor *input, const Tensor *matrix, bool keeps_axes,
                           Activation limits) {
  const int depth = (int)matrix->shape.dims[0], filters = shape_channels(matrix->shape);
  const int64_t rows = tensor_elements(input) / depth;
  Shape shape = keeps_axes ? input->shape : (Shape){2, {rows, depth}};
  require_fit(shape_elements(shape) == tensor_elements(input) && shape_channels(shape) == depth, input,
              tflite_input(op, 1));
  shape.dims[shape.rank - 1] = filters;
  if (shape_elements(shape) == tensor_elements(op->output) && shape_channels(op->output->shape) == filters)
    shape = op->output->shape;
  const Product product = {window_pointwise((Extent){(int)rows, 1}), .channels = depth, .filters = filters,
                           .groups = 1, .weights = matrix};
  Layer *layer = build_product(op, input, product, shape);
  rescale_product(op->builder.arena, layer, read_biases(op, 2, filters), limits, !matrix->quantisation.scales);
  return layer_output(layer);
}

static Tensor *read_fully_connected(const TfliteOperator *op) {
  enum { ACTIVATION, WEIGHT_FORMAT, KEEP_AXES };
  if (flat_integer(op->options, WEIGHT_FORMAT, 1, 0) != 0)
    fail_unsupported("its weights are shuffled; convert the model with plain weights");
  return build_dense(op, tflite_input(op, 0), filters_last(op->builder.arena, read_weights(op, 2, 0)),
                     flat_integer(op->options, KEEP_AXES, 1, 0), tflite_activation(op, ACTIVATION));
}

// An option for each operand swaps its last two axes.
static Tensor *matrix_operand(const TfliteOperator *op, int side) {
  Tensor *operand = tflite_require_alike(op, tflite_input(op, side));
  const int rank = operand->shape.rank;
  return rank > 1 && flat_integer(op->options, side, 1, 0)
             ? build_moved_axis(op->builder, operand, rank - 1, rank - 2)
             : operand;
}

static Tensor *read_batch_matmul(const TfliteOperator *op) {
  Arena *arena = op->builder.arena;
  Tensor *a = matrix_operand(op, 0);
  const Tensor *given = tflite_input(op, 1);
  if (given->values && given->type.bits == 8 && !given->quantisation.scales &&
      shape_extent(given->shape).h == 1) {
    const Tensor *matrix = as_matrix(arena, given, shape_extent(given->shape).w);
    return build_dense(op, a, flat_integer(op->options, 1, 1, 0) ? filters_last(arena, matrix) : matrix, true,
                       tflite_limits(FUSED_NONE));
  }
  Layer *layer = tflite_as_output(op, build_matmul(op->builder, a, matrix_operand(op, 1), a->type));
  if (!layer_is_float(layer))
    rescale_product(arena, layer, NULL, tflite_limits(FUSED_NONE), true);
  return layer_output(layer);
}

const TfliteReader tflite_product_readers[] = {
    {"BATCH_MATMUL", 101, .read = read_batch_matmul},
    {"CONV_2D", 1, read_conv, .variant = 3},
    {"DEPTHWISE_CONV_2D", 2, read_depthwise, .variant = 4},
    {"FULLY_CONNECTED", 8, .read = read_fully_connected},
    {"TRANSPOSE_CONV", 49, read_transposed_conv, .variant = 3},
    {0},
};
