#include "tiled/machine/datapath.h"

#include "base/half.h"

static const Extension no_extension;

static const Extension *extension_of(const Instruction *instruction) {
  return instruction->extension ? instruction->extension : &no_extension;
}

TiledData data_new(Arena *arena, const TiledCore *core, const int64_t entries[SRAM_KINDS], uint8_t *dram,
                   Isa isa) {
  TiledData data = {.core = core,
                    .isa = isa,
                    .inputs = NEW_ARRAY(arena, int64_t, (int64_t)core->batch * core->block_in),
                    .weights = NEW_ARRAY(arena, int64_t, (int64_t)core->block_out * core->block_in),
                    .sums = NEW_ARRAY(arena, int64_t, (int64_t)core->batch * core->block_out),
                    .operands = NEW_ARRAY(arena, int64_t, (int64_t)core->batch * core->block_out)};
  data.dram = dram;
  for (SramKind buffer = 0; buffer < SRAM_KINDS; buffer++)
    data.srams[buffer] = arena_alloc(arena, (size_t)entries[buffer] + 1, (size_t)core->entry_bytes[buffer]);
  return data;
}

WordFormat entry_format(const TiledCore *core, SramKind buffer, LaneKind kind) {
  const Board *board = core->board;
  const int bits = (int)(buffer == SRAM_WEIGHT        ? board->weight_bits
                         : buffer == SRAM_ACCUMULATOR ? board->accumulator_bits
                                                      : board->input_bits);
  const int lanes = buffer == SRAM_WEIGHT
                        ? core->block_out * core->block_in
                        : core->batch * (buffer == SRAM_INPUT ? core->block_in : core->block_out);
  return (WordFormat){kind == LANES_SIGNED || bits == 64 ? int_type(bits) : uint_type(bits), lanes};
}

// Sums of 32 bits are by far the most common, and every step reads and writes them.
static void read_entry(const TiledData *data, SramKind buffer, LaneKind kind, int64_t entry, int64_t *lanes) {
  const WordFormat format = entry_format(data->core, buffer, kind);
  const void *bytes = data_entry(data, buffer, entry);
  if (format.type.bits != 32 || kind != LANES_SIGNED)
    word_unpack(format, bytes, lanes);
  else
    for (int lane = 0; lane < format.lanes; lane++)
      lanes[lane] = ((const int32_t *)bytes)[lane];
}

static void write_entry(TiledData *data, SramKind buffer, int64_t entry, const int64_t *lanes) {
  const WordFormat format = entry_format(data->core, buffer, LANES_SIGNED);
  void *bytes = data_entry(data, buffer, entry);
  if (format.type.bits != 32)
    word_pack(format, lanes, bytes);
  else
    for (int lane = 0; lane < format.lanes; lane++)
      ((int32_t *)bytes)[lane] = (int32_t)lanes[lane];
}

static void fill_entries(TiledData *data, SramKind buffer, int64_t first, int64_t count, int64_t value) {
  uint8_t *bytes = data_entry(data, buffer, first);
  const int64_t size = data->core->entry_bytes[buffer];
  if (value == 0 || count == 0) {
    memset(bytes, 0, (size_t)(count * size));
    return;
  }
  int64_t *lanes = buffer == SRAM_INPUT ? data->inputs : data->sums;
  for (int lane = entry_format(data->core, buffer, LANES_SIGNED).lanes - 1; lane >= 0; lane--)
    lanes[lane] = value;
  write_entry(data, buffer, first, lanes);
  for (int64_t entry = 1; entry < count; entry++)
    memcpy(bytes + entry * size, bytes, (size_t)size);
}

void data_pad(TiledData *data, const Instruction *instruction) {
  const Copy *copy = &instruction->copy;
  int64_t gap = copy->entry;
  for (int row = 0; copy->width && row <= copy->rows; row++) {
    const int64_t next = row < copy->rows ? copy_row_entry(copy, row) : copy->entry + copy_entries(copy);
    fill_entries(data, copy->buffer, gap, next - gap, extension_of(instruction)->fill);
    gap = next + copy->width;
  }
}

void data_copy(TiledData *data, const Instruction *instruction) {
  const Copy *copy = &instruction->copy;
  const int64_t bytes = copy_entry_bytes(data->core, copy);
  for (int row = 0; copy->width && row < copy->rows; row++) {
    uint8_t *dram = data->dram + (copy->address + row * copy->stride) * bytes;
    const int64_t entry = copy_row_entry(copy, row);
    if (instruction->opcode == OPCODE_STORE)
      memcpy(dram, data_entry(data, copy->buffer, entry), (size_t)(copy->width * bytes));
    else if (!copy->narrow)
      memcpy(data_entry(data, copy->buffer, entry), dram, (size_t)(copy->width * bytes));
    for (int column = 0; copy->narrow && column < copy->width; column++) {
      word_unpack(entry_format(data->core, SRAM_OUTPUT, LANES_SIGNED), dram + column * bytes, data->sums);
      write_entry(data, SRAM_ACCUMULATOR, entry + column, data->sums);
    }
  }
}

// Where a step's destination lies in the image.
static Site site_of(const Instruction *instruction, int64_t destination, int lanes) {
  const ImagePart *region = &instruction->loops.region;
  const int within = (int)(destination - region->entry), row = within / region->columns;
  return (Site){.channel = (int64_t)(region->block + row / region->rows) * lanes,
                .y = region->y + row % region->rows,
                .x = region->x + within % region->columns};
}

// The products that one lane of the sums takes in a step: inputs first..end-1, each with weights[input +
// shift].
typedef struct {
  int64_t first, end, shift;
} Terms;

static Terms terms_of(const TiledCore *core, const Instruction *instruction, int64_t channel, int lane,
                      int column) {
  const Extension *extension = extension_of(instruction);
  if (extension->gemm != GEMM_MATRIX)
    return (Terms){lane, min64(lane + 1, core->block_in), column - lane};
  if (!extension->group_filters)
    return (Terms){0, core->block_in, 0};
  const int64_t first = (channel + lane) / extension->group_filters * extension->group_channels -
                        (int64_t)instruction->loops.region.input_block * core->block_in;
  return (Terms){max64(0, first), min64(core->block_in, first + extension->group_channels), 0};
}

// One product after another, since the order shows in the result.
static int64_t add_floats(int64_t lane, const int64_t *inputs, const int64_t *weights, LaneKind kind,
                          Terms terms) {
  float sum = float_of_lane(lane);
  for (int64_t i = terms.first; i < terms.end; i++) {
    const int64_t weight = weights[i + terms.shift];
    sum += half_value((Half)inputs[i]) * (kind == LANES_HALF ? half_value((Half)weight) : (float)weight);
  }
  return lane_of_float(sum);
}

static int64_t add_integers(int64_t lane, const int64_t *inputs, const int64_t *weights, Terms terms) {
  uint64_t sum = (uint64_t)lane;
  for (int64_t i = terms.first; i < terms.end; i++)
    sum += (uint64_t)inputs[i] * (uint64_t)weights[i + terms.shift];
  return (int64_t)sum;
}

static void multiply(TiledData *data, const Instruction *instruction, int64_t step, int64_t entries[INDICES]) {
  static const int64_t one = 1;
  const TiledCore *core = data->core;
  const Extension *extension = extension_of(instruction);
  const int tap = extension->gemm == GEMM_DEPTHWISE ? (int)(step % instruction->loops.region.taps) : 0;
  const bool weighted = extension->gemm != GEMM_UNWEIGHTED;
  entries[INDEX_WEIGHT] += tap / core->block_in;
  read_entry(data, SRAM_INPUT, extension->inputs, entries[INDEX_SOURCE], data->inputs);
  if (weighted)
    read_entry(data, SRAM_WEIGHT, extension->weights, entries[INDEX_WEIGHT], data->weights);
  for (int lane = 0; extension->weight_offset && lane < core->block_out * core->block_in; lane++)
    data->weights[lane] += extension->weight_offset;
  const int64_t channel =
      extension->group_filters ? site_of(instruction, entries[INDEX_DESTINATION], core->block_out).channel : 0;
  for (int lane = 0; lane < core->block_out; lane++) {
    const Terms terms = terms_of(core, instruction, channel, lane, tap & (core->block_in - 1));
    const int64_t *weights = weighted ? data->weights + (int64_t)lane * core->block_in : &one;
    for (int64_t frame = 0; frame < core->batch; frame++) {
      int64_t *sum = &data->sums[frame * core->block_out + lane];
      const int64_t *inputs = data->inputs + frame * core->block_in;
      *sum = extension->inputs == LANES_HALF ? add_floats(*sum, inputs, weights, extension->weights, terms)
                                             : add_integers(*sum, inputs, weights, terms);
    }
  }
}

// The Chisel design goes left if the immediate field is negative, and the HLS design if the operand's low bits
// are.
static int64_t shift(const TiledCore *core, const Loops *loops, int64_t value, int64_t amount) {
  const int64_t bits = core->board->accumulator_bits;
  const bool left = core->chisel ? loops->immediate < 0 : amount & bits / 2;
  return left ? (int64_t)((uint64_t)value << (-(uint64_t)amount & (uint64_t)(bits - 1)))
              : value >> (amount & (bits - 1));
}

static int64_t alu_function(const TiledCore *core, const Loops *loops, int64_t a, int64_t b) {
  switch (loops->function) {
  case ALU_MINIMUM: return min64(a, b);
  case ALU_MAXIMUM: return max64(a, b);
  case ALU_ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
  case ALU_SHIFT: return shift(core, loops, a, b);
  default: return (int64_t)((uint64_t)a * (uint64_t)b);
  }
}

static void apply_formula(TiledData *data, const Instruction *instruction, int64_t destination) {
  const Extension *extension = instruction->extension;
  const int64_t lanes = data->core->block_out;
  Site site = site_of(instruction, destination, extension->lanes);
  site.count = (int)min64(extension->lanes, extension->channels - site.channel);
  for (int64_t first = 0; first < data->core->batch * lanes; first += lanes) {
    extension->formula->apply(extension->formula->context, data->sums + first, data->operands + first, &site);
    for (int64_t lane = site.count; lane < lanes; lane++)
      data->sums[first + lane] = 0;
  }
  data->wrapped |= site.wrapped;
}

static void apply_alu(TiledData *data, const Instruction *instruction, const int64_t entries[INDICES]) {
  const TiledCore *core = data->core;
  const Loops *loops = &instruction->loops;
  read_entry(data, SRAM_ACCUMULATOR, LANES_SIGNED, entries[INDEX_SOURCE], data->operands);
  if (instruction->extension) {
    apply_formula(data, instruction, entries[INDEX_DESTINATION]);
    return;
  }
  const int64_t *first = loops->uses_immediate && core->chisel ? data->operands : data->sums;
  const int64_t immediate =
      datatype_decode(int_type((int)core->board->accumulator_bits), (uint64_t)(int64_t)loops->immediate);
  for (int lane = 0; lane < core->batch * core->block_out; lane++)
    data->sums[lane] =
        alu_function(core, loops, first[lane], loops->uses_immediate ? immediate : data->operands[lane]);
}

static void take_step(TiledData *data, const Instruction *instruction, int64_t step, int64_t entries[INDICES]) {
  const int64_t destination = entries[INDEX_DESTINATION];
  if (instruction->loops.clears) {
    fill_entries(data, SRAM_ACCUMULATOR, destination, 1, extension_of(instruction)->fill);
    return;
  }
  read_entry(data, SRAM_ACCUMULATOR, LANES_SIGNED, destination, data->sums);
  if (instruction->opcode == OPCODE_GEMM)
    multiply(data, instruction, step, entries);
  else
    apply_alu(data, instruction, entries);
  write_entry(data, SRAM_ACCUMULATOR, destination, data->sums);
  write_entry(data, SRAM_OUTPUT, destination, data->sums);
}

void data_step(TiledData *data, const Instruction *instruction, Stepping *at, int64_t count,
               int64_t entries[INDICES]) {
  if (usual_array_steps(data, instruction, at, count, entries))
    return;
  for (; count > 0; count--) {
    stepping_next(at, data->core, instruction, data->srams[SRAM_MICRO_OP], entries);
    take_step(data, instruction, at->taken - 1, entries);
  }
}
