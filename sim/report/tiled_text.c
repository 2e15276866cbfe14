// The text report of a run or a comparison on the tiled machine.
#include "report/run_report.h"
#include "report/text_values.h"
#include "report/tiled_report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { WIDEST_NAME = 28 };

void add_tiled_board(const Headline *headline, const Board *board) {
  headline_add(headline, LINE_PLAIN, "Board",
               "%s: %s core, %" PRId64 " x %" PRId64 " x %" PRId64
               " array, %d-bit bus at %g bytes a cycle, latency %d",
               board->path, core_names[board->core], board->batch, board->block_in, board->block_out,
               8 * board->bus.bytes, tiled_read_bandwidth(board), board->bus.latency);
}

static void add_heading(const Headline *headline, const RunResult *result) {
  const Plan *plan = result->plan;
  const int layers = plan->network->layers.count;
  headline_add(headline, LINE_PLAIN, "Model", "%s: %d layer%s, %s frame%s, on the tiled machine at %s MHz",
               result->model_name, layers, plural(layers), figure_count(plan->frames).text,
               plural(plan->frames), figure_number(plan->board->clock_mhz).text);
  add_tiled_board(headline, plan->board);
}

// The end of a long name is what tells it from its neighbours.
static const char *short_name(Arena *arena, const Layer *layer) {
  const char *name = text_printable(arena, layer->name);
  const size_t length = strlen(name);
  if (length <= WIDEST_NAME)
    return name;
  for (name += length - WIDEST_NAME + 3; (*name & 0xc0) == 0x80;) // Not within a UTF-8 character.
    name++;
  return arena_printf(arena, "...%s", name);
}

// Of the table's columns: the names, and the counts of cycles, with the space before them.
typedef struct {
  int name, count;
} Widths;

static Widths widths_of(Arena *arena, const Plan *plan) {
  int64_t name = 5;
  for (int i = 0; i < plan->network->layers.count; i++)
    if (plan->layers[i].place != PLACE_DROPPED)
      name = max64(name, (int64_t)strlen(short_name(arena, plan->layers[i].layer)));
  return (Widths){(int)name, (int)max64(12, 2 + (int64_t)strlen(figure_count(plan->batch.cycles).text))};
}

static void print_layer(Arena *arena, FILE *stream, const Plan *plan, const PlannedLayer *planned,
                        Widths widths) {
  const Tally *tally = &planned->tally;
  fprintf(stream, "%-*s  %s", widths.name, short_name(arena, planned->layer), planned_place(planned));
  if (planned->reason)
    fprintf(stream, ", since %s", planned->reason);
  if (planned->tasks.count) {
    const Task *task = planned_task(planned);
    double fullest = 0;
    for (SramKind kind = 0; kind < SRAM_KINDS; kind++)
      fullest =
          fmax(fullest, (double)planned_sram_bytes(planned, kind) / (double)plan->board->sram[kind].bytes);
    fprintf(stream, "%-*s%*s%*s%7s%11s%7s  %-8s %dx%d, %dx%d, %d", 6 - (int)strlen(planned_place(planned)),
            planned->extensions ? "*" : "", widths.count, figure_count(tally->summing).text, widths.count,
            figure_count(tally->cycles).text,
            task_on_array(task) ? figure_share(plan_utilisation(plan, planned_macs(planned), tally)).text : "-",
            figure_bytes(tally->bytes[0] + tally->bytes[1]).text, figure_share(fullest).text,
            tally_limit(tally), task->tile.h, task->tile.w, task->tile.co, task->tile.ci, task_threads(task));
  }
  fputc('\n', stream);
}

static void print_extensions(FILE *stream, const Plan *plan) {
  const unsigned used = plan_extensions(plan);
  const char *before = "* Approximate, as it uses what VTA lacks: ";
  for (int kind = 0; kind < EXTENSION_KINDS; kind++)
    if (used >> kind & 1) {
      fprintf(stream, "%s%s%s", before, extension_names[kind], used >> kind == 1 ? "\n" : "");
      before = ", ";
    }
}

static void add_time(const Headline *headline, const RunResult *result) {
  const Plan *plan = result->plan;
  const double ms = result->runtime_ms, host_ms = plan_host_ms(plan);
  if (plan->cycles)
    headline_add(headline, LINE_KEY, "Time", "%s ms, of which the host's launches take %s: %s frames/s",
                 figure_number(ms).text, figure_number(plan_launch_ms(plan)).text,
                 figure_number(result->frames_per_second).text);
  if (host_ms > 0)
    headline_add(headline, LINE_PLAIN, "Host",
                 "it has %s of the products, and its work takes %s ms of the time at HOST_MOPS %g%s",
                 figure_share(plan_host_share(plan)).text, figure_number(host_ms).text, plan->board->host_mops,
                 board_setting(plan->board, "HOST_MOPS") ? "" : " (assumed)");
  if (result->limited_by && text_equal(result->limited_by, tally_limit(&plan->batch)))
    headline_add(headline, LINE_KEY, "Limited by", "%s", result->limited_by);
  else if (result->limited_by)
    headline_add(headline, LINE_KEY, "Limited by", "%s, and on the machine by %s", result->limited_by,
                 tally_limit(&plan->batch));
}

static void add_energy(const Headline *headline, Energy energy) {
  const double total = energy_total(energy);
  if (total > 0)
    headline_add(headline, LINE_PLAIN, "Energy", "an estimated %s uJ a frame: products %s, SRAM %s, DRAM %s",
                 figure_number(total).text, figure_share(energy.products / total).text,
                 figure_share(energy.sram / total).text, figure_share(energy.dram / total).text);
}

static const char *conv_pe_plan_text(Arena *arena, const ConvPeLayer *layer) {
  const ConvPePlan *plan = &layer->convolutions.items[0].plan;
  if (plan->on_host)
    return "host, by the ZU3 rule";
  int parts = 0;
  Split split = SPLIT_NONE;
  for (int i = 0; i < layer->convolutions.count; i++) {
    const ConvPePlan *each = &layer->convolutions.items[i].plan;
    parts += each->parts.count;
    split = each->split == SPLIT_NONE ? split : each->split;
  }
  const char *text = split != SPLIT_NONE ? arena_printf(arena, "%d parts by %s", parts, split_name(split))
                     : plan->depthwise   ? "depthwise, fp16 weights"
                                         : "whole";
  return layer->convolutions.count > 1 ? arena_printf(arena, "%d phases, %s", layer->convolutions.count, text)
                                       : text;
}

static void print_float_layers(Arena *arena, FILE *stream, const RunResult *result, int width) {
  if (!result->errors)
    return;
  fprintf(stream, "\nErrors are against the network in fp32, on the first frame.\n%-*s%12s%12s%12s%12s  %s\n",
          width, "Layer", "RMS error", "max error", "splitting", "joining", "plan");
  for (int i = 0; i < result->plan->network->layers.count; i++) {
    const PlannedLayer *planned = &result->plan->layers[i];
    if (!result->errors[i].known)
      continue;
    fprintf(stream, "%-*s%10.3f %%%12.3g", width, short_name(arena, planned->layer),
            100 * result->errors[i].relative_rms, result->errors[i].largest);
    if (conv_pe_of(planned->layer))
      fprintf(stream, "%12s%12s  %s", figure_count(planned->cycles_for[PURPOSE_SPLIT]).text,
              figure_count(planned->cycles_for[PURPOSE_JOIN]).text,
              conv_pe_plan_text(arena, conv_pe_of(planned->layer)));
    fputc('\n', stream);
  }
}

void tiled_report_text(const Headline *headline, const RunResult *result) {
  Arena *arena = headline->arena;
  FILE *stream = headline->stream;
  const Plan *plan = result->plan;
  add_heading(headline, result);
  headline_add(headline, LINE_KEY, "Cycles", "%s in %s; %s for each batch of %" PRId64 ", ideally %s",
               figure_count(result->cycles).text, result->mode, figure_count(plan->batch.cycles).text,
               plan->board->batch, figure_count(result->expected_cycles).text);
  add_time(headline, result);
  headline_add(headline, LINE_PLAIN, "Utilisation", "PEs %s; a batch reads %s of DRAM and writes %s",
               figure_share(result->pe_utilisation).text, figure_bytes(plan->batch.bytes[0]).text,
               figure_bytes(plan->batch.bytes[1]).text);
  add_energy(headline, result->energy.all);
  const Widths widths = widths_of(arena, plan);
  fprintf(stream, "\n%-*s  %-6s%*s%*s%7s%11s%7s  %-8s %s\n", widths.name, "Layer", "on", widths.count, "ideal",
          widths.count, "cycles", "PEs", "DRAM", "SRAM", "limit", "tile: pixels, blocks, threads");
  for (int i = 0; i < plan->network->layers.count; i++)
    if (plan->layers[i].place != PLACE_DROPPED)
      print_layer(arena, stream, plan, &plan->layers[i], widths);
  print_extensions(stream, plan);
  print_float_layers(arena, stream, result, widths.name);
}

void tiled_comparison_text(const Headline *headline, const Comparison *comparison) {
  Arena *arena = headline->arena;
  FILE *stream = headline->stream;
  const Plan *fast = comparison->cppsim.plan, *clocked = comparison->rtlsim.plan;
  const int width = widths_of(arena, fast).name;
  add_heading(headline, &comparison->cppsim);
  fprintf(stream, "\n%-*s %13s %13s %13s\n", width, "Layer", "ideal", "cppsim", "rtlsim");
  for (int i = 0; i <= fast->network->layers.count; i++) {
    const bool total = i == fast->network->layers.count;
    const Tally *a = total ? &fast->batch : &fast->layers[i].tally,
                *b = total ? &clocked->batch : &clocked->layers[i].tally;
    if (total || a->cycles)
      fprintf(stream, "%-*s %13s %13s %13s\n", width,
              total ? "Batch" : short_name(arena, fast->layers[i].layer), figure_count(a->summing).text,
              figure_count(a->cycles).text, figure_count(b->cycles).text);
  }
  print_float_layers(arena, stream, &comparison->rtlsim, width);
  fputc('\n', stream);
  add_agreement(headline, comparison);
  add_time(headline, &comparison->cppsim);
}
