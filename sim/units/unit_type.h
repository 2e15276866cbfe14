// The descriptor of a dataflow unit: all that is known of it. units/catalogue.c lists them.
#pragma once

#include "base/warnings.h"
#include "kernels/finn_weights.h"
#include "units/datapath.h"
#include "units/hardware.h"
#include "units/hls_loop.h"
#include "units/resources.h"

typedef enum { PART_ASSUMED, PART_OF_BOARD, PART_NAMED } PartSource;

// What the design is built for.
typedef struct {
  const char *fpga_part;
  double clock_ns;
  int64_t frames;
  bool on_board;
  bool fix_defects; // Build units as they were meant, where FINN's lose their place between frames.
  PartSource part_source;
} Target;

// What follows from a layer's folding.
typedef struct {
  int input_lanes; // 0: a whole pixel of whichever input.
  int output_lanes;
  int64_t expected_cycles; // FINN's formula, per frame.
} Folds;

typedef struct {
  Arena *arena;
  const Layer *layer;
  const Target *target;
  Warnings *warnings; // For what will go wrong on the FPGA.
  bool awaits_input;  // It must make nothing, not even padding, until its first word has come.
  bool weight_port;
  // Set by the unit:
  bool exact;                 // Its every beat matches recordings of the real hardware.
  bool depends_on_generation; // Other generations of FINN time it otherwise.
  int64_t unread;             // Input beats that it leaves over, so that the next frame starts misaligned.
  int latency;                // Of a product: cycles from a frame's last step to its end.
} Build;

#define ONLY(member) (1U << (member))

struct UnitType {
  // When it is chosen.
  const char *name; // FINN's operator, without _hls, _rtl or _Batch.
  OperationKind operation;
  unsigned styles, generations;      // Sets of ONLY(), or 0 for all.
  bool (*suits)(const Layer *layer); // NULL if it does the whole operation.
  bool only_by_name;                 // It is not chosen unless a model asks for it.
  bool takes_any_type;               // Floats and FIXED numbers too. Any unit that only moves words does.
  // The keys that it has, parted by spaces: those that are written to FINN's files, and those that FINN merely
  // accepts. "key@dev" holds for that generation alone.
  const char *settings, *accepts;

  Folds (*folds)(const Layer *layer);            // Fails if the folding is illegal.
  int (*second_input_lanes)(const Layer *layer); // NULL if they are those of the first.
  int64_t (*formula)(Arena *arena,
                     const Layer *layer); // In place of the folds' cycles, where those are costly.
  // Sets the layer's parameters to the arithmetic that the unit really does. NULL if it does what the model
  // says.
  void (*set_arithmetic)(Arena *arena, Layer *layer, const char *fpga_part);
  Control (*control)(Build *build);
  void (*faults)(const Build *build); // Raises what the unit's own rules forbid. May be NULL.
  Estimate *estimate;                 // Of what Vivado builds.
  bool calibrated;                    // That formula has been fitted to builds of this unit.
  Resources (*finn_estimate)(const Layer *layer, const char *fpga_part); // NULL if FINN counts nothing.
  Memory (*memory)(const Layer *layer); // The one whose efficiency FINN reports, or NULL.
  // The datapath has one of these two: `produce` makes the next result when the control offers it, and `step`
  // follows each step of the control. A unit that passes its words on as they are has neither.
  void (*prepare)(Arena *arena, Datapath *datapath);
  void (*produce)(Datapath *datapath);
  void (*step)(Datapath *datapath);
};

// Of a layer that has been lowered. NULL for one on the host.
static inline const UnitType *unit_type(const Layer *layer) { return hardware_of(layer)->unit; }

// The units that only carry a stream, which elaboration inserts.
extern const UnitType fifo_unit, converter_unit, duplicator_unit, dma_unit;

static inline bool is_fifo(const Layer *layer) { return unit_type(layer) == &fifo_unit; }
static inline bool is_converter(const Layer *layer) { return unit_type(layer) == &converter_unit; }
static inline bool is_duplicator(const Layer *layer) { return unit_type(layer) == &duplicator_unit; }
static inline bool is_dma(const Layer *layer) { return unit_type(layer) == &dma_unit; }

// A VVAU multiplies each channel by weights of its own, and an MVAU multiplies a vector by a matrix.
static inline bool is_vvau(const Layer *layer) {
  return layer_is_product(layer) && (layer->product.window.group || layer->product.groups > 1);
}

static inline bool is_mvau(const Layer *layer) { return layer_multiplies(layer) && !is_vvau(layer); }

// What will go wrong with this unit on the FPGA, whatever its neighbours are. Its control must have been built.
void unit_faults(const Build *build);

// FINN's lists of a node's inputs count a constant on the left too.
static inline int unit_first_input(const Layer *layer) {
  return layer->kind == OP_BINARY && layer->binary.swapped;
}

// Elements in each word on a port.
int unit_input_lanes(const Layer *layer, int port);
int unit_output_lanes(const Layer *layer);

// The same in bits.
static inline int64_t unit_input_bits(const Layer *layer, int port) {
  return (int64_t)unit_input_lanes(layer, port) * layer->inputs.items[port]->type.bits;
}

static inline int64_t unit_output_bits(const Layer *layer, int port) {
  return (int64_t)unit_output_lanes(layer) * layer->outputs.items[port]->type.bits;
}

// FINN's formula for the cycles of a frame.
int64_t unit_expected_cycles(Arena *arena, const Layer *layer);

// For the units themselves.

#define UNIT_FAULT(build, ...) fault((build)->warnings, (build)->layer->name, __VA_ARGS__)

// Only a warning, unless it is `certain`.
#define LIKELY_FAULT(build, certain, kind, ...)                                                                \
  ((certain) ? UNIT_FAULT(build, kind, __VA_ARGS__) : warn((build)->warnings, __VA_ARGS__))

// For a hazard that some parts do not have.
static inline bool part_is_given(const Build *build) { return build->target->part_source != PART_ASSUMED; }
#define PART_FAULT(build, ...) LIKELY_FAULT(build, part_is_given(build), __VA_ARGS__)

// Raises a fault if the unit's HLS code needs an integer of so many bits, and FINN has none.
void check_hls_word(const Build *build, int64_t bits, const char *what, const char *fix);

// For the RTL units that compute in a DSP58's float mode.
void require_versal_floats(const Build *build, bool all_float32);

// Of an operator that the development branch has given other attributes and other hardware.
static inline bool is_in_dev_form(const Layer *layer) { return attribute_find(&layer->attributes, "dev_form"); }

// In a file of its own.
void threshold_faults(const Build *build);

// Returns size / factor. Fails, offering legal factors, unless that is whole.
int folds_of(int64_t size, const char *size_name, int factor, const char *factor_name);

// The words in a pixel, for a unit that takes PE, or SIMD, channels at once.
int pe_folds(const Layer *layer);
int simd_folds(const Layer *layer);

// An HLS loop over the layer's ports. The layer's pipeline_shell and pipeline_depth override the usual ones.
Control hls_control(const Build *build, const Schedule *schedule, Shell usual_shell, int usual_depth);

// A loop that reads and writes in each of its iterations.
Control streaming_control(const Build *build, Shell usual_shell, int usual_depth);

// Of a unit that takes and gives PE channels in each step.
Folds folds_by_pe(const Layer *layer);

// Of one that takes its word sizes from its neighbours.
Folds carried_folds(const Layer *layer);

// The controls of a loop over the output's words: one that is called for each frame, and one that runs on.
Control called_loop_control(Build *build);
Control inline_loop_control(Build *build);
