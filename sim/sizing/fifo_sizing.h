// From a dataflow network to the same network with the least FIFOs that keep its throughput and its values.
#pragma once

#include "base/progress.h"
#include "sizing/layers.h"

typedef struct {
  double interval; // 0 for that of unbounded FIFOs.
  bool hls_margin; // The depths must also hold for other pipeline depths of the HLS units.
  bool trade_off;
  double effort; // 1 is usual.
  int threads;   // 0 for all cores.
} SizingGoal;

typedef struct {
  double interval;
  int64_t fifo_bits;
} SizingPoint;

typedef struct {
  SizedNetwork sized;
  SizingPoint point;
  int64_t latency;
  int64_t least_bits;  // A lower bound.
  int64_t safety_bits; // Those that speed alone does not need.
  double unbounded_interval;
  const char *bottleneck;
  int scenarios;                  // In which the whole design was seen to keep up.
  int stall_patterns;             // Those that it was held against; 0 if no unit has a hazard.
  LIST_OF(Setup) unsafe_stalls;   // Those under which a unit still meets one.
  int64_t work;                   // That it took, as a Study counts it.
  bool is_split;                  // Some FIFO is built in parts.
  bool is_least;                  // No one depth can be lowered without loss of speed, but for the safety bits.
  bool interrupted;               // This is the best so far.
  SizingPoint bargain;            // One that is 1 % slower, if that saves most of the bits; otherwise zeros.
  LIST_OF(SizingPoint) trade_off; // From fast to small.
} Sizing;

// The network must be elaborated. Its own FIFOs are disregarded.
const Sizing *size_fifos(Arena *arena, const Network *network, Setup setup, SizingGoal goal, Warnings *warnings,
                         const Progress *progress);

// Depth times width, or 0 for a node that is no FIFO.
int64_t node_fifo_bits(const Design *design, const Node *node);
