#include "units/dsp_pipeline.h"

#include "units/input_store.h"

enum { STEP = STORE_COUNTERS, LOADER };

static const Hazard overflow = {HAZARD_MET, false, "queue-overflow",
                                "its output stalls while sums end on nearly every edge, so that its queue of "
                                "results overflows and FINN's RTL gives wrong values or hangs",
                                NULL};

typedef struct {
  DspPipeline pipeline;
  StoreSize store;
} Config;

typedef struct {
  uint64_t finishing; // Bit n: stage n + 1 holds the last step of a sum.
  uint8_t queued, weights, warming;
  bool offering, locked;
  InputStore store;
  Loader loader;
} Registers;

static bool can_step(const DspPipeline *pipeline, const Registers *r) {
  if (pipeline->loader.vectors)
    return !r->locked && loader_has_word(&r->loader);
  return !r->locked && r->warming == 0 && (!pipeline->array.weight_port || r->weights > 0);
}

static void drive(Unit *unit, const DspPipeline *pipeline, const Registers *r) {
  unit->in[0]->ready = pipeline->array.replays > 1 ? !r->store.full : can_step(pipeline, r);
  if (unit->inputs > 1)
    unit->in[1]->ready = pipeline->loader.vectors ? !r->loader.waiting : r->weights < BUS_WEIGHT_WORDS;
  unit->out[0]->valid = r->offering;
}

static void reset(Unit *unit) {
  const Config *config = unit->config;
  Registers *r = unit->registers;
  r->warming = (uint8_t)config->pipeline.first_cycle;
  drive(unit, &config->pipeline, r);
}

static void clock_queue(Unit *unit, const DspPipeline *pipeline, Registers *r, bool pushes) {
  const bool refused = unit->out[0]->refused, pops = r->queued && !refused;
  unit->tallies[ACTIVITIES] += pushes && !pops && r->queued >= pipeline->room;
  r->locked = r->queued && (r->locked || refused);
  r->offering = pops || refused;
  r->queued += pushes - pops;
}

static Activity clock(Unit *unit) {
  const Config *config = unit->config;
  const DspPipeline *pipeline = &config->pipeline;
  const DspArray *array = &pipeline->array;
  Registers *r = unit->registers;
  const bool takes = unit->in[0]->fires, replays = array->replays > 1;
  const bool steps = replays ? r->store.fetched && can_step(pipeline, r) : takes;
  if (pipeline->loader.vectors)
    loader_clock(&r->loader, &pipeline->loader, unit->counters + LOADER, unit->in[1]->fires,
                 !r->locked && (replays ? r->store.fetched : takes || unit->in[0]->refused));
  else if (array->weight_port)
    r->weights += unit->in[1]->fires - steps;
  if (replays)
    store_clock(&r->store, &config->store, unit->counters, takes, steps);
  const uint64_t last_stage = (uint64_t)1 << (array->stages - 1);
  clock_queue(unit, pipeline, r, r->finishing & last_stage);
  r->finishing =
      (r->finishing & ~last_stage) << 1 | (steps && counter_wraps(&unit->counters[STEP], array->steps));
  r->warming -= r->warming > 0;
  drive(unit, pipeline, r);
  return unit_activity(unit, steps);
}

Control dsp_pipeline_control(Arena *arena, DspPipeline pipeline) {
  const DspArray *array = &pipeline.array;
  const Config config = {pipeline, store_size(array->steps, array->replays)};
  return (Control){.config = arena_copy(arena, &config, sizeof config),
                   .register_bytes = sizeof(Registers),
                   .counters = LOADER + (pipeline.loader.vectors ? LOADER_COUNTERS : 0),
                   .extra_tallies = 1,
                   .hazards = &overflow,
                   // Once the lock is set, no more can come than the stages hold and two.
                   .hazard_count = ceil_div(array->stages + 1, array->steps) + 1 > pipeline.room,
                   .reset = reset,
                   .clock = clock,
                   .holds_ready = array->replays > 1,
                   .sees_offers = array->replays == 1 && pipeline.loader.vectors};
}
