// Works out a run's interval, bottleneck and limit from its counts.
#include "dataflow/summary.h"

#include "base/numbers.h"
#include "dataflow/engine.h"
#include "dataflow/interval.h"
#include "units/resource_use.h"

#include <math.h>

const char limit_of_fifos[] = "too little room in the FIFOs";

const int64_t *summary_memory(const Summary *summary) {
  const Design *design = summary->timing->design;
  return design->memory ? summary->timing->nodes[design->nodes.count - 1].tallies : NULL;
}

static int64_t busy(const Timing *timing, int node) { return timing->nodes[node].tallies[BUSY]; }

// A FIFO only passes on the pace of its neighbours, so it wins only if there is nothing else.
static int busiest_node(const Timing *timing) {
  int best = 0;
  int64_t most = -1;
  for (int node = 0; node < timing->design->layer_nodes; node++) {
    const int64_t cycles = is_fifo(timing->design->nodes.items[node].layer) ? 0 : busy(timing, node);
    if (cycles > most) {
      best = node;
      most = cycles;
    }
  }
  return best;
}

static double pe_utilisation(const Timing *timing) {
  double products = 0, multipliers = 0;
  for (int i = 0; i < timing->design->layer_nodes; i++) {
    const Node *node = &timing->design->nodes.items[i];
    const double lanes = (double)layer_multipliers(node->layer);
    multipliers += lanes;
    products += lanes * (double)node->expected_cycles * (double)timing->frames;
  }
  return multipliers > 0 ? products / multipliers / (double)timing->cycles : -1;
}

typedef struct {
  const char *phrase;
  double cycles;
} Claim;

static void consider(Claim *best, const char *phrase, double cycles) {
  if (cycles > best->cycles)
    *best = (Claim){phrase, cycles};
}

static double channel_beats(const MemoryPlan *plan, const Channel *channel) {
  return (double)channel_bus_side(channel)->count * (double)channel->passes *
         (double)channel_frames(plan, channel);
}

// A burst holds its place in the DRAM's queue, and a read its room in the buffer, for the latency and its
// beats.
static void consider_bursts_in_flight(Claim *best, const MemoryPlan *plan, const int64_t *tallies) {
  static const char *const sizes[] = {"the input SRAM's size", "the weight SRAM's size",
                                      "the output SRAM's size"};
  const BusTiming *bus = &plan->board->bus;
  for (int writes = 0; writes < 2; writes++) {
    const double bursts = (double)tallies[writes ? TALLY_WRITE_BURSTS : TALLY_READ_BURSTS],
                 beats = (double)tallies[writes ? TALLY_WRITE_BEATS : TALLY_READ_BEATS];
    const char *phrase = "memory latency, with too few or too short bursts in flight";
    for (const Channel *channel = plan->channels; channel < plan->channels + plan->count; channel++)
      if (channel_writes(channel) == writes && channel_beats(plan, channel) > beats / 2 &&
          channel->longest_burst < min64(bus->max_burst, channel_bus_side(channel)->count))
        phrase = sizes[channel->sram];
    consider(best, phrase, (bursts * bus->latency + beats) / bus->outstanding);
  }
  for (const Channel *channel = plan->channels; channel < plan->channels + plan->count; channel++) {
    const int64_t burst = min64(channel->longest_burst, channel_bus_side(channel)->count);
    const int64_t room = (channel->buffer.lines + 1) * channel->buffer.line_bytes; // With the register's line.
    const int64_t beats_in_flight = room / bus->bytes / burst * burst;
    if (channel->role == CHANNEL_INPUT || channel->role == CHANNEL_STREAMED_WEIGHTS)
      consider(best, sizes[channel->sram],
               channel_beats(plan, channel) / (double)beats_in_flight * (double)(bus->latency + burst));
  }
}

// Every line of a stream is written once and read once.
static void consider_sram_ports(Claim *best, const MemoryPlan *plan) {
  static const char *const phrases[] = {"the input SRAM's ports", "the weight SRAM's ports",
                                        "the output SRAM's ports"};
  const Board *board = plan->board;
  double lines[COUNT_OF(phrases)] = {0};
  for (const Channel *channel = plan->channels; channel < plan->channels + plan->count; channel++) {
    const SramSide *side = channel_bus_side(channel);
    const double bytes_per_beat = side->bytes + (double)side->padding / (double)side->count;
    if (channel->role != CHANNEL_RESIDENT_WEIGHTS)
      lines[channel->sram] += channel_beats(plan, channel) * bytes_per_beat / channel->buffer.line_bytes;
  }
  for (int sram = 0; sram < COUNT_OF(phrases); sram++)
    consider(best, phrases[sram], lines[sram] * 2 / board->sram_ports / (double)board->sram[sram].banks);
}

static double role_beats(const MemoryPlan *plan, ChannelRole role) {
  double beats = 0;
  for (const Channel *channel = plan->channels; channel < plan->channels + plan->count; channel++)
    beats += channel->role == role ? channel_beats(plan, channel) : 0;
  return beats;
}

static const Design *design_for(Arena *arena, const Design *design, int64_t frames) {
  Setup setup = design->setup;
  setup.target.frames = frames;
  return design_build_quietly(arena, design->network, setup);
}

// Parts that lie side by side, as a topology's layers do, would run ahead of the slowest at no common rhythm.
// That is dear to follow, and a few frames mostly tell.
static bool may_be_in_parts(const Design *design) {
  return !design->memory && design->entries.count > 1 && design->exits.count > 1;
}

static Interval interval_with(Arena *arena, const Timing *timing, bool mean_will_do, const Progress *progress) {
  enum { FEW_FRAMES = 8 };
  Interval shown = interval_shown_by(timing);
  if (!shown.settled && may_be_in_parts(timing->design) && timing->frames < FEW_FRAMES)
    shown = interval_shown_by(timing_run(arena, design_for(arena, timing->design, FEW_FRAMES), progress));
  if (shown.settled || (!mean_will_do && interval_is_costly(timing)))
    return shown;
  return interval_of(arena, design_for(arena, timing->design, LONG_RUN_FRAMES), progress);
}

// With FIFOs that never fill, the busiest node would pause only to drain its pipeline after a frame.
static bool busiest_waits(const Timing *timing, double interval) {
  enum { DRAINING_CYCLES = 10 };
  const int index = busiest_node(timing);
  const double pace = (double)busy(timing, index) / (double)timing->frames;
  return interval > 1.1 * pace + (double)(DRAINING_CYCLES + timing->design->nodes.items[index].latency);
}

static const char *busiest_name(const Timing *timing) {
  return timing->design->nodes.items[busiest_node(timing)].name;
}

// Each resource alone would need a number of cycles for the run. The one that needs most is the limit.
static const char *board_limit(const Summary *summary, Claim best) {
  const int64_t *tallies = summary_memory(summary);
  const MemoryPlan *plan = summary->timing->design->memory;
  const BusTiming *bus = &plan->board->bus;
  const double inputs = role_beats(plan, CHANNEL_INPUT), weights = role_beats(plan, CHANNEL_STREAMED_WEIGHTS),
               outputs = role_beats(plan, CHANNEL_OUTPUT);
  const double beat_cycles = bus->bytes / axi_port_bandwidth(bus);

  consider(&best, "loading the weights", (double)(tallies[TALLY_LOADING] - bus->latency));
  consider(&best, "memory latency", 2.0 * bus->latency); // Of the first read and the last write.
  consider(&best, weights >= inputs ? "streaming the weights over the bus" : "the bus's read channel",
           (inputs + weights) * beat_cycles);
  consider(&best, "the bus's write channel", outputs * beat_cycles);
  consider(&best, "the DRAM's bandwidth", (inputs + weights + outputs) * bus->bytes / bus->bytes_per_cycle);
  consider_sram_ports(&best, plan);
  consider_bursts_in_flight(&best, plan, tallies);
  return best.phrase;
}

// The same design between ends that never stall.
static const Timing *ideal_timing(Arena *arena, const Design *design, const Progress *progress) {
  const Setup ideal = {.target = design->setup.target, .source_valid = "1", .sink_ready = "1"};
  return timing_run(arena, design_build_quietly(arena, design->network, ideal), progress);
}

// Ideal ends make nothing slower, so their interval is needed only if the real one, or 0, leaves a doubt.
static Claim core_claim(Arena *arena, const Timing *ideal, double interval, const Progress *progress) {
  if (ideal->deadlocked)
    return (Claim){limit_of_fifos, INFINITY};
  const bool waits = (interval == 0 || busiest_waits(ideal, interval)) &&
                     busiest_waits(ideal, interval_with(arena, ideal, true, progress).cycles);
  return (Claim){waits ? limit_of_fifos : busiest_name(ideal), (double)ideal->cycles};
}

static const char *limit_of(Arena *arena, const Summary *summary, double interval, const Progress *progress) {
  const Timing *timing = summary->timing;
  const Design *design = timing->design;
  if (summary->core)
    return board_limit(summary, core_claim(arena, summary->core, interval, progress));
  Claim stall = {NULL, 0};
  for (int node = design->layer_nodes; node < design->nodes.count; node++)
    if (design->nodes.items[node].control.period)
      consider(&stall,
               node + 1 < design->nodes.count ? "the source's stall pattern" : "the sink's stall pattern",
               (double)busy(timing, node));
  const bool waits = busiest_waits(timing, interval);
  if (!stall.phrase || (interval > 0 && !waits && stall.cycles <= (double)busy(timing, busiest_node(timing))))
    return waits ? limit_of_fifos : busiest_name(timing);
  Claim best = core_claim(arena, ideal_timing(arena, design, progress), interval, progress);
  consider(&best, stall.phrase, stall.cycles);
  return best.phrase;
}

const Summary *summarise(Arena *arena, const Timing *timing, bool mean_will_do, const Progress *progress) {
  const Design *design = timing->design;
  Summary *summary = NEW(arena, Summary);
  const Interval interval = interval_with(arena, timing, mean_will_do, progress);
  *summary = (Summary){
      .timing = timing,
      .long_run = interval.timing,
      .interval = isfinite(interval.cycles) && (interval.settled || mean_will_do) ? interval.cycles : 0,
      .runtime_ms = (double)timing->cycles * design->setup.target.clock_ns / 1e6,
      .bottleneck = busiest_node(timing),
      .pe_utilisation = pe_utilisation(timing)};
  for (int node = 0; node < design->layer_nodes; node++)
    summary->expected_cycles = max64(summary->expected_cycles, design->nodes.items[node].expected_cycles);
  if (design->setup.board) {
    summary->core = ideal_timing(arena, design, progress);
    summary->runtime_ms += design->setup.board->launch_us / 1000;
  }
  summary->deadlock = timing->deadlocked ? deadlock_of(arena, timing) : NULL;
  summary->limit = timing->deadlocked ? "a deadlock" : limit_of(arena, summary, interval.cycles, progress);
  return summary;
}

double summary_frame_rate(const Summary *summary) {
  if (summary->interval > 0)
    return 1e9 / (summary->interval * summary->timing->design->setup.target.clock_ns);
  return 1000 * (double)summary->timing->frames / summary->runtime_ms;
}
