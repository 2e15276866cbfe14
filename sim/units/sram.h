// The board's SRAMs as buffers between the bus and a stream.
//
// Line n of an SRAM lies in bank n % banks. In a cycle each bank can read one line and write one, or do only
// one of the two if it has a single port. A buffer is a ring of lines with a register on either side, which
// gathers items into lines and cuts lines into items. Each transfer starts on a fresh line.
#pragma once

#include "net/board.h"
#include "units/control.h"

// The ports of one SRAM during one edge. Banks are told apart modulo 64.
typedef struct {
  uint64_t reading, writing;
  bool single_port;
  bool conflict; // Somebody had to wait.
} SramPorts;

typedef struct {
  int32_t bytes;   // Of an item: a bus beat or a stream word.
  int64_t count;   // Items in a transfer.
  int32_t padding; // Bytes after the last of them, up to the end of the transfer's last line.
} SramSide;

typedef struct {
  int32_t line_bytes, banks;
  int64_t first_line, lines;
  SramSide fill, drain; // Without items to drain, the contents stay.
} SramBuffer;

// The two sides cover the same lines.
SramBuffer sram_buffer(const SramGeometry *sram, int64_t first_line, int64_t lines, SramSide fill,
                       SramSide drain);

typedef struct {
  int32_t gathered; // Bytes before the ring.
  int32_t staged;   // Bytes after the ring; negative while padding is skipped.
  int16_t write_bank, read_bank;
} SramRegisters;

enum {
  SRAM_FILL,
  SRAM_DRAIN,
  SRAM_STORED, // Lines in the ring.
  SRAM_COUNTERS
};

typedef struct {
  bool filled, drained; // An item went in or came out.
  int lines_written, lines_read;
} SramMoves;

static inline bool sram_can_fill(const SramBuffer *buffer, const SramRegisters *r) {
  return r->gathered < buffer->line_bytes + buffer->fill.bytes;
}

static inline bool sram_can_drain(const SramBuffer *buffer, const SramRegisters *r) {
  return buffer->drain.count > 0 && r->staged >= buffer->drain.bytes;
}

// Whether the coming edge moves a line, if the ports are free.
bool sram_has_lines(const SramBuffer *buffer, const SramRegisters *r, Counter *counters);

void sram_reset(const SramBuffer *buffer, SramRegisters *r);

// One rising edge, on which moves->filled and moves->drained happen. It fills in the lines that move.
void sram_clock(const SramBuffer *buffer, SramRegisters *r, Counter *counters, SramPorts *ports,
                SramMoves *moves);
