// One SRAM buffer by itself. Every cycle here is worked out from the rules in sim/units/README.md.
#include "support/support.h"
#include "units/sram.h"

typedef struct {
  SramBuffer buffer;
  int64_t to_fill;
  bool holds_back; // Nothing is drained.
  SramRegisters registers;
  Counter counters[SRAM_COUNTERS];
  int filled, drained, first_out, last_out, lines_written;
} Bench;

// One transfer of `bytes` through a ring, in items of these two sizes.
static Bench bench_of(int banks, int line_bytes, int lines, int bytes, int fill_bytes, int drain_bytes) {
  const SramGeometry sram = {.banks = banks, .width = 8 * line_bytes};
  const SramSide fill = {.bytes = fill_bytes, .count = bytes / fill_bytes},
                 drain = {.bytes = drain_bytes, .count = bytes / drain_bytes};
  return (Bench){.buffer = sram_buffer(&sram, 0, lines, fill, drain), .to_fill = fill.count};
}

static void clock_bench(Bench *bench, SramPorts *ports, int cycle) {
  SramMoves moves = {.filled =
                         bench->filled < bench->to_fill && sram_can_fill(&bench->buffer, &bench->registers),
                     .drained = !bench->holds_back && sram_can_drain(&bench->buffer, &bench->registers)};
  sram_clock(&bench->buffer, &bench->registers, bench->counters, ports, &moves);
  bench->filled += moves.filled;
  bench->lines_written += moves.lines_written;
  if (moves.drained && bench->drained++ == 0)
    bench->first_out = cycle;
  bench->last_out = moves.drained ? cycle : bench->last_out;
}

// The buffers share one SRAM. Returns the cycles with a port conflict.
static int run_benches(Bench *benches, int count, bool single_port) {
  int conflicts = 0;
  for (int i = 0; i < count; i++)
    sram_reset(&benches[i].buffer, &benches[i].registers);
  for (int cycle = 0; cycle < 500; cycle++) {
    SramPorts ports = {.single_port = single_port};
    for (int i = 0; i < count; i++)
      clock_bench(&benches[i], &ports, cycle);
    conflicts += ports.conflict;
  }
  return conflicts;
}

Test(sram, an_item_passes_in_three_cycles_and_one_follows_in_each) {
  Bench bench = bench_of(1, 8, 64, 160, 8, 8);
  cr_assert_eq(run_benches(&bench, 1, false), 0);
  cr_assert_eq(bench.first_out, 3); // Gathered in 0, written in 1, read in 2.
  cr_assert_eq(bench.last_out, 3 + 19);
}

Test(sram, a_line_is_written_once_it_is_whole) {
  Bench bench = bench_of(1, 16, 64, 64, 4, 2);
  run_benches(&bench, 1, false);
  cr_assert_eq(bench.first_out, 3 + 3); // The fourth item, in cycle 3, completes it.
  cr_assert_eq(bench.last_out, 6 + 31);
}

Test(sram, a_wide_item_needs_a_bank_for_each_of_its_lines) {
  // 10 items of 4 lines. The banks write the 40 lines from cycle 1 on, and the last leaves 2 cycles later.
  for (int banks = 1; banks <= 4; banks *= 2) {
    Bench bench = bench_of(banks, 4, 64, 160, 16, 16);
    run_benches(&bench, 1, false);
    cr_assert_eq(bench.last_out, 40 / banks + 2);
  }
}

Test(sram, a_single_port_writes_first_and_reads_afterwards) {
  Bench bench = bench_of(1, 8, 64, 160, 8, 8);
  // The 20 lines are written in cycles 1 to 20, of which all but the first turn a read away.
  cr_assert_eq(run_benches(&bench, 1, true), 19);
  cr_assert_eq(bench.first_out, 22);
  cr_assert_eq(bench.last_out, 41);
}

Test(sram, two_banks_hide_a_single_port) {
  Bench bench = bench_of(2, 8, 64, 160, 8, 8); // Line n is read while n + 1 is written to the other bank.
  cr_assert_eq(run_benches(&bench, 1, true), 0);
  cr_assert_eq(bench.last_out, 3 + 19);
}

Test(sram, two_buffers_in_one_bank_share_its_ports) {
  Bench benches[] = {bench_of(1, 8, 32, 160, 8, 8), bench_of(1, 8, 32, 160, 8, 8)};
  cr_assert_eq(run_benches(benches, 2, false), 20);
  cr_assert_eq(benches[0].last_out, 22);
  cr_assert_eq(benches[1].last_out, 22 + 20);
}

Test(sram, a_full_buffer_takes_no_more) {
  Bench bench = bench_of(1, 8, 5, 800, 8, 8);
  bench.holds_back = true;
  run_benches(&bench, 1, false);
  cr_assert_eq(bench.counters[SRAM_STORED].value, 5);
  cr_assert_eq(bench.filled, 2 + 5 + 2); // Each of the two registers holds two items.
}

Test(sram, each_transfer_starts_on_a_fresh_line) {
  Bench bench = bench_of(1, 8, 64, 9, 3, 1); // 9 bytes take 2 lines.
  bench.to_fill = 4 * 3;
  run_benches(&bench, 1, false);
  cr_assert_eq(bench.lines_written, 4 * 2);
  cr_assert_eq(bench.drained, 4 * 9);
}
