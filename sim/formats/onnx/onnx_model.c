// Goes through a graph's nodes, and then runs the passes that its form needs.
#include "formats/model_readers.h"

#include "formats/finn/finn_graph.h"
#include "formats/onnx/operators/catalogue.h"
#include "formats/onnx/qonnx_graph.h"
#include "passes/affines.h"
#include "passes/layouts.h"
#include "passes/quantisers.h"
#include "passes/rewrite.h"
#include "passes/streamline.h"

static Texts names_of(char **names, size_t count) {
  return (Texts){(const char **)names, (int)count, (int)count};
}

// The operators of onnxruntime, QONNX and FINN are part of the network, and no post-processing.
static bool is_custom(const Onnx__NodeProto *node) {
  return !is_onnx_domain(node->domain) && !text_starts_with(node->domain, "com.microsoft") &&
         !strstr(node->domain, "onnx") && !strstr(node->domain, "finn");
}

// The first axis of an ordinary model's inputs counts frames. Returns the shape of one.
static Shape frame_shape(NodeReader *reader, const OnnxValue *input, const InputShapes *shapes) {
  const Shape shape = settled_shape(reader->graph->arena, input->name, onnx_declared_shape(input), shapes);
  if (shape.rank < 2)
    fail_unsupported(
        "the input '%s' needs a batch axis and at least one more; export the model with such a shape",
        input->name);
  if (shape.dims[0] && reader->batch != shape.dims[0] && reader->network->inputs.count &&
      (reader->batch > 1 || !reader->batch_is_open))
    fail_unsupported(
        "the first axes of its inputs differ, but must all count frames; export the model with a batch of 1");
  reader->batch = max64(reader->batch, shape.dims[0]);
  reader->batch_is_open |= shape.dims[0] == 0;
  return shape_with_size(shape, 0, 1);
}

static void read_input(NodeReader *reader, OnnxValue *input, const InputShapes *shapes) {
  Arena *scratch = reader->graph->arena;
  Shape shape;
  if (!reader->finn)
    shape = frame_shape(reader, input, shapes);
  else if (!onnx_shape(input, &shape))
    fail("the input '%s' has no fixed shape; run InferShapes", input->name);
  input->tensor = tensor_new(reader->arena, input->name, shape, onnx_type(input));
  APPEND(reader->arena, reader->network->inputs, input->tensor);
  if (reader->finn) {
    APPEND(scratch, reader->finn->host_made, input->tensor);
  } else if (input->datatype && input->tensor->type.kind != TYPE_FLOAT) { // The nodes take it for floats.
    const Builder builder = {reader->arena, reader->network, arena_printf(scratch, "%s_to_float", input->name),
                             "Cast"};
    input->tensor = layer_output(build_layer(builder, OP_COPY, input->tensor, shape, float_type()));
  }
}

static bool reads_lost(const OnnxGraph *graph, const OutlineNode *node) {
  for (int port = 0; port < node->inputs.count; port++)
    if (onnx_value(graph, node->inputs.items[port])->is_lost)
      return true;
  return false;
}

// Goes on past a node that is not supported, so that one refusal can name them all.
static void read_ordinary_nodes(NodeReader node, Outline *outline, Texts cuts) {
  const OnnxGraph *graph = node.graph;
  for (Onnx__NodeProto **proto = graph->graph->node; proto < graph->graph->node + graph->graph->n_node; proto++)
    APPEND(graph->arena, outline->nodes,
           (OutlineNode){.op = (*proto)->op_type,
                         .inputs = names_of((*proto)->input, (*proto)->n_input),
                         .outputs = names_of((*proto)->output, (*proto)->n_output),
                         .is_custom = is_custom(*proto),
                         .only_converts = text_is_among((*proto)->op_type, "Identity Cast"),
                         .flaw = onnx_node_flaw(graph->arena, *proto)});
  outline_cut(graph->arena, outline, cuts, node.warnings);
  node.opset = onnx_operator_set(graph->model);
  for (int i = 0; i < outline->nodes.count; i++) {
    OutlineNode *outlined = &outline->nodes.items[i];
    if (!outlined->needed)
      continue;
    node.proto = graph->graph->node[i];
    const bool skips = outlined->flaw || reads_lost(graph, outlined);
    const size_t outer = subject_begin("node %s", node.proto->name);
    Error error;
    const bool fails = !skips && !attempt_legal(onnx_read_node, &node, &error);
    if (fails && error.kind != ERROR_UNSUPPORTED)
      fail_again(&error);
    subject_end(outer);
    if (fails)
      outlined->flaw = arena_printf(graph->arena, "%s", error_reason(&error));
    for (int port = 0; (skips || fails) && port < outlined->outputs.count; port++)
      onnx_value(graph, outlined->outputs.items[port])->is_lost = *outlined->outputs.items[port];
  }
  outline_require_supported(graph->arena, outline);
}

// The nodes as layers, in the model's own axis order, with constants folded and nothing fused. Each convolution
// and pool stands between two transpositions. Weights may still be quantised, as passes/quantisers.h describes.
static void read_graph(NodeReader reader, const ModelOptions *options) {
  const OnnxGraph *file = reader.graph;
  Outline outline = {0};
  for (size_t i = 0; i < file->graph->n_input; i++) {
    OnnxValue *input = onnx_value(file, file->graph->input[i]->name);
    if (input->initializer || input->tensor) // Old exports list their constants as inputs too.
      continue;
    read_input(&reader, input, &options->shapes);
    APPEND(file->arena, outline.inputs, input->name);
  }
  for (size_t i = 0; i < file->graph->n_output; i++)
    APPEND(file->arena, outline.outputs, onnx_value(file, file->graph->output[i]->name)->name);
  if (reader.finn)
    finn_read_nodes(reader);
  else
    read_ordinary_nodes(reader, &outline, options->cuts);
  for (int i = 0; i < outline.outputs.count; i++)
    APPEND(reader.arena, reader.network->outputs, onnx_graph_output(file, outline.outputs.items[i]));
  if (reader.finn)
    finn_retype_dma_inputs(file->arena, reader.network);
}

Network *onnx_model_read(Arena *arena, const char *path, const ModelOptions *options, Warnings *warnings) {
  Arena *file = arena_child(arena);
  const OnnxGraph graph = onnx_read(file, path);
  const bool for_finn = onnx_is_for_finn(&graph),
             is_qonnx = (for_finn || onnx_is_qcdq(&graph)) && !finn_has_hardware(graph.graph);
  const char *extra_steps = is_qonnx ? qonnx_extra_steps(arena, &graph, options->for_dev) : NULL;
  Network *network = NEW(arena, Network);
  network->is_graph = for_finn && !is_qonnx;
  network->why_no_values = finn_drop_unknown_host(arena, &graph, warnings);
  read_graph((NodeReader){.arena = arena,
                          .warnings = warnings,
                          .graph = &graph,
                          .prefix = "",
                          .network = network,
                          .finn = network->is_graph ? &(FinnGraph){.scratch = file, .path = path} : NULL,
                          .batch = 1},
             options);
  arena_release(file);
  if (network->is_graph) // FINN has settled what its graphs' layers are.
    return network;
  if (is_qonnx) {
    network->generation = options->for_dev ? FINN_DEV : FINN_0_10;
    network_erase_unused(arena, network); // A Clip has replaced the quantiser before it.
    network_check_activations(arena, network);
  }
  sink_transpositions(arena, network);
  fuse_affines(arena, network);
  if (is_qonnx && options->as_trained)
    for (int i = 0; i < network->layers.count; i++)
      dequantise_weights(arena, network->layers.items[i]);
  else if (is_qonnx)
    network_streamline(arena, network, extra_steps);
  else
    fuse_quantisers(arena, network);
  return network;
}
