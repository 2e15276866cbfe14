#include "units/memory_system.h"

#include "base/numbers.h"
#include "units/ends.h"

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
  MemoryPlan plan;
  int32_t frame_beats; // Read by the bus for each frame. One counter, after those of the channels, counts them.
  LIST_OF(Working) working[2]; // By Registers.loaded. Most channels end their work with the loading.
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
  const int most = counter_at_most(&counters[TO_REQUEST], channel->longest_burst),
            beats = channel->meets_pages ? counter_at_most(&counters[TO_PAGE_END], most) : most;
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
      counters[CLAIMABLE].value = (int32_t)((channel->buffer.lines + 1) * channel->buffer.line_bytes);
    masters_of(r, plan)[i].writes = channel_writes(channel);
    plan_burst(unit, plan, i);
    drive(unit, plan, i);
  }
}

static void start_burst(const MemoryPlan *plan, const Channel *channel, ChannelRegisters *r, Counter *counters,
                        int beats) {
  counters[CLAIMABLE].value -= burst_claim(channel, counters, beats);
  counters[TO_REQUEST].value -= beats;
  counters[TO_PAGE_END].value -= channel->meets_pages ? beats : 0;
  const bool transfer_ends = !counter_exceeds(&counters[TO_REQUEST], 0);
  if (channel->meets_pages && (!counter_exceeds(&counters[TO_PAGE_END], 0) ||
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
    start_burst(plan, channel, r, counters, master->burst);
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
  for (const Working *w = config->working[r->loaded].items, *end = w + config->working[r->loaded].count;
       w < end; w++) {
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

Control memory_control(Arena *arena, const MemoryPlan *plan) {
  const size_t count = (size_t)plan->count;
  Config *config = NEW(arena, Config);
  config->plan = *plan;
  for (int i = 0; i < plan->count; i++) {
    const Channel *channel = &plan->channels[i];
    const Working working = {i, channel->port, channel_writes(channel)};
    APPEND(arena, config->working[false], working);
    if (channel->role != CHANNEL_RESIDENT_WEIGHTS)
      APPEND(arena, config->working[true], working);
    if (channel->role == CHANNEL_INPUT || channel->role == CHANNEL_STREAMED_WEIGHTS)
      config->frame_beats =
          (int32_t)min64(INT32_MAX, config->frame_beats + channel_bus_side(channel)->count * channel->passes);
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
