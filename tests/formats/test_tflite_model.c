// TFLite models against the outputs of TFLite's reference kernels, and what is left of them after damage.
#include "cppsim/program.h"
#include "formats/arrays/array_file.h"
#include "formats/model_readers.h"
#include "formats/tflite/flatbuffer.h"
#include "machine/machine.h"
#include "passes/rewrite.h"
#include "support/inputs.h"
#include "support/job.h"

#include <glob.h>
#include <libgen.h>
#include <string.h>

static const char *case_file(const char *name, const char *file) {
  return project_path("tests/data/tflite/%s/%s", name, file);
}

static Bytes model_bytes(const char *name) {
  const Bytes bytes = file_read(test_arena(), case_file(name, "model.tflite"), MAX_FILE_BYTES);
  return (Bytes){arena_copy(test_arena(), bytes.data, bytes.size), bytes.size};
}

static Network *read_whole(Arena *arena, Bytes file) {
  return tflite_model_read(arena, file, &(ModelOptions){0}, &(Warnings){.arena = arena});
}

static Worker *worker_for(Arena *arena, const Network *network, Isa isa, int64_t frames) {
  TensorSet wanted = {0};
  APPEND(arena, wanted, network->outputs.items[0]);
  return worker_new(arena, program_new(arena, network, wanted, NULL, isa), frames);
}

static bool gives_recorded_output(const char *name, Bytes file, Isa isa) {
  Arena *arena = test_arena();
  const Network *network = read_whole(arena, file);
  const Tensor *input = network->inputs.items[0], *output = network->outputs.items[0];
  FrameSource *inputs = array_file_read(arena, case_file(name, "input.npy"), input, 0),
              *outputs = array_file_read(arena, case_file(name, "output.npy"), output, 0);
  const int64_t frames = inputs->frames;
  Worker *worker = worker_for(arena, network, isa, frames);
  void *expected = values_new(arena, output->type, frames * tensor_elements(output));
  outputs->read(outputs, frames, expected);
  inputs->read(inputs, frames, worker_values(worker, input));
  worker_run(worker, frames);
  return memcmp(worker_values(worker, output), expected, (size_t)frames * tensor_bytes(output)) == 0;
}

Test(tflite_model, outputs_are_those_of_the_reference_kernels) {
  glob_t found;
  cr_assert_eq(glob(case_file("*", ""), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    const char *name = basename(found.gl_pathv[i]);
    for (Isa isa = ISA_PLAIN; isa <= isa_best(); isa++)
      cr_expect(gives_recorded_output(name, model_bytes(name), isa), "%s, instruction set %d", name, isa);
  }
  globfree(&found);
}

Test(tflite_model, layers_are_named_by_operator_and_index) {
  const Network *network = read_whole(test_arena(), model_bytes("concat_channels"));
  cr_assert(machine_suiting(network) == &tiled_machine);
  cr_assert_str_eq(network_layer(network, "CONV_2D_2")->op, "CONV_2D");
  cr_assert_eq(network_layer(network, "CONCATENATION_3")->kind, OP_CONCAT);
}

// Edits in place. The numbers are the schema's fields.

static FlatTable graph_of(Bytes file) { return flat_table_at(flat_tables(flat_root(file), 2), 0); }
static FlatTable operator_at(Bytes file, int index) {
  return flat_table_at(flat_tables(graph_of(file), 3), index);
}
static FlatVector operator_inputs(Bytes file) { return flat_vector(operator_at(file, 0), 1, 4); }
static FlatTable tensor_at(Bytes file, int64_t index) {
  return flat_table_at(flat_tables(graph_of(file), 0), index);
}
static FlatVector shape_at(Bytes file, int64_t index) { return flat_vector(tensor_at(file, index), 0, 4); }

static FlatVector quantisation_at(Bytes file, int64_t index, int field, size_t bytes) {
  return flat_vector(flat_table(tensor_at(file, index), 4), field, bytes);
}

static void set_item(FlatVector vector, int index, int64_t value) {
  cr_assert_lt(index, vector.count);
  memcpy((uint8_t *)flat_bytes(vector).data + (size_t)index * vector.item_bytes, &value, vector.item_bytes);
}

static void set_field(FlatTable table, size_t field, size_t bytes, int64_t value) {
  uint16_t offset = 0;
  memcpy(&offset, table.file.data + table.vtable + 4 + 2 * field, sizeof offset);
  cr_assert((int)field < table.fields && offset != 0, "the file does not store field %zu", field);
  memcpy((uint8_t *)table.file.data + table.position + offset, &value, bytes);
}

static void set_code(Bytes file, int operator_index, int code) {
  const int64_t index = flat_integer(operator_at(file, operator_index), 0, 4, 0);
  const FlatTable entry = flat_table_at(flat_tables(flat_root(file), 1), index);
  set_field(entry, 0, 1, min64(code, INT8_MAX));
  set_field(entry, 3, 4, code);
}

// Of a tensor of int32.
static FlatVector constant_at(Bytes file, int64_t index) {
  const int64_t buffer = flat_integer(tensor_at(file, index), 2, 4, 0);
  FlatVector data = flat_vector(flat_table_at(flat_tables(flat_root(file), 4), buffer), 0, 1);
  data.item_bytes = sizeof(int32_t);
  data.count /= (int)sizeof(int32_t);
  return data;
}

Test(tflite_model, a_constant_may_be_the_first_operand) {
  const char *const names[] = {"add_const_broadcast", "mul_const_broadcast_relu"};
  for (int i = 0; i < COUNT_OF(names); i++) {
    const Bytes file = model_bytes(names[i]);
    set_item(operator_inputs(file), 0, 1);
    set_item(operator_inputs(file), 1, 0);
    cr_assert(gives_recorded_output(names[i], file, isa_best()));
  }
}

Test(tflite_model, axes_may_count_from_the_end) {
  const Bytes file = model_bytes("ties_mean");
  set_item(constant_at(file, 1), 0, -2);
  set_item(constant_at(file, 1), 1, -3);
  cr_assert(gives_recorded_output("ties_mean", file, isa_best()));
}

Test(tflite_model, relu6_stops_at_six) {
  const Bytes file = model_bytes("prec_relu");
  const int32_t quarter = 0x3e800000;
  set_code(file, 0, 21);
  set_item(quantisation_at(file, 0, 2, 4), 0, quarter);
  set_item(quantisation_at(file, 1, 2, 4), 0, quarter);
  const int8_t *table = read_whole(test_arena(), file)->layers.items[0]->constant->values;
  for (int value = INT8_MIN; value <= INT8_MAX; value++) // The zero points are -3 and -128.
    cr_assert_eq(table[(uint8_t)value], clamp64(value + 3, 0, 24) - 128);
}

Test(tflite_model, equal_and_empty_names_become_distinct) {
  for (int length = 0; length <= 1; length++) {
    const Bytes file = model_bytes("prec_relu");
    for (int i = 0; i < 2; i++) {
      set_item(flat_vector(tensor_at(file, i), 3, 1), 0, 'x');
      set_item(flat_vector(tensor_at(file, i), 3, 1), length, '\0');
    }
    const Network *network = read_whole(test_arena(), file);
    cr_assert_str_eq(network->inputs.items[0]->name, length ? "x" : "tensor_0");
    cr_assert_str_eq(network->outputs.items[0]->name, length ? "x_1" : "tensor_1");
  }
}

static void read_model(void *file) { read_whole(test_arena(), *(const Bytes *)file); }

static const char *saved(Bytes file) { return scratch_file("edited.tflite", file.data, file.size); }

Test(tflite_model, one_refusal_names_all_other_operators_and_cuts_that_work) {
  const Bytes file = model_bytes("mul_squeeze_excite");
  const Network *whole = read_whole(test_arena(), file);
  const int last = whole->layers.count - 1;
  set_code(file, last - 1, 150);
  set_code(file, last, 5000);
  const JobResult refusal = RUN_JOB("run", "model", saved(file));
  assert_job_ends(refusal, ACCELSIM_BAD_INPUT,
                  "not supported: GELU, builtin code 5000; to run the part before");
  char cuts[2][200];
  // NOLINTNEXTLINE(cert-err34-c): no number is read.
  cr_assert_eq(sscanf(strstr(refusal.error, "--cut"), "--cut '%199[^']' --cut '%199[^']'", cuts[0], cuts[1]),
               2);
  const JobResult part = job_done(RUN_JOB("run", "model", saved(file), "cut", cuts[0], "cut", cuts[1]));
  cr_assert_eq(json_array_size(report_at(part.report, "nodes")), last - 1);
}

Test(tflite_model, a_custom_operator_is_left_out_only_at_the_end) {
  enum { CUSTOM = 32 };
  Bytes file = model_bytes("concat_channels");
  const Tensors joined = network_layer(read_whole(test_arena(), file), "CONCATENATION_3")->inputs;
  set_code(file, 3, CUSTOM);
  const Tensors outputs = read_whole(test_arena(), file)->outputs;
  cr_assert_eq(outputs.count, joined.count);
  for (int i = 0; i < outputs.count; i++)
    cr_assert_str_eq(outputs.items[i]->name, joined.items[i]->name);
  assert_contains(job_done(RUN_JOB("run", "model", saved(file))).warnings,
                  "operator 3 (CUSTOM ) at the end is left out");
  set_code(file = model_bytes("mul_squeeze_excite"), 1, CUSTOM);
  assert_fails(read_model, &file, "not supported: CUSTOM");
}

Test(tflite_model, what_cannot_be_exact_is_refused) {
  const char *conv = "conv_2x4_s1x3_same"; // Its tensors: input, biases, weights and output.
  Bytes file = model_bytes(conv);
  set_field(tensor_at(file, 0), 1, 1, 0);
  assert_fails(read_model, &file, "CONV_2D (it has FLOAT32 values where bytes are needed");
  set_item(shape_at(file = model_bytes(conv), 0), 0, 2);
  assert_fails(read_model, &file, "but its inputs give [2, 9, 5, 8]");
  set_item(shape_at(file = model_bytes(conv), 3), 2, 6);
  assert_fails(read_model, &file, "but its inputs give [1, 9, 5, 8]");
  set_item(shape_at(file = model_bytes(conv), 0), 3, 4);
  assert_fails(read_model, &file, "do not fit its input");
  set_item(quantisation_at(file = model_bytes(conv), 2, 3, 8), 1, 7);
  assert_fails(read_model, &file, "zero point 0");
  set_item(quantisation_at(file = model_bytes(conv), 3, 2, 4), 0, 0);
  assert_fails(read_model, &file, "a positive one");
  set_item(operator_inputs(file = model_bytes(conv)), 0, 3);
  assert_fails(read_model, &file, "no earlier operator makes");
  set_item(constant_at(file = model_bytes("pad_hwc"), 1), 2, -1);
  assert_fails(read_model, &file, "pads by -1");
  set_item(shape_at(file = model_bytes("add_const_broadcast"), 0), 3, 3);
  assert_fails(read_model, &file, "do not broadcast");
}

Test(tflite_model, a_truncated_file_is_refused_or_still_whole) {
  const Bytes whole = model_bytes("conv_2x4_s1x3_same");
  const Bytes text = {(const uint8_t *)"version https://git-lfs", 23}, half = {whole.data, whole.size / 2};
  assert_fails(read_model, &text, "no TFLite model");
  assert_fails(read_model, &half, "cut short");
  for (size_t size = 0; size < whole.size; size++) {
    Bytes file = {arena_copy(test_arena(), whole.data, size), size};
    Error error;
    if (attempt(read_model, &file, &error))
      cr_assert(gives_recorded_output("conv_2x4_s1x3_same", file, isa_best()), "at %zu bytes", size);
  }
}

typedef struct {
  Arena arena;
  Bytes file;
} Damaged;

static void read_and_run(void *context) {
  enum { QUICK_ELEMENTS = 1 << 16 };
  Damaged *damaged = context;
  const Network *network = read_whole(&damaged->arena, damaged->file);
  network_verify(&damaged->arena, network);
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    if (max64(tensor_elements(layer_input(layer)), tensor_elements(layer_output(layer))) > QUICK_ELEMENTS)
      return;
  }
  worker_run(worker_for(&damaged->arena, network, isa_best(), 1), 1);
}

static void corrupt(const char *path, int trials, Random *random, int *outcomes) {
  static const uint8_t likely[] = {0, 1, 2, 3, 0x7f, 0x80, 0xff};
  const Bytes whole = file_read(test_arena(), path, MAX_FILE_BYTES);
  for (int trial = 0; trial < trials; trial++) {
    Damaged damaged = {.arena.limit = 1 << 24};
    uint8_t *bytes = arena_copy(&damaged.arena, whole.data, whole.size);
    for (int edit = 0; edit < 3; edit++) {
      const uint64_t value = random_bits(random);
      bytes[random_between(random, 0, (int64_t)whole.size - 1)] =
          trial % 2 ? (uint8_t)value : likely[value % sizeof likely];
    }
    damaged.file = (Bytes){bytes, whole.size};
    Error error;
    const bool ran = attempt(read_and_run, &damaged, &error);
    cr_expect(ran || error.kind != ERROR_INTERNAL, "%s, trial %d: %s", path, trial, error.message);
    outcomes[ran]++;
    arena_release(&damaged.arena);
  }
}

// Under the sanitizers, this also shows that nothing is read or written out of bounds.
Test(tflite_model, a_corrupted_file_runs_or_is_refused) {
  const char *const names[] = {
      "net_unet",      "float_ends",   "mul_squeeze_excite",  "pad_hwc",    "dw_mult3_5x3_relu",
      "mean_channels", "prec_softmax", "avgpool_3x3_s2_same", "prec_prelu", "ties_add"};
  Random random = {1};
  int outcomes[2] = {0, 0};
  for (int i = 0; i < COUNT_OF(names); i++)
    corrupt(case_file(names[i], "model.tflite"), 300, &random, outcomes);
  glob_t found;
  cr_assert_eq(glob(project_path("tests/data/tflite-ops/*.tflite"), 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++)
    corrupt(found.gl_pathv[i], 200, &random, outcomes);
  globfree(&found);
  cr_assert(outcomes[false] > 0 && outcomes[true] > 0, "the damage tells nothing");
}
