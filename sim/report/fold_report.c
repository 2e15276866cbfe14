#include "report/fold_report.h"

#include "base/text.h"
#include "report/json_values.h"
#include "report/resource_values.h"
#include "report/text_values.h"
#include "units/resource_use.h"
#include "units/settings.h"

#include <math.h>
#include <string.h>

static const char *slowest_name(const Folded *folded) {
  return folded->network->layers.items[folded->slowest]->name;
}

static Resources resources_of(const Folded *folded, const Layer *layer) {
  return layer_resources(layer, folded->goal.target.fpga_part);
}

static json_t *node_json(Arena *arena, const Folded *folded, int index) {
  const Layer *layer = folded->network->layers.items[index];
  const Hardware *hardware = hardware_of(layer);
  const JsonMember members[] = {
      {"name", json_name(arena, layer->name)},
      {"op", json_name(arena, layer->op)},
      {"PE", json_number_if(layer_has_pe(layer), hardware->pe)},
      {"SIMD", json_number_if(layer_has_simd(layer), hardware->simd)},
      {"parallel_window", layer->kind == OP_IM2COL ? json_boolean(hardware->parallel_window) : json_null()},
      {"expected_cycles", json_integer(unit_expected_cycles(arena, layer))},
      {"interval_cycles", json_number(folded->intervals[index])},
      {"resources", resources_json(resources_of(folded, layer))}};
  return json_members(members, COUNT_OF(members));
}

static json_t *report_json(Arena *arena, const void *result) {
  const FoldReport *report = result;
  const Folded *folded = &report->folded;
  const FoldingGoal *goal = &folded->goal;
  json_t *nodes = json_array(), *budget = json_object();
  for (int i = 0; i < folded->network->layers.count; i++)
    if (!folded->network->layers.items[i]->on_host)
      json_array_append_new(nodes, node_json(arena, folded, i));
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    json_object_set_new(budget, resource_keys[kind],
                        json_number_if(goal->budget.of[kind] != UNLIMITED, (double)goal->budget.of[kind]));
  const JsonMember members[] = {
      {"model", json_name(arena, report->model)},
      {NULL, generation_json(folded->network)},
      {"fpga_part", json_name(arena, goal->target.fpga_part)},
      {"clock_ns", json_number(goal->target.clock_ns)},
      {"target_fps", json_number_if(goal->frames_per_second > 0, goal->frames_per_second)},
      {"budget", budget},
      {"interval_cycles", json_number(folded_interval(folded))},
      {"frames_per_second", json_number(folded_frame_rate(folded))},
      {"bottleneck", json_name(arena, slowest_name(folded))},
      {NULL, estimate_json(arena, folded->network, &goal->target)},
      {"simulations", json_integer(folded->simulations)},
      {"nodes", nodes}};
  return json_members(members, COUNT_OF(members));
}

// Empty if there is none.
static const char *budget_text(Arena *arena, const FoldingGoal *goal) {
  const char *text = "";
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    if (goal->budget.of[kind] != UNLIMITED)
      text = arena_printf(arena, "%s%s%s %s", text, *text ? ", " : " within ",
                          figure_count(goal->budget.of[kind]).text, resource_names[kind]);
  return text;
}

static Figure factor(bool exists, int value) { return exists ? figure_count(value) : (Figure){""}; }

static bool is_listed(const Layer *layer) { return !layer->on_host && !is_fifo(layer); }

static void print_nodes(Arena *arena, FILE *stream, const Folded *folded) {
  const Layers *layers = &folded->network->layers;
  int width = 4;
  for (int i = 0; i < layers->count; i++)
    width =
        is_listed(layers->items[i]) ? (int)clamp64((int64_t)strlen(layers->items[i]->name), width, 60) : width;
  fprintf(stream, "\n%-*s %5s %5s %11s", width, "Node", "PE", "SIMD", "interval");
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    fprintf(stream, " %7s", resource_names[kind]);
  fputc('\n', stream);
  for (int i = 0; i < layers->count; i++) {
    const Layer *layer = layers->items[i];
    if (!is_listed(layer))
      continue;
    fprintf(stream, "%-*s %5s %5s %11s", width, text_printable(arena, layer->name),
            factor(layer_has_pe(layer), hardware_of(layer)->pe).text,
            factor(layer_has_simd(layer), hardware_of(layer)->simd).text,
            figure_number(folded->intervals[i]).text);
    for (int kind = 0; kind < RESOURCE_KINDS; kind++)
      fprintf(stream, " %7s", figure_count(resources_of(folded, layer).of[kind]).text);
    fputs(layer->kind == OP_IM2COL && hardware_of(layer)->parallel_window ? "  parallel\n" : "\n", stream);
  }
}

LazyJson fold_report(const Headline *headline, const FoldReport *report) {
  Arena *arena = headline->arena;
  const Folded *folded = &report->folded;
  const FoldingGoal *goal = &folded->goal;
  headline_add(headline, LINE_PLAIN, "Model", "%s, on %s at %s MHz", report->model, goal->target.fpga_part,
               figure_number(1000 / goal->target.clock_ns).text);
  if (goal->frames_per_second > 0)
    headline_add(headline, LINE_PLAIN, "Goal", "the cheapest for %s frames/s%s",
                 figure_number(goal->frames_per_second).text, budget_text(arena, goal));
  else
    headline_add(headline, LINE_PLAIN, "Goal", "the fastest%s", budget_text(arena, goal));
  headline_add(headline, LINE_PLAIN, "Throughput",
               "%s frames/s, an interval of %s cycles, once size-fifos has sized the FIFOs",
               figure_number(folded_frame_rate(folded)).text, figure_number(folded_interval(folded)).text);
  headline_add(headline, LINE_PLAIN, "Limited by", "%s", slowest_name(folded));
  add_resources(headline, folded->network, &goal->target);
  print_nodes(arena, headline->stream, folded);
  return (LazyJson){report_json, arena_copy(arena, report, sizeof *report)};
}

// Rounded down, so that it can be asked for.
static Figure reachable_rate(const Folded *folded) {
  const double rate = folded_frame_rate(folded), step = fmin(1, pow(10, floor(log10(rate)) - 3));
  Figure figure;
  snprintf(figure.text, sizeof figure.text, "%.12g", floor(rate / step) * step);
  return figure;
}

static const char *too_slow(Arena *arena, const Folded *folded) {
  const char *budget = budget_text(arena, &folded->goal);
  const bool budget_binds = *budget && !folded->slowest_is_at_limit;
  return arena_printf(arena,
                      "the fastest folding%s takes %s cycles a frame, in %s%s; lower --target-fps to %s, or %s",
                      budget_binds ? budget : "", figure_number(folded_interval(folded)).text,
                      slowest_name(folded), folded->slowest_is_at_limit ? ", which cannot be made faster" : "",
                      reachable_rate(folded).text, budget_binds ? "raise the budget" : "shorten --clock-ns");
}

// What can make the layer need less of the resource, whatever its folding. Empty if nothing can.
static const char *saving(const Layer *layer, ResourceKind kind, const FoldingGoal *goal) {
  if (is_fifo(layer))
    return ", or give the graph from before FINN sized its FIFOs";
  if (kind == RESOURCE_DSP)
    return !layer_multiplies(layer)                 ? ""
           : hardware_of(layer)->style == STYLE_RTL ? ", or specialise it as an HLS unit with resType lut"
                                                    : ", or set its resType to lut with --folding";
  if (layer_has_setting(layer, KEY_BRAM_TRIGGER))
    return ", or change its depth_trigger_bram or depth_trigger_uram with --folding";
  if (layer_multiplies(layer) && kind == RESOURCE_BRAM && goal_has_uram(goal) &&
      hardware_of(layer)->weight_mode == WEIGHTS_DECOUPLED && hardware_of(layer)->ram_style == RAM_BLOCK)
    return ", or let weights go to URAM: set the products' ram_style to auto with --folding";
  if (layer_multiplies(layer) && kind == RESOURCE_BRAM)
    return layer_has_setting(layer, KEY_THRESHOLD_RAM_STYLE)
               ? ", or set its ram_style and ram_style_thresholds to distributed with --folding"
               : ", or set its ram_style to distributed with --folding";
  if (layer_multiplies(layer))
    return ", or change its ram_style, ram_style_thresholds or mem_mode with --folding";
  return layer_has_setting(layer, KEY_RAM_STYLE) ? ", or change its ram_style with --folding" : "";
}

const char *fold_shortfall(Arena *arena, const FoldingResult *result) {
  const Folded *folded = &result->folded;
  if (result->verdict == FOLDING_TOO_SLOW)
    return too_slow(arena, folded);
  const ResourceKind kind = result->scarce;
  if (kind == RESOURCE_KINDS)
    return arena_printf(
        arena, "each limit can be met, but no folding is%s at once; the cheapest needs %s, so raise the budget",
        budget_text(arena, &folded->goal), resources_text(arena, folded->resources));
  const Layers *layers = &folded->network->layers;
  const Layer *largest = layers->items[0];
  for (int i = 1; i < layers->count; i++)
    if (resources_of(folded, layers->items[i]).of[kind] > resources_of(folded, largest).of[kind])
      largest = layers->items[i];
  const Fit fit = fit_of(folded->network, &folded->goal.target);
  const char *more = fit.verdict != FIT_UNKNOWN && fit_share(&fit, kind) > 1
                         ? "choose a larger part"
                         : arena_printf(arena, "raise --max-%s", resource_keys[kind]);
  return arena_printf(
      arena, "every folding needs at least %s %s, the budget is %s, and %s takes the most, %s; %s%s",
      figure_count(folded->resources.of[kind]).text, resource_names[kind],
      figure_count(folded->goal.budget.of[kind]).text, largest->name,
      figure_count(resources_of(folded, largest).of[kind]).text, more, saving(largest, kind, &folded->goal));
}
