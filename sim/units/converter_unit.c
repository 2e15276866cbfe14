// The width converter: FINN's in RTL and in HLS, and the vendor's.
#include "units/fabric.h"
#include "units/unit_type.h"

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

// Takes words of `in` elements while it holds no more than `out`, and offers a word once it holds that many:
// FINN's widening RTL converter, and the vendor's in either direction. It first takes one in cycle `warm_up`.
static Control gearbox_control(Arena *arena, int in, int out, int warm_up) {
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

// FINN's narrowing RTL converter: a word is cut into `pieces`, which leave through a queue of two.
static Control splitter_control(Arena *arena, int pieces) {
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

// For a fractional ratio in HLS: one loop gathers `reads` words into a long one, and a second cuts that into
// `writes`. A frame is `long_words` of those.
static Control two_loop_control(Arena *arena, TwoLoops loops) {
  return (Control){.config = arena_copy(arena, &loops, sizeof loops),
                   .register_bytes = sizeof(TwoLoopRegisters),
                   .counters = TWO_LOOP_COUNTERS,
                   .holds_ready = true,
                   .reset = reset_two_loops,
                   .clock = clock_two_loops};
}

static Control hls_converter(const Build *build, int in, int out) {
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): both sizes are positive.
  const int reads = out / (int)gcd64(in, out), writes = in / (int)gcd64(in, out);
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): so is their quotient.
  const int64_t long_words = tensor_elements(layer_input(build->layer)) / in / reads;
  if (reads > 1 && writes > 1)
    return two_loop_control(build->arena, (TwoLoops){reads, writes, long_words});
  return hls_control(build, reducing_schedule(build->arena, long_words, reads, writes), SHELL_INLINE, 1);
}

static Control control(Build *build) {
  const Hardware *hardware = hardware_of(build->layer);
  const int in = hardware->input_lanes, out = hardware->output_lanes;
  if (hardware->vendor)
    return gearbox_control(build->arena, in, out, 2);
  if (hardware->style != STYLE_RTL)
    return hls_converter(build, in, out);
  if (in % out && out % in)
    fail("an RTL converter needs a whole ratio, but goes from %d elements to %d; use the HLS one", in, out);
  build->exact = in != out;
  return in > out ? splitter_control(build->arena, in / out) : gearbox_control(build->arena, in, out, 0);
}

static void produce(Datapath *datapath) {
  const int64_t in_bits = word_bits(datapath->inputs[0].format), out_bits = word_bits(datapath->results.format);
  const int64_t first = datapath->beat * out_bits;
  BitWriter result = datapath_result(datapath);
  int64_t beat = first / in_bits, from = first % in_bits;
  for (int64_t done = 0; done < out_bits; beat++, from = 0) {
    const int64_t bits = min64(in_bits - from, out_bits - done);
    bits_copy(&result, datapath_word(datapath, 0, beat), (uint64_t)from, (uint64_t)bits);
    done += bits;
  }
  datapath_forget(datapath, 0, beat - 1);
  datapath_give(datapath, result);
}

static void faults(const Build *build) {
  const Hardware *hardware = hardware_of(build->layer);
  const int64_t in = hardware->input_lanes, out = hardware->output_lanes;
  if (hardware->style != STYLE_RTL && !hardware->vendor)
    check_hls_word(build, lcm64(in, out) * layer_input(build->layer)->type.bits, "its inner words",
                   "fold its neighbours so that one's word is a multiple of the other's");
}

// One stage gathers words into their least common multiple, and another cuts that up. Each has a counter.
static Resources finn_estimate(const Layer *layer, const char *fpga_part) {
  (void)fpga_part;
  const int64_t in = hardware_of(layer)->input_lanes, out = hardware_of(layer)->output_lanes,
                bits = layer_input(layer)->type.bits;
  const int64_t common = gcd64(in, out), gathered = out / common, cut = in / common;
  return only(RESOURCE_LUT, (gathered > 1 ? ceil_log2(gathered + 1) - 1 + gathered * in * bits : 0) +
                                (cut > 1 ? ceil_log2(cut) + out * bits : 0));
}

// Words are gathered into their least common multiple, which takes only registers, and that is cut up.
static void estimate(Bill *bill, const Layer *layer) {
  const int64_t in = hardware_of(layer)->input_lanes, out = hardware_of(layer)->output_lanes;
  const int64_t whole = lcm64(in, out), bits = whole * layer_input(layer)->type.bits;
  if (hardware_of(layer)->style == STYLE_RTL) {
    bill_luts(bill, HANDSHAKE_LUTS, 1);
  } else {
    bill_hls_loop(bill, layer);
    bill_luts(bill, LUTS.port_bit, whole > max64(in, out) ? bits : 0);
  }
  bill_luts(bill, LUTS.shift_bit, whole > out ? bits : 0);
}

const UnitType converter_unit = {"StreamingDataWidthConverter",
                                 OP_COPY,
                                 .only_by_name = true,
                                 .settings = "impl_style@0.9",
                                 .folds = carried_folds,
                                 .control = control,
                                 .faults = faults,
                                 .finn_estimate = finn_estimate,
                                 .produce = produce,
                                 .estimate = estimate,
                                 .calibrated = true};
