// The development branch's Elementwise family: a binary operation on two streams, or on a stream and a
// constant, either of which may be broadcast.
#include "net/operation.h"
#include "units/delay.h"
#include "units/fabric.h"
#include "units/unit_type.h"

// An operand's size along an axis of the output.
static int64_t operand_size(const Layer *layer, int side, int axis) {
  const Shape result = layer_output(layer)->shape, own = layer_operand(layer, side)->shape;
  if (shape_elements(own) == shape_elements(result))
    return result.dims[axis];
  return axis + own.rank < result.rank ? 1 : own.dims[axis + own.rank - result.rank];
}

// One that is broadcast along the last axis has one element in a word.
static int operand_lanes(const Layer *layer, int side) {
  return operand_size(layer, side, layer_output(layer)->shape.rank - 1) == 1 ? 1 : hardware_of(layer)->pe;
}

static Folds folds(const Layer *layer) {
  Folds result = folds_by_pe(layer);
  result.input_lanes = operand_lanes(layer, 0);
  return result;
}

static int second_lanes_of(const Layer *layer) { return operand_lanes(layer, 1); }

// Goes through the output's words, and has the number of the operand's word as its offset.
static Cursor word_cursor(const Layer *layer, int side) {
  Cursor cursor = {.shape = layer_output(layer)->shape};
  const int last = cursor.shape.rank - 1;
  cursor.shape.dims[last] /= hardware_of(layer)->pe;
  for (int64_t axis = last, stride = 1; axis >= 0; axis--)
    if (operand_size(layer, side, (int)axis) > 1) {
      cursor.strides[axis] = stride;
      stride *= cursor.shape.dims[axis];
    }
  return cursor;
}

// A loop over the output's words. Neighbouring axes along which the same operands are broadcast are one.
typedef struct {
  int64_t count;
  unsigned broadcast; // Bit n: operand n stays the same.
} Loop;

typedef struct {
  Loop loops[MAX_RANK];
  int count;
} Loops;

static Loops loops_of(const Layer *layer, int sides) {
  const Cursor cursors[] = {word_cursor(layer, 0), word_cursor(layer, 1)};
  Loops nest = {0};
  for (int axis = 0; axis < cursors[0].shape.rank; axis++) {
    const unsigned broadcast =
        (cursors[0].strides[axis] ? 0 : 1) | (sides > 1 && !cursors[1].strides[axis] ? 2 : 0);
    if (cursors[0].shape.dims[axis] == 1)
      continue;
    if (!nest.count || nest.loops[nest.count - 1].broadcast != broadcast)
      nest.loops[nest.count++] = (Loop){1, broadcast};
    nest.loops[nest.count - 1].count *= cursors[0].shape.dims[axis];
  }
  return nest;
}

// A stream is read in the first pass of each loop that it is broadcast along, and kept for the others.
// NOLINTNEXTLINE(misc-no-recursion): once for each loop.
static void schedule_loops(Schedule *schedule, const Loops *nest, int level, unsigned reading) {
  static const int reads[] = {IDLE, READ_ONLY(0), READ_ONLY(1), READ};
  if (level == nest->count) {
    schedule_run(schedule, 1, reads[reading] | WRITE);
    return;
  }
  const Loop loop = nest->loops[level];
  const bool peels = reading & loop.broadcast;
  if (peels)
    schedule_loops(schedule, nest, level + 1, reading);
  schedule_loop(schedule, loop.count - peels);
  schedule_loops(schedule, nest, level + 1, reading & ~loop.broadcast);
  schedule_end(schedule);
}

// The depths are assumed: that of AddStreams, and for floats a few stages more.
static Control loop_control(Build *build) {
  const Layer *layer = build->layer;
  const Loops nest = loops_of(layer, layer->inputs.count);
  if (nest.count > MAX_NESTING)
    fail("its operands are broadcast along more than %d separate groups of axes, which is the limit",
         MAX_NESTING);
  Schedule *schedule = schedule_new(build->arena);
  schedule_loops(schedule, &nest, 0, (1U << layer->inputs.count) - 1);
  const bool floats = layer_is_float(layer) || layer_operand(layer, 1)->type.kind == TYPE_FLOAT;
  return hls_control(build, schedule, SHELL_INLINE, floats ? 8 : 1);
}

// The RTL unit: an input slot, and a DSP58 for each lane whose constants come from a weight streamer.
enum { FIRST_CYCLE = 5, CREDITS = 8 };

typedef struct {
  Delay results;
  uint8_t warming;
  bool waiting;
} Registers;

static void reset(Unit *unit) {
  ((Registers *)unit->registers)->warming = FIRST_CYCLE;
  unit->in[0]->ready = true;
}

static Activity clock(Unit *unit) {
  Registers *r = unit->registers;
  const bool has_input = r->waiting || unit->in[0]->fires,
             starts = has_input && !r->warming && r->results.inside < CREDITS;
  delay_clock(&r->results, *(const int *)unit->config, starts, unit->out[0]->fires);
  r->waiting = has_input && !starts;
  r->warming -= r->warming > 0;
  unit->in[0]->ready = !r->waiting;
  unit->out[0]->valid = r->results.waiting;
  return unit_activity(unit, starts);
}

static Control rtl_control(Build *build) {
  const Layer *layer = build->layer;
  const BinaryKind kind = layer->binary.kind;
  if (!layer->constant || layer->binary.swapped ||
      tensor_elements(layer_input(layer)) != tensor_elements(layer_output(layer)) ||
      (kind != BINARY_ADD && kind != BINARY_SUBTRACT && kind != BINARY_MULTIPLY))
    fail("FINN's RTL unit adds, subtracts or multiplies a whole stream and a constant on its right; use the "
         "HLS unit");
  const int latency = kind == BINARY_MULTIPLY ? 5 : 4;
  build->exact = true;
  return (Control){.config = arena_copy(build->arena, &latency, sizeof latency),
                   .register_bytes = sizeof(Registers),
                   .holds_ready = true,
                   .reset = reset,
                   .clock = clock};
}

static void rtl_faults(const Build *build) {
  const Layer *layer = build->layer;
  require_versal_floats(build, datatype_equal(layer_input(layer)->type, float_type()) &&
                                   datatype_equal(layer->constant->type, float_type()) &&
                                   datatype_equal(layer_output(layer)->type, float_type()));
  if (hardware_of(layer)->weight_mode != WEIGHTS_DECOUPLED)
    UNIT_FAULT(build, "rtl-embedded-weights",
               "FINN's RTL unit takes its constant from a stream only; set mem_mode to internal_decoupled");
  const Loops nest = loops_of(layer, 2);
  for (int level = 1; level < nest.count; level++)
    if (nest.loops[level].broadcast)
      UNIT_FAULT(
          build, "constant-order",
          "FINN's RTL unit repeats its constant as a whole, which is wrong for the shape %s; use the HLS unit",
          shape_text(layer->constant->shape).text);
}

static void prepare(Arena *arena, Datapath *datapath) {
  const Cursor cursors[] = {word_cursor(datapath->layer, 0), word_cursor(datapath->layer, 1)};
  datapath->state = arena_copy(arena, cursors, sizeof cursors);
}

static void produce(Datapath *datapath) {
  const Layer *layer = datapath->layer;
  const Tensor *second = layer_operand(layer, 1);
  Cursor *cursors = datapath->state;
  const int lanes = datapath->results.format.lanes, second_lanes = operand_lanes(layer, 1);
  if (layer->constant)
    for (int lane = 0; lane < second_lanes; lane++)
      datapath->lanes[lane] = storage_lane(second->type, storage_of(second->type), second->values,
                                           cursors[1].offset * second_lanes + lane);
  else
    word_unpack(datapath->inputs[1].format, datapath_word(datapath, 1, cursors[1].offset), datapath->lanes);
  const int64_t *first = datapath_operands(datapath, 0, cursors[0].offset);
  const bool whole_first = datapath->inputs[0].format.lanes > 1;
  for (int lane = lanes - 1; lane >= 0; lane--) // Lane 0 goes last, since it may serve them all.
    datapath->lanes[lane] = binary_of_lanes(
        &layer->binary, (Lane){layer_input(layer)->type, first[whole_first ? lane : 0]},
        (Lane){second->type, datapath->lanes[second_lanes > 1 ? lane : 0]}, datapath->results.format.type);
  for (int side = 0; side < 2; side++) {
    if (side < layer->inputs.count && datapath->inputs[side].beats == datapath->results.beats)
      datapath_forget(datapath, side, datapath->beat + 1);
    cursor_advance(&cursors[side]);
  }
  datapath_give_lanes(datapath);
}

#define ELEMENTWISE                                                                                            \
  "Elementwise", OP_BINARY, .only_by_name = true, .takes_any_type = true, .settings = "PE mem_mode ram_style", \
                            .folds = folds, .estimate = lanes_estimate, .second_input_lanes = second_lanes_of, \
                            .prepare = prepare, .produce = produce

const UnitType elementwise_rtl_unit = {ELEMENTWISE, .styles = ONLY(STYLE_RTL),
                                       .accepts = "runtime_writeable_weights", .control = rtl_control,
                                       .faults = rtl_faults};
const UnitType elementwise_hls_unit = {ELEMENTWISE, .control = loop_control};
