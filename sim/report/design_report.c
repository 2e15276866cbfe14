#include "report/design_report.h"

#include "report/fold_report.h"
#include "report/json_values.h"
#include "report/resource_values.h"
#include "report/text_values.h"

static json_t *report_json(Arena *arena, const void *result) {
  const DesignReport *report = result;
  const ModelCheck *values = &report->values;
  const double target = report->goal.frames_per_second;
  const JsonMember members[] = {
      {NULL, run_report_json(arena, &report->run)},
      {"target_fps", json_number_if(target > 0, target)},
      {"search_complete", json_boolean(!report->found.gave_up)},
      {"fifo_bits", json_integer(report->found.sizing->point.fifo_bits)},
      {"value_check", report->why_unchecked
                          ? json_null()
                          : json_pack("{sI sI sI so}", "frames", values->frames, "compared", values->compared,
                                      "ties", values->ties, "mismatch", json_name(arena, values->mismatch))},
      {"next_step", json_name(arena, report->next_step)}};
  return json_members(members, COUNT_OF(members));
}

static void add_values(const Headline *headline, const DesignReport *report) {
  const ModelCheck *values = &report->values;
  if (report->why_unchecked)
    headline_add(headline, LINE_PLAIN, "Values", "not checked: %s", report->why_unchecked);
  else if (values->mismatch)
    headline_add(headline, LINE_FAILED, "Values", "DIFFER from the model's: %s", values->mismatch);
  else
    headline_add(headline, LINE_PASSED, "Values", "are the model's in %s frame%s%s",
                 figure_count(values->frames).text, plural(values->frames),
                 values->ties
                     ? arena_printf(headline->arena, ", but for %s of %s, which lie at a rounding tie",
                                    figure_count(values->ties).text, figure_count(values->compared).text)
                     : "");
}

LazyJson design_report(const Headline *headline, const DesignReport *report) {
  const double target = report->goal.frames_per_second;
  run_report(headline, &report->run);
  fputc('\n', headline->stream);
  if (target > 0)
    headline_add(headline, LINE_PLAIN, "Goal", "the cheapest design for %s frames/s",
                 figure_number(target).text);
  else
    headline_add(headline, LINE_PLAIN, "Goal", "the fastest design that fits%s",
                 report->found.gave_up ? ", of those tried; a higher --effort tries more" : "");
  headline_add(headline, LINE_PLAIN, "FIFOs", "sized, with %s bits in all",
               figure_count(report->found.sizing->point.fifo_bits).text);
  add_values(headline, report);
  if (report->drawn)
    headline_add(headline, LINE_PLAIN, "", "%s", report->drawn);
  headline_add(headline, LINE_PLAIN, "Next", "%s", report->next_step);
  return (LazyJson){report_json, report};
}

const char *design_shortfall(Arena *arena, const DesignReport *report) {
  const FoldingGoal *goal = &report->goal;
  const Fit fit = fit_of(report->found.sizing->sized.design->network, &goal->target);
  if (report->found.too_large)
    return arena_printf(arena, "it does not fit, even without FIFOs: %s",
                        fold_shortfall(arena, report->found.too_large));
  for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++)
    if (fit.design.of[kind] > goal->budget.of[kind])
      return arena_printf(arena,
                          "it does not fit: with its FIFOs the smallest design found needs %s %s, and the "
                          "budget is %s; choose a larger part, or raise --max-%s",
                          figure_count(fit.design.of[kind]).text, resource_names[kind],
                          figure_count(goal->budget.of[kind]).text, resource_keys[kind]);
  if (fit.verdict == FIT_NO)
    return arena_printf(arena,
                        "it does not fit: --max-%s allows more than the part has; lower it, or leave it out",
                        resource_keys[fit.scarcest]);
  if (report->run.frames_per_second * (1 + RATE_ROUNDING) >= goal->frames_per_second)
    return NULL;
  const Folded *folded = &report->found.folding.folded;
  return arena_printf(
      arena,
      "the target is missed: the fastest design found to fit gives %s frames/s; leave --target-fps "
      "out to take that, or %s",
      figure_number(report->run.frames_per_second).text,
      folded->slowest_is_at_limit ? arena_printf(arena, "shorten --clock-ns, since %s cannot be made faster",
                                                 folded->network->layers.items[folded->slowest]->name)
                                  : "choose a larger part or budget, or shorten --clock-ns");
}

const char *design_build_step(Arena *arena, const DesignReport *report, const char *folding_file) {
  const Network *network = report->found.sizing->sized.design->network;
  const Target *target = &report->goal.target;
  if (!folding_file)
    return "add --out to save the folding file";
  if (!network->is_graph)
    return arena_printf(arena, "FINN does not read this model; simulate the design with --folding %s",
                        folding_file);
  return arena_printf(
      arena,
      "build it with FINN's DataflowBuildConfig(folding_config_file=\"%s\", auto_fifo_depths=False, "
      "split_large_fifos=True, fpga_part=\"%s\", synth_clk_period_ns=%g, ...)%s%s",
      folding_file, target->fpga_part, target->clock_ns, network->extra_steps ? ", and add " : "",
      network->extra_steps ? network->extra_steps : "");
}
