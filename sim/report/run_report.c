#include "report/run_report.h"

#include "report/dataflow_report.h"
#include "report/json_values.h"
#include "report/text_values.h"
#include "report/tiled_report.h"

static json_t *json_if_known(double figure) { return json_number_if(figure >= 0, figure); }
static json_t *count_if_known(int64_t count) { return json_count_if(count >= 0, count); }

json_t *run_figures_json(Arena *arena, const RunResult *result) {
  const Target *target = &result->accelerator->setup.target;
  const JsonMember members[] = {{"model", json_name(arena, result->model_name)},
                                {"arch", json_string(result->accelerator->machine->name)},
                                {"mode", json_string(result->mode)},
                                {"clock_ns", json_if_known(target->clock_ns)},
                                {"frames", json_integer(target->frames)},
                                {"cycles", json_integer(result->cycles)},
                                {"expected_cycles", json_integer(result->expected_cycles)},
                                {"first_output_cycle", count_if_known(result->first_output_cycle)},
                                {"latency_cycles", count_if_known(result->latency_cycles)},
                                {"interval_cycles", json_if_known(result->interval_cycles)},
                                {"frames_per_second", json_if_known(result->frames_per_second)},
                                {"runtime_ms", json_real(result->runtime_ms)},
                                {"pe_utilisation", json_if_known(result->pe_utilisation)},
                                {"multipliers", json_integer(result->multipliers)},
                                {"on_chip_bytes", json_integer(result->on_chip_bytes)},
                                {"dram_bytes", count_if_known(result->dram_bytes)},
                                {"energy_uj", json_real(energy_total(result->energy.all))},
                                {"bottleneck", json_name(arena, result->bottleneck)},
                                {"limited_by", json_name(arena, result->limited_by)}};
  return json_members(members, COUNT_OF(members));
}

static void add_energy(json_t *report, const EnergyEstimate *energy) {
  json_object_set_new(report, "energy_uj_by_part",
                      json_pack("{sf sf sf}", "products", energy->all.products, "sram", energy->all.sram,
                                "dram", energy->all.dram));
  for (int i = 0; i < energy->nodes.count; i++)
    json_object_set_new(json_array_get(json_object_get(report, "nodes"), (size_t)i), "energy_uj",
                        json_real(energy_total(energy->nodes.items[i])));
}

json_t *run_report_json(Arena *arena, const void *run) {
  const RunResult *result = run;
  json_t *report = run_figures_json(arena, result), *ends = json_array();
  json_object_update_new(report, (result->plan ? tiled_details_json : dataflow_details_json)(arena, result));
  add_energy(report, &result->energy);
  for (int64_t frame = 0; frame < result->finished_frames; frame++)
    json_array_append_new(ends, json_integer(result->accelerator->machine->frame_end(result, frame)));
  json_object_set_new(report, "host_nodes", json_names(arena, result->host_nodes));
  json_object_set_new(report, "frame_end_cycles", ends);
  return report;
}

static json_t *comparison_json(Arena *arena, const void *result) {
  const Comparison *comparison = result;
  return json_pack(
      "{sI so sb so so so so}", "expected_cycles", comparison->cppsim.expected_cycles, "outputs_equal",
      comparison->cppsim.deadlocked ? json_null() : json_boolean(!comparison->value_difference), "cycles_equal",
      !comparison->cycle_difference, "within_tolerance",
      comparison->formula_applies ? json_boolean(comparison_within_tolerance(comparison)) : json_null(),
      "tolerance", json_number_if(comparison->formula_applies, (double)comparison->tolerance), "cppsim",
      run_report_json(arena, &comparison->cppsim), "rtlsim", run_report_json(arena, &comparison->rtlsim));
}

LazyJson run_report(const Headline *headline, const RunResult *result) {
  (result->plan ? tiled_report_text : dataflow_report_text)(headline, result);
  return (LazyJson){run_report_json, result};
}

LazyJson comparison_report(const Headline *headline, const Comparison *comparison) {
  (comparison->cppsim.plan ? tiled_comparison_text : dataflow_comparison_text)(headline, comparison);
  return (LazyJson){comparison_json, comparison};
}

void add_agreement(const Headline *headline, const Comparison *comparison) {
  if (comparison->cppsim.deadlocked)
    headline_add(headline, LINE_PLAIN, "Outputs", "not compared, because the design deadlocks");
  else if (comparison->value_difference)
    headline_add(headline, LINE_FAILED, "Outputs", "DIFFER between the modes: %s",
                 comparison->value_difference);
  else
    headline_add(headline, LINE_PASSED, "Outputs", "equal in both modes");
  if (comparison->cycle_difference)
    headline_add(headline, LINE_FAILED, "Timing", "DIFFERS between the modes: %s",
                 comparison->cycle_difference);
  else
    headline_add(headline, LINE_PASSED, "Timing", "%s cycles in both modes",
                 figure_count(comparison->cppsim.cycles).text);
}
