// The unit that gives the indices of a vector's greatest values, one after another.
#include "net/ops/top_k.h"
#include "units/fabric.h"
#include "units/unit_type.h"

static bool suits(const Layer *layer) { return layer->skips_minimum && layer->outputs.count == 1; }

static Folds folds(const Layer *layer) {
  return (Folds){hardware_of(layer)->pe, 1, folds_of(layer->channels, "labels", hardware_of(layer)->pe, "PE")};
}

static int ranks_of(const Layer *layer) {
  return (int)(tensor_elements(layer_output(layer)) / layer_pixels(layer));
}

static Control control(Build *build) {
  const Layer *layer = build->layer;
  const Schedule *schedule =
      reducing_schedule(build->arena, layer_pixels(layer), folds(layer).expected_cycles, ranks_of(layer));
  return hls_control(build, schedule, SHELL_SEQUENCE, 2);
}

// The state is one vector's scores, then its best labels.
static void prepare(Arena *arena, Datapath *datapath) {
  datapath->state = NEW_ARRAY(arena, int64_t, datapath->layer->channels + ranks_of(datapath->layer));
}

static void produce(Datapath *datapath) {
  const Layer *layer = datapath->layer;
  const WordFormat format = datapath->inputs[0].format;
  const int64_t ranks = ranks_of(layer), words = layer->channels / format.lanes;
  int64_t *scores = datapath->state, *labels = scores + layer->channels;
  if (datapath->beat % ranks == 0) {
    for (int64_t word = 0; word < words; word++)
      word_unpack(format, datapath_word(datapath, 0, datapath->beat / ranks * words + word),
                  scores + word * format.lanes);
    rank_labels(scores, layer->channels, datatype_min(format.type), (int)ranks, labels);
  }
  datapath->lanes[0] = labels[datapath->beat % ranks];
  datapath_give_lanes(datapath);
}

const UnitType label_select_unit = {
    "LabelSelect",      OP_TOP_K,           .suits = suits,     .settings = "PE",           .folds = folds,
    .control = control, .prepare = prepare, .produce = produce, .estimate = lanes_estimate, .calibrated = true};
