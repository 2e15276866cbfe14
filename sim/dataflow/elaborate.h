// From a network as the user gave it to one in which every layer but the host's is a unit, and every tensor
// between two units is a stream with one reader and one word size.
#pragma once

#include "dataflow/folding.h"
#include "dataflow/streams.h"

// A copy in which each layer but the host's has a unit, and the hardware that the model asks for. Layers that
// no unit does are replaced as passes/derive.h says, except in a FINN graph. elaborate() begins with this.
Network *dataflow_lower(Arena *arena, const Network *network);

typedef struct {
  const Folding *folding; // May be NULL.
  bool unbounded_fifos;   // Every stream between two units gets a FIFO that never fills.
  bool fifos_open;        // The same for a derived design, unless the model or the folding sizes FIFOs.
  bool units_only;        // Return the network as it is before converters and FIFOs go in, to be folded anew.
  const char *fpga_part;  // The arithmetic of a few units depends on it. May be NULL.
} Elaboration;

// Cuts convolutions into units, and inserts duplicators, width converters and the FIFOs that a folding asks
// for, where FINN would and under its names. Fails at an illegal folding. The given network is not changed.
Network *elaborate(Arena *arena, const Network *network, Elaboration how, Warnings *warnings);

// Copies of an elaborated network: as FINN's builder has it before FIFOs go in, and so also without
// converters that a folding has left idle; from that, with a FIFO on every stream as the units' input_depths
// and output_depths ask; and from that, with the empty ones gone and the deep ones split.
Network *network_without_fifos(Arena *arena, const Network *network);
Network *network_with_asked_fifos(Arena *arena, const Network *network);
Network *network_as_built(Arena *arena, const Network *network);
