// Transposes. An InnerShuffle swaps the last two axes, and an OuterShuffle any others. A Shuffle is what FINN
// has yet to cut into those two.
#include "units/fabric.h"
#include "units/page_buffer.h"
#include "units/reorder_buffer.h"
#include "units/unit_type.h"

enum { MOST_ELEMENTS = 1 << 27, DEEPEST_FAST_BUFFER = 262144 };

// FINN raises an InnerShuffle's SIMD until it divides the rows.
static int lanes_of(const Layer *layer) {
  int lanes = hardware_of(layer)->simd;
  while (hardware_of(layer)->style == STYLE_RTL && lanes > 0 && lanes < layer->channels &&
         layer->channels % lanes)
    lanes++;
  return lanes;
}

static Folds folds(const Layer *layer) {
  if (tensor_elements(layer_input(layer)) > MOST_ELEMENTS)
    fail("it has more than %d elements in a frame, which is the limit for a shuffle", MOST_ELEMENTS);
  const int lanes = lanes_of(layer);
  folds_of(layer->channels, "elements that its last axes have in common", lanes, "SIMD");
  return (Folds){lanes, lanes, .expected_cycles = 0};
}

static bool keeps_last_axis(const Transposition *transposition) {
  const int last = transposition->order.rank - 1;
  return transposition->order.dims[last] == last;
}

// As in FINN's estimate, sizes that the lanes do not divide are rounded down.
static ReorderBuffer outer_buffer(const Transposition *transposition, int lanes) {
  const Shape result = transposition_shape(transposition);
  ReorderBuffer buffer = {.depth = result.rank, .words = 1};
  for (int axis = 0; axis < result.rank; axis++) {
    const int64_t stride = shape_elements_from(transposition->from, (int)transposition->order.dims[axis] + 1);
    const int32_t count = (int32_t)(result.dims[axis] / (axis == result.rank - 1 ? lanes : 1));
    buffer.loops[axis] = (ReadLoop){count, count, (int32_t)(stride == 1 ? 1 : stride / lanes)};
    buffer.words *= count;
  }
  reorder_buffer_fit(&buffer);
  buffer.interval = buffer.capacity > DEEPEST_FAST_BUFFER ? 3 : 1; // URAM, from Vivado 2024.2 on.
  return buffer;
}

static int64_t part_cycles(const Transposition *part, int lanes) {
  if (!keeps_last_axis(part))
    return 2 * (shape_elements(part->from) / lanes) +
           shape_elements_from(part->from, part->from.rank - 2) / lanes;
  const ReorderBuffer buffer = outer_buffer(part, lanes);
  return reorder_buffer_cycles(&buffer) * buffer.interval;
}

static int64_t part_formula(Arena *arena, const Layer *layer) {
  (void)arena;
  return part_cycles(&layer->transposition, lanes_of(layer));
}

// An order of axes, in three bits each.
typedef uint32_t Order;

typedef struct {
  Order order;
  int parent, first, second; // The step before, and the two axes that were swapped.
} Step;

static Order swapped(Order order, int first, int second) {
  const Order difference = (order >> 3 * first ^ order >> 3 * second) & 7;
  return order ^ difference << 3 * first ^ difference << 3 * second;
}

static Order packed(Shape order) {
  Order bits = 0;
  for (int axis = 0; axis < order.rank; axis++)
    bits |= (Order)order.dims[axis] << 3 * axis;
  return bits;
}

// FINN takes the first of the shortest sequences of swaps, trying the inner one before the others. Returns the
// steps of a search by breadth, and the last of that sequence.
static const Step *search_swaps(Arena *arena, Shape goal, int *last) {
  const int rank = goal.rank;
  bool *seen = NEW_ARRAY(arena, bool, (size_t)1 << 3 * rank);
  LIST_OF(Step) steps = {0};
  APPEND(arena, steps, (Step){packed(order_unchanged(rank)), .parent = -1});
  for (*last = 0; steps.items[*last].order != packed(goal); ++*last)
    for (int move = -1; move < (rank - 1) * (rank - 1); move++) {
      const int first = move < 0 ? rank - 2 : move / (rank - 1),
                second = move < 0 ? rank - 1 : move % (rank - 1);
      const Step step = {swapped(steps.items[*last].order, first, second), *last, first, second};
      if (first < second && !seen[step.order]) {
        seen[step.order] = true;
        APPEND(arena, steps, step);
      }
    }
  return steps.items;
}

// That of its slowest part.
static int64_t shuffle_formula(Arena *arena, const Layer *layer) {
  const Transposition *whole = &layer->transposition;
  Arena *scratch = arena_child(arena);
  int at = 0;
  int64_t cycles = 0;
  for (const Step *steps = search_swaps(scratch, whole->order, &at); at > 0; at = steps[at].parent) {
    Transposition part = {whole->from, order_unchanged(whole->from.rank)};
    for (int axis = 0; axis < whole->from.rank; axis++)
      part.from.dims[axis] = whole->from.dims[steps[steps[at].parent].order >> 3 * axis & 7];
    part.order.dims[steps[at].first] = steps[at].second;
    part.order.dims[steps[at].second] = steps[at].first;
    cycles = max64(cycles, part_cycles(&part, lanes_of(layer)));
  }
  arena_release(scratch);
  return cycles;
}

static bool fills_for_good(const ReorderBuffer *buffer) {
  return reorder_buffer_cycles(buffer) == 10 * (int64_t)buffer->words;
}

// One whose buffer is too small is a fault, and is timed with room for a frame.
static Control outer_control(Build *build) {
  ReorderBuffer buffer = outer_buffer(&build->layer->transposition, lanes_of(build->layer));
  if (buffer.capacity < buffer.words && fills_for_good(&buffer))
    buffer.capacity = buffer.words;
  return reorder_buffer_control(build->arena, buffer);
}

static void outer_faults(const Build *build) {
  const ReorderBuffer buffer = outer_buffer(&build->layer->transposition, lanes_of(build->layer));
  if (fills_for_good(&buffer))
    UNIT_FAULT(build, "shuffle-buffer",
               "by FINN's own model of it, its buffer of %d words fills for good; transpose in the model by "
               "swaps of two axes",
               buffer.capacity);
}

static Control inner_control(Build *build) {
  const Shape from = build->layer->transposition.from;
  const int32_t rows = (int32_t)from.dims[from.rank - 2], columns = (int32_t)from.dims[from.rank - 1];
  build->exact = true;
  return page_buffer_control(build->arena,
                             (PageBuffer){rows, columns, lanes_of(build->layer),
                                          (int32_t)(shape_elements(from) / rows / columns),
                                          .frames = (int32_t)min64(build->target->frames, INT32_MAX)});
}

// Where the last axis moves, it is timed as one InnerShuffle whose page has all the axes that do.
static Control shuffle_control(Build *build) {
  const Transposition *transposition = &build->layer->transposition;
  if (keeps_last_axis(transposition))
    return outer_control(build);
  int first = 0;
  while (transposition->order.dims[first] == first)
    first++;
  const int lanes = lanes_of(build->layer);
  const int64_t page = shape_elements_from(transposition->from, first);
  return page_buffer_control(build->arena,
                             (PageBuffer){(int32_t)(page % lanes ? shape_elements(transposition->from) : page),
                                          1, lanes, 1, 1, .ideal = true});
}

// The two pages, or the ring buffer.
static void estimate(Bill *bill, const Layer *layer) {
  const Transposition *transposition = &layer->transposition;
  const int lanes = lanes_of(layer);
  const int64_t words =
      keeps_last_axis(transposition)
          ? outer_buffer(transposition, lanes).capacity
          : 2 * ceil_div(shape_elements_from(transposition->from, transposition->from.rank - 2), lanes);
  bill_hls_loop(bill, layer);
  bill_rams(bill, 1, (Memory){(int64_t)lanes * layer_input(layer)->type.bits, words}, RAM_AUTO);
}

static void prepare(Arena *arena, Datapath *datapath) {
  const Cursor cursor = transposition_cursor(&datapath->layer->transposition);
  datapath->state = arena_copy(arena, &cursor, sizeof cursor);
}

// After its last frame an InnerShuffle may give a page that never came. Zeros stand for what its memory holds.
static void produce(Datapath *datapath) {
  const WordQueue *input = &datapath->inputs[0];
  const int64_t lanes = input->format.lanes, bits = input->format.type.bits;
  const bool runs_on = hardware_of(datapath->layer)->style == STYLE_RTL;
  Cursor *cursor = datapath->state;
  BitWriter result = datapath_result(datapath);
  for (int64_t lane = 0; lane < lanes; lane++, cursor_advance(cursor)) {
    const int64_t beat = cursor->offset / lanes;
    if (runs_on && !word_queue_holds(input, datapath->frame * input->beats + beat, datapath->cycle))
      bits_put(&result, 0, (uint64_t)bits);
    else
      bits_copy(&result, datapath_word(datapath, 0, beat), (uint64_t)(cursor->offset % lanes * bits),
                (uint64_t)bits);
  }
  datapath_give(datapath, result);
}

static bool suits_outer(const Layer *layer) { return keeps_last_axis(&layer->transposition); }

#define SHUFFLE                                                                                                \
  OP_TRANSPOSE, .only_by_name = true, .takes_any_type = true, .settings = "SIMD", .folds = folds,              \
                .estimate = estimate, .prepare = prepare, .produce = produce

const UnitType inner_shuffle_unit = {"InnerShuffle", SHUFFLE, .formula = part_formula,
                                     .control = inner_control};
const UnitType outer_shuffle_unit = {"OuterShuffle",           SHUFFLE,
                                     .suits = suits_outer,     .formula = part_formula,
                                     .control = outer_control, .faults = outer_faults};
const UnitType shuffle_unit = {"Shuffle", SHUFFLE, .formula = shuffle_formula, .control = shuffle_control};
