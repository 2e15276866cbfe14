// Brevitas exports, against qonnx's values and the units that FINN made of them.
#include "support/graph.h"
#include "support/job.h"

#include <string.h>
#include <sys/stat.h>

static const char *case_file(const char *name, const char *file) {
  return project_path("tests/data/qonnx/%s/%s", name, file);
}

static JobResult run_file(const char *name, const char *file, const char *arch, const char *mode) {
  return RUN_JOB("run", "model", case_file(name, file), "arch", arch, "mode", mode, "input",
                 case_file(name, "input.npy"), "expect", case_file(name, "output.npy"), "expect-within",
                 "1e-4");
}

static JobResult run_case(const char *name, const char *arch, const char *mode) {
  return run_file(name, "model.onnx.gz", arch, mode);
}

static const char *unit_names(JobResult result) {
  const json_t *nodes = report_at(result.report, "nodes");
  const char *names = "";
  for (size_t i = 0; i < json_array_size(nodes); i++) {
    const char *name = report_text(json_array_get(nodes, i), "name");
    if (!strstr(name, "FIFO") && !strstr(name, "WidthConverter"))
      names = text_of("%s%s\n", names, name);
  }
  return names;
}

Test(streamline, a_chain_has_the_models_values_and_finns_units) {
  const char *const names[] = {
      "cnv_w1a1",         "conv1d_vgg",         "mlp_float_input",       "mlp_full_range",
      "mobilenet_trunc2", "mlp_w4a4_bias_qcdq", "pool_before_activation"};
  for (int i = 0; i < COUNT_OF(names); i++)
    cr_expect_str_eq(unit_names(job_done(run_case(names[i], NULL, "cppsim"))),
                     read_text(case_file(names[i], "units.txt")), "%s", names[i]);
}

Test(streamline, every_grade_of_the_7_series_gets_the_same_units) {
  const char *const name = "mlp_full_range", *const parts[] = {"xa7z020clg400-1I", "xq7z020cl400-1I"};
  for (int i = 0; i < COUNT_OF(parts); i++)
    cr_expect_str_eq(
        unit_names(job_done(RUN_JOB("run", "model", case_file(name, "model.onnx.gz"), "fpga-part", parts[i]))),
        read_text(case_file(name, "units.txt")), "%s", parts[i]);
}

Test(streamline, the_development_branch_gets_its_own_units) {
  const char *const names[] = {"cnv_w1a1", "conv1d_vgg", "mlp_float_input", "mlp_full_range",
                               "mobilenet_trunc2"};
  for (int i = 0; i < 2 * COUNT_OF(names); i++) {
    const char *name = names[i / 2];
    const JobResult result = RUN_JOB("run", "model", case_file(name, "model.onnx.gz"), "finn-version", "dev",
                                     "mode", i % 2 ? "rtlsim" : "cppsim", "input", case_file(name, "input.npy"),
                                     "expect", case_file(name, "output.npy"), "expect-within", "1e-4");
    cr_expect_str_eq(unit_names(job_done(result)), read_text(case_file(name, "units_dev.txt")), "%s", name);
  }
}

Test(streamline, a_graph_from_finns_step_streamline_gives_the_same) {
  const char *const names[] = {"cnv_w1a1", "mobilenet_trunc1"};
  for (int i = 0; i < COUNT_OF(names); i++)
    cr_expect_str_eq(unit_names(job_done(run_file(names[i], "streamlined.onnx.gz", NULL, "cppsim"))),
                     read_text(case_file(names[i], "units.txt")), "%s", names[i]);
}

Test(streamline, branches_give_the_values_on_their_wires_and_name_finns_further_steps) {
  const char *warnings = job_done(run_case("resnet_shared", NULL, "rtlsim")).warnings;
  assert_contains(warnings, "MoveLinearPastEltwiseAdd");
  assert_contains(warnings, "InferAddStreamsLayer (before step_convert_to_hw)");
}

Test(streamline, what_finn_would_build_wrongly_is_a_fault) {
  assert_contains(fault_kinds(job_ran(run_case("conv_quant_bias", NULL, "cppsim"))), "quantised-bias");
  assert_contains(fault_kinds(job_ran(run_case("mlp_power_of_two", NULL, "cppsim"))), "rounding-ties");
}

Test(streamline, what_finn_cannot_build_is_refused_and_runs_tiled) {
  const char *const cases[][2] = {{"mlp_zero_point", "zero point"}, {"resnet_separate", "node /2/Add"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    assert_job_ends(run_case(cases[i][0], "dataflow", "cppsim"), ACCELSIM_BAD_INPUT, cases[i][1]);
    job_done(run_case(cases[i][0], "tiled", "cppsim"));
  }
}

// x and the weight 2 have the scale 1, and the result the scale 3, so no sum is an exact half.
static JobResult run_quantiser(const char *attributes, const char *output) {
  Graph *graph = graph_new();
  graph_input(graph, "x", "1 1", "INT8");
  graph_float_constant(graph, "w", "1 1", (float[]){2});
  const char *const constants[] = {"zero", "one", "two", "three", "four"};
  for (int i = 0; i < COUNT_OF(constants); i++)
    graph_float_constant(graph, constants[i], "1", (float[]){(float)i});
  graph_node(graph, "Quant", "w one zero four", "weights", "signed=1 narrow=1");
  graph_node(graph, "MatMul", "x weights", "sums", " ");
  graph_node(graph, "Quant", "sums three zero four", "y", "narrow=0 %s", attributes);
  graph_outputs(graph, "y");
  return RUN_JOB("run", "model", graph_save(graph, "rounding.onnx"), "output", output, "input",
                 scratch_integers("x.npy", "5 1", (int64_t[]){-100, -1, 1, 2, 100}));
}

Test(streamline, a_rounding_mode_is_followed_though_finn_ignores_it) {
  const char *output = scratch_path("y.npy");
  job_done(run_quantiser("rounding_mode=ROUND", output));
  assert_file_holds(output, (int64_t[]){-24, -3, 3, 3, 21}, 5, "to the nearest");
  assert_contains(fault_kinds(job_ran(run_quantiser("rounding_mode=FLOOR", output))), "rounding-mode");
  assert_file_holds(output, (int64_t[]){-24, -3, 0, 3, 21}, 5, "downwards");
}

Test(streamline, an_unsigned_quantiser_needs_its_relu) {
  assert_job_ends(run_quantiser("signed=0", NULL), ACCELSIM_BAD_INPUT, "only right behind a ReLU");
}

// A 4x4 image of two channels, named x, goes through a 1x1 convolution to `sums`.
static Graph *graph_to_sums(void) {
  Graph *graph = graph_new();
  graph_input(graph, "x", "1 2 4 4", "INT4");
  graph_float_constant(graph, "w", "2 2 1 1", (float[]){1, 0, 0, -3});
  graph_float_constant(graph, "steps", "1 2 1 1", (float[]){3, 5});
  const char *const constants[] = {"zero", "one", "two", "three", "four", "five", "six"};
  for (int i = 0; i < COUNT_OF(constants); i++)
    graph_float_constant(graph, constants[i], "1", (float[]){(float)i});
  graph_node(graph, "Quant", "w one zero four", "weights", "signed=1 narrow=1");
  graph_node(graph, "Conv", "x weights", "sums", "kernel_shape=[1,1]");
  return graph;
}

// Ends it with the same convolution of `last`.
static const char *saved_after(Graph *graph, const char *last) {
  graph_node(graph, "Conv", text_of("%s weights", last), "y", "kernel_shape=[1,1]");
  graph_outputs(graph, "y");
  return graph_save(graph, "model.onnx");
}

Test(streamline, layers_for_which_finn_has_no_unit_are_refused) {
  const char *const cases[][4] = {
      {"LeakyRelu", "sums", "alpha=0.1", "no other activation"},
      {"AveragePool", "codes", "kernel_shape=[2,2] strides=[2,2]", "only with a Trunc"},
      {"MaxPool", "codes", "kernel_shape=[2,2] strides=[3,3]", "stride is longer"},
      {"Conv", "codes weights", "kernel_shape=[1,1] strides=[1,2]", "alike in both directions"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Graph *graph = graph_to_sums();
    graph_node(graph, "Quant", "sums three zero four", "codes", "signed=1");
    graph_node(graph, cases[i][0], cases[i][1], "odd", "%s", cases[i][2]);
    graph_node(graph, "Quant", "odd five zero four", "last", "signed=1");
    const char *model = saved_after(graph, "last");
    assert_job_ends(RUN_JOB("run", "model", model), ACCELSIM_BAD_INPUT, cases[i][3]);
    job_done(RUN_JOB("run", "model", model, "arch", "tiled"));
  }
}

// `design` holds the units' values against those of the model as it was trained.
static JobResult designed(const char *model, const char *version) {
  const JobResult result =
      job_ran(RUN_JOB("design", "model", model, "board", "Pynq-Z2", "finn-version", version));
  cr_assert_gt(report_integer(result.report, "value_check.compared"), 0);
  return result;
}

Test(streamline, a_truncated_average_may_feed_a_convolution) {
  Graph *graph = graph_to_sums();
  graph_node(graph, "Relu", "sums", "positive", " ");
  graph_node(graph, "Quant", "positive three zero four", "codes", "signed=0 narrow=0");
  graph_node(graph, "AveragePool", "codes", "means", "kernel_shape=[2,2] strides=[2,2]");
  graph_node(graph, "Mul", "means four", "totals", " ");
  graph_node(graph, "Trunc", "totals three zero six four", "last", " ");
  const char *model = saved_after(graph, "last");
  assert_contains(unit_names(job_done(designed(model, "0.10"))), "Pool_hls_0\nMVAU_rtl_0");
  assert_contains(fault_kinds(designed(model, "dev")), "other-units"); // It transposes the output in units.
}

Test(streamline, scales_by_channel_may_feed_a_depthwise_layer) {
  Graph *graph = graph_to_sums();
  graph_float_constant(graph, "d", "2 1 2 2", (float[]){1, 2, 3, 4, -1, 2, -3, 4});
  graph_node(graph, "Quant", "d one zero four", "filters", "signed=1 narrow=1");
  graph_node(graph, "Quant", "sums steps zero four", "codes", "signed=1");
  graph_node(graph, "Conv", "codes filters", "more", "kernel_shape=[2,2] group=2");
  graph_float_constant(graph, "seven", "1", (float[]){7});
  graph_node(graph, "Quant", "more seven zero four", "last", "signed=1");
  const JobResult result = job_done(designed(saved_after(graph, "last"), "0.10"));
  assert_contains(unit_names(result), "VVAU_hls_0");
  assert_contains(result.warnings, "MoveMulPastDWConv");
}

Test(streamline, pack_leaves_out_a_float_product_on_the_host) {
  const char *model = case_file("mlp_float_input", "model.onnx.gz"), *folder = scratch_path("weights");
  cr_assert_eq(mkdir(folder, 0777), 0);
  const JobResult packed = job_done(RUN_JOB("pack", "model", model, "out", folder));
  cr_assert_eq(json_array_size(report_at(packed.report, "images")), 2);
  job_done(RUN_JOB("run", "model", model, "weights", folder, "input", case_file("mlp_float_input", "input.npy"),
                   "expect", case_file("mlp_float_input", "output.npy"), "expect-within", "1e-4"));
  const JobResult loaded = RUN_JOB("run", "model", model, "layout", "vta", "weights", folder);
  assert_job_ends(loaded, ACCELSIM_BAD_INPUT, "give them in the model");
  cr_assert_null(strstr(loaded.error, "vta"), "%s", loaded.error);
}
