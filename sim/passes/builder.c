// Adds layers to a network.
#include "passes/builder.h"

Layer *build_layer(Builder builder, OperationKind kind, Tensor *input, Shape shape, DataType type) {
  Layer *layer = layer_new(builder.arena, kind, builder.name, builder.op);
  APPEND(builder.arena, layer->inputs, input);
  APPEND(builder.arena, layer->outputs, tensor_new(builder.arena, builder.name, shape, type));
  layer_see_image(layer, shape);
  network_add(builder.arena, builder.network, layer);
  return layer;
}

Layer *build_activation(Builder builder, Tensor *floats, Activation activation) {
  Layer *layer = build_layer(builder, OP_AFFINE, floats, floats->shape, float_type());
  layer->affine.activation = activation;
  return layer;
}

Layer *build_pool(Builder builder, Tensor *input, Shape shape, DataType type, Window window, Pool pool) {
  Layer *layer = build_layer(builder, OP_POOL, input, shape, type);
  layer->window = window;
  layer->pool = pool;
  return layer;
}

static void add_operand(Arena *arena, Layer *layer, Tensor *operand) {
  if (operand->values)
    layer->constant = operand;
  else
    APPEND(arena, layer->inputs, operand);
}

Layer *build_pairwise(Builder builder, BinaryKind kind, Tensor *a, Tensor *b, Shape shape, DataType type) {
  Layer *layer = build_layer(builder, OP_BINARY, a, shape, type);
  layer->binary.kind = kind;
  add_operand(builder.arena, layer, b);
  return layer;
}

Layer *build_lookup(Builder builder, Tensor *indices, Tensor *table, Shape shape) {
  Layer *layer = build_layer(builder, OP_GATHER, indices, shape, table->type);
  layer_output(layer)->quantisation = table->quantisation;
  layer_see_vectors(layer, 1);
  add_operand(builder.arena, layer, table);
  return layer;
}

static Layer *build_movement(Builder builder, OperationKind kind, Tensor *input, Shape shape) {
  Layer *layer = build_layer(builder, kind, input, shape, input->type);
  layer_output(layer)->quantisation = input->quantisation;
  return layer;
}

Layer *build_reshape(Builder builder, Tensor *input, Shape shape) {
  return build_movement(builder, OP_COPY, input, shape);
}

Layer *build_transpose(Builder builder, Tensor *input, Transposition transposition) {
  Layer *layer = build_movement(builder, transposition_moves(&transposition) ? OP_TRANSPOSE : OP_COPY, input,
                                transposition_shape(&transposition));
  layer->transposition = transposition;
  return layer;
}

Layer *build_remap(Builder builder, Tensor *input, Remap remap) {
  Layer *layer = build_movement(builder, OP_REMAP, input, remap_shape(&remap));
  layer->remap = remap;
  return layer;
}

Layer *build_padding(Builder builder, Tensor *input, Window *window, int channels, double fill) {
  Layer *layer = build_remap(builder, input, remap_padding(builder.arena, window, channels, fill));
  layer->channels = channels;
  remap_is_padding(&layer->remap, &layer->window);
  window->input = layer->window.output;
  window->pad = window->pad_after = (Extent){0, 0};
  return layer;
}

Layer *build_im2col(Builder builder, Tensor *input, Window window, int channels) {
  Layer *layer =
      build_movement(builder, OP_IM2COL, input,
                     image_shape(window.output, saturating_product(extent_area(window.kernel), channels)));
  layer->window = window;
  layer->channels = channels;
  return layer;
}
