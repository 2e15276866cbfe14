// Partitions, DMAs and the host's part of a FINN graph.
#include "formats/finn/finn_graph.h"

#include "formats/finn/finn_nodes.h"
#include "formats/finn/partition_file.h"
#include "formats/onnx/operators/catalogue.h"

// Their operations can give a result in whatever type the hardware after them takes.
static const char host_ops[] =
    "Reshape Flatten Squeeze Unsqueeze Transpose Add Mul Sub Div MultiThreshold TopK";

static bool is_partition(const Onnx__NodeProto *node) {
  return text_equal(node->op_type, "StreamingDataflowPartition");
}

static int count_nodes(const Onnx__GraphProto *graph, bool (*counts)(const Onnx__NodeProto *node)) {
  int count = 0;
  for (size_t i = 0; i < graph->n_node; i++)
    count += counts(graph->node[i]);
  return count;
}

static bool is_hardware(const Onnx__NodeProto *node) {
  return finn_op_is_known(node->op_type) || onnx_attribute(node, "backend") ||
         (node->domain && strstr(node->domain, "fpgadataflow") && !is_partition(node));
}

// Old exports and graphs that were written by hand may lack the domains.
static bool node_is_for_finn(const Onnx__NodeProto *node) {
  const char *domain = node->domain ? node->domain : "";
  return strstr(domain, "finn") || strstr(domain, "qonnx") || strstr(domain, "brevitas") ||
         text_is_among(node->op_type,
                       "Quant BipolarQuant IntQuant Trunc MultiThreshold StreamingDataflowPartition") ||
         finn_op_is_known(node->op_type);
}

bool finn_has_hardware(const Onnx__GraphProto *graph) {
  return count_nodes(graph, is_hardware) || count_nodes(graph, is_partition);
}

bool onnx_is_for_finn(const OnnxGraph *graph) {
  for (size_t i = 0; i < graph->graph->n_node; i++)
    if (node_is_for_finn(graph->graph->node[i]))
      return true;
  return graph->graph->n_quantization_annotation > 0;
}

// For a graph in which FINN has converted what it could, and has left the rest to the host.
static const char *const TO_PARTITION =
    "step_create_dataflow_partition, and give the parent or the partition to time the hardware without it";

// The first sign that FINN has steps left to run decides the advice.
static void require_converted(const OnnxGraph *graph) {
  const Onnx__NodeProto *node =
      onnx_find_node(graph, "Quant BipolarQuant IntQuant Trunc Conv Gemm BatchNormalization MatMul "
                            "XnorPopcountMatMul Im2Col MaxPoolNHWC QuantAvgPool2d");
  if (node)
    fail("node %s: %s is not a hardware layer yet; in FINN, run %s", node->name, node->op_type, TO_PARTITION);
}

static bool is_listed(const char *name, char **names, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (text_equal(name, names[i]))
      return true;
  return false;
}

// The graph's inputs become the tensors that its nodes read but none makes, and its outputs the reverse.
static void open_loose_ends(const OnnxGraph *parent, bool inputs) {
  Onnx__GraphProto *graph = parent->graph;
  LIST_OF(Onnx__ValueInfoProto *) ends = {0};
  for (size_t i = 0; i < graph->n_node; i++)
    for (size_t port = 0; port < (inputs ? graph->node[i]->n_input : graph->node[i]->n_output); port++) {
      Onnx__ValueInfoProto end = {.name = (inputs ? graph->node[i]->input : graph->node[i]->output)[port]};
      bool joined = false;
      for (size_t j = 0; j < graph->n_node; j++)
        joined |= inputs ? is_listed(end.name, graph->node[j]->output, graph->node[j]->n_output)
                         : is_listed(end.name, graph->node[j]->input, graph->node[j]->n_input);
      if (!joined)
        APPEND(parent->arena, ends, arena_copy(parent->arena, &end, sizeof end));
    }
  *(inputs ? &graph->input : &graph->output) = ends.items;
  *(inputs ? &graph->n_input : &graph->n_output) = (size_t)ends.count;
}

const char *finn_drop_unknown_host(Arena *arena, const OnnxGraph *parent, Warnings *warnings) {
  Onnx__GraphProto *graph = parent->graph;
  const Onnx__NodeProto *unknown = NULL;
  size_t first = graph->n_node, last = 0;
  for (size_t i = 0; i < graph->n_node; i++) {
    const Onnx__NodeProto *node = graph->node[i];
    if (is_partition(node) || is_hardware(node)) {
      first = i < first ? i : first;
      last = i;
    } else if (!unknown && !text_is_among(node->op_type, host_ops)) {
      unknown = node;
    }
  }
  if (!unknown || !count_nodes(graph, is_partition))
    return NULL;
  for (size_t i = first; i < last; i++)
    if (!is_partition(graph->node[i]) && !is_hardware(graph->node[i]))
      fail("node %s: the host operator %s stands between two partitions; give each partition's graph by itself",
           graph->node[i]->name, graph->node[i]->op_type);
  graph->node += first;
  graph->n_node = last + 1 - first;
  open_loose_ends(parent, true);
  open_loose_ends(parent, false);
  const char *reason =
      arena_printf(arena, "the host's %s in node %s cannot be computed", unknown->op_type, unknown->name);
  warn(warnings, "%s, so only the hardware is timed, and no values are given", reason);
  return reason;
}

// Weights may cross from the partition of their DMA into that of their MVAU.
static void hand_over_constant(const OnnxValue *from, OnnxValue *to) {
  if (to->initializer)
    return;
  to->initializer = from->initializer;
  to->is_dma_image = from->is_dma_image;
}

// Tensors map by position. Either side may also list constants, which the other need not.
static void connect_partition_inputs(NodeReader *node, const OnnxGraph *child) {
  const bool same_lists = child->graph->n_input == node->proto->n_input;
  int port = 0;
  for (size_t i = 0; i < child->graph->n_input; i++) {
    OnnxValue *input = onnx_value(child, child->graph->input[i]->name);
    if (input->initializer) {
      port += same_lists;
      continue;
    }
    const OnnxValue *given = node_source(node, port);
    if (given->initializer)
      hand_over_constant(given, input);
    else
      input->tensor = node_take(node, port);
    port++;
  }
}

// The outputs keep the parent's names.
static void connect_partition_outputs(NodeReader *node, const OnnxGraph *child) {
  if (child->graph->n_output != node->proto->n_output)
    fail("it has %zu outputs, but the node has %zu", child->graph->n_output, node->proto->n_output);
  for (size_t i = 0; i < child->graph->n_output; i++) {
    OnnxValue *output = onnx_value(node->graph, node->proto->output[i]);
    const OnnxValue *made = onnx_value(child, child->graph->output[i]->name);
    if (made->initializer) {
      hand_over_constant(made, output);
      continue;
    }
    output->tensor = onnx_graph_output(child, made->name);
    output->tensor->name = arena_printf(node->arena, "%s", output->name);
  }
}

// Each partition may number its nodes from 0. A name that an earlier layer has gets the partition's in front.
static void keep_names_apart(const NodeReader *node, int first, const char *prefix) {
  const Layers *layers = &node->network->layers;
  for (int i = first; i < layers->count; i++)
    for (int earlier = 0; earlier < first; earlier++)
      if (text_equal(layers->items[i]->name, layers->items[earlier]->name))
        layers->items[i]->name = arena_printf(node->arena, "%s%s", prefix, layers->items[i]->name);
}

// NOLINTNEXTLINE(misc-no-recursion): a partition has no partitions.
static void read_partition(NodeReader *node) {
  FinnGraph *finn = node->finn;
  const char *path = partition_file(finn->scratch, finn->path, node_text(node, "model", NULL),
                                    count_nodes(node->graph->graph, is_partition) == 1, node->warnings);
  const size_t outer = subject_begin("%s", strrchr(path, '/') + 1);
  const OnnxGraph child = onnx_read(finn->scratch, path);
  const char *prefix = arena_printf(finn->scratch, "%s_", node->layer->name);
  const int first = node->network->layers.count;
  connect_partition_inputs(node, &child);
  NodeReader inner = *node;
  inner.graph = &child;
  inner.prefix = finn->partitions++ ? prefix : "";
  finn->in_partition = true;
  finn_read_nodes(inner);
  finn->in_partition = false;
  keep_names_apart(node, first, prefix);
  connect_partition_outputs(node, &child);
  subject_end(outer);
}

static bool is_dma_node(const Layer *layer) { return text_starts_with(layer->op, "IODMA"); }

// A DMA that streams weights is no unit here: its MVAU gets them as a constant.
static bool skip_weight_dma(const NodeReader *node) {
  if (!is_dma_node(node->layer) || node->proto->n_output == 0)
    return false;
  const OnnxValue image = {.initializer = node_source(node, 0)->initializer, .is_dma_image = true};
  if (image.initializer)
    hand_over_constant(&image, onnx_value(node->graph, node->proto->output[0]));
  return image.initializer;
}

// A layer is built for the types that its inputs have now, so no later reader may change them. Those of what
// the host makes are open until then.
static void settle_types(FinnGraph *finn, const Layer *layer) {
  Tensors *open = &finn->host_made;
  for (int port = 0; port < layer->inputs.count; port++) {
    const int place = tensors_find(open, layer->inputs.items[port]);
    if (place >= 0)
      open->items[place] = open->items[--open->count];
  }
  const bool from_host =
      layer->on_host || (is_dma_node(layer) && !attribute_integer(&layer->attributes, "writes_memory", false));
  for (int port = 0; from_host && port < layer->outputs.count; port++)
    APPEND(finn->scratch, *open, layer->outputs.items[port]);
}

static void refuse_operator(const NodeReader *node) {
  const char *op = node->proto->op_type;
  if (is_hardware(node->proto))
    fail_unsupported("the hardware layer %s is not supported; docs/finn.md lists those that are", op);
  fail("the operator %s is neither a hardware layer nor a simple host operator; in FINN, run %s%s", op,
       count_nodes(node->graph->graph, is_hardware) ? "" : "step_convert_to_hw and ", TO_PARTITION);
}

static void read_hardware(NodeReader *node) {
  if (!finn_node_read(node))
    refuse_operator(node);
  network_add(node->arena, node->network, node->layer);
  settle_types(node->finn, node->layer);
}

static void read_for_host(NodeReader *node) {
  if (onnx_node_flaw(node->graph->arena, node->proto))
    fail_unsupported(
        "its domain, or one of its attributes, is not that of ONNX's %s; export the model without it",
        node->proto->op_type);
  onnx_read_node(node);
  for (int i = node->first_layer; i < node->network->layers.count; i++) {
    node->network->layers.items[i]->on_host = true;
    settle_types(node->finn, node->network->layers.items[i]);
  }
}

void finn_retype_dma_inputs(Arena *scratch, Network *network) {
  const Uses uses = network_uses(scratch, network);
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *dma = network->layers.items[i];
    if (!is_dma_node(dma) || datatype_equal(layer_input(dma)->type, layer_output(dma)->type))
      continue;
    const Use *use = use_of(&uses, layer_input(dma));
    if (use->consumers.count > 1 || (use->producer && !use->producer->on_host))
      fail("node %s: the unit that it feeds expects %s, but other nodes take its input %s for %s; run "
           "InferDataTypes in FINN",
           dma->name, datatype_name(layer_output(dma)->type).text, use->tensor->name,
           datatype_name(use->tensor->type).text);
    layer_input(dma)->type = layer_output(dma)->type;
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
void finn_read_nodes(NodeReader reader) {
  const Onnx__GraphProto *graph = reader.graph->graph;
  reader.opset = onnx_operator_set(reader.graph->model);
  require_converted(reader.graph);
  for (size_t i = 0; i < graph->n_node; i++) {
    NodeReader node = reader;
    node.proto = graph->node[i];
    const size_t outer = subject_begin("node %s", node.proto->name);
    node.layer = layer_new(node.arena, OP_COPY, node.proto->name, node.proto->op_type);
    if (text_is_among(node.proto->op_type, host_ops))
      read_for_host(&node);
    else if (!node.finn->in_partition && is_partition(node.proto))
      read_partition(&node);
    else if (!skip_weight_dma(&node))
      read_hardware(&node);
    subject_end(outer);
  }
}
