#include "units/sram.h"

#include "base/numbers.h"

SramBuffer sram_buffer(const SramGeometry *sram, int64_t first_line, int64_t lines, SramSide fill,
                       SramSide drain) {
  const int64_t line = sram->width / 8, filled = fill.bytes * fill.count, drained = drain.bytes * drain.count;
  const int64_t transfer = round_up(max64(filled, drained), line);
  fill.padding = (int32_t)(transfer - filled);
  drain.padding = drain.count ? (int32_t)(transfer - drained) : 0;
  return (SramBuffer){(int32_t)line, (int32_t)min64(sram->banks, 64), first_line, lines, fill, drain};
}

void sram_reset(const SramBuffer *buffer, SramRegisters *r) {
  r->write_bank = r->read_bank = (int16_t)(buffer->first_line % buffer->banks);
}

// Takes a port of the bank if it is free, and moves on to the next bank.
static bool use_port(const SramBuffer *buffer, SramPorts *ports, uint64_t *used, int16_t *bank) {
  const uint64_t bit = (uint64_t)1 << *bank;
  if ((ports->single_port ? ports->reading | ports->writing : *used) & bit) {
    ports->conflict = true;
    return false;
  }
  *used |= bit;
  *bank = (int16_t)(*bank + 1 == buffer->banks ? 0 : *bank + 1);
  return true;
}

static bool can_write(const SramBuffer *buffer, const SramRegisters *r, Counter *stored, int written) {
  return r->gathered >= (written + 1) * buffer->line_bytes &&
         !counter_exceeds(stored, (int32_t)buffer->lines - written - 1);
}

// Reading runs one item ahead, so that items can leave in every cycle.
static bool can_read(const SramBuffer *buffer, const SramRegisters *r, Counter *stored, int read) {
  return r->staged + read * buffer->line_bytes < 2 * buffer->drain.bytes && counter_exceeds(stored, read);
}

bool sram_has_lines(const SramBuffer *buffer, const SramRegisters *r, Counter *counters) {
  return can_write(buffer, r, &counters[SRAM_STORED], 0) || can_read(buffer, r, &counters[SRAM_STORED], 0);
}

void sram_clock(const SramBuffer *buffer, SramRegisters *r, Counter *counters, SramPorts *ports,
                SramMoves *moves) {
  const int32_t line = buffer->line_bytes;
  Counter *stored = &counters[SRAM_STORED];
  int written = 0, read = 0;
  while (written < buffer->banks && can_write(buffer, r, stored, written) &&
         use_port(buffer, ports, &ports->writing, &r->write_bank))
    written++;
  while (read < buffer->banks && can_read(buffer, r, stored, read) &&
         use_port(buffer, ports, &ports->reading, &r->read_bank))
    read++;
  r->gathered -= written * line;
  stored->value += written - read;
  r->staged += read * line;
  if (moves->filled)
    r->gathered +=
        buffer->fill.bytes + counter_wraps(&counters[SRAM_FILL], buffer->fill.count) * buffer->fill.padding;
  if (moves->drained)
    r->staged -=
        buffer->drain.bytes + counter_wraps(&counters[SRAM_DRAIN], buffer->drain.count) * buffer->drain.padding;
  moves->lines_written = written;
  moves->lines_read = read;
}
