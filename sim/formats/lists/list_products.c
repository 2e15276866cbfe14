// The ops of a layer list that have weights.
#include "formats/lists/list_reader.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

// Sums of random products crowd around the middle of their range, so that is where drawn thresholds go.
static Range likely_sums(const Product *product, Range range) {
  const double middle = ((double)range.low + (double)range.high) / 2;
  const double reach = ((double)range.high - (double)range.low) / 2 / sqrt((double)product_depth(product) + 1);
  return (Range){(int64_t)(middle - reach), (int64_t)(middle + reach)};
}

// Drawn weights stand in for any of their type, which --weights may bring. A sum is at its extremes when all
// weights are at one of theirs.
static Range sums_of_any_weights(Arena *arena, Product product) {
  const DataType type = product.weights->type;
  Tensor *extremes = tensor_new_constant(arena, "weights", (Shape){2, {product_depth(&product), 2}}, type);
  for (int64_t i = 0; i < tensor_elements(extremes); i++)
    storage_set(storage_of(type), extremes->values, i, i % 2 ? datatype_max(type) : datatype_min(type));
  product.weights = extremes;
  product.filters = 2;
  return product_sum_range(&product);
}

// FINN's two finishes: the sum as it is, or thresholds.
static void read_finn_finish(ListReader *reader, Product *product, bool has_thresholds) {
  Fields *fields = &reader->fields;
  if (field(fields, "bias") || field(fields, "relu"))
    fail("bias and relu go with shift; add it, as 0 to keep the sum's scale");
  const Range range = product_sum_range(product);
  const Range widest = field(fields, "weights") ? range : sums_of_any_weights(reader->arena, *product);
  const TypeName wide_enough = datatype_name(datatype_covering(widest.low, widest.high));
  product->output = field_type(fields, "output_type", has_thresholds ? NULL : wide_enough.text);
  product->finish.accumulator = register_type(product->output);
  if (has_thresholds)
    product->finish = (Finish){
        .kind = FINISH_THRESHOLDS,
        .accumulator = register_type(field_type(fields, "accumulator_type", wide_enough.text)),
        .thresholds = list_thresholds(reader, product->filters, likely_sums(product, range), product->output)};
}

static void read_shift_finish(ListReader *reader, Product *product) {
  const TypeName input = datatype_name(product->input);
  const DataType output = product->output = field_type(&reader->fields, "output_type", input.text);
  if (output.kind == TYPE_FLOAT || output.kind == TYPE_BIPOLAR || output.fraction_bits || output.bits > 32)
    fail("shift cannot give %s; set output_type to an INTn or UINTn of at most 32 bits",
         datatype_name(output).text);
  product->finish = (Finish){.kind = FINISH_REQUANTISE,
                             .accumulator = int_type(32),
                             .requantiser = {.biases = list_biases(reader, product->filters),
                                             .shift = (int)field_integer(&reader->fields, "shift", 0, 31, NULL),
                                             .bounds = list_bounds(reader, output)}};
}

static void read_finish(ListReader *reader, Product *product) {
  const json_t *thresholds = field(&reader->fields, "thresholds");
  const bool has_thresholds = thresholds && !json_is_false(thresholds);
  if (!field(&reader->fields, "shift"))
    read_finn_finish(reader, product, has_thresholds);
  else if (has_thresholds || product->xnor)
    fail("shift is for the tiled machine and %s for a dataflow design; keep one",
         has_thresholds ? "thresholds" : "xnor");
  else
    read_shift_finish(reader, product);
}

static void read_tile(ListReader *reader) {
  json_t *object = field(&reader->fields, "tile");
  if (!object)
    return;
  const size_t outer = subject_begin("tile");
  Fields fields = fields_of(reader->arena, object);
  attribute_add_integer(reader->arena, &reader->layer->attributes, "tile", true);
  for (const char *const *key = tile_keys; *key; key++)
    if (field(&fields, *key)) {
      const Setting setting = field_setting(&fields, *key, NULL);
      attribute_add_tile(reader->arena, &reader->layer->attributes, &setting);
    }
  fields_finish(&fields);
  subject_end(outer);
}

static void read_integer_product(ListReader *reader, Product *product) {
  product->weights = list_weights(reader, product);
  const DataType weight = product->weights->type;
  product->xnor = field_integer(&reader->fields, "xnor", 0, 1, "0") ||
                  (product->input.kind == TYPE_BIPOLAR && weight.kind == TYPE_BIPOLAR);
  if (product->xnor && (product->input.bits != 1 || weight.bits != 1))
    fail("xnor needs inputs and weights of one bit");
  read_finish(reader, product);
}

static void read_float_product(ListReader *reader, Product *product) {
  if (product->groups == 1 && strcasecmp(reader->layer->op, "dense") != 0)
    product->groups = (int)field_integer(&reader->fields, "groups", 1, MAX_TENSOR_ELEMENTS, "1");
  if (product->channels % product->groups || product->filters % product->groups)
    fail("groups is %d; it must divide both the %d channels and the %d filters", product->groups,
         product->channels, product->filters);
  product->weights = list_weights(reader, product);
  product->output = float_type();
  product->finish = (Finish){.kind = FINISH_AFFINE, .affine = list_affine(reader, product->filters)};
}

static void read_product(ListReader *reader, Window window, int channels, bool depthwise, Shape shape) {
  Product *product = &reader->layer->product;
  const int filters =
      depthwise ? channels : (int)field_integer(&reader->fields, "filters", 1, MAX_TENSOR_ELEMENTS, NULL);
  *product = (Product){.window = window,
                       .channels = channels,
                       .filters = filters,
                       .groups = depthwise ? channels : 1,
                       .input = layer_input(reader->layer)->type};
  (list_is_float(reader) ? read_float_product : read_integer_product)(reader, product);
  read_tile(reader);
  list_give(reader, shape_with_size(shape, shape.rank - 1, filters), product->output);
}

static void read_convolution(ListReader *reader, bool depthwise) {
  Window window = list_window(reader, false);
  window.dilation = list_extent(reader, "dilation", "1");
  window_fit_output(&window, window.pad_after);
  read_product(reader, window, list_input_channels(reader), depthwise, image_shape(window.output, 1));
}

void list_conv(ListReader *reader) { read_convolution(reader, false); }
void list_depthwise(ListReader *reader) { read_convolution(reader, true); }

void list_transposed(ListReader *reader) {
  if (!list_is_float(reader))
    fail("a conv_transpose takes only FLOAT32; give the input that type");
  Window window = list_window(reader, false);
  const Setting extra = field_setting(&reader->fields, "output_pad", "0");
  window_fit_transposed(&window, window.pad_after, setting_extent(&extra, 0));
  read_product(reader, window, list_input_channels(reader), false, image_shape(window.output, 1));
  reader->layer->product.transposed = true;
}

void list_dense(ListReader *reader) {
  tensor_require_storable(layer_input(reader->layer));
  read_product(reader, window_pointwise((Extent){1, 1}), (int)tensor_elements(layer_input(reader->layer)),
               false, (Shape){2, {1, 1}});
}

void list_mvau(ListReader *reader) {
  list_take_vectors(reader);
  read_product(reader, reader->layer->window, reader->layer->channels, false, list_input_shape(reader));
}

void list_vvau(ListReader *reader) {
  list_take_vectors(reader);
  const int64_t taps = extent_area(list_extent(reader, "kernel", NULL));
  if (reader->layer->channels % taps)
    fail("a vvau reads whole windows, so its input's last axis must be channels times the %" PRId64
         " taps, but is %d; for an image, use the op depthwise",
         taps, reader->layer->channels);
  const int channels = (int)(reader->layer->channels / taps);
  const int64_t pe = attribute_integer(&reader->layer->attributes, "PE", 1);
  read_product(reader, window_of_rows(reader->layer->window.input.h, (int)taps, (int)gcd64(channels, pe)),
               channels, true, list_input_shape(reader));
}
