// The ops of a layer list that have no weights.
#include "formats/lists/list_reader.h"

void list_threshold(ListReader *reader) {
  Layer *layer = reader->layer;
  list_take_vectors(reader);
  const DataType input = layer_input(layer)->type, output = field_type(&reader->fields, "output_type", NULL);

  layer->thresholds = list_thresholds(reader, layer->channels,
                                      (Range){datatype_min(input) / 4, datatype_max(input) / 4}, output);
  list_give(reader, list_input_shape(reader), output);
}

static void require_int8(const Tensor *tensor, const char *what) {
  if (!datatype_equal(tensor->type, int_type(8)))
    fail("%s takes INT8, but %s is %s; give that tensor the type INT8", what, tensor->name,
         datatype_name(tensor->type).text);
}

// In TFLite's arithmetic, with factors that lose no bit: a half for each operand, and the rest for the sum.
static Binary saturating_add(ListReader *reader) {
  const DataType type = field_type(&reader->fields, "output_type", NULL);
  if (!datatype_equal(type, int_type(8)))
    fail("output_type is %s; give INT8 for a sum that saturates, or leave it out for the whole sum",
         datatype_name(type).text);
  for (int i = 0; i < reader->layer->inputs.count; i++)
    require_int8(reader->layer->inputs.items[i], "an add with output_type");
  return (Binary){.kind = BINARY_ADD,
                  .rescales = true,
                  .scales = {scale_of(0.5), scale_of(0.5), scale_of(2.0 / (1 << BINARY_ADD_SHIFT))},
                  .bounds = list_bounds(reader, type)};
}

void list_add(ListReader *reader) {
  Layer *layer = reader->layer;
  list_take_vectors(reader);
  Tensor *other = network_tensor(reader->network, field_text(&reader->fields, "with", NULL));
  if (!shape_equal(other->shape, list_input_shape(reader)))
    fail("it adds %s to %s; the shapes must be equal", shape_text(other->shape).text,
         shape_text(list_input_shape(reader)).text);
  APPEND(reader->arena, layer->inputs, other);
  if (list_is_float(reader) || field(&reader->fields, "output_type")) {
    layer_see_image(layer, other->shape);
    layer->binary = list_is_float(reader)
                        ? (Binary){BINARY_ADD, .affine.activation = list_activation(reader, layer->channels)}
                        : saturating_add(reader);
    list_give(reader, other->shape, list_is_float(reader) ? float_type() : int_type(8));
    return;
  }
  if (field(&reader->fields, "relu"))
    fail("relu goes with a sum that saturates; add the output_type INT8");
  layer->binary.kind = BINARY_ADD;
  list_give(reader, other->shape, binary_result_type(BINARY_ADD, layer_input(layer)->type, other->type));
}

// Without `stride` and `pad`, a maxpool is FINN's and takes any type. Other pools of integers are the ALU's.
static void read_pool(ListReader *reader, PoolKind kind, const char *what) {
  Layer *layer = reader->layer;
  Window *window = &layer->window;
  *window = list_window(reader, true);
  const Extent after = window->pad_after, before = window->pad, kernel = window->kernel;
  window_fit_output(window, after);
  layer->channels = list_input_channels(reader);
  list_give(reader, image_shape(window->output, layer->channels), layer_input(layer)->type);
  if (max64(before.h, after.h) >= kernel.h || max64(before.w, after.w) >= kernel.w)
    fail("a window could lie wholly in the padding; make pad smaller than kernel");
  layer->pool.kind = kind;
  if (list_is_float(reader) ||
      (kind == POOL_MAXIMUM && !field(&reader->fields, "stride") && !field(&reader->fields, "pad")))
    return;
  require_int8(layer_input(layer), what);
  pool_require_few_taps(extent_area(kernel));
  layer->pool = (Pool){.kind = kind, .clamps = true, .bounds = {.low = INT8_MIN, .high = INT8_MAX}};
}

void list_max_pool(ListReader *reader) { read_pool(reader, POOL_MAXIMUM, "a maxpool with stride or pad"); }
void list_average_pool(ListReader *reader) { read_pool(reader, POOL_AVERAGE, "an avgpool"); }

void list_fifo(ListReader *reader) {
  // It is one of the attributes, but must be there.
  field_integer(&reader->fields, "depth", 0, INT64_MAX, NULL);
  attribute_add_text(reader->arena, &reader->layer->attributes, "style", "rtl");
  list_give(reader, list_input_shape(reader), layer_input(reader->layer)->type);
}
