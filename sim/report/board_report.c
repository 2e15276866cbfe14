#include "report/board_report.h"

#include "base/numbers.h"
#include "report/json_values.h"
#include "report/text_values.h"
#include "units/axi.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct {
  char text[40];
} Name;

static Name joined(const char *first, const char *second, const char *third) {
  Name name;
  snprintf(name.text, sizeof name.text, "%s_%s%s", first, second, third);
  return name;
}

static Name upper_case(Name name) {
  for (char *letter = name.text; *letter; letter++)
    *letter = (char)toupper((unsigned char)*letter);
  return name;
}

static Name register_name(ControlRegister control) {
  return joined(module_names[control.module], control.name, "_offset");
}

static int log_bus_bits(const Board *board) { return ceil_log2(board->bus.bytes) + 3; }

static json_t *definitions(const Board *board) {
  json_t *list = json_array();
  for (int i = 0; i < board->settings.count; i++)
    json_array_append_new(
        list, json_sprintf("-DVTA_%s=%s", board->settings.items[i].key, board->settings.items[i].text));
  json_array_append_new(list, json_sprintf("-DVTA_LOG_BUS_WIDTH=%d", log_bus_bits(board)));
  json_array_append_new(list, json_sprintf("-DVTA_IP_REG_MAP_RANGE=0x%X", MODULE_ADDRESS_RANGE));
  for (Module module = 0; module < MODULES; module++)
    json_array_append_new(list, json_sprintf("-DVTA_%s=0x%X",
                                             upper_case(joined(module_names[module], "addr", "")).text,
                                             board_module_address(board, module)));
  for (int i = 0; i < CONTROL_REGISTERS; i++)
    json_array_append_new(list,
                          json_sprintf("-DVTA_%s=%d", upper_case(register_name(control_registers[i])).text,
                                       control_registers[i].offset));
  json_array_append_new(list, json_string("-DVTA_COHERENT_ACCESSES=true"));
  return list;
}

static json_t *registers_json(const Board *board) {
  json_t *object = json_object();
  for (Module module = 0; module < MODULES; module++)
    json_object_set_new(object, joined(module_names[module], "base_addr", "").text,
                        json_sprintf("0x%X", board_module_address(board, module)));
  for (int i = 0; i < CONTROL_REGISTERS; i++)
    json_object_set_new(object, register_name(control_registers[i]).text,
                        json_integer(control_registers[i].offset));
  return object;
}

static json_t *srams_json(const Board *board) {
  static const char *const prefixes[SRAM_KINDS] = {"inp", "wgt", "out", "acc", "uop"};
  static const char *const measures[] = {"size", "banks", "width", "depth", "axi_ratio"};
  json_t *object = json_object();
  for (int kind = 0; kind < SRAM_KINDS; kind++) {
    const SramGeometry sram = board->sram[kind];
    const int64_t values[] = {sram.bytes, sram.banks, sram.width, sram.depth, sram.axi_ratio};
    for (int i = 0; i < COUNT_OF(values); i++)
      json_object_set_new(object, joined(prefixes[kind], "mem_", measures[i]).text, json_integer(values[i]));
  }
  return object;
}

// Jansson leaves a key out if its text is NULL, as most platforms' Vivado boards are.
json_t *board_report_json(const Board *board) {
  const Platform *platform = board->platform;
  const JsonMember members[] = {{"file", json_string(board->path)},
                                {"target", json_string(board->target)},
                                {"host_mops", json_real(board->host_mops)},
                                {"usable", json_boolean(!board_flaw(board).text[0])},
                                {"LOG_BLOCK_IN", json_integer(ceil_log2(board->block))},
                                {"LOG_BLOCK_OUT", json_integer(ceil_log2(board->block))},
                                {"LOG_OUT_WIDTH", json_integer(ceil_log2(board->input_bits))},
                                {"LOG_OUT_BUFF_SIZE", json_integer(ceil_log2(board->sram[SRAM_OUTPUT].bytes))},
                                {"bitstream", json_string(board->bitstream)},
                                {"fpga_device", json_string(board->fpga_part)},
                                {"fpga_family", json_string(platform->fpga_family)},
                                {"fpga_board", json_string(platform->vivado_board)},
                                {"fpga_board_rev", json_string(platform->vivado_board_revision)},
                                {"fpga_freq", json_number(board->clock_mhz)},
                                {"fpga_per", json_integer(platform->synthesis_period_ns)},
                                {"fpga_log_axi_bus_width", json_integer(log_bus_bits(board))},
                                {"axi_prot_bits", json_string(platform->axi_prot_bits)},
                                {"axi_cache_bits", json_string("1111")},
                                {"coherent", json_true()},
                                {"ip_reg_map_range", json_sprintf("0x%X", MODULE_ADDRESS_RANGE)},
                                {NULL, registers_json(board)},
                                {NULL, srams_json(board)},
                                {"bus_width", json_integer(8 * (int64_t)board->bus.bytes)},
                                {"burst_length", json_integer(board->bus.max_burst)},
                                {"mem_latency", json_integer(board->bus.latency)},
                                {"outstanding", json_integer(board->bus.outstanding)},
                                {"mem_bandwidth", json_number(board->bus.bytes_per_cycle)},
                                {"port_bandwidth", json_number(axi_port_bandwidth(&board->bus))},
                                {"mem_read_interval", json_integer(board->read_interval)},
                                {"mem_write_latency", json_integer(board->write_latency)},
                                {"core", json_string(core_names[board->core])},
                                {"log_array_inputs", json_integer(ceil_log2(board->block_in))},
                                {"log_array_outputs", json_integer(ceil_log2(board->block_out))},
                                {"finish_passes", json_integer(board->finish_passes)},
                                {"multiply_pj", json_number(board->energy.multiply)},
                                {"add_pj", json_number(board->energy.add)},
                                {"sram_pj", json_number(board->energy.sram)},
                                {"dram_pj", json_number(board->energy.dram)},
                                {"sram_ports", json_integer(board->sram_ports)},
                                {"launch_us", json_number(board->launch_us)},
                                {"macro_defs", definitions(board)}};
  return json_members(members, COUNT_OF(members));
}

json_t *sram_json(SramGeometry sram) {
  return json_pack("{sI sI sI sI}", "bytes", sram.bytes, "banks", sram.banks, "width", sram.width, "depth",
                   sram.depth);
}

static void print_srams(FILE *stream, const Board *board) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  fprintf(stream, "\n%-12s %8s %7s %7s %9s %10s\n", "SRAM", "size", "banks", "width", "depth", "AXI ratio");
  for (SramKind kind = 0; kind < SRAM_KINDS; kind++) {
    const SramGeometry sram = board->sram[kind];
    const int unit = ceil_log2(sram.bytes) / 10;
    fprintf(stream, "%-12s %4" PRId64 " %-3s %7" PRId64 " %7" PRId64 " %9" PRId64 " %10" PRId64 "\n",
            sram_name(kind), sram.bytes >> 10 * unit, units[unit], sram.banks, sram.width, sram.depth,
            sram.axi_ratio);
  }
}

static void print_registers(FILE *stream, const Board *board) {
  fprintf(stream, "\n%-12s %-11s %s\n", "Module", "address", "registers");
  for (Module module = 0; module < MODULES; module++) {
    fprintf(stream, "%-12s 0x%08X", module_names[module], board_module_address(board, module));
    for (int i = 0; i < CONTROL_REGISTERS; i++)
      if (control_registers[i].module == module)
        fprintf(stream, "  +0x%X %s", control_registers[i].offset, control_registers[i].name);
    fputc('\n', stream);
  }
}

void board_report_text(FILE *stream, const Board *board) {
  const BusTiming bus = board->bus;
  fprintf(stream, "Board        %s\n", board->path);
  fprintf(stream, "Target       %s: %s at %g MHz\n", board->target, board->fpga_part, board->clock_mhz);
  fprintf(stream, "Bitstream    %s\n", board->bitstream);
  fprintf(stream, "Array        %d x %d x %d; %d-bit inputs, %d-bit weights, %d-bit accumulators\n",
          (int)board->batch, (int)board->block, (int)board->block, (int)board->input_bits,
          (int)board->weight_bits, (int)board->accumulator_bits);
  fprintf(stream, "Bus          %d bits, %d-beat bursts, %d outstanding\n", 8 * bus.bytes, bus.max_burst,
          bus.outstanding);
  fprintf(stream, "Memory       %d-cycle DRAM latency, %g bytes a cycle; %s-port SRAM\n", bus.latency,
          bus.bytes_per_cycle, board->sram_ports == 2 ? "dual" : "single");
  fprintf(stream, "Launch       %g us\n", board->launch_us);
  const Board tiled = board_for_tiled(board);
  fprintf(stream, "Tiled        %d-cycle latency, %g bytes a cycle each way, %g us a launch\n",
          tiled.bus.latency, axi_port_bandwidth(&tiled.bus), tiled.launch_us);
  print_srams(stream, board);
  print_registers(stream, board);
  const BoardFlaw flaw = board_flaw(board);
  if (flaw.text[0])
    fprintf(stream, "\nThis board cannot be simulated: %s.\n", flaw.text);
}

void board_report_defines(Arena *arena, FILE *stream, const Board *board) {
  json_t *list = definitions(board);
  for (size_t i = 0; i < json_array_size(list); i++) {
    fputs(shell_word(arena, json_string_value(json_array_get(list, i))), stream);
    fputc(i + 1 < json_array_size(list) ? ' ' : '\n', stream);
  }
  json_decref(list);
}
