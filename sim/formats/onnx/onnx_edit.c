#include "formats/onnx/onnx_edit.h"

#define MESSAGE(arena, Type, ...) ((Type *)arena_copy(arena, &(Type)__VA_ARGS__, sizeof(Type)))

bool onnx_set_attribute(Arena *arena, Onnx__NodeProto *node, Setting setting, bool is_list) {
  Onnx__AttributeProto *attribute = (Onnx__AttributeProto *)onnx_attribute(node, setting.key);
  if (!attribute) {
    Onnx__AttributeProto **all = NEW_ARRAY(arena, Onnx__AttributeProto *, node->n_attribute + 1);
    for (size_t i = 0; i < node->n_attribute; i++)
      all[i] = node->attribute[i];
    node->attribute = all;
    attribute = all[node->n_attribute++] = NEW(arena, Onnx__AttributeProto);
  }
  const Onnx__AttributeProto before = *attribute;
  onnx__attribute_proto__init(attribute);
  attribute->name = (char *)setting.key;
  attribute->has_type = true;
  if (setting.text) {
    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING;
    attribute->has_s = true;
    attribute->s =
        (ProtobufCBinaryData){strlen(setting.text), (uint8_t *)arena_printf(arena, "%s", setting.text)};
  } else if (is_list) {
    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
    attribute->n_ints = (size_t)setting.integers.count;
    attribute->ints = arena_copy(arena, setting.integers.items, attribute->n_ints * sizeof(int64_t));
  } else {
    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
    attribute->has_i = true;
    attribute->i = setting.integers.items[0];
  }
  return before.has_i && before.i != attribute->i;
}

Onnx__ValueInfoProto *onnx_info_of(Arena *arena, const Tensor *tensor) {
  Onnx__TensorShapeProto *shape = MESSAGE(arena, Onnx__TensorShapeProto, ONNX__TENSOR_SHAPE_PROTO__INIT);
  shape->dim = NEW_ARRAY(arena, Onnx__TensorShapeProto__Dimension *, tensor->shape.rank);
  for (int axis = 0; axis < tensor->shape.rank; axis++) {
    Onnx__TensorShapeProto__Dimension *dim = shape->dim[shape->n_dim++] =
        MESSAGE(arena, Onnx__TensorShapeProto__Dimension, ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT);
    dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    dim->dim_value = tensor->shape.dims[axis];
  }
  Onnx__TypeProto__Tensor *container = MESSAGE(arena, Onnx__TypeProto__Tensor, ONNX__TYPE_PROTO__TENSOR__INIT);
  container->has_elem_type = true;
  container->elem_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
  container->shape = shape;
  Onnx__ValueInfoProto *info = MESSAGE(arena, Onnx__ValueInfoProto, ONNX__VALUE_INFO_PROTO__INIT);
  info->name = (char *)tensor->name;
  info->type = MESSAGE(arena, Onnx__TypeProto, ONNX__TYPE_PROTO__INIT);
  info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
  info->type->tensor_type = container;
  return info;
}

Onnx__TensorAnnotation *onnx_annotation_of(Arena *arena, const Tensor *tensor) {
  Onnx__StringStringEntryProto *pair =
      MESSAGE(arena, Onnx__StringStringEntryProto, ONNX__STRING_STRING_ENTRY_PROTO__INIT);
  pair->key = "finn_datatype";
  pair->value = arena_printf(arena, "%s", datatype_name(tensor->type).text);
  Onnx__TensorAnnotation *annotation = MESSAGE(arena, Onnx__TensorAnnotation, ONNX__TENSOR_ANNOTATION__INIT);
  annotation->tensor_name = (char *)tensor->name;
  annotation->n_quant_parameter_tensor_names = 1;
  annotation->quant_parameter_tensor_names = arena_copy(arena, &pair, sizeof pair);
  return annotation;
}

typedef struct {
  ProtobufCBuffer base;
  FILE *stream;
} StreamBuffer;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
  if (size)
    fwrite(bytes, 1, size, ((StreamBuffer *)buffer)->stream);
}

void onnx_write(const OnnxGraph *graph, FILE *stream) {
  onnx__model_proto__pack_to_buffer(graph->model, &(StreamBuffer){{append}, stream}.base);
}
