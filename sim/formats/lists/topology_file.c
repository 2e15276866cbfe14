// SCALE-Sim's topology files: a CSV row for each convolution or matrix product. docs/models.md has the columns.
#include "formats/model_readers.h"

#include "formats/csv.h"
#include "formats/json.h"
#include "net/operation.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_TOPOLOGY_BYTES = 1 << 22 };
// In all layers together: a short file can ask for any amount.
#define MAX_VALUES ((int64_t)1 << 31) // Of weights that are drawn.
#define MAX_PRODUCTS ((int64_t)1 << 46)

enum { NAME, HEIGHT, WIDTH, KERNEL_HEIGHT, KERNEL_WIDTH, CHANNELS, FILTERS, STRIDE, CONV_COLUMNS };
enum { GEMM_M = 1, GEMM_N, GEMM_K, GEMM_COLUMNS };

// One optional column may follow these.
typedef struct {
  int columns;
  const char *titles[CONV_COLUMNS];
} Form;

static const Form conv_form = {CONV_COLUMNS,
                               {"Layer name", "IFMAP Height", "IFMAP Width", "Filter Height", "Filter Width",
                                "Channels", "Num Filter", "Strides"}};
static const Form gemm_form = {GEMM_COLUMNS, {"Layer", "M", "N", "K"}};

typedef struct {
  Arena *arena;
  Network *network;
  const Form *form;
  const CsvRow *header; // NULL if there is none.
  json_t *names;        // The set of those that tensors have.
  Warnings *warnings;
  bool draws, sparse; // Weights get values; a sparse layer has been seen.
  int64_t values, products;
} Reader;

// Cells.

// 0 unless the text is a whole number. A spreadsheet's 3.0 and 3,00 are 3, but 3.000 might be thousands.
static int64_t number_in(const char *text) {
  char *end = NULL;
  const int64_t value = strtoll(text, &end, 10);
  const bool is_whole =
      !*end || (strchr(".,", *end) && (text_equal(end + 1, "0") || text_equal(end + 1, "00")));
  return is_whole ? value : 0;
}

static int size_in(const char *text, const char *title) {
  const int64_t value = number_in(text);
  if (value < 1 || value > MAX_TENSOR_ELEMENTS)
    fail("%s is '%.40s'; give a whole number from 1 to %" PRId64 ", in plain digits", title, text,
         MAX_TENSOR_ELEMENTS);
  return (int)value;
}

static int size_at(const Reader *reader, const CsvRow *row, int column) {
  return size_in(row->cells.items[column], reader->form->titles[column]);
}

// The array multiplies zeros like any other weight, so a sparse layer takes the time of a dense one.
static void read_sparsity(Reader *reader, const char *ratio) {
  char *colon = NULL;
  const int64_t kept = strtoll(ratio, &colon, 10);
  if (kept < 1 || *colon != ':' || number_in(colon + 1) < kept)
    fail("the sparsity is '%.40s'; give a ratio such as 2:4, or remove the column", ratio);
  if (number_in(colon + 1) > kept && !reader->sparse)
    warn(reader->warnings,
         "the sparsity %.40s, and any below it, is timed as dense, since the array skips no zeros", ratio);
  reader->sparse |= number_in(colon + 1) > kept;
}

// The optional column is a sparsity ratio or a convolution's stride across. Returns that stride, or 0.
static int read_last_column(Reader *reader, const CsvRow *row) {
  const int column = reader->form->columns;
  if (row->cells.count == column)
    return 0;
  const char *cell = row->cells.items[column];
  const char *title =
      reader->header && reader->header->cells.count > column ? reader->header->cells.items[column] : "";
  if (strchr(cell, ':') || strcasestr(title, "spars")) {
    read_sparsity(reader, cell);
    return 0;
  }
  if (reader->form == &gemm_form || (*title && !strcasestr(title, "stride")))
    fail("column %d is neither a convolution's stride nor a sparsity ratio; remove it", column + 1);
  return size_in(cell, "the stride across");
}

// Layers.

// SCALE-Sim rounds the number of windows up, so the last may hang over the end of the image by this much.
static int overhang(int input, int kernel, int stride) {
  if (kernel > input)
    fail("the filter spans %d pixels, but the IFMAP has only %d; count the padding in the IFMAP's size", kernel,
         input);
  return (int)round_up(input - kernel, stride) - (input - kernel);
}

static void read_convolution(Reader *reader, const CsvRow *row, Layer *layer) {
  int sizes[CONV_COLUMNS] = {0};
  for (int column = HEIGHT; column < CONV_COLUMNS; column++)
    sizes[column] = size_at(reader, row, column);
  const int across = read_last_column(reader, row);
  Window window = window_pointwise((Extent){sizes[HEIGHT], sizes[WIDTH]});
  window.kernel = (Extent){sizes[KERNEL_HEIGHT], sizes[KERNEL_WIDTH]};
  window.stride = (Extent){sizes[STRIDE], across ? across : sizes[STRIDE]};
  window_fit_output(&window, (Extent){overhang(window.input.h, window.kernel.h, window.stride.h),
                                      overhang(window.input.w, window.kernel.w, window.stride.w)});
  const bool depthwise = strstr(row->cells.items[NAME], "DP");
  const int groups = depthwise ? sizes[CHANNELS] : 1;
  const int64_t filters = (int64_t)sizes[FILTERS] * groups;
  if (filters > MAX_TENSOR_ELEMENTS)
    fail("it has %" PRId64 " filters in all; the limit is %" PRId64, filters, MAX_TENSOR_ELEMENTS);

  layer->op = depthwise ? "depthwise" : "conv";
  layer->product =
      (Product){.window = window, .channels = sizes[CHANNELS], .filters = (int)filters, .groups = groups};
}

// [M, K] times [K, N].
static void read_gemm(Reader *reader, const CsvRow *row, Layer *layer) {
  layer->product =
      (Product){.window = window_pointwise((Extent){size_at(reader, row, GEMM_M), 1}), .groups = 1};
  layer->product.filters = size_at(reader, row, GEMM_N);
  layer->product.channels = size_at(reader, row, GEMM_K);
  read_last_column(reader, row);
}

static const char *unique_name(const Reader *reader, const char *name, int line) {
  while (json_object_get(reader->names, name))
    name = arena_printf(reader->arena, "%s_%d", name, line);
  json_object_set_new_nocheck(reader->names, name, json_true());
  return name;
}

static Tensor *to_be_drawn(Reader *reader, Tensor *tensor) {
  if (!reader->draws)
    return tensor;
  tensor_require_storable(tensor);
  reader->values += tensor_elements(tensor);
  if (reader->values > MAX_VALUES)
    fail("the layers up to here have more than %" PRId64 " weights, which is the limit; split the file",
         MAX_VALUES);
  return tensor;
}

static Tensor *new_image(Reader *reader, const char *name, Extent image, int channels) {
  const Shape shape =
      reader->form == &gemm_form ? (Shape){3, {1, image.h, channels}} : image_shape(image, channels);
  return tensor_new(reader->arena, name, shape, int_type(8));
}

static void add_tensors(Reader *reader, Layer *layer, int line) {
  Arena *arena = reader->arena;
  Product *product = &layer->product;
  const char *input_name = unique_name(reader, arena_printf(arena, "%s_input", layer->name), line);
  APPEND(arena, layer->inputs, new_image(reader, input_name, product->window.input, product->channels));
  APPEND(arena, layer->outputs, new_image(reader, layer->name, product->window.output, product->filters));
  APPEND(arena, reader->network->inputs, layer_input(layer));
  APPEND(arena, reader->network->outputs, layer_output(layer));
  const Shape weights = {2, {product_depth(product), product->filters}};
  product->weights = to_be_drawn(reader, tensor_new(arena, "weights", weights, int_type(8)));
}

// SCALE-Sim drops what follows a row's last comma, and some files keep remarks there.
static CsvRow without_remark(const Form *form, CsvRow row) {
  row.cells.count -=
      row.cells.count > form->columns && !isdigit((unsigned char)*row.cells.items[row.cells.count - 1]);
  return row;
}

static void read_layer(Reader *reader, const CsvRow *row) {
  const Form *form = reader->form;
  if (row->cells.count < form->columns)
    fail("the row ends before the column %s; give %d cells, parted by commas", form->titles[row->cells.count],
         form->columns);
  if (row->cells.count > form->columns + 1)
    fail("the row has %d cells; remove those after the %d of a layer", row->cells.count, form->columns);
  const char *given = row->cells.items[NAME];
  if (strcasecmp(given, "total") == 0)
    fail("this looks like a row of totals; remove it, or give the layer another name");
  const char *name = unique_name(reader, *given ? text_printable(reader->arena, given) : "layer", row->line);
  Layer *layer = layer_new(reader->arena, OP_CONV, name, "gemm");
  (form == &gemm_form ? read_gemm : read_convolution)(reader, row, layer);
  add_tensors(reader, layer, row->line);
  network_add(reader->arena, reader->network, layer);
  reader->products += min64(MAX_PRODUCTS + 1, layer_work(layer));
  if (reader->products > MAX_PRODUCTS)
    fail("the layers up to here have more than %" PRId64 " products, which is the limit; split the file",
         MAX_PRODUCTS);
}

// A sum of random products grows with the root of their number. The shift leaves its deviation near 43, a third
// of the way to INT8's ends.
static void finish_product(const Reader *reader, Random *random, Product *product) {
  if (reader->draws) {
    Tensor *weights = tensor_new_constant(reader->arena, "weights", product->weights->shape, int_type(8));
    values_randomise(random, weights->type, weights->values, tensor_elements(weights));
    weights->drawn = true;
    product->weights = weights;
  }
  product_requantise_int8(product, 0,
                          (Requantiser){.shift = 7 + ceil_log2(product_depth(product)) / 2,
                                        .bounds = {.low = INT8_MIN, .high = INT8_MAX}});
}

// The file.

static bool has_sizes(const CsvRow *row) {
  for (int column = 1; column < row->cells.count; column++)
    if (isdigit((unsigned char)row->cells.items[column][0]))
      return true;
  return false;
}

// Sizes are read by their place, as SCALE-Sim reads them, so a header may word its titles freely. But one that
// shows another order would be misread.
static void require_order(const Form *form, const CsvRow *header) {
  for (int due = 0; due < form->columns && due < header->cells.count; due++)
    for (int column = 0; column < header->cells.count; column++)
      if (strcasecmp(header->cells.items[column], form->titles[due]) == 0 &&
          strcasecmp(header->cells.items[due], form->titles[due]) != 0)
        fail("line %d: %s is column %d; make it column %d", header->line, form->titles[due], column + 1,
             due + 1);
}

// Finds the header and the form. Returns the first row below the header, and above it lie only titles.
static int read_header(Reader *reader, CsvRows rows) {
  int first = 0;
  for (; first < rows.count; first++) {
    const CsvRow *row = &rows.items[first];
    if (row->cells.count >= GEMM_COLUMNS && has_sizes(row))
      break;
    if (row->cells.count >= GEMM_COLUMNS)
      reader->header = row;
  }
  if (first == rows.count)
    fail("no row describes a layer; give a name and seven sizes, or a name, M, N and K, parted by commas");
  const CsvRow *telling = reader->header ? reader->header : &rows.items[first];
  const bool is_gemm =
      telling->cells.count <= GEMM_COLUMNS + 1 || strcasecmp(telling->cells.items[GEMM_M], "M") == 0;
  reader->form = is_gemm ? &gemm_form : &conv_form;
  if (!reader->header)
    return 0;
  require_order(reader->form, reader->header);
  return (int)(reader->header - rows.items) + 1;
}

Network *topology_file_read(Arena *arena, const char *path, const ModelOptions *options, Warnings *warnings) {
  const CsvRows rows = csv_rows(arena, text_file_read(arena, path, MAX_TOPOLOGY_BYTES));
  Reader reader = {.arena = arena,
                   .network = NEW(arena, Network),
                   .names = json_owned(arena, json_object()),
                   .warnings = warnings,
                   .draws = !options->only_times};
  int titles = 0;
  for (int i = read_header(&reader, rows); i < rows.count; i++) {
    const CsvRow cut = without_remark(reader.form, rows.items[i]), *row = &cut;
    const size_t outer = subject_begin("line %d", row->line);
    if (row->cells.count > 1)
      read_layer(&reader, row);
    else if (titles++ == 0)
      warn(warnings, "'%.40s' has no sizes; such rows are taken for titles, and skipped",
           row->cells.items[NAME]);
    subject_end(outer);
  }
  Random random = {~options->seed};
  for (int i = 0; i < reader.network->layers.count; i++)
    finish_product(&reader, &random, &reader.network->layers.items[i]->product);
  return reader.network;
}
