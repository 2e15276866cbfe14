#include "tiled/result_beat.h"

#include "tiled/dram_layout.h"

typedef struct {
  RunWatcher watcher;
  int64_t address, beat_bytes, beats;
  ResultBeat found;
} Finder;

static void look_at(RunWatcher *watcher, const BusBurst *burst) {
  Finder *finder = (Finder *)watcher;
  if (burst->master != UNIT_STORE)
    return;
  const int64_t offset = finder->address - burst->address, beat = offset / finder->beat_bytes;
  if (offset >= 0 && beat < burst->beats)
    finder->found =
        (ResultBeat){burst_beat_cycle(burst, (int)beat), finder->beats + beat, offset % finder->beat_bytes};
  finder->beats += burst->beats;
}

// Of several tasks that store the element, the last counts.
static int64_t address_in(const PlannedLayer *planned, const Tensor *tensor, int64_t frame, int64_t index) {
  int64_t address = -1;
  for (int i = planned->tasks.count - 1; i >= 0 && address < 0; i--)
    if (planned->tasks.items[i].result.view.tensor == tensor)
      address = dram_result_address(&planned->tasks.items[i], frame, index);
  return address;
}

ResultBeat result_beat(Arena *arena, const Plan *plan, const Tensor *tensor, int64_t frame, int64_t index) {
  int64_t start = frame / plan->board->batch * plan->batch.cycles;
  for (int i = 0; i < plan->network->layers.count; start += plan->layers[i++].tally.cycles) {
    Finder finder = {{.burst = look_at},
                     address_in(&plan->layers[i], tensor, frame, index),
                     .beat_bytes = plan->board->bus.bytes};
    if (finder.address < 0)
      continue;
    plan_watch(arena, plan, i, i + 1, &finder.watcher, NULL);
    finder.found.cycle += start;
    return finder.found;
  }
  return (ResultBeat){.cycle = NEVER};
}
