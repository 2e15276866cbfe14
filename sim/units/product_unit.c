// The MVAU and the VVAU: PE accumulators, each of which adds SIMD products in a step.
#include "base/numbers.h"
#include "units/product_folding.h"
#include "units/unit_type.h"

static int weight_lanes(const Layer *layer) { return hardware_of(layer)->pe; }

// The depth is the HLS scheduler's choice. These are the commonest in the recordings, which are all of MVAUs.
static int usual_hls_depth(const Layer *layer) {
  const Product *product = &layer->product;
  const bool only_sums = !is_vvau(layer) && product->finish.kind == FINISH_NONE;
  return (product->xnor ? 2 : 5) - only_sums;
}

static Shell usual_hls_shell(const Layer *layer) {
  const bool tiny =
      !is_vvau(layer) && layer->product.xnor && hardware_of(layer)->pe == 1 && hardware_of(layer)->simd == 1;
  return tiny ? SHELL_INLINE : SHELL_CALLED;
}

static Control loop_control(Build *build) {
  const Layer *layer = build->layer;
  const Product *product = &layer->product;

  const int64_t steps = steps_per_sum(layer), sums = sums_per_pe(layer),
                vectors = extent_area(product->window.output);
  Schedule *schedule = schedule_new(build->arena);
  schedule_loop(schedule, is_vvau(layer) ? vectors * sums : vectors);
  schedule_run_ending(schedule, steps, READ, WRITE);
  schedule_loop(schedule, is_vvau(layer) ? 0 : sums - 1);
  schedule_run_ending(schedule, steps, IDLE, WRITE);
  schedule_end(schedule);
  schedule_end(schedule);
  const Control loop = hls_control(build, schedule, usual_hls_shell(layer), usual_hls_depth(layer));
  return layer->kind == OP_MATMUL ? control_behind_loader(build->arena, loop, loader_size(layer)) : loop;
}

typedef struct {
  WeightFolding folding;
  WordFormat weight_format;
  int steps, sums;
  int step, sum;      // Of the next step.
  int64_t first_beat; // Of the current vector.
  int64_t *weights;   // The lanes of one weight word.
  uint64_t *accumulators;
  // Most units multiply 16-bit numbers, which are unpacked only once and summed in vectors:
  int16_t *short_weights; // [sums, steps, PE, pitch], in a VVAU [sums, steps, SIMD, PE]; or NULL.
  int16_t *short_inputs;  // [steps, pitch] of the current vector.
  int pitch;              // SIMD, and in an MVAU zeros to fill a vector.
} State;

enum { VECTOR_SHORTS = 8 };

static bool shorts_suffice(const Layer *layer) {
  const DataType input = layer->product.input, weight = layer->product.weights->type;
  return !layer->product.xnor && storage_of(input) <= STORE_I16 && storage_of(weight) <= STORE_I16 &&
         input.bits + weight.bits + ceil_log2(hardware_of(layer)->simd) < 32;
}

static void prepare_shorts(Arena *arena, const Datapath *datapath, State *state) {
  const WeightFolding folding = state->folding;
  const int64_t pes = folding.pe, simd = folding.simd, words = (int64_t)state->sums * state->steps;
  const int64_t pitch = folding.depthwise || simd <= 2 ? simd : round_up(simd, VECTOR_SHORTS);
  state->pitch = (int)pitch;
  state->short_inputs = NEW_ARRAY(arena, int16_t, state->steps * pitch);
  int16_t *shorts = state->short_weights = NEW_ARRAY(arena, int16_t, words * pes * pitch);
  for (int64_t word = 0; word < words; word++, shorts += pes * pitch) {
    word_unpack(state->weight_format, datapath->weights + (size_t)word * word_bytes(state->weight_format),
                state->weights);
    for (int64_t pe = 0; pe < pes; pe++)
      for (int64_t lane = 0; lane < simd; lane++)
        shorts[folding.depthwise ? lane * pes + pe : pe * pitch + lane] =
            (int16_t)state->weights[pe * simd + (folding.reversed ? simd - 1 - lane : lane)];
  }
}

static void prepare(Arena *arena, Datapath *datapath) {
  const Layer *layer = datapath->layer;
  State *state = datapath->state = NEW(arena, State);
  state->folding = unit_weight_folding(layer);
  state->weight_format = finn_weight_format(&layer->product, state->folding);
  state->steps = steps_per_sum(layer);
  state->sums = sums_per_pe(layer);
  state->weights = NEW_ARRAY(arena, int64_t, state->weight_format.lanes);
  state->accumulators = NEW_ARRAY(arena, uint64_t, state->folding.pe);
  if (datapath->weights_fixed && shorts_suffice(layer))
    prepare_shorts(arena, datapath, state);
  APPEND(arena, datapath->probes, (Probe){"sf", uint_type(32), &state->step});
  APPEND(arena, datapath->probes, (Probe){"nf", uint_type(32), &state->sum});
  for (int pe = 0; pe < state->folding.pe; pe++)
    APPEND(
        arena, datapath->probes,
        (Probe){arena_printf(arena, "acc%d", pe), layer->product.finish.accumulator, &state->accumulators[pe]});
}

static const uint8_t *next_weight_word(Datapath *datapath, const State *state) {
  if (datapath->weights)
    return datapath->weights +
           ((size_t)state->sum * (size_t)state->steps + (size_t)state->step) * word_bytes(state->weight_format);
  WordQueue *stream = &datapath->inputs[1];
  return word_queue_at(stream, stream->oldest++);
}

// They come row by row, PE to a word, and a matrix serves a line of vectors.
static void gather_weights(const Datapath *datapath, State *state) {
  const int64_t simd = state->folding.simd,
                matrix = datapath->beat / state->sums / datapath->layer->product.window.output.w;
  for (int64_t lane = 0; lane < simd; lane++) {
    const int64_t row = (matrix * state->steps + state->step) * simd + lane;
    word_unpack(datapath->inputs[1].format, datapath_word(datapath, 1, row * state->sums + state->sum),
                datapath->lanes);
    for (int64_t pe = 0; pe < state->folding.pe; pe++)
      state->weights[pe * simd + lane] = datapath->lanes[pe];
  }
}

static inline void accumulate_as(State *state, const int64_t *inputs, bool depthwise, bool xnor) {
  const ptrdiff_t pes = state->folding.pe, simd = state->folding.simd,
                  weight_stride = depthwise && state->folding.reversed ? -1 : 1;
  const int64_t *weight = state->weights + (weight_stride < 0 ? simd - 1 : 0);
  uint64_t *restrict accumulators = state->accumulators;
  const uint64_t keep = state->step ? UINT64_MAX : 0;
  for (ptrdiff_t pe = 0; pe < pes; pe++, weight += simd) {
    uint64_t sum = accumulators[pe] & keep;
    for (ptrdiff_t lane = 0; lane < simd; lane++) {
      const int64_t x = depthwise ? inputs[lane * pes + pe] : inputs[lane], w = weight[lane * weight_stride];
      sum += xnor ? (x > 0) == (w > 0) : (uint64_t)x * (uint64_t)w;
    }
    accumulators[pe] = sum;
  }
}

static void accumulate(const Layer *layer, State *state, const int64_t *inputs) {
  if (layer->product.xnor)
    accumulate_as(state, inputs, is_vvau(layer), true);
  else if (is_vvau(layer))
    accumulate_as(state, inputs, true, false);
  else
    accumulate_as(state, inputs, false, false);
}

static inline void add_products(uint64_t *restrict accumulators, uint64_t keep, ptrdiff_t pes,
                                const int16_t *inputs, const int16_t *weights, ptrdiff_t lanes) {
  for (ptrdiff_t pe = 0; pe < pes; pe++, weights += lanes) {
    int32_t sum = 0;
#pragma GCC unroll 1 // Unrolled first, it would not be vectorised.
    for (ptrdiff_t lane = 0; lane < lanes; lane++)
      sum += inputs[lane] * weights[lane];
    accumulators[pe] = (accumulators[pe] & keep) + (uint64_t)sum;
  }
}

static void accumulate_shorts(Datapath *datapath, const State *state) {
  const ptrdiff_t pes = state->folding.pe, pitch = state->pitch;
  const int16_t *weights =
      state->short_weights + ((ptrdiff_t)state->sum * state->steps + state->step) * pes * pitch;
  uint64_t *restrict accumulators = state->accumulators;
  uint64_t keep = state->step ? UINT64_MAX : 0;
  if (state->folding.depthwise) {
    const int64_t *inputs = datapath_operands(datapath, 0, state->first_beat + state->step);
    for (ptrdiff_t lane = 0; lane < pitch; lane++, keep = UINT64_MAX)
      for (ptrdiff_t pe = 0; pe < pes; pe++)
        accumulators[pe] = (accumulators[pe] & keep) + (uint64_t)(*inputs++ * *weights++);
    return;
  }
  int16_t *inputs = state->short_inputs + state->step * pitch;
  if (state->sum == 0) {
    const int64_t *operands = datapath_operands(datapath, 0, state->first_beat + state->step);
    for (int lane = 0; lane < state->folding.simd; lane++)
      inputs[lane] = (int16_t)operands[lane];
  }
  switch (pitch) { // With a constant, the compiler leaves no inner loop.
  case 1: add_products(accumulators, keep, pes, inputs, weights, 1); break;
  case 2: add_products(accumulators, keep, pes, inputs, weights, 2); break;
  case VECTOR_SHORTS: add_products(accumulators, keep, pes, inputs, weights, VECTOR_SHORTS); break;
  case 2 * VECTOR_SHORTS: add_products(accumulators, keep, pes, inputs, weights, 2 * VECTOR_SHORTS); break;
  default: add_products(accumulators, keep, pes, inputs, weights, pitch & -VECTOR_SHORTS);
  }
}

static void finish_sums(Datapath *datapath, const State *state) {
  const Product *product = &datapath->layer->product;
  for (int pe = 0; pe < state->folding.pe; pe++) {
    const int64_t sum = datatype_decode(product->finish.accumulator, state->accumulators[pe]);
    const int64_t channel = (int64_t)state->sum * state->folding.pe + pe;
    datapath->wrapped |= sum != (int64_t)state->accumulators[pe];
    datapath->lanes[pe] = product->finish.kind == FINISH_THRESHOLDS
                              ? thresholds_apply(&product->finish.thresholds, channel, sum, product->output)
                              : sum;
  }
}

static void step(Datapath *datapath) {
  State *state = datapath->state;
  if (state->short_weights) {
    accumulate_shorts(datapath, state);
  } else {
    if (datapath->layer->kind == OP_MATMUL)
      gather_weights(datapath, state);
    else
      word_unpack(state->weight_format, next_weight_word(datapath, state), state->weights);
    accumulate(datapath->layer, state, datapath_operands(datapath, 0, state->first_beat + state->step));
  }
  if (++state->step < state->steps)
    return;
  finish_sums(datapath, state);
  state->step = 0;
  state->sum = (state->sum + 1) % state->sums;
  if (is_vvau(datapath->layer) || state->sum == 0) {
    datapath_forget(datapath, 0, state->first_beat + state->steps);
    state->first_beat = (state->first_beat + state->steps) % datapath->inputs[0].beats;
  }
  datapath_give_lanes(datapath);
}

static bool is_on_integers(const Product *product) {
  return !product->transposed && !product->input_zero_point &&
         (product->finish.kind == FINISH_NONE || product->finish.kind == FINISH_THRESHOLDS);
}

static bool suits_mvau(const Layer *layer) { return is_on_integers(&layer->product) && is_mvau(layer); }

static bool suits_vvau(const Layer *layer) {
  const Product *product = &layer->product;
  return is_on_integers(product) && is_vvau(layer) && product->groups == product->channels &&
         product->groups == product->filters;
}

#define PRODUCT                                                                                                \
  .folds = product_folds, .faults = product_faults, .finn_estimate = product_finn_estimate,                    \
  .memory = weight_memory, .prepare = prepare, .step = step
#define PRODUCT_KEYS "PE mem_mode runtime_writeable_weights resType ram_style"
#define MVAU_KEYS PRODUCT_KEYS " SIMD ram_style_thresholds pumpedMemory@dev"
#define MVAU "MVAU", OP_CONV, .suits = suits_mvau, PRODUCT
#define VVAU                                                                                                   \
  "VVAU", OP_CONV, .suits = suits_vvau, .settings = PRODUCT_KEYS " SIMD@0.10 SIMD@dev", .accepts = "SIMD",     \
                   PRODUCT

const UnitType mvau_rtl_unit = {MVAU,
                                .styles = ONLY(STYLE_RTL),
                                .settings = MVAU_KEYS " pumpedCompute@dev",
                                .control = rtl_product_control,
                                .estimate = rtl_product_estimate,
                                .calibrated = true};
const UnitType mvau_hls_unit = {MVAU, .settings = MVAU_KEYS, .control = loop_control,
                                .estimate = hls_product_estimate, .calibrated = true};
const UnitType vvau_rtl_unit = {VVAU, .styles = ONLY(STYLE_RTL), .control = rtl_product_control,
                                .estimate = rtl_product_estimate};
const UnitType vvau_hls_unit = {VVAU, .control = loop_control, .estimate = hls_product_estimate,
                                .calibrated = true};

#define DYNAMIC_MVAU                                                                                           \
  "MVAU", OP_MATMUL, .suits = suits_mvau, .only_by_name = true, .second_input_lanes = weight_lanes, PRODUCT
const UnitType dynamic_mvau_rtl_unit = {DYNAMIC_MVAU, .styles = ONLY(STYLE_RTL),
                                        .settings = MVAU_KEYS " pumpedCompute@dev",
                                        .control = rtl_product_control, .estimate = rtl_product_estimate};
const UnitType dynamic_mvau_hls_unit = {DYNAMIC_MVAU, .settings = MVAU_KEYS, .control = loop_control,
                                        .estimate = hls_product_estimate};
