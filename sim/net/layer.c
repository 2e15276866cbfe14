// Making and copying layers.
#include "net/layer.h"

Layer *layer_new(Arena *arena, OperationKind kind, const char *name, const char *op) {
  Layer *layer = NEW(arena, Layer);
  layer->kind = kind;
  layer->name = arena_printf(arena, "%s", name);
  layer->op = arena_printf(arena, "%s", op);
  return layer;
}

Tensors tensors_copy(Arena *arena, Tensors list) {
  return (Tensors){arena_copy(arena, list.items, (size_t)list.count * sizeof(Tensor *)), list.count,
                   list.count};
}

Layer *layer_copy(Arena *arena, const Layer *layer) {
  Layer *copy = arena_copy(arena, layer, sizeof *layer);
  copy->inputs = tensors_copy(arena, layer->inputs);
  copy->outputs = tensors_copy(arena, layer->outputs);
  copy->attributes.capacity = layer->attributes.count; // So that adding one moves the list.
  if (layer->mapping)
    copy->mapping = arena_copy(arena, layer->mapping, layer->mapping_bytes);
  return copy;
}

void layer_see_vectors(Layer *layer, int channels) {
  layer->channels = channels;
  layer->window = window_pointwise((Extent){(int)(tensor_elements(layer_input(layer)) / channels), 1});
}

void layer_see_image(Layer *layer, Shape shape) {
  layer->channels = shape_channels(shape);
  layer->window = window_pointwise(shape_extent(shape));
}
