// A network on the tiled machine. Its layers run one after another, on a batch of frames at a time.
#pragma once

#include "tiled/lowering/lowering.h"
#include "tiled/tiler.h"

// Counts one of the layer's tasks.
void planned_add(PlannedLayer *planned, const Task *task, const Tally *tally);

// The first that does the layer's own work.
static inline const Task *planned_task(const PlannedLayer *planned) {
  return planned->tasks.items + (planned->tasks.items->purpose == PURPOSE_SPLIT);
}

typedef struct {
  const Network *network;
  const Board *board;
  int64_t frames;
  PlannedLayer *layers; // As in the network.
  Tally batch;          // Of all layers.
  int64_t cycles;       // Of all batches.
  int64_t dram_bytes;   // That hold the images, constants and programs of all tasks.
} Plan;

// Lowers, tiles and times every layer of a network from tiled_lower(), and gives all a place in DRAM.
Plan *plan_new(Arena *arena, const Network *network, const Board *board, int64_t frames,
               const Progress *progress);

// Runs the control through the tasks of the layers from `first` up to `end`, back to back from cycle 0.
void plan_watch(Arena *arena, const Plan *plan, int first, int end, RunWatcher *watcher,
                const Progress *progress);

static inline int64_t plan_batches(const Plan *plan) { return ceil_div(plan->frames, plan->board->batch); }

// The time of the host's own work for all frames, and its share of the network's products.
double plan_host_ms(const Plan *plan);
double plan_host_share(const Plan *plan);

// The host's overhead for launching each layer of each batch.
double plan_launch_ms(const Plan *plan);

// The sum of those two times and the machine's, and the largest of the three as a phrase.
double plan_runtime_ms(const Plan *plan);
const char *plan_limit(const Plan *plan);

// The most that any of the layer's tasks holds.
int64_t planned_sram_bytes(const PlannedLayer *planned, SramKind kind);
int64_t planned_macs(const PlannedLayer *planned);

unsigned plan_extensions(const Plan *plan);
int64_t plan_macs(const Plan *plan);

// "array", "ALU", "host", "fused" or "dropped".
const char *planned_place(const PlannedLayer *planned);

// Whether the recorded rules give its cycles, with nothing assumed.
static inline bool planned_is_exact(const Plan *plan, const PlannedLayer *planned) {
  return plan->board->core == CORE_CHISEL && !planned->extensions;
}

const PlannedLayer *plan_slowest(const Plan *plan);

// The share of the array's multipliers that `macs` for each frame keep busy in the tally's time.
double plan_utilisation(const Plan *plan, int64_t macs, const Tally *tally);

// The host gets a frame when its batch is done.
static inline int64_t plan_frame_end(const Plan *plan, int64_t frame) {
  return (frame / plan->board->batch + 1) * plan->batch.cycles - 1;
}

static inline const char *tally_limit(const Tally *tally) {
  return max64(tally->busy[UNIT_LOAD], tally->busy[UNIT_STORE]) > tally->busy[UNIT_COMPUTE] ? "memory"
                                                                                            : "compute";
}
