// accelsim exec: the recordings of VTA's Verilog, and programs that go wrong.
#include "assembler.h"

#include "formats/board_file.h"
#include "support/trial.h"
#include "tiled/machine/stored_program.h"

#include <zlib.h>

static const char *recorded_board(const json_t *expected) {
  return board_path(PYNQ_SIZES,
                    arena_printf(test_arena(),
                                 ", \"CORE\": \"chisel\", \"MEM_LATENCY\": %ld, \"MEM_READ_INTERVAL\": %ld, "
                                 "\"MEM_WRITE_LATENCY\": %ld",
                                 report_integer(expected, "read_latency"),
                                 report_integer(expected, "read_interval"),
                                 report_integer(expected, "write_latency")));
}

static Bytes file_in(const char *folder, const char *name) {
  return file_read(test_arena(), arena_printf(test_arena(), "%s%s", folder, name), MAX_FILE_BYTES);
}

static json_t *expected_in(const char *folder) {
  const Bytes text = file_in(folder, "expected.json.gz");
  return read_json(scratch_file("expected.json", text.data, text.size));
}

static void hold_recording(const char *folder, const char *mode, const char *isa) {
  const json_t *expected = expected_in(folder);
  const Bytes before = file_in(folder, "dram.bin.gz");
  const JobResult result =
      job_done(RUN_JOB("exec", "config", recorded_board(expected), "mode", mode, "isa", isa, "dram",
                       scratch_file("before.bin", before.data, before.size), "out-dram",
                       scratch_path("after.bin"), "instructions",
                       arena_printf(test_arena(), "0x%lx:%ld", report_integer(expected, "instruction_address"),
                                    report_integer(expected, "instruction_count"))));
  const Bytes after = raw_file_read(test_arena(), scratch_path("after.bin"), MAX_FILE_BYTES);
  cr_assert_eq((int64_t)crc32_z(0, after.data, after.size), report_integer(expected, "dram_after_crc32"), "%s",
               folder);
  cr_assert_eq(report_integer(result.report, "cycles"), report_integer(expected, "cycles"), "%s", folder);
  const json_t *instructions = report_at(result.report, "instructions");
  const char *const keys[] = {"dispatch", "start", "end"};
  for (size_t i = 0; i < json_array_size(report_at(expected, "end")); i++)
    for (int key = 0; key < COUNT_OF(keys); key++)
      if (!json_equal(json_object_get(json_array_get(instructions, i), keys[key]),
                      json_array_get(json_object_get(expected, keys[key]), i)))
        cr_assert_fail("%s: %s of instruction %zu", folder, keys[key], i);
}

Test(programs, both_modes_give_the_verilogs_bytes_and_cycles) {
  const Paths folders = project_paths("tests/data/vta/programs/*/");
  for (int i = 0; i < folders.count; i++) {
    hold_recording(folders.items[i], "cppsim", NULL);
    hold_recording(folders.items[i], "rtlsim", i % 2 ? "plain" : NULL);
  }
}

typedef struct {
  RunWatcher watcher;
  json_t *bursts[2];
} BurstLog;

static void log_burst(RunWatcher *watcher, const BusBurst *burst) {
  json_array_append_new(((BurstLog *)watcher)->bursts[burst->master == UNIT_STORE],
                        json_pack("[IIi]", burst->cycle, burst->address, burst->beats));
}

Test(programs, every_burst_is_the_verilogs) {
  const Paths folders = project_paths("tests/data/vta/programs/*/");
  for (int i = 0; i < folders.count; i++) {
    const json_t *expected = expected_in(folders.items[i]);
    const Board board = board_for_tiled(
        board_file_read(test_arena(), recorded_board(expected), &(Warnings){.arena = test_arena()}));
    const TiledCore *core = core_of(test_arena(), &board);
    const Bytes dram = file_in(folders.items[i], "dram.bin.gz");
    BurstLog log = {{.burst = log_burst}, {json_array(), json_array()}};
    stored_program_run(test_arena(),
                       stored_program_read(test_arena(), core, dram.data, (int64_t)dram.size,
                                           report_integer(expected, "instruction_address"),
                                           report_integer(expected, "instruction_count")),
                       &log.watcher);
    for (int writes = 0; writes < 2; writes++) {
      cr_assert(json_equal(log.bursts[writes], report_at(expected, writes ? "write_bursts" : "read_bursts")),
                "%s", folders.items[i]);
      json_decref(log.bursts[writes]);
    }
  }
}

enum { DATA_BYTES = 1 << 16 };

static const char *const chisel = ", \"CORE\": \"chisel\", \"MEM_LATENCY\": 60";

static JobResult run_sources(const char *keys, const Source *sources, int count) {
  Image image = image_new(PYNQ_SIZES, DATA_BYTES);
  for (int i = 0; i < count; i++)
    assemble(&image, sources[i]);
  return execute_image(&image, board_path(PYNQ_SIZES, keys), "rtlsim");
}

#define RUN_SOURCES(keys, ...) run_sources(keys, (Source[]){__VA_ARGS__}, COUNT_OF(((Source[]){__VA_ARGS__})))

static Source copy(int opcode, int buffer, int width, int tokens) {
  return (Source){.opcode = opcode, .tokens = tokens, .buffer = buffer, .rows = 1, .width = width};
}

static Source finish(int tokens) { return (Source){.opcode = FINISH, .tokens = tokens}; }

// On sums[0], again and again, as DRAM is all zeros.
static Source add_one(int times, int tokens) {
  return (Source){ALU,           tokens, .end = 1, .counts = {1, times}, .function = 2, .immediate_used = 1,
                  .immediate = 1};
}

static void assert_fault(JobResult result, const char *kinds, const char *part) {
  assert_job_ends(result, ACCELSIM_FAULT, part);
  cr_assert_str_eq(fault_kinds(result), arena_printf(test_arena(), "%s ", kinds));
}

Test(programs, a_token_that_never_comes_is_a_deadlock) {
  const JobResult result = RUN_SOURCES("", copy(LOAD, INPUTS, 1, FROM_NEXT | TO_NEXT), finish(FROM_PREVIOUS));
  assert_job_ends(
      result, ACCELSIM_DEADLOCK,
      "instruction 0 of the load module waits for a token from the compute module, and instruction 1");
  cr_assert(json_is_null(report_at(result.report, "instructions.1.start")));
  assert_contains(result.text, "for ever");
}

Test(programs, a_full_queue_can_keep_the_giver_out) {
  Source sources[515];
  for (int i = 0; i < 513; i++)
    sources[i] = copy(LOAD, INPUTS, 0, i ? 0 : FROM_NEXT);
  sources[513] = copy(LOAD, MICRO_OPS, 0, TO_PREVIOUS);
  sources[514] = finish(0);
  assert_job_ends(run_sources("", sources, 515), ACCELSIM_DEADLOCK, "fetch holds instruction 512");
  job_done(run_sources("", (sources[1] = sources[0], sources + 1), 514));
}

Test(programs, the_hardwares_hazards_are_faults) {
  const Source micro_op = copy(LOAD, MICRO_OPS, 1, 0), sums = copy(LOAD, SUMS, 1, 0);
  const Source store = copy(STORE, OUTPUTS, 1, FROM_PREVIOUS | TO_PREVIOUS);
  job_done(RUN_SOURCES(chisel, micro_op, sums, add_one(1, TO_NEXT), store, finish(FROM_NEXT)));
  assert_fault(RUN_SOURCES(chisel, micro_op, sums, add_one(1, TO_NEXT), copy(STORE, OUTPUTS, 1, FROM_PREVIOUS),
                           finish(0)),
               "early-finish", "STORE at instruction 3");
  assert_fault(RUN_SOURCES(chisel, micro_op, sums, add_one(1, 0), copy(STORE, OUTPUTS, 1, TO_PREVIOUS),
                           finish(FROM_NEXT)),
               "race", "entry 0 of the output buffer, which instruction 2 writes");
  assert_fault(RUN_SOURCES(chisel, micro_op, add_one(1, TO_NEXT), store, finish(FROM_NEXT)), "undefined",
               "output 0");
  assert_fault(RUN_SOURCES(chisel, micro_op, sums, add_one(2, 0), finish(0)), "alu-forwarding",
               "instruction 2");
  job_done(RUN_SOURCES("", micro_op, sums, add_one(2, 0), finish(0)));
  assert_fault(RUN_SOURCES(chisel, copy(LOAD, INPUTS, 2048, 0), finish(0)), "load-overflow", "split it");
  job_done(RUN_SOURCES(", \"CORE\": \"chisel\", \"MEM_LATENCY\": 10", copy(LOAD, INPUTS, 2048, 0), finish(0)));
  assert_fault(RUN_SOURCES(chisel, copy(LOAD, 5, 1, 0), finish(0)), "unbuilt", "buffer 5");
  Source gives[257];
  for (int i = 0; i < 257; i++)
    gives[i] = i < 256 ? copy(LOAD, INPUTS, 0, TO_NEXT) : finish(0);
  assert_fault(run_sources(chisel, gives, 257), "token-overflow", "instruction 255");
  assert_contains(job_done(run_sources(chisel, gives + 1, 256)).warnings, "255 of its tokens are never taken");
}

Test(programs, a_malformed_instruction_is_named) {
  const struct {
    Source source;
    const char *part;
  } cases[] = {{{.opcode = 5}, "instruction 0: its opcode is 5"},
               {copy(LOAD, 6, 1, 0), "buffer 6"},
               {copy(LOAD, OUTPUTS, 1, 0), "can only be stored"},
               {copy(STORE, INPUTS, 1, 0), "only the output buffer"},
               {copy(LOAD, INPUTS, 1, FROM_PREVIOUS), "the load module has none on that side"},
               {copy(LOAD, WEIGHTS, 1025, 0), "entry 1024 of the weight buffer, which has 1024"},
               {copy(LOAD, WEIGHTS, 257, 0), "byte 65791 of DRAM, but the image has 65568"},
               {{GEMM, .end = 1}, "no steps"},
               {{GEMM, .end = 2048, .counts = {16383, 16383}}, "which is the limit"},
               {{ALU, .end = 1, .counts = {1, 1}, .function = 6}, "ALU function is 6"},
               {finish(0), "give a count of 1"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_job_ends(RUN_SOURCES("", cases[i].source, finish(0)), ACCELSIM_BAD_INPUT, cases[i].part);
  assert_job_ends(RUN_SOURCES("", copy(LOAD, INPUTS, 1, 0)), ACCELSIM_BAD_INPUT, "is not FINISH");
  const char *const places[][2] = {
      {"0", "as in 0x1000:53"}, {"8:1", "multiple"}, {"65536:2", "do not lie within"}};
  for (int i = 0; i < COUNT_OF(places); i++)
    assert_job_ends(RUN_JOB("exec", "dram", scratch_path("before.bin"), "instructions", places[i][0]),
                    ACCELSIM_BAD_INPUT, places[i][1]);
}

Test(programs, a_run_has_a_waveform_a_timeline_and_a_page) {
  job_done(RUN_SOURCES("", copy(LOAD, INPUTS, 40, TO_NEXT), finish(FROM_PREVIOUS)));
  const JobResult result = job_done(RUN_JOB("exec", "dram", scratch_path("before.bin"), "instructions",
                                            "65536:2", "trace", scratch_path("run.vcd"), "timeline",
                                            scratch_path("run.json"), "html", scratch_path("run.html")));
  cr_assert_str_eq(report_text(result.report, "instructions.1.waited_for"), "token of 0");
  assert_contains(read_text(scratch_path("run.json")),
                  arena_printf(test_arena(), "\"busy\":%ld}", report_integer(result.report, "nodes.0.busy")));
  assert_contains(read_text(scratch_path("run.html")), "\"fetch\"");
  assert_contains(read_text(scratch_path("run.vcd")), "m_axi_gmem_RDATA");
}
