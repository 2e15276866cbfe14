// The lookup unit: an index in, a row of its table out.
#include "net/ops/gather.h"
#include "units/fabric.h"
#include "units/unit_type.h"

#include <inttypes.h>

static bool suits(const Layer *layer) { return layer->constant; }

static Folds folds(const Layer *layer) {
  return (Folds){1, (int)layer->constant->shape.dims[1], layer_pixels(layer)};
}

static void faults(const Build *build) {
  const Tensor *table = build->layer->constant;
  const int64_t row_bits = table->shape.dims[1] * table->type.bits;
  // FINN declares the table in whole hex digits, but the port in bits.
  if (row_bits % 4 && hardware_of(build->layer)->weight_mode != WEIGHTS_EXTERNAL)
    UNIT_FAULT(build, "lookup-rows",
               "its rows have %" PRId64 " bits, and FINN's Lookup builds only for a multiple of 4; "
               "widen EmbeddingType or EmbeddingDim",
               row_bits);
  if (hardware_of(build->layer)->weight_mode == WEIGHTS_EXTERNAL && table->type.bits != 8)
    UNIT_FAULT(build, "lookup-rows",
               "an external table must have entries of 8 bits; set mem_mode to internal_embedded");
}

static Memory table_memory(const Layer *layer) {
  const Tensor *table = layer->constant;
  return (Memory){table->shape.dims[1] * table->type.bits, table->shape.dims[0]};
}

static Resources finn_estimate(const Layer *layer, const char *fpga_part) {
  (void)fpga_part;
  return only(RESOURCE_BRAM, hardware_of(layer)->weight_mode == WEIGHTS_EXTERNAL
                                 ? 0
                                 : tiles(table_memory(layer), (Memory){16, 1024}));
}

static void estimate(Bill *bill, const Layer *layer) {
  bill_hls_loop(bill, layer);
  bill_roms(bill, hardware_of(layer)->weight_mode != WEIGHTS_EXTERNAL, table_memory(layer), RAM_AUTO);
}

static void produce(Datapath *datapath) {
  const Tensor *table = datapath->layer->constant;
  const int64_t row = gather_row(datapath->layer, datapath_operands(datapath, 0, datapath->beat)[0]);
  const int lanes = datapath->results.format.lanes;
  for (int lane = 0; lane < lanes; lane++)
    datapath->lanes[lane] = storage_get(storage_of(table->type), table->values, row * lanes + lane);
  datapath_give_and_forget(datapath);
}

const UnitType lookup_unit = {"Lookup",
                              OP_GATHER,
                              .suits = suits,
                              .accepts = "mem_mode",
                              .folds = folds,
                              .control = called_loop_control,
                              .faults = faults,
                              .finn_estimate = finn_estimate,
                              .memory = table_memory,
                              .produce = produce,
                              .estimate = estimate};
