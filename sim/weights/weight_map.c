#include "weights/weight_map.h"

#include "base/files.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

void weight_map_pack(const WeightMap *map, const Tensor *weights, uint8_t *block) {
  const Storage storage = storage_of(weights->type);
  const int64_t count = span_length(map->filters), stride = map->stride;
  const void *values = weights->values;
  memset(map->lanes, 0, (size_t)map->format.lanes * sizeof(int64_t));
  for (int i = 0; i < map->rows.count; i++) {
    const PlacedRow placed = map->rows.items[i];
    const int64_t first = placed.row * weights->shape.dims[1] + map->filters.first;
    int64_t *lanes = map->lanes + placed.lane;
    for (int64_t n = 0; n < count; n++)
      lanes[n * stride] = storage_get(storage, values, first + n);
  }
  word_pack(map->format, map->lanes, block);
}

void weight_map_unpack(const WeightMap *map, const uint8_t *block, Tensor *weights) {
  const Storage storage = storage_of(weights->type);
  word_unpack(map->format, block, map->lanes);
  for (int i = 0; i < map->rows.count; i++) {
    const PlacedRow placed = map->rows.items[i];
    const int64_t first = placed.row * weights->shape.dims[1] + map->filters.first;
    for (int n = 0; n < span_length(map->filters); n++) {
      const int64_t value = map->lanes[placed.lane + n * map->stride];
      if (!datatype_holds(weights->type, value))
        fail("filter %d has the weight %" PRId64 ", which is no %s; check the model's weight type",
             map->filters.first + n, value, datatype_name(weights->type).text);
      storage_set(storage, weights->values, first + n, value);
    }
  }
}

int weights_signed_bits(const Tensor *weights) {
  const Range range = tensor_range(weights);
  return datatype_covering(min64(range.low, -1), range.high).bits;
}

bool weights_fit(const Tensor *weights, int bits) {
  return weights->type.bits < bits || (weights->type.kind == TYPE_INT && weights->type.bits == bits) ||
         weights_signed_bits(weights) <= bits;
}

void image_require_size(int64_t bytes) {
  if (bytes > (int64_t)MAX_FILE_BYTES)
    fail("with its padding the image would pass 2 GiB; choose smaller blocks, or pack one --node at a time");
}
