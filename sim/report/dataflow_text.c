// The text report of a run or a comparison on the dataflow machine.
#include "net/operation.h"
#include "report/dataflow_report.h"
#include "report/resource_values.h"
#include "report/run_report.h"
#include "report/text_values.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ROWS = 8 }; // Of the table of nodes, so that the report fits one screen.

static void add_board(const Headline *headline, const Summary *summary) {
  Arena *arena = headline->arena;
  const Design *design = summary->timing->design;
  const Board *board = design->setup.board;
  headline_add(headline, LINE_PLAIN, "Board", "%s: %d-bit bus, %d burst%s of %d in flight, latency %d",
               board->path, 8 * board->bus.bytes, board->bus.outstanding, plural(board->bus.outstanding),
               board->bus.max_burst, board->bus.latency);
  for (SramKind kind = SRAM_INPUT; kind <= SRAM_OUTPUT; kind++) {
    const SramGeometry *sram = &board->sram[kind];
    const SramUse use = sram_use(summary, kind);
    headline_add(headline, LINE_PLAIN, kind == SRAM_INPUT ? "SRAM" : "",
                 "%-7s%" PRId64 " x %" PRId64 " bits x %" PRId64 " rows, used %s of %s%s", sram_name(kind),
                 sram->banks, sram->width, sram->depth, figure_bytes(use.peak_bytes).text,
                 figure_bytes(sram->bytes).text,
                 use.conflict_cycles ? arena_printf(arena, ", port conflicts in %s cycles",
                                                    figure_count(use.conflict_cycles).text)
                                     : "");
  }
  int streamed = 0;
  const char *first = NULL;
  for (int i = 0; i < design->layer_nodes; i++) {
    const Node *node = &design->nodes.items[i];
    if (node->inputs.count > node->layer->inputs.count && streamed++ == 0)
      first = node->name;
  }
  if (streamed)
    headline_add(headline, LINE_PLAIN, "Weights",
                 "streamed over the bus for every vector, being external or too large: %s%s", first,
                 streamed > 1 ? arena_printf(arena, " and %d more", streamed - 1) : "");
}

static void add_derivation(const Headline *headline, const Network *network) {
  Arena *arena = headline->arena;
  if (network->is_unsized)
    headline_add(headline, LINE_PLAIN, "FIFOs",
                 "unbounded, and not in the resources, until size-fifos has sized them");
  const Layer *first = NULL;
  int count = 0;
  double work[2] = {0};
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    work[layer->on_host] += (double)layer_work(layer);
    if (layer->on_host && !layer_is_alias(layer)) {
      work[true] += layer_work(layer) ? 0 : (double)tensor_elements(layer_output(layer));
      first = count++ ? first : layer;
    }
  }
  if (first)
    headline_add(headline, LINE_PLAIN, "Host", "%s%s: %s of the operations, and not in the cycles", first->name,
                 count > 1 ? arena_printf(arena, " and %d more", count - 1) : "",
                 figure_share(work[true] / (work[false] + work[true])).text);
}

static void add_heading(const Headline *headline, const RunResult *result) {
  const Design *design = result->summary->timing->design;
  const Target *target = &design->setup.target;
  headline_add(headline, LINE_PLAIN, "Model", "%s: %d unit%s, %s frame%s, on %s at %s MHz", result->model_name,
               design->layer_nodes, plural(design->layer_nodes), figure_count(target->frames).text,
               plural(target->frames), target->fpga_part, figure_number(1000 / target->clock_ns).text);
  add_resources(headline, design->network, target);
  if (design->network->is_derived)
    add_derivation(headline, design->network);
  if (design->memory)
    add_board(headline, result->summary);
}

static void add_rate_and_limit(const Headline *headline, const RunResult *result) {
  Arena *arena = headline->arena;
  const Summary *summary = result->summary;
  const int64_t *memory = summary_memory(summary);
  const double cycles = (double)result->cycles;
  if (result->interval_cycles > 0)
    headline_add(headline, LINE_KEY, "Throughput", "%s frames/s in the steady state; this run takes %s ms",
                 figure_number(result->frames_per_second).text, figure_number(result->runtime_ms).text);
  else
    headline_add(headline, LINE_KEY, "Throughput",
                 "%s frames/s over this run of %s ms; without --frames or --input, a run finds the "
                 "steady state",
                 figure_number(result->frames_per_second).text, figure_number(result->runtime_ms).text);
  const char *pes = result->pe_utilisation < 0
                        ? ""
                        : arena_printf(arena, "PEs %s", figure_share(result->pe_utilisation).text);
  if (memory)
    headline_add(headline, LINE_PLAIN, "Utilisation", "%s%sbus reads %s, bus writes %s", pes, *pes ? ", " : "",
                 figure_share((double)memory[TALLY_READ_BEATS] / cycles).text,
                 figure_share((double)memory[TALLY_WRITE_BEATS] / cycles).text);
  else if (*pes)
    headline_add(headline, LINE_PLAIN, "Utilisation", "%s", pes);
  headline_add(headline, LINE_KEY, "Limited by", "%s%s", result->limited_by,
               result->limited_by == limit_of_fifos
                   ? arena_printf(arena, " (see size-fifos), and then by %s", result->bottleneck)
                   : "");
}

static Figure core_cycles(const Timing *core) {
  return core->deadlocked ? (Figure){"a deadlock"} : figure_count(core->cycles);
}

// Of a deadlock, the units on its ring matter. Otherwise the busiest do. FIFOs come last.
static int64_t interest(const Summary *summary, int node) {
  const Timing *timing = summary->timing;
  const int64_t busy =
      is_fifo(timing->design->nodes.items[node].layer) ? 0 : 1 + timing->nodes[node].tallies[BUSY];
  for (int i = 0; summary->deadlock && i < summary->deadlock->ring.count; i++)
    if (summary->deadlock->ring.items[i] == node)
      return 2 + timing->cycles + busy;
  return busy;
}

// In the design's order.
static void print_nodes(Arena *arena, FILE *stream, const Summary *summary) {
  const Timing *timing = summary->timing;
  const Design *design = timing->design;
  bool *shown = NEW_ARRAY(arena, bool, design->layer_nodes);
  const bool has_verdict = design->setup.target.part_source != PART_ASSUMED; // Which takes a line.
  int rows = 0, width = 4;
  for (; rows < MOST_ROWS - has_verdict && rows < design->layer_nodes; rows++) {
    int best = -1;
    int64_t most = -1;
    for (int node = 0; node < design->layer_nodes; node++)
      if (!shown[node] && interest(summary, node) > most) {
        best = node;
        most = interest(summary, node);
      }
    shown[best] = true;
    width = (int)clamp64((int64_t)strlen(design->nodes.items[best].name), width, 60);
  }
  fprintf(stream, "\n%-*s  %11s  %7s  %7s  %7s  %s\n", width, "Node", "formula", "busy", "starved", "blocked",
          "timing");
  for (int i = 0; i < design->layer_nodes; i++) {
    const Node *node = &design->nodes.items[i];
    if (!shown[i])
      continue;
    fprintf(stream, "%-*s  %11s", width, text_printable(arena, node->name),
            figure_count(node->expected_cycles).text);
    for (int activity = 0; activity < ACTIVITIES; activity++)
      fprintf(stream, "  %7s",
              figure_share((double)timing->nodes[i].tallies[activity] / (double)timing->cycles).text);
    fprintf(stream, "  %s\n", node->exact ? "exact" : "approximate");
  }
  for (int i = 0; i < design->layer_nodes; i++)
    if (design->nodes.items[i].exact_if_known) {
      fprintf(stream,
              "FINN's versions time %s differently; give --finn-version 0.10 or dev to make it exact.\n",
              text_printable(arena, design->nodes.items[i].name));
      break;
    }
  if (rows < design->layer_nodes)
    fprintf(stream, "These are %s%d of %d units%s; --json lists all.\n",
            summary->deadlock ? "" : "the busiest ", rows, design->layer_nodes,
            summary->deadlock ? ", chosen from the ring first" : "");
}

const char *deadlock_message(Arena *arena, const Summary *summary, int most) {
  const FifoFixes fixes = summary->deadlock->fixes;
  const char *text = arena_printf(arena, "deadlock at cycle %" PRId64, summary->deadlock->cycle);
  for (int i = 0; i < fixes.count && i < most; i++)
    text = arena_printf(arena, "%s%s%s", text, i ? ", and " : "; to free it, ",
                        fifo_fix_text(arena, fixes.items[i]));
  return fixes.count > most
             ? arena_printf(arena, "%s, and see the report for %d more", text, fixes.count - most)
             : text;
}

static void add_deadlock(const Headline *headline, const Summary *summary) {
  Arena *arena = headline->arena;
  FILE *stream = headline->stream;
  enum { LINE = 100 };
  const Deadlock *deadlock = summary->deadlock;
  headline_add(headline, LINE_FAILED, "Deadlock", "at cycle %s, after %s whole frames",
               figure_count(deadlock->cycle).text, figure_count(summary->timing->frames).text);
  for (int i = 0; i < deadlock->fixes.count; i++)
    headline_add(headline, LINE_PLAIN, i ? "" : "Fix", "%s", fifo_fix_text(arena, deadlock->fixes.items[i]));
  if (!deadlock->ring.count)
    return;
  int column = fprintf(stream, "Ring        each waits for the next:");
  for (int i = 0; i <= deadlock->ring.count; i++) {
    const Node *node = &summary->timing->design->nodes.items[deadlock->ring.items[i % deadlock->ring.count]];
    if (column + (int)strlen(node->name) > LINE)
      column = fprintf(stream, "\n%*s", HEADLINE_INDENT - 1, "");
    column += fprintf(stream, " %s%s", i ? "-> " : "", text_printable(arena, node->name));
  }
  fputc('\n', stream);
}

void dataflow_report_text(const Headline *headline, const RunResult *result) {
  Arena *arena = headline->arena;
  const Summary *summary = result->summary;
  add_heading(headline, result);
  if (summary->deadlock) {
    add_deadlock(headline, summary);
  } else {
    headline_add(headline, LINE_KEY, "Cycles", "%s in %s%s", figure_count(result->cycles).text, result->mode,
                 summary->core
                     ? arena_printf(arena, ", and %s with ideal streams", core_cycles(summary->core).text)
                     : "");
    headline_add(headline, LINE_KEY, "Per frame", "latency %s, %sFINN's estimate %s",
                 figure_count(result->latency_cycles).text,
                 result->interval_cycles > 0
                     ? arena_printf(arena, "interval %s, ", figure_number(result->interval_cycles).text)
                     : "",
                 figure_count(result->expected_cycles).text);
    add_rate_and_limit(headline, result);
  }
  print_nodes(arena, headline->stream, summary);
}

static void print_row(FILE *stream, const char *label, Figure formula, Figure cppsim, Figure rtlsim) {
  fprintf(stream, "%-26s%14s%14s%14s\n", label, formula.text, cppsim.text, rtlsim.text);
}

static Figure first_frame(const Timing *timing) {
  return timing->frames ? figure_count(timing->frame_ends[0] + 1) : (Figure){"-"};
}

void dataflow_comparison_text(const Headline *headline, const Comparison *comparison) {
  FILE *stream = headline->stream;
  const Summary *fast = comparison->cppsim.summary, *clocked = comparison->rtlsim.summary;
  const int64_t frames = fast->timing->design->setup.target.frames;
  const Figure formula = figure_count(fast->expected_cycles),
               all = figure_count(saturating_product(fast->expected_cycles, frames));
  add_heading(headline, &comparison->cppsim);
  fputc('\n', stream);
  print_row(stream, "Cycles", (Figure){"formula"}, (Figure){"cppsim"}, (Figure){"rtlsim"});
  if (frames > 1)
    print_row(stream, "  first frame", formula, first_frame(fast->timing), first_frame(clocked->timing));
  if (fast->interval > 0)
    print_row(stream, "  interval", formula, figure_number(fast->interval), figure_number(clocked->interval));
  if (fast->core)
    print_row(stream, "  with ideal streams", all, core_cycles(fast->core), (Figure){""});
  print_row(stream, fast->core ? "  behind SRAM and AXI" : "  in all", all, figure_count(fast->timing->cycles),
            figure_count(clocked->timing->cycles));
  fputc('\n', stream);
  add_agreement(headline, comparison);
  if (comparison->formula_applies)
    headline_add(headline, comparison_within_tolerance(comparison) ? LINE_PASSED : LINE_FAILED, "Formula",
                 "one frame with ideal streams is %+" PRId64 " cycles from it, %s the tolerance of %" PRId64,
                 comparison->frame_cycles - fast->expected_cycles,
                 comparison_within_tolerance(comparison) ? "within" : "OUTSIDE", comparison->tolerance);
  if (fast->deadlock)
    add_deadlock(headline, fast);
  else
    add_rate_and_limit(headline, &comparison->cppsim);
}
