// Fuses pads, laid-out windows and thresholds into the convolutions and pools between them.
#include "passes/fuse.h"

#include "passes/rewrite.h"

// The layer of this kind that really makes a layer's input, if its result goes nowhere else; otherwise NULL.
static const Layer *sole_source(const Rewrite *rewrite, const Layer *layer, OperationKind kind) {
  do {
    const Use *use = use_of(&rewrite->uses, layer_input(layer));
    layer = use_sole_reader(use) ? use->producer : NULL;
  } while (layer && layer_is_alias(layer) && layer->outputs.count == 1);
  return layer && layer->kind == kind && !layer->on_host ? layer : NULL;
}

static int *channels_of(Layer *layer) {
  return layer_is_product(layer) ? &layer->product.channels : &layer->channels;
}

static bool absorb_im2col(Layer *layer, const Layer *im2col) {
  Window *window = layer_window(layer);
  int *channels = channels_of(layer);
  const int64_t taps = extent_area(im2col->window.kernel);
  const int made = im2col->window.group && taps > 1 ? im2col->window.group : im2col->channels;
  const bool fits =
      window->group
          ? *channels == im2col->channels && window->kernel.w == taps && (made == window->group || taps == 1)
          : layer_is_product(layer) && layer->product.groups == 1 && !layer->product.transposed &&
                !window_is_padded(window) && extent_area(window->kernel) * extent_area(window->stride) == 1 &&
                *channels == taps * im2col->channels && made == im2col->channels;
  if (!fits || (!layer_is_product(layer) && extent_area(im2col->window.dilation) > 1))
    return false;
  *window = im2col->window;
  window->group = 0;
  *channels = im2col->channels;
  layer->inputs.items[0] = layer_input(im2col);
  return true;
}

static void absorb_padding(Layer *layer, const Layer *remap) {
  Product *product = &layer->product;
  Window padding;
  if (!remap || product->xnor || remap->remap.fill != product->input_zero_point ||
      !remap_is_padding(&remap->remap, &padding) || shape_channels(remap->remap.from) != product->channels ||
      padding.output.w != product->window.input.w)
    return;
  product->window.input = padding.input;
  product->window.pad = padding.pad;
  product->window.pad_after = padding.pad_after;
  layer->inputs.items[0] = layer_input(remap);
}

// From (channel / group, tap, channel % group) to (tap, channel).
static void ungroup(const Rewrite *rewrite, Layer *layer) {
  Window *window = layer_window(layer);
  const Transposition transposition = {
      {4, {window->input.h, *channels_of(layer) / window->group, window->input.w, window->group}},
      {4, {0, 2, 1, 3}}};
  const Builder builder = rewrite->builder;
  if (transposition_moves(&transposition))
    layer->inputs.items[0] = layer_output(build_transpose(
        builder_named(builder, arena_printf(builder.arena, "%s_ungroup", layer->name), "Transpose"),
        layer_input(layer), transposition));
  window->group = 0;
}

static bool takes_thresholds(const Layer *product, const Layer *thresholds) {
  return product && product->product.finish.kind == FINISH_NONE &&
         product->product.output.kind != TYPE_BIPOLAR && product->product.filters == thresholds->channels &&
         !thresholds->on_host && thresholds->thresholds.levels->type.kind != TYPE_FLOAT;
}

// `last` is the layer itself, or the thresholds after it.
static Layer *fused(const Rewrite *rewrite, const Layer *layer, Layer *last) {
  const Layer *im2col = sole_source(rewrite, layer, OP_IM2COL);
  if (layer == last && !im2col && !layer_window(last)->group)
    return last;
  Layer *copy = layer_copy(rewrite->builder.arena, layer);
  if (layer != last) {
    copy->product.finish.kind = FINISH_THRESHOLDS;
    copy->product.finish.thresholds = last->thresholds;
    copy->product.output = layer_output(last)->type;
    copy->outputs.items[0] = layer_output(last);
  }
  if (im2col && absorb_im2col(copy, im2col) && layer_is_product(copy))
    absorb_padding(copy, sole_source(rewrite, im2col, OP_REMAP));
  if (layer_window(copy)->group)
    ungroup(rewrite, copy);
  return copy;
}

Network *network_fused(Arena *arena, const Network *network, TensorSet kept) {
  Network *result = arena_copy(arena, network, sizeof *network);
  result->outputs = tensors_copy(arena, network->outputs);
  for (int i = 0; i < kept.count; i++) // They count as outputs until the pass is done.
    APPEND(arena, result->outputs, (Tensor *)kept.items[i]);
  const Rewrite rewrite = rewrite_begin(arena, result);
  for (int i = 0; i < rewrite.old.count; i++) {
    Layer *layer = rewrite.old.items[i];
    const Layer *product = layer->kind == OP_THRESHOLD ? sole_source(&rewrite, layer, OP_CONV) : NULL;
    if (takes_thresholds(product, layer))
      layer = fused(&rewrite, product, layer);
    else if (layer_is_product(layer) || layer->kind == OP_POOL)
      layer = fused(&rewrite, layer, layer);
    rewrite_keep(&rewrite, layer);
  }
  network_erase_unused(arena, result);
  rewrite_end(&rewrite);
  result->outputs = network->outputs;
  return result;
}
