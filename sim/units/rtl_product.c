// How deep the pipeline of an RTL MVAU or VVAU is, which depends on the generation, the part and the clock.
#include "units/dsp_array.h"
#include "units/part.h"
#include "units/product_folding.h"
#include "units/unit_type.h"

#include <math.h>

// A DSP58 adds three products. Its chain gets a register wherever the clock period runs out.
static int64_t dsp58_per_stage(int64_t simd, double clock_ns) {
  const double first_dsp_ns = 0.741, further_dsp_ns = 0.605;
  if (clock_ns <= first_dsp_ns)
    fail("no DSP58 runs at %g ns; give it a clock period above %g ns", clock_ns, first_dsp_ns);
  return (int64_t)fmin((double)ceil_div(simd, 3), floor((clock_ns - first_dsp_ns) / further_dsp_ns + 1));
}

static int dsp58_stages(int64_t simd, double clock_ns) {
  const int64_t stages = 2 + ceil_div(ceil_div(simd, 3), dsp58_per_stage(simd, clock_ns));
  if (stages > MAX_DSP_STAGES)
    fail("SIMD %d at %g ns needs more than %d DSP stages, the limit; lower SIMD or slow the clock", (int)simd,
         clock_ns, MAX_DSP_STAGES);
  return (int)stages;
}

// On Versal, an MVAU packs products side by side if more than three fit, or if one is too wide for the DSP58's
// dot product. Weights that keep clear of their type's least value leave one more bit.
static bool packs_products(const Layer *layer) {
  const Tensor *weights = layer->product.weights;
  const int w = weights->type.bits, a = layer->product.input.bits, lane = w + a - 1;
  if (w > 8 || a > 9 || (26 - w) / lane >= 3)
    return true;
  return (27 - w) / lane >= 3 && weights->values && !has_lowest_weight(weights);
}

static Control dev_control(Build *build, DspArray array) {
  const Layer *layer = build->layer;
  const Hardware *hardware = hardware_of(layer);
  const bool pumped = hardware->pumped_compute && is_mvau(layer), versal = !array.dsp48;
  const int64_t simd = ceil_div(hardware->simd, 1 + pumped);
  const double clock_ns = build->target->clock_ns / (1 + pumped);
  const int stages = is_mvau(layer) && (!versal || packs_products(layer)) ? 4 + (int)max64(1, ceil_log2(simd))
                                                                          : dsp58_stages(simd, clock_ns);
  array.stages = pumped ? (stages + 1) / 2 + 1 : stages;
  // The queue is sized for the part, whichever core is used.
  array.room = (int32_t)(versal ? 3 + ceil_div(ceil_div(hardware->simd, 3), dsp58_per_stage(simd, clock_ns))
                                : 4 + max64(2, ceil_log2(hardware->simd + 1)));
  if (layer->kind == OP_MATMUL)
    array.loader = loader_size(layer);
  else
    array.first_cycle = unit_weight_folding(layer).pumped ? 4 : 5;
  // No recording has weights from outside, and drawn weights may not choose the core that the user's would.
  const int w = layer->product.weights->type.bits, lane = w + layer->product.input.bits - 1;
  const bool guesses_core = layer->product.weights->drawn && is_mvau(layer) && versal && 27 - w == 3 * lane;
  build->exact &= hardware->weight_mode != WEIGHTS_EXTERNAL && !guesses_core;
  build->latency = array.stages + array.first_cycle + 2;
  return locking_array_control(build->arena, array);
}

Control rtl_product_control(Build *build) {
  const Layer *layer = build->layer;
  const Hardware *hardware = hardware_of(layer);
  if (layer->product.finish.kind != FINISH_NONE || layer->product.xnor)
    fail("FINN's RTL unit has no thresholds and no XNOR mode; use the HLS unit");
  DspArray array = {.steps = steps_per_sum(layer),
                    .replays = is_vvau(layer) ? 1 : sums_per_pe(layer),
                    .slots = (int32_t)max64(2, (int64_t)1 << ceil_log2(steps_per_sum(layer))),
                    .sums = (int32_t)(extent_area(layer->product.window.output) * sums_per_pe(layer)),
                    .weight_port = build->weight_port,
                    .dsp48 = is_mvau(layer) && !part_is_versal(build->target->fpga_part)};
  build->depends_on_generation = true;
  build->exact = !build->weight_port;
  if (hardware->generation == FINN_DEV || layer->kind == OP_MATMUL)
    return dev_control(build, array);
  array.stages = array.dsp48 ? 5 : dsp58_stages(hardware->simd, build->target->clock_ns);
  array.first_cycle = 2;
  build->latency = array.stages + 3;
  return stalling_array_control(build->arena, array);
}
