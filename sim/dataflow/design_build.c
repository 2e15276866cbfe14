// Builds a design from an elaborated network: a node for each unit, the streams between them, and the ends.
#include "dataflow/design.h"

#include "dataflow/elaborate.h"
#include "dataflow/stream_faults.h"
#include "dataflow/wiring.h"

static int add_stream(Arena *arena, Design *design, const Tensor *tensor, int lanes) {
  if (tensor_elements(tensor) / lanes > INT32_MAX)
    fail("stream %s has more than %d words in a frame, which is the limit; raise SIMD or PE", tensor->name,
         INT32_MAX);
  APPEND(arena, design->streams,
         (Stream){tensor, {tensor->type, lanes}, tensor_elements(tensor) / lanes, -1, -1});
  return design->streams.count - 1;
}

static void wire_layers(Arena *arena, Design *design, const Uses *uses) {
  int *stream_of = NEW_ARRAY(arena, int, uses->count);
  for (int i = 0; i < design->network->layers.count; i++) {
    const Layer *layer = design->network->layers.items[i];
    if (layer->on_host)
      continue;
    const int node = design_add_node(arena, design, layer->name, layer);
    for (int port = 0; port < layer->inputs.count; port++) {
      const Use *use = use_of(uses, layer->inputs.items[port]);
      if (!made_by_unit(use)) {
        stream_of[use->index] = add_stream(arena, design, use->tensor, unit_input_lanes(layer, port));
        APPEND(arena, design->entries, stream_of[use->index]);
      }
      design_connect_input(arena, design, node, stream_of[use->index]);
    }
    for (int port = 0; port < layer->outputs.count; port++) {
      const Use *use = use_of(uses, layer->outputs.items[port]);
      stream_of[use->index] = add_stream(arena, design, use->tensor, unit_output_lanes(layer));
      design_connect_output(arena, design, node, stream_of[use->index]);
      if (!unit_reading(uses, use->tensor))
        APPEND(arena, design->exits, stream_of[use->index]);
    }
  }
  design->layer_nodes = design->nodes.count;
}

// A layer's output, past FIFOs and converters.
static const Tensor *delivered(const Uses *uses, const Layer *layer) {
  for (const Layer *next = unit_reading(uses, layer_output(layer));
       next && next->kind == OP_COPY && next->outputs.count == 1;
       next = unit_reading(uses, layer_output(layer)))
    layer = next;
  return layer_output(layer);
}

static const Layer *next_unit(const Uses *uses, const Layer *layer) {
  return unit_reading(uses, delivered(uses, layer));
}

// A board holds its input back until the resident weights are in place, but padding needs no input. It may run
// ahead only into a join that waits for its first port, or as zeros in a first sum that also needs a pixel,
// since no weight then matters.
static bool padding_outruns_weights(const Design *design, const Uses *uses, const Layer *pad) {
  bool loads = false;
  for (int i = 0; pad->kind == OP_REMAP && design->memory && i < design->memory->count; i++)
    loads |= design->memory->channels[i].role == CHANNEL_RESIDENT_WEIGHTS;
  if (!loads)
    return false;
  const Layer *window = next_unit(uses, pad), *reader = window ? next_unit(uses, window) : NULL;
  if (window && layer_input(window) != delivered(uses, pad))
    return false;
  if (!reader || window->kind != OP_IM2COL || extent_area(window->window.dilation) > 1)
    return true;
  const bool sums_zeros =
      (reader->kind == OP_POOL && reader->window.group) || (layer_is_product(reader) && !reader->product.xnor);
  return !sums_zeros || pad->window.pad.h >= window->window.kernel.h ||
         pad->window.pad.w >= window->window.kernel.w;
}

static void build_control(Arena *arena, Design *design, Node *node, const Uses *uses, Warnings *warnings) {
  const Layer *layer = node->layer;
  const size_t outer = subject_begin("node %s", node->name);
  Build build = {.arena = arena,
                 .layer = layer,
                 .target = &design->setup.target,
                 .warnings = warnings,
                 .awaits_input = padding_outruns_weights(design, uses, layer),
                 .weight_port = node->inputs.count > layer->inputs.count};
  node->control = unit_type(layer)->control(&build);
  node->expected_cycles = unit_expected_cycles(arena, layer);
  const bool recorded = build.exact && hardware_of(layer)->style == STYLE_RTL;
  node->exact_if_known = recorded && build.depends_on_generation && hardware_of(layer)->generation_assumed;
  node->exact = recorded && !node->exact_if_known;
  node->latency = build.latency;
  node->unread = build.unread;
  design->loses_place |= build.unread > 0;
  if (warnings) {
    unit_faults(&build);
    stream_faults(layer, uses, warnings);
  }
  subject_end(outer);
}

const Design *design_build(Arena *arena, const Network *network, Setup setup, Warnings *warnings) {
  Design *design = NEW(arena, Design);
  design->network = network;
  design->setup = setup;
  design->setup.target.on_board = setup.board;
  const Uses uses = network_uses(arena, network);
  wire_layers(arena, design, &uses);
  if (setup.board)
    design_add_memory_system(arena, design);
  else
    design_add_ideal_ends(arena, design);
  for (int node = 0; node < design->layer_nodes; node++)
    build_control(arena, design, &design->nodes.items[node], &uses, warnings);
  return design;
}

const Design *design_build_quietly(Arena *arena, const Network *network, Setup setup) {
  return design_build(arena, network, setup, NULL);
}

int design_stream(const Design *design, const Tensor *tensor) {
  for (int i = 0; i < design->streams.count; i++)
    if (design->streams.items[i].tensor == tensor)
      return i;
  return -1;
}

bool design_has_hazards(const Design *design) {
  for (const Node *node = design->nodes.items; node < design->nodes.items + design->layer_nodes; node++)
    for (int i = 0; i < node->control.hazard_count; i++)
      if (node->control.hazards[i].grade != HAZARD_OF_BENCH)
        return true;
  return false;
}

int64_t design_group_frames(const Design *design) {
  int64_t frames = 1;
  for (int node = 0; node < design->nodes.count; node++)
    frames = max64(frames, design->nodes.items[node].control.group_frames);
  return frames;
}
