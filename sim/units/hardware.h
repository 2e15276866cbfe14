// What the dataflow machine makes of a layer: the unit that it becomes, and how that unit is built. Most fields
// are FINN's node attributes, and are set by those names whether they come from a model or from a folding file.
#pragma once

#include "net/network.h"

typedef enum { STYLE_UNSPECIALISED, STYLE_HLS, STYLE_RTL } Style;
typedef enum { WEIGHTS_DECOUPLED, WEIGHTS_EMBEDDED, WEIGHTS_EXTERNAL } WeightMode;
typedef enum { RAM_DEFAULT, RAM_AUTO, RAM_BLOCK, RAM_DISTRIBUTED, RAM_ULTRA } RamStyle;
typedef enum { MULTIPLY_DEFAULT, MULTIPLY_AUTO, MULTIPLY_IN_LUT, MULTIPLY_IN_DSP } Multiplier;

// What an HLS loop does between frames. docs/timing.md has the rules.
typedef enum {
  SHELL_USUAL,    // Whichever of these the unit has in most recordings.
  SHELL_CALLED,   // Runs one empty exit iteration, drains and restarts.
  SHELL_SEQUENCE, // The same, without the exit iteration: the last of several loops and statements.
  SHELL_INLINE,   // Goes on after the exit iteration, and has an extra stage after the write.
  SHELL_SEAMLESS  // The same, without the exit iteration.
} Shell;

enum { MAX_PIPELINE_DEPTH = 60, MAX_FIFO_DEPTH = 1 << 30 };

typedef struct UnitType UnitType;

typedef struct {
  const UnitType *unit; // NULL for a layer on the host.
  Style style;
  int pe, simd;
  WeightMode weight_mode;
  RamStyle ram_style;
  Multiplier multiplier;
  bool runtime_weights;
  bool pumped_compute, pumped_memory; // The DSPs, or the weight memory, run on a doubled clock.
  bool vendor;                        // A FIFO or converter from the vendor's library.
  bool parallel_window;               // A whole window in each word.
  bool one_dimensional;               // FINN's is1D, which picks the HLS window's variant.
  bool shallow;                       // RTL thresholds without deep_pipeline.
  DataType threshold_type;            // What a thresholding unit compares in.
  int pipeline_depth;                 // Of an HLS loop; 0 for the unit's usual one.
  Shell pipeline_shell;
  int depth;                            // Of a FIFO.
  int input_lanes, output_lanes;        // Of a FIFO, converter or DMA, which have no folding of their own.
  int bus_bits;                         // Of a DMA.
  bool writes_memory;                   // Of a DMA.
  Integers input_depths, output_depths; // The FIFOs that a folding file asks for around the unit.
  // These change only the resource estimate.
  RamStyle threshold_ram_style;   // Of an MVAU.
  int accumulator_bits;           // FINN's accDataType, which counts even where no sum is made in it; or 0.
  int bram_trigger, uram_trigger; // The depths from which RTL thresholds use these memories.
  bool uniform_thresholds;
  // Where the unit comes from, which decides the rules that it is held to.
  Generation generation; // The network's.

  bool vivado_hls; // The network's.

  bool generation_assumed; // Nothing shows it, and the user has not named it.

  bool in_graph; // It is, or will be, a node of a FINN graph, and not a layer of a list.
  bool derived;  // No model asks for it, and no step of FINN's compiler would make it.
  bool fitted;   // A converter whose sizes are left to FINN's InsertDWC.
} Hardware;

// Gives the layer the hardware that its attributes describe, without a unit yet. Fails at an illegal value.
Hardware *hardware_attach(Arena *arena, const Network *network, Layer *layer);

// Of a layer that has been given some. layer_copy() copies it.
static inline Hardware *hardware_of(const Layer *layer) { return layer->mapping; }

// Returns false if the key is none of `unit_keys`. Fails if its value is illegal.
bool hardware_set(Hardware *hardware, const Setting *setting);

// The reverse. Returns false if FINN should be left to its default.
bool hardware_get(Arena *arena, const Hardware *hardware, UnitKey key, Setting *setting);
