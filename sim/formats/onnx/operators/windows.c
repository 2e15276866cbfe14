// Convolutions, dense layers and pools.
#include "formats/onnx/operators/operators.h"

// A signal with one axis is an image of one row.
static Extent spatial_extent(Shape shape) {
  if (shape.rank != 3 && shape.rank != 4)
    fail_unsupported("it works on the shape %s; only one or two spatial axes are supported",
                     shape_text(shape).text);
  if (shape.dims[0] != 1)
    fail_unsupported("it works on the shape %s; the first axis must stay the batch", shape_text(shape).text);
  return (Extent){shape.rank == 4 ? (int)shape.dims[2] : 1, (int)shape.dims[shape.rank - 1]};
}

// With as many axes as `like`.
static Shape channels_last(Shape like, int64_t channels, Extent image) {
  return like.rank == 4 ? image_shape(image, channels) : (Shape){3, {1, image.w, channels}};
}

// Part `part` of an attribute that has `parts` entries for each spatial axis. Where it says nothing, `least`.
static Extent axis_attribute(const NodeReader *node, const char *key, int part, int parts, int least) {
  const Setting setting = node_list(node, key);
  const int axes = node_operand(node, 0)->shape.rank - 2;
  if (setting.integers.count == 0)
    return (Extent){least, least};
  if (setting.integers.count != parts * axes)
    fail("%s has %d entries, but needs %d", key, setting.integers.count, parts * axes);
  return (Extent){axes == 2 ? (int)setting_item(&setting, 2 * part, least, MAX_TENSOR_ELEMENTS) : least,
                  (int)setting_item(&setting, (part + 1) * axes - 1, least, MAX_TENSOR_ELEMENTS)};
}

typedef enum { PAD_AS_GIVEN, PAD_VALID, PAD_SAME_UPPER, PAD_SAME_LOWER } AutoPad;

static AutoPad auto_pad(const NodeReader *node) {
  return (AutoPad)node_choice(node, "auto_pad", "NOTSET, VALID, SAME_UPPER, SAME_LOWER", "NOTSET");
}

// Whether two or more pixels lie past the last window. ONNX's formula would share them between both sides.
static bool same_padding_crops(int input, int kernel, int stride, int dilation) {
  return (input - 1) % stride - (int64_t)(kernel - 1) * dilation >= 2;
}

// All but the output size.
static Window read_window(const NodeReader *node, Extent kernel) {
  Window w = {.input = spatial_extent(node_operand(node, 0)->shape), .kernel = kernel};
  w.stride = axis_attribute(node, "strides", 0, 1, 1);
  w.dilation = axis_attribute(node, "dilations", 0, 1, 1);
  w.pad = axis_attribute(node, "pads", 0, 2, 0);
  w.pad_after = axis_attribute(node, "pads", 1, 2, 0);
  const AutoPad rule = auto_pad(node);
  if (rule == PAD_VALID && window_is_padded(&w))
    fail("it has both auto_pad VALID and pads; give only one");
  if (rule >= PAD_SAME_UPPER) {
    if (same_padding_crops(w.input.h, kernel.h, w.stride.h, w.dilation.h) ||
        same_padding_crops(w.input.w, kernel.w, w.stride.w, w.dilation.w))
      fail_unsupported(
          "its stride makes its SAME padding negative, on which runtimes differ; give pads in place of "
          "auto_pad");
    const Extent total = extent_checked(same_padding(w.input.h, kernel.h, w.stride.h, w.dilation.h),
                                        same_padding(w.input.w, kernel.w, w.stride.w, w.dilation.w));
    const int odd_first = rule == PAD_SAME_LOWER;
    w.pad = (Extent){(total.h + odd_first) / 2, (total.w + odd_first) / 2};
    w.pad_after = (Extent){total.h - w.pad.h, total.w - w.pad.w};
  }
  return w;
}

// Where a file's array has the weight of a group, a filter of that group and a channel of that group. The taps
// follow each other.
typedef struct {
  int64_t group, filter, channel;
} WeightStrides;

// As the model has them: quantised, if any scales go along `filter_axis`, and otherwise as floats.
static const Tensor *given_weights(const NodeReader *node, Arena *scratch, int filter_axis) {
  const OnnxValue *source = node_source(node, 1);
  const Tensor *codes = source->codes;
  if (source->initializer && source->datatype && !node->finn && onnx_type(source).kind != TYPE_FLOAT) {
    Tensor *integers = onnx_constant(scratch, node->graph, source->name, onnx_type(source));
    integers->quantisation.scale = 1;
    codes = integers;
  }
  const bool stay_quantised = codes && !node_has_constant(node, 0) && node_float(node, "alpha", 1) > 0 &&
                              (!codes->quantisation.scales || codes->quantisation.axis == filter_axis);
  return stay_quantised ? codes : node_constant(node, scratch, 1);
}

// A constant size turns each copy into one move.
static inline void lay_out(const Product *product, const char *given, WeightStrides strides, int64_t bytes,
                           char *weights) {
  const int64_t at_once = 64 / bytes, // A cache line of the result.
      taps = extent_area(product->window.kernel), channels = product->channels / product->groups,
                filters = product->filters / product->groups;
  for (int64_t group = 0; group < product->groups; group++)
    for (int64_t first = 0; first < filters; first += at_once)
      for (int64_t channel = 0; channel < channels; channel++)
        for (int64_t tap = 0; tap < taps; tap++) {
          const char *from = given + (group * strides.group + channel * strides.channel + tap) * bytes;
          char *to = weights + ((tap * channels + channel) * product->filters + group * filters) * bytes;
          for (int64_t filter = first, end = min64(filters, first + at_once); filter < end; filter++)
            memcpy(to + filter * bytes, from + filter * strides.filter * bytes, (size_t)bytes);
        }
}

static const Tensor *product_weights(Arena *arena, const Product *product, const Tensor *given,
                                     WeightStrides strides, float factor) {
  Tensor *weights = tensor_new_constant(arena, given->name,
                                        (Shape){2, {product_depth(product), product->filters}}, given->type);
  const int64_t bytes = (int64_t)storage_bytes(storage_of(given->type));
  if (bytes == 1)
    lay_out(product, given->values, strides, 1, weights->values);
  else if (bytes == 4)
    lay_out(product, given->values, strides, 4, weights->values);
  else
    lay_out(product, given->values, strides, bytes, weights->values);
  if (given->type.kind == TYPE_FLOAT) {
    for (int64_t i = 0, count = factor == 1 ? 0 : tensor_elements(weights); i < count; i++)
      ((float *)weights->values)[i] *= factor;
    return weights;
  }
  const Quantisation by = given->quantisation;
  float *scales = by.scales ? NEW_ARRAY(arena, float, product->filters) : NULL;
  for (int f = 0; scales && f < product->filters; f++)
    scales[f] = factor * by.scales[f % given->shape.dims[by.axis]];
  weights->quantisation = (Quantisation){factor * by.scale, by.zero_point, scales, 1};
  return weights;
}

static Layer *build_product(const NodeReader *node, Tensor *input, Shape output, Window window, int groups) {
  const int channels = shape_channels(input->shape), filters = shape_channels(output);
  Layer *layer = build_layer(node_builder(node), OP_CONV, input, output, float_type());
  Product *product = &layer->product;
  *product = (Product){.window = window,
                       .channels = channels,
                       .filters = filters,
                       .groups = groups,
                       .input = float_type(),
                       .output = float_type(),
                       .finish = {.kind = FINISH_AFFINE}};
  if (node_has_input(node, 2)) {
    const Shape given = node_constant(node, node->graph->arena, 2)->shape;
    if (shape_channels(given) != shape_elements(given))
      fail_unsupported("its bias of shape %s varies by row; give one value for each filter",
                       shape_text(given).text);
    float *biases = node_channel_constant(node, 2, filters);
    const float beta = (float)node_float(node, "beta", 1);
    for (int64_t i = 0; i < filters; i++)
      biases[i] *= beta;
    product->finish.affine.biases = biases;
    layer->constant = beta == 1 ? node_source(node, 2)->codes : NULL;
  }
  return layer;
}

__attribute__((noreturn)) static void refuse_weights(const Tensor *weights, Shape input) {
  fail("its weights of shape %s do not fit its input of shape %s; export the model again",
       shape_text(weights->shape).text, shape_text(input).text);
}

static void fit_transposed_output(const NodeReader *node, Window *w) {
  if (extent_area(w->dilation) > 1 || auto_pad(node) >= PAD_SAME_UPPER || node_has(node, "output_shape"))
    fail_unsupported(
        "dilations, output_shape and auto_pad are not supported here; give pads and output_padding");
  window_fit_transposed(w, w->pad_after, axis_attribute(node, "output_padding", 0, 1, 0));
}

// The weights are [filters, channels / groups, kernel], or if transposed [channels, filters / groups, kernel].
static void read_convolution(NodeReader *node) {
  const bool transposed = node_is(node, "ConvTranspose");
  const Shape input = node_floats(node, 0)->shape;
  Arena *scratch = arena_child(node->graph->arena);
  const Tensor *given = given_weights(node, scratch, transposed);
  const int64_t *dims = given->shape.dims;
  const int groups = node_size(node, "group", 1);
  if (given->shape.rank != input.rank || dims[0] % groups ||
      input.dims[1] != (transposed ? dims[0] : dims[1] * groups))
    refuse_weights(given, input);
  spatial_extent(input);
  const Extent kernel = spatial_extent((Shape){input.rank, {1, 1, dims[2], dims[3]}}),
               stated = axis_attribute(node, "kernel_shape", 0, 1, 1);
  if (node_has(node, "kernel_shape") && (stated.h != kernel.h || stated.w != kernel.w))
    fail("kernel_shape is not that of its weights of shape %s; export the model again",
         shape_text(given->shape).text);
  Window window = read_window(node, kernel);
  if (transposed)
    fit_transposed_output(node, &window);
  else
    window_fit_output(&window, window.pad_after);
  const Shape output = channels_last(input, transposed ? dims[1] * groups : dims[0], window.output);
  Layer *layer = build_product(node, node_axis_to_last(node, node_floats(node, 0), 1), output, window, groups);
  Product *product = &layer->product;
  product->transposed = transposed;
  const int64_t inner = extent_area(window.kernel), outer = dims[1] * inner;
  const WeightStrides strides = {dims[0] / groups * outer, transposed ? inner : outer,
                                 transposed ? outer : inner};
  product->weights = product_weights(node->arena, product, given, strides, 1);
  arena_release(scratch);
  node_result_from_last(node, layer_output(layer), 1);
}

// Gemm and MatMul work along the model's last axis.
Layer *node_build_dense(const NodeReader *node) {
  Shape shape = node_floats(node, 0)->shape;
  if (node_flag(node, "transA", false))
    fail_unsupported("transA would mix the frames of a batch; export the model without it");
  const bool by_filter = node_flag(node, "transB", false);
  Arena *scratch = arena_child(node->graph->arena);
  const Tensor *given = given_weights(node, scratch, !by_filter);
  const int64_t channels = shape_channels(shape), filters = given->shape.dims[!by_filter];
  if (given->shape.rank != 2 || given->shape.dims[by_filter] != channels || shape.rank == 0 ||
      (shape.rank != 2 && node_is(node, "Gemm")))
    refuse_weights(given, shape);
  shape.dims[shape.rank - 1] = filters;
  Layer *layer = build_product(node, node_floats(node, 0), shape, window_pointwise(shape_extent(shape)), 1);
  Product *product = &layer->product;
  const WeightStrides strides = {0, by_filter ? channels : 1, by_filter ? 1 : filters};
  product->weights = product_weights(node->arena, product, given, strides, (float)node_float(node, "alpha", 1));
  arena_release(scratch);
  absorb_im2col(node, layer);
  return layer;
}

static void read_dense(NodeReader *node) { node_result(node, 0, layer_output(node_build_dense(node))); }

// A vector counts as a matrix of one row, or if it is the second operand of one column.
static void read_matmul(NodeReader *node) {
  const OnnxValue *second = node_source(node, 1);
  const size_t rank = second->initializer
                          ? second->initializer->n_dims
                          : (size_t)(second->codes ? second->codes : node_operand(node, 1))->shape.rank;
  if (node_has_constant(node, 1) && rank == 2) {
    read_dense(node);
    return;
  }
  const Builder builder = node_builder(node);
  Tensor *a = node_floats(node, 0), *b = node_floats(node, 1);
  const bool is_row = a->shape.rank == 1, is_column = rank == 1;
  if (node->batch > 1 &&
      ((!b->values && (rank < 3 || (int)rank < a->shape.rank)) || (!a->values && a->shape.rank < (int)rank)))
    fail_unsupported("it multiplies across the frames of a batch; export the model with a batch of 1");
  if (b->values) { // It is multiplied as floats, whatever it was made of.
    b = arena_copy(node->arena, b, sizeof *b);
    b->quantisation = (Quantisation){0};
  }
  a = is_row ? build_reshaped(builder, a, shape_with_rank(a->shape, 2)) : a;
  b = is_column ? build_reshaped(builder, b, (Shape){2, {b->shape.dims[0], 1}}) : b;
  Tensor *result = layer_output(build_matmul(builder, a, b, float_type()));
  Shape shape = result->shape;
  if (is_row)
    shape.dims[shape.rank - 2] = shape.dims[shape.rank - 1];
  shape.rank -= is_row + is_column;
  node_result(node, 0, build_reshaped(builder, result, shape));
}

// The variant is the kind of pool. The maximum is also that of integers.
static void give_pool(const NodeReader *node, Window window, Shape output) {
  const Pool pool = {(PoolKind)node->variant, .counts_padding = node_flag(node, "count_include_pad", false)};
  Tensor *input =
      node_axis_to_last(node, pool.kind == POOL_MAXIMUM ? node_operand(node, 0) : node_floats(node, 0), 1);
  Layer *layer = build_pool(node_builder(node), input, output, input->type, window, pool);
  layer_output(layer)->quantisation = input->quantisation;
  node_result_from_last(node, layer_output(layer), 1);
}

// With ceil_mode, a last window may hang over the padding's end if it starts inside the image.
static void fit_rounding_up(Window *w, Extent after) {
  window_fit_output(w, (Extent){after.h + w->stride.h - 1, after.w + w->stride.w - 1});
  w->output.h = (int)min64(w->output.h, ceil_div((int64_t)w->input.h + w->pad.h, w->stride.h));
  w->output.w = (int)min64(w->output.w, ceil_div((int64_t)w->input.w + w->pad.w, w->stride.w));
}

void fit_pool(Window *w, bool rounds_up) {
  const Extent after = w->pad_after;
  if (extent_area(w->dilation) > 1)
    fail_unsupported("a pool with dilations is not supported; export the model without them");
  if (max64(w->pad.h, after.h) >= w->kernel.h || max64(w->pad.w, after.w) >= w->kernel.w)
    fail_unsupported("some of its windows hold nothing but padding; make the pads smaller than the kernel");
  (rounds_up ? fit_rounding_up : window_fit_output)(w, after);
  w->pad_after = after;
}

static void read_pool(NodeReader *node) {
  const Shape input = node_operand(node, 0)->shape;
  spatial_extent(input);
  if (!node_has(node, "kernel_shape"))
    fail("the attribute kernel_shape is missing; export the model again");
  Window w = read_window(node, axis_attribute(node, "kernel_shape", 0, 1, 1));
  const bool rounds_up = node_flag(node, "ceil_mode", false);
  if (rounds_up && auto_pad(node) == PAD_VALID)
    fail_unsupported("runtimes differ on ceil_mode with auto_pad VALID; leave auto_pad out");
  fit_pool(&w, rounds_up && auto_pad(node) == PAD_AS_GIVEN);
  give_pool(node, w, channels_last(input, input.dims[1], w.output));
}

void node_pool_globally(const NodeReader *node, bool keeps_axes) {
  const Shape shape = node_operand(node, 0)->shape;
  Window window = window_pointwise(spatial_extent(shape));
  window.kernel = window.input;
  window.output = (Extent){1, 1};
  give_pool(node, window,
            keeps_axes ? channels_last(shape, shape.dims[1], window.output) : (Shape){2, {1, shape.dims[1]}});
}

static void read_global_pool(NodeReader *node) { node_pool_globally(node, true); }

const OnnxOperator onnx_window_operators[] = {
    {"Conv", read_convolution, .attributes = "auto_pad dilations kernel_shape pads strides group"},
    {"ConvTranspose", read_convolution,
     .attributes = "auto_pad dilations kernel_shape pads strides group output_padding output_shape"},
    {"Gemm", read_dense, .attributes = "alpha beta transA transB broadcast"},
    {"MatMul", read_matmul, .attributes = ""},
    {"MaxPool", read_pool, "auto_pad dilations kernel_shape pads strides ceil_mode storage_order",
     .variant = POOL_MAXIMUM},
    {"AveragePool", read_pool, "auto_pad dilations kernel_shape pads strides ceil_mode count_include_pad",
     .variant = POOL_AVERAGE},
    {"GlobalMaxPool", read_global_pool, "", .variant = POOL_MAXIMUM},
    {"GlobalAveragePool", read_global_pool, "", .variant = POOL_AVERAGE},
    {0}};
