#include "formats/board_file.h"

#include "base/numbers.h"

#include <float.h>
#include <math.h>
#include <strings.h>

// VTA has no upper limits. These keep every derived number within 64 bits.
enum { MAX_LOG_WIDTH = 10, MAX_LOG_SHAPE = 16, MAX_LOG_BYTES = 48, MAX_KEYS = 256, MAX_FINISH_PASSES = 64 };

typedef struct {
  const char *name, *meaning;
  double low, high;
} Key;

static const Key keys[] = {
    {.name = "TARGET", .meaning = "the board's name, such as \"pynq\""},
    {"LOG_INP_WIDTH", "log2 of the bits of an input", 0, MAX_LOG_WIDTH},
    {"LOG_WGT_WIDTH", "log2 of the bits of a weight", 0, MAX_LOG_WIDTH},
    {"LOG_ACC_WIDTH", "log2 of the bits of an accumulator", 0, MAX_LOG_WIDTH},
    {"LOG_BATCH", "log2 of the array's batch size", 0, MAX_LOG_SHAPE},
    {"LOG_BLOCK", "log2 of the array's block size", 0, MAX_LOG_SHAPE},
    {"LOG_UOP_BUFF_SIZE", "log2 of the micro-op SRAM's bytes", 0, MAX_LOG_BYTES},
    {"LOG_INP_BUFF_SIZE", "log2 of the input SRAM's bytes", 0, MAX_LOG_BYTES},
    {"LOG_WGT_BUFF_SIZE", "log2 of the weight SRAM's bytes", 0, MAX_LOG_BYTES},
    {"LOG_ACC_BUFF_SIZE", "log2 of the accumulator SRAM's bytes", 0, MAX_LOG_BYTES},
    {.name = "HW_VER"},
    {"CLOCK_MHZ", "the clock in MHz", 0.1, 10000},
    {"BUS_WIDTH", "the bits of a bus beat", 8, 1024},
    {"BURST_LENGTH", "the most beats in a burst", 1, MAX_BURST},
    {"MEM_LATENCY", "the cycles from a read address to its data", 1, 1e6},
    {"OUTSTANDING", "the bursts in flight", 1, MAX_OUTSTANDING},
    {"MEM_BANDWIDTH", "the DRAM's bytes per cycle", 0.01, 1e6},
    {"PORT_BANDWIDTH", "the port's bytes per cycle in each direction", 0.01, 1e6},
    {"MEM_READ_INTERVAL", "the fewest cycles from one read beat to the next", 1, 1e4},
    {"MEM_WRITE_LATENCY", "the cycles from a burst's last written beat to its response", 1, 1e6},
    {.name = "CORE"},
    {"LOG_ARRAY_INPUTS", "log2 of the array's input channels", 0, MAX_LOG_SHAPE},
    {"LOG_ARRAY_OUTPUTS", "log2 of the array's output channels", 0, MAX_LOG_SHAPE},
    {"FINISH_PASSES", "the most passes of the ALU for a finish", 0, MAX_FINISH_PASSES},
    {"MULTIPLY_PJ", "the picojoules of multiplying 8 by 8 bits", 0, 1e6},
    {"ADD_PJ", "the picojoules of adding 32 bits", 0, 1e6},
    {"SRAM_PJ", "the picojoules of reading or writing a byte on chip", 0, 1e6},
    {"DRAM_PJ", "the picojoules of reading or writing a byte of DRAM", 0, 1e6},
    {"SRAM_PORTS", "the ports of an SRAM bank", 1, 2},
    {"LAUNCH_US", "the host's microseconds for starting a job", 0, 1e9},
    {"HOST_MOPS", "the host's millions of operations a second", 0.001, 1e9},
    {"FILTER_CAP", "the size of the float engine's filter memory", 1, 1 << 20},
    {"FILTER_COLUMNS", "the float engine's columns", 2, 256},
    {"ZU3", "whether the float engine's ZU3 rule applies", 0, 1},
};

typedef struct {
  Arena *arena;
  Warnings *warnings;
  json_t *values;
  Board *board;
} Parser;

// NULL if it is none of `keys`.
static const Key *find_key(const char *name) {
  for (const Key *key = keys; key < keys + COUNT_OF(keys); key++)
    if (text_equal(name, key->name))
      return key;
  return NULL;
}

// VTA sets the others, whatever the file says.
static bool is_known(const char *name) {
  return find_key(name) || text_equal(name, "LOG_BLOCK_IN") || text_equal(name, "LOG_BLOCK_OUT") ||
         text_equal(name, "LOG_OUT_WIDTH") || text_equal(name, "LOG_OUT_BUFF_SIZE");
}

// The key that an unknown one was probably meant to be: it is two edits away, or one contains the other.
static const char *intended_key(const char *name) {
  if (is_known(name))
    return NULL;
  Nearest misspelt = {.word = name}, related = {.word = name};
  for (const Key *key = keys; key < keys + COUNT_OF(keys); key++) {
    nearest_offer(&misspelt, key->name);
    if (strlen(name) > 3 && (strcasestr(name, key->name) || strcasestr(key->name, name)))
      nearest_offer(&related, key->name);
  }
  return misspelt.distance <= 2 ? misspelt.best : related.best;
}

bool board_file_key_is_text(const char *key) { return text_equal(key, "TARGET") || text_equal(key, "CORE"); }

const char *board_file_key(const char *name) {
  for (const Key *key = keys; key < keys + COUNT_OF(keys); key++)
    if (strcasecmp(name, key->name) == 0 && !text_equal(key->name, "HW_VER"))
      return key->name;
  if (intended_key(name))
    fail("a board has no key %s; did you mean %s?", name, intended_key(name));
  fail("%s is no key that changes a board; docs/boards.md lists those that do", name);
}

static const json_t *required(const Parser *parser, const char *key) {
  const json_t *value = json_object_get(parser->values, key);
  if (value)
    return value;
  const char *name = NULL;
  json_object_foreach(parser->values, name, value) {
    if (intended_key(name) && text_equal(intended_key(name), key))
      fail("the key %s is missing, but there is \"%s\"; correct its spelling", key, name);
  }
  fail("the key %s is missing; a board file needs it for %s", key, find_key(key)->meaning);
}

static const char *json_text(Arena *arena, const json_t *value) {
  return json_dumped(arena, value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(DBL_DIG));
}

static double in_range(const Parser *parser, const char *name, const json_t *value, bool right_kind,
                       const char *kind) {
  const Key *key = find_key(name);
  const double number = json_number_value(value);
  const char *hint = json_is_string(value) ? ", without quotes" : "";
  if (!right_kind && json_is_real(value))
    hint = ", without a decimal point";
  if (!right_kind || number < key->low || number > key->high)
    fail("%s is %.60s; it is %s, so give %s from %.10g to %.10g%s", name, json_text(parser->arena, value),
         key->meaning, kind, key->low, key->high, hint);
  return number;
}

static int64_t power(const Parser *parser, const char *key) {
  const json_t *value = required(parser, key);
  return (int64_t)1 << (int)in_range(parser, key, value, json_is_integer(value), "an integer");
}

static double optional_number(const Parser *parser, const char *key, double otherwise) {
  const json_t *value = json_object_get(parser->values, key);
  return value ? in_range(parser, key, value, json_is_number(value), "a number") : otherwise;
}

static int optional_integer(const Parser *parser, const char *key, int otherwise) {
  const json_t *value = json_object_get(parser->values, key);
  const bool whole = json_is_number(value) && fmod(json_number_value(value), 1) == 0;
  return value ? (int)in_range(parser, key, value, whole, "an integer") : otherwise;
}

static const Platform *find_platform(const char *target, Warnings *warnings) {
  Nearest nearest = {.word = target};
  for (int i = 0; i < PLATFORMS; i++) {
    if (text_equal(target, platforms[i].target))
      return &platforms[i];
    nearest_offer(&nearest, platforms[i].target);
  }
  const bool is_simulator = text_equal(target, "sim") || text_equal(target, "tsim");
  if (nearest.distance == 0)
    warn(warnings, "TARGET \"%s\" gets pynq's values, since letter case matters to VTA; write \"%s\"", target,
         nearest.best);
  else if (!is_simulator)
    warn(warnings, "TARGET \"%s\" is unknown and gets pynq's values, as in VTA; %s", target,
         nearest.distance <= 2 ? arena_printf(warnings->arena, "did you mean \"%s\"?", nearest.best)
                               : "set CLOCK_MHZ and BUS_WIDTH if yours differ");
  return &platforms[0];
}

static void parse_target(const Parser *parser) {
  const json_t *target = required(parser, "TARGET");
  if (!json_is_string(target))
    fail("TARGET is %.60s; give %s", json_text(parser->arena, target), find_key("TARGET")->meaning);
  Board *board = parser->board;
  board->target = text_printable(parser->arena, json_string_value(target));
  board->platform = find_platform(board->target, parser->warnings);
  board->fpga_part = board->platform->fpga_part;
}

static void parse_timing(const Parser *parser) {
  Board *board = parser->board;
  const int bus_bits = optional_integer(parser, "BUS_WIDTH", 8 * board->platform->bus_bytes);
  if (bus_bits & (bus_bits - 1))
    fail("BUS_WIDTH is %d; give a power of two, such as %d", bus_bits, 1 << ceil_log2(bus_bits));
  board->bus.bytes = bus_bits / 8;
  board->bus.max_burst = optional_integer(parser, "BURST_LENGTH", 16);
  board->bus.latency = optional_integer(parser, "MEM_LATENCY", 30);
  board->bus.outstanding = optional_integer(parser, "OUTSTANDING", 8);
  board->bus.bytes_per_cycle = optional_number(parser, "MEM_BANDWIDTH", 2 * board->bus.bytes);
  board->bus.port_bytes_per_cycle = optional_number(parser, "PORT_BANDWIDTH", 0);
  board->sram_ports = optional_integer(parser, "SRAM_PORTS", 2);
  board->clock_mhz = optional_number(parser, "CLOCK_MHZ", board->platform->clock_mhz);
  board->launch_us = optional_number(parser, "LAUNCH_US", 0);
  board->host_mops = optional_number(parser, "HOST_MOPS", 1000);
}

static void parse_tiled(const Parser *parser) {
  Board *board = parser->board;
  board->block_in = (int64_t)1 << optional_integer(parser, "LOG_ARRAY_INPUTS", ceil_log2(board->block));
  board->block_out = (int64_t)1 << optional_integer(parser, "LOG_ARRAY_OUTPUTS", ceil_log2(board->block));
  board->finish_passes = optional_integer(parser, "FINISH_PASSES", MAX_FINISH_PASSES);
  board->read_interval = optional_integer(parser, "MEM_READ_INTERVAL", 1);
  board->write_latency = optional_integer(parser, "MEM_WRITE_LATENCY", board->bus.latency);
  const json_t *core = json_object_get(parser->values, "CORE");
  while (core && !(json_is_string(core) && strcasecmp(json_string_value(core), core_names[board->core]) == 0))
    if (++board->core == CORE_KINDS)
      fail("CORE is %.60s; it names one of VTA's designs, so give \"hls\" or \"chisel\"",
           json_text(parser->arena, core));
}

static void parse_energy(const Parser *parser) {
  parser->board->energy = (EnergyTable){optional_number(parser, "MULTIPLY_PJ", default_energy.multiply),
                                        optional_number(parser, "ADD_PJ", default_energy.add),
                                        optional_number(parser, "SRAM_PJ", default_energy.sram),
                                        optional_number(parser, "DRAM_PJ", default_energy.dram)};
}

static void parse_array(const Parser *parser) {
  Board *board = parser->board;
  board->input_bits = power(parser, "LOG_INP_WIDTH");
  board->weight_bits = power(parser, "LOG_WGT_WIDTH");
  board->accumulator_bits = power(parser, "LOG_ACC_WIDTH");
  board->batch = power(parser, "LOG_BATCH");
  board->block = board->block_in = board->block_out = power(parser, "LOG_BLOCK");
}

// They are cut for VTA's own array.
static void parse_srams(const Parser *parser) {
  Board *board = parser->board;
  SramGeometry *sram = board->sram;
  sram[SRAM_ACCUMULATOR].bytes = power(parser, "LOG_ACC_BUFF_SIZE");
  sram[SRAM_OUTPUT].bytes = sram[SRAM_ACCUMULATOR].bytes * board->input_bits / board->accumulator_bits;
  if (sram[SRAM_OUTPUT].bytes == 0)
    fail("the output SRAM would be smaller than a byte; raise LOG_ACC_BUFF_SIZE to at least %d",
         ceil_log2(board->accumulator_bits / board->input_bits));
  sram[SRAM_INPUT].bytes = power(parser, "LOG_INP_BUFF_SIZE");
  sram[SRAM_WEIGHT].bytes = power(parser, "LOG_WGT_BUFF_SIZE");
  sram[SRAM_MICRO_OP] = sram_geometry(power(parser, "LOG_UOP_BUFF_SIZE"), MICRO_OP_BITS, board->bus.bytes);
  board_cut_srams(board);
}

static void parse_conv_pe(const Parser *parser) {
  Board *board = parser->board;
  const ConvPeDevice usual = conv_pe_default_device();
  board->conv_pe = (ConvPeDevice){optional_integer(parser, "FILTER_CAP", usual.filter_cap),
                                  optional_integer(parser, "FILTER_COLUMNS", usual.column),
                                  optional_integer(parser, "ZU3", text_starts_with(board->fpga_part, "xczu3")),
                                  (int)board->block};
  if (board->conv_pe.column % 2)
    fail("FILTER_COLUMNS is %d, but filters are packed eight at a time; give an even number",
         board->conv_pe.column);
}

static const char *bitstream_name(Arena *arena, const Board *board) {
  return arena_printf(arena, "%dx%d_i%dw%da%d_%d_%d_%d_%d", (int)board->batch, (int)board->block,
                      (int)board->input_bits, (int)board->weight_bits, (int)board->accumulator_bits,
                      ceil_log2(board->sram[SRAM_MICRO_OP].bytes), ceil_log2(board->sram[SRAM_INPUT].bytes),
                      ceil_log2(board->sram[SRAM_WEIGHT].bytes),
                      ceil_log2(board->sram[SRAM_ACCUMULATOR].bytes));
}

static void set_derived(const Parser *parser, const char *key, int64_t amount) {
  const int derived = ceil_log2(amount);
  const json_t *given = json_object_get(parser->values, key);
  if (given && !(json_is_number(given) && json_number_value(given) == derived))
    warn(parser->warnings, "%s follows from other keys, so it is %d and not %.60s, as in VTA; remove it", key,
         derived, json_text(parser->arena, given));
  if (json_object_set_new(parser->values, key, json_integer(derived)) != 0)
    fail_out_of_memory();
}

// VTA's definitions spell values as Python does.
static const char *definition_text(Arena *arena, const json_t *value) {
  switch (json_typeof(value)) {
  case JSON_STRING: return json_string_value(value);
  case JSON_TRUE: return "True";
  case JSON_FALSE: return "False";
  case JSON_NULL: return "None";
  default: return json_text(arena, value);
  }
}

static void keep_setting(const Parser *parser, const char *name, const json_t *value) {
  Arena *arena = parser->arena;
  if (!is_known(name)) {
    const char *intended = intended_key(name);
    warn(parser->warnings, "the key \"%s\" is unknown and only becomes a -DVTA_ definition%s", name,
         intended ? arena_printf(arena, "; did you mean %s?", intended) : "");
  }
  const BoardSetting setting = {.key = text_printable(arena, name),
                                .text = text_printable(arena, definition_text(arena, value)),
                                .is_string = json_is_string(value),
                                .number = json_is_number(value) ? json_number_value(value) : NAN};
  APPEND(arena, parser->board->settings, setting);
}

static void keep_settings(const Parser *parser) {
  const Board *board = parser->board;
  set_derived(parser, "LOG_BLOCK_IN", board->block);
  set_derived(parser, "LOG_BLOCK_OUT", board->block);
  set_derived(parser, "LOG_OUT_WIDTH", board->input_bits);
  set_derived(parser, "LOG_OUT_BUFF_SIZE", board->sram[SRAM_OUTPUT].bytes);
  for (void *at = json_object_iter(parser->values); at; at = json_object_iter_next(parser->values, at))
    keep_setting(parser, json_object_iter_key(at), json_object_iter_value(at));
}

const Board *board_file_parse(Arena *arena, BoardFile file, Warnings *warnings) {
  const size_t outer = subject_begin("%s", file.path);
  if (json_object_size(file.keys) > MAX_KEYS)
    fail("it has more than %d keys; is it a board file?", MAX_KEYS);
  Board *board = NEW(arena, Board);
  const Parser parser = {arena, warnings, json_owned(arena, json_copy(file.keys)), board};
  board->path = text_printable(arena, file.path);
  parse_target(&parser);
  parse_timing(&parser);
  parse_array(&parser);
  parse_srams(&parser);
  parse_tiled(&parser);
  parse_energy(&parser);
  parse_conv_pe(&parser);
  board->bitstream = bitstream_name(arena, board);
  keep_settings(&parser);
  subject_end(outer);
  return board;
}
