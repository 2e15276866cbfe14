// The keys of a layer list that are for the tiled machine.
#include "machine/machine.h"
#include "support/frame_values.h"
#include "support/inputs.h"
#include "tiled/task.h"

#include <math.h>

static const char *list_of(const char *shape, const char *type, const char *layers) {
  return scratch_json("model.json", "{'input': {'shape': [%s], 'type': '%s'}, 'layers': [%s]}", shape, type,
                      layers);
}

static void assert_gives(const char *layers, int count, const int64_t *expected) {
  static const int8_t image[9 + VALUES_SLACK_BYTES] = {-1, -2, -3, -4, 5, 6, -7, 8, 100};
  const Network *network = read_model(list_of("3, 3, 1", "INT8", layers));
  network->inputs.items[0]->values = arena_copy(test_arena(), image, sizeof image);
  run_frame(network, isa_best());
  cr_assert_eq(tensor_elements(network->outputs.items[0]), count, "%s", layers);
  for (int i = 0; i < count; i++)
    cr_assert_eq(value_at(network->outputs.items[0], i), expected[i], "%s: element %d", layers, i);
}

Test(tiled_lists, a_sum_gets_its_bias_then_is_shifted_down_and_clamped) {
  assert_gives("{'op': 'depthwise', 'kernel': 1, 'weights': [3], 'bias': [2], 'shift': 1}", 9,
               (int64_t[]){-1, -2, -4, -5, 8, 10, -10, 13, 127});
  assert_gives(
      "{'op': 'depthwise', 'kernel': 1, 'weights': [3], 'shift': 0, 'relu': true, 'output_type': 'INT16'}", 9,
      (int64_t[]){0, 0, 0, 0, 15, 18, 0, 24, 300});
}

static void assert_shifted(const Layer *layer, const int64_t *biases, int shift, bool relu) {
  const Product *product = &layer->product;
  const Tensor *output = layer_output(layer);
  for (int64_t i = 0; i < tensor_elements(output); i++) {
    const int64_t pixel = i / product->filters, filter = i % product->filters;
    int64_t sum = biases[filter];
    for (int64_t row = 0; row < product_depth(product); row++)
      sum += value_at(layer_input(layer), pixel * product->channels + (product->groups > 1 ? filter : row)) *
             value_at(product->weights, row * product->filters + filter);
    const int64_t expected = clamp64((int64_t)floor(ldexp((double)sum, -shift)),
                                     relu ? 0 : datatype_min(output->type), datatype_max(output->type));
    cr_assert_eq(value_at(output, i), expected, "%s >> %d to %s", layer->op, shift,
                 datatype_name(output->type).text);
  }
}

Test(tiled_lists, every_kernel_shifts_into_every_type_of_up_to_32_bits) {
  enum { FILTERS = 19 };
  Random random = {5};
  for (int trial = 0; trial < 256; trial++) {
    const int bits = trial % 32 + 1, shift = (int)random_between(&random, 0, trial % 3 ? 32 - bits : 31);
    const bool relu = random_bits(&random) & 1;
    int64_t biases[FILTERS];
    for (int i = 0; i < FILTERS; i++)
      biases[i] = random_between(&random, -(1 << 30), 1 << 30) >> random_between(&random, 0, 24);
    scratch_array("bias.npy", (Shape){1, {FILTERS}}, biases);
    const char *layer = arena_printf(
        test_arena(),
        "{'op': %s, 'kernel': 1, 'bias': 'bias.npy', 'shift': %d, 'relu': %d, 'output_type': '%sINT%d'}",
        trial & 64 ? "'depthwise'" : "'conv', 'filters': 19", shift, relu, trial & 32 ? "U" : "", bits);
    const Network *network = read_model(list_of("3, 2, 19", trial & 128 ? "UINT4" : "INT8", layer));
    for (Isa isa = ISA_PLAIN; isa <= isa_best(); isa++) {
      run_frame(network, isa);
      assert_shifted(network->layers.items[0], biases, shift, relu);
    }
  }
}

Test(tiled_lists, a_saturating_add_is_the_clamped_sum_of_every_pair) {
  const Network *network = read_model(list_of(
      "256, 256, 2", "INT8",
      "{'name': 'a', 'op': 'conv', 'kernel': 1, 'filters': 1, 'weights': [1, 0], 'shift': 0},"
      "{'name': 'b', 'op': 'conv', 'kernel': 1, 'filters': 1, 'weights': [0, 1], 'shift': 0, 'from': 'input'},"
      "{'name': 'sum', 'op': 'add', 'with': 'a', 'output_type': 'INT8'},"
      "{'name': 'positive', 'op': 'add', 'from': 'a', 'with': 'b', 'output_type': 'INT8', 'relu': true}"));
  Tensor *input = network->inputs.items[0];
  input->values = values_new(test_arena(), input->type, tensor_elements(input));
  for (int pair = 0; pair < 1 << 16; pair++)
    ((uint16_t *)input->values)[pair] = (uint16_t)pair;
  const Tensor *sum = network_tensor(network, "sum"), *positive = network_tensor(network, "positive");
  for (Isa isa = ISA_PLAIN; isa <= isa_best(); isa++) {
    run_frame(network, isa);
    int wrong = 0;
    for (int64_t pair = 0; pair < 1 << 16; pair++) {
      const int64_t whole = value_at(input, 2 * pair) + value_at(input, 2 * pair + 1);
      wrong += value_at(sum, pair) != clamp64(whole, -128, 127) ||
               value_at(positive, pair) != clamp64(whole, 0, 127);
    }
    cr_assert_eq(wrong, 0, "instruction set %d", isa);
  }
}

Test(tiled_lists, pools_count_only_the_taps_inside_the_image) {
  assert_gives("{'op': 'maxpool', 'kernel': 2, 'stride': 1}", 4, (int64_t[]){5, 6, 8, 100});
  assert_gives("{'op': 'maxpool', 'kernel': 2, 'pad': [1, 1, 0, 0]}", 4, (int64_t[]){-1, -2, -4, 100});
  assert_gives("{'op': 'avgpool', 'kernel': 2, 'pad': [1, 1, 0, 0]}", 4, (int64_t[]){-1, -3, -6, 30});
  assert_gives("{'op': 'avgpool', 'kernel': 3}", 1, (int64_t[]){11});
}

Test(tiled_lists, a_tile_leaves_what_it_omits_to_the_tiler) {
  const Network *network =
      read_model(list_of("8, 8, 16", "INT8",
                         "{'op': 'conv', 'kernel': 1, 'filters': 16, 'shift': 8, 'tile': {'h': 8, 'w': 4, "
                         "'co': 3, 'ci': 5, 'oc_threads': 2, 'h_threads': 1}},"
                         "{'op': 'dense', 'filters': 16, 'shift': 8, 'tile': {'CO': 2}}"));
  const Tile tiles[] = {layer_tile(network->layers.items[0]), layer_tile(network->layers.items[1])};
  cr_assert_arr_eq(tiles, ((Tile[]){{8, 4, 3, 5, 2, 1}, {.co = 2}}), sizeof tiles);
}

Test(tiled_lists, the_keys_choose_the_machine) {
  static const struct {
    const char *keys;
    bool tiled;
  } cases[] = {{"'output_type': 'INT8'", true},
               {"'output_type': 'INT9'", false},
               {"'weight_type': 'INT8'", false},
               {"'output_type': 'INT32', 'shift': 0", true},
               {"'tile': {}", true},
               {"'shift': 8, 'PE': 2", true},
               {"'output_type': 'INT8', 'PE': 2", false},
               {"'output_type': 'INT8', 'style': 'hls'", false},
               {"'output_type': 'INT8', 'weight_type': 'BIPOLAR'", false},
               {"'output_type': 'INT4', 'thresholds': true", false},
               {"'output_type': 'INT8'}, {'op': 'fifo', 'depth': 2", false}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const char *layers = arena_printf(test_arena(), "{'op': 'dense', 'filters': 2, %s}", cases[i].keys);
    cr_expect_eq(machine_suiting(read_model(list_of("4", "INT8", layers))) == &tiled_machine, cases[i].tiled,
                 "%s", layers);
  }
  static const char *const dataflow[] = {"vvau", "vvau_rtl", "residual", "depthwise_separable"};
  for (int i = 0; i < COUNT_OF(dataflow); i++)
    cr_expect_not(machine_suiting(read_model(project_path("models/%s.json", dataflow[i]))) == &tiled_machine,
                  "%s", dataflow[i]);
}

Test(tiled_lists, resnet18_has_its_published_size_and_stays_alive) {
  const Network *network = read_model(project_path("models/resnet18.json"));
  cr_assert(machine_suiting(network) == &tiled_machine);
  run_frame(network, isa_best());
  int64_t weights = 0;
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    weights += layer_is_product(layer) ? tensor_elements(layer->product.weights) : 0;
    assert_alive(layer_output(layer));
  }
  cr_assert_eq(weights, 11689512 - 9600 - 1000); // All parameters, less the normalisations and the biases.
  cr_assert(shape_equal(network_tensor(network, "add5b")->shape, (Shape){4, {1, 7, 7, 512}}));
}

Test(tiled_lists, a_mistake_is_named) {
  static const char *const cases[][2] = {
      {"'op': 'dense', 'filters': 2, 'shift': 32", "shift is 32; give a number from 0 to 31"},
      {"'op': 'dense', 'filters': 2, 'relu': true", "bias and relu go with shift"},
      {"'op': 'dense', 'filters': 2, 'shift': 1, 'thresholds': true", "keep one"},
      {"'op': 'dense', 'filters': 2, 'shift': 1, 'output_type': 'INT33'", "shift cannot give INT33"},
      {"'op': 'dense', 'filters': 2, 'shift': 1, 'output_type': 'BIPOLAR'", "shift cannot give BIPOLAR"},
      {"'op': 'dense', 'filters': 2, 'shift': 1, 'bias': [1]", "the layer needs [2]"},
      {"'op': 'dense', 'filters': 2, 'shift': 1, 'bias': [1, null]", "item 1 of bias is null"},
      {"'op': 'avgpool', 'kernel': [2, '2']", "item 1 of kernel is in quotes"},
      {"'op': 'avgpool', 'kernel': null", "kernel is null"},
      {"'op': 'dense', 'filters': 2, 'tile': [1, 2]", "tile: this must be a JSON object"},
      {"'op': 'dense', 'filters': 2, 'tile': {'h': 0}", "tile: h is 0"},
      {"'op': 'dense', 'filters': 2, 'tile': {'h_thread': 1}", "the nearest that does is 'h_threads'"},
      {"'op': 'dense', 'filters': 2, 'tile': {'h_threads': 3}", "from 1 to 2"},
      {"'op': 'dense', 'filters': 2, 'tile': {'h_threads': 2, 'oc_threads': 2}", "are both 2"},
      {"'op': 'add', 'with': 'input', 'relu': true", "add the output_type INT8"},
      {"'op': 'add', 'with': 'input', 'output_type': 'INT9'", "output_type is INT9; give INT8"},
      {"'op': 'add', 'with': 'input'}, {'op': 'add', 'with': 'input', 'output_type': 'INT8'",
       "takes INT8, but add_0 is INT9"},
      {"'op': 'add', 'with': 'input'}, {'op': 'avgpool', 'kernel': 2", "an avgpool takes INT8"},
      {"'op': 'maxpool', 'kernel': 2, 'pad': 2", "make pad smaller than kernel"},
      {"'op': 'avgpool', 'kernel': 4000, 'pad': 2000", "the limit is"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_model_refused(list_of("4, 4, 2", "INT8", arena_printf(test_arena(), "{%s}", cases[i][0])),
                         cases[i][1]);
}
