#include "formats/lists/list_reader.h"

void list_give(ListReader *reader, Shape shape, DataType type) {
  APPEND(reader->arena, reader->layer->outputs, tensor_new(reader->arena, reader->layer->name, shape, type));
}

Extent list_extent(ListReader *reader, const char *key, const char *fallback) {
  const Setting setting = field_setting(&reader->fields, key, fallback);
  return setting_extent(&setting, 1);
}

Window list_window(ListReader *reader, bool side_by_side) {
  if (list_input_shape(reader).rank != 4)
    fail("it needs an input of [height, width, channels]");
  Window window = window_pointwise(shape_extent(list_input_shape(reader)));
  window.kernel = list_extent(reader, "kernel", NULL);
  window.stride =
      side_by_side && !field(&reader->fields, "stride") ? window.kernel : list_extent(reader, "stride", "1");
  const Setting pad = field_setting(&reader->fields, "pad", "0");
  const Padding padding = setting_padding(&pad);
  window.pad = padding.before;
  window.pad_after = padding.after;
  return window;
}

Bounds list_bounds(ListReader *reader, DataType type) {
  const bool relu = field_integer(&reader->fields, "relu", 0, 1, "0");
  return (Bounds){.low = relu ? 0 : (int32_t)datatype_min(type),
                  .high = (int32_t)min64(datatype_max(type), INT32_MAX)};
}
