#include "formats/onnx/onnx_graph.h"

#include "base/files.h"
#include "base/numbers.h"
#include "formats/arrays/array.h"
#include "formats/onnx/protobuf.h"

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <string.h>

enum { MODEL_GRAPH = 7, GRAPH_INITIALIZER = 5, TENSOR_RAW_DATA = 9 }; // Field numbers.

// The weights are nearly all of a file, so they stay where they are in it.
static bool decode_initializers(Decoder *decoder, Onnx__GraphProto *graph, Pieces initializers) {
  graph->initializer = NEW_ARRAY(decoder->arena, Onnx__TensorProto *, initializers.count);
  Pieces raw = {0};
  for (int i = 0; i < initializers.count; i++, raw.count = 0) {
    Onnx__TensorProto *tensor =
        decode_without(decoder, &onnx__tensor_proto__descriptor, initializers.items[i], TENSOR_RAW_DATA, &raw);
    if (!tensor)
      return false;
    tensor->has_raw_data = raw.count > 0;
    if (raw.count)
      tensor->raw_data =
          (ProtobufCBinaryData){raw.items[raw.count - 1].size, (uint8_t *)raw.items[raw.count - 1].data};
    graph->initializer[graph->n_initializer++] = tensor;
  }
  return true;
}

static Onnx__ModelProto *decode(Arena *arena, const char *path) {
  const Bytes bytes = file_read(arena, path, MAX_FILE_BYTES);
  Decoder decoder = decoder_new(arena, bytes.size);
  Pieces graphs = {0}, initializers = {0};
  Onnx__ModelProto *model =
      decode_without(&decoder, &onnx__model_proto__descriptor, bytes, MODEL_GRAPH, &graphs);
  if (model && graphs.count == 1)
    model->graph = decode_without(&decoder, &onnx__graph_proto__descriptor, graphs.items[0], GRAPH_INITIALIZER,
                                  &initializers);
  if (!model || !model->graph || !decode_initializers(&decoder, model->graph, initializers))
    fail("this is not an ONNX model, or it is cut short; export or copy it again");
  return model;
}

static void destroy_table(void *table) { hdestroy_r(table); }

OnnxValue *onnx_value(const OnnxGraph *graph, const char *name) {
  ENTRY entry = {(char *)(name ? name : ""), NULL}, *found = NULL;
  if (!hsearch_r(entry, ENTER, &found, graph->values))
    fail("the graph has too many names");
  if (!found->data) {
    OnnxValue *value = found->data = NEW(graph->arena, OnnxValue);
    value->name = found->key;
  }
  return found->data;
}

static void index_values(OnnxGraph *result) {
  const Onnx__GraphProto *graph = result->graph;
  size_t names = graph->n_input + graph->n_output + graph->n_value_info + graph->n_initializer +
                 graph->n_quantization_annotation;
  for (size_t i = 0; i < graph->n_node; i++)
    names += graph->node[i]->n_input + graph->node[i]->n_output;
  result->values = NEW(result->arena, struct hsearch_data);
  if (!hcreate_r(4 * names + 2, result->values))
    fail_out_of_memory();
  arena_defer(result->arena, destroy_table, result->values);
  for (size_t i = 0; i < graph->n_value_info; i++)
    onnx_value(result, graph->value_info[i]->name)->info = graph->value_info[i];
  for (size_t i = 0; i < graph->n_output; i++)
    onnx_value(result, graph->output[i]->name)->info = graph->output[i];
  for (size_t i = 0; i < graph->n_input; i++)
    onnx_value(result, graph->input[i]->name)->info = graph->input[i];
  for (size_t i = 0; i < graph->n_initializer; i++)
    onnx_value(result, graph->initializer[i]->name)->initializer = graph->initializer[i];
  for (size_t i = 0; i < graph->n_quantization_annotation; i++) {
    const Onnx__TensorAnnotation *annotation = graph->quantization_annotation[i];
    for (size_t j = 0; j < annotation->n_quant_parameter_tensor_names; j++) {
      const Onnx__StringStringEntryProto *pair = annotation->quant_parameter_tensor_names[j];
      if (pair->key && text_equal(pair->key, "finn_datatype"))
        onnx_value(result, annotation->tensor_name)->datatype = pair->value;
    }
  }
}

static void name_nodes(Arena *arena, Onnx__GraphProto *graph) {
  if (graph->n_node > MAX_LAYERS)
    fail("it has %zu nodes, and the limit is %d", graph->n_node, MAX_LAYERS);
  for (size_t i = 0; i < graph->n_node; i++) {
    Onnx__NodeProto *node = graph->node[i];
    if (!node->op_type)
      fail("node %zu has no operator; export the model again", i);
    for (size_t j = 0; j < node->n_attribute; j++)
      if (!node->attribute[j]->name)
        node->attribute[j]->name = "";
    if (node->name && *node->name)
      continue;
    int earlier = 0;
    for (size_t j = 0; j < i; j++)
      earlier += text_equal(graph->node[j]->op_type, node->op_type);
    node->name = arena_printf(arena, "%s_%d", node->op_type, earlier);
  }
}

OnnxGraph onnx_read(Arena *arena, const char *path) {
  OnnxGraph result = {.arena = arena, .model = decode(arena, path)};
  result.graph = result.model->graph;
  name_nodes(arena, result.graph);
  index_values(&result);
  return result;
}

static const Onnx__TypeProto__Tensor *tensor_type(const OnnxValue *value) {
  const Onnx__TypeProto *type = value->info ? value->info->type : NULL;
  return type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE ? type->tensor_type : NULL;
}

Shape onnx_declared_shape(const OnnxValue *value) {
  const Onnx__TypeProto__Tensor *type = tensor_type(value);
  Shape shape = {.rank = type && type->shape && type->shape->n_dim < MAX_RANK ? (int)type->shape->n_dim : 0};
  for (int axis = 0; axis < shape.rank; axis++) {
    const Onnx__TensorShapeProto__Dimension *dim = type->shape->dim[axis];
    if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
      shape.dims[axis] = max64(0, dim->dim_value);
  }
  return shape;
}

bool onnx_shape(const OnnxValue *value, Shape *shape) {
  *shape = onnx_declared_shape(value);
  shape->dims[0] = max64(1, shape->dims[0]);
  return shape->rank && shape_elements(*shape);
}

// By ONNX's number for the type. No bytes: not a type that we read.
static ElementType element_type(int32_t onnx_type) {
  static const char *const names[] = {NULL,  "<f4", "|u1", "|i1", "<u2", "<i2", "<i4",
                                      "<i8", NULL,  "|b1", "<f2", "<f8", "<u4", "<u8"};
  const bool known = onnx_type > 0 && onnx_type < COUNT_OF(names) && names[onnx_type];
  return known ? element_type_parse(names[onnx_type]) : (ElementType){ELEMENT_FLOAT, 0, false, 0};
}

static DataType container_type(int32_t onnx_type) {
  const ElementType element = element_type(onnx_type);
  if (element.kind == ELEMENT_FLOAT)
    return float_type();
  return element.kind == ELEMENT_INT ? int_type(8 * element.bytes)
                                     : uint_type((int)min64(63, 8 * (int64_t)element.bytes));
}

DataType onnx_number_type(int64_t number) {
  if (element_type((int32_t)number).bytes == 0)
    fail_unsupported("ONNX's data type %" PRId64 " is not supported; use floats, or integers of 8 bits or more",
                     number);
  return container_type((int32_t)number);
}

DataType onnx_type(const OnnxValue *value) {
  if (value->datatype && !text_starts_with(value->datatype, "FLOAT") &&
      !text_starts_with(value->datatype, "SCALED"))
    return datatype_parse(value->datatype);
  return container_type(tensor_type(value) ? tensor_type(value)->elem_type : 0);
}

// The list of 32-bit integers also serves for the bits of fp16 numbers.
static const uint16_t *listed_halves(Arena *arena, const Onnx__TensorProto *tensor) {
  uint16_t *halves = NEW_ARRAY(arena, uint16_t, tensor->n_int32_data);
  for (size_t i = 0; i < tensor->n_int32_data; i++)
    halves[i] = (uint16_t)tensor->int32_data[i];
  return halves;
}

// Where an initializer's numbers are: in raw bytes, or in the list for their type.
static const void *initializer_data(Arena *arena, const Onnx__TensorProto *tensor, ArrayLayout *layout) {
  if (tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
    fail("its data is in another file; save the model with the data inside it");
  *layout = (ArrayLayout){element_type(tensor->data_type), {1, {1}}, false};
  if (layout->element.bytes == 0 || tensor->n_dims >= MAX_RANK)
    fail("it is not a tensor of numbers with fewer than %d axes", MAX_RANK);
  for (size_t axis = 0; axis < tensor->n_dims; axis++) {
    layout->shape.rank = (int)axis + 1;
    layout->shape.dims[axis] = max64(0, tensor->dims[axis]);
  }
  if (tensor->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT16 && tensor->n_int32_data &&
      (int64_t)tensor->n_int32_data == shape_elements(layout->shape))
    return listed_halves(arena, tensor);
  const struct {
    const void *data;
    size_t count;
    ElementType element;
  } places[] = {{tensor->raw_data.data, tensor->raw_data.len / (size_t)layout->element.bytes, layout->element},
                {tensor->float_data, tensor->n_float_data, element_type_parse("<f4")},
                {tensor->double_data, tensor->n_double_data, element_type_parse("<f8")},
                {tensor->int64_data, tensor->n_int64_data, element_type_parse("<i8")},
                {tensor->uint64_data, tensor->n_uint64_data, element_type_parse("<u8")},
                {tensor->int32_data, layout->element.kind == ELEMENT_FLOAT ? 0 : tensor->n_int32_data,
                 element_type_parse("<i4")}};
  for (int i = 0; i < COUNT_OF(places); i++)
    if (places[i].count && (int64_t)places[i].count == shape_elements(layout->shape)) {
      layout->element = places[i].element;
      return places[i].data;
    }
  fail("its data does not fill its shape %s; export the model again", shape_text(layout->shape).text);
}

static const void *constant_data(const OnnxGraph *graph, const char *name, ArrayLayout *layout) {
  const OnnxValue *value = onnx_value(graph, name);
  if (!value->initializer && value->tensor && value->tensor->values) {
    const Tensor *folded = value->tensor;
    *layout = (ArrayLayout){element_type_stored(folded->type), shape_with_rank(folded->shape, 1), false};
    return folded->values;
  }
  if (!value->initializer)
    fail("its input '%s' must be a constant, but has no initializer", value->name);
  const size_t outer = subject_begin("%s", value->name);
  const void *data = initializer_data(graph->arena, value->initializer, layout);
  subject_end(outer);
  return data;
}

Tensor *onnx_constant(Arena *arena, const OnnxGraph *graph, const char *name, DataType type) {
  ArrayLayout layout;
  const void *data = constant_data(graph, name, &layout);
  Tensor *tensor = tensor_new_constant(arena, name, layout.shape, type);
  const int64_t count = tensor_elements(tensor),
                held = elements_convert(layout.element, data, count, type, tensor->values);
  if (held < count)
    fail("%s%s is %.9Lg, which is no %s; correct the value or the datatype", name,
         shape_text(shape_position(layout.shape, held)).text, element_value(layout.element, data, held),
         datatype_name(type).text);
  return tensor;
}

bool onnx_is_empty(const OnnxValue *value) {
  for (size_t axis = 0; value->initializer && axis < value->initializer->n_dims; axis++)
    if (value->initializer->dims[axis] == 0)
      return true;
  return value->is_empty;
}

Tensor *onnx_stored_constant(Arena *arena, const OnnxGraph *graph, const char *name) {
  const Onnx__TensorProto *initializer = onnx_value(graph, name)->initializer;
  Tensor *tensor = onnx_constant(arena, graph, name, onnx_number_type(initializer->data_type));
  tensor->shape.rank = (int)initializer->n_dims;
  return tensor;
}

static int64_t rounded_up(ElementType element, const void *data, int64_t index) {
  if (element.kind == ELEMENT_FLOAT &&
      element.bytes == sizeof(float)) { // As FINN writes them, and 5 times faster.
    float value = 0;
    memcpy(&value, (const char *)data + index * (int64_t)sizeof value, sizeof value);
    if (fabsf(value) < 0x1p62F)
      return (int64_t)value + ((float)(int64_t)value < value);
  }
  const WideValue value = ceill(element_value(element, data, index));
  return value < INT64_MIN ? INT64_MIN : value < INT64_MAX ? (int64_t)value : INT64_MAX;
}

Tensor *onnx_integer_bounds(Arena *arena, const OnnxGraph *graph, const char *name) {
  ArrayLayout layout;
  const void *data = constant_data(graph, name, &layout);
  const int64_t count = shape_elements(layout.shape);
  int64_t low = 0, high = 0;
  for (int64_t i = 0; i < count; i++) {
    const int64_t bound = rounded_up(layout.element, data, i);
    low = min64(low, bound);
    high = max64(high, bound);
  }
  Tensor *tensor = tensor_new_constant(arena, name, layout.shape, datatype_covering(low, high));
  const Storage storage = storage_of(tensor->type);
  for (int64_t i = 0; i < count; i++)
    storage_set(storage, tensor->values, i, rounded_up(layout.element, data, i));
  return tensor;
}

const Onnx__NodeProto *onnx_find_node(const OnnxGraph *graph, const char *ops) {
  for (size_t i = 0; i < graph->graph->n_node; i++)
    if (text_is_among(graph->graph->node[i]->op_type, ops))
      return graph->graph->node[i];
  return NULL;
}

const Onnx__AttributeProto *onnx_attribute(const Onnx__NodeProto *node, const char *key) {
  for (size_t i = 0; i < node->n_attribute; i++)
    if (text_equal(node->attribute[i]->name, key))
      return node->attribute[i];
  return NULL;
}

Setting onnx_setting(const OnnxGraph *graph, const Onnx__AttributeProto *attribute) {
  Setting setting = {.key = attribute->name};
  if (attribute->has_s)
    setting.text = arena_printf(graph->arena, "%.*s", (int)attribute->s.len,
                                attribute->s.len ? (char *)attribute->s.data : "");
  else if (attribute->has_i)
    setting.integers = (Integers){&attribute->i, 1};
  else
    setting.integers = (Integers){attribute->ints, (int)attribute->n_ints};
  return setting;
}

Tensor *onnx_graph_output(const OnnxGraph *graph, const char *name) {
  const OnnxValue *value = onnx_value(graph, name);
  if (!value->tensor || value->tensor->values)
    fail("no node makes the graph's output '%s' from its inputs", value->name);
  value->tensor->shape = shape_with_rank(value->tensor->shape, 1);
  return value->tensor;
}
