#include "units/dsp_array.h"

#include "units/input_store.h"

enum { QUEUE_RESULTS = 2, WEIGHTS_FROM_CYCLE = 2 };
enum {
  STEP = STORE_COUNTERS,
  SUM, // Of the frame, on a DSP48.
  COUNTERS
};

enum { SPURIOUS_RESULTS, LOST_PRODUCTS, LOST_AT_FRAME_END, HAZARDS };

static const Hazard hazards[HAZARDS] = {
    {HAZARD_OF_BENCH, false, "spurious-beat",
     "it has one step per sum and is offered input in the first two cycles after reset, for which FINN's RTL "
     "gives a spurious beat",
     "keep the input idle until then"},
    // The DSP48's first stage is cleared whenever no input waits, even while the pipeline stands still.
    {HAZARD_MET, true, "lost-products",
     "it stands blocked with no input waiting, and FINN 0.10's RTL on DSP48 parts then loses products", NULL},
    {HAZARD_LATENT, true, "lost-products",
     "it is blocked right after a frame's last step, and FINN 0.10's RTL on DSP48 parts then loses products "
     "unless another frame follows at once",
     NULL}};

typedef struct {
  DspArray array;
  StoreSize store; // Only a replaying unit has one.
} Config;

typedef struct {
  uint64_t finishing; // Bit n: stage n + 1 holds the last step of a sum.
  uint8_t results, weights, warming;
  InputStore store;
  bool exposed;     // The first stage of a DSP48 holds products.
  bool ended_frame; // They are the last of a frame.

} Registers;

static bool can_step(const DspArray *array, const Registers *r) {
  return r->results < QUEUE_RESULTS && r->warming == 0 && (!array->weight_port || r->weights > 0);
}

static void drive(Unit *unit, const Config *config, const Registers *r) {
  const DspArray *array = &config->array;
  unit->in[0]->ready = array->replays > 1 ? !r->store.full : can_step(array, r);
  if (array->weight_port)
    unit->in[1]->ready = r->weights < BUS_WEIGHT_WORDS;
  unit->out[0]->valid = r->results > 0;
}

static void reset(Unit *unit) {
  const Config *config = unit->config;
  Registers *r = unit->registers;
  r->warming = WEIGHTS_FROM_CYCLE;
  drive(unit, config, r);
}

static void count_hazards(Unit *unit, const DspArray *array, Registers *r, bool steps) {
  const bool waiting = array->replays > 1 ? r->store.fetched : unit->in[0]->refused;
  if (r->warming && waiting && array->steps == 1 && array->replays == 1)
    unit->tallies[ACTIVITIES + SPURIOUS_RESULTS]++;
  unit->tallies[ACTIVITIES + LOST_AT_FRAME_END] += r->ended_frame && r->results == QUEUE_RESULTS;
  r->ended_frame = false;
  if (r->results < QUEUE_RESULTS) {
    r->exposed = steps && array->dsp48;
  } else if (r->exposed && !waiting) {
    unit->tallies[ACTIVITIES + LOST_PRODUCTS]++;
    r->exposed = false;
  }
}

static Activity clock(Unit *unit) {
  const Config *config = unit->config;
  const DspArray *array = &config->array;
  Registers *r = unit->registers;
  const bool takes = unit->in[0]->fires;
  const bool steps = array->replays > 1 ? r->store.fetched && can_step(array, r) : takes;
  count_hazards(unit, array, r, steps);
  if (array->replays > 1)
    store_clock(&r->store, &config->store, unit->counters, takes, steps);
  if (r->results < QUEUE_RESULTS) {
    const uint64_t last_stage = (uint64_t)1 << (array->stages - 1);
    r->results += (r->finishing & last_stage) != 0;
    const bool ends_sum = steps && counter_wraps(&unit->counters[STEP], array->steps);
    r->finishing = (r->finishing & ~last_stage) << 1 | ends_sum;
    r->ended_frame = ends_sum && array->dsp48 && counter_wraps(&unit->counters[SUM], array->sums);
  }
  r->results -= unit->out[0]->fires;
  if (array->weight_port)
    r->weights += unit->in[1]->fires - steps;
  r->warming -= r->warming > 0;
  drive(unit, config, r);
  return unit_activity(unit, steps);
}

Control dsp_array_control(Arena *arena, DspArray array) {
  const Config config = {array, store_size(array.steps, array.replays)};
  return (Control){.config = arena_copy(arena, &config, sizeof config),
                   .register_bytes = sizeof(Registers),
                   .counters = COUNTERS,
                   .extra_tallies = HAZARDS,
                   .hazards = hazards,
                   .hazard_count = array.dsp48 ? HAZARDS : LOST_PRODUCTS,
                   .reset = reset,
                   .clock = clock,
                   .holds_ready = array.replays > 1,
                   .sees_offers = array.replays == 1 && (array.dsp48 || array.steps == 1)};
}
