#include "units/memory_system.h"

#include "base/numbers.h"
#include "units/ends.h"

#include <string.h>

// Each channel's counters.
enum {
  TO_REQUEST = SRAM_COUNTERS, // Beats, as are the next two.
  TO_PAGE_END,
  TO_ANSWER,
  PASS,
  FRAME,
  // Bytes that a burst may claim: free room when reading, stored data when writing. Claiming before it asks
  // keeps a master from holding the bus while it waits for the design.
  CLAIMABLE,
  BELOW_PEAK, // Lines by which the buffer is emptier than it has been at its fullest.
  CHANNEL_COUNTERS
};

typedef struct {
  SramRegisters sram;
  int16_t requested_all;
  int16_t has_lines; // To write into its ring, or to read from it.
} ChannelRegisters;

typedef struct {
  int32_t loaded;    // The resident weights are in place.
  int32_t started;   // Output has begun.
  int32_t asking[2]; // Masters that have a burst to start: those that read, and those that write.
  // Then each one's master, each output's finished frames, and the bus. A master's request and `has_lines`
  // follow from the rest of the state. They are kept, so that a channel on which nothing happens needs no work.
  ChannelRegisters channels[];
} Registers;

// What every edge needs to know of a channel.
typedef struct {
  int index, port; // Resident weights have port -1.
  bool writes;
} Working;

typedef struct {
  Working *items;
  int count;
} ChannelSet;

typedef struct {
  int longest;
  bool meet_pages; // The end of a page can cut one short. Otherwise pages are not counted, and all bursts look
                   // alike.
} Bursts;

typedef struct {
  MemoryPlan plan;
  Bursts *bursts; // By channel.
  int32_t
      frame_beats; // That the bus reads for each frame. One counter, after those of the channels, counts them.
  ChannelSet
      working[2]; // By Registers.loaded. Most channels of a large design end their work with the loading.
} Config;

static AxiMaster *masters_of(Registers *r, const MemoryPlan *plan) {
  return (AxiMaster *)&r->channels[plan->count];
}
static int32_t *finished_frames(Registers *r, const MemoryPlan *plan) {
  return (int32_t *)(masters_of(r, plan) + plan->count);
}
static Axi *bus_of(Registers *r, const MemoryPlan *plan) {
  return (Axi *)(finished_frames(r, plan) + plan->count);
}
static Counter *counters_of(const Unit *unit, int channel) {
  return unit->counters + (ptrdiff_t)channel * CHANNEL_COUNTERS;
}

static int64_t capacity_bytes(const Channel *channel) {
  return channel->buffer.lines * channel->buffer.line_bytes;
}

int longest_burst(const MemoryPlan *plan, const Channel *channel) {
  const BusTiming *bus = &plan->board->bus;
  return (int)clamp64(capacity_bytes(channel) / bus->bytes, 1, bus->max_burst);
}

// The padding travels with a transfer's last burst.
static int32_t burst_claim(const Channel *channel, Counter *counters, int beats) {
  const SramSide *side = channel_bus_side(channel);
  return beats * side->bytes + (counter_exceeds(&counters[TO_REQUEST], beats) ? 0 : side->padding);
}

static void plan_burst(Unit *unit, const MemoryPlan *plan, int index) {
  const Channel *channel = &plan->channels[index];
  Registers *r = unit->registers;
  Counter *counters = counters_of(unit, index);
  AxiMaster *master = &masters_of(r, plan)[index];
  const Bursts *bursts = &((const Config *)unit->config)->bursts[index];
  const int most = counter_at_most(&counters[TO_REQUEST], bursts->longest),
            beats = bursts->meet_pages ? counter_at_most(&counters[TO_PAGE_END], most) : most;
  const bool asks = !r->channels[index].requested_all &&
                    counter_exceeds(&counters[CLAIMABLE], burst_claim(channel, counters, beats) - 1);
  r->asking[master->writes] += asks - (master->burst > 0);
  master->burst = asks ? beats : 0;
}

static inline void drive(Unit *unit, const MemoryPlan *plan, int index) {
  Registers *r = unit->registers;
  const Channel *channel = &plan->channels[index];
  const SramRegisters *sram = &r->channels[index].sram;
  const bool can_fill = sram_can_fill(&channel->buffer, sram),
             can_drain = sram_can_drain(&channel->buffer, sram);
  masters_of(r, plan)[index].ready = channel_writes(channel) ? can_drain : can_fill;
  if (channel_writes(channel))
    unit->in[channel->port]->ready = can_fill;
  else if (channel->role != CHANNEL_RESIDENT_WEIGHTS)
    unit->out[channel->port]->valid = r->loaded && can_drain;
}

static void reset(Unit *unit) {
  const MemoryPlan *plan = &((const Config *)unit->config)->plan;
  Registers *r = unit->registers;
  MemorySignals *signals = unit->signals;
  signals->masters = (AxiMaster *)(signals + 1);
  signals->moves = (SramMoves *)(signals->masters + plan->count);
  signals->active = (int *)(signals->moves + plan->count);
  for (int i = 0; i < plan->count; i++) {
    const Channel *channel = &plan->channels[i];
    const int32_t beats = (int32_t)channel_bus_side(channel)->count;
    Counter *counters = counters_of(unit, i);
    sram_reset(&channel->buffer, &r->channels[i].sram);
    counters[TO_REQUEST].value = beats;
    counters[TO_PAGE_END].value = AXI_PAGE_BYTES / plan->board->bus.bytes;
    counters[TO_ANSWER].value = beats;
    if (!channel_writes(channel)) // The gathering register holds a line too.
      counters[CLAIMABLE].value = (int32_t)(capacity_bytes(channel) + channel->buffer.line_bytes);
    masters_of(r, plan)[i].writes = channel_writes(channel);
    plan_burst(unit, plan, i);
    drive(unit, plan, i);
  }
}

static void start_burst(const Config *config, int index, ChannelRegisters *r, Counter *counters, int beats) {
  const MemoryPlan *plan = &config->plan;
  const Channel *channel = &plan->channels[index];
  const bool meets_pages = config->bursts[index].meet_pages;
  counters[CLAIMABLE].value -= burst_claim(channel, counters, beats);
  counters[TO_REQUEST].value -= beats;
  counters[TO_PAGE_END].value -= meets_pages ? beats : 0;
  const bool transfer_ends = !counter_exceeds(&counters[TO_REQUEST], 0);
  if (meets_pages && (!counter_exceeds(&counters[TO_PAGE_END], 0) ||
                      (transfer_ends && channel->role == CHANNEL_STREAMED_WEIGHTS)))
    counter_set(&counters[TO_PAGE_END], AXI_PAGE_BYTES / plan->board->bus.bytes);
  if (!transfer_ends)
    return;
  counter_set(&counters[TO_REQUEST], channel_bus_side(channel)->count);
  if (counter_wraps(&counters[PASS], channel->passes))
    r->requested_all = counter_wraps(&counters[FRAME], channel_frames(plan, channel));
}

// Returns whether the frame is now in DRAM.
static bool count_response(const Channel *channel, Counter *counters, int beats) {
  counters[TO_ANSWER].value -= beats;
  if (counter_exceeds(&counters[TO_ANSWER], 0))
    return false;
  counter_set(&counters[TO_ANSWER], channel_bus_side(channel)->count);
  return true;
}

// Returns whether any line moved.
static bool clock_channel(Unit *unit, const MemoryPlan *plan, int index, bool beat, SramPorts *ports) {
  const Channel *channel = &plan->channels[index];
  Registers *all = unit->registers;
  ChannelRegisters *r = &all->channels[index];
  Counter *counters = counters_of(unit, index);
  MemorySignals *signals = unit->signals;
  AxiMaster *master = &masters_of(all, plan)[index];
  SramMoves *moves = &signals->moves[index];
  const bool writes = channel_writes(channel), resident = channel->role == CHANNEL_RESIDENT_WEIGHTS;

  signals->active[signals->active_count++] = index;
  signals->masters[index] = *master;
  moves->filled = writes ? beat : master->moved;
  moves->drained = writes ? master->moved : beat;
  sram_clock(&channel->buffer, &r->sram, counters, &ports[channel->sram], moves);
  if (master->started)
    start_burst(unit->config, index, r, counters, master->burst);
  counters[CLAIMABLE].value += (writes ? moves->lines_written : moves->lines_read) * channel->buffer.line_bytes;
  if (master->answered && count_response(channel, counters, master->answered)) {
    finished_frames(all, plan)[channel->port]++;
    unit->milestones |= all_ports_finished(finished_frames(all, plan), unit->inputs) ? MILESTONE_FRAME_END : 0;
  }
  if (!resident)
    unit->peaks[index] += counter_new_peak(&counters[BELOW_PEAK], moves->lines_written - moves->lines_read);
  if (master->started || (writes ? moves->lines_written : moves->lines_read))
    plan_burst(unit, plan, index);
  master->started = master->moved = false;
  master->answered = 0;
  r->has_lines = sram_has_lines(&channel->buffer, &r->sram, counters);
  drive(unit, plan, index);
  return moves->lines_written || moves->lines_read;
}

static bool weights_are_loaded(const Unit *unit, const MemoryPlan *plan) {
  for (int i = 0; i < plan->count; i++)
    if (plan->channels[i].role == CHANNEL_RESIDENT_WEIGHTS &&
        !counter_exceeds(&counters_of(unit, i)[SRAM_STORED], (int32_t)plan->channels[i].buffer.lines - 1))
      return false;
  return true;
}

static Activity clock(Unit *unit) {
  const Config *config = unit->config;
  const MemoryPlan *plan = &config->plan;
  Registers *r = unit->registers;
  MemorySignals *signals = unit->signals;
  Axi *axi = bus_of(r, plan);
  const bool reading = axi_in_flight(axi, false), writing = axi_in_flight(axi, true);
  const Working *const first = config->working[r->loaded].items, *const end =
                                                                     first + config->working[r->loaded].count;
  while (signals->active_count > 0) {
    const int index = signals->active[--signals->active_count];
    signals->masters[index] = (AxiMaster){0};
    signals->moves[index] = (SramMoves){0};
  }
  AxiMaster *masters = masters_of(r, plan);
  axi_clock(axi, &plan->board->bus, masters, plan->count, r->asking, signals->bus);

  const bool gives = axi_fires(&signals->bus[AXI_W]);
  unit->milestones = gives && !r->started ? MILESTONE_FIRST_OUTPUT : 0;
  r->started |= gives;
  if (axi_fires(&signals->bus[AXI_R]) &&
      plan->channels[signals->bus[AXI_R].master].role != CHANNEL_RESIDENT_WEIGHTS &&
      counter_wraps(counters_of(unit, plan->count), config->frame_beats))
    unit->milestones |= MILESTONE_FRAME_TAKEN;
  SramPorts ports[SRAM_OUTPUT + 1];
  for (int sram = 0; sram < COUNT_OF(ports); sram++)
    ports[sram] = (SramPorts){.single_port = plan->board->sram_ports == 1};
  unit->stepped = reading || writing;
  for (const Working *w = first; w < end; w++) {
    const AxiMaster *master = &masters[w->index];
    const bool beat = w->port >= 0 && (w->writes ? unit->in : unit->out)[w->port]->fires;
    if (beat | r->channels[w->index].has_lines | master->started | master->moved | master->answered)
      unit->stepped |= clock_channel(unit, plan, w->index, beat, ports);
  }

  int64_t *tallies = unit->tallies;
  tallies[TALLY_READ_BEATS] += axi_fires(&signals->bus[AXI_R]);
  tallies[TALLY_WRITE_BEATS] += gives;
  tallies[TALLY_READ_BURSTS] += axi_fires(&signals->bus[AXI_AR]);
  tallies[TALLY_WRITE_BURSTS] += axi_fires(&signals->bus[AXI_AW]);
  tallies[TALLY_READING] += reading;
  tallies[TALLY_WRITING] += writing;
  if (!r->loaded && weights_are_loaded(unit, plan)) {
    r->loaded = true;
    for (int i = 0; i < plan->count; i++)
      drive(unit, plan, i);
  }
  tallies[TALLY_LOADING] += !r->loaded;
  for (int sram = 0; sram < COUNT_OF(ports); sram++)
    tallies[TALLY_CONFLICTS + sram] += ports[sram].conflict;
  return BUSY; // Its own tallies tell more.
}

static Bursts bursts_of(const MemoryPlan *plan, const Channel *channel) {
  const int longest = longest_burst(plan, channel), page = AXI_PAGE_BYTES / plan->board->bus.bytes;
  // Weights begin on a page, but a frame begins where the last one ended.
  const int64_t frame =
      channel->role == CHANNEL_INPUT || channel->role == CHANNEL_OUTPUT ? channel_bus_side(channel)->count : 0;
  return (Bursts){longest, page % longest != 0 || (frame % longest != 0 && page % frame != 0)};
}

Control memory_control(Arena *arena, const MemoryPlan *plan) {
  const size_t count = (size_t)plan->count;
  Config *config = NEW(arena, Config);
  config->plan = *plan;
  config->bursts = NEW_ARRAY(arena, Bursts, count);
  for (int i = 0; i < plan->count; i++)
    config->bursts[i] = bursts_of(plan, &plan->channels[i]);
  for (const Channel *channel = plan->channels; channel < plan->channels + plan->count; channel++)
    if (channel->role == CHANNEL_INPUT || channel->role == CHANNEL_STREAMED_WEIGHTS)
      config->frame_beats =
          (int32_t)min64(INT32_MAX, config->frame_beats + channel_bus_side(channel)->count * channel->passes);
  for (int loaded = 0; loaded < 2; loaded++) {
    ChannelSet *working = &config->working[loaded];
    working->items = NEW_ARRAY(arena, Working, count);
    for (int i = 0; i < plan->count; i++)
      if (!loaded || plan->channels[i].role != CHANNEL_RESIDENT_WEIGHTS)
        working->items[working->count++] =
            (Working){i, plan->channels[i].port, channel_writes(&plan->channels[i])};
  }
  return (Control){.config = config,
                   .register_bytes = sizeof(Registers) +
                                     count * (sizeof(ChannelRegisters) + sizeof(AxiMaster) + sizeof(int32_t)) +
                                     axi_bytes(&plan->board->bus),
                   .signal_bytes =
                       sizeof(MemorySignals) + count * (sizeof(AxiMaster) + sizeof(SramMoves) + sizeof(int)),
                   .counters = plan->count * CHANNEL_COUNTERS + 1,
                   .extra_tallies = MEMORY_TALLIES - ACTIVITIES,
                   .peaks = plan->count,
                   .holds_ready = true,
                   .reset = reset,
                   .clock = clock};
}
