// What Vivado makes of logic and memories: the parts that the units' resource formulas are made of.
#pragma once

#include "units/finn_estimate.h"
#include "units/unit_type.h"

// LUTs for each of the things named. They are fitted together to the nodes of published builds, and
// docs/accuracy.md has the method and the error.
static const struct {
  double hls_loop, hls_product, rtl_product, window, vendor_fifo; // Control, once for each unit.
  double port_bit;                                                // The buffer of an HLS port.
  double partial_product, adder_bit; // A multiplier in LUTs has one for each pair of bits.
  double dsp_lane, packed_dsp_lane;  // Around an HLS, and an RTL, multiplier in DSPs.
  double comparator_bit, search_bit; // HLS and RTL thresholds.
  double lane_bit;                   // A lane that selects, adds or compares.
  double buffer_bit, buffer_word;    // The registers for an HLS MVAU's input vector.
  double line_bit;                   // Those for a parallel 1-D window, by Vivado HLS.
  double shift_bit;                  // A word that is cut into pieces.
  double address_bit;                // Of a shift-register FIFO.
  double rom, ram;                   // A LUT of memory, with its decoders and multiplexers.
} LUTS = {.hls_loop = 60,
          .hls_product = 129,
          .rtl_product = 56,
          .window = 174,
          .vendor_fifo = 64,
          .port_bit = 0.54,
          .partial_product = 0.67,
          .adder_bit = 0.87,
          .dsp_lane = 2.18,
          .packed_dsp_lane = 14.5,
          .comparator_bit = 0.66,
          .search_bit = 1.03,
          .lane_bit = 2.34,
          .buffer_bit = 0.35,
          .buffer_word = 1.41,
          .line_bit = 4.25,
          .shift_bit = 0.92,
          .address_bit = 4.84,
          .rom = 0.55,
          .ram = 1.26};

enum { HANDSHAKE_LUTS = 10 };              // Of a small RTL unit.
enum { FLOAT_LUTS = 250, FLOAT_DSPS = 3 }; // Assumed for one of Vivado's floating-point operators.

// As Vivado reports them for the two engines of a Zynq build, in the mean.
static const Resources USUAL_DMA = {{[RESOURCE_LUT] = 1300, [RESOURCE_BRAM] = 2}};

static inline void bill_luts(Bill *bill, double each, int64_t count) {
  bill->of[RESOURCE_LUT] += each * (double)count;
}

// `count` memories that can be written, and that can only be read. Unless the style says where they go, their
// size does.
void bill_rams(Bill *bill, int64_t count, Memory memory, RamStyle style);
void bill_roms(Bill *bill, int64_t count, Memory memory, RamStyle style);

// The bits of a word on all of the unit's ports together.
int64_t port_bits(const Layer *layer);

// In HLS each threshold of each PE is a ROM of its own, with a comparator.
void bill_comparators(Bill *bill, int64_t count, Memory rom, RamStyle style);

// The control and the ports of an HLS unit, which is all of one that only moves words.
Estimate bill_hls_loop;

// For an unmeasured unit that does a binary operation, or as much work, in each lane, perhaps with a constant.
Estimate lanes_estimate;

// The unit's ram_style, for those whose default is `distributed`.
static inline RamStyle style_or_distributed(const Layer *layer) {
  return hardware_of(layer)->ram_style == RAM_DEFAULT ? RAM_DISTRIBUTED : hardware_of(layer)->ram_style;
}
