// A table of the trials so far, which all threads share, and the identities that key it.
#include "sizing/study.h"
#include "units/queue.h"

#include <pthread.h>

enum { BUCKETS = 4096 };

typedef struct Entry {
  uint64_t key;
  struct Entry *next;
  pthread_mutex_t lock; // Held while it is worked out, so that no other thread does the same.
  bool known;
  Pace pace;
  uint64_t identity; // Of a lone unit.
} Entry;

struct Bench {
  Arena *arena;
  pthread_mutex_t lock;
  Entry *buckets[BUCKETS];
};

static uint64_t hash_with(uint64_t hash, uint64_t value) { return random_bits(&(Random){hash * 31 + value}); }

Bench *bench_new(Arena *arena) {
  Bench *bench = NEW(arena, Bench);
  bench->arena = arena_child(arena);
  pthread_mutex_init(&bench->lock, NULL);
  return bench;
}

static void unlock(void *lock) { pthread_mutex_unlock(lock); }

static void hold(Arena *arena, pthread_mutex_t *lock) {
  pthread_mutex_lock(lock);
  arena_defer(arena, unlock, lock);
}

// The entry is this thread's until its run is released.
static Entry *claim(const Study *study, uint64_t key) {
  Bench *bench = study->bench;
  Arena *table = arena_child(study->run);
  hold(table, &bench->lock);
  Entry **place = &bench->buckets[key % BUCKETS];
  while (*place && (*place)->key != key)
    place = &(*place)->next;
  if (!*place) {
    *place = NEW(bench->arena, Entry);
    (*place)->key = key;
    pthread_mutex_init(&(*place)->lock, NULL);
  }
  Entry *entry = *place;
  arena_release(table);
  hold(study->run, &entry->lock);
  return entry;
}

// A control's constants are its own affair, so a unit is known by how it behaves alone. Should two that differ
// ever pass for one, the run of the whole design still has the last word.
static uint64_t identity_of(const Timing *alone) {
  const Design *design = alone->design;
  const Control *control = &design->nodes.items[0].control;
  const Queue *queue = queue_of(control);
  const int64_t facts[] = {(intptr_t)control->clock, (int64_t)control->register_bytes,
                           control->hazard_count,    queue ? queue->capacity : 0,
                           alone->first_output,      alone->frame_ends[0],
                           alone->frame_ends[1],     alone->taken[0].count ? alone->taken[0].items[0] : 0};
  uint64_t identity = 0;
  for (int i = 0; i < COUNT_OF(facts); i++)
    identity = hash_with(identity, (uint64_t)facts[i]);
  for (int stream = 0; stream < design->streams.count; stream++)
    identity = hash_with(identity, (uint64_t)design->streams.items[stream].beats);
  return identity;
}

// Units that are alike in the first scenario, and get the same depth, are timed once.
void study_add_scenario(Study *study, const int *pipeline_depths) {
  const Design *design = pipeline_depths
                             ? design_with_pipeline_depths(study->arena, study->design, pipeline_depths)
                             : study->design;
  Scenario scenario = {design, NEW_ARRAY(study->arena, uint64_t, design->layer_nodes),
                       .intervals = NEW_ARRAY(study->arena, double, design->layer_nodes)};
  for (int node = 0; node < design->layer_nodes; node++, arena_release(study->run)) {
    Entry *entry = pipeline_depths ? claim(study, hash_with(study->scenarios.items[0].identities[node],
                                                            (uint64_t)pipeline_depths[node]))
                                   : NEW(study->run, Entry);
    if (!entry->known) {
      const Timing *alone = NULL;
      entry->pace = pace_alone(study->run, design, node, &alone, study->progress);
      entry->identity = identity_of(alone);
      entry->known = true;
      *study->work += entry->pace.work;
    }
    scenario.identities[node] = entry->identity;
    scenario.intervals[node] = entry->pace.interval;
    if (entry->pace.interval > scenario.interval) {
      scenario.interval = entry->pace.interval;
      scenario.slowest = node;
    }
  }
  APPEND(study->arena, study->scenarios, scenario);
}

static uint64_t key_of(Arena *arena, const Scenario *scenario, const bool *kept, const int *depths) {
  const Design *design = scenario->design;
  int *places = NEW_ARRAY(arena, int, design->nodes.count); // Among the kept units, from 1.
  uint64_t key = !kept;
  for (int node = 0, count = 0; node < design->layer_nodes; node++) {
    if (kept && !kept[node])
      continue;
    places[node] = ++count;
    key = hash_with(key, scenario->identities[node]);
    const Indices inputs = design->nodes.items[node].inputs;
    for (int port = 0; port < inputs.count; port++) {
      const int place = places[design->streams.items[inputs.items[port]].producer];
      key = hash_with(key, place ? (uint64_t)place << 32 | (uint64_t)depths[inputs.items[port]] : 0);
    }
  }
  for (int stream = 0; !kept && stream < design->streams.count; stream++)
    key = hash_with(key, (uint64_t)depths[stream]);
  return key;
}

Pace study_pace(const Study *study, int scenario, const bool *kept, const int *depths) {
  const Scenario *timed = &study->scenarios.items[scenario];
  const double wanted = study_interval(study, scenario);
  Entry *entry = claim(study, hash_with(key_of(study->run, timed, kept, depths), (uint64_t)(wanted * 1024)));
  if (!entry->known) {
    const Variant variant = variant_of(study->run, timed->design, (Changes){depths, true, .kept = kept});
    entry->pace = pace_of(study->run, variant.design, wanted, kept ? QUICK : THOROUGH, NULL, study->progress);
    entry->known = true;
    *study->work += entry->pace.work;
  }
  arena_release(study->run);
  return entry->pace;
}
