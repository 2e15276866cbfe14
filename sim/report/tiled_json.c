// The JSON keys that only a tiled run has: its layers, its board and its host.
#include "report/board_report.h"
#include "report/json_values.h"
#include "report/tiled_report.h"

static json_t *tile_json(Tile tile) {
  return json_pack("{si si si si si si}", "h", tile.h, "w", tile.w, "co", tile.co, "ci", tile.ci, "oc_threads",
                   tile.oc_threads, "h_threads", tile.h_threads);
}

json_t *extensions_json(unsigned extensions) {
  json_t *names = json_array();
  for (int kind = 0; kind < EXTENSION_KINDS; kind++)
    if (extensions >> kind & 1)
      json_array_append_new(names, json_string(extension_names[kind]));
  return names;
}

static json_t *layer_json(Arena *arena, const Plan *plan, const PlannedLayer *planned) {
  const Tally *tally = &planned->tally;
  const int64_t batches = plan_batches(plan), busy = tally->busy[UNIT_COMPUTE];
  json_t *object =
      json_pack("{so so ss ss sI sI sI sI si}", "name", json_name(arena, planned->layer->name), "op",
                json_name(arena, planned->layer->op), "runs_on", planned_place(planned), "timing",
                planned->tasks.count && planned_is_exact(plan, planned) ? "exact" : "approximate",
                "expected_cycles", tally->summing, "cycles", tally->cycles, "busy", busy * batches, "starved",
                (tally->cycles - busy) * batches, "blocked", 0);
  if (planned->reason)
    json_object_set_new(object, "host_reason", json_name(arena, planned->reason));
  if (planned->tasks.count == 0)
    return object;
  json_t *srams = json_object();
  for (SramKind kind = 0; kind < SRAM_KINDS; kind++)
    json_object_set_new(srams, sram_name(kind), json_integer(planned_sram_bytes(planned, kind)));
  json_object_update_new(
      object, json_pack("{sI so sI sf sI sI sI sI so so ss}", "instructions", tally->instructions, "extensions",
                        extensions_json(planned->extensions), "macs", planned_macs(planned), "pe_utilisation",
                        plan_utilisation(plan, planned_macs(planned), tally), "load_cycles",
                        tally->busy[UNIT_LOAD], "store_cycles", tally->busy[UNIT_STORE], "dram_read_bytes",
                        tally->bytes[0], "dram_write_bytes", tally->bytes[1], "sram_bytes", srams, "tile",
                        tile_json(planned_task(planned)->tile), "limited_by", tally_limit(tally)));
  return object;
}

static json_t *conv_pe_plan_json(const ConvPePlan *plan) {
  json_t *parts = json_array();
  for (const ConvPeShare *part = plan->parts.items; part < plan->parts.items + plan->parts.count; part++)
    json_array_append_new(parts, json_pack("[iii]", part->filters, part->channels, part->groups));
  return json_pack("{so ss so sb sb}", "capacity", json_number_if(!plan->depthwise, plan->capacity), "split",
                   split_name(plan->split), "parts", parts, "cpu", plan->on_host, "depthwise", plan->depthwise);
}

// What a float layer adds. docs/conv-pe.md has the keys.
static json_t *float_layer_json(const PlannedLayer *planned, LayerError error) {
  json_t *object =
      json_pack("{s{so so}}", "error", "max_abs", json_real_if(isfinite(error.largest), error.largest),
                "relative_rms", json_real_if(isfinite(error.relative_rms), error.relative_rms));
  const ConvPeLayer *layer = conv_pe_of(planned->layer);
  if (!layer)
    return object;
  json_t *plans = json_array();
  for (int i = 0; i < layer->convolutions.count; i++)
    json_array_append_new(plans, conv_pe_plan_json(&layer->convolutions.items[i].plan));
  json_object_update_new(object, json_pack("{so ss sI sI}", "plans", plans, "activation",
                                           activation_name(&layer->activation), "split_cycles",
                                           planned->cycles_for[PURPOSE_SPLIT], "join_cycles",
                                           planned->cycles_for[PURPOSE_JOIN]));
  return object;
}

json_t *tiled_board_json(Arena *arena, const Board *board) {
  json_t *srams = json_object();
  for (SramKind kind = 0; kind < SRAM_KINDS; kind++)
    json_object_set_new(srams, sram_name(kind), sram_json(board->sram[kind]));
  return json_pack("{so ss so ss sI sI sI sI so si si sf sf sf}", "file", json_name(arena, board->path), "core",
                   core_names[board->core], "target", json_name(arena, board->target), "bitstream",
                   board->bitstream, "batch", board->batch, "block", board->block, "array_inputs",
                   board->block_in, "array_outputs", board->block_out, "sram", srams, "bus_width",
                   8 * board->bus.bytes, "mem_latency", board->bus.latency, "port_bandwidth",
                   tiled_read_bandwidth(board), "launch_us", board->launch_us, "host_mops", board->host_mops);
}

json_t *tiled_details_json(Arena *arena, const RunResult *result) {
  const Plan *plan = result->plan;
  json_t *nodes = json_array();
  for (int i = 0; i < plan->network->layers.count; i++) {
    json_t *node = layer_json(arena, plan, &plan->layers[i]);
    if (result->errors && result->errors[i].known)
      json_object_update_new(node, float_layer_json(&plan->layers[i], result->errors[i]));
    json_array_append_new(nodes, node);
  }
  const JsonMember members[] = {{"host_ms", json_real(plan_host_ms(plan))},
                                {"host_mac_share", json_real(plan_host_share(plan))},
                                {"dram_read_bytes", json_integer(plan->batch.bytes[0])},
                                {"dram_write_bytes", json_integer(plan->batch.bytes[1])},
                                {"board", tiled_board_json(arena, plan->board)},
                                {"nodes", nodes}};
  return json_members(members, COUNT_OF(members));
}
