#include "formats/arrays/array_file.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/npz.h"
#include "support/inputs.h"
#include "support/support.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static Tensor *tensor_of(const char *type, Shape shape) {
  return tensor_new(test_arena(), "x", shape, datatype_parse(type));
}

// The tensor that the files in tests/data/numpy have two frames of.
static Tensor *sample_tensor(void) { return tensor_of("UINT4", (Shape){3, {1, 3, 4}}); }

static Bytes sample_bytes(const char *name) {
  return file_read(test_arena(), project_path("tests/data/numpy/%s", name), MAX_FILE_BYTES);
}

static const char *npy_with_header(const char *header, const void *data, size_t size) {
  const size_t length = strlen(header);
  char *bytes = arena_alloc(test_arena(), 11 + length + size, 1);
  sprintf(bytes, NPY_MAGIC "\x01%c%c%c%s", 0, (int)length, 0, header);
  memcpy(bytes + 10 + length, data, size);
  return scratch_file("in.npy", bytes, 10 + length + size);
}

static const char *npy_of(const char *descr, const char *shape, const void *data, size_t size) {
  return npy_with_header(
      arena_printf(test_arena(), "{'descr': '%s', 'fortran_order': False, 'shape': %s}", descr, shape), data,
      size);
}

typedef struct {
  const char *path;
  const Tensor *tensor;
  int lanes;
  int64_t frames;
  void *values;
} Reading;

static void open_only(void *context) {
  const Reading *reading = context;
  array_file_read(test_arena(), reading->path, reading->tensor, reading->lanes);
}

static void read_all(void *context) {
  Reading *reading = context;
  FrameSource *source = array_file_read(test_arena(), reading->path, reading->tensor, reading->lanes);
  reading->frames = source->frames;
  reading->values =
      values_new(test_arena(), reading->tensor->type, source->frames * tensor_elements(reading->tensor));
  for (int64_t frame = 0; frame < source->frames; frame++)
    source->read(source, 1, (char *)reading->values + (size_t)frame * tensor_bytes(reading->tensor));
}

static Reading read_file(const char *path, const Tensor *tensor, int lanes) {
  Reading reading = {.path = path, .tensor = tensor, .lanes = lanes};
  read_all(&reading);
  return reading;
}

static void assert_refused(void (*stage)(void *), const char *path, const Tensor *tensor, int lanes,
                           const char *part) {
  Reading reading = {.path = path, .tensor = tensor, .lanes = lanes};
  assert_fails(stage, &reading, part);
  assert_fails(stage, &reading, path);
}

static const char *write_file(const char *name, const Tensor *tensor, int lanes, int64_t frames,
                              const void *values) {
  Outputs outputs = {.arena = test_arena()};
  FrameSink *sink = array_file_write(test_arena(), &outputs, scratch_path(name), tensor, lanes, frames);
  sink->write(sink, 1, values);
  sink->write(sink, frames - 1, (const char *)values + tensor_bytes(tensor));
  outputs_commit(&outputs);
  return scratch_path(name);
}

static const char *const samples[] = {
    "uint8.npy", "fortran_big_endian.npy", "float16.npy", "version2.npy", "version3.npy",
    "only.npz",  "deflated.npz",           "zip64.npz"};

static void assert_is_sample(Reading reading) {
  cr_assert_eq(reading.frames, 2);
  for (int i = 0; i < 24; i++)
    cr_assert_eq(((uint8_t *)reading.values)[i], i * 7 % 16, "%s, element %d", reading.path, i);
}

Test(array_file, reads_what_numpy_writes) {
  for (int i = 0; i < COUNT_OF(samples); i++)
    assert_is_sample(read_file(project_path("tests/data/numpy/%s", samples[i]), sample_tensor(), 0));
}

Test(array_file, writes_the_bytes_that_numpy_writes) {
  const Bytes numpy = sample_bytes("uint8.npy");
  const char *path = write_file("out.npy", sample_tensor(), 0, 2, numpy.data + numpy.size - 24);
  const Bytes ours = file_read(test_arena(), path, MAX_FILE_BYTES);
  cr_assert_eq(ours.size, numpy.size);
  cr_assert_arr_eq(ours.data, numpy.data, numpy.size);
}

Test(array_file, every_truncation_is_refused_at_open) {
  for (int i = 0; i < COUNT_OF(samples); i++) {
    const Bytes whole = sample_bytes(samples[i]);
    for (size_t size = 0; size < whole.size; size += 7)
      assert_refused(open_only, scratch_file(samples[i], whole.data, size), sample_tensor(), 0, ";");
  }
}

Test(array_file, a_damaged_archive_is_refused_or_read_rightly) {
  static const char *const archives[] = {"only.npz", "zip64.npz"};
  for (int i = 0; i < COUNT_OF(archives); i++) {
    const Bytes whole = sample_bytes(archives[i]);
    for (size_t at = 0; at < whole.size; at += 2) {
      uint8_t *bytes = arena_copy(test_arena(), whole.data, whole.size);
      bytes[at] ^= 1;
      Reading reading = {.path = scratch_file("in.npz", bytes, whole.size), .tensor = sample_tensor()};
      Error error;
      if (attempt(read_all, &reading, &error))
        assert_is_sample(reading);
    }
  }
}

Test(array_file, round_trips_every_storage_in_every_format) {
  static const char *const types[] = {"BINARY",     "BIPOLAR",     "TERNARY", "UINT4",  "INT5",
                                      "UINT8",      "INT16",       "UINT16",  "UINT32", "INT64",
                                      "FIXED<8,2>", "FIXED<40,9>", "FLOAT32"};
  static const char *const names[] = {"a.npy", "a.NPZ", "a.bin"};
  Random random = {1};
  for (int i = 0; i < COUNT_OF(types); i++) {
    const Tensor *tensor = tensor_of(types[i], (Shape){3, {1, 15001, 3}}); // Frames straddle the chunks.
    void *values = values_new(test_arena(), tensor->type, 3 * tensor_elements(tensor));
    values_randomise(&random, tensor->type, values, 3 * tensor_elements(tensor));
    for (int j = 0; j < COUNT_OF(names); j++) {
      const Reading reading = read_file(write_file(names[j], tensor, 3, 3, values), tensor, 3);
      cr_assert_eq(reading.frames, 3);
      cr_assert_eq(memcmp(reading.values, values, 3 * tensor_bytes(tensor)), 0, "%s %s", types[i], names[j]);
    }
  }
}

Test(array_file, packed_words_have_lane_0_lowest_and_zero_padding) {
  const Tensor *tensor = tensor_of("INT4", (Shape){2, {1, 3}});
  const int8_t values[] = {1, -2, 3, -8, 7, -1};
  cr_assert_str_eq(read_text(write_file("out.bin", tensor, 3, 2, values)), "\xe1\x03\x78\x0f");
  assert_refused(read_all, scratch_text("in.bin", "\xe1\x03\x78\x1f"), tensor, 3, "word 1 has bits set");
  assert_refused(open_only, scratch_text("in.bin", "abc"), tensor, 3,
                 "3 bytes, but each frame of tensor x takes 2");
  assert_refused(open_only, scratch_text("in.bin", "ab"), tensor, 0, "on no stream");
  assert_refused(read_all, scratch_text("in.bin", "\x21"), tensor_of("TERNARY", tensor->shape), 3,
                 "element [0, 2] is -2");
}

Test(array_file, fixed_point_values_are_real_numbers_in_files) {
  const Tensor *tensor = tensor_of("FIXED<4,2>", (Shape){2, {1, 2}});
  const int8_t codes[] = {-8, 7};
  const float reals[] = {-2, 1.75F}, between[] = {0, 0.125F};
  cr_assert_arr_eq(npy_read(test_arena(), write_file("a.npy", tensor, 0, 1, codes), float_type())->values,
                   reals, 8);
  cr_assert_arr_eq(read_file(npy_of("|i1", "(2,)", (int8_t[]){-2, 1}, 2), tensor, 0).values,
                   ((int8_t[]){-8, 4}), 2);
  assert_refused(read_all, npy_of("<f4", "(1, 2)", between, 8), tensor, 0,
                 "[0, 1] is 0.125, but FIXED<4,2> holds only the multiples of 0.25 from -2 to 1.75");
}

Test(array_file, a_refused_value_is_named_with_its_position_and_the_range) {
  enum { SIZE = 3 * 100000 };
  uint8_t *bytes = NEW_ARRAY(test_arena(), uint8_t, SIZE);
  bytes[SIZE - 2] = 16;
  const char *path = npy_of("|u1", "(3, 1000, 100)", bytes, SIZE);
  assert_refused(read_all, path, tensor_of("UINT4", (Shape){3, {1, 1000, 100}}), 0,
                 "element [2, 999, 98] is 16, but UINT4 holds only the integers from 0 to 15");
  assert_refused(read_all, path, tensor_of("BIPOLAR", (Shape){3, {1, 1000, 100}}), 0, "only -1 and 1");
}

static FrameSource *read_unchecked(const char *path, const Tensor *tensor, int lanes) {
  return array_frames_unchecked(test_arena(), array_file_open(test_arena(), path, tensor, lanes), tensor);
}

Test(array_file, unchecked_values_are_exact_whatever_the_datatype) {
  const Tensor *tensor = tensor_of("UINT4", (Shape){2, {1, 2}});
  uint64_t integers[2];
  const uint64_t swapped[] = {__builtin_bswap64(3), __builtin_bswap64(UINT64_MAX - 1)};
  FrameSource *source = read_unchecked(npy_of(">u8", "(1, 2)", swapped, 16), tensor, 0);
  source->read(source, 1, integers);
  cr_assert(integers[0] == 3 && element_value(element_type_parse("<u8"), integers, 1) == UINT64_MAX - 1);
  float floats[2];
  source = read_unchecked(npy_of("<f4", "(2,)", (float[]){-0.5F, NAN}, 8), tensor, 0);
  source->read(source, 1, floats);
  cr_assert(floats[0] == -0.5 && isnan(floats[1]));
}

Test(array_file, axes_of_size_1_do_not_matter_but_their_order_does) {
  const Tensor *tensor = tensor_of("UINT4", (Shape){4, {1, 4, 1, 3}});
  const uint8_t zeros[24] = {0};
  static const char *const one_frame[] = {"(1, 4, 1, 3)", "(4, 1, 3)", "(4, 3)", "(1,1,4,3,1,)", "(4L, 3L)"};
  for (int i = 0; i < COUNT_OF(one_frame); i++)
    cr_assert_eq(read_file(npy_of("|b1", one_frame[i], zeros, 12), tensor, 0).frames, 1);
  cr_assert_eq(read_file(npy_of("|u1", "(2, 1, 4, 3)", zeros, 24), tensor, 0).frames, 2);
  assert_refused(open_only, npy_of("|u1", "(2, 3, 4, 1)", zeros, 24), tensor, 0, "NCHW");
  assert_refused(open_only, npy_of("|u1", "(1, 2, 4, 3)", zeros, 24), tensor, 0, "reshape");
  assert_refused(open_only, npy_of("|u1", "(2, 12)", zeros, 24), tensor, 0,
                 "is [2, 12], but N frames of tensor x have the shape [N, 4, 1, 3]");
  assert_refused(open_only, npy_of("|u1", "(0, 4, 3)", zeros, 0), tensor, 0, "no values");
}

Test(array_file, headers_are_parsed_as_python_would) {
  const Tensor *tensor = tensor_of("UINT8", (Shape){1, {1}});
  const char *path = npy_with_header("{ \"shape\" : ( ) ,\"fortran_order\":True, \"descr\":\">i2\"}", "\0A", 2);
  cr_assert_eq(*(uint8_t *)read_file(path, tensor, 0).values, 'A');
  static const char *const cases[][3] = {
      {"<c8", "(1,)", "dtype is '<c8'"},        {"|O", "(1,)", "dtype is '|O'"},
      {"|u1", "(-1,)", "no valid 'shape'"},     {"|u1", "(1", "no valid 'shape'"},
      {"|u1", "(1,1,1,1,1,1,1,1,1)", "8 axes"}, {"<f8", "(4294967296, 4294967296)", "cut short"}};
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_refused(open_only, npy_of(cases[i][0], cases[i][1], "12345678", 8), tensor, 0, cases[i][2]);
  assert_refused(open_only, npy_with_header("{'descr': [('a', '<f4')]}", "", 0), tensor, 0, "structured");
}

Test(array_file, a_file_of_another_kind_is_told_apart) {
  const Bytes npy = sample_bytes("uint8.npy"), npz = sample_bytes("only.npz");
  const Tensor *tensor = sample_tensor();
  assert_refused(open_only, scratch_file("a.npz", npy.data, npy.size), tensor, 4, "rename it to .npy");
  assert_refused(open_only, scratch_file("a.bin", npy.data, npy.size), tensor, 4, "rename it to .npy");
  assert_refused(open_only, scratch_file("a.npy", npz.data, npz.size), tensor, 4, "rename it to .npz");
  assert_refused(open_only, scratch_text("a.npy", "1, 2, 3, 4, 5\n"), tensor, 4, "not a .npy file");
  assert_refused(open_only, scratch_text("a.npz", "1, 2, 3, 4, 5\n"), tensor, 4, "not a .npz file");
  assert_refused(open_only, scratch_text("a.csv", "1"), tensor, 4, "ends in .npy, .npz or .bin");
  assert_refused(open_only, scratch_path("missing.npy"), tensor, 4, "cannot open");
  assert_refused(open_only, project_path("tests/data/numpy/deflated.npz"),
                 tensor_new(test_arena(), "z", tensor->shape, tensor->type), 0, "(labels, x, y) is called z");
}

static void add_again(void *writer) { npz_add(writer, "empty", (Shape){1, {0}}, int_type(64), NULL); }

Test(npz, keeps_several_arrays_under_their_names) {
  const char *path = scratch_path("beats.npz");
  const int64_t cycles[] = {3, INT64_MAX};
  Outputs outputs = {.arena = test_arena()};
  NpzWriter *writer = npz_create(&outputs, path);
  add_again(writer);
  npz_add(writer, "/größe:0", (Shape){1, {2}}, int_type(64), cycles);
  npz_add(writer, "two\nlines", (Shape){1, {1}}, int_type(64), cycles + 1);
  assert_fails(add_again, writer, "two arrays would be called empty");
  outputs_commit(&outputs);
  cr_assert_arr_eq(array_load(test_arena(), npz_open(test_arena(), path, "/größe:0"), int_type(64))->values,
                   cycles, 16);
  cr_assert_eq(npz_open(test_arena(), path, "two?lines").layout.shape.dims[0], 1);
  cr_assert_eq(npz_open(test_arena(), path, "empty").layout.shape.dims[0], 0);
}

Test(npz, an_abandoned_archive_leaves_no_file) {
  Outputs outputs = {.arena = arena_child(test_arena())};
  add_again(npz_create(&outputs, scratch_path("a.npz")));
  arena_release(outputs.arena);
  cr_assert_eq(rmdir(scratch_path("")), 0);
}

Test(npy, whole_arrays_keep_their_shape) {
  Outputs outputs = {.arena = test_arena()};
  npy_write(&outputs, scratch_path("image.npy"), (Shape){1, {5}}, uint_type(8), "bytes");
  outputs_commit(&outputs);
  const Tensor *image = npy_read(test_arena(), scratch_path("image.npy"), uint_type(8));
  cr_assert(shape_equal(image->shape, (Shape){1, {5}}));
  cr_assert_arr_eq(image->values, "bytes", 5);
}

static void read_one_frame(void *source) {
  uint8_t values[12];
  ((FrameSource *)source)->read(source, 1, values);
}

Test(array, memory_is_read_like_a_file) {
  const ArrayLayout layout = {element_type_parse("<f4"), {2, {2, 3}}, true};
  const Array array = array_in_memory(test_arena(), "input", layout, (float[]){0, 3, 1, 4, 2, 5});
  FrameSource *source = array_frames(test_arena(), array, tensor_of("UINT4", (Shape){2, {1, 3}}));
  uint8_t values[6];
  source->read(source, 2, values);
  cr_assert_arr_eq(values, ((uint8_t[]){0, 1, 2, 3, 4, 5}), 6);
  assert_fails(read_one_frame, source, "input: it has only 2 frames");
}
