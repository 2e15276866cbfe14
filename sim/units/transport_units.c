// Units that only carry a stream: FIFOs, duplicators, reshapes and markers.
#include "units/fabric.h"
#include "units/fifo_kinds.h"
#include "units/unit_type.h"

static Control fifo_control(Build *build) {
  const Hardware *hardware = hardware_of(build->layer);
  if (hardware->depth < 1)
    fail("a FIFO needs a depth of at least 1; set depth, or run step_set_fifo_depths");
  build->exact = !hardware->vendor;
  return queue_control(build->arena, fifo_queue((Fifo){hardware->depth, hardware->vendor}));
}

static void fifo_faults(const Build *build) {
  const Hardware *hardware = hardware_of(build->layer);
  if (hardware->vendor && hardware->depth > DEEPEST_VENDOR_FIFO)
    UNIT_FAULT(
        build, "fifo-too-deep",
        "the vendor's FIFO is at most %d deep, not %d; build with split_large_fifos, and give that graph",
        DEEPEST_VENDOR_FIFO, hardware->depth);
}

static Memory fifo_memory(const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  return (Memory){(int64_t)hardware->input_lanes * layer_input(layer)->type.bits,
                  hardware->vendor ? (int64_t)1 << ceil_log2(hardware->depth) : hardware->depth};
}

static Resources fifo_finn_estimate(const Layer *layer, const char *fpga_part) {
  (void)fpga_part;
  const Hardware *hardware = hardware_of(layer);
  if (hardware->depth == MAX_FIFO_DEPTH)
    return (Resources){0};
  const int address_bits = ceil_log2(hardware->depth);
  const Memory memory = fifo_memory(layer);
  const RamStyle style = hardware->vendor ? hardware->ram_style : RAM_DISTRIBUTED;
  return (Resources){{[RESOURCE_LUT] = 2 * (int64_t)address_bits +
                                       (style == RAM_DISTRIBUTED ? tiles(memory, (Memory){2, 32}) : 0),
                      [RESOURCE_BRAM] = style == RAM_BLOCK ? brams_by_width(memory, 9) : 0,
                      [RESOURCE_URAM] = style == RAM_ULTRA ? tiles(memory, URAM) : 0}};
}

// A LUT shifts 32 words of one bit, or 16 of two, and a slice joins four such LUTs by itself. Beyond those,
// each bit has a multiplexer for the output register, which is all that a depth of 2 needs.
static double shift_register_luts(int64_t depth) {
  const int64_t slices = ceil_div(depth, 128);
  return 1 + (depth <= 2 ? 0 : depth <= 16 ? 0.5 : (double)ceil_div(depth, 32)) + 0.5 * (double)(slices - 1);
}

static void fifo_estimate(Bill *bill, const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  const Memory memory = fifo_memory(layer);
  if (hardware->depth == MAX_FIFO_DEPTH)
    return;
  if (hardware->vendor) {
    bill_luts(bill, LUTS.vendor_fifo, 1);
    bill_rams(bill, 1, (Memory){round_up(memory.width, 8), memory.depth}, hardware->ram_style);
  } else {
    bill_luts(bill, LUTS.address_bit, ceil_log2(memory.depth));
    bill_luts(bill, shift_register_luts(memory.depth), memory.width);
  }
}

const UnitType fifo_unit = {"StreamingFIFO",
                            OP_COPY,
                            .only_by_name = true,
                            .settings = "depth impl_style",
                            .accepts = "ram_style",
                            .folds = carried_folds,
                            .control = fifo_control,
                            .faults = fifo_faults,
                            .finn_estimate = fifo_finn_estimate,
                            .memory = fifo_memory,
                            .estimate = fifo_estimate,
                            .calibrated = true};

// The development branch's runs free, with no pause between frames.
static Control duplicator_control(Build *build) {
  const bool dev = hardware_of(build->layer)->generation == FINN_DEV;
  return streaming_control(build, dev ? SHELL_SEAMLESS : SHELL_INLINE, 1);
}

#define BY_PE OP_COPY, .only_by_name = true, .settings = "PE", .folds = folds_by_pe, .estimate = bill_hls_loop

const UnitType duplicator_unit = {"DuplicateStreams", BY_PE, .control = duplicator_control, .calibrated = true};

static void settle_wires(Unit *unit) {
  unit->out[0]->valid = unit->in[0]->valid;
  unit->in[0]->ready = unit->out[0]->ready;
}

static Activity clock_wires(Unit *unit) { return unit_activity(unit, unit->in[0]->fires); }

// FINN+'s Reshape is an RTL converter between words of one size, which is bare wires.
static Control reshape_control(Build *build) {
  build->exact = true;
  return (Control){.reset = settle_wires,
                   .settle = settle_wires,
                   .clock = clock_wires,
                   .is_wires = true,
                   .sees_offers = true};
}

const UnitType reshape_unit = {"Reshape", BY_PE, .control = reshape_control};
const UnitType squeeze_unit = {"Squeeze", BY_PE, .control = inline_loop_control};
const UnitType unsqueeze_unit = {"Unsqueeze", BY_PE, .control = inline_loop_control};
const UnitType replicator_unit = {"ReplicateStream", BY_PE, .control = inline_loop_control};

// These add a signal or a register that no other unit sees.
#define MARKER                                                                                                 \
  OP_COPY, .only_by_name = true, .folds = carried_folds, .control = called_loop_control,                       \
           .estimate = bill_hls_loop

const UnitType last_marker_unit = {"TLastMarker", MARKER};
const UnitType checksum_unit = {"CheckSum", MARKER};
