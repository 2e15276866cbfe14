#include "formats/model_file.h"

#include "base/files.h"
#include "formats/lists/layer_list.h"
#include "passes/rewrite.h"

#define MAX_MODEL_BYTES ((size_t)4 << 30) // A short file can ask for any amount.

static const char built_in_layer[] =
#include "shipped_layer.inc"
    ;

// The readers of graphs also cut before they read, so that what lies behind need not be supported.
static void cut(Arena *arena, Network *network, Texts cuts) {
  const size_t outer = subject_begin("--cut");
  Tensors outputs = {0}, inputs = {0};
  for (int i = 0; i < cuts.count; i++) {
    Tensor *tensor = network_tensor(network, cuts.items[i]);
    if (tensors_find(&network->inputs, tensor) >= 0)
      fail("%s is an input, so no layer would be left; name a layer's output", tensor->name);
    if (tensors_find(&outputs, tensor) < 0)
      APPEND(arena, outputs, tensor);
  }
  network->outputs = outputs;
  network_erase_unused(arena, network);
  const Uses uses = network_uses(arena, network);
  for (int i = 0; i < network->inputs.count; i++)
    if (use_of(&uses, network->inputs.items[i])->consumers.count)
      APPEND(arena, inputs, network->inputs.items[i]);
  network->inputs = inputs;
  subject_end(outer);
}

// A --shape that has had no effect must not pass for one that has.
static void require_shapes(const Network *network, const InputShapes *shapes) {
  for (const NamedShape *named = shapes->named.items; named < shapes->named.items + shapes->named.count;
       named++) {
    const size_t outer = subject_begin("--shape");
    const Tensor *input = named->name                  ? network_tensor(network, named->name)
                          : network->inputs.count == 1 ? network->inputs.items[0]
                                                       : NULL;
    if (!input || tensors_find(&network->inputs, input) < 0)
      fail("name one of the model's %d inputs, as in NAME=1x3x224x224", network->inputs.count);
    Shape frame = named->shape;
    frame.dims[0] = input->shape.dims[0];
    if (!shape_equal(frame, input->shape))
      fail("the model fixes the shape of %s at %s; leave the option out", input->name,
           shape_text(input->shape).text);
    subject_end(outer);
  }
}

Network *model_file_read_with(Arena *arena, const char *path, ModelOptions options, Warnings *warnings) {
  if (!path && options.cuts.count)
    fail("--cut needs a model; give one with --model");
  if (!path)
    return layer_list_parse(arena, json_owned(arena, json_loads(built_in_layer, 0, NULL)), ".", options.seed);
  const size_t outer = subject_begin("%s", path);
  arena = arena_child(arena);
  arena->limit = MAX_MODEL_BYTES;
  Network *network = NULL;
  if (text_ends_with(path, ".onnx") || text_ends_with(path, ".onnx.gz"))
    network = onnx_model_read(arena, path, &options, warnings);
  else if (text_ends_with(path, ".tflite") || text_ends_with(path, ".tflite.gz"))
    network = tflite_model_read(arena, file_read(arena, path, MAX_FILE_BYTES), &options, warnings);
  else if (text_ends_with(path, ".json"))
    network = layer_list_parse(arena, json_read_object(arena, path), path, options.seed);
  else if (text_ends_with(path, ".csv"))
    network = topology_file_read(arena, path, &options, warnings);
  else
    fail("the name does not tell the format; a model ends in .onnx, .onnx.gz, .tflite, .json or .csv");
  require_shapes(network, &options.shapes);
  if (options.cuts.count)
    cut(arena, network, options.cuts);
  network_verify(arena, network);
  subject_end(outer);
  return network;
}
