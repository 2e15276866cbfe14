// The one interface to both machines. A model is lowered for a machine and built into an accelerator, which is
// then either timed and computed apart (cppsim) or stepped edge by edge (rtlsim). Both give a RunResult.
#pragma once

#include "base/text.h"
#include "conv_pe/conv_pe.h"
#include "cppsim/values.h"
#include "dataflow/elaborate.h"
#include "dataflow/summary.h"
#include "machine/energy.h"
#include "net/operation.h"
#include "rtlsim/tracer.h"
#include "tiled/plan.h"
#include "units/timeline.h"

typedef struct MachineType MachineType;

typedef struct {
  Arena *arena;
  Warnings *warnings;
  const Progress *progress;
  const char *model_name;
} RunContext;

// What the user sets whatever the board.
typedef struct {
  const char *fpga_part; // NULL for the board's.
  double clock_ns;       // 0 for the board's.
  const char *source_valid, *sink_ready;
} SetupOptions;

// Without a board, a dataflow design lies between ideal streams. The tiled machine needs one.
Setup setup_on(const Board *board, SetupOptions options);

typedef struct {
  const MachineType *machine;
  const Network *model;
  Setup setup;
  Elaboration elaboration;  // For a dataflow design.
  int64_t most_multipliers; // If not 0, a dataflow design is folded to be as fast as so many allow.

  Network *network; // From lower(). Its layers and tensors need not be the model's.

  const Design *design; // From build(), on the dataflow machine,
  const Plan *plan;     // or on the tiled one.
} Accelerator;

typedef struct {
  const Accelerator *accelerator;
  const char *model_name, *mode;
  int64_t cycles;
  bool deadlocked;
  int64_t finished_frames;
  Layers wrapped; // Of rtlsim: the layers in which a sum overflowed its accumulator.

  // From summarise(). A figure that the run does not show is negative.
  int64_t expected_cycles, first_output_cycle, latency_cycles;
  double interval_cycles, frames_per_second, runtime_ms, pe_utilisation;
  int64_t multipliers;
  int64_t sram_bytes;    // Of the board's SRAMs that the machine has.
  int64_t on_chip_bytes; // With the memories within a dataflow design's units.
  int64_t dram_bytes;    // Read and written for each frame.
  EnergyEstimate energy;
  const char *bottleneck, *limited_by;
  Texts host_nodes;

  // What only one machine has, for its part of a report.
  const Timing *timing;
  const Summary *summary;
  const Plan *plan;         // With the cycles that this mode counted.
  const LayerError *errors; // By layer. NULL without float layers.
} RunResult;

// One accelerator run in both modes, and how the two runs differ.
typedef struct {
  RunResult cppsim, rtlsim;
  const char *value_difference, *cycle_difference; // NULL if the modes agree.
  // For a lone, unstalled VVAU: one frame's cycles between ideal ends, and how far from the formula they may
  // be.
  bool formula_applies;
  int64_t frame_cycles, tolerance;
} Comparison;

static inline bool comparison_within_tolerance(const Comparison *comparison) {
  const int64_t off = comparison->frame_cycles - comparison->cppsim.expected_cycles;
  return !comparison->formula_applies || (off <= comparison->tolerance && -off <= comparison->tolerance);
}

typedef struct {
  const Traffic *traffic;
  Traffic (*feed_again)(void *context); // The same feeds, from their first frame.
  void *context;
  Isa isa;
  Tracer *tracer; // May be NULL.
  bool record_beats;
} StepOptions;

// When and where the wires carry a value.
typedef struct {
  int64_t cycle; // -1 if they never do.
  const char *text;
} Location;

typedef struct {
  const Tensor *tensor;
  int layer; // The place of its maker in the lowered network.
  int64_t frame, index;
} Element;

struct MachineType {
  const char *name;
  // A unit for each layer, joined by streams. Weight images and packed frames then follow the units' folding.
  bool has_streams;
  // These two fail, naming the layer, at what the machine cannot do.
  void (*lower)(const RunContext *context, Accelerator *accelerator);
  void (*build)(const RunContext *context, Accelerator *accelerator, int64_t frames);
  RunResult (*time)(const RunContext *context, const Accelerator *accelerator, bool record_beats);
  RunResult (*step)(const RunContext *context, const Accelerator *accelerator, StepOptions options);
  // A run is `open_ended` if nobody chose its frames, so that it stands for all runs.
  void (*summarise)(const RunContext *context, RunResult *result, bool open_ended);

  int64_t (*frame_end)(const RunResult *result, int64_t frame);
  const char *(*cycle_difference)(Arena *arena, const RunResult *a, const RunResult *b); // NULL if none.
  Location (*locate)(const RunContext *context, const Accelerator *accelerator, Element element);
  const Timeline *(*timeline)(const RunContext *context, const RunResult *result,
                              const CloseUp *close_up); // Or NULL.
};

extern const MachineType dataflow_machine, tiled_machine;

enum { MACHINES = 2 };
extern const MachineType *const machines[MACHINES];
#define MACHINE_NAMES "dataflow, tiled"

// The machine that a model runs on unless the user says otherwise.
const MachineType *machine_suiting(const Network *model);

// cppsim's values. Both machines compute their lowered networks with the same kernels.
void accelerator_compute(const RunContext *context, const Accelerator *accelerator, const Traffic *traffic,
                         ValuesOptions options);
void warn_of_wraps(const RunContext *context, Layers wrapped);

// Builds a lowered accelerator, times it and summarises the run, without any values.
RunResult accelerator_measure(const RunContext *context, Accelerator *accelerator, int64_t frames,
                              bool open_ended);

// Elements in a word of the tensor's stream, or 0 if it is on none.
int stream_lanes(Arena *arena, const MachineType *machine, const Network *network, const Tensor *tensor);

// The board of a setup as the tiled machine has it: with its own defaults for the memory, and the setup's
// clock.
const Board *tiled_board(Arena *arena, Setup setup);

// How the tiled machine's host computes a frame of a layer.
void host_frame(Arena *scratch, Call *call);

// Whether the user has folded the design: by a folding, or by a PE or SIMD above 1 on a weighted layer.
bool is_folded_by_user(const Network *model, const Folding *folding);

// Before it is lowered, gives either machine the tiled machine's defaults for the board's memory. If `fold`, a
// dataflow design also gets that machine's multipliers as its budget.
void accelerator_on_equal_terms(const RunContext *context, Accelerator *accelerator, bool fold);
