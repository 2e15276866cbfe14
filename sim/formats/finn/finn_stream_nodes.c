// FINN's operators that join, fork or only carry streams.
#include "formats/finn/finn_nodes.h"

// In the development branch each input has a type of its own.
static DataType concat_input_type(const NodeReader *node, int port) {
  const Onnx__AttributeProto *types = onnx_attribute(node->proto, "inputDataTypes");
  if (!types)
    return node_type(node, "inputDataType", NULL);
  if ((size_t)port >= types->n_strings)
    fail("inputDataTypes must name a type for each input");
  const ProtobufCBinaryData name = types->strings[port];
  return datatype_parse(
      arena_printf(node->graph->arena, "%.*s", (int)name.len, name.len ? (char *)name.data : ""));
}

// The narrowest INTn or UINTn that holds both.
static DataType joined_type(DataType a, DataType b) {
  if (a.kind != TYPE_FLOAT && b.kind != TYPE_FLOAT && !a.fraction_bits && !b.fraction_bits)
    return datatype_covering(min64(datatype_min(a), datatype_min(b)), max64(datatype_max(a), datatype_max(b)));
  if (!datatype_equal(a, b))
    fail("it cannot join %s and %s; give its inputs one type", datatype_name(a).text, datatype_name(b).text);
  return a;
}

static void read_concat(NodeReader *node) {
  const bool dev = node_has(node, "ChannelsPerStream");
  const Integers sizes = node_port_sizes(node, dev ? "ChannelsPerStream" : "ElemsPerStream");
  const Shape vectors = node_shape(node, "numInputVectors");
  DataType type = concat_input_type(node, 0);
  int64_t channels = 0;
  for (int port = 0; port < sizes.count; port++) {
    const DataType own = concat_input_type(node, port);
    node_take_stream(node, port, shape_elements(with_axis(vectors, sizes.items[port])), own);
    type = dev ? joined_type(type, own) : type;
    channels += sizes.items[port];
  }
  if (dev)
    note_integer(node, "dev_form", true);
  node_give(node, 0, with_axis(vectors, channels), type);
  node->layer->window = window_pointwise((Extent){(int)shape_elements(vectors), 1});
  node->layer->channels = (int)channels;
}

static void read_duplicate(NodeReader *node) {
  take_vectors(node, node_size(node, "NumChannels", REQUIRED), node_stream_type(node, "inputDataType", NULL));
  const int outputs = (int)node_integer(node, "NumOutputStreams", 1, MAX_PORTS, 2);
  for (int port = 0; port < outputs; port++)
    node_give(node, port, layer_input(node->layer)->shape, layer_input(node->layer)->type);
}

// Returns the bits of an element.
static int pass_stream(NodeReader *node, const char *type_key) {
  const Tensor *made = node_source(node, 0)->tensor;
  const Tensor *input =
      node_take_stream(node, 0, made ? tensor_elements(made) : 0, node_stream_type(node, type_key, NULL));
  node_give(node, 0, input->shape, input->type);
  return input->type.bits;
}

static int read_lanes(const NodeReader *node, const char *key, int bits, int64_t fallback) {
  const int width = node_size(node, key, fallback);
  if (width % bits)
    fail("%s is %d bits, which is no whole number of %d-bit elements", key, width, bits);
  return width / bits;
}

static void read_fifo(NodeReader *node) {
  pass_stream(node, "dataType");
  note_integer(node, "input_lanes", shape_channels(node_shape(node, "folded_shape")));
  if (!node_has(node, "normal_shape")) // Up to 0.9 the bare name is the RTL unit.
    note_text(node, "style", "rtl");
}

static void read_converter(NodeReader *node) {
  const int bits = pass_stream(node, "dataType");
  note_integer(node, "input_lanes", read_lanes(node, "inWidth", bits, REQUIRED));
  note_integer(node, "output_lanes", read_lanes(node, "outWidth", bits, REQUIRED));
}

// Its second output, the sum, is a register that only the host reads.
static void read_checksum(NodeReader *node) {
  pass_stream(node, "inputDataType");
  note_integer(node, "input_lanes", shape_channels(node_shape(node, "folded_shape")));
}

static void read_last_marker(NodeReader *node) {
  const Tensor *input = node_take(node, 0);
  node_give(node, 0, input->shape, input->type);
  note_integer(node, "input_lanes",
               read_lanes(node, "StreamWidth", node_size(node, "ElemWidth", input->type.bits), REQUIRED));
}

static void read_dma(NodeReader *node) {
  // FINN declares a DMA's data as bytes, whatever they mean, so the stream's own type is kept.
  const Tensor *input = node_take(node, 0);
  node_give(node, 0, input->shape, input->type);
  note_integer(node, "intfWidth", node_integer(node, "intfWidth", 8, 1024, 32));
  note_integer(node, "writes_memory", node_choice(node, "direction", "in, out", "in"));
}

const FinnOperator finn_stream_operators[] = {{"StreamingConcat", OP_CONCAT, .read = read_concat},
                                              {"DuplicateStreams", OP_COPY, .read = read_duplicate},
                                              {"StreamingFIFO", OP_COPY, .read = read_fifo},
                                              {"StreamingDataWidthConverter", OP_COPY, .read = read_converter},
                                              {"IODMA", OP_COPY, .read = read_dma},
                                              {"CheckSum", OP_COPY, .read = read_checksum},
                                              {"TLastMarker", OP_COPY, .read = read_last_marker},
                                              {0}};
