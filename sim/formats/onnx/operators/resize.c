// Resize, and Upsample before it. Places are computed in the precision that onnxruntime uses, since rounding
// them shows it.
#include "formats/onnx/operators/operators.h"

#include <math.h>

typedef enum {
  HALF_PIXEL,
  HALF_PIXEL_SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  TF_HALF_PIXEL
} Coordinates;

typedef struct {
  int64_t from, to;
  float scale; // As the model gives it, or else the ratio of the two sizes.
} Stretch;

static bool has_old_rules(const NodeReader *node) { return node->opset < 11 || node_is(node, "Upsample"); }

static float place_of(Coordinates coordinates, Stretch stretch, float index) {
  const float from = (float)stretch.from, to = (float)stretch.to, centred = (index + 0.5F) / stretch.scale;
  switch (coordinates) {
  case HALF_PIXEL: break;
  case HALF_PIXEL_SYMMETRIC:
    return (float)(from / 2 * (1 - to / (stretch.scale * from)) + (index + 0.5) / stretch.scale - 0.5);
  case PYTORCH_HALF_PIXEL: return to > 1 ? centred - 0.5F : 0;
  case ALIGN_CORNERS: return to > 1 ? index * (from - 1) / (to - 1) : 0;
  case ASYMMETRIC: return index / stretch.scale;
  case TF_HALF_PIXEL: return centred;
  }
  return centred - 0.5F;
}

static Samples samples_of(const NodeReader *node, Stretch stretch, bool nearest) {
  enum { PREFER_FLOOR, PREFER_CEILING, FLOOR, CEILING };
  const bool old = has_old_rules(node), stays = stretch.scale == 1;
  const Coordinates coordinates = (Coordinates)node_choice(
      node, "coordinate_transformation_mode",
      "half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric, tf_half_pixel_for_nn",
      old ? "asymmetric" : "half_pixel");
  const int rounding = node_choice(node, "nearest_mode", "round_prefer_floor, round_prefer_ceil, floor, ceil",
                                   !old                ? "round_prefer_floor"
                                   : stretch.scale < 1 ? "ceil"
                                                       : "floor");
  const Samples samples = samples_new(node->graph->arena, stretch.to);
  for (int64_t i = 0; i < stretch.to; i++) {
    const float place = stays ? (float)i : place_of(coordinates, stretch, (float)i);
    samples.places[i] = !nearest                     ? place
                        : rounding == PREFER_FLOOR   ? ceilf(place - 0.5F)
                        : rounding == PREFER_CEILING ? roundf(place)
                        : rounding == FLOOR          ? floorf(place)
                                                     : ceilf(place);
  }
  return samples;
}

static const float *given_scales(const NodeReader *node, int64_t *count) {
  const Onnx__AttributeProto *attribute = onnx_attribute(node->proto, "scales");
  const int port = has_old_rules(node) ? 1 : 2;
  const Tensor *scales = node_has_input(node, port) ? node_constant(node, node->graph->arena, port) : NULL;
  *count = attribute ? (int64_t)attribute->n_floats : scales ? tensor_elements(scales) : 0;
  return attribute ? attribute->floats : scales ? scales->values : NULL;
}

static void read_stretches(const NodeReader *node, const Tensor *input, Stretch *stretches) {
  const Shape whole = node_batch_shape(node, input);
  for (int axis = 0; axis < whole.rank; axis++)
    stretches[axis] = (Stretch){input->shape.dims[axis], input->shape.dims[axis], 1};
  const Setting axes = node_list(node, "axes"), sizes = node_integers(node, NULL, 3);
  node_axis_set(&axes, whole.rank);
  int64_t scale_count = 0;
  const float *scales = given_scales(node, &scale_count);
  const int count = axes.integers.count ? axes.integers.count : whole.rank;
  if (scale_count + sizes.integers.count != count || (scale_count && sizes.integers.count))
    fail("it needs either a scale or a size for each of %d axes; export the model again", count);
  for (int i = 0; i < count; i++) {
    const int64_t axis = axes.integers.count ? (axes.integers.items[i] + whole.rank) % whole.rank : i,
                  from = whole.dims[axis];
    const int64_t to =
        scale_count ? (int64_t)float_within(scales[i] * (float)from, 0, 0x1p40F) : sizes.integers.items[i];
    const float scale = scale_count ? scales[i] : (float)to / (float)from;
    if (scale != 1)
      stretches[node_axis(node, input, axis)] = (Stretch){from, to, scale};
  }
}

// Integers are interpolated as floats, and then truncated.
static void resize_linearly(const NodeReader *node, Tensor *input, const Stretch *stretches) {
  const int rank = input->shape.rank;
  int axis = 0;
  while (axis < rank - 2 && stretches[axis].scale == 1)
    axis++;
  for (int later = axis + 2; later < rank || rank < 2; later++)
    if (rank < 2 || stretches[later].scale != 1)
      fail_unsupported(
          "a linear resize must be of one axis, or of two neighbours, of a tensor with two or more");
  const int channels = axis == 2 && rank == 4 ? 1 : rank - 1;
  Tensor *image = node_cast(node, node_axis_to_last(node, input, channels), float_type());
  image = build_linear_resize(node_builder(node), image, channels < axis ? axis - 1 : axis,
                              samples_of(node, stretches[axis], false),
                              samples_of(node, stretches[axis + 1], false));
  node_result_from_last(node, node_cast(node, image, input->type), channels);
}

static void read_resize(NodeReader *node) {
  Tensor *input = node_operand(node, 0);
  const char *mode = node_text(node, "mode", "nearest");
  const bool nearest = text_equal(mode, "nearest");
  if ((!nearest && !text_equal(mode, "linear")) || node_flag(node, "antialias", false) ||
      text_equal(node_text(node, "coordinate_transformation_mode", ""), "tf_crop_and_resize") ||
      !text_equal(node_text(node, "keep_aspect_ratio_policy", "stretch"), "stretch"))
    fail_unsupported(
        "only the modes nearest and linear are supported, without antialias, crop or kept aspect ratio");
  Stretch stretches[MAX_RANK] = {{0}};
  read_stretches(node, input, stretches);
  bool resizes = false;
  for (int axis = 0; axis < input->shape.rank; axis++)
    resizes |= stretches[axis].to != stretches[axis].from;
  if (!resizes) { // Whatever the scales, as in onnxruntime.
    node_result(node, 0, input);
    return;
  }
  if (!nearest) {
    resize_linearly(node, input, stretches);
    return;
  }
  Samples samples[MAX_RANK] = {{0}};
  for (int axis = 0; axis < input->shape.rank; axis++)
    if (stretches[axis].scale != 1)
      samples[axis] = samples_of(node, stretches[axis], true);
  node_result(node, 0, build_nearest(node_builder(node), input, samples));
}

// In these modes, the last three attributes change nothing.
const OnnxOperator onnx_resize_operators[] = {{"Upsample", read_resize, .attributes = "mode scales"},
                                              {"Resize", read_resize,
                                               .attributes =
                                                   "mode coordinate_transformation_mode nearest_mode axes "
                                                   "antialias keep_aspect_ratio_policy cubic_coeff_a "
                                                   "exclude_outside extrapolation_value"},
                                              {0}};
