// FINN's operators that pool or move pixels.
#include "formats/finn/finn_nodes.h"

DataType take_image(NodeReader *node, Extent image, const char *channels_key, const char *type_key) {
  node->layer->channels = node_size(node, channels_key, REQUIRED);
  node->layer->window = window_pointwise(image);
  return node_take_stream(node, 0, image_elements(image, node->layer->channels),
                          node_stream_type(node, type_key, NULL))
      ->type;
}

static void give_image(NodeReader *node, int64_t channels, DataType type) {
  node_give(node, 0, image_shape(node->layer->window.output, channels), type);
}

static void read_pool(NodeReader *node) {
  Layer *layer = node->layer;
  const Extent image = node_extent(node, node_has(node, "OutImgDim") ? "OutImgDim" : "OutImgDims", REQUIRED);
  const int batch = node_size(node, "BatchSize", 1);
  layer->channels = node_size(node, "Channels", REQUIRED);
  layer->window =
      take_windows(node, image_elements(image, batch), extent_area(node_extent(node, "KernelSize", REQUIRED)),
                   layer->channels, "InputDataType");
  Pool *pool = &layer->pool;
  pool->kind = node_choice(node, "Function", "MaxPool, QuantAvgPool", NULL) ? POOL_SUM : POOL_MAXIMUM;
  const int bits = (int)node_integer(node, "AccumBits", 0, 63, 0);
  const bool is_signed = datatype_min(layer_input(layer)->type) < 0;
  pool->sum_type = bits == 0 ? int_type(64) : is_signed ? int_type(bits) : uint_type(bits);
  pool->shift = pool->kind == POOL_SUM ? (int)node_integer(node, "Size", 0, 63, 1) : 0;
  node_give(node, 0, (Shape){4, {batch, image.h, image.w, layer->channels}},
            node_type(node, "OutputDataType", NULL));
}

static void read_max_pool(NodeReader *node) {
  Window *window = &node->layer->window;
  const DataType type = take_image(node, node_extent(node, "ImgDim", REQUIRED), "NumChannels", "dataType");
  window->kernel = window->stride = node_extent(node, "PoolDim", REQUIRED);
  const bool partial = node_flag(node, "CeilMode", false);
  window_fit_output(window, partial ? (Extent){window->kernel.h - 1, window->kernel.w - 1} : (Extent){0, 0});
  node->layer->pool.kind = POOL_MAXIMUM;
  if (!node_has(node, "PE")) // FINN 0.7 does not fold it.
    note_integer(node, "PE", node->layer->channels);
  give_image(node, node->layer->channels, type);
}

static void read_global_sum(NodeReader *node) {
  Layer *layer = node->layer;
  const DataType type = node_type(node, "inputDataType", NULL);
  const Shape vectors = take_vectors(node, node_size(node, "NumChannels", REQUIRED), type);
  if (vectors.rank != 3 || vectors.dims[0] != 1)
    fail("numInputVectors must be [1, height, width], but is %s", shape_text(vectors).text);
  const Extent image = {(int)vectors.dims[1], (int)vectors.dims[2]};
  layer->window = window_pointwise(image);
  layer->window.kernel = image;
  layer->window.output = (Extent){1, 1};
  layer->pool = (Pool){.kind = POOL_SUM, .sum_type = int_type(64)};
  give_image(node, layer->channels, sum_type_of(type, extent_area(image)));
}

static void read_window(NodeReader *node) {
  Layer *layer = node->layer;
  Window *window = &layer->window;
  const DataType type = take_image(node, node_extent(node, "IFMDim", REQUIRED), "IFMChannels", "inputDataType");
  window->kernel = node_extent(node, "ConvKernelDim", REQUIRED);
  window->stride = node_extent(node, "Stride", 1);
  window->dilation = node_extent(node, "Dilation", 1);
  window_fit_output(window, (Extent){0, 0});
  window->group =
      node_flag(node, "depthwise", false) ? (int)gcd64(layer->channels, node_factor(node, "SIMD")) : 0;
  const bool old_1d = text_ends_with(layer->op, "1D");
  note_integer(node, "is1D",
               (old_1d || node_flag(node, "is1D", false)) && (window->input.h == 1 || window->input.w == 1));
  // Up to 0.9 the bare name is the HLS unit. Later it is unspecialised, and always has is1D.
  if (node_has_style(node, "unspecialised") && !node_has(node, "is1D"))
    note_text(node, "style", "hls");
  // FINN 0.7 had no such attribute, and chose this form wherever it could. Only its MVAU's name gives it away.
  if (old_1d && onnx_find_node(node->graph, "StreamingFCLayer_Batch"))
    note_integer(node, "parallel_window", true);
  give_image(node, image_elements(window->kernel, layer->channels), type);
}

void give_remapped(NodeReader *node, AxisMap rows, AxisMap columns, DataType type) {
  Layer *layer = node->layer;
  layer->remap = remap_of(image_shape(layer->window.input, layer->channels));
  layer->remap.axes[1] = rows;
  layer->remap.axes[2] = columns;
  layer->window.output = (Extent){rows.count, columns.count};
  give_image(node, layer->channels, type);
}

static void read_pad(NodeReader *node) {
  Layer *layer = node->layer;
  const Extent image = node_extent(node, "ImgDim", REQUIRED);
  const DataType type = take_image(node, image, "NumChannels", "inputDataType");
  const Onnx__AttributeProto *attribute = onnx_attribute(node->proto, "Padding");
  const Setting setting =
      attribute ? onnx_setting(node->graph, attribute) : (Setting){"Padding", NULL, {(int64_t[]){1}, 1}};
  Padding padding = setting_padding(&setting);
  const Extent total = {padding.before.h + padding.after.h, padding.before.w + padding.after.w};
  if (node_has(node, "PaddingStyle")) { // Up to 0.8 only totals count. Style 2 puts an odd unit in front.
    const int odd = node_integer(node, "PaddingStyle", 0, 2, 2) == 2;
    padding.before = (Extent){(total.h + odd) / 2, (total.w + odd) / 2};
  } else if (node_has_style(node, "hls") && image.h == image.w && total.h == total.w &&
             padding.before.h != padding.before.w) {
    warn(node->warnings,
         "FINN's HLS unit pads a square image left and right by its top and bottom amounts; use the RTL one");
    padding.before.w = padding.before.h;
  }
  if (type.kind == TYPE_BIPOLAR)
    fail("BIPOLAR has no zero to pad with");
  layer->window.pad = padding.before;
  give_remapped(node, axis_stepped(node->arena, image.h, -padding.before.h, 1, (int64_t)image.h + total.h),
                axis_stepped(node->arena, image.w, -padding.before.w, 1, (int64_t)image.w + total.w), type);
}

static void read_spread(NodeReader *node) {
  Window *window = &node->layer->window;
  const DataType type = take_image(node, node_extent(node, "ImgDim", REQUIRED), "NumChannels", "inputDataType");
  if (type.kind == TYPE_BIPOLAR)
    fail("BIPOLAR has no zero to pad with");
  window->stride = node_extent(node, "Stride", REQUIRED);
  give_remapped(node, axis_spread(node->arena, window->input.h, window->stride.h),
                axis_spread(node->arena, window->input.w, window->stride.w), type);
}

static void read_downsample(NodeReader *node) {
  const int side = node_size(node, "ImgDim", REQUIRED), stride = node_size(node, "Stride", 2);
  Extent image = {side, side};
  if (node_flag(node, "is1D", false))
    image = node_flag(node, "is1D_unitx", true) ? (Extent){side, 1} : (Extent){1, side};
  const DataType type = take_image(node, image, "NumChannels", "inputDataType");
  node->layer->window.stride = (Extent){stride, stride};
  give_remapped(node, axis_stepped(node->arena, image.h, 0, stride, ceil_div(image.h, stride)),
                axis_stepped(node->arena, image.w, 0, stride, ceil_div(image.w, stride)), type);
}

// Output i copies the input under its centre.
static AxisMap axis_centred(Arena *arena, int64_t size, int64_t count) {
  AxisMap axis;
  int32_t *sources = axis_new(arena, count, &axis);
  for (int64_t i = 0; i < count; i++)
    sources[i] = (int32_t)((2 * i + 1) * size / (2 * count));
  return axis;
}

// The images of a batch lie one below the other.
static void read_dev_upsample(NodeReader *node) {
  const int64_t images = node_size(node, "batchSize", 1);
  const Extent from = {node_size(node, "HI", REQUIRED), node_size(node, "WI", REQUIRED)};
  const int64_t rows = node_integer(node, "HO", from.h, MAX_TENSOR_ELEMENTS, REQUIRED),
                columns = node_integer(node, "WO", from.w, MAX_TENSOR_ELEMENTS, REQUIRED);
  const DataType type =
      take_image(node, extent_checked(images * from.h, from.w), "NumChannels", "inputDataType");
  tensor_require_storable(layer_input(node->layer));
  note_integer(node, "dev_form", true);
  give_remapped(node, axis_centred(node->arena, images * from.h, images * rows),
                axis_centred(node->arena, from.w, columns), type);
}

static void read_upsample(NodeReader *node) {
  if (node_has(node, "HI")) {
    read_dev_upsample(node);
    return;
  }
  const int from = node_size(node, "IFMDim", REQUIRED),
            to = (int)node_integer(node, "OFMDim", from, MAX_TENSOR_ELEMENTS, REQUIRED);
  const bool one_dimensional = node_flag(node, "DimMode", false);
  const DataType type =
      take_image(node, (Extent){from, one_dimensional ? 1 : from}, "NumChannels", "inputDataType");
  give_remapped(node, axis_scaled(node->arena, from, to),
                axis_scaled(node->arena, node->layer->window.input.w, one_dimensional ? 1 : to), type);
}

const FinnOperator finn_image_operators[] = {
    {"Pool", OP_POOL, .read = read_pool},
    {"StreamingMaxPool", OP_POOL, .read = read_max_pool},
    {"GlobalAccPool", OP_POOL, .read = read_global_sum},
    {"ConvolutionInputGenerator", OP_IM2COL, .read = read_window},
    {"ConvolutionInputGenerator1D", OP_IM2COL, read_window, .now = "ConvolutionInputGenerator"},
    {"FMPadding", OP_REMAP, .read = read_pad},
    {"FMPadding_Pixel", OP_REMAP, .read = read_spread},
    {"DownSampler", OP_REMAP, .read = read_downsample},
    {"UpsampleNearestNeighbour", OP_REMAP, .read = read_upsample},
    {0}};
