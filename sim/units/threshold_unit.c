// The thresholding unit: a row of comparators in HLS, and a pipelined binary search in RTL.
#include "units/fabric.h"
#include "units/queue.h"
#include "units/unit_type.h"

static bool has_float_levels(const Layer *layer) { return layer->thresholds.levels->type.kind == TYPE_FLOAT; }

static bool suits(const Layer *layer) { return !has_float_levels(layer) || is_in_dev_form(layer); }

static Control loop_control(Build *build) {
  const int64_t steps = build->layer->thresholds.levels->shape.dims[1];
  return streaming_control(build, SHELL_CALLED, steps == 1 ? 2 : steps < 254 ? 3 : 5);
}

// One or two stages for each output bit or, in the development branch, for each halving of the table.
static Control search_control(Build *build) {
  const Layer *layer = build->layer;
  const int bits = layer_output(layer)->type.bits,
            halvings = ceil_log2(layer->thresholds.levels->shape.dims[1] + 1);
  build->depends_on_generation = halvings != bits;
  const int latency =
      (hardware_of(layer)->generation == FINN_DEV ? halvings : bits) * (hardware_of(layer)->shallow ? 1 : 2) +
      2;
  if (latency > MAX_QUEUE_LATENCY)
    fail("an RTL thresholding unit cannot give %d bits; narrow outputDataType", bits);
  build->exact = true;
  return queue_control(build->arena, (Queue){.capacity = latency + 1, .latency = latency});
}

// The first primitive that wastes the fewest bits, of the kind that the depth triggers ask for.
static Resources tightest_fit(Memory memory, const Hardware *hardware) {
  static const struct {
    ResourceKind kind;
    Memory tile;
  } primitives[] = {{RESOURCE_URAM, {72, 4096}}, {RESOURCE_URAM, {36, 8192}}, {RESOURCE_URAM, {18, 16384}},
                    {RESOURCE_URAM, {9, 32768}}, {RESOURCE_BRAM, {36, 512}},  {RESOURCE_BRAM, {18, 1024}},
                    {RESOURCE_BRAM, {9, 2048}},  {RESOURCE_LUT, {1, 64}}};
  const bool ultra = memory.depth >= hardware->uram_trigger;
  const bool triggered =
      (hardware->bram_trigger || hardware->uram_trigger) && (ultra || memory.depth >= hardware->bram_trigger);
  Resources best = {0};
  int64_t fewest_bits = INT64_MAX;
  for (int i = 0; i < COUNT_OF(primitives); i++) {
    const Memory tile = primitives[i].tile;
    const int64_t count = tiles(memory, tile), bits = saturating_product(count, tile.width * tile.depth);
    if (bits < fewest_bits && (!triggered || primitives[i].kind == (ultra ? RESOURCE_URAM : RESOURCE_BRAM))) {
      fewest_bits = bits;
      best = only(primitives[i].kind, count * hardware->pe);
    }
  }
  return best;
}

// Each stage of the binary search has a memory, twice as deep as the one before.
static Resources rtl_finn_estimate(const Layer *layer, const char *fpga_part) {
  (void)fpga_part;
  const Hardware *hardware = hardware_of(layer);
  const int stages = (int)min64(layer_output(layer)->type.bits, ceil_log2(MAX_THRESHOLD_STEPS) + 1);
  Resources resources = {0};
  for (int stage = hardware->uniform_thresholds; stage < stages; stage++) {
    const Memory memory = {hardware->uniform_thresholds ? stages - stage
                                                        : hardware_of(layer)->threshold_type.bits,
                           (int64_t)(layer->channels / hardware->pe) << stage};
    resources = resources_sum(resources, tightest_fit(memory, hardware));
  }
  if (hardware->generation != FINN_DEV)
    resources.of[RESOURCE_BRAM] = 0; // FINN files them under one name and looks them up under another.
  return resources;
}

// What a PE holds of one threshold.
static Memory threshold_rom(const Layer *layer) {
  const bool shared = layer->thresholds.levels->shape.dims[0] == 1;
  return (Memory){hardware_of(layer)->threshold_type.bits,
                  shared ? 1 : layer->channels / hardware_of(layer)->pe};
}

static void hls_estimate(Bill *bill, const Layer *layer) {
  bill_hls_loop(bill, layer);
  bill_comparators(bill, hardware_of(layer)->pe * layer->thresholds.levels->shape.dims[1], threshold_rom(layer),
                   style_or_distributed(layer));
}

static RamStyle triggered_style(const Hardware *hardware, int64_t depth) {
  if (hardware->uram_trigger && depth >= hardware->uram_trigger)
    return RAM_ULTRA;
  return !hardware->bram_trigger ? RAM_AUTO : depth >= hardware->bram_trigger ? RAM_BLOCK : RAM_DISTRIBUTED;
}

// Each stage of the binary search has a comparator and a memory, twice as deep as the one before.
static void rtl_estimate(Bill *bill, const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  Memory rom = threshold_rom(layer);
  bill_luts(bill, HANDSHAKE_LUTS, 1);
  for (int stage = ceil_log2(layer->thresholds.levels->shape.dims[1] + 1); stage > 0; stage--, rom.depth *= 2) {
    bill_luts(bill, LUTS.search_bit, hardware->pe * rom.width);
    bill_roms(bill, hardware->pe, rom, triggered_style(hardware, rom.depth));
  }
}

static void produce(Datapath *datapath) {
  const Thresholds *thresholds = &datapath->layer->thresholds;
  const int64_t *values = datapath_operands(datapath, 0, datapath->beat), channel = datapath_channel(datapath);
  for (int lane = 0; lane < datapath->results.format.lanes; lane++)
    datapath->lanes[lane] =
        has_float_levels(datapath->layer)
            ? (int64_t)thresholds_of_float(thresholds, channel + lane,
                                           lane_number(datapath->inputs[0].format.type, values[lane]))
            : thresholds_apply(thresholds, channel + lane, values[lane], datapath->results.format.type);
  datapath_give_and_forget(datapath);
}

#define THRESHOLDING                                                                                           \
  "Thresholding", OP_THRESHOLD, .suits = suits, .folds = folds_by_pe, .faults = threshold_faults,              \
                                .produce = produce
#define MEMORY_KEYS "mem_mode ram_style"
#define SEARCH_KEYS "deep_pipeline depth_trigger_bram depth_trigger_uram uniform_thres"

const UnitType thresholding_rtl_unit = {THRESHOLDING,
                                        .styles = ONLY(STYLE_RTL),
                                        .settings = "PE runtime_writeable_weights " SEARCH_KEYS,
                                        .control = search_control,
                                        .finn_estimate = rtl_finn_estimate,
                                        .estimate = rtl_estimate,
                                        .calibrated = true};

const UnitType thresholding_hls_unit = {THRESHOLDING,
                                        .styles = ONLY(STYLE_HLS),
                                        .settings = "PE runtime_writeable_weights " MEMORY_KEYS,
                                        .control = loop_control,
                                        .finn_estimate = channelwise_estimate,
                                        .estimate = hls_estimate,
                                        .calibrated = true};

// FINN has yet to choose, so it is timed as the HLS one.
const UnitType thresholding_unit = {THRESHOLDING,
                                    .settings = "PE",
                                    .accepts = "runtime_writeable_weights " MEMORY_KEYS " " SEARCH_KEYS,
                                    .control = loop_control,
                                    .finn_estimate = channelwise_estimate,
                                    .estimate = hls_estimate,
                                    .calibrated = true};
