// Float ONNX models, against what onnxruntime gave for them.
#include "support/frame_values.h"
#include "support/inputs.h"
#include "support/trial.h"

#include "formats/arrays/npy.h"
#include "formats/arrays/npz.h"
#include "formats/onnx/onnx_edit.h"

static const char *recording_of(const char *model) {
  return text_of("%.*s.npz", (int)(strlen(model) - strlen(".onnx")), model);
}

static const Tensor *recorded(const char *model, const char *name) {
  return array_load(test_arena(), npz_open(test_arena(), recording_of(model), name), float_type());
}

static double relative_rms(const float *got, const float *expected, int64_t count) {
  double errors = 0, squares = 0;
  for (int64_t i = 0; i < count; i++) {
    errors += pow((double)got[i] - expected[i], 2);
    squares += pow(expected[i], 2);
  }
  return sqrt(errors / squares);
}

Test(onnx_model, binary32_gives_onnxruntimes_values) {
  const Paths models = project_paths("tests/data/onnxruntime/*.onnx");
  for (const char **model = models.items; model < models.items + models.count; model++) {
    const Network *network = read_model(*model);
    const Tensor *output = network->outputs.items[0], *expected = recorded(*model, "y");
    network->inputs.items[0]->values = recorded(*model, "x")->values;
    run_frame(network, isa_best());
    Shape frame = expected->shape;
    frame.dims[0] = 1;
    cr_assert(shape_equal(output->shape, frame) &&
                  relative_rms(output->values, expected->values, tensor_elements(output)) < 1e-6,
              "%s", *model);
  }
}

// docs/conv-pe.md derives it.
static double error_bound(const json_t *nodes) {
  double bound = 0;
  for (size_t i = 0; i < json_array_size(nodes); i++) {
    const json_t *node = json_array_get(nodes, i);
    bound += json_object_get(node, "error") ? 0x1p-10 : 0;
    bound +=
        json_object_get(node, "plans") && json_is_false(report_at(node, "plans.0.depthwise")) ? 1.0 / 254 : 0;
  }
  return bound;
}

// Returns rtlsim's nodes, and leaves the outputs in y.npy.
static const json_t *compare_within_bound(const char *model, const char *board) {
  const JobResult result = job_done(RUN_JOB("compare", "config", board, "model", model, "input",
                                            recording_of(model), "output", scratch_path("y.npy")));
  const Tensor *got = npy_read(test_arena(), scratch_path("y.npy"), float_type()),
               *expected = recorded(model, "y");
  const json_t *nodes = report_at(result.report, "rtlsim.nodes");
  cr_assert(shape_equal(got->shape, expected->shape) &&
                json_equal(nodes, report_at(result.report, "cppsim.nodes")),
            "%s", model);
  const double error = relative_rms(got->values, expected->values, tensor_elements(got));
  cr_assert_leq(error, error_bound(nodes), "%s is off by %g", model, error);
  return nodes;
}

Test(onnx_model, both_modes_stay_within_the_bound_of_onnxruntime) {
  const Paths models = project_paths("tests/data/onnxruntime/*.onnx");
  const char *small = scratch_board("'LOG_BATCH': 1, 'LOG_BLOCK': 2, 'FILTER_CAP': 16, 'FILTER_COLUMNS': 2");
  for (int i = 0; i < 2 * models.count; i++)
    compare_within_bound(models.items[i / 2], i % 2 ? small : "ultra96.json");
}

Test(onnx_model, the_reported_error_is_that_against_onnxruntime) {
  const char *model = project_path("tests/data/onnxruntime/cnn.onnx");
  const json_t *nodes = compare_within_bound(model, "ultra96.json");
  const double error = relative_rms(npy_read(test_arena(), scratch_path("y.npy"), float_type())->values,
                                    recorded(model, "y")->values, 10);
  cr_assert_float_eq(report_number(json_array_get(nodes, json_array_size(nodes) - 1), "error.relative_rms"),
                     error, 1e-5);
}

Test(onnx_model, biases_normalisations_and_activations_join_their_layers) {
  const Network *network = read_model(project_path("tests/data/onnxruntime/cnn.onnx"));
  const char *ops = "";
  for (int i = 0; i < network->layers.count; i++)
    ops = text_of("%s %s", ops, network->layers.items[i]->op);
  cr_assert_str_eq(
      ops, " Transpose Conv MaxPool Conv Conv Add ConvTranspose AveragePool Transpose Flatten Gemm MatMul");
}

Test(onnx_model, what_it_cannot_run_is_refused_by_name) {
  static const char *const cases[][5] = {
      // The operator, its inputs, the shape of w, its attributes and the message.
      {"Tan", "x", "1", "", "not supported: Tan;"},
      {"Conv", "x w", "2 3 1 1", "", "its weights of shape [2, 3, 1, 1] do not fit"},
      {"Conv", "x w", "2 2 5 5", "", "its kernel spans 5 pixels"},
      {"Conv", "x w", "2 2 1 1", "pads=[1,1]", "pads has 2 entries, but needs 4"},
      {"Conv", "x x", "1", "", "'x' must be a constant"},
      {"ConvTranspose", "x w", "2 2 2 2", "dilations=[2,2]", "give pads and output_padding"},
      {"ConvTranspose", "x w", "2 2 1 1", "pads=[2,0,2,0]", "its pads leave no output"},
      {"Gemm", "x w", "4 4", "transA=1", "transA would mix the frames"},
      {"MaxPool", "x", "1", "", "kernel_shape is missing"},
      {"MaxPool", "x", "1", "kernel_shape=[2,2] pads=[2,0,0,0]", "nothing but padding"},
      {"BatchNormalization", "x w w w w", "3", "", "one for each of the 2 channels"},
      {"BatchNormalization", "x w w w w", "2", "epsilon=-1.0", "is not positive in channel 0"},
      {"Relu", "x", "1", "alpha=0.5", "Relu (node culprit: the attribute 'alpha')"},
      {"MaxPool", "x", "1", "kernel_shape=[1,1] strides=[4,4] auto_pad=SAME_UPPER", "SAME padding negative"},
      {"MaxPool", "x", "1", "kernel_shape=[3,3] auto_pad=VALID ceil_mode=1", "runtimes differ on ceil_mode"},
      {"Conv", "x w", "2 2 1 1", "kernel_shape=[2,2]", "kernel_shape is not that of its weights"},
      {"Conv", "x w", "2 2 1 1", "auto_pad=VALID pads=[1,1,1,1]", "give only one"},
      {"Dropout", "x w w", "1", "", "it is in training mode"},
      {"Clip", "x w", "2", "", "must be one number"},
      {"Relu", "v", "1", "", "no earlier node makes its input 'v'"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Graph *graph =
        graph_of_one(text_of("%s:culprit", cases[i][0]), cases[i][1], "1 2 4 4", NULL, "%s", cases[i][3]);
    graph_constant(graph, "w", cases[i][2], NULL);
    const JobResult result = RUN_JOB("run", "model", graph_save(graph, "m.onnx"));
    assert_job_ends(result, ACCELSIM_BAD_INPUT, cases[i][4]);
    assert_contains(result.error, i ? "node culprit: " : "m.onnx: ");
  }
}

static const char *saved(const OnnxGraph *file) {
  FILE *stream = fopen(scratch_path("edited.onnx"), "wb");
  onnx_write(file, stream);
  fclose(stream);
  return scratch_path("edited.onnx");
}

static const char *with_custom_operator_before(const char *op) {
  Graph *graph = graph_new();
  graph_input(graph, "x", "1 4", NULL);
  graph_outputs(graph, "y");
  graph_node(graph, "Relu", "x", "scores", "%s", "");
  graph_node(graph, "Suppress", "scores", "boxes", "%s", "");
  graph_node(graph, op, "boxes", "y", "%s", "");
  const OnnxGraph file = onnx_read(test_arena(), graph_save(graph, "m.onnx"));
  file.graph->node[1]->domain = "com.example";
  return saved(&file);
}

Test(onnx_model, a_custom_operator_is_left_out_only_at_the_end) {
  Warnings warnings = {.arena = test_arena()};
  const Network *network = model_file_read(test_arena(), with_custom_operator_before("Identity"), 0, &warnings);
  cr_assert(network->outputs.count == 1 && warnings.lines.count == 1);
  cr_assert_str_eq(network->outputs.items[0]->name, "scores");
  assert_contains(warnings.lines.items[0], "operator 1 (Suppress) at the end is left out");
  assert_model_refused(with_custom_operator_before("Relu"), "not supported: Suppress (of com.example)");
}

Test(onnx_model, an_attribute_without_a_name_is_an_unknown_one) {
  static const char *const cases[][2] = {{"Relu", "the attribute ''"},
                                         {"StreamingFIFO", "dataType is missing"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const OnnxGraph file =
        onnx_read(test_arena(), graph_save(graph_of_one(cases[i][0], "x", "1 4", NULL, "a=1"), "m.onnx"));
    file.graph->node[0]->attribute[0]->name = NULL;
    assert_model_refused(saved(&file), cases[i][1]);
  }
}

// A model has a graph, whose node has an attribute, which has a graph again.
Test(onnx_model, graphs_nested_without_end_are_refused) {
  enum { MESSAGES = 30001, HEADER_BYTES = 4 };
  static const uint8_t fields[] = {6, 1, 5};
  static uint8_t file[MESSAGES][HEADER_BYTES];
  for (int i = 0; i < MESSAGES; i++) {
    const int size = (MESSAGES - 1 - i) * HEADER_BYTES;
    memcpy(file[i], (uint8_t[]){8 * (i ? fields[i % 3] : 7) + 2, size | 0x80, size >> 7 | 0x80, size >> 14},
           HEADER_BYTES);
  }
  assert_model_refused(scratch_file("m.onnx", file, sizeof file), "nested too deeply");
}

// On an input of -1s, with the constant [10, 20].
Test(onnx_model, the_operator_set_decides_which_axis_a_node_means) {
  static const struct {
    int opset;
    const char *op, *inputs, *attributes;
    float expected[4]; // Of the shape [1, 2, 1, 2].
  } cases[] = {{6, "Add", "x w", "broadcast=1 axis=1", {9, 9, 19, 19}},
               {6, "Add", "x w", "broadcast=1", {9, 19, 9, 19}},
               {7, "Add", "x w", "", {9, 19, 9, 19}},
               {6, "PRelu", "x w", "", {-10, -10, -20, -20}},
               {7, "PRelu", "x w", "", {-10, -20, -10, -20}},
               {13, "Softmax", "x", "", {0.5F, 0.5F, 0.5F, 0.5F}}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Graph *graph = graph_of_one(cases[i].op, cases[i].inputs, "1 2 1 2", NULL, "%s", cases[i].attributes);
    graph_constant(graph, "w", "2", (const int64_t[]){10, 20});
    graph_opset(graph, cases[i].opset);
    const Network *network = read_model(graph_save(graph, "m.onnx"));
    network->inputs.items[0]->values = (float[4 + VALUES_SLACK_BYTES]){-1, -1, -1, -1};
    run_frame(network, ISA_PLAIN);
    cr_assert_arr_eq(network->outputs.items[0]->values, cases[i].expected, sizeof cases[i].expected, "case %d",
                     i);
  }
}

Test(onnx_model, old_meanings_and_mixed_frames_are_refused) {
  static const struct {
    int opset;
    const char *op, *inputs, *shape, *attributes, *message;
  } cases[] = {{12, "Softmax", "x", "2 2 2", "axis=0", "across the frames of a batch"},
               {6, "Dropout", "x", "1 2", "", "training mode"},
               {13, "Gemm", "x w rows", "2 2", "", "varies by row"},
               {13, "Flatten", "x", "2 2", "axis=0", "joins the frames of a batch"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Graph *graph = graph_of_one(cases[i].op, cases[i].inputs, cases[i].shape, NULL, "%s", cases[i].attributes);
    graph_constant(graph, "w", "2 2", NULL);
    graph_constant(graph, "rows", "2 1", NULL);
    graph_opset(graph, cases[i].opset);
    assert_model_refused(graph_save(graph, "m.onnx"), cases[i].message);
  }
}

Test(onnx_model, expect_accepts_onnxruntimes_values) {
  const Paths models = project_paths("tests/data/onnxruntime/*.onnx");
  for (const char **model = models.items; model < models.items + models.count; model++)
    job_done(RUN_JOB("run", "model", *model, "input", recording_of(*model), "expect", recording_of(*model)));
}
