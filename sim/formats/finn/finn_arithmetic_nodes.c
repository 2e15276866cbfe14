// FINN's operators that compute on vectors.
#include "formats/finn/finn_nodes.h"

#include <math.h>

static Thresholds read_thresholds(NodeReader *node, int port, int channels) {
  Tensor *levels = onnx_integer_bounds(node->arena, node->graph, node_input_name(node, port));
  thresholds_require_shape(levels, channels);
  if (thresholds_sort(levels))
    note_integer(node, "unsorted_thresholds", true);
  return (Thresholds){.levels = levels, .offset = node_integer(node, "ActVal", INT32_MIN, INT32_MAX, 0)};
}

// The image that a DMA reads has a row for each step of the MVAU, which lists the last PE's last lane first.
static Tensor *weights_from_image(NodeReader *node, const Tensor *image, int64_t rows, int64_t columns) {
  const int64_t pe = node_factor(node, "PE"), simd = node_factor(node, "SIMD");
  if (!text_equal(attribute_text(&node->layer->attributes, "unit", ""), "MVAU") || pe * simd == 0 ||
      rows % simd || columns % pe ||
      !shape_equal(image->shape, (Shape){2, {rows / simd * (columns / pe), pe * simd}}))
    fail("the weights that its IODMA reads do not fit its PE and SIMD; run InsertIODMA again");
  Tensor *weights = tensor_new_constant(node->arena, image->name, (Shape){2, {rows, columns}}, image->type);
  const Storage storage = storage_of(image->type);
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < columns; column++) {
      const int64_t step = column / pe * (rows / simd) + row / simd, lane = column % pe * simd + row % simd;
      storage_set(storage, weights->values, row * columns + column,
                  storage_get(storage, image->values, (step + 1) * pe * simd - 1 - lane));
    }
  return weights;
}

static Tensor *read_weights(NodeReader *node, int64_t rows, int64_t columns) {
  Tensor *weights = node_constant_as(node, 1, node_type(node, "weightDataType", NULL));
  if (node_source(node, 1)->is_dma_image)
    return weights_from_image(node, weights, rows, columns);
  if (weights->shape.dims[0] != rows || tensor_elements(weights) != saturating_product(rows, columns))
    fail("its weights have the shape %s, but its attributes ask for %s", shape_text(weights->shape).text,
         shape_text((Shape){2, {rows, columns}}).text);
  weights->shape = (Shape){2, {rows, columns}};
  return weights;
}

static void warn_of_threshold_types(NodeReader *node, const Product *product) {
  const DataType accumulator = product->finish.accumulator;
  const DataType declared = onnx_type(node_source(node, 2));
  if (declared.kind != TYPE_FLOAT && declared.bits < accumulator.bits) {
    const Range sums = product_sum_range(product);
    if (!datatype_holds_range(declared, sums))
      warn(node->warnings,
           "its thresholds are %s, narrower than its %s accumulator, so the FPGA may compare a truncated sum; "
           "give them the accumulator's type",
           datatype_name(declared).text, datatype_name(accumulator).text);
  }
}

static void read_product(NodeReader *node, Shape output_shape) {
  Product *product = &node->layer->product;
  const DataType declared = node_type(node, "inputDataType", NULL), weight = product->weights->type;
  product->input = layer_input(node->layer)->type;
  product->output = node_type(node, "outputDataType", NULL);
  const bool both_bipolar = declared.kind == TYPE_BIPOLAR && weight.kind == TYPE_BIPOLAR;
  const bool xnor_mode = node_flag(node, "binaryXnorMode", false);
  product->xnor = both_bipolar || (xnor_mode && declared.bits == 1 && weight.bits == 1);
  if (!product->xnor && (xnor_mode || (declared.bits == 1 && declared.kind != product->input.kind)))
    fail("its one-bit operands are BINARY in one place and BIPOLAR in another; outside XNOR of two such "
         "operands, give the true type and set binaryXnorMode to 0");
  const DataType accumulator = node_type(node, "accDataType", "INT32");
  note_text(node, "accDataType", datatype_name(accumulator).text);
  // Without thresholds, the sum is made in the output type.
  product->finish.accumulator = register_type(product->output);
  if (!node_flag(node, "noActivation", false)) {
    product->finish = (Finish){.kind = FINISH_THRESHOLDS,
                               .accumulator = register_type(accumulator),
                               .thresholds = read_thresholds(node, 2, product->filters)};
    warn_of_threshold_types(node, product);
  }
  node_give(node, 0, output_shape, product->output);
}

// Each matrix serves as many vectors as the last axis of `vectors` has.
static Tensor *take_weights(NodeReader *node, Shape vectors, Shape matrix) {
  Layer *layer = node->layer;
  const int matrices = (int)(shape_elements(vectors) / shape_channels(vectors));
  if (node_source(node, 1)->initializer)
    fail("dynamic_input is 1, but its weights are constants; set it to 0");
  const Tensor *stream = node_take_stream(node, 1, saturating_product(matrices, shape_elements(matrix)),
                                          node_type(node, "weightDataType", NULL));
  tensor_require_storable(stream);
  layer->kind = OP_MATMUL;
  layer->window = window_pointwise((Extent){matrices, shape_channels(vectors)});
  return tensor_new(node->arena, stream->name, matrix, stream->type);
}

static void read_mvau(NodeReader *node) {
  const int columns = node_size(node, "MW", REQUIRED), rows = node_size(node, "MH", REQUIRED);
  const Shape vectors = take_vectors(node, columns, node_type(node, "inputDataType", NULL));
  const Tensor *weights = node_flag(node, "dynamic_input", false)
                              ? take_weights(node, vectors, (Shape){2, {columns, rows}})
                              : read_weights(node, columns, rows);
  node->layer->product = (Product){
      .window = node->layer->window, .channels = columns, .filters = rows, .groups = 1, .weights = weights};
  read_product(node, with_axis(vectors, rows));
}

static void read_vvau(NodeReader *node) {
  const int channels = node_size(node, "Channels", REQUIRED);
  const Extent image = node_extent(node, "Dim", REQUIRED);
  const int64_t taps = extent_area(node_extent(node, "Kernel", REQUIRED));
  node->layer->product =
      (Product){.window = take_windows(node, extent_area(image), taps, channels, "inputDataType"),
                .channels = channels,
                .filters = channels,
                .groups = channels,
                .weights = tensor_transposed(node->arena, read_weights(node, channels, taps))};
  read_product(node, image_shape(image, channels));
}

// For an input of floats, or of FIXED numbers, whose levels become codes.
static Thresholds read_fractional_thresholds(NodeReader *node, int channels, DataType output) {
  const DataType input = layer_input(node->layer)->type,
                 declared = node_stream_type(node, "weightDataType", "FLOAT32");
  const Tensor *levels = node_constant_as(node, 1, declared.kind == TYPE_FLOAT ? declared : float_type());
  thresholds_require_shape(levels, channels);
  const float *numbers = levels->values;
  const int64_t bias = node_integer(node, "ActVal", INT32_MIN, INT32_MAX, 0), count = tensor_elements(levels),
                steps = levels->shape.dims[1];
  note_integer(node, "dev_form", true);
  bool unsorted = false;
  for (int64_t i = 1; i < count; i++)
    unsorted |= i % steps && numbers[i] < numbers[i - 1];
  note_integer(node, "unsorted_thresholds", unsorted);
  if (input.kind != TYPE_FLOAT) {
    Tensor *codes = tensor_new_constant(node->arena, levels->name, levels->shape, int_type(64));
    for (int64_t i = 0; i < count; i++)
      ((int64_t *)codes->values)[i] =
          (int64_t)fmax(-0x1p62, fmin(ceil(ldexp(numbers[i], input.fraction_bits)), 0x1p62));
    thresholds_sort(codes);
    return (Thresholds){.levels = codes, .offset = bias};
  }
  const bool bipolar = output.kind == TYPE_BIPOLAR;
  if (bipolar ? steps > 1 : !datatype_holds(output, bias) || !datatype_holds(output, bias + steps))
    fail("its results do not fit %s; correct ActVal or outputDataType", datatype_name(output).text);
  return (Thresholds){levels, bias, .scale = bipolar ? 2 : 1, .bias = bipolar ? -1 : (double)bias,
                      .spacing = 1};
}

static void read_threshold(NodeReader *node) {
  Layer *layer = node->layer;
  const int channels = node_size(node, "NumChannels", REQUIRED);
  const Shape vectors = take_vectors(node, channels, node_stream_type(node, "inputDataType", NULL));
  layer->thresholds = layer_is_float(layer) || layer_input(layer)->type.fraction_bits
                          ? read_fractional_thresholds(node, channels, node_type(node, "outputDataType", NULL))
                          : read_thresholds(node, 1, channels);
  note_text(
      node, "weightDataType",
      datatype_name(node_stream_type(node, "weightDataType", datatype_name(layer_input(layer)->type).text))
          .text);
  node_give(node, 0, with_axis(vectors, channels), node_type(node, "outputDataType", NULL));
}

static void read_channelwise(NodeReader *node) {
  static const BinaryKind operations[] = {BINARY_ADD, BINARY_MULTIPLY, BINARY_AT_LEAST, BINARY_AT_MOST};
  Layer *layer = node->layer;
  const int channels = node_size(node, "NumChannels", REQUIRED);
  const Shape vectors = take_vectors(node, channels, node_type(node, "inputDataType", NULL));
  // FINN's comparisons have the parameter on the left.
  layer->binary.kind = operations[node_choice(node, "Func", "add, mul, cmp_le, cmp_ge", "cmp_le")];
  Tensor *parameters = node_constant_as(node, 1, node_type(node, "paramDataType", NULL));
  if (tensor_elements(parameters) != channels && tensor_elements(parameters) != 1)
    fail("its parameters have the shape %s; give one, or one for each of the %d channels",
         shape_text(parameters->shape).text, channels);
  parameters->shape = (Shape){1, {tensor_elements(parameters)}};
  layer->constant = parameters;
  node_give(node, 0, with_axis(vectors, channels), node_type(node, "outputDataType", NULL));
}

static void read_two_streams(NodeReader *node, BinaryKind operation, const char *first_key,
                             const char *second_key) {
  const DataType first = node_type(node, first_key, NULL), second = node_type(node, second_key, NULL);
  const int channels = node_size(node, "NumChannels", REQUIRED);
  const Shape shape = with_axis(take_vectors(node, channels, first), channels);
  node_take_stream(node, 1, shape_elements(shape), second);
  node->layer->binary.kind = operation;
  node_give(node, 0, shape, binary_result_type(operation, first, second));
}

static void read_add(NodeReader *node) { read_two_streams(node, BINARY_ADD, "inputDataType", "inputDataType"); }

static void read_eltwise(NodeReader *node) {
  static const BinaryKind operations[] = {BINARY_ADD, BINARY_SUBTRACT, BINARY_DISTANCE};
  read_two_streams(node, operations[node_choice(node, "eltwiseOp", "Add, Sub, AbsDiff", NULL)],
                   "inputDataType0", "inputDataType1");
}

static void read_lookup(NodeReader *node) {
  Layer *layer = node->layer;
  const Shape indices = node_shape(node, "InputShape");
  node_take_stream(node, 0, shape_elements(indices), node_type(node, "InputType", NULL));
  layer->window = window_pointwise((Extent){(int)shape_elements(indices), 1});
  layer->channels = 1;
  layer->constant = node_constant_as(node, 1, node_type(node, "EmbeddingType", NULL));
  const Shape table = {2,
                       {node_size(node, "NumEmbeddings", REQUIRED), node_size(node, "EmbeddingDim", REQUIRED)}};
  if (!shape_equal(layer->constant->shape, table))
    fail("its table has the shape %s, but its attributes ask for %s", shape_text(layer->constant->shape).text,
         shape_text(table).text);
  node_give(node, 0, with_axis(indices, table.dims[1]), layer->constant->type);
}

static void read_label_select(NodeReader *node) {
  const int labels = node_size(node, "Labels", REQUIRED);
  const Shape vectors = take_vectors(node, labels, node_type(node, "inputDataType", NULL));
  node->layer->skips_minimum = true;
  const TypeName whole_bytes =
      datatype_name(uint_type((int)round_up(datatype_covering(0, labels - 1).bits, 8)));
  node_give(node, 0, with_axis(vectors, node_integer(node, "K", 1, labels, REQUIRED)),
            node_type(node, "outputDataType", whole_bytes.text));
}

const FinnOperator finn_arithmetic_operators[] = {{"MVAU", OP_CONV, .read = read_mvau},
                                                  {"MatrixVectorActivation", OP_CONV, read_mvau, .now = "MVAU"},
                                                  {"StreamingFCLayer", OP_CONV, read_mvau, .now = "MVAU"},
                                                  {"VVAU", OP_CONV, .read = read_vvau},
                                                  {"VectorVectorActivation", OP_CONV, read_vvau, .now = "VVAU"},
                                                  {"Vector_Vector_Activate", OP_CONV, read_vvau, .now = "VVAU"},
                                                  {"Thresholding", OP_THRESHOLD, .read = read_threshold},
                                                  {"ChannelwiseOp", OP_BINARY, .read = read_channelwise},
                                                  {"AddStreams", OP_BINARY, .read = read_add},
                                                  {"StreamingEltwise", OP_BINARY, .read = read_eltwise},
                                                  {"Lookup", OP_GATHER, .read = read_lookup},
                                                  {"LabelSelect", OP_TOP_K, .read = read_label_select},
                                                  {0}};
