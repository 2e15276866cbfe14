// top_k: the indices of the greatest channels of each pixel, as the last output. An output before it gets their
// values. With `skips_minimum`, the least value of the input's type never ranks, as in FINN's LabelSelect.
#include "net/ops/top_k.h"

#include "net/operation.h"

#include <math.h>
#include <string.h>

void rank_labels(const int64_t *values, int count, int64_t floor, int ranks, int64_t *labels) {
  int ranked = 0;
  for (int label = 0; label < count; label++) {
    if (values[label] <= floor)
      continue;
    int place = ranked;
    for (; place > 0 && values[labels[place - 1]] < values[label]; place--)
      if (place < ranks)
        labels[place] = labels[place - 1];
    if (place < ranks)
      labels[place] = label;
    ranked += ranked < ranks;
  }
  for (; ranked < ranks; ranked++)
    labels[ranked] = 0;
}

// An integer that sorts as the float does.
static int64_t sort_key(float value) {
  int32_t bits = 0;
  memcpy(&bits, &(float){fabsf(value)}, sizeof bits);
  return value < 0 ? -bits : bits;
}

static int64_t ranks_of(const Layer *layer) {
  return tensor_elements(layer_output(layer)) / layer_pixels(layer);
}

// The usual case.
static void label_bytes(const Call *call) {
  const Layer *layer = call->layer;
  const uint8_t flip = byte_flip(layer_input(layer)->type), *bytes = call->inputs[0];
  const DataType type = layer_output(layer)->type;
  const Storage storage = storage_of(type);
  const int64_t pixels = layer_pixels(layer), count = layer->channels;
  for (int64_t pixel = 0; pixel < pixels; pixel++, bytes += count) {
    const uint8_t *first = memchr(bytes, greatest_flipped(bytes, count, flip) ^ flip, (size_t)count);
    storage_set(storage, call->outputs[0], pixel, datatype_decode(type, (uint64_t)(first - bytes)));
  }
}

static void values(const Call *call) {
  const Layer *layer = call->layer;
  const DataType type = layer_input(layer)->type;
  const int64_t ranks = ranks_of(layer), channels = layer->channels;
  const int last = layer->outputs.count - 1;
  if (ranks == 1 && last == 0 && element_bytes(layer_input(layer)) == 1) {
    label_bytes(call);
    return;
  }
  int64_t *keys = call->scratch, *labels = keys + channels;
  for (int64_t pixel = 0; pixel < layer_pixels(layer); pixel++) {
    if (type.kind != TYPE_FLOAT)
      storage_load(storage_of(type), call->inputs[0], pixel * channels, channels, keys);
    for (int64_t i = 0; type.kind == TYPE_FLOAT && i < channels; i++)
      keys[i] = sort_key(((const float *)call->inputs[0])[pixel * channels + i]);
    rank_labels(keys, layer->channels, layer->skips_minimum ? datatype_min(type) : INT64_MIN, (int)ranks,
                labels);
    storage_store(layer->outputs.items[last]->type, call->outputs[last], pixel * ranks, ranks, labels);
    for (int64_t rank = 0; last > 0 && rank < ranks; rank++)
      call_store_number(call, pixel * ranks + rank,
                        storage_number(type, call->inputs[0], pixel * channels + labels[rank]));
  }
}

static bool is_consistent(const Layer *layer) {
  return layer->outputs.count <= 2 && ranks_of(layer) <= layer->channels &&
         fits_window(layer, &layer->window, layer->channels, ranks_of(layer));
}

static size_t scratch_bytes(const Layer *layer) { return 2 * (size_t)layer->channels * sizeof(int64_t); }

const Operation top_k_operation = {
    .is_consistent = is_consistent, .values = values, .scratch_bytes = scratch_bytes};
