// What a machine did when, in bounded room. It is exact if that fits, and otherwise cut into equal slices, of
// which each has its exact counts but not their order. A window of exact cycles can go with those.
#pragma once

#include "base/text.h"
#include "units/axi.h"
#include "units/control.h"

// With these, a page stays under 4 MB and a trace under 30 MB.
enum { TIMELINE_ITEMS = 160000, TIMELINE_SLICES = 4096, TIMELINE_BURSTS = 10000 };

typedef struct {
  int64_t cycles[ACTIVITIES]; // Only a slice has more than one activity.
} Span;

static inline int64_t span_length(const Span *span) {
  return span->cycles[BUSY] + span->cycles[STARVED] + span->cycles[BLOCKED];
}

// Cycles in a row in which a unit is blocked, up to the one before `end`. That is 0 if there is no such stall.
typedef struct {
  int64_t start, end;
} Stall;

typedef struct {
  Stall first, longest, latest; // Of equally long ones, the earliest.
} Stalls;

// The unit is blocked in these cycles, which come after all that were added before.
void stalls_add(Stalls *stalls, int64_t start, int64_t end);

typedef struct {
  const char *name;
  LIST_OF(Span) spans; // Back to back from the timeline's first cycle.
  Span total;
  Stalls stalls;
} Track;

typedef struct {
  int64_t cycle, value; // The value holds from that cycle on.
} Reading;

// A FIFO's words, or the per cent of cycles in which a channel of the bus moves a beat.
typedef struct {
  const char *name;
  LIST_OF(Reading) readings;
} Gauge;

typedef struct {
  int64_t start, end; // From the cycle of its address to the one after its last beat or its response.
  int beats, master;
  int lane; // Bursts in one lane do not overlap.
} Burst;

typedef struct {
  LIST_OF(Burst) bursts; // The first TIMELINE_BURSTS.
  int ended;
  int64_t all_bursts;
  Gauge use;
  int64_t beats; // Up to the last reading.
} BusDirection;

// A frame, or a layer on the tiled machine.
typedef struct {
  const char *name;
  int64_t start, end;
} Period;

// Asks for the tracks' stalls, and for a window unless all cycles are exact.
typedef struct {
  int64_t first, last; // Of the window. If the last is negative, it lies around the first.
} CloseUp;

typedef struct Timeline {
  Arena *arena;
  double clock_ns;
  int64_t first, cycles; // It ends before the second. Only a window starts after 0.
  int64_t slice;         // Cycles in a slice. Even an exact timeline takes the bus's use over slices.
  bool exact;
  int64_t items; // Spans and readings.
  LIST_OF(Track) tracks;
  LIST_OF(Gauge) fifos;
  LIST_OF(Period) periods;
  Texts masters;           // Their names. There are none without a bus.
  BusDirection bus[2];     // Reads, and writes.
  int64_t stalls_until;    // The tracks' stalls are those of the cycles before this.
  struct Timeline *window; // May be NULL. It has the same tracks and FIFOs, and no more.
} Timeline;

// Exact and empty, for so many tracks and FIFOs together.
Timeline *timeline_new(Arena *arena, int64_t cycles, double clock_ns, int rows);

static inline bool timeline_overflows(const Timeline *timeline) {
  return timeline->exact && timeline->items > TIMELINE_ITEMS;
}

// Starts again from cycle 0, in slices. The bursts stay.
void timeline_restart_in_slices(Timeline *timeline);

// Extends a track until it has so many cycles of each activity in all.
void timeline_extend(Timeline *timeline, Track *track, const int64_t *totals);

// Adds cycles of one activity to a track of an exact timeline.
void timeline_append(Timeline *timeline, Track *track, Activity activity, int64_t cycles);

// Gives a timeline an empty window, unless the run ends before that.
void timeline_open_window(Timeline *timeline, CloseUp close_up);

void timeline_read(Timeline *timeline, Gauge *gauge, int64_t cycle, int64_t value);

// At the end of a slice: the beats that were read and written in the first `cycles`.
void timeline_count_beats(Timeline *timeline, int64_t cycles, const int64_t beats[2]);

// Notes the bursts that start or end on an edge. Every edge must be shown, from cycle 0 on.
void timeline_watch_bus(Timeline *timeline, int64_t cycle, const AxiChannel channels[AXI_CHANNELS]);
