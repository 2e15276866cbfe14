// Copies nodes and streams one by one, with FIFOs in between.
#include "sizing/variant.h"

#include "dataflow/interval.h"
#include "dataflow/wiring.h"

typedef struct {
  Arena *arena;
  const Design *original;
  Changes changes;
  Design *design;
  int *piece; // By stream of the original: its latest piece in the variant.
  int *entry; // And its first, if it comes from an end.
  Indices origin;
} Wiring;

static int add_piece(Wiring *wiring, int stream) {
  APPEND(wiring->arena, wiring->design->streams, wiring->original->streams.items[stream]);
  APPEND(wiring->arena, wiring->origin, stream);
  return wiring->piece[stream] = wiring->design->streams.count - 1;
}

static int asked_depth(const Wiring *wiring, int stream) {
  return wiring->changes.depths && wiring->original->streams.items[stream].tensor
             ? wiring->changes.depths[stream]
             : 0;
}

static bool is_kept(const Wiring *wiring, int node) {
  return node < wiring->original->layer_nodes && (!wiring->changes.kept || wiring->changes.kept[node]);
}

// Continues a stream through the FIFO that it is to get, and returns the piece that leaves.
static int add_fifo(Wiring *wiring, int stream) {
  for (int depth = depth_before(wiring->original, stream) ? 0 : asked_depth(wiring, stream); depth > 0;) {
    const Fifo part =
        wiring->changes.split && depth != UNBOUNDED ? fifo_first_part(depth) : (Fifo){depth, false};
    const int node = design_add_node(wiring->arena, wiring->design, "FIFO", NULL);
    wiring->design->nodes.items[node].control = queue_control(wiring->arena, fifo_queue(part));
    design_connect_input(wiring->arena, wiring->design, node, wiring->piece[stream]);
    design_connect_output(wiring->arena, wiring->design, node, add_piece(wiring, stream));
    depth -= part.depth;
  }
  return wiring->piece[stream];
}

static int copy_node(Wiring *wiring, const Node *node) {
  Node copy = *node;
  wiring->design->loses_place |= node->unread > 0;
  copy.inputs = copy.outputs = (Indices){0};
  APPEND(wiring->arena, wiring->design->nodes, copy);
  return wiring->design->nodes.count - 1;
}

static int add_unit(Wiring *wiring, const Node *unit) {
  Arena *arena = wiring->arena;
  Design *design = wiring->design;
  for (int port = 0; port < unit->inputs.count; port++) {
    const int stream = unit->inputs.items[port];
    const bool enters = !is_kept(wiring, wiring->original->streams.items[stream].producer);
    if (enters)
      wiring->entry[stream] = add_piece(wiring, stream);
    if (enters && (wiring->changes.kept || wiring->original->streams.items[stream].tensor))
      APPEND(arena, design->entries, wiring->piece[stream]);
    if (!enters || !wiring->changes.kept)
      add_fifo(wiring, stream);
  }
  const int node = copy_node(wiring, unit);
  for (int port = 0; port < unit->inputs.count; port++)
    design_connect_input(arena, design, node, wiring->piece[unit->inputs.items[port]]);
  for (int port = 0; port < unit->outputs.count; port++) {
    const int stream = unit->outputs.items[port], depth = asked_depth(wiring, stream);
    if (depth && node_fifo(unit).depth)
      design->nodes.items[node].control =
          queue_control(arena, fifo_queue((Fifo){depth, node_fifo(unit).vendor && depth != UNBOUNDED}));
    design_connect_output(arena, design, node, add_piece(wiring, stream));
  }
  for (int port = 0; port < unit->outputs.count; port++) {
    const int stream = unit->outputs.items[port];
    if (is_kept(wiring, wiring->original->streams.items[stream].consumer))
      continue;
    const int exit = wiring->changes.kept ? wiring->piece[stream] : add_fifo(wiring, stream);
    APPEND(arena, design->exits, exit);
  }
  return node;
}

static int add_end(Wiring *wiring, const Node *end) {
  const int node = copy_node(wiring, end);
  for (int port = 0; port < end->inputs.count; port++)
    design_connect_input(wiring->arena, wiring->design, node, wiring->piece[end->inputs.items[port]]);
  for (int port = 0; port < end->outputs.count; port++)
    design_connect_output(wiring->arena, wiring->design, node, wiring->entry[end->outputs.items[port]]);
  return node;
}

Variant variant_of(Arena *arena, const Design *original, Changes changes) {
  Design *design = NEW(arena, Design);
  *design = (Design){.setup = original->setup, .memory = changes.kept ? NULL : original->memory};
  Wiring wiring = {arena,
                   original,
                   changes,
                   design,
                   .piece = NEW_ARRAY(arena, int, original->streams.count),
                   .entry = NEW_ARRAY(arena, int, original->streams.count)};
  int *node_of = NEW_ARRAY(arena, int, original->nodes.count);
  for (int node = 0; node < original->layer_nodes; node++)
    node_of[node] = is_kept(&wiring, node) ? add_unit(&wiring, &original->nodes.items[node]) : -1;
  design->layer_nodes = design->nodes.count;
  for (int node = original->layer_nodes; node < original->nodes.count; node++)
    node_of[node] = changes.kept ? -1 : add_end(&wiring, &original->nodes.items[node]);
  if (changes.kept) {
    design->setup.board = NULL;
    design->setup.source_valid = changes.source_valid ? changes.source_valid : original->setup.source_valid;
    design->setup.target.frames = LONG_RUN_FRAMES;
    design_add_ideal_ends(arena, design);
  }
  return (Variant){design, node_of, wiring.origin.items};
}

int depth_before(const Design *design, int stream) { return node_fifo(producer_of(design, stream)).depth; }

FifoFix fifo_fix(const Design *design, int stream, int depth) {
  const Node *producer = producer_of(design, stream);
  FifoFix fix = {.after = producer->name, .before = consumer_of(design, stream)->name, .depth = depth};
  if (depth_before(design, stream)) {
    fix.name = producer->name;
    fix.after = producer_of(design, producer->inputs.items[0])->name;
  }
  return fix;
}
