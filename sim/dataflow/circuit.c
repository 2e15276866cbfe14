// Lays out the state of a set of units, and clocks them all.
#include "dataflow/circuit.h"

#include "base/numbers.h"
#include "units/queue.h"

#include <string.h>

enum { MOST_KINDS = 12 }; // Any further kinds share the last group.

// Takes the ports from *unused, which keeps those of all units together in the cache.
static Wire **wires_of(Arena *arena, Circuit *circuit, const Indices *streams, Wire ***unused) {
  Wire **wires = *unused;
  *unused += streams->count;
  for (int port = 0; port < streams->count; port++) {
    int wire = circuit->streams.count - 1; // A stream that is known at all is most likely recent.
    while (wire >= 0 && circuit->streams.items[wire] != streams->items[port])
      wire--;
    if (wire < 0) {
      wire = circuit->streams.count;
      APPEND(arena, circuit->streams, streams->items[port]);
    }
    wires[port] = &circuit->wires[wire];
  }
  return wires;
}

static size_t padded_register_bytes(const Control *control) {
  return (size_t)round_up((int64_t)control->register_bytes, 8);
}

static void group_by_kind(Arena *arena, Circuit *circuit) {
  const int count = circuit->nodes.count;
  bool *placed = NEW_ARRAY(arena, bool, count);
  circuit->by_kind = NEW_ARRAY(arena, Unit *, count);
  for (int first = 0, used = 0; first < count; first++) {
    if (placed[first])
      continue;
    for (int i = first; i < count; i++)
      if (!placed[i] && (circuit->units[i].clock == circuit->units[first].clock ||
                         circuit->kind_ends.count == MOST_KINDS - 1)) {
        placed[i] = true;
        circuit->by_kind[used++] = &circuit->units[i];
      }
    APPEND(arena, circuit->kind_ends, used);
  }
}

// A queue that can pass a beat in every cycle only follows its neighbours, and the ends report frames
// themselves.
static bool can_set_pace(const Design *design, int index) {
  const Queue *queue = queue_of(&design->nodes.items[index].control);
  return index < design->layer_nodes && (!queue || queue->capacity <= queue->latency);
}

Circuit *circuit_new(Arena *arena, const Design *design, Indices nodes, bool counts_frames) {
  Circuit *circuit = NEW(arena, Circuit);
  *circuit = (Circuit){.units = NEW_ARRAY(arena, Unit, nodes.count), .nodes = nodes, .design = design};
  int ports = 0;
  for (int i = 0; i < nodes.count; i++) {
    const Node *node = &design->nodes.items[nodes.items[i]];
    circuit->register_bytes += padded_register_bytes(&node->control);
    circuit->counter_count += node->control.counters + (counts_frames && can_set_pace(design, nodes.items[i]));
    circuit->phase_bytes += node->control.period ? sizeof(int64_t) : 0;
    circuit->tally_count += control_tallies(&node->control) + node->control.peaks;
    ports += node->inputs.count + node->outputs.count;
  }
  circuit->register_bytes += circuit->phase_bytes;
  Wire **unused_ports = NEW_ARRAY(arena, Wire *, ports);
  circuit->wires = NEW_ARRAY(arena, Wire, ports);
  circuit->earlier_registers = arena_alloc(arena, 1, circuit->register_bytes);
  int64_t *phases = arena_alloc(arena, 1, circuit->register_bytes);
  circuit->registers = (uint8_t *)phases;
  uint8_t *registers = circuit->registers + circuit->phase_bytes;

  Counter *counters = circuit->counters = NEW_ARRAY(arena, Counter, circuit->counter_count);
  int64_t *tallies = circuit->tallies = NEW_ARRAY(arena, int64_t, circuit->tally_count);
  for (int i = 0; i < nodes.count; i++) {
    const Node *node = &design->nodes.items[nodes.items[i]];
    const Control *control = &node->control;
    Unit *unit = &circuit->units[i];
    *unit = (Unit){.clock = control->clock,
                   .config = control->config,
                   .registers = registers,
                   .counters = counters,
                   .inputs = node->inputs.count,
                   .outputs = node->outputs.count,
                   .tallies = tallies,
                   .peaks = tallies + control_tallies(control),
                   .phase = control->period ? phases++ : NULL,
                   .signals = control->signal_bytes ? arena_alloc(arena, 1, control->signal_bytes) : NULL};
    unit->in = wires_of(arena, circuit, &node->inputs, &unused_ports);
    unit->out = wires_of(arena, circuit, &node->outputs, &unused_ports);
    control->reset(unit);

    registers += padded_register_bytes(control);
    counters += control->counters;
    unit->beats_left = counts_frames && can_set_pace(design, nodes.items[i]) ? counters++ : NULL;
    tallies += control_tallies(control) + control->peaks;
  }
  for (int i = 0; i < nodes.count; i++) // Valids go forwards, and then readies backwards.
    if (design->nodes.items[nodes.items[i]].control.is_wires)
      APPEND(arena, circuit->settling, i);
  for (int i = nodes.count - 1; i >= 0; i--)
    if (design->nodes.items[nodes.items[i]].control.settle)
      APPEND(arena, circuit->settling, i);
  group_by_kind(arena, circuit);
  return circuit;
}

static bool any_stepped(const Circuit *circuit) {
  for (int i = 0; i < circuit->nodes.count; i++)
    if (circuit->units[i].stepped)
      return true;
  return false;
}

bool circuit_clock(Circuit *circuit, bool moves) {
  // Counters change only with a step or a beat, so comparing the registers is enough.
  const bool may_be_still = !moves && !any_stepped(circuit);
  if (may_be_still)
    memcpy(circuit->earlier_registers, circuit->registers, circuit->register_bytes);
  Unit *const *next = circuit->by_kind;
  // Unrolled, each kind has a call of its own, whose target the processor then predicts: 3 times faster on
  // Zen 3.
#pragma GCC unroll 12
  for (int kind = 0; kind < MOST_KINDS; kind++) {
    if (kind == circuit->kind_ends.count)
      break;
    for (Unit *const *end = circuit->by_kind + circuit->kind_ends.items[kind]; next < end; next++) {
      Unit *unit = *next;
      unit->tallies[unit->clock(unit)]++;
    }
  }
  return may_be_still && !any_stepped(circuit) &&
         memcmp(circuit->earlier_registers + circuit->phase_bytes, circuit->registers + circuit->phase_bytes,
                circuit->register_bytes - circuit->phase_bytes) == 0;
}
