#include "units/fabric.h"

#include "units/part.h"

#include <math.h>

// Left to itself, Vivado keeps a memory of so few bits in LUTs; and after the 7 series, a RAM of so few words.
enum { LARGEST_LUT_ROM = 1024, LARGEST_LUT_RAM = 4095, ALWAYS_LUT_DEPTH = 15 };

static const Memory BRAM_SHAPES[] = {{36, 512}, {18, 1024}, {9, 2048}, {4, 4096}, {2, 8192}, {1, 16384}};

// Columns of one shape, and of another for the bits that are left over. The 7 series cannot chain BRAMs in
// depth as UltraScale does, and there a memory is as deep as its address reaches.
static int64_t brams(Memory memory, const char *fpga_part) {
  if (part_is_7_series(fpga_part))
    memory.depth = (int64_t)1 << ceil_log2(memory.depth);
  int64_t fewest = INT64_MAX;
  for (int i = 0; i < COUNT_OF(BRAM_SHAPES); i++) {
    const Memory rest = {memory.width % BRAM_SHAPES[i].width, memory.depth};
    const int64_t columns = tiles((Memory){memory.width - rest.width, memory.depth}, BRAM_SHAPES[i]);
    for (int j = 0; j < COUNT_OF(BRAM_SHAPES); j++)
      fewest = min64(fewest, columns + tiles(rest, BRAM_SHAPES[j]));
  }
  return fewest;
}

// Returns false if the memories are left to LUTs.
static bool bill_blocks(Bill *bill, int64_t count, Memory memory, RamStyle style, bool large) {
  if (style == RAM_ULTRA)
    bill->of[RESOURCE_URAM] += (double)count * (double)tiles(memory, URAM);
  else if (style == RAM_BLOCK || (style != RAM_DISTRIBUTED && large))
    bill->of[RESOURCE_BRAM] += (double)count * (double)brams(memory, bill->fpga_part);
  else
    return false;
  return true;
}

// With a port to write and one to read, four LUTs hold 32 words of 6 bits or 64 of 3.
void bill_rams(Bill *bill, int64_t count, Memory memory, RamStyle style) {
  const bool large = saturating_product(memory.width, memory.depth) > LARGEST_LUT_RAM && memory.depth > 1 &&
                     (part_is_7_series(bill->fpga_part) || memory.depth > ALWAYS_LUT_DEPTH);
  if (!bill_blocks(bill, count, memory, style, large))
    bill_luts(bill, LUTS.ram * 4 * (double)count,
              tiles(memory, memory.depth <= 32 ? (Memory){6, 32} : (Memory){3, 64}));
}

// A LUT holds two columns of 32 words. Equal columns are shared, and shallow ROMs have few different ones.
void bill_roms(Bill *bill, int64_t count, Memory memory, RamStyle style) {
  if (memory.depth == 1 ||
      bill_blocks(bill, count, memory, style, memory.width * memory.depth > LARGEST_LUT_ROM))
    return;
  const double columns = fmin((double)count * (double)memory.width, exp2((double)memory.depth));
  bill_luts(bill, LUTS.rom * columns / 2, ceil_div(memory.depth, 32));
}

void bill_comparators(Bill *bill, int64_t count, Memory rom, RamStyle style) {
  bill_luts(bill, LUTS.comparator_bit * (double)rom.width, count);
  bill_roms(bill, count, rom, style);
}

int64_t port_bits(const Layer *layer) {
  int64_t bits = 0;
  for (int port = 0; port < layer->inputs.count; port++)
    bits += unit_input_bits(layer, port);
  for (int port = 0; port < layer->outputs.count; port++)
    bits += unit_output_bits(layer, port);
  return bits;
}

void bill_hls_loop(Bill *bill, const Layer *layer) {
  bill_luts(bill, LUTS.hls_loop, 1);
  bill_luts(bill, LUTS.port_bit, port_bits(layer));
}

void lanes_estimate(Bill *bill, const Layer *layer) {
  const int64_t lanes = unit_input_lanes(layer, 0);
  const bool floats = layer_is_float(layer) || layer_output(layer)->type.kind == TYPE_FLOAT;
  const bool multiplies =
      layer->kind == OP_RESCALE || (layer->kind == OP_BINARY && layer->binary.kind == BINARY_MULTIPLY);
  bill_hls_loop(bill, layer);
  bill_luts(bill, floats ? FLOAT_LUTS : LUTS.lane_bit * layer_input(layer)->type.bits, lanes);
  bill->of[RESOURCE_DSP] += (double)(lanes * (floats ? FLOAT_DSPS : multiplies));
  if (layer->constant)
    bill_roms(bill, lanes,
              (Memory){layer->constant->type.bits, ceil_div(tensor_elements(layer->constant), lanes)},
              style_or_distributed(layer));
}
