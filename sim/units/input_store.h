// The input store of FINN's RTL MVAU: it keeps a vector, and replays it through a fetch register once for each
// group of PE rows.
#pragma once

#include "base/numbers.h"
#include "units/counter.h"

enum {
  STORE_FETCH,
  STORE_REPLAY,
  STORE_USED,      // Slots.
  STORE_UNFETCHED, // Of those, the beats that have not had their first pass.
  STORE_COUNTERS
};

typedef struct {
  int32_t beats, passes, slots;
} StoreSize;

typedef struct {
  bool replaying; // Past the first pass over this vector.
  bool fetched;   // The fetch register is full.
  bool full;
} InputStore;

static inline StoreSize store_size(int32_t beats, int32_t passes) {
  return (StoreSize){beats, passes, (int32_t)max64(2, (int64_t)1 << ceil_log2(beats))};
}

// Loads the fetch register with the next beat in replay order, if the store has it.
static inline void store_fetch(InputStore *store, const StoreSize *size, Counter *counters) {
  store->fetched = store->replaying || counter_exceeds(&counters[STORE_UNFETCHED], 0);
  if (!store->fetched)
    return;
  counters[STORE_UNFETCHED].value -= !store->replaying;
  counters[STORE_USED].value -= counter_at_last(&counters[STORE_REPLAY], size->passes);
  if (counter_wraps(&counters[STORE_FETCH], size->beats))
    store->replaying = !counter_wraps(&counters[STORE_REPLAY], size->passes);
}

// One edge, on which a beat may come in and a step may use up the fetch register.
static inline void store_clock(InputStore *store, const StoreSize *size, Counter *counters, bool takes,
                               bool steps) {
  if (steps || !store->fetched)
    store_fetch(store, size, counters);
  counters[STORE_USED].value += takes;
  counters[STORE_UNFETCHED].value += takes;
  store->full = counter_exceeds(&counters[STORE_USED], size->slots - 1);
}
