// The units that join or part the channels of streams. Up to FINN 0.10 a concat takes a whole pixel in each
// step. In the development branch it, and a split, pass SIMD channels of one stream after another.
#include "units/fabric.h"
#include "units/unit_type.h"

static bool suits_pixels(const Layer *layer) {
  return layer->channels == shape_channels(layer_output(layer)->shape) ||
         attribute_find(&layer->attributes, "unit");
}

static Folds pixel_folds(const Layer *layer) { return (Folds){0, layer->channels, layer_pixels(layer)}; }

static void produce_pixel(Datapath *datapath) {
  int64_t *lanes = datapath->lanes;
  for (int port = 0; port < datapath->layer->inputs.count; port++) {
    word_unpack(datapath->inputs[port].format, datapath_word(datapath, port, datapath->beat), lanes);
    lanes += datapath->inputs[port].format.lanes;
  }
  datapath_give_and_forget(datapath);
}

const UnitType concat_unit = {"StreamingConcat",         OP_CONCAT,
                              .suits = suits_pixels,     .folds = pixel_folds,
                              .estimate = bill_hls_loop, .control = called_loop_control,
                              .produce = produce_pixel};

// The side that has several streams.
static const Tensors *parts_of(const Layer *layer) {
  return layer->kind == OP_SPLIT ? &layer->outputs : &layer->inputs;
}

static int part_words(const Layer *layer, int port) {
  return folds_of(tensor_elements(parts_of(layer)->items[port]) / layer_pixels(layer), "channels of a stream",
                  hardware_of(layer)->simd, "SIMD");
}

static Folds folds(const Layer *layer) {
  int64_t words = 0;
  for (int port = 0; port < parts_of(layer)->count; port++)
    words += part_words(layer, port);
  return (Folds){hardware_of(layer)->simd, hardware_of(layer)->simd, layer_pixels(layer) * words};
}

static Control control(Build *build) {
  const Layer *layer = build->layer;
  Schedule *schedule = schedule_new(build->arena);
  for (int port = 0; port < parts_of(layer)->count; port++)
    schedule_run(schedule, part_words(layer, port),
                 layer->kind == OP_SPLIT ? READ | WRITE_ONLY(port) : READ_ONLY(port) | WRITE);
  return hls_control(build, schedule, SHELL_SEAMLESS, 1);
}

// Whose turn it is.
typedef struct {
  int port, word;
  int words[MAX_PORTS]; // Of a pixel.
} Turn;

static void prepare(Arena *arena, Datapath *datapath) {
  Turn *turn = datapath->state = NEW(arena, Turn);
  for (int port = 0; port < parts_of(datapath->layer)->count; port++)
    turn->words[port] = part_words(datapath->layer, port);
}

static int take_turn(const Datapath *datapath) {
  Turn *turn = datapath->state;
  const int port = turn->port;
  if (++turn->word == turn->words[port]) {
    turn->word = 0;
    turn->port = (port + 1) % parts_of(datapath->layer)->count;
  }
  return port;
}

// The oldest word of an input, which is then forgotten.
static const uint8_t *take_word(Datapath *datapath, int port) {
  WordQueue *queue = &datapath->inputs[port];
  if (!word_queue_holds(queue, queue->oldest, datapath->cycle))
    datapath_lacks_word(datapath, port, queue->oldest);
  return word_queue_at(queue, queue->oldest++);
}

static void produce_joined(Datapath *datapath) {
  const int port = take_turn(datapath);
  word_unpack(datapath->inputs[port].format, take_word(datapath, port), datapath->lanes);
  datapath_give_lanes(datapath);
}

static void step_parted(Datapath *datapath) {
  WordQueue *part = &datapath->parts[take_turn(datapath)];
  word_copy(word_queue_push(part, datapath->cycle), take_word(datapath, 0), part->bytes);
}

#define BY_TURNS                                                                                               \
  .only_by_name = true, .takes_any_type = true, .settings = "SIMD", .folds = folds, .estimate = bill_hls_loop, \
  .control = control, .prepare = prepare

const UnitType folded_concat_unit = {"StreamingConcat", OP_CONCAT, BY_TURNS, .suits = is_in_dev_form,
                                     .produce = produce_joined};
const UnitType split_unit = {"StreamingSplit", OP_SPLIT, BY_TURNS, .step = step_parted};
