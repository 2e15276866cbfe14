#include "units/dsp_array.h"

#include "base/numbers.h"

enum { QUEUE_RESULTS = 2, BUS_WEIGHT_WORDS = 2 };
enum {
  FETCH,
  REPLAY,
  USED,      // Slots of the store.
  UNFETCHED, // Of those, the beats that have not had their first pass.
  STEP,
  SUM, // Of the frame, on a DSP48 that stalls.
  LOADER = SUM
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

static const Hazard overflow = {HAZARD_MET, false, "queue-overflow",
                                "its output stalls while sums end on nearly every edge, so that its queue of "
                                "results overflows and FINN's RTL gives wrong values or hangs",
                                NULL};

typedef struct {
  uint64_t finishing; // Bit n: stage n + 1 holds the last step of a sum.
  uint8_t results, weights, warming;
  bool offering, locked;
  Loader loader;
  bool replaying;   // Past the first pass over the vector in the store.
  bool fetched;     // The store's fetch register is full.
  bool full;        // The store has no free slot.
  bool exposed;     // The first stage of a DSP48 holds products.
  bool ended_frame; // They are the last of a frame.
} Registers;

static inline bool can_step(const DspArray *array, const Registers *r, bool loads) {
  return !r->locked &&
         (loads ? loader_has_word(&r->loader) : r->warming == 0 && (!array->weight_port || r->weights > 0));
}

static inline void drive(Unit *unit, const DspArray *array, const Registers *r, bool loads) {
  unit->in[0]->ready = array->replays > 1 ? !r->full : can_step(array, r, loads);
  if (loads || array->weight_port)
    unit->in[1]->ready = loads ? !r->loader.waiting : r->weights < BUS_WEIGHT_WORDS;
  unit->out[0]->valid = r->offering;
}

static void reset(Unit *unit) {
  const DspArray *array = unit->config;
  Registers *r = unit->registers;
  r->warming = (uint8_t)array->first_cycle;
  drive(unit, array, r, array->loader.vectors);
}

// Loads the fetch register with the next beat in replay order, if the store has it.
static inline void fetch(const DspArray *array, Registers *r, Counter *counters) {
  r->fetched = r->replaying || counter_exceeds(&counters[UNFETCHED], 0);
  if (!r->fetched)
    return;
  counters[UNFETCHED].value -= !r->replaying;
  counters[USED].value -= counter_at_last(&counters[REPLAY], array->replays);
  if (counter_wraps(&counters[FETCH], array->steps))
    r->replaying = !counter_wraps(&counters[REPLAY], array->replays);
}

// The store replays a vector once for each group of PE rows. A step uses up its fetch register.
static inline void clock_store(const DspArray *array, Registers *r, Counter *counters, bool takes, bool steps) {
  if (steps || !r->fetched)
    fetch(array, r, counters);
  counters[USED].value += takes;
  counters[UNFETCHED].value += takes;
  r->full = counter_exceeds(&counters[USED], array->slots - 1);
}

// Returns whether a result leaves the last stage.
static inline bool advance_stages(Unit *unit, const DspArray *array, Registers *r, bool steps) {
  const uint64_t last = r->finishing & (uint64_t)1 << (array->stages - 1);
  r->finishing = (r->finishing ^ last) << 1 | (steps && counter_wraps(&unit->counters[STEP], array->steps));
  return last;
}

static void count_hazards(Unit *unit, const DspArray *array, Registers *r, bool steps) {
  const bool waiting = array->replays > 1 ? r->fetched : unit->in[0]->refused;
  if (r->warming && waiting && array->steps == 1 && array->replays == 1)
    unit->tallies[ACTIVITIES + SPURIOUS_RESULTS]++;
  unit->tallies[ACTIVITIES + LOST_AT_FRAME_END] += r->ended_frame && r->locked;
  r->ended_frame = false;
  if (!r->locked) {
    r->exposed = steps && array->dsp48;
  } else if (r->exposed && !waiting) {
    unit->tallies[ACTIVITIES + LOST_PRODUCTS]++;
    r->exposed = false;
  }
}

static inline void clock_stalling_stages(Unit *unit, const DspArray *array, Registers *r, bool steps) {
  count_hazards(unit, array, r, steps);
  if (!r->locked) {
    r->results += advance_stages(unit, array, r, steps);
    r->ended_frame = r->finishing & 1 && array->dsp48 && counter_wraps(&unit->counters[SUM], array->sums);
  }
  r->results -= unit->out[0]->fires;
  r->offering = r->results > 0;
  r->locked = r->results == QUEUE_RESULTS;
}

static inline void clock_locking_stages(Unit *unit, const DspArray *array, Registers *r, bool steps) {
  const bool pushes = advance_stages(unit, array, r, steps), refused = unit->out[0]->refused,
             pops = r->results && !refused;
  unit->tallies[ACTIVITIES] += pushes && !pops && r->results >= array->room;
  r->locked = r->results && (r->locked || refused);
  r->offering = pops || refused;
  r->results += pushes - pops;
}

static inline __attribute__((always_inline)) Activity clock_as(Unit *unit, bool locks, bool loads) {
  const DspArray *array = unit->config;
  Registers *r = unit->registers;
  const bool takes = unit->in[0]->fires, replays = array->replays > 1;
  const bool steps = replays ? r->fetched && can_step(array, r, loads) : takes;
  if (loads)
    loader_clock(&r->loader, &array->loader, unit->counters + LOADER, unit->in[1]->fires,
                 !r->locked && (replays ? r->fetched : takes || unit->in[0]->refused));
  else if (array->weight_port)
    r->weights += unit->in[1]->fires - steps;
  (locks ? clock_locking_stages : clock_stalling_stages)(unit, array, r, steps);
  if (replays)
    clock_store(array, r, unit->counters, takes, steps);
  r->warming -= r->warming > 0;
  drive(unit, array, r, loads);
  return unit_activity(unit, steps);
}

static Activity clock_stalling(Unit *unit) { return clock_as(unit, false, false); }
static Activity clock_locking(Unit *unit) { return clock_as(unit, true, false); }
static Activity clock_loading(Unit *unit) { return clock_as(unit, true, true); }

Control stalling_array_control(Arena *arena, DspArray array) {
  return (Control){.config = arena_copy(arena, &array, sizeof array),
                   .register_bytes = sizeof(Registers),
                   .counters = SUM + 1,
                   .extra_tallies = HAZARDS,
                   .hazards = hazards,
                   .hazard_count = array.dsp48 ? HAZARDS : LOST_PRODUCTS,
                   .reset = reset,
                   .clock = clock_stalling,
                   .holds_ready = array.replays > 1,
                   .sees_offers = array.replays == 1 && (array.dsp48 || array.steps == 1)};
}

Control locking_array_control(Arena *arena, DspArray array) {
  return (Control){.config = arena_copy(arena, &array, sizeof array),
                   .register_bytes = sizeof(Registers),
                   .counters = LOADER + (array.loader.vectors ? LOADER_COUNTERS : 0),
                   .extra_tallies = 1,
                   .hazards = &overflow,
                   // Once the lock is set, no more can come than the stages hold and two.
                   .hazard_count = ceil_div(array.stages + 1, array.steps) + 1 > array.room,
                   .reset = reset,
                   .clock = array.loader.vectors ? clock_loading : clock_locking,
                   .holds_ready = array.replays > 1,
                   .sees_offers = array.replays == 1 && array.loader.vectors};
}
