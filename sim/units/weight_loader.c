#include "units/weight_loader.h"

void loader_clock(Loader *loader, const LoaderSize *size, Counter *counters, bool takes, bool advances) {
  const int complete = loader->complete;
  if (advances) {
    const bool reads = complete || counter_exceeds(&counters[LOADER_LEAD], 0);
    loader->stages = (uint8_t)((loader->stages << 1 | reads) & 7);
    counters[LOADER_LEAD].value -= reads && !complete;
    loader->complete -= reads && counter_wraps(&counters[LOADER_WORD], size->words) &&
                        counter_wraps(&counters[LOADER_VECTOR], size->vectors);
  }
  loader->waiting &= complete > 1;
  if (!takes || !counter_wraps(&counters[LOADER_BEAT], size->group_beats))
    return;
  counters[LOADER_LEAD].value++;
  if (counter_wraps(&counters[LOADER_GROUP], size->groups)) {
    counter_set(&counters[LOADER_LEAD], 0);
    loader->complete++;
    loader->waiting = complete > 0;
  }
}

typedef struct {
  Control inner;
  LoaderSize size;
} Config;

// They lie behind those of the inner control.
typedef struct {
  Loader loader;
  bool wanted; // The inner control is ready for a word.
} Registers;

// Resets or clocks the inner control, with a wire from the loader in place of the second input.
static Activity run(Unit *unit, bool resets) {
  const Config *config = unit->config;
  Registers *r = (Registers *)((char *)unit->registers + config->inner.register_bytes);
  const bool valid = loader_has_word(&r->loader), ready = r->wanted;
  Wire words = {valid, ready, valid && ready, valid && !ready, ready && !valid};
  Unit inner = *unit;
  inner.config = config->inner.config;
  inner.in = (Wire *[]){unit->in[0], &words};
  Activity activity = BUSY;
  if (resets) {
    config->inner.reset(&inner);
  } else {
    activity = config->inner.clock(&inner);
    loader_clock(&r->loader, &config->size, unit->counters + config->inner.counters, unit->in[1]->fires, ready);
    unit->stepped = inner.stepped;
  }
  r->wanted = words.ready;
  unit->in[1]->ready = !r->loader.waiting;
  return activity;
}

static void reset(Unit *unit) { run(unit, true); }
static Activity clock(Unit *unit) { return run(unit, false); }

Control control_behind_loader(Arena *arena, Control inner, LoaderSize size) {
  const Config config = {inner, size};
  Control control = inner;
  control.config = arena_copy(arena, &config, sizeof config);
  control.register_bytes += sizeof(Registers);
  control.counters += LOADER_COUNTERS;
  control.reset = reset;
  control.clock = clock;
  return control;
}
