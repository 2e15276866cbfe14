// An array of numbers from any container, on its way to the values of a tensor. Shapes are matched and values
// checked here, once, for .npy, .npz, .bin and arrays in memory alike.
#pragma once

#include "base/frames.h"
#include "base/tensor.h"
#include "formats/arrays/byte_stream.h"
#include "formats/arrays/elements.h"

typedef struct {
  ElementType element;
  Shape shape;
  bool fortran_order; // The first axis varies fastest.
} ArrayLayout;

// Saturates instead of overflowing.
int64_t array_bytes(ArrayLayout layout);

typedef struct {
  const char *name; // For messages: the file, and the member of an archive.
  ArrayLayout layout;
  ByteSource *bytes; // At the first element.
} Array;

// `data` is not copied, and need not be aligned.
Array array_in_memory(Arena *arena, const char *name, ArrayLayout layout, const void *data);

// Frames in storage_of(tensor->type). Axis 0 counts them, and a single frame may go without it; other axes of
// size 1 do not matter. Reading fails at a value that the datatype cannot hold.
FrameSource *array_frames(Arena *arena, Array array, const Tensor *tensor);

// The same frames as little-endian elements of the array's own type, whatever the datatype allows.
FrameSource *array_frames_unchecked(Arena *arena, Array array, const Tensor *tensor);

// The whole array as a constant of `type`, in its own shape.
Tensor *array_load(Arena *arena, Array array, DataType type);
