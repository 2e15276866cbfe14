#include "units/vector_stages.h"

#include "units/delay.h"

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

Control vector_stages_control(Arena *arena, VectorStages stages) {
  return (Control){.config = arena_copy(arena, &stages, sizeof stages),
                   .register_bytes = sizeof(Registers),
                   .counters = 2 * STAGE_COUNTERS,
                   .holds_ready = true,
                   .reset = drive,
                   .clock = clock};
}
