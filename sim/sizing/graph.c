// Walks a design's streams to find rings, branches and neighbourhoods.
#include "sizing/graph.h"

#include "sizing/variant.h"

bool stream_is_inner(const Design *design, int stream) {
  return design->streams.items[stream].producer < design->layer_nodes &&
         design->streams.items[stream].consumer < design->layer_nodes;
}

bool stream_is_within(const Design *design, const bool *nodes, int stream) {
  return nodes[design->streams.items[stream].producer] && nodes[design->streams.items[stream].consumer];
}

// The units are in an order in which producers come first, so one pass each way does.
bool mark_ring(Arena *arena, const Design *design, int first, int second, bool *nodes) {
  enum { FIRST = 1, SECOND = 2, BOTH = 3 };
  const Stream *streams = design->streams.items;
  const int join = streams[first].consumer;
  uint8_t *feeds = NEW_ARRAY(arena, uint8_t, design->nodes.count);
  feeds[streams[first].producer] |= FIRST;
  feeds[streams[second].producer] |= SECOND;
  int fork = join - 1;
  for (; fork >= 0 && feeds[fork] != BOTH; fork--) {
    const Indices inputs = design->nodes.items[fork].inputs;
    for (int port = 0; port < inputs.count; port++)
      feeds[streams[inputs.items[port]].producer] |= feeds[fork];
  }
  if (fork < 0)
    return false;
  nodes[fork] = nodes[join] = true;
  for (int node = fork + 1; node < join; node++) {
    const Indices inputs = design->nodes.items[node].inputs;
    for (int port = 0; feeds[node] && port < inputs.count; port++)
      nodes[node] |= nodes[streams[inputs.items[port]].producer];
  }
  return true;
}

void widen(Arena *arena, const Design *design, const int *depths, int radius, bool *nodes) {
  Indices found = {0};
  for (int node = 0; node < design->layer_nodes; node++)
    if (nodes[node])
      APPEND(arena, found, node);
  for (int next = 0; radius > 0 && next < found.count; radius--)
    for (const int end = found.count; next < end; next++) {
      const Node *node = &design->nodes.items[found.items[next]];
      for (int port = 0; port < node->inputs.count + node->outputs.count; port++) {
        const bool is_input = port < node->inputs.count;
        const int stream = is_input ? node->inputs.items[port] : node->outputs.items[port - node->inputs.count];
        const int other =
            is_input ? design->streams.items[stream].producer : design->streams.items[stream].consumer;
        if (stream_is_inner(design, stream) && depths[stream] != UNBOUNDED && !nodes[other]) {
          nodes[other] = true;
          APPEND(arena, found, other);
        }
      }
    }
}

int next_on_branch(const Design *design, int stream, bool downstream) {
  const Node *node = downstream ? consumer_of(design, stream) : producer_of(design, stream);
  const int next = (downstream ? node->outputs : node->inputs).items[0];
  return node->inputs.count + node->outputs.count == 2 && stream_is_inner(design, next) ? next : NO_STREAM;
}
