#include "report/versus_report.h"

#include "base/text.h"
#include "report/dataflow_report.h"
#include "report/json_values.h"
#include "report/run_report.h"
#include "report/text_values.h"
#include "report/tiled_report.h"

// 0 if the folding is the user's.
static int64_t folding_budget(const VersusReport *report) {
  int64_t budget = 0;
  for (int i = 0; i < MACHINES; i++)
    budget += report->rivals[i].result ? report->rivals[i].result->accelerator->most_multipliers : 0;
  return budget;
}

static json_t *report_json(Arena *arena, const void *result) {
  const VersusReport *report = result;
  const int64_t budget = folding_budget(report);
  json_t *refusals = json_object();
  json_t *object = json_pack("{so so so}", "model", json_name(arena, report->model), "folded_to_multipliers",
                             json_number_if(budget > 0, (double)budget), "refusals", refusals);
  for (int i = 0; object && i < MACHINES; i++) {
    const Rival *rival = &report->rivals[i];
    json_object_set_new(object, machines[i]->name,
                        rival->result ? run_report_json(arena, rival->result) : json_null());
    if (!rival->result)
      json_object_set_new(refusals, machines[i]->name, json_name(arena, rival->refusal));
  }
  return object;
}

static const char *const labels[] = {
    "Latency in cycles", "Cycles per frame",       "Frames per second",      "Multipliers",
    "On-chip memory",    "DRAM traffic per frame", "Estimated uJ per frame", "Layers on the host"};

typedef struct {
  Figure cells[COUNT_OF(labels)];
} Column;

static Figure figure_if_known(double number) { return number < 0 ? (Figure){"-"} : figure_number(number); }

static Column column_of(const RunResult *result) {
  return (Column){{figure_if_known((double)result->latency_cycles), figure_if_known(result->interval_cycles),
                   figure_if_known(result->frames_per_second), figure_count(result->multipliers),
                   figure_bytes(result->on_chip_bytes), figure_bytes(result->dram_bytes),
                   figure_number(energy_total(result->energy.all)), figure_count(result->host_nodes.count)}};
}

static void print_table(FILE *stream, const VersusReport *report) {
  fprintf(stream, "\n%-22s", "");
  for (int i = 0; i < MACHINES; i++)
    fprintf(stream, " %15s", machines[i]->name);
  for (int row = 0; row < COUNT_OF(labels); row++) {
    fprintf(stream, "\n%-22s", labels[row]);
    for (int i = 0; i < MACHINES; i++) {
      const RunResult *result = report->rivals[i].result;
      fprintf(stream, " %15s", result ? column_of(result).cells[row].text : "-");
    }
  }
  fputs("\n\n", stream);
}

LazyJson versus_report(const Headline *headline, const VersusReport *report) {
  Arena *arena = headline->arena;
  FILE *stream = headline->stream;
  headline_add(headline, LINE_PLAIN, "Model", "%s, on both machines at %s MHz", report->model,
               figure_number(report->board->clock_mhz).text);
  add_tiled_board(headline, report->board);
  if (folding_budget(report))
    headline_add(headline, LINE_PLAIN, "Folding",
                 "none was given, so the dataflow design is folded to the tiled machine's %s "
                 "multipliers, with unbounded FIFOs",
                 figure_count(folding_budget(report)).text);
  print_table(stream, report);
  for (int i = 0; i < MACHINES; i++) {
    const Rival *rival = &report->rivals[i];
    if (!rival->result)
      fprintf(stream, "%-12scannot run it: %s\n", machines[i]->name, rival->refusal);
    else if (rival->result->deadlocked)
      fprintf(stream, "%-12s%s\n", machines[i]->name,
              text_printable(arena, deadlock_message(arena, rival->result->summary, INT32_MAX)));
    else if (rival->result->limited_by)
      fprintf(stream, "%-12sis limited by %s; its frame rate %s\n", machines[i]->name,
              text_printable(arena, rival->result->limited_by),
              machines[i]->has_streams ? "is the steady state's, without the host's layers"
                                       : "includes the host's launches and layers");
  }
  return (LazyJson){report_json, arena_copy(arena, report, sizeof *report)};
}
