#include "report/sizing_report.h"

#include "base/text.h"
#include "report/json_values.h"
#include "report/resource_values.h"
#include "report/text_values.h"
#include "units/resource_use.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *kind_of(const Node *fifo) { return hardware_of(fifo->layer)->vendor ? "vivado" : "rtl"; }

static Resources cost_of(const Design *design, const Node *fifo) {
  return layer_resources(fifo->layer, design->setup.target.fpga_part);
}

static Resources total_cost(const Design *design) {
  Resources total = {0};
  for (const Node *node = design->nodes.items; node < design->nodes.items + design->layer_nodes; node++)
    if (node_fifo_bits(design, node))
      total = resources_sum(total, cost_of(design, node));
  return total;
}

// The unit that a FIFO follows or precedes, past other FIFOs. NULL at the design's end.
static const char *neighbour(const Design *design, const Node *node, bool downstream) {
  while (node->layer && is_fifo(node->layer)) {
    const Stream *stream = &design->streams.items[(downstream ? node->outputs : node->inputs).items[0]];
    node = &design->nodes.items[downstream ? stream->consumer : stream->producer];
  }
  return node->layer ? node->name : NULL;
}

static json_t *fifo_json(Arena *arena, const Design *design, const Node *fifo) {
  const int64_t bits = node_fifo_bits(design, fifo), depth = hardware_of(fifo->layer)->depth;
  const JsonMember members[] = {{"name", json_name(arena, fifo->name)},
                                {"after", json_name(arena, neighbour(design, fifo, false))},
                                {"before", json_name(arena, neighbour(design, fifo, true))},
                                {"impl_style", json_string(kind_of(fifo))},
                                {"depth", json_integer(depth)},
                                {"width", json_integer(bits / depth)},
                                {"bits", json_integer(bits)},
                                {"resources", resources_json(cost_of(design, fifo))}};
  return json_members(members, COUNT_OF(members));
}

static json_t *point_json(SizingPoint point) {
  return json_pack("{so sI}", "interval_cycles", json_number(point.interval), "fifo_bits",
                   (json_int_t)point.fifo_bits);
}

static json_t *report_json(Arena *arena, const void *result) {
  const SizingReport *report = result;
  const Sizing *sizing = report->sizing;
  const Design *design = sizing->sized.design;
  json_t *fifos = json_array(), *trade_off = json_array(), *unsafe = json_array();
  for (const Node *node = design->nodes.items; node < design->nodes.items + design->layer_nodes; node++)
    if (node_fifo_bits(design, node))
      json_array_append_new(fifos, fifo_json(arena, design, node));
  for (int i = 0; i < sizing->trade_off.count; i++)
    json_array_append_new(trade_off, point_json(sizing->trade_off.items[i]));
  for (int i = 0; i < sizing->unsafe_stalls.count; i++)
    json_array_append_new(unsafe,
                          json_pack("{ss ss}", "source_valid", sizing->unsafe_stalls.items[i].source_valid,
                                    "sink_ready", sizing->unsafe_stalls.items[i].sink_ready));
  const JsonMember members[] = {
      {"model", json_name(arena, report->model)},
      {"fifo_bits", json_integer(sizing->point.fifo_bits)},
      {"lower_bound_bits", json_integer(sizing->least_bits)},
      {"safety_bits", json_integer(sizing->safety_bits)},
      {"locally_least", json_boolean(sizing->is_least)},
      {"interrupted", json_boolean(sizing->interrupted)},
      {"fifo_resources", resources_json(total_cost(design))},
      {"resources", resources_json(network_resources(design->network, design->setup.target.fpga_part))},
      {"fit", fit_json(arena, design->network, &design->setup.target)},
      {"interval_cycles", json_number(sizing->point.interval)},
      {"unbounded_interval_cycles", json_number(sizing->unbounded_interval)},
      {"latency_cycles", json_integer(sizing->latency)},
      {"bottleneck", json_name(arena, sizing->bottleneck)},
      {"scenarios", json_integer(sizing->scenarios)},
      {"stall_patterns", json_integer(sizing->stall_patterns)},
      {"unsafe_stalls", unsafe},
      {"fifos", fifos},
      {"bargain", sizing->bargain.interval ? point_json(sizing->bargain) : json_null()},
      {"trade_off", trade_off}};
  return json_members(members, COUNT_OF(members));
}

static void print_fifos(Arena *arena, FILE *stream, const Design *design) {
  const Node *end = design->nodes.items + design->layer_nodes;
  int width = (int)strlen("FIFO");
  for (const Node *node = design->nodes.items; node < end; node++)
    width = node_fifo_bits(design, node) ? (int)max64(width, (int64_t)strlen(node->name)) : width;
  fprintf(stream, "\n%-*s  %-6s %7s %6s %11s %7s %6s  After\n", width, "FIFO", "Kind", "Depth", "Width", "Bits",
          resource_names[RESOURCE_LUT], resource_names[RESOURCE_BRAM]);
  for (const Node *node = design->nodes.items; node < end; node++) {
    const int64_t bits = node_fifo_bits(design, node), depth = hardware_of(node->layer)->depth;
    const char *after = neighbour(design, node, false);
    if (!bits)
      continue;
    const Resources cost = cost_of(design, node);
    fprintf(stream, "%-*s  %-6s %7s %6" PRId64 " %11s %7s %6s  %s\n", width, text_printable(arena, node->name),
            kind_of(node), figure_count(depth).text, bits / depth, figure_count(bits).text,
            figure_count(cost.of[RESOURCE_LUT]).text, figure_count(cost.of[RESOURCE_BRAM]).text,
            after ? text_printable(arena, after) : "the input");
  }
}

LazyJson sizing_report(const Headline *headline, const SizingReport *report) {
  Arena *arena = headline->arena;
  FILE *stream = headline->stream;
  const Sizing *sizing = report->sizing;
  const Design *design = sizing->sized.design;
  headline_add(headline, LINE_PLAIN, "Model", "%s", report->model);
  headline_add(headline, LINE_PLAIN, "Storage", "%s bits%s%s%s", figure_count(sizing->point.fifo_bits).text,
               sizing->least_bits ? "; no sizing has fewer than " : "",
               sizing->least_bits ? figure_count(sizing->least_bits).text : "",
               sizing->is_least || sizing->interrupted ? "" : "; more --effort may save some");
  const Resources cost = total_cost(design);
  headline_add(headline, LINE_PLAIN, "Cost", "%s %s, %s %s", figure_count(cost.of[RESOURCE_LUT]).text,
               resource_names[RESOURCE_LUT], figure_count(cost.of[RESOURCE_BRAM]).text,
               resource_names[RESOURCE_BRAM]);
  add_resources(headline, design->network, &design->setup.target);
  headline_add(headline, LINE_PLAIN, "Interval", "%s cycles; %s with unbounded FIFOs, set by %s",
               figure_number(sizing->point.interval).text, figure_number(sizing->unbounded_interval).text,
               sizing->bottleneck);
  headline_add(headline, LINE_PLAIN, "Latency", "%s cycles", figure_count(sizing->latency).text);
  if (sizing->scenarios > 1)
    headline_add(headline, LINE_PLAIN, "Margin", "holds for %d choices of the HLS units' pipeline depths",
                 sizing->scenarios);
  if (sizing->safety_bits)
    headline_add(headline, LINE_PLAIN, "Safety",
                 "%s of the bits prevent wrong values, or a deadlock when the ends stall",
                 figure_count(sizing->safety_bits).text);
  if (sizing->stall_patterns)
    headline_add(headline, LINE_PLAIN, "Stalls", "safe under %d of the %d patterns tried",
                 sizing->stall_patterns - sizing->unsafe_stalls.count, sizing->stall_patterns);
  for (int i = 0; i < sizing->unsafe_stalls.count; i++)
    headline_add(headline, LINE_PLAIN, "", "not with --source-valid %s --sink-ready %s",
                 sizing->unsafe_stalls.items[i].source_valid, sizing->unsafe_stalls.items[i].sink_ready);
  if (sizing->bargain.interval)
    headline_add(headline, LINE_PLAIN, "Bargain", "--interval %.0f is %.2g %% slower, and needs only %s bits",
                 ceil(sizing->bargain.interval), 100 * (sizing->bargain.interval / sizing->point.interval - 1),
                 figure_count(sizing->bargain.fifo_bits).text);
  if (sizing->is_split)
    headline_add(headline, LINE_PLAIN, "Build",
                 "with split_large_fifos, or FINN rounds deep FIFOs up to powers of two");
  print_fifos(arena, stream, design);
  if (sizing->trade_off.count)
    fprintf(stream, "\n%12s %11s\n", "Interval", "Bits");
  for (int i = 0; i < sizing->trade_off.count; i++)
    fprintf(stream, "%12s %11s\n", figure_number(sizing->trade_off.items[i].interval).text,
            figure_count(sizing->trade_off.items[i].fifo_bits).text);
  return (LazyJson){report_json, arena_copy(arena, report, sizeof *report)};
}
