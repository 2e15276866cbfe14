#include "tiled/host_values.h"

#include <string.h>

HostValues host_values_new(Arena *arena, const Network *network, int64_t most_frames, HostFrame *compute) {
  HostValues host = {arena, network, network_uses(arena, network), compute, .most_frames = most_frames};
  host.values = NEW_ARRAY(arena, void *, host.uses.count);
  host.known = NEW_ARRAY(arena, bool, host.uses.count);
  return host;
}

void host_values_begin(HostValues *host, int64_t frames, const Traffic *traffic) {
  host->frames = frames;
  memset(host->known, 0, (size_t)host->uses.count * sizeof *host->known);
  for (const Feed *feed = traffic->feeds.items; feed < traffic->feeds.items + traffic->feeds.count; feed++)
    feed->source->read(feed->source, frames, host_values_set(host, feed->tensor));
}

void *host_values_set(HostValues *host, const Tensor *tensor) {
  const int index = use_of(&host->uses, tensor)->index;
  if (!host->values[index])
    host->values[index] = values_new(host->arena, tensor->type, host->most_frames * tensor_elements(tensor));
  host->known[index] = true;
  return host->values[index];
}

static bool is_known(const HostValues *host, const Tensor *tensor) {
  return host->known[use_of(&host->uses, tensor)->index];
}

static void run_layer(HostValues *host, const Layer *layer) {
  Arena *scratch = arena_child(host->arena);
  Call call = {.layer = layer};
  for (size_t frame = 0; frame < (size_t)host->frames; frame++) {
    for (int port = 0; port < layer->inputs.count; port++)
      call.inputs[port] = (char *)host_values_set(host, layer->inputs.items[port]) +
                          frame * tensor_bytes(layer->inputs.items[port]);
    for (int port = 0; port < layer->outputs.count; port++)
      call.outputs[port] = (char *)host_values_set(host, layer->outputs.items[port]) +
                           frame * tensor_bytes(layer->outputs.items[port]);
    host->compute(scratch, &call);
  }
  arena_release(scratch);
}

const void *host_values_get(HostValues *host, const Tensor *tensor) {
  // Up to some layer whose inputs are all known, again and again.
  while (!is_known(host, tensor)) {
    const Layer *layer = use_of(&host->uses, tensor)->producer;
    for (int port = 0; port < layer->inputs.count; port++)
      if (!is_known(host, layer->inputs.items[port])) {
        layer = use_of(&host->uses, layer->inputs.items[port])->producer;
        port = -1;
      }
    run_layer(host, layer);
  }
  return host_values_set(host, tensor);
}
