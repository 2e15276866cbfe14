// copy: each output has the input's values in the same order, under any shape.
//
// A reshape is a copy, and so are the FIFOs, width converters, duplicators and DMAs of a dataflow graph. A copy
// with one output may change the type, if each value fits.
#include "net/operation.h"

#include <string.h>

static bool is_consistent(const Layer *layer) {
  return keeps_size(layer) && (layer->outputs.count == 1 || layer_is_alias(layer));
}

static void bytes_to_floats(const uint8_t *bytes, int flip, int64_t count, float *restrict floats) {
  for (int64_t i = 0; i < count; i++)
    floats[i] = (float)((bytes[i] ^ flip) - flip);
}

static bool holds_all(DataType wide, DataType type) {
  return wide.kind == TYPE_INT && type.kind != TYPE_FLOAT && wide.fraction_bits == type.fraction_bits &&
         wide.bits > type.bits;
}

static void widen(const Call *call) {
  enum { CHUNK = 256 };
  int64_t chunk[CHUNK];
  const Tensor *input = layer_input(call->layer);
  for (int64_t first = 0, count = tensor_elements(input); first < count; first += CHUNK) {
    storage_load(storage_of(input->type), call->inputs[0], first, min64(CHUNK, count - first), chunk);
    storage_store(layer_output(call->layer)->type, call->outputs[0], first, min64(CHUNK, count - first), chunk);
  }
}

static void values(const Call *call) {
  const Layer *layer = call->layer;
  const Tensor *input = layer_input(layer);
  if (layer_is_alias(layer))
    for (int port = 0; port < layer->outputs.count; port++)
      memcpy(call->outputs[port], call->inputs[0], tensor_bytes(input));
  else if (element_bytes(input) == 1 && !input->type.fraction_bits &&
           datatype_equal(layer_output(layer)->type, float_type()))
    bytes_to_floats(call->inputs[0], byte_flip(input->type), tensor_elements(input), call->outputs[0]);
  else if (holds_all(layer_output(layer)->type, input->type))
    widen(call);
  else
    for (int64_t i = 0, count = tensor_elements(input); i < count; i++)
      call_store_number(call, i, storage_number(input->type, call->inputs[0], i));
}

const Operation copy_operation = {.is_consistent = is_consistent, .values = values};
