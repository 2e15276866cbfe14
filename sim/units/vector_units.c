// Softmax and layer norm, whose every result depends on a whole vector. Each is two stages in a row, which keep
// a vector until a statistic of all its values is known, and then let its beats start.
#include "net/operation.h"
#include "units/delay.h"
#include "units/fabric.h"
#include "units/unit_type.h"

// FINN has no estimate for the HLS units.
static Folds folds(const Layer *layer) {
  const int simd = hardware_of(layer)->simd;
  const int64_t beats = simd_folds(layer),
                cycles = (layer_pixels(layer) + 2) * beats + 4 * (int64_t)ceil_log2(simd) + 36;
  return (Folds){simd, simd, .expected_cycles = hardware_of(layer)->style == STYLE_RTL ? cycles : 0};
}

typedef struct {
  int32_t capacity;  // Beats that it has taken but not started.
  int32_t statistic; // Edges from taking a vector's last beat until its first may start. At most 64.
  int32_t latency;   // From a beat's start until it may leave.
  int32_t credits;   // Beats that have started but not left.
  bool pauses;       // For one edge after each vector.
} VectorStage;

typedef struct {
  int32_t beats; // Of a vector.
  VectorStage stages[2];
  // If the second statistic goes on through a root, the edges that this takes. A root that shares multipliers
  // between its steps cannot start on an edge n + 1 after an earlier one, for each bit n of `root_clashes`.
  int32_t root_edges;
  uint32_t root_clashes;
} VectorStages;

enum { HELD, TAKEN, STARTED, STAGE_COUNTERS };

typedef struct {
  Delay statistics; // Those that wait are of vectors whose beats may start, or whose root may.
  Delay results;
  bool full, pausing;
} Stage;

typedef struct {
  Stage stages[2];
  Delay roots;
  uint32_t root_starts; // Bit n: one started n + 1 edges ago.
} Registers;

static void drive(Unit *unit) {
  const Registers *r = unit->registers;
  unit->in[0]->ready = !r->stages[0].full;
  unit->out[0]->valid = r->stages[1].results.waiting;
}

static bool start_root(const VectorStages *config, Registers *r, bool ends_vector) {
  const bool starts = r->stages[1].statistics.waiting && !(r->root_starts & config->root_clashes);
  r->root_starts = config->root_clashes ? (r->root_starts << 1 | starts) & UINT8_MAX : 0;
  delay_clock(&r->roots, config->root_edges, starts, ends_vector);
  return starts;
}

// Returns whether a beat starts.
static bool clock_stage(Unit *unit, int index, bool takes, bool leaves) {
  const VectorStages *config = unit->config;
  const VectorStage *size = &config->stages[index];
  Registers *r = unit->registers;
  Stage *stage = &r->stages[index];
  Counter *counters = &unit->counters[index ? STAGE_COUNTERS : 0];
  const bool rooted = index && config->root_edges;
  const bool starts = (rooted ? r->roots : stage->statistics).waiting &&
                      stage->results.inside < size->credits && !stage->pausing;
  const bool ends_vector = starts && counter_wraps(&counters[STARTED], config->beats);
  delay_clock(&stage->statistics, size->statistic, takes && counter_wraps(&counters[TAKEN], config->beats),
              rooted ? start_root(config, r, ends_vector) : ends_vector);
  delay_clock(&stage->results, size->latency, starts, leaves);
  stage->pausing = ends_vector && size->pauses;
  counters[HELD].value += takes - starts;
  stage->full = counter_exceeds(&counters[HELD], size->capacity - 1);
  return starts;
}

static Activity clock(Unit *unit) {
  const Registers *r = unit->registers;
  const bool passes = r->stages[0].results.waiting && !r->stages[1].full;
  const bool first_steps = clock_stage(unit, 0, unit->in[0]->fires, passes),
             second_steps = clock_stage(unit, 1, passes, unit->out[0]->fires);
  drive(unit);
  return unit_activity(unit, first_steps || passes || second_steps);
}

static Control stages_control(Arena *arena, VectorStages stages) {
  return (Control){.config = arena_copy(arena, &stages, sizeof stages),
                   .register_bytes = sizeof(Registers),
                   .counters = 2 * STAGE_COUNTERS,
                   .holds_ready = true,
                   .reset = drive,
                   .clock = clock};
}

static Control rtl_norm_control(Build *build) {
  enum { MOST_TREE_EDGES = 48, ROOT_EDGES = 14 };
  const int beats = simd_folds(build->layer), tree = 2 * ceil_log2(hardware_of(build->layer)->simd);
  if (tree > MOST_TREE_EDGES)
    fail("its SIMD is past the limit of %d; lower it", 1 << MOST_TREE_EDGES / 2);
  const bool shares = beats >= 2 && beats <= 8;
  build->exact = true;
  return stages_control(
      build->arena, (VectorStages){beats,
                                   {{beats + tree + 8, tree + 6, .latency = 4, .credits = 7},
                                    {beats + tree + 25, tree + (shares ? 9 : 7), .latency = 5, .credits = 7}},
                                   ROOT_EDGES,
                                   .root_clashes = !shares ? 0 : 1U << 7 | (beats > 2) << 3});
}

// The queues are those of the source. The edges that its float operators take are assumed.
static Control hls_norm_control(Build *build) {
  const int beats = simd_folds(build->layer);
  return stages_control(build->arena,
                        (VectorStages){beats, .stages = {{beats + 30, 20, .latency = 6, .credits = 8},
                                                         {beats + 90, 50, .latency = 6, .credits = 8}}});
}

// The maximum, and then the sum of the exponentials, which takes an iteration more than the vector has beats.
static Control softmax_control(Build *build) {
  const int beats = simd_folds(build->layer);
  return stages_control(build->arena,
                        (VectorStages){beats, .stages = {{beats + 6, 4, 14, 16, .pauses = true},
                                                         {beats + 6, 4, .latency = 14, .credits = 16}}});
}

static void rtl_norm_arithmetic(Arena *arena, Layer *layer, const char *fpga_part) {
  (void)arena, (void)fpga_part;
  layer->norm.lanes = hardware_of(layer)->simd;
}

// The HLS code ignores the attribute, and adds this much to the variance times the squared number of channels.
static void hls_norm_arithmetic(Arena *arena, Layer *layer, const char *fpga_part) {
  (void)arena, (void)fpga_part;
  if (hardware_of(layer)->style == STYLE_HLS)
    layer->norm.epsilon = 1e-5 / layer->channels / layer->channels;
}

static void rtl_norm_faults(const Build *build) {
  require_versal_floats(build, datatype_equal(layer_input(build->layer)->type, float_type()));
}

// The operation, on one vector of floats.
typedef struct {
  Layer layer;
  Tensor vector, *port;
  Call call;
  float *values;
} State;

static void prepare(Arena *arena, Datapath *datapath) {
  State *state = datapath->state = NEW(arena, State);
  const int channels = datapath->layer->channels;
  state->vector = (Tensor){.name = "", .shape = {1, {channels}}, .type = float_type()};
  state->port = &state->vector;
  state->layer = *datapath->layer;
  state->layer.inputs = state->layer.outputs = (Tensors){&state->port, 1, 1};
  layer_see_vectors(&state->layer, channels);
  state->values = values_new(arena, float_type(), channels);
  state->call = (Call){&state->layer,
                       {state->values},
                       {state->values},
                       arena_alloc(arena, 1, layer_scratch_bytes(&state->layer)),
                       &datapath->wrapped};
}

static void produce(Datapath *datapath) {
  const State *state = datapath->state;
  const int64_t lanes = datapath->results.format.lanes, channel = datapath_channel(datapath);
  if (channel == 0) {
    for (int64_t first = 0; first < state->layer.channels; first += lanes) {
      const int64_t *operands = datapath_operands(datapath, 0, datapath->beat + first / lanes);
      for (int64_t lane = 0; lane < lanes; lane++)
        state->values[first + lane] = lane_number(datapath->inputs[0].format.type, operands[lane]);
    }
    operation_of(state->layer.kind)->values(&state->call);
  }
  for (int64_t lane = 0; lane < lanes; lane++)
    datapath->lanes[lane] = float_lane(float_type(), state->values[channel + lane]);
  datapath_give_and_forget(datapath);
}

// Each lane is a chain of about five operators, and the vector waits while each of two reductions goes over it.
static void estimate(Bill *bill, const Layer *layer) {
  const int64_t lanes = unit_input_lanes(layer, 0), operators = 5 * lanes;
  bill_hls_loop(bill, layer);
  bill_luts(bill, FLOAT_LUTS, operators);
  bill->of[RESOURCE_DSP] += (double)(operators * FLOAT_DSPS);
  bill_rams(bill, 2, (Memory){32 * lanes, ceil_div(layer->channels, lanes)}, RAM_AUTO);
}

#define BY_VECTORS                                                                                             \
  .only_by_name = true, .takes_any_type = true, .settings = "SIMD", .folds = folds, .estimate = estimate,      \
  .prepare = prepare, .produce = produce

const UnitType layer_norm_rtl_unit = {"LayerNorm",
                                      OP_LAYER_NORM,
                                      BY_VECTORS,
                                      .styles = ONLY(STYLE_RTL),
                                      .control = rtl_norm_control,
                                      .set_arithmetic = rtl_norm_arithmetic,
                                      .faults = rtl_norm_faults};
const UnitType layer_norm_hls_unit = {"LayerNorm", OP_LAYER_NORM, BY_VECTORS, .control = hls_norm_control,
                                      .set_arithmetic = hls_norm_arithmetic};
const UnitType softmax_unit = {"HWSoftmax", OP_SOFTMAX, BY_VECTORS, .control = softmax_control};
