#include "formats/onnx/protobuf.h"

#include "base/numbers.h"

#include <string.h>

// The allocator sets the limits: on the stack that nested messages use, and on the memory that tiny ones unfold
// into.
enum { STACK_BUDGET = 128 << 10, CHUNK = 64 << 10, OVERHEAD_BUDGET = 256 << 20 };

Decoder decoder_new(Arena *arena, size_t file_bytes) {
  return (Decoder){.arena = arena, .budget = 8 * file_bytes + OVERHEAD_BUDGET};
}

// It may fail through protobuf-c, which holds nothing but what it gets here.
static void *decoder_alloc(void *context, size_t size) {
  Decoder *decoder = context;
  size = (size_t)round_up((int64_t)size + 1, 8);
  if (size > decoder->budget || decoder->stack_top - (char *)__builtin_frame_address(0) > STACK_BUDGET)
    fail("it is nested too deeply or has too many parts to be a real model");
  if (size > decoder->free_bytes) {
    decoder->free_bytes = size > CHUNK ? size : CHUNK;
    decoder->free = arena_alloc(decoder->arena, 1, decoder->free_bytes);
  }
  decoder->budget -= size;
  decoder->free_bytes -= size;
  decoder->free += size;
  return decoder->free - size;
}

static void decoder_free(void *context, void *block) { (void)context, (void)block; }

static bool take_varint(Bytes *rest, uint64_t *value) {
  *value = 0;
  for (int shift = 0; rest->size && shift < 64; shift += 7) {
    const uint8_t byte = *rest->data++;
    rest->size--;
    *value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return true;
  }
  return false;
}

// Moves past one field. `value` gets its bytes if it has a length.
static bool take_field(Bytes *rest, uint64_t *tag, Bytes *value) {
  uint64_t size = 0;
  if (!take_varint(rest, tag))
    return false;
  switch (*tag % 8) {
  case PROTOBUF_C_WIRE_TYPE_VARINT: return take_varint(rest, &size);
  case PROTOBUF_C_WIRE_TYPE_64BIT: size = 8; break;
  case PROTOBUF_C_WIRE_TYPE_32BIT: size = 4; break;
  default:
    if (*tag % 8 != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED || !take_varint(rest, &size))
      return false;
  }
  if (size > rest->size)
    return false;
  *value = (Bytes){rest->data, size};
  *rest = (Bytes){rest->data + size, rest->size - size};
  return true;
}

// Copies the other fields to `kept`, if that is not NULL. Returns their size, or SIZE_MAX if the bytes are
// malformed.
static size_t sift(Decoder *decoder, Bytes rest, unsigned number, uint8_t *kept, Pieces *set_aside) {
  size_t size = 0;
  while (rest.size) {
    const uint8_t *start = rest.data;
    uint64_t tag = 0;
    Bytes value = {0};
    if (!take_field(&rest, &tag, &value))
      return SIZE_MAX;
    const bool is_set_aside = tag == 8 * number + PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    if (kept && is_set_aside) {
      decoder_alloc(decoder, 2 * sizeof value); // The list counts against the budget.
      APPEND(decoder->arena, *set_aside, value);
    } else if (kept) {
      memcpy(kept + size, start, (size_t)(rest.data - start));
    }
    size += is_set_aside ? 0 : (size_t)(rest.data - start);
  }
  return size;
}

void *decode_without(Decoder *decoder, const ProtobufCMessageDescriptor *descriptor, Bytes bytes,
                     unsigned number, Pieces *set_aside) {
  decoder->stack_top = __builtin_frame_address(0);
  const size_t size = sift(decoder, bytes, number, NULL, NULL);
  if (size == SIZE_MAX)
    return NULL;
  uint8_t *kept = decoder_alloc(decoder, size);
  sift(decoder, bytes, number, kept, set_aside);
  return protobuf_c_message_unpack(descriptor, &(ProtobufCAllocator){decoder_alloc, decoder_free, decoder},
                                   size, kept);
}
