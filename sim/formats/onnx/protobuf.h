// Decodes protocol buffers within limits, which protobuf-c lacks, and without copying large fields.
#pragma once

#include "base/files.h"

#include <protobuf-c/protobuf-c.h>

typedef struct {
  Arena *arena;
  const char *stack_top;
  char *free;
  size_t free_bytes, budget;
} Decoder;

// For a file of this size. Its messages live in the arena.
Decoder decoder_new(Arena *arena, size_t file_bytes);

typedef LIST_OF(Bytes) Pieces;

// Decodes a message without its field `number`, whose values are added to `set_aside` as they lie in the bytes.
// NULL if the bytes are no such message. Fails if they are nested too deeply or unfold into too much.
void *decode_without(Decoder *decoder, const ProtobufCMessageDescriptor *descriptor, Bytes bytes,
                     unsigned number, Pieces *set_aside);
