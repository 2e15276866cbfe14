// Convolutions, part by part. A transposed one has a part for each phase. Floats are computed as ConvPE does it
// once conv_pe_network() has planned them, and otherwise in binary32.
#include "conv_pe/conv_pe.h"
#include "cppsim/layer_kernel.h"
#include "kernels/float_product.h"
#include "kernels/product.h"

// One product over some of a layer's channels and filters.
typedef struct {
  const Product *product;
  int first_channel, first_filter;
  Extent first;
  bool joins; // Its results are added to those before it, and `join` finishes the sum.
  Affine join;
  const ProductKernel *of_integers; // NULL for floats.
} Part;

typedef LIST_OF(Part) Parts;

static size_t pixel_bytes(const Product *product) {
  return (size_t)product->filters *
         storage_bytes(product_is_float(product) ? STORE_F32 : storage_of(product->output));
}

// A part's results come first in the scratch memory, then what its kernel needs.
static size_t results_bytes(const Product *product) {
  return (size_t)round_up(extent_area(product->window.output) * (int64_t)pixel_bytes(product),
                          VALUES_SLACK_BYTES);
}

static void add_convolution(Arena *arena, Parts *parts, const ConvPeLayer *layer,
                            const ConvPeConvolution *convolution) {
  const Extent first = convolution->phase.first;
  if (!convolution->parts)
    APPEND(arena, *parts, (Part){.product = &convolution->phase.product, .first = first});
  for (int i = 0; convolution->parts && i < convolution->plan.parts.count; i++) {
    const ConvPePart *part = &convolution->parts[i];
    APPEND(arena, *parts,
           (Part){&part->product, part->share.first_channel, part->share.first_filter, first,
                  convolution->plan.split == SPLIT_CHANNELS && i > 0,
                  conv_pe_join(layer, &convolution->plan, i), NULL});
  }
}

static void add_results(const Part *part, const float *results, float *pixel) {
  for (int f = 0; f < part->product->filters; f++)
    pixel[f] = conv_pe_finish(&part->join, f, pixel[f] + results[f]);
}

static void place_results(const Product *whole, const Part *part, const char *results, char *restrict output) {
  const size_t bytes = pixel_bytes(part->product), pitch = pixel_bytes(whole);
  const Extent image = whole->window.output, spread = product_spread(whole);
  output += pitch / (size_t)whole->filters * (size_t)part->first_filter;
  for (int64_t y = part->first.h; y < image.h; y += spread.h)
    for (int64_t x = part->first.w; x < image.w; x += spread.w, results += bytes) {
      void *pixel = output + (size_t)(y * image.w + x) * pitch;
      if (part->joins)
        add_results(part, (const float *)results, pixel);
      else
        copy_bytes(pixel, results, bytes);
    }
}

static void compute_floats(const Call *call, const Part *part, Isa isa, float *results, void *scratch) {
  const Layer *layer = call->layer;
  const Product *product = part->product;
  const int block = conv_pe_of(layer) ? conv_pe_of(layer)->device.block : layer->product.channels;
  const FloatSlice input = {(const float *)call->inputs[0] + part->first_channel, layer->product.channels,
                            layer->rounds_to_half};
  float_product_sums(product, block, isa, input, results, scratch);
  affine_apply_all(&product->finish.affine, results, extent_area(product->window.output), product->filters,
                   layer->rounds_to_half);
}

static void run_parts(const LayerKernel *kernel, const Call *call, int64_t frames) {
  const Parts *parts = kernel->prepared;
  for (const Part *part = parts->items; part < parts->items + parts->count; part++) {
    void *results = call->scratch, *scratch = (char *)results + results_bytes(part->product);
    if (part->of_integers)
      call_note_wrap(call, product_run(part->of_integers, call->inputs[0], results, frames, scratch));
    else
      compute_floats(call, part, kernel->isa, results, scratch);
    place_results(&call->layer->product, part, results, call->outputs[0]);
  }
}

static void run_whole(const LayerKernel *kernel, const Call *call, int64_t frames) {
  call_note_wrap(call, product_run(kernel->prepared, call->inputs[0], call->outputs[0], frames, call->scratch));
}

LayerKernel conv_kernel(Arena *arena, const Layer *layer, Isa isa) {
  const bool of_floats = product_is_float(&layer->product);
  if (!of_floats && !layer->product.transposed) {
    const ProductKernel *whole = product_prepare(arena, &layer->product, vector_loops(isa));
    return (LayerKernel){run_whole, true, product_scratch_bytes(whole), isa, whole};
  }
  Parts *parts = NEW(arena, Parts);
  const ConvPeLayer *engine = conv_pe_of(layer);
  for (int i = 0; engine && i < engine->convolutions.count; i++)
    add_convolution(arena, parts, engine, &engine->convolutions.items[i]);
  const Phases phases = engine ? (Phases){0} : product_phases(arena, &layer->product);
  for (int i = 0; i < phases.count; i++)
    APPEND(arena, *parts, (Part){.product = &phases.items[i].product, .first = phases.items[i].first});
  LayerKernel kernel = {run_parts, .isa = isa, .prepared = parts};
  for (Part *part = parts->items; part < parts->items + parts->count; part++) {
    part->of_integers = of_floats ? NULL : product_prepare(arena, part->product, vector_loops(isa));
    const size_t bytes = results_bytes(part->product) + (of_floats ? float_product_scratch_bytes(part->product)
                                                                   : product_scratch_bytes(part->of_integers));
    kernel.scratch_bytes = bytes > kernel.scratch_bytes ? bytes : kernel.scratch_bytes;
  }
  return kernel;
}
