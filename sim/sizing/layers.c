// Reads a node's layer, and builds designs from changed copies of a network.
#include "sizing/layers.h"

#include "dataflow/elaborate.h"
#include "units/catalogue.h"

Fifo node_fifo(const Node *node) {
  return node->layer && is_fifo(node->layer)
             ? (Fifo){hardware_of(node->layer)->depth, hardware_of(node->layer)->vendor}
             : (Fifo){0};
}

// An input always has a FIFO, unless a DMA reads it.
int unavoidable_depth(const Design *design, int stream) {
  const Stream *wire = &design->streams.items[stream];
  if (wire->producer < design->layer_nodes || !wire->tensor)
    return 0;
  const Layer *reader = design->nodes.items[wire->consumer].layer;
  return is_dma(reader) || is_fifo(reader) ? 0 : 2;
}

// A shift register needs two words, and FINN up to 0.9 drops one that has no more.
int shallowest_fifo(const Design *design) { return design->network->generation == FINN_0_9 ? 3 : 2; }

const Design *design_with_setup(Arena *arena, const Design *design, Setup setup) {
  return design_build_quietly(arena, design->network, setup);
}

// Copies the design's network, and returns the copy's layers by node.
static Layer **copy_units(Arena *arena, const Design *design, Network **copy) {
  *copy = network_copy(arena, design->network);
  Layer **units = NEW_ARRAY(arena, Layer *, design->layer_nodes);
  for (int i = 0, node = 0; i < (*copy)->layers.count; i++)
    if (!(*copy)->layers.items[i]->on_host)
      units[node++] = (*copy)->layers.items[i];
  return units;
}

const Design *design_with_hls_units(Arena *arena, const Design *design, const bool *nodes) {
  Network *network = NULL;
  Layer **units = copy_units(arena, design, &network);
  for (int node = 0; node < design->layer_nodes; node++)
    if (nodes[node])
      unit_restyle(units[node], STYLE_HLS);
  return design_build_quietly(arena, network, design->setup);
}

const Design *design_with_pipeline_depths(Arena *arena, const Design *design, const int *depths) {
  Network *network = NULL;
  Layer **units = copy_units(arena, design, &network);
  for (int node = 0; node < design->layer_nodes; node++)
    if (depths[node])
      hardware_of(units[node])->pipeline_depth = depths[node];
  return design_build_quietly(arena, network, design->setup);
}

// As in the recordings. A VVAU is assumed to be like an MVAU, and a few thresholds to lie between one and many.
DepthRange hls_depth_range(const Node *node) {
  const Layer *layer = node->layer;
  if (hardware_of(layer)->style == STYLE_RTL || hardware_of(layer)->pipeline_depth)
    return (DepthRange){0, 0};
  if (layer_multiplies(layer))
    return layer->product.xnor ? (DepthRange){1, 2} : (DepthRange){2, 10};
  const int64_t steps = layer->kind == OP_THRESHOLD ? layer->thresholds.levels->shape.dims[1] : 0;
  return steps > 1 ? (DepthRange){steps < 254 ? 2 : 3, 6} : (DepthRange){0, 0};
}

static Integers port_depths(Arena *arena, int first, Indices streams, const int *depths) {
  int64_t *asked = NEW_ARRAY(arena, int64_t, first + streams.count);
  for (int port = 0; port < streams.count; port++)
    asked[first + port] = depths[streams.items[port]];
  return (Integers){asked, first + streams.count};
}

SizedNetwork sized_network(Arena *arena, const Design *design, const int *depths) {
  Network *network = NULL;
  Layer **units = copy_units(arena, design, &network);
  for (int node = 0; node < design->layer_nodes; node++) {
    hardware_of(units[node])->input_depths =
        port_depths(arena, unit_first_input(units[node]), design->nodes.items[node].inputs, depths);
    hardware_of(units[node])->output_depths = port_depths(arena, 0, design->nodes.items[node].outputs, depths);
  }
  network = network_with_asked_fifos(arena, network);
  return (SizedNetwork){network, design_build_quietly(arena, network_as_built(arena, network), design->setup)};
}
