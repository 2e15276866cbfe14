#include "formats/model_file.h"
#include "machine/machine.h"
#include "support/frame_values.h"
#include "support/inputs.h"
#include "support/job.h"

#include <math.h>
#include <string.h>

#define HEADER                                                                                                 \
  "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides,\n"

static Network *topology(const char *text) { return read_model(scratch_text("net.csv", text)); }

static const char *outline(const Network *network) {
  const char *text = "";
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    text = arena_printf(
        test_arena(), "%s%s %s %s %s; ", text, layer->name, shape_text(layer_input(layer)->shape).text,
        shape_text(layer->product.weights->shape).text, shape_text(layer_output(layer)->shape).text);
  }
  return text;
}

Test(topology_file, a_file_gives_the_same_layers_however_it_was_saved) {
  static const char *const files[] = {
      HEADER "a, 8, 7, 3, 2, 4, 5, 2,\nb, 1, 1, 1, 1, 6, 3, 1,\n",
      "a,8,7,3,2,4,5,2\rb,1,1,1,1,6,3,1",
      "\xef\xbb\xbfLayer;H;W;R;S;C;M;Stride\r\na;8,0;7,0;3,0;2,0;4,0;5,0;2,0\r\nb;1;1;1;1;6;3;1\r\n",
      "My net,,,\nSaved, 2024\n\n" HEADER
      ",,,,,,,,\n a ,\t8,\t7,\t3,\t2,\t4,\t5,\t2.0,,,\n \nHead,,\nb,1,1,1,1,6,3,1\n\n",
      HEADER "\"a\",\"8\", \"7\" ,3,2,4,5,2,\"\"\nb\t1\t1\t1\t1\t6\t3\t1\n",
      "Layer,H,W,R,S,C,M,Stride,Sparsity,\na,8,7,3,2,4,5,2,1:1,\nb,1,1,1,1,6,3,1,4:4,\n"};
  for (int i = 0; i < COUNT_OF(files); i++)
    cr_expect_str_eq(outline(topology(files[i])),
                     "a [1, 8, 7, 4] [24, 5] [1, 4, 4, 5]; b [1, 1, 1, 6] [6, 3] [1, 1, 1, 3]; ", "file %d", i);
}

Test(topology_file, its_weights_are_known_to_be_drawn) {
  cr_assert(topology("q,5,6,7")->layers.items[0]->product.weights->drawn);
}

Test(topology_file, the_gemm_form_is_told_by_its_header_or_its_columns) {
  static const char *const files[] = {"Layer, M, N, K,\nq, 5, 6, 7,\n", "q,5,6,7",
                                      "L,M,N,K,Sparsity\nq,5,6,7,1:1"};
  for (int i = 0; i < COUNT_OF(files); i++)
    cr_expect_str_eq(outline(topology(files[i])), "q [1, 5, 7] [7, 6] [1, 5, 6]; ");
}

Test(topology_file, each_layer_has_ends_and_a_name_of_its_own) {
  const Network *network = topology("x,1,1,1\nx,1,1,1\nx_input,1,1,1\n\"a, \"\"b\"\"\",1,1,1\n,1,1,1");
  static const char *const names[] = {"x", "x_2", "x_input_3", "a, \"b\"", "layer"};
  cr_assert(machine_suiting(network) == &tiled_machine);
  cr_assert_eq(network->inputs.count, COUNT_OF(names));
  for (int i = 0; i < COUNT_OF(names); i++) {
    cr_expect_eq(network_tensor(network, names[i]), network->outputs.items[i]);
    cr_expect_eq(network_tensor(network, arena_printf(test_arena(), "%s_input", names[i])),
                 network->inputs.items[i]);
  }
}

typedef struct {
  int h, w, kernel_h, kernel_w, channels, filters, down, across;
  bool depthwise;
} Row;

static int64_t naive_sum(const Layer *layer, Row row, int y, int x, int filter) {
  const int filters = shape_channels(layer_output(layer)->shape);
  int64_t sum = 0, weight = filter;
  for (int i = y * row.down; i < y * row.down + row.kernel_h; i++)
    for (int j = x * row.across; j < x * row.across + row.kernel_w; j++)
      for (int c = 0; c < row.channels; c++)
        if (!row.depthwise || c == filter / row.filters) {
          if (i < row.h && j < row.w)
            sum += value_at(layer_input(layer), (i * row.w + j) * row.channels + c) *
                   value_at(layer->product.weights, weight);
          weight += filters;
        }
  return sum;
}

Test(topology_file, windows_hang_over_the_end_and_dp_keeps_the_channels_apart) {
  Random random = {3};
  for (int trial = 0; trial < 100; trial++) {
    int n[8];
    for (int i = 0; i < COUNT_OF(n); i++)
      n[i] = (int)random_between(&random, 1, 4);
    const Row row = {n[0] + n[2] - 1, 2 * n[1] + n[3], n[2], n[3], n[4], n[5], n[6], n[7], trial % 2};
    const char *text =
        arena_printf(test_arena(), "%s,%d,%d,%d,%d,%d,%d,%d,%d,", row.depthwise ? "a_DP1" : "a_dp", row.h,
                     row.w, row.kernel_h, row.kernel_w, row.channels, row.filters, row.down, row.across);
    const Network *network = topology(text);
    const Layer *layer = network->layers.items[0];
    const Extent image = {(int)ceil((double)(row.h - row.kernel_h + row.down) / row.down),
                          (int)ceil((double)(row.w - row.kernel_w + row.across) / row.across)};
    const int filters = row.filters * (row.depthwise ? row.channels : 1);
    cr_assert(shape_equal(layer_output(layer)->shape, image_shape(image, filters)), "%s", text);
    run_frame(network, isa_best());
    for (int i = 0; i < image.h * image.w * filters; i++) {
      const int64_t sum = naive_sum(layer, row, i / filters / image.w, i / filters % image.w, i % filters);
      cr_assert_eq(value_at(layer_output(layer), i),
                   clamp64(sum >> layer->product.finish.requantiser.shift, -128, 127), "%s", text);
    }
  }
}

Test(topology_file, the_example_gives_live_values_that_follow_the_seed) {
  const char *path = project_path("models/topology.csv");
  const Network *network = read_model(path);
  run_frame(network, isa_best());
  cr_assert_eq(network->outputs.count, 4);
  for (int i = 0; i < network->outputs.count; i++)
    assert_alive(network->outputs.items[i]);
  const Tensor *weights = network->layers.items[0]->product.weights;
  for (uint64_t seed = 0; seed < 2; seed++) {
    const Network *again = model_file_read(test_arena(), path, seed, &(Warnings){.arena = test_arena()});
    cr_assert_eq(
        memcmp(weights->values, again->layers.items[0]->product.weights->values, tensor_bytes(weights)) == 0,
        seed == 0);
  }
}

Test(topology_file, a_row_with_only_a_name_draws_a_warning) {
  Warnings warnings = {.arena = test_arena()};
  model_file_read(test_arena(), scratch_text("net.csv", "L,M,N,K\nq,1,1,1\nconv5,"), 0, &warnings);
  cr_assert_eq(warnings.lines.count, 1);
  assert_contains(warnings.lines.items[0], "line 3: 'conv5' has no sizes");
}

Test(topology_file, remarks_are_dropped_and_sparse_layers_are_dense) {
  const JobResult result = job_done(
      RUN_JOB("run", "model", scratch_text("net.csv", HEADER "a,8,8,3,3,4,5,1, #dw\nb,8,8,3,3,4,5,1,2:4,")));
  cr_assert_eq(report_integer(result.report, "nodes.0.macs"), 6 * 6 * 9 * 4 * 5);
  cr_assert_eq(report_integer(result.report, "nodes.1.cycles"),
               report_integer(result.report, "nodes.0.cycles"));
  assert_contains(result.warnings, "line 3: the sparsity 2:4");
}

Test(topology_file, both_spellings_of_a_product_cost_the_same) {
  const char *const spellings[] = {"L,M,N,K,\nq,40,24,100,", HEADER "q,40,100,1,100,1,24,1,"};
  int64_t cycles[2];
  for (int i = 0; i < 2; i++)
    cycles[i] = report_integer(
        job_done(RUN_JOB("compare", "model", scratch_text("net.csv", spellings[i]))).report, "rtlsim.cycles");
  cr_assert_eq(cycles[0], cycles[1]);
}

Test(topology_file, it_is_timed_without_values_unless_they_are_wanted) {
  const char *path = scratch_text("net.csv", "L,M,N,K\nq,1,40000,40000");
  cr_assert_eq(report_integer(job_done(RUN_JOB("run", "model", path)).report, "nodes.0.macs"), 1600000000);
  assert_job_ends(RUN_JOB("run", "model", path, "output", scratch_path("q.npy")), ACCELSIM_BAD_INPUT,
                  "to store its values");
}

Test(topology_file, a_mistake_is_named_with_its_line) {
  static const char *const cases[][2] = {
      {"", "no row describes a layer"},
      {HEADER, "no row describes a layer"},
      {HEADER "\r\na,8,8,3,3,4,5", "net.csv: line 3: the row ends before the column Strides"},
      {HEADER "a,8\nb,8,8,3,3,4,5,1", "line 2: the row ends before the column IFMAP Width"},
      {HEADER "a,8,8,3,3,4,5,1,1,1", "line 2: the row has 10 cells"},
      {HEADER "a,8,,3,3,4,5,1", "line 2: IFMAP Width is ''"},
      {HEADER "a,8,8,3,3,1.000,5,1", "Channels is '1.000'"},
      {HEADER "a,8,8,3,3,4,5,0", "Strides is '0'"},
      {HEADER "a,8,8,3,3,4,99999999999999999999,1", "Num Filter is '9999"},
      {HEADER "a,8,2,3,3,4,5,1", "the filter spans 3 pixels, but the IFMAP has only 2"},
      {HEADER "a,8,8,3,3,4,5,1,4:2", "line 2: the sparsity is '4:2'"},
      {HEADER "\"a,8,8,3,3,4,5,1", "line 2: a quote is not closed"},
      {HEADER "DP,1,1,1,1,100000,100000,1", "10000000000 filters in all"},
      {HEADER "a,1073741824,1073741824,1073741824,1073741824,1073741824,1,1", "1073741824"},
      {"L,H,W,R,S,C,M,Stride,Batch\na,8,8,3,3,4,5,1,2", "line 2: column 9 is neither"},
      {"L,M,N,K\na,1,2,3,4", "line 2: column 5 is neither"},
      {"L,M,N,K\na,1,2,3\nTotal,1,2,3", "line 3: this looks like a row of totals"},
      {"L,M,K,N\na,1,2,3", "line 1: N is column 4; make it column 3"},
      {"a,1,32768,32768\nb,1,32768,32768\nc,1,1,1", "line 3: the layers up to here have more than"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_model_refused(scratch_text("net.csv", cases[i][0]), cases[i][1]);
}
