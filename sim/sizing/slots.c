// Finds the skip connections, sorts the slots, and works with their depths.
#include "sizing/slots.h"

#include <stdlib.h>

static int compare_slots(const void *first, const void *second, void *context) {
  const int a = ((const Slot *)first)->stream, b = ((const Slot *)second)->stream;
  const int64_t *keys = context;
  return keys[a] != keys[b] ? (keys[a] < keys[b]) - (keys[a] > keys[b]) : a - b;
}

// Into falling order of `keys`, which are by stream.
static void sort_slots(Slots slots, int64_t *keys) {
  if (slots.count)
    qsort_r(slots.items, (size_t)slots.count, sizeof(Slot), compare_slots, keys);
}

// The branch that needs longest keeps the others waiting, and so has least waiting itself.
static int longest_branch(const Design *design, const int *paced, Indices inputs) {
  int longest = inputs.items[0];
  for (int port = 1; port < inputs.count; port++) {
    const int stream = inputs.items[port];
    if (paced[stream] * design->streams.items[longest].beats <
        paced[longest] * design->streams.items[stream].beats)
      longest = stream;
  }
  return longest;
}

// Orders streams by the bits that a frame takes on them, and then by width.
static int64_t dearness(const Design *design, int stream) {
  return stream_frame_bits(design, stream) * 64 + ceil_log2(stream_width(design, stream));
}

static int cheapest_on_branch(const Design *design, int last) {
  int cheapest = last;
  for (int stream = last; stream != NO_STREAM; stream = next_on_branch(design, stream, false))
    cheapest = dearness(design, stream) < dearness(design, cheapest) ? stream : cheapest;
  return cheapest;
}

// By stream: the ring of which it is the skip connection, or NULL.
static const bool **find_skips(Arena *arena, const Design *design, const int *paced) {
  const bool **rings = NEW_ARRAY(arena, const bool *, design->streams.count);
  for (int join = 0; join < design->layer_nodes; join++) {
    const Indices inputs = design->nodes.items[join].inputs;
    const int longest = longest_branch(design, paced, inputs);
    for (int port = 0; port < inputs.count; port++) {
      bool *ring = inputs.items[port] == longest ? NULL : NEW_ARRAY(arena, bool, design->nodes.count);
      if (ring && mark_ring(arena, design, longest, inputs.items[port], ring))
        rings[cheapest_on_branch(design, inputs.items[port])] = ring;
    }
  }
  return rings;
}

// A slot within a ring whose skip connection is settled has to be tried on all of that ring.
static void tie_to_earlier_rings(Arena *arena, const Design *design, const bool **rings, Slots slots) {
  for (Slot *slot = slots.items; slot != slots.items + slots.count; slot++)
    for (const Slot *skip = slots.items; skip < slot; skip++) {
      const bool *ring = rings[skip->stream];
      if (!ring || !stream_is_within(design, ring, slot->stream))
        continue;
      bool *both = arena_copy(arena, ring, (size_t)design->nodes.count);
      for (int node = 0; slot->ring && node < design->layer_nodes; node++)
        both[node] |= slot->ring[node];
      slot->ring = both;
    }
}

static int last_unit(const Design *design, const bool *nodes) {
  int node = design->layer_nodes - 1;
  while (!nodes[node])
    node--;
  return node;
}

Slots slots_of(Arena *arena, const Design *design, const int *paced, bool skips_last) {
  const bool **rings = find_skips(arena, design, paced);
  int64_t *keys = NEW_ARRAY(arena, int64_t, design->streams.count);
  Slots slots = {0};
  for (int stream = 0; stream < design->streams.count; stream++) {
    keys[stream] = rings[stream] && skips_last ? -last_unit(design, rings[stream]) : dearness(design, stream);
    if (stream_is_inner(design, stream))
      APPEND(arena, slots, (Slot){stream, rings[stream] != NULL, rings[stream]});
  }
  sort_slots(slots, keys);
  tie_to_earlier_rings(arena, design, rings, slots);
  return slots;
}

bool *excerpt_around(Arena *arena, const Design *design, const Slot *slot, const int *depths, int radius) {
  bool *kept = slot->ring ? arena_copy(arena, slot->ring, (size_t)design->nodes.count)
                          : NEW_ARRAY(arena, bool, design->nodes.count);
  kept[design->streams.items[slot->stream].producer] = kept[design->streams.items[slot->stream].consumer] =
      true;
  widen(arena, design, depths, radius, kept);
  return kept;
}

Slots slots_by_bits(Arena *arena, const Design *design, Slots slots, const int *depths) {
  int64_t *bits = NEW_ARRAY(arena, int64_t, design->streams.count);
  Slots used = {0};
  for (int i = 0; i < slots.count; i++) {
    const int stream = slots.items[i].stream;
    bits[stream] = depths[stream] * stream_width(design, stream);
    if (bits[stream])
      APPEND(arena, used, slots.items[i]);
  }
  sort_slots(used, bits);
  return used;
}

int *unbounded_depths(Arena *arena, const Design *design) {
  int *depths = NEW_ARRAY(arena, int, design->streams.count);
  for (int stream = 0; stream < design->streams.count; stream++)
    depths[stream] = stream_is_inner(design, stream) ? UNBOUNDED : unavoidable_depth(design, stream);
  return depths;
}

int *depths_copy(Arena *arena, const Design *design, const int *depths) {
  return arena_copy(arena, depths, (size_t)design->streams.count * sizeof *depths);
}

int64_t depths_bits(const Design *design, const int *depths) {
  int64_t bits = 0;
  for (int stream = 0; stream < design->streams.count; stream++)
    bits += (depths[stream] ? depths[stream] : depth_before(design, stream)) * stream_width(design, stream);
  return bits;
}

int ample_depth(const Design *design, int stream) {
  enum { FRAMES = 16, DEEPEST = 1 << 26 };
  return (int)min64(DEEPEST, round_up(FRAMES * design->streams.items[stream].beats + 1, 1024));
}
