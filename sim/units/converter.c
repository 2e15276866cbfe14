#include "units/converter.h"

typedef struct {
  int32_t in, out, warm_up;
} Gearbox;

typedef struct {
  int32_t held, warming;
} GearboxRegisters;

static void drive_gearbox(Unit *unit, const Gearbox *gearbox, const GearboxRegisters *r) {
  unit->in[0]->ready = (r->held <= gearbox->out) & (r->warming == 0);
  unit->out[0]->valid = r->held >= gearbox->out;
}

static void reset_gearbox(Unit *unit) {
  const Gearbox *gearbox = unit->config;
  GearboxRegisters *r = unit->registers;
  r->warming = gearbox->warm_up;
  drive_gearbox(unit, gearbox, r);
}

static Activity clock_gearbox(Unit *unit) {
  const Gearbox *gearbox = unit->config;
  GearboxRegisters *r = unit->registers;
  const bool takes = unit->in[0]->fires, gives = unit->out[0]->fires;
  r->held += takes * gearbox->in - gives * gearbox->out;
  r->warming -= r->warming > 0;
  drive_gearbox(unit, gearbox, r);
  return unit_activity(unit, gearbox->in < gearbox->out ? takes : gives);
}

Control gearbox_control(Arena *arena, int in, int out, int warm_up) {
  const Gearbox gearbox = {in, out, warm_up};
  return (Control){.config = arena_copy(arena, &gearbox, sizeof gearbox),
                   .register_bytes = sizeof(GearboxRegisters),
                   .holds_ready = true,
                   .reset = reset_gearbox,
                   .clock = clock_gearbox};
}

enum { QUEUE_PIECES = 2 };

typedef struct {
  int32_t pieces, queued;
} SplitterRegisters;

static void drive_splitter(Unit *unit) {
  const SplitterRegisters *r = unit->registers;
  unit->in[0]->ready = (r->pieces <= 1) & (r->queued < QUEUE_PIECES);
  unit->out[0]->valid = r->queued > 0;
}

static Activity clock_splitter(Unit *unit) {
  const int *pieces_per_word = unit->config;
  SplitterRegisters *r = unit->registers;
  const bool moves = (r->pieces > 0) & (r->queued < QUEUE_PIECES);
  r->pieces += unit->in[0]->fires * *pieces_per_word - moves;
  r->queued += moves - unit->out[0]->fires;
  drive_splitter(unit);
  return unit_activity(unit, moves);
}

Control splitter_control(Arena *arena, int pieces) {
  return (Control){.config = arena_copy(arena, &pieces, sizeof pieces),
                   .register_bytes = sizeof(SplitterRegisters),
                   .reset = drive_splitter,
                   .clock = clock_splitter};
}

// Both ports, and the stream between the loops, have a buffer of two words.
enum { BUFFER_WORDS = 2 };
enum { READS, GATHERED_WORDS, WRITES, CUT_WORDS, TWO_LOOP_COUNTERS };

typedef struct {
  int64_t reads, writes, long_words;
} TwoLoops;

typedef struct {
  uint8_t inputs, long_words, outputs; // In the three buffers.
  bool gathered;                       // The first loop's second stage has a long word to write.
  bool cutting;                        // The second loop is within a long word,
  bool trailing;                       // and its stage after the write holds an iteration.
  bool gather_exits, cut_exits;        // The next iteration is the empty one that follows a frame.
} TwoLoopRegisters;

static void reset_two_loops(Unit *unit) {
  ((TwoLoopRegisters *)unit->registers)->gather_exits = true; // Nothing happens in cycle 0.
}

// Each loop decides by the state `before` the edge, and returns whether it ran a real iteration.
static bool gather(Unit *unit, const TwoLoopRegisters *before, TwoLoopRegisters *r) {
  const TwoLoops *loops = unit->config;
  if (before->gathered && before->long_words == BUFFER_WORDS)
    return false;
  const bool reads = !before->gather_exits && before->inputs > 0;
  r->long_words += before->gathered;
  r->inputs -= reads;
  r->gathered = reads && counter_wraps(&unit->counters[READS], loops->reads);
  r->gather_exits = r->gathered && counter_wraps(&unit->counters[GATHERED_WORDS], loops->long_words);
  return reads;
}

static bool cut(Unit *unit, const TwoLoopRegisters *before, TwoLoopRegisters *r) {
  const TwoLoops *loops = unit->config;
  if ((!before->cut_exits && before->outputs == BUFFER_WORDS) || (before->trailing && r->outputs > 0))
    return false;
  const bool writes = !before->cut_exits && (before->cutting || before->long_words > 0);
  r->trailing = writes || before->cut_exits;
  r->cut_exits = false;
  if (!writes)
    return false;
  r->outputs++;
  r->long_words -= !before->cutting;
  r->cutting = !counter_wraps(&unit->counters[WRITES], loops->writes);
  r->cut_exits = !r->cutting && counter_wraps(&unit->counters[CUT_WORDS], loops->long_words);
  return true;
}

static Activity clock_two_loops(Unit *unit) {
  TwoLoopRegisters *r = unit->registers;
  const TwoLoopRegisters before = *r;
  r->inputs += unit->in[0]->fires;
  r->outputs -= unit->out[0]->fires;
  const bool gathers = gather(unit, &before, r), cuts = cut(unit, &before, r);
  unit->in[0]->ready = r->inputs < BUFFER_WORDS;
  unit->out[0]->valid = r->outputs > 0;
  return unit_activity(unit, gathers || cuts);
}

Control two_loop_converter_control(Arena *arena, int reads, int writes, int64_t long_words) {
  const TwoLoops loops = {reads, writes, long_words};
  return (Control){.config = arena_copy(arena, &loops, sizeof loops),
                   .register_bytes = sizeof(TwoLoopRegisters),
                   .counters = TWO_LOOP_COUNTERS,
                   .holds_ready = true,
                   .reset = reset_two_loops,
                   .clock = clock_two_loops};
}
