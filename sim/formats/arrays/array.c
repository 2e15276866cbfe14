#include "formats/arrays/array.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

int64_t array_bytes(ArrayLayout layout) {
  return saturating_product(shape_elements(layout.shape), layout.element.bytes);
}

// An array in memory, which it gives out in C order.
typedef struct {
  ByteSource source;
  const char *data;
  size_t element_bytes;
  Cursor next; // Its offset is in bytes.
} MemorySource;

static void read_in_order(ByteSource *source, void *bytes, size_t size) {
  MemorySource *memory = (MemorySource *)source;
  memcpy(bytes, memory->data, size);
  memory->data += size;
}

static void read_transposed(ByteSource *source, void *bytes, size_t size) {
  MemorySource *memory = (MemorySource *)source;
  for (size_t done = 0; done < size; done += memory->element_bytes, cursor_advance(&memory->next))
    memcpy((char *)bytes + done, memory->data + memory->next.offset, memory->element_bytes);
}

Array array_in_memory(Arena *arena, const char *name, ArrayLayout layout, const void *data) {
  MemorySource *memory = NEW(arena, MemorySource);
  *memory = (MemorySource){{array_bytes(layout), layout.fortran_order ? read_transposed : read_in_order},
                           data,
                           (size_t)layout.element.bytes,
                           {.shape = layout.shape}};
  int64_t stride = layout.element.bytes;
  for (int axis = 0; axis < layout.shape.rank; axis++) {
    memory->next.strides[axis] = stride;
    stride = saturating_product(stride, layout.shape.dims[axis]);
  }
  layout.fortran_order = false;
  return (Array){arena_printf(arena, "%s", name), layout, &memory->source};
}

// In Fortran order each frame is spread over the whole file, so there is nothing to stream.
static Array in_c_order(Arena *arena, Array array) {
  if (!array.layout.fortran_order)
    return array;
  const size_t size = (size_t)array_bytes(array.layout);
  if (size > MAX_FILE_BYTES)
    fail("an array in Fortran order may have %zu bytes at most; save numpy.ascontiguousarray() of it",
         MAX_FILE_BYTES);
  void *data = arena_alloc(arena, size, 1);
  array.bytes->read(array.bytes, data, size);
  return array_in_memory(arena, array.name, array.layout, data);
}

// The axes from `first` on, without those of size 1.
static Shape squeezed(Shape shape, int first) {
  return shape_without(shape, shape_unit_axes(shape) | ((1U << first) - 1));
}

static int axes_of_size(Shape shape, int64_t size) {
  int count = 0;
  for (int axis = 0; axis < shape.rank; axis++)
    count += shape.dims[axis] == size;
  return count;
}

static bool is_permutation(Shape a, Shape b) {
  for (int axis = 0; axis < a.rank; axis++)
    if (axes_of_size(a, a.dims[axis]) != axes_of_size(b, a.dims[axis]))
      return false;
  return a.rank == b.rank;
}

static int64_t count_frames(Shape shape, const Tensor *tensor) {
  const Shape frame = squeezed(tensor->shape, 0), whole = squeezed(shape, 0), each = squeezed(shape, 1);
  if (shape_elements(shape) == 0)
    fail("its shape %s holds no values; give at least one frame", shape_text(shape).text);
  if (shape_equal(whole, frame))
    return 1;
  if (shape_equal(each, frame))
    return shape.dims[0];
  const ShapeText wanted = shape_text(tensor_frames_shape(tensor, 1));
  fail("its shape is %s, but N frames of tensor %s have the shape [N%s; %s", shape_text(shape).text,
       tensor->name, wanted.text + strlen("[1"),
       is_permutation(whole, frame) || is_permutation(each, frame)
           ? "transpose it (is it NCHW where the model has NHWC, or the reverse?)"
           : "reshape it, or check that it belongs to this model");
}

typedef struct {
  FrameSource source;
  Array array;
  DataType type;
  int64_t frame_elements;
  int64_t next; // The index in the array of the next element.
  void *chunk;
} Reader;

__attribute__((noreturn)) static void refuse(const Reader *reader, const void *elements, int64_t index) {
  const ArrayLayout layout = reader->array.layout;
  const DataType type = reader->type;
  int digits = 20;
  if (layout.element.kind == ELEMENT_FLOAT)
    digits = layout.element.bytes == 8 ? 17 : 9;
  const WideValue step = ldexpl(1, -type.fraction_bits);
  char legal[128] = "-1 and 1";
  if (type.fraction_bits)
    snprintf(legal, sizeof legal, "the multiples of %.20Lg from %.20Lg to %.20Lg", step,
             datatype_min(type) * step, datatype_max(type) * step);
  else if (type.kind != TYPE_BIPOLAR)
    snprintf(legal, sizeof legal, "the integers from %" PRId64 " to %" PRId64, datatype_min(type),
             datatype_max(type));
  fail("element %s is %.*Lg, but %s holds only %s; quantise the values to that type",
       shape_text(shape_position(layout.shape, reader->next + index)).text, digits,
       element_value(layout.element, elements, index), datatype_name(type).text, legal);
}

// The index of the element after these frames.
static int64_t end_of(const Reader *reader, int64_t frames) {
  if (frames > reader->source.frames - reader->next / reader->frame_elements)
    fail("it has only %" PRId64 " frames; ask for no more than that", reader->source.frames);
  return reader->next + frames * reader->frame_elements;
}

static void read_little_endian(const Array *array, void *elements, int64_t count) {
  const ElementType element = array->layout.element;
  array->bytes->read(array->bytes, elements, (size_t)(count * element.bytes));
  if (element.big_endian)
    elements_swap(element, elements, count);
}

static void read_frames(FrameSource *source, int64_t frames, void *values) {
  Reader *reader = (Reader *)source;
  const ElementType element = reader->array.layout.element;
  const size_t outer = subject_begin("%s", reader->array.name);
  const int64_t value_bytes = element_type_stored(reader->type).bytes;
  for (const int64_t end = end_of(reader, frames); reader->next < end;) {
    const int64_t count = min64(end - reader->next, CHUNK_BYTES / element.bytes);
    void *elements = element_type_is_stored(element, reader->type) ? values : reader->chunk;
    read_little_endian(&reader->array, elements, count);
    const int64_t converted = elements_convert(element, elements, count, reader->type, values);
    if (converted < count)
      refuse(reader, elements, converted);
    values = (char *)values + count * value_bytes;
    reader->next += count;
  }
  subject_end(outer);
}

static void read_frames_unchecked(FrameSource *source, int64_t frames, void *elements) {
  Reader *reader = (Reader *)source;
  const size_t outer = subject_begin("%s", reader->array.name);
  const int64_t end = end_of(reader, frames);
  read_little_endian(&reader->array, elements, end - reader->next);
  reader->next = end;
  subject_end(outer);
}

FrameSource *array_frames(Arena *arena, Array array, const Tensor *tensor) {
  const size_t outer = subject_begin("%s", array.name);
  Reader *reader = NEW(arena, Reader);
  reader->source = (FrameSource){count_frames(array.layout.shape, tensor), read_frames};
  reader->array = in_c_order(arena, array);
  reader->type = tensor->type;
  reader->frame_elements = tensor_elements(tensor);
  reader->chunk = arena_alloc(arena, CHUNK_BYTES, 1);
  subject_end(outer);
  return &reader->source;
}

FrameSource *array_frames_unchecked(Arena *arena, Array array, const Tensor *tensor) {
  FrameSource *source = array_frames(arena, array, tensor);
  source->read = read_frames_unchecked;
  return source;
}

Tensor *array_load(Arena *arena, Array array, DataType type) {
  Tensor *tensor = tensor_new_constant(arena, array.name, array.layout.shape, type);
  FrameSource *source = array_frames(arena, array, tensor);
  source->read(source, 1, tensor->values);
  return tensor;
}
