// Turns layers into units. A convolution becomes up to three, as in FINN: a pad, a window generator and a
// product.
#include "dataflow/elaborate.h"
#include "dataflow/pass.h"
#include "passes/derive.h"
#include "units/catalogue.h"
#include "units/window.h"

static bool has_unit(const Network *network, const Layer *layer) {
  return !layer_is_float(layer) && layer_output(layer)->type.kind != TYPE_FLOAT &&
         unit_for(layer, STYLE_HLS, network->generation);
}

// A graph is taken as FINN would build it.
static bool needs_deriving(const Network *network) {
  for (int i = 0; !network->is_graph && i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    if (!hardware_of(layer) && (layer->on_host || !has_unit(network, layer)))
      return true;
  }
  return false;
}

Network *dataflow_lower(Arena *arena, const Network *network) {
  if (network->unbuildable)
    fail_unsupported("%s, or run this model with --arch tiled", network->unbuildable);
  Network *lowered = network_copy(arena, network);
  if (needs_deriving(lowered))
    network_derive(arena, lowered, has_unit);
  for (int i = 0; i < lowered->layers.count; i++) {
    Layer *layer = lowered->layers.items[i];
    const size_t outer = subject_begin("node %s", layer->name);
    if (!hardware_of(layer))
      unit_attach(arena, lowered, layer);
    subject_end(outer);
  }
  return lowered;
}

// For a unit that is named after the layer that it serves.
static Builder builder_for(const Pass *pass, const Layer *layer, const char *part, const char *op) {
  return (Builder){pass->arena, pass->network, arena_printf(pass->arena, "%s_%s", layer->name, part), op};
}

static void feed_through(const Pass *pass, Layer *layer, Layer *unit) {
  folding_apply(pass->folding, unit);
  layer->inputs.items[0] = layer_output(unit);
}

// A graph that accelsim has converted stays as FINN would make it.
static bool is_own_design(const Network *network) { return network->is_derived && !network->is_graph; }

// A derived design has no fault of accelsim's own making. The parallel form takes any stride.
static void allow_long_strides(const Pass *pass, Layer *generator) {
  Hardware *hardware = hardware_of(generator);
  if (!is_own_design(pass->network) || !rtl_window_outruns_buffer(generator))
    return;
  hardware->parallel_window = true;
  hardware->simd = generator->window.group ? hardware->simd : generator->channels;
}

// The generator groups the channels as the pool does, so that no folding can scramble the windows.
static void match_generator(const Pass *pass, const Layer *pool) {
  Layer *generator = use_of(&pass->uses, layer_input(pool))->producer;
  unit_type(pool)->folds(pool);
  hardware_of(generator)->simd = hardware_of(pool)->pe;
  allow_long_strides(pass, generator);
}

static void lower_convolution(const Pass *pass, Layer *layer) {
  Product *product = &layer->product;
  const Hardware *hardware = hardware_of(layer);
  Window window = product->window;
  const bool depthwise = is_vvau(layer);
  const int taps = (int)extent_area(window.kernel), channels = product->channels;
  const int lanes = (int)gcd64(depthwise ? hardware->pe : hardware->simd, channels);
  if (window_is_padded(&window)) {
    if (product->input.kind == TYPE_BIPOLAR)
      fail("BIPOLAR has no zero to pad with");
    Layer *pad = pass_lower(pass, build_padding(builder_for(pass, layer, "pad", "FMPadding_rtl"),
                                                layer_input(layer), &window, channels, 0));
    hardware_of(pad)->simd = lanes;
    feed_through(pass, layer, pad);
  }
  if (taps > 1 || extent_area(window.stride) > 1 || extent_area(window.output) < extent_area(window.input)) {
    window.group = depthwise ? lanes : 0;
    Layer *generator =
        pass_lower(pass, build_im2col(builder_for(pass, layer, "window", "ConvolutionInputGenerator_rtl"),
                                      layer_input(layer), window, channels));
    hardware_of(generator)->simd = lanes;
    hardware_of(generator)->parallel_window =
        depthwise ? hardware->simd > 1 : hardware->simd > channels && lanes == channels;
    allow_long_strides(pass, generator);
    feed_through(pass, layer, generator);
  }
  product->window =
      window_of_rows((int)extent_area(window.output), depthwise ? taps : 1, depthwise ? lanes : 0);
  product->channels = depthwise ? channels : channels * taps;
}

void fold_and_lower(Pass pass) {
  for (int i = 0; i < pass.old.count; i++) {
    Layer *layer = pass.old.items[i];
    const size_t outer = subject_begin("node %s", layer->name);

    folding_apply(pass.folding, layer);
    if (layer_is_product(layer) && !layer->on_host && !layer->product.window.group)
      lower_convolution(&pass, layer);
    if (is_own_design(pass.network) && layer->kind == OP_POOL && layer->window.group)
      match_generator(&pass, layer);
    network_add(pass.arena, pass.network, layer);
    subject_end(outer);
  }
}
