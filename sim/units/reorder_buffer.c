#include "units/reorder_buffer.h"

#include "base/numbers.h"
#include "units/delay.h"

// A word can be read so many iterations after its write. The ports and the stages around the buffer are assumed
// to add PORT_EDGES on either side.
enum { WRITE_EDGES = 3, PORT_EDGES = 3 };
enum { AHEAD, LEVEL, LOOPS }; // Readable words from the next read on; words in the buffer; one for each loop.

void reorder_buffer_fit(ReorderBuffer *buffer) {
  int64_t span = 0, retreat = 0;
  buffer->freeing = buffer->depth;
  for (int level = buffer->depth - 1; level >= 0; level--) {
    const ReadLoop loop = buffer->loops[level];
    const int64_t period = level ? buffer->loops[level - 1].stride : buffer->words;
    span += (int64_t)(loop.count - 1) * loop.stride;
    retreat = max64(retreat, span - period);
    if (loop.stride == 0 || (int64_t)loop.count * loop.stride > period)
      buffer->freeing = level;
  }
  buffer->capacity =
      (int32_t)min64((int64_t)1 << 30, (int64_t)1 << ceil_log2(retreat + 2 * (int64_t)WRITE_EDGES));
}

// `remainders` has, for each loop, its passes so far times `sources`, less its index times `count`.
static void next_read(const ReorderBuffer *buffer, Counter *counters, int32_t *remainders) {
  int64_t move = 0, freed = 0;
  int level = buffer->depth - 1;
  for (; level >= 0; level--) {
    const ReadLoop loop = buffer->loops[level];
    const bool wraps = counter_wraps(&counters[LOOPS + level], loop.count);
    const int64_t remainder = wraps ? 0 : (int64_t)remainders[level] + loop.sources;
    const bool advances = 2 * remainder + loop.sources >= 2 * (int64_t)loop.count && !wraps;
    remainders[level] = (int32_t)(remainder - (advances ? loop.count : 0));
    const int64_t step = (int64_t)loop.stride * (wraps ? 1 - loop.sources : advances);
    move += step;
    freed += level < buffer->freeing ? step : 0;
    if (!wraps)
      break;
  }
  counters[AHEAD].value -= (int32_t)(move + (level < 0 ? buffer->words : 0));
  counters[LEVEL].value -= (int32_t)(freed + (level < 0 ? buffer->words : 0));
}

int64_t reorder_buffer_cycles(const ReorderBuffer *buffer) {
  Counter counters[LOOPS + MAX_RANK] = {0};
  int32_t remainders[MAX_RANK] = {0};
  const int64_t limit = 10 * (int64_t)buffer->words;
  unsigned writes = 0; // Bit n: there was one n cycles ago.
  for (int64_t cycle = 1, written = 0, read = 0; cycle < limit; cycle++) {
    writes = writes << 1 | (counters[LEVEL].value < buffer->capacity && written < buffer->words);
    written += writes & 1;
    counters[LEVEL].value += (int32_t)(writes & 1);
    counters[AHEAD].value += (int32_t)(writes >> WRITE_EDGES & 1);
    if (counters[AHEAD].value > 0 && ++read == buffer->words)
      return cycle + 1;
    if (counters[AHEAD].value > 0)
      next_read(buffer, counters, remainders);
    else if (!(writes & ((2U << WRITE_EDGES) - 1)))
      break;
  }
  return limit;
}

typedef struct {
  Delay writes, results;
  int32_t remainders[MAX_RANK];
  int32_t resting;
  bool full;
} Registers;

static void reset(Unit *unit) { unit->in[0]->ready = true; }

static Activity clock(Unit *unit) {
  const ReorderBuffer *buffer = unit->config;
  Registers *r = unit->registers;
  Counter *counters = unit->counters;
  counters[LEVEL].value += unit->in[0]->fires;
  counters[AHEAD].value += r->writes.waiting;
  delay_clock(&r->writes, PORT_EDGES + WRITE_EDGES, unit->in[0]->fires, r->writes.waiting);
  const bool reads = !r->resting && r->results.inside < PORT_EDGES + 3 && counter_exceeds(&counters[AHEAD], 0);
  if (reads)
    next_read(buffer, counters, r->remainders);
  r->resting = reads ? buffer->interval - 1 : r->resting - (r->resting > 0);
  delay_clock(&r->results, PORT_EDGES + 1, reads, unit->out[0]->fires);
  r->full = counter_exceeds(&counters[LEVEL], buffer->capacity + PORT_EDGES);
  unit->in[0]->ready = !r->full;
  unit->out[0]->valid = r->results.waiting;
  return unit_activity(unit, reads);
}

Control reorder_buffer_control(Arena *arena, ReorderBuffer buffer) {
  return (Control){.config = arena_copy(arena, &buffer, sizeof buffer),
                   .register_bytes = sizeof(Registers),
                   .counters = LOOPS + buffer.depth,
                   .holds_ready = true,
                   .reset = reset,
                   .clock = clock};
}
