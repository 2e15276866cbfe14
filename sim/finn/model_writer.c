#include "finn/model_writer.h"

#include "formats/json.h"
#include "formats/onnx/onnx_edit.h"
#include "units/settings.h"

typedef struct {
  Arena *arena;
  OnnxGraph file;
  const Network *network;
  json_t *places; // Of the file's nodes by name, until a layer claims one.
  json_t *gone;   // The names of tensors of which the file's declarations no longer hold.
  LIST_OF(Onnx__NodeProto *) nodes;
  LIST_OF(Onnx__ValueInfoProto *) infos;
  LIST_OF(Onnx__TensorAnnotation *) annotations;
  bool has_dma, refolded;
} Writer;

static void set_text(Writer *writer, Onnx__NodeProto *node, const char *key, const char *text) {
  onnx_set_attribute(writer->arena, node, (Setting){.key = key, .text = text}, false);
}

static void set_integer(Writer *writer, Onnx__NodeProto *node, const char *key, int64_t value) {
  onnx_set_attribute(writer->arena, node, (Setting){key, NULL, {&value, 1}}, false);
}

static void set_shape(Writer *writer, Onnx__NodeProto *node, const char *key, Shape shape) {
  onnx_set_attribute(writer->arena, node, (Setting){key, NULL, {shape.dims, shape.rank}}, true);
}

// FINN cuts the last axis into words, where a word is no longer than that.
static Shape folded_shape(Shape shape, int lanes) {
  int64_t *last = &shape.dims[shape.rank - 1];
  if (*last % lanes || shape.rank == MAX_RANK)
    return (Shape){3, {1, shape_elements(shape) / lanes, lanes}};
  *last /= lanes;
  shape.dims[shape.rank++] = lanes;
  return shape;
}

static void set_operator(Onnx__NodeProto *node, const char *op) {
  node->op_type = (char *)op;
  node->domain = text_ends_with(op, "_rtl")   ? "finn.custom_op.fpgadataflow.rtl"
                 : text_ends_with(op, "_hls") ? "finn.custom_op.fpgadataflow.hls"
                                              : "finn.custom_op.fpgadataflow";
}

// Elaboration adds only FIFOs, converters and duplicators to a FINN graph.
static Onnx__NodeProto *new_node(Writer *writer, const Layer *layer) {
  Onnx__NodeProto *node = NEW(writer->arena, Onnx__NodeProto);
  onnx__node_proto__init(node);
  node->name = (char *)layer->name;
  set_operator(node, layer->op);
  node->input = NEW_ARRAY(writer->arena, char *, node->n_input = 1);
  node->input[0] = (char *)layer_input(layer)->name;
  node->output = NEW_ARRAY(writer->arena, char *, node->n_output = (size_t)layer->outputs.count);
  Shape shape = layer_input(layer)->shape;
  set_text(writer, node, "backend", "fpgadataflow");
  set_text(writer, node, is_duplicator(layer) ? "inputDataType" : "dataType",
           datatype_name(layer_input(layer)->type).text);
  if (is_fifo(layer)) {
    set_shape(writer, node, "folded_shape", folded_shape(shape, hardware_of(layer)->input_lanes));
    if (writer->network->generation != FINN_0_9)
      set_shape(writer, node, "normal_shape", shape);
  } else if (is_converter(layer)) {
    set_shape(writer, node, "shape", shape);
  } else {
    set_integer(writer, node, "NumChannels", layer->channels);
    set_integer(writer, node, "NumOutputStreams", layer->outputs.count);
    shape.rank--;
    set_shape(writer, node, "numInputVectors", shape.rank ? shape : (Shape){1, {1}});
  }
  return node;
}

static void apply_settings(Writer *writer, Onnx__NodeProto *node, const Layer *layer) {
  const Hardware *hardware = hardware_of(layer);
  const Settings lists[] = {layer_settings(writer->arena, layer), layer_own_settings(writer->arena, layer)};
  for (const Settings *list = lists; list < lists + COUNT_OF(lists); list++)
    for (const Setting *setting = list->items; setting < list->items + list->count; setting++)
      writer->refolded |= onnx_set_attribute(writer->arena, node, *setting, setting_is_list(setting));
  if (!is_converter(layer))
    return;
  set_integer(writer, node, "inWidth", (int64_t)hardware->input_lanes * layer_input(layer)->type.bits);
  set_integer(writer, node, "outWidth", (int64_t)hardware->output_lanes * layer_input(layer)->type.bits);
  if (writer->network->generation != FINN_0_9 && hardware->style != STYLE_UNSPECIALISED)
    set_operator(node, hardware->style == STYLE_RTL ? "StreamingDataWidthConverter_rtl"
                                                    : "StreamingDataWidthConverter_hls");
}

static void connect(Writer *writer, Onnx__NodeProto *node, const Layer *layer) {
  for (size_t i = 0, port = 0; i < node->n_input && port < (size_t)layer->inputs.count; i++)
    if (node->n_input == 1 || !(onnx_value(&writer->file, node->input[i])->initializer || !*node->input[i]))
      node->input[i] = (char *)layer->inputs.items[port++]->name;
  for (int port = 0; port < layer->outputs.count && (size_t)port < node->n_output; port++)
    node->output[port] = (char *)layer->outputs.items[port]->name;
}

static void add_layer(Writer *writer, const Layer *layer) {
  json_t *place = json_object_get(writer->places, layer->name);
  Onnx__NodeProto *node = place ? writer->file.graph->node[json_integer_value(place)] : new_node(writer, layer);
  for (int port = 0; port < layer->outputs.count; port++) {
    Tensor *output = layer->outputs.items[port];
    if (tensors_find(&writer->network->outputs, output) >= 0 ||
        (place && (size_t)port < node->n_output && text_equal(node->output[port], output->name))) {
      json_object_del(writer->gone, output->name);
    } else {
      json_object_set_new_nocheck(writer->gone, output->name, json_true());
      APPEND(writer->arena, writer->infos, onnx_info_of(writer->arena, output));
      APPEND(writer->arena, writer->annotations, onnx_annotation_of(writer->arena, output));
    }
  }
  connect(writer, node, layer);
  if (!layer->on_host)
    apply_settings(writer, node, layer);
  json_object_del(writer->places, layer->name);
  APPEND(writer->arena, writer->nodes, node);
}

// A DMA that reads weights from memory is no layer. Its output is as good as a constant.
static void note_dma(Writer *writer, Onnx__NodeProto *node) {
  writer->has_dma = true;
  if (!node->n_input || !node->n_output)
    return;
  OnnxValue *output = onnx_value(&writer->file, node->output[0]);
  output->initializer = onnx_value(&writer->file, node->input[0])->initializer;
  if (output->initializer)
    APPEND(writer->arena, writer->nodes, node);
}

// Old FIFOs are not indexed: each is made anew.
static void index_nodes(Writer *writer) {
  const Onnx__GraphProto *graph = writer->file.graph;
  for (size_t i = 0; i < graph->n_node; i++) {
    Onnx__NodeProto *node = graph->node[i];
    if (text_equal(node->op_type, "StreamingDataflowPartition"))
      fail("node %s: a parent graph holds no hardware layers to change; give the partition's file as --model",
           node->name);
    if (json_object_get(writer->places, node->name))
      fail("two nodes are named %s; run GiveUniqueNodeNames", node->name);
    if (text_starts_with(node->op_type, "IODMA"))
      note_dma(writer, node);
    if (!text_starts_with(node->op_type, "StreamingFIFO"))
      json_object_set_new_nocheck(writer->places, node->name, json_integer((json_int_t)i));
    else
      for (size_t port = 0; port < node->n_output; port++)
        json_object_set_new_nocheck(writer->gone, node->output[port], json_true());
  }
}

// What the file said of a stream that is gone must not stick to a new one of the same name.
static void replace_graph(Writer *writer) {
  Onnx__GraphProto *graph = writer->file.graph;
  for (size_t i = 0; i < graph->n_value_info; i++)
    if (!json_object_get(writer->gone, graph->value_info[i]->name))
      APPEND(writer->arena, writer->infos, graph->value_info[i]);
  for (size_t i = 0; i < graph->n_quantization_annotation; i++)
    if (!json_object_get(writer->gone, graph->quantization_annotation[i]->tensor_name))
      APPEND(writer->arena, writer->annotations, graph->quantization_annotation[i]);
  graph->node = writer->nodes.items;
  graph->n_node = (size_t)writer->nodes.count;
  graph->value_info = writer->infos.items;
  graph->n_value_info = (size_t)writer->infos.count;
  graph->quantization_annotation = writer->annotations.items;
  graph->n_quantization_annotation = (size_t)writer->annotations.count;
}

void finn_model_write(Arena *arena, FILE *stream, const Network *network, const char *model) {
  Arena *scratch = arena_child(arena);
  const size_t outer = subject_begin("%s", model);
  Writer writer = {.arena = scratch,
                   .file = onnx_read(scratch, model),
                   .network = network,
                   .places = json_owned(scratch, json_object()),
                   .gone = json_owned(scratch, json_object())};
  index_nodes(&writer);
  for (int i = 0; i < network->layers.count; i++)
    add_layer(&writer, network->layers.items[i]);
  if (writer.refolded && writer.has_dma)
    fail("its DMAs were made for another folding; give the graph from before InsertIODMA as --model");
  replace_graph(&writer);
  onnx_write(&writer.file, stream);
  subject_end(outer);
  arena_release(scratch);
}
