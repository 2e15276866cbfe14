// The operators of FINN's graphs between the import of a model and its conversion to hardware layers.
#include "formats/onnx/operators/operators.h"

// Until it is streamlined, a node with signed results counts from 0, and a later Add makes them signed.
static int64_t missing_bias(DataType type, const Thresholds *thresholds) {
  const int64_t steps = thresholds->levels->shape.dims[1];
  return type.kind == TYPE_INT && thresholds->scale == 1 && thresholds->bias == 0 && steps > datatype_max(type)
             ? datatype_max(type) - steps
             : 0;
}

// FINN repeats one row of levels for all channels, and may then leave the layout wrong.
static void merge_equal_rows(Tensor *levels) {
  const size_t row = (size_t)levels->shape.dims[1] * sizeof(float);
  if (memcmp(levels->values, (const char *)levels->values + row, tensor_bytes(levels) - row) == 0)
    levels->shape.dims[0] = 1;
}

static void read_multi_threshold(NodeReader *node) {
  Tensor *input = node_operand(node, 0), *levels = node_constant_as(node, 1, float_type());
  const bool channels_last =
      input->shape.rank < 2 || text_ends_with(node_text(node, "data_layout", "NCHW"), "C");
  const int axis = node_axis(node, input, channels_last ? -1 : 1), last = input->shape.rank - 1;
  if (!node->finn && levels->shape.rank == 2)
    merge_equal_rows(levels);
  thresholds_require_shape(levels, input->shape.dims[axis]);
  const bool moves = !node->finn && levels->shape.dims[0] > 1;
  input = moves ? node_axis_to_last(node, input, axis) : input;
  const Shape shape = input->shape;
  const char *name = node_text(node, "out_dtype", "FLOAT32");
  const DataType type = text_starts_with(name, "SCALED") ? float_type() : datatype_parse(name);
  Layer *layer = build_layer(node_builder(node), OP_THRESHOLD, input,
                             node->finn ? node_declared_shape(node, 0, shape) : shape, type);
  layer->thresholds = (Thresholds){.levels = levels,
                                   .scale = node_float(node, "out_scale", 1),
                                   .bias = node_float(node, "out_bias", 0),
                                   .spacing = node->finn ? shape_elements_from(shape, axis + 1) : 1};
  layer_see_vectors(layer, (int)shape.dims[node->finn ? axis : last]);
  if (node->finn) {
    node_result(node, 0, layer_output(layer));
    return;
  }
  const double bias = (double)missing_bias(type, &layer->thresholds);
  layer->thresholds.bias += bias;
  Tensor *floats = node_cast(node, layer_output(layer), float_type());
  node_result_from_last(node, bias ? node_with_scalar(node, BINARY_ADD, floats, -bias) : floats,
                        moves ? axis : last);
}

// The first two entries from `first` on, or one for both axes. Without the attribute, `least`.
static Extent extent_of(const NodeReader *node, const char *key, int first, int least) {
  const Setting setting = node_list(node, key);
  const int count = setting.integers.count;
  if (count == 0) {
    const int both = (int)node_integer(node, key, least, MAX_TENSOR_ELEMENTS, least);
    return (Extent){both, both};
  }
  if (count > 1 && count < first + 2)
    fail("%s has %d entries, but needs %d", key, count, first + 2);
  return (Extent){(int)setting_item(&setting, count > 1 ? first : 0, least, MAX_TENSOR_ELEMENTS),
                  (int)setting_item(&setting, count > 1 ? first + 1 : 0, least, MAX_TENSOR_ELEMENTS)};
}

static Window window_over(const NodeReader *node, const Tensor *image, const char *kernel, const char *stride,
                          const char *pads) {
  if (image->shape.rank != 4 || image->shape.dims[0] != 1)
    fail_unsupported("it works on the shape %s, and needs one image", shape_text(image->shape).text);
  Window window = {.input = shape_extent(image->shape),
                   .kernel = extent_of(node, kernel, 0, 1),
                   .stride = extent_of(node, stride, 0, 1),
                   .dilation = extent_of(node, "dilations", 0, 1),
                   .pad = extent_of(node, pads, 0, 0)};
  window_fit_output(&window, extent_of(node, pads, 2, 0));
  return window;
}

static void read_im2col(NodeReader *node) {
  Tensor *image = node_floats(node, 0);
  const int channels = shape_channels(image->shape);
  Window window = window_over(node, image, "kernel_size", "stride", "pad_amount");
  if (window_is_padded(&window))
    image = layer_output(build_padding(node_builder(node), image, &window, channels,
                                       (double)node_integer(node, "pad_value", INT32_MIN, INT32_MAX, 0)));
  window.group = node_flag(node, "depthwise", false) ? channels : 0;
  node_result(node, 0, layer_output(build_im2col(node_builder(node), image, window, channels)));
}

// A depthwise layer's matrix is zero off the diagonal of each tap. NULL if this one is not.
static Tensor *diagonals(Arena *arena, const Tensor *matrix, int64_t channels) {
  const int64_t rows = matrix->shape.dims[0];
  if (matrix->shape.dims[1] != channels || matrix->type.kind == TYPE_FLOAT)
    return NULL;
  Tensor *taps =
      tensor_new_constant(arena, matrix->name, (Shape){2, {rows / channels, channels}}, matrix->type);
  taps->quantisation = matrix->quantisation;
  const Storage storage = storage_of(matrix->type);
  for (int64_t i = 0; i < rows * channels; i++)
    if (i / channels % channels == i % channels)
      storage_set(storage, taps->values, i / channels, storage_get(storage, matrix->values, i));
    else if (storage_get(storage, matrix->values, i))
      return NULL;
  return taps;
}

void absorb_im2col(const NodeReader *node, Layer *dense) {
  const Layer *windows = node_maker(node, layer_input(dense));
  if (!windows || windows->kind != OP_IM2COL)
    return;
  Product *product = &dense->product;
  const Tensor *taps =
      windows->window.group ? diagonals(node->arena, product->weights, windows->channels) : NULL;
  dense->inputs.items[0] = layer_input(windows);
  product->window = windows->window;
  product->window.group = 0;
  product->channels = windows->channels;
  product->groups = taps ? windows->channels : 1;
  product->weights = taps ? taps : product->weights;
}

// The equal positions are half of the depth and of the sum over operands of -1 and +1.
static void read_xnor_product(NodeReader *node) {
  Layer *layer = node_build_dense(node);
  const Tensor *bits = layer->product.weights;
  if (!datatype_equal(bits->type, uint_type(1)))
    fail("its weights '%s' must be annotated as BINARY", bits->name);
  Tensor *signs = tensor_new_constant(node->arena, bits->name, bits->shape, bipolar_type());
  for (int64_t i = 0; i < tensor_elements(bits); i++)
    storage_set(storage_of(signs->type), signs->values, i,
                2 * storage_get(storage_of(bits->type), bits->values, i) - 1);
  signs->quantisation.scale = 0.5F;
  layer->product.weights = signs;
  node->network->layers.count--; // It comes after the layers that make its input.
  layer->inputs.items[0] =
      node_with_scalar(node, BINARY_ADD, node_with_scalar(node, BINARY_MULTIPLY, layer_input(layer), 2), -1);
  network_add(node->arena, node->network, layer);
  node_result(
      node, 0,
      node_with_scalar(node, BINARY_ADD, layer_output(layer), (double)product_depth(&layer->product) / 2));
}

static Tensor *pooled(const NodeReader *node, Tensor *image, PoolKind kind, Window window) {
  const Shape shape = image_shape(window.output, shape_channels(image->shape));
  return layer_output(build_pool(node_builder(node), image, shape, float_type(), window, (Pool){.kind = kind}));
}

static void read_max_pool(NodeReader *node) {
  Tensor *image = node_floats(node, 0);
  Window window = window_over(node, image, "kernel_shape", "strides", "pads");
  fit_pool(&window, node_flag(node, "ceil_mode", false));
  node_result(node, 0, pooled(node, image, POOL_MAXIMUM, window));
}

// The window's sum, less the bits by which its largest would exceed `obits`.
static void read_quant_average_pool(NodeReader *node) {
  const int axis = text_equal(node_text(node, "data_layout", "NCHW"), "NHWC") ? 3 : 1;
  Tensor *image = node_axis_to_last(node, node_floats(node, 0), axis);
  const Window window = window_over(node, image, "kernel", "stride", "pads");
  const int64_t taps = extent_area(window.kernel), bits = node_integer(node, "obits", 1, 31, 1),
                largest = (((int64_t)1 << node_integer(node, "ibits", 1, 31, 1)) - 1) * taps;
  const Truncation truncation = {.by = {.scale = 1 / (float)taps},
                                 .step = (float)((int64_t)1 << max64(0, ceil_log2(largest + 1) - bits)),
                                 .quantiser = {.rounding = ROUND_FLOOR},
                                 .type = int_type(32),
                                 .bits = (int)bits};
  Tensor *codes = node_truncate(node, pooled(node, image, POOL_AVERAGE, window), truncation);
  node_result_from_last(node, node_cast(node, codes, float_type()), axis);
}

const OnnxOperator streamlined_operators[] = {
    {"MultiThreshold", read_multi_threshold, .attributes = NULL},
    {"Im2Col", read_im2col,
     .attributes = "stride kernel_size input_shape pad_amount pad_value depthwise dilations"},
    {"XnorPopcountMatMul", read_xnor_product, .attributes = ""},
    {"MaxPoolNHWC", read_max_pool, .attributes = "kernel_shape pads strides ceil_mode dilations"},
    {"QuantAvgPool2d", read_quant_average_pool, .attributes = "stride kernel ibits obits signed data_layout"},
    {0}};
