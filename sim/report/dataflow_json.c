// The JSON keys that only a dataflow run has: its units, its board and its deadlock.
#include "report/board_report.h"
#include "report/dataflow_report.h"
#include "report/json_values.h"
#include "report/resource_values.h"
#include "units/resource_use.h"

static const char *weight_place(const Design *design, const Node *node) {
  static const char *const modes[] = {"decoupled", "embedded", "external"};
  if (node->channel < 0)
    return modes[hardware_of(node->layer)->weight_mode];
  return design->memory->channels[node->channel].role == CHANNEL_RESIDENT_WEIGHTS ? "resident" : "streamed";
}

static json_t *node_json(Arena *arena, const Timing *timing, int index) {
  const Node *node = &timing->design->nodes.items[index];
  const Hardware *hardware = hardware_of(node->layer);
  const int64_t *tallies = timing->nodes[index].tallies;
  json_t *object =
      json_pack("{so so sI ss sI sI sI so}", "name", json_name(arena, node->name), "op",
                json_name(arena, node->layer->op), "expected_cycles", node->expected_cycles, "timing",
                node->exact ? "exact" : "approximate", "busy", tallies[BUSY], "starved", tallies[STARVED],
                "blocked", tallies[BLOCKED], "resources",
                resources_json(layer_resources(node->layer, timing->design->setup.target.fpga_part)));
  if (is_fifo(node->layer)) {
    json_object_set_new(object, "depth", json_number_if(hardware->depth != MAX_FIFO_DEPTH, hardware->depth));
    json_object_set_new(object, "max_occupancy", json_integer(timing->nodes[index].peaks[0]));
  }
  if (layer_multiplies(node->layer))
    json_object_update_new(object, json_pack("{si si ss}", "PE", hardware->pe, "SIMD", hardware->simd,
                                             "weights", weight_place(timing->design, node)));
  return object;
}

SramUse sram_use(const Summary *summary, SramKind kind) {
  const Design *design = summary->timing->design;
  SramUse use = {.conflict_cycles = summary_memory(summary)[TALLY_CONFLICTS + kind]};
  const int32_t *peaks = summary->timing->nodes[design->nodes.count - 1].peaks;
  for (int i = 0; i < design->memory->count; i++) {
    const Channel *channel = &design->memory->channels[i];
    const int64_t lines = channel->role == CHANNEL_RESIDENT_WEIGHTS ? channel->buffer.lines : peaks[i];
    use.peak_bytes += channel->sram == kind ? lines * channel->buffer.line_bytes : 0;
  }
  return use;
}

static json_t *board_json(Arena *arena, const Summary *summary) {
  const Board *board = summary->timing->design->setup.board;
  const int64_t *tallies = summary_memory(summary);
  const double cycles = (double)summary->timing->cycles;
  json_t *srams = json_object();
  for (SramKind kind = SRAM_INPUT; kind <= SRAM_OUTPUT; kind++) {
    json_t *sram = sram_json(board->sram[kind]);
    const SramUse use = sram_use(summary, kind);
    json_object_update_new(
        sram, json_pack("{sI sI}", "peak_bytes", use.peak_bytes, "conflict_cycles", use.conflict_cycles));
    json_object_set_new(srams, sram_name(kind), sram);
  }
  return json_pack("{so so ss so s{si sI sI sI sI sf sf} sI}", "file", json_name(arena, board->path), "target",
                   json_name(arena, board->target), "bitstream", board->bitstream, "sram", srams, "bus", "bits",
                   8 * board->bus.bytes, "read_beats", tallies[TALLY_READ_BEATS], "write_beats",
                   tallies[TALLY_WRITE_BEATS], "read_bursts", tallies[TALLY_READ_BURSTS], "write_bursts",
                   tallies[TALLY_WRITE_BURSTS], "read_utilisation", (double)tallies[TALLY_READ_BEATS] / cycles,
                   "write_utilisation", (double)tallies[TALLY_WRITE_BEATS] / cycles, "weight_load_cycles",
                   tallies[TALLY_LOADING]);
}

static json_t *deadlock_json(Arena *arena, const Summary *summary) {
  const Deadlock *deadlock = summary->deadlock;
  json_t *ring = json_array(), *fixes = json_array();
  for (int i = 0; i < deadlock->ring.count; i++)
    json_array_append_new(ring,
                          json_name(arena, summary->timing->design->nodes.items[deadlock->ring.items[i]].name));
  for (int i = 0; i < deadlock->fixes.count; i++) {
    const FifoFix *fix = &deadlock->fixes.items[i];
    json_array_append_new(fixes, json_pack("{so so so si}", "fifo", json_name(arena, fix->name), "after",
                                           json_name(arena, fix->after), "before",
                                           json_name(arena, fix->before), "depth", fix->depth));
  }
  return json_pack("{sI so so}", "cycle", deadlock->cycle, "ring", ring, "mends", fixes);
}

json_t *dataflow_details_json(Arena *arena, const RunResult *result) {
  const Summary *summary = result->summary;
  const Timing *timing = summary->timing;
  const Design *design = timing->design;
  const Target *target = &design->setup.target;
  json_t *nodes = json_array();
  for (int node = 0; node < design->layer_nodes; node++)
    json_array_append_new(nodes, node_json(arena, timing, node));
  const JsonMember members[] = {{NULL, generation_json(design->network)},
                                {"derived", json_boolean(design->network->is_derived)},
                                {"fifos_unsized", json_boolean(design->network->is_unsized)},
                                {"fpga_part", json_name(arena, target->fpga_part)},
                                {"core_cycles", summary->core && !summary->core->deadlocked
                                                    ? json_integer(summary->core->cycles)
                                                    : json_null()},
                                {NULL, estimate_json(arena, design->network, target)},
                                {"deadlock", summary->deadlock ? deadlock_json(arena, summary) : json_null()},
                                {"board", design->memory ? board_json(arena, summary) : json_null()},
                                {"nodes", nodes}};
  return json_members(members, COUNT_OF(members));
}
