// The board around a dataflow design, as one unit: a DMA engine and an SRAM buffer for each input, output and
// set of weights, all on one AXI bus. It stands where the ideal source and sink otherwise do.
#pragma once

#include "units/axi.h"
#include "units/sram.h"

typedef enum {
  CHANNEL_INPUT,
  CHANNEL_OUTPUT,
  CHANNEL_STREAMED_WEIGHTS, // Read again for every vector.
  CHANNEL_RESIDENT_WEIGHTS  // Read once. No input leaves its SRAM before all of these are in theirs.
} ChannelRole;

typedef struct {
  ChannelRole role;
  SramKind sram;
  SramBuffer buffer; // One transfer is a frame, or one pass over the weights.
  int64_t passes;    // Transfers in a frame.
  int64_t address;   // In DRAM, on a page boundary. Frames follow each other, each from a whole bus beat on.
  int port;          // Of the unit, on the side that the role implies.
  int longest_burst; // In beats: the bus's limit, or less if the buffer is smaller.
  bool meets_pages;  // A page's end can cut a burst short. Otherwise pages are not counted, and all look alike.
} Channel;

static inline bool channel_writes(const Channel *channel) { return channel->role == CHANNEL_OUTPUT; }

// The side of the buffer that faces the bus.
static inline const SramSide *channel_bus_side(const Channel *channel) {
  return channel_writes(channel) ? &channel->buffer.drain : &channel->buffer.fill;
}

// What crosses the bus in each frame.
static inline int64_t channel_frame_bytes(const Channel *channel) {
  const SramSide *side = channel_bus_side(channel);
  return channel->role == CHANNEL_RESIDENT_WEIGHTS ? 0 : channel->passes * side->count * side->bytes;
}

typedef struct {
  const Board *board;
  Channel *channels; // Each is the AXI master of the same number.
  int count;
  int64_t frames;
} MemoryPlan;

// The frames in which a channel moves anything.
static inline int64_t channel_frames(const MemoryPlan *plan, const Channel *channel) {
  return channel->role == CHANNEL_RESIDENT_WEIGHTS ? 1 : plan->frames;
}

// What happened on an edge.
typedef struct {
  AxiChannel bus[AXI_CHANNELS];
  AxiMaster *masters;
  SramMoves *moves;
  int *active, active_count; // The channels on which anything happened. All the others show zeros.
} MemorySignals;

enum {
  TALLY_READ_BEATS = ACTIVITIES,
  TALLY_WRITE_BEATS,
  TALLY_READ_BURSTS,
  TALLY_WRITE_BURSTS,
  TALLY_READING, // Cycles with a read under way.
  TALLY_WRITING,
  TALLY_LOADING,   // Cycles before the resident weights are in place.
  TALLY_CONFLICTS, // Cycles with a port conflict, for each of the three SRAMs.
  MEMORY_TALLIES = TALLY_CONFLICTS + SRAM_OUTPUT + 1
};

// Its signals are a MemorySignals, and its peaks the most lines that each stream's buffer held.
Control memory_control(Arena *arena, const MemoryPlan *plan);
