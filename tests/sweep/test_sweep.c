#include "base/text.h"
#include "formats/json.h"
#include "support/graph.h"
#include "support/inputs.h"
#include "support/job.h"

#include <string.h>
#include <sys/file.h>

static void require(bool holds, const char *what) { cr_assert(holds, "%s", what); }

static void require_same_file(const char *path, const char *expected) {
  require(text_equal(read_text(path), expected), read_text(path));
}

static json_t *rows_of(const char *path) {
  json_t *rows = json_owned(test_arena(), json_array());
  for (const char *line = read_text(path); *line; line = strchr(line, '\n') + 1)
    require(json_array_append_new(rows, json_loads(line, JSON_DISABLE_EOF_CHECK, NULL)) == 0, line);
  return rows;
}

// The row says what a run of its point says.
static void require_like_run(const json_t *row, JobResult run) {
  static const char *const statuses[] = {"ok", "", "illegal", "deadlock"};
  static const char *const keys[] = {"cycles",     "latency_cycles", "interval_cycles", "frames_per_second",
                                     "runtime_ms", "pe_utilisation", "limited_by"};
  require(text_equal(report_text(row, "status"), statuses[run.status]), run.error);
  if (run.status != ACCELSIM_DONE) {
    const char *reason = report_text(row, "reason");
    assert_contains(run.error, text_starts_with(reason, "board: ") ? strchr(reason, ' ') : reason);
    return;
  }
  for (int i = 0; i < COUNT_OF(keys); i++)
    require(json_equal(report_at(row, keys[i]), report_at(run.report, keys[i])), keys[i]);
  json_t *resources = json_object_get(run.report, "resources");
  for (void *at = json_object_iter(resources); at; at = json_object_iter_next(resources, at))
    require(json_equal(report_at(row, json_object_iter_key(at)), json_object_iter_value(at)), "a resource");
}

Test(sweep, gives_what_runs_of_the_dataflow_machine_give) {
  const char *model = project_path("models/residual.json"), *out = scratch_path("rows.jsonl");
  const JobResult sweep =
      job_done(RUN_JOB("sweep", "model", model, "config", "pynq", "vary", "skip.depth=2,64", "vary",
                       "c*.PE,sum.PE=2..4", "vary", "BUS_WIDTH=32..64+16", "out", out));
  const json_t *rows = rows_of(out);
  require(json_array_size(rows) == 18 && report_integer(sweep.report, "ok") == 4 &&
              report_integer(sweep.report, "deadlock") == 4,
          sweep.text);
  for (int i = 0; i < 18; i++) {
    const int pe = 2 + i / 3 % 3;
    const char *folding =
        scratch_json("folding.json", "{'skip': {'depth': %d}, 'conv': {'PE': %d}, 'sum': {'PE': %d}}",
                     i < 9 ? 2 : 64, pe, pe);
    const json_t *row = json_array_get(rows, (size_t)i);
    if (pe != 3 || i % 3 != 1) // Of two faults, either may be named.
      require_like_run(row, RUN_JOB("run", "model", model, "folding", folding, "frames", "8", "config",
                                    scratch_board("'BUS_WIDTH': %d", 32 + 16 * (i % 3))));
  }
  require(report_integer(rows, "17.multipliers") == 32, "4 x 8 multipliers");
  require(report_integer(rows, "17.sram_bytes") == (32 + 256 + 32) << 10, "the PYNQ's three SRAMs");
}

static const char *tiled_model(const char *tile) {
  return scratch_json(
      "tiled.json",
      "{'input': {'shape': [8, 8, 32], 'type': 'INT8'}, 'layers': [{'name': 'a.b', 'op': 'conv', "
      "'kernel': 3, 'filters': 32, 'shift': 8, 'output_type': 'INT8', 'tile': {%s}}]}",
      tile);
}

Test(sweep, gives_what_runs_of_the_tiled_machine_give) {
  const char *out = scratch_path("rows.jsonl");
  const JobResult sweep =
      job_done(RUN_JOB("sweep", "model", tiled_model("'co': 1"), "vary", "LOG_BLOCK=3,4", "vary",
                       "log_inp_buff_size=3,12", "vary", "a.b.h=1..6x3", "out", out));
  const json_t *rows = rows_of(out);
  require(json_array_size(rows) == 8 && report_integer(sweep.report, "ok") == 5, sweep.text);
  for (int i = 0; i < 8; i++)
    require_like_run(
        json_array_get(rows, (size_t)i),
        RUN_JOB("run", "model", tiled_model(i % 2 ? "'co': 1, 'h': 3" : "'co': 1, 'h': 1"), "frames", "8",
                "config",
                scratch_board("'LOG_BLOCK': %d, 'LOG_INP_BUFF_SIZE': %d", 3 + i / 4, i & 2 ? 12 : 3)));
  require(report_integer(rows, "2.multipliers") == 64, "8 x 8 multipliers");
}

Test(sweep, reaches_inserted_nodes_and_the_clock_of_ideal_streams) {
  const char *model = project_path("models/depthwise_separable.json"), *out = scratch_path("rows.jsonl");
  job_done(RUN_JOB("sweep", "model", model, "vary", "*_window.SIMD=4", "vary", "CLOCK_MHZ=62.5", "out", out));
  const json_t *row = json_array_get(rows_of(out), 0);
  require_like_run(row, RUN_JOB("run", "model", model, "frames", "8", "clock-ns", "16", "folding",
                                scratch_json("folding.json", "{'depthwise_window': {'SIMD': 4}}")));
  assert_contains(report_text(row, "warnings"), "scrambled");
}

static JobResult small_sweep(const char *out, const char *option, const char *value) {
  return RUN_JOB("sweep", "model", project_path("models/stall.json"), "vary", "second.PE=1..4", "vary",
                 "second.SIMD=2,4,8", "out", out, option, value);
}

static const char *whole_sweep(const char *name) {
  job_done(small_sweep(scratch_path(name), "threads", "1"));
  return read_text(scratch_path(name));
}

Test(sweep, trades_off_the_chosen_columns) {
  const JobResult sweep = job_done(small_sweep(NULL, "pareto", "interval_cycles,second.PE"));
  require(json_array_size(report_at(sweep.report, "front")) == 3, sweep.text);
  for (int i = 0; i < 3; i++) // SIMD is free here, so the widest wins for each legal PE.
    require(report_integer(sweep.report, arena_printf(test_arena(), "front.%d.point", i)) ==
                (int[]){12, 6, 3}[i],
            sweep.text);
}

Test(sweep, resumes_from_a_cut_at_any_place_with_any_threads) {
  for (int format = 0; format < 2; format++) {
    const char *name = format ? "rows.jsonl" : "rows.csv", *whole = whole_sweep(name);
    const size_t first_line = strcspn(whole, "\n"), size = strlen(whole);
    int lines = format - 1;
    for (size_t cut = 0; cut <= size; lines += whole[cut++] == '\n') {
      if (cut % 97 > 0 && cut + 3 < size && cut != first_line && cut != 3)
        continue;
      const char *path = scratch_file(name, whole, cut);
      const JobResult sweep = job_done(small_sweep(path, "threads", cut % 2 ? "2" : "3"));
      const int kept = lines + (whole[cut] == '\n');
      require(report_integer(sweep.report, "resumed") == (kept < 0 ? 0 : kept), sweep.text);
      require_same_file(path, whole);
    }
  }
}

static bool until_half(void *context __attribute__((unused)), const char *stage __attribute__((unused)),
                       double fraction) {
  return fraction < 0.5;
}

Test(sweep, keeps_its_rows_when_it_is_stopped) {
  const char *out = scratch_path("stopped.csv");
  const char *const options[] = {"model",   project_path("models/stall.json"),
                                 "vary",    "second.PE=1..4",
                                 "vary",    "second.SIMD=2,4,8",
                                 "out",     out,
                                 "threads", "1"};
  accelsim_job *job = accelsim_job_new();
  for (int i = 0; i < COUNT_OF(options); i += 2)
    accelsim_set(job, options[i], options[i + 1]);
  accelsim_on_progress(job, until_half, NULL);
  require(accelsim_execute(job, "sweep") == ACCELSIM_BAD_INPUT, "it stops");
  assert_contains(accelsim_error(job), "keeps 6 rows");
  require(report_integer(job_done(small_sweep(out, NULL, NULL)).report, "resumed") == 6, "six rows are kept");
  accelsim_job_free(job);
  require_same_file(out, whole_sweep("whole.csv"));
}

Test(sweep, leaves_a_foreign_file_alone) {
  const char *whole = whole_sweep("rows.csv"), *out = scratch_path("rows.csv");
  const char *const changes[][3] = {
      {"vary", "first.PE=1", "another grid"},
      {"folding", scratch_json("f.json", "{'first': {'PE': 1}}"), "another model"},
      {"config", "pynq", "board"},
      {"frames", "9", "other options"}};
  for (int i = 0; i < COUNT_OF(changes); i++)
    assert_job_ends(small_sweep(out, changes[i][0], changes[i][1]), ACCELSIM_BAD_INPUT, changes[i][2]);
  assert_job_ends(RUN_JOB("sweep", "model", project_path("models/stall.json"), "vary", "second.PE=1..4", "vary",
                          "second.SIMD=2,4,16", "out", out),
                  ACCELSIM_BAD_INPUT, "made with another grid");
  flock(fileno(file_open(test_arena(), out)), LOCK_EX);
  assert_job_ends(small_sweep(out, NULL, NULL), ACCELSIM_BAD_INPUT, "another sweep is writing");
  require_same_file(out, whole);

  job_done(small_sweep(scratch_path("board.csv"), "config", "pynq"));
  assert_job_ends(small_sweep(scratch_path("board.csv"), "config", "ultra96"), ACCELSIM_BAD_INPUT,
                  "with another board");
  static const char *const others[][2] = {
      {"a.csv", "notes"}, {"b.csv", "x,y\n1,2\n"}, {"c.jsonl", "{\"point\":1}"}};
  for (int i = 0; i < COUNT_OF(others); i++) {
    const char *path = scratch_text(others[i][0], others[i][1]);
    assert_job_ends(small_sweep(path, NULL, NULL), ACCELSIM_BAD_INPUT, "line 1");
    require_same_file(path, others[i][1]);
  }
}

Test(sweep, does_not_resume_with_another_shape) {
  const char *model = graph_save(graph_of_one("GlobalMaxPool", "x", "0 1 0 0", NULL, "%s", ""), "m.onnx"),
             *out = scratch_path("rows.csv");
  job_done(RUN_JOB("sweep", "model", model, "shape", "1x1x4x4", "vary", "LOG_BLOCK=4", "out", out));
  assert_job_ends(RUN_JOB("sweep", "model", model, "shape", "1x1x8x8", "vary", "LOG_BLOCK=4", "out", out),
                  ACCELSIM_BAD_INPUT, "another model");
}

Test(sweep, merges_shards_and_notices_missing_doubled_and_foreign_rows) {
  const char *a = scratch_path("a.csv"), *b = scratch_path("b.jsonl"), *foreign = scratch_path("c.csv"),
             *out = scratch_path("all.csv");
  job_done(small_sweep(a, "shard", "1/2"));
  job_done(small_sweep(b, "shard", "2/2"));
  job_done(small_sweep(foreign, "clock-ns", "5"));
  const char *const faults[][2] = {{NULL, "6 of the 12 points have no row, the first being point 2"},
                                   {a, "line 2: point 1 is already in"},
                                   {foreign, "c.csv: line 2: this row was made with other options"}};
  for (int i = 0; i < COUNT_OF(faults); i++)
    assert_job_ends(RUN_JOB("sweep", "", "merge", "", a, "", faults[i][0], "out", out), ACCELSIM_BAD_INPUT,
                    faults[i][1]);
  job_done(RUN_JOB("sweep", "", "merge", "", b, "", a, "out", out));
  require_same_file(out, whole_sweep("whole.csv"));
}

Test(sweep, varies_the_core) {
  const char *model = project_path("models/vvau.json");
  const JobResult sweep =
      job_done(RUN_JOB("sweep", "model", model, "arch", "tiled", "frames", "1", "vary", "CORE=chisel"));
  const JobResult run =
      job_done(RUN_JOB("run", "model", model, "arch", "tiled", "config", scratch_board("'CORE': 'chisel'")));
  cr_assert_eq(report_integer(sweep.report, "front.0.cycles"), report_integer(run.report, "cycles"));
  assert_job_ends(RUN_JOB("sweep", "model", model, "arch", "tiled", "vary", "CORE=hls,chise"),
                  ACCELSIM_BAD_INPUT, "give \"hls\" or \"chisel\"");
}

Test(sweep, names_a_renamed_column) {
  static const char *const renamed[][3] = {
      {"\"lut\"", "\"LUTs\"", "it has 'LUTs', but a sweep's own file has 'lut'"},
      {"\"frames_per_second\"", "\"fps\"", "it has 'fps', but a sweep's own file has 'frames_per_second'"},
      {"\"faults\"", "\"notes\"", "it has 'notes', but a sweep's own file has 'faults'"},
      {"\"status\"", "\"state\"", "none is named 'status'"}};
  for (const char *const *file = (const char *const[]){"rows.csv", "rows.jsonl", NULL}; *file; file++) {
    const char *rows = whole_sweep(*file);
    for (int i = 0; i < COUNT_OF(renamed); i++) {
      const char *at = strstr(rows, renamed[i][0]),
                 *edited = arena_printf(test_arena(), "%.*s%s%s", (int)(at - rows), rows, renamed[i][1],
                                        at + strlen(renamed[i][0]));
      assert_job_ends(RUN_JOB("sweep", "", "merge", "", scratch_text(*file, edited)), ACCELSIM_BAD_INPUT,
                      renamed[i][2]);
    }
  }
}

Test(sweep, keeps_names_text_in_a_spreadsheet_and_reads_them_back) {
  static const char *const names[][2] = {{"=1+1", "\"'=1+1\""},
                                         {" @a", "\"' @a\""},
                                         {"007", "\"'007\""},
                                         {"\\u0027a", "\"''a\""},
                                         {"a\\u0022,b;-c\\n", "\"a\"\",b;'-c?\""}};
  for (int i = 0; i < COUNT_OF(names); i++) {
    const char *model = scratch_json("model.json",
                                     "{'input': {'shape': [8], 'type': 'UINT4'}, 'layers': [{'name': '%s', "
                                     "'op': 'mvau', 'filters': 8}]}",
                                     names[i][0]);
    const char *csv = scratch_path(arena_printf(test_arena(), "%d.csv", i)),
               *lines = scratch_path(arena_printf(test_arena(), "%d.jsonl", i)),
               *back = scratch_path("back.jsonl");
    job_done(RUN_JOB("sweep", "model", model, "arch", "dataflow", "vary", "*.PE=2,3", "out", csv));
    job_done(RUN_JOB("sweep", "model", model, "arch", "dataflow", "vary", "*.PE=2,3", "out", lines));
    assert_contains(read_text(csv), names[i][1]);
    job_done(RUN_JOB("sweep", "", "merge", "", csv, "out", back));
    require_same_file(back, read_text(lines));
  }
}

Test(sweep, names_each_mistake) {
  static const char *const mistakes[][3] = {{"vary", "first.PE", "give a key and its values"},
                                            {"vary", "first.PE=1,,2", "a value is missing"},
                                            {"vary", "first.PE=4..2", "no rising range"},
                                            {"vary", "first.PE=0..8x2", "no rising range"},
                                            {"vary", "first.PE=1..4,2.0", "2 comes twice"},
                                            {"vary", "first.PE=1.5", "has a fraction"},
                                            {"vary", "first.PE=1..99999999999", "more than 1000000 points"},
                                            {"vary", "first.PE=1..83334", "more than 1000000 points"},
                                            {"vary", "frist.PE=1", "the nearest is 'first'"},
                                            {"vary", "first.SIND=1", "the nearest is 'SIMD'"},
                                            {"vary", "first.mem_mode=inside", "give one of"},
                                            {"vary", "first.co=1", "--arch tiled"},
                                            {"vary", "*.PE=1", "sets the PE of second too"},
                                            {"vary", "PE=1", "write NODE.PE"},
                                            {"vary", "LOG_BLOK=1", "did you mean LOG_BLOCK"},
                                            {"vary", "LOG_BLOCK_IN=1", "no key that changes a board"},
                                            {"vary", "LOG_BLOCK=1", "add --config"},
                                            {"arch", "tiled", "use --arch dataflow"},
                                            {"shard", "0/4", "from 1 to N"},
                                            {"pareto", "lut,cylces", "the nearest is 'cycles'"},
                                            {"out", "rows.txt", ".csv or .jsonl"},
                                            {"", "model.onnx", "a model goes with --model"}};
  for (int i = 0; i < COUNT_OF(mistakes); i++)
    assert_job_ends(small_sweep(scratch_path("rows.csv"), mistakes[i][0], mistakes[i][1]), ACCELSIM_BAD_INPUT,
                    mistakes[i][2]);
  require(!fopen(scratch_path("rows.csv"), "re"), "no file is left");
}
