// The real unit does not wait for page 1, nor for the last word of a page. Where it would read a word that is
// still to come, this control counts the hazard and waits. After the last frame none is to come, and it runs on
// as the real one does.
#include "units/page_buffer.h"

enum {
  WRITTEN, // Of the page.
  ROW,     // Words of a column.
  COLUMN,
  PAGE,
  FRAMES,  // Left to read.
  SURPLUS, // Elements that have come, past the last that the next read needs.
  COUNTERS
};

static const Hazard early_read = {
    HAZARD_MET, false, "reads-too-early",
    "its input is slower than its output, and FINN's RTL then reads words that have not come yet",
    "lower its SIMD or speed up the units before it, until it is slower than they are, and run size-fifos"};

// A queue and an output register, with a ready that follows one edge late.
typedef struct {
  uint8_t queued;
  bool full, blocked;
} Relay;

static void relay_clock(Relay *relay, bool takes, bool gives) {
  const bool loads = !relay->full || gives, any = relay->queued;
  relay->blocked = any && !loads;
  relay->full = any || !loads;
  relay->queued += takes - (any && loads);
}

typedef struct {
  Relay tags, data, output;
  bool stages[3];  // Of the memory's read port.
  bool flagged[2]; // The pages that count as written.
  bool writer, reader;
  bool stale; // It has read, or would have, a word that had not come.
} Registers;

static int32_t page_words(const PageBuffer *buffer) { return buffer->rows / buffer->lanes * buffer->columns; }

static void reset(Unit *unit) {
  const PageBuffer *buffer = unit->config;
  unit->counters[FRAMES].value = buffer->frames;
  unit->counters[SURPLUS].value =
      buffer->ideal ? -buffer->rows * buffer->columns : -(buffer->lanes - 1) * buffer->columns - 1;
  unit->in[0]->ready = true;
}

// Only an odd number of pages leaves the reader on page 1 in the end. A page of one word is always flagged.
static bool may_run_on(const PageBuffer *buffer) {
  return !buffer->ideal && (buffer->pages & buffer->frames & 1 || page_words(buffer) == 1);
}

static void next_read(const PageBuffer *buffer, Registers *r, Counter *counters) {
  const bool ends_column = counter_wraps(&counters[ROW], buffer->rows / buffer->lanes),
             ends_page = ends_column && counter_wraps(&counters[COLUMN], buffer->columns);
  if (buffer->ideal)
    counters[SURPLUS].value -= ends_page ? buffer->rows * buffer->columns : 0;
  else
    counters[SURPLUS].value -= !ends_column ? buffer->lanes * buffer->columns
                               : ends_page  ? (buffer->lanes - 1) * buffer->columns + 1
                                            : 1 - (buffer->rows - buffer->lanes) * buffer->columns;
  if (!ends_page)
    return;
  r->flagged[r->reader] = false;
  r->reader = !r->reader;
  if (may_run_on(buffer) && counter_wraps(&counters[PAGE], buffer->pages))
    counters[FRAMES].value -= counter_exceeds(&counters[FRAMES], 0);
}

static void move_words(Unit *unit, Registers *r, bool reads) {
  const bool joins = r->tags.full && r->data.full && !r->output.blocked,
             passes = r->stages[2] && !r->data.blocked;
  relay_clock(&r->output, joins, unit->out[0]->fires);
  relay_clock(&r->tags, reads, joins);
  relay_clock(&r->data, passes, joins);
  r->stages[2] &= !passes;
  for (int stage = 2; stage > 0; stage--)
    if (!r->stages[stage]) {
      r->stages[stage] = r->stages[stage - 1];
      r->stages[stage - 1] = false;
    }
  r->stages[0] |= reads;
}

static Activity clock(Unit *unit) {
  const PageBuffer *buffer = unit->config;
  Registers *r = unit->registers;
  Counter *counters = unit->counters;
  const bool takes = unit->in[0]->fires;
  counters[SURPLUS].value += takes ? buffer->lanes : 0; // The memory is read an edge after its address.
  bool reads = !r->tags.blocked && (r->reader || r->flagged[0] || r->flagged[1]);
  if (reads && !counter_exceeds(&counters[SURPLUS], -1)) {
    r->stale = !buffer->ideal;
    reads = !counter_exceeds(&counters[FRAMES], 0);
  }
  r->flagged[r->writer] |= counter_at_last(&counters[WRITTEN], page_words(buffer));
  if (reads)
    next_read(buffer, r, counters);
  if (takes) {
    unit->tallies[ACTIVITIES] += r->stale;
    r->stale = false;

    r->writer ^= counter_wraps(&counters[WRITTEN], page_words(buffer));
  }
  move_words(unit, r, reads);
  unit->in[0]->ready = !(r->flagged[0] && r->flagged[1]);
  unit->out[0]->valid = r->output.full;
  return unit_activity(unit, reads);
}

Control page_buffer_control(Arena *arena, PageBuffer buffer) {
  return (Control){.config = arena_copy(arena, &buffer, sizeof buffer),
                   .register_bytes = sizeof(Registers),
                   .counters = COUNTERS,
                   .extra_tallies = 1,
                   .hazards = &early_read,
                   .hazard_count = !buffer.ideal,
                   .reset = reset,
                   .clock = clock};
}
