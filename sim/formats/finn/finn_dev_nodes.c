// The operators that are new in FINN's development branch, and those of FINN+.
#include "formats/finn/finn_nodes.h"
#include "formats/onnx/operators/operators.h"

// A scalar has an empty list.
static Shape shape_or_scalar(const NodeReader *node, const char *key) {
  return node_list(node, key).integers.count ? node_shape(node, key) : (Shape){1, {1}};
}

// An operand with an initializer is a constant, whatever its style says. Returns its shape.
static Shape read_operand(NodeReader *node, int port, Shape result) {
  const DataType type = node_stream_type(node, port ? "rhs_dtype" : "lhs_dtype", NULL);
  const Shape shape = shape_or_scalar(node, port ? "rhs_shape" : "lhs_shape");
  if (!node_source(node, port)->initializer) {
    const Tensor *stream = node_take_stream(node, port, shape_elements(shape), type);
    return shape_elements(shape) == shape_elements(result) ? shape : stream->shape;
  }
  if (node->layer->constant)
    fail("both its inputs are constants; run FoldConstants");
  Tensor *constant = node_constant_as(node, port, type);
  if (tensor_elements(constant) == shape_elements(shape))
    constant->shape = tensor_elements(constant) == 1 ? (Shape){1, {1}} : shape;
  node->layer->constant = constant;
  node->layer->binary.swapped = port == 0;
  return constant->shape;
}

static void read_elementwise(NodeReader *node) {
  Layer *layer = node->layer;
  layer->binary.kind = (BinaryKind)node->variant;
  if (layer->binary.kind == BINARY_SHIFT_LEFT && node_choice(node, "direction", "LEFT, RIGHT", NULL))
    layer->binary.kind = BINARY_SHIFT_RIGHT;
  note_text(node, "unit", "Elementwise");
  if (!attribute_find(&layer->attributes, "mem_mode") && !node_has_style(node, "rtl"))
    note_text(node, "mem_mode", "internal_embedded");
  const Shape shape = shape_or_scalar(node, "out_shape"), left = read_operand(node, 0, shape),
              right = read_operand(node, 1, shape);
  const Shape both = shape_broadcast(left, right);
  if (shape_elements(both) != shape_elements(shape))
    fail("its operands give the shape %s, but out_shape is %s; run InferShapes", shape_text(both).text,
         shape_text(shape).text);
  Tensor *output = node_give(node, 0, both, node_stream_type(node, "out_dtype", NULL));
  output->shape = both;
  layer->channels = shape_channels(both);
  layer->window = window_pointwise((Extent){(int)(shape_elements(both) / layer->channels), 1});
  binary_choose_arithmetic(&layer->binary, layer_input(layer)->type, layer_operand(layer, 1)->type,
                           output->type);
}

static const float *read_by_channel(NodeReader *node, int port, float otherwise) {
  const int channels = node->layer->channels;
  if ((size_t)port >= node->proto->n_input)
    return tensor_repeated_floats(node->arena, &(Tensor){.values = &otherwise}, channels);
  return node_channel_constant(node, port, channels);
}

static void read_requant(NodeReader *node) {
  const int channels = node_size(node, "NumChannels", REQUIRED);
  const Shape vectors = take_vectors(node, channels, node_stream_type(node, "inputDataType", NULL));
  const DataType output = node_type(node, "outputDataType", NULL);
  if (output.kind == TYPE_BIPOLAR || output.fraction_bits)
    fail("outputDataType must be an INTn or UINTn, not %s; use thresholds instead", datatype_name(output).text);
  const Range range = datatype_range_narrowed(output, node_flag(node, "narrow", false));
  node->layer->rescale =
      (Rescale){read_by_channel(node, 1, 1), read_by_channel(node, 2, 0), .low = range.low, .high = range.high};
  node_give(node, 0, with_axis(vectors, channels), output);
}

static void read_vectors_to_floats(NodeReader *node, const char *type_key) {
  const Shape shape = node_shape(node, "ifm_dim");
  node_take_stream(node, 0, shape_elements(shape), node_stream_type(node, type_key, NULL));
  layer_see_vectors(node->layer, shape_channels(shape));
  node_give(node, 0, shape, float_type());
}

static void read_softmax(NodeReader *node) { read_vectors_to_floats(node, "input_data_type"); }

static void read_layer_norm(NodeReader *node) {
  if (!datatype_equal(node_stream_type(node, "outputDataType", "FLOAT32"), float_type()))
    fail("outputDataType must be FLOAT32, which is what FINN's units give");
  read_vectors_to_floats(node, "inputDataType");
  node->layer->norm.epsilon = node_float(node, "epsilon", 1e-5);
}

static void read_split(NodeReader *node) {
  const Integers sizes = node_port_sizes(node, "ChannelsPerStream");
  int64_t channels = 0;
  for (int port = 0; port < sizes.count; port++)
    channels += sizes.items[port];
  const Shape vectors =
      take_vectors(node, extent_checked(channels, 1).h, node_stream_type(node, "inputDataType", NULL));
  for (int port = 0; port < sizes.count; port++)
    node_give(node, port, with_axis(vectors, sizes.items[port]), layer_input(node->layer)->type);
}

// The images of a frame lie one below the other. The window's kernel is what is kept of each, and its stride
// all.
static void read_crop(NodeReader *node) {
  Layer *layer = node->layer;
  const Integers sizes = node_list(node, "ImgDim").integers,
                 leading = node_list(node, "numInputVectors").integers;
  if (sizes.count != 2 || sizes.items[0] < 0 || sizes.items[1] < 1)
    fail("ImgDim must be [height, width]");
  const Extent image = extent_checked(max64(1, sizes.items[0]), sizes.items[1]);
  const int north = (int)node_integer(node, "CropNorth", 0, image.h - 1, 0),
            west = (int)node_integer(node, "CropWest", 0, image.w - 1, 0);
  const Extent kept = {image.h - north - (int)node_integer(node, "CropSouth", 0, image.h - north - 1, 0),
                       image.w - west - (int)node_integer(node, "CropEast", 0, image.w - west - 1, 0)};
  const int64_t images =
      leading.count && leading.items[0] ? shape_elements(node_shape(node, "numInputVectors")) : 1;
  const DataType type =
      take_image(node, extent_checked(saturating_product(images, image.h), image.w), "NumChannels", "DataType");
  layer->window.kernel = kept;
  layer->window.stride = image;
  layer->window.pad = (Extent){north, west};
  AxisMap rows;
  int32_t *sources = axis_new(node->arena, images * kept.h, &rows);
  for (int row = 0; row < rows.count; row++)
    sources[row] = row / kept.h * image.h + north + row % kept.h;
  give_remapped(node, rows, axis_stepped(node->arena, image.w, west, 1, kept.w), type);
}

// Its SIMD must divide `channels`.
static void transpose(NodeReader *node, Transposition transposition, Shape result, int64_t channels) {
  node->layer->transposition = transposition;
  if (*node_text(node, "original_node_name", ""))
    note_text(node, "original_node_name", node_text(node, "original_node_name", ""));
  const Tensor *input =
      node_take_stream(node, 0, shape_elements(transposition.from), node_stream_type(node, "data_type", NULL));
  if (shape_elements(result) != tensor_elements(input))
    fail("out_shape is %s, but its input has the shape %s; correct one of them", shape_text(result).text,
         shape_text(input->shape).text);
  node_give(node, 0, result, input->type);
  layer_see_vectors(node->layer, (int)channels);
}

static void read_inner_shuffle(NodeReader *node) {
  Transposition transposition = {.from = node_shape(node, "in_shape")};
  const int rank = transposition.from.rank;
  if (rank < 2)
    fail("in_shape must have two axes or more");
  transposition.order = order_with_last(rank, rank - 2);
  note_text(node, "style", "rtl"); // There is no other.
  transpose(node, transposition, transposition_shape(&transposition), transposition.from.dims[rank - 2]);
}

static void read_shuffle(NodeReader *node) {
  Transposition transposition = {.from = node_shape(node, "transpose_in_shape")};
  const Integers perm = node_list(node, "perm").integers;
  const int rank = transposition.order.rank = transposition.from.rank;
  for (int axis = 0; axis < rank; axis++)
    transposition.order.dims[axis] = perm.count == rank ? perm.items[axis] : -1;
  if (!order_is_valid(transposition.order))
    fail("perm must name each axis of transpose_in_shape once");
  const bool keeps_last = transposition.order.dims[rank - 1] == rank - 1;
  if (!keeps_last && text_starts_with(node->layer->op, "Outer"))
    fail("an OuterShuffle cannot move the last axis; run step_transpose_decomposition on a Shuffle");
  const Shape result = node_shape(node, "out_shape");
  const int64_t common = gcd64(shape_channels(node_shape(node, "in_shape")), shape_channels(result));
  transpose(
      node, transposition, result,
      gcd64(common, keeps_last ? shape_channels(transposition.from) : shape_elements(transposition.from)));
}

// FINN+'s Reshape, Squeeze and Unsqueeze.
static void read_reshape(NodeReader *node) {
  const Shape from = shape_or_scalar(node, "inp_shape"), to = shape_or_scalar(node, "out_shape");
  const Tensor *input =
      node_take_stream(node, 0, shape_elements(from),
                       node_stream_type(node, node_has(node, "dtype") ? "dtype" : "inp_dtype", NULL));
  if (shape_elements(to) != shape_elements(from))
    fail("inp_shape and out_shape must have as many elements");
  node_give(node, 0, to, input->type);
  layer_see_vectors(node->layer, (int)gcd64(shape_channels(from), shape_channels(to)));
}

static void read_replicate(NodeReader *node) {
  const int channels = node_size(node, "num_elems", REQUIRED);
  const Tensor *input =
      node_take_stream(node, 0, shape_elements(with_axis(node_shape(node, "num_inputs"), channels)),
                       node_stream_type(node, "dtype", NULL));
  layer_see_vectors(node->layer, channels);
  for (int port = 0; port < node_integer(node, "num", 1, MAX_PORTS, 1); port++)
    node_give(node, port, input->shape, input->type);
}

static void refuse_loop(NodeReader *node) {
  (void)node;
  fail_unsupported(
      "a FINNLoop fetches weights and parks frames in external memory, which is not modelled; give the "
      "graph of a build without mlo, whose layers are unrolled");
}

static void refuse_attention(NodeReader *node) {
  fail_unsupported(
      "FINN+'s fused operator %s is not modelled; build attention from MVAU, Shuffle and HWSoftmax nodes",
      node->layer->op);
}

const FinnOperator finn_dev_operators[] = {
    {"Requant", OP_RESCALE, .read = read_requant},
    {"HWSoftmax", OP_SOFTMAX, .read = read_softmax},
    {"LayerNorm", OP_LAYER_NORM, .read = read_layer_norm},
    {"StreamingSplit", OP_SPLIT, .read = read_split},
    {"Crop", OP_REMAP, .read = read_crop},
    {"InnerShuffle", OP_TRANSPOSE, .read = read_inner_shuffle},
    {"OuterShuffle", OP_TRANSPOSE, .read = read_shuffle},
    {"Shuffle", OP_TRANSPOSE, .read = read_shuffle},
    {"Reshape", OP_COPY, .read = read_reshape},
    {"Squeeze", OP_COPY, .read = read_reshape},
    {"Unsqueeze", OP_COPY, .read = read_reshape},
    {"ReplicateStream", OP_COPY, .read = read_replicate},
    {"FINNLoop", OP_COPY, .read = refuse_loop},
    {"ScaledDotProductAttention", OP_COPY, .read = refuse_attention},
    {"SplitMultiHeads", OP_COPY, .read = refuse_attention},
    {"MergeMultiHeads", OP_COPY, .read = refuse_attention},
    {"ElementwiseAdd", OP_BINARY, read_elementwise, .variant = BINARY_ADD},
    {"ElementwiseSub", OP_BINARY, read_elementwise, .variant = BINARY_SUBTRACT},
    {"ElementwiseMul", OP_BINARY, read_elementwise, .variant = BINARY_MULTIPLY},
    {"ElementwiseDiv", OP_BINARY, read_elementwise, .variant = BINARY_DIVIDE},
    {"ElementwiseAbsDiff", OP_BINARY, read_elementwise, .variant = BINARY_DISTANCE},
    {"ElementwiseMax", OP_BINARY, read_elementwise, .variant = BINARY_MAXIMUM},
    {"ElementwiseAnd", OP_BINARY, read_elementwise, .variant = BINARY_AND},
    {"ElementwiseOr", OP_BINARY, read_elementwise, .variant = BINARY_OR},
    {"ElementwiseXor", OP_BINARY, read_elementwise, .variant = BINARY_XOR},
    {"ElementwiseEqual", OP_BINARY, read_elementwise, .variant = BINARY_EQUAL},
    {"ElementwiseLess", OP_BINARY, read_elementwise, .variant = BINARY_BELOW},
    {"ElementwiseLessOrEqual", OP_BINARY, read_elementwise, .variant = BINARY_AT_MOST},
    {"ElementwiseGreater", OP_BINARY, read_elementwise, .variant = BINARY_ABOVE},
    {"ElementwiseGreaterOrEqual", OP_BINARY, read_elementwise, .variant = BINARY_AT_LEAST},
    {"ElementwiseBitwiseAnd", OP_BINARY, read_elementwise, .variant = BINARY_BITWISE_AND},
    {"ElementwiseBitwiseOr", OP_BINARY, read_elementwise, .variant = BINARY_BITWISE_OR},
    {"ElementwiseBitwiseXor", OP_BINARY, read_elementwise, .variant = BINARY_BITWISE_XOR},
    {"ElementwiseBitShift", OP_BINARY, read_elementwise, .variant = BINARY_SHIFT_LEFT},
    {0}};
