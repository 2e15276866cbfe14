// Goes through a TFLite graph's operators, and hands each to its reader. What cannot be read is noted, so that
// one refusal names it all.
#include "formats/model_readers.h"

#include "formats/tflite/tflite_operator.h"
#include "passes/constants.h"

#include <inttypes.h>

// The schema's field numbers.
enum { MODEL_VERSION, MODEL_CODES, MODEL_GRAPHS, MODEL_BUFFERS = 4 };
enum { CODE_OLD, CODE_CUSTOM_NAME, CODE_NEW = 3 };
enum { GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_OPERATORS };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_OPTIONS_TYPE, OPERATOR_OPTIONS };

enum { SCHEMA_VERSION = 3, IDENTIFIER_POSITION = 4, MAX_CUSTOM_NAME_BYTES = 100 };
static const char identifier[4] = {'T', 'F', 'L', '3'};

static const char *operator_name(Arena *arena, FlatVector codes, FlatTable table) {
  const FlatTable entry = flat_table_at(codes, flat_integer(table, OPERATOR_CODE, 4, 0));
  // Old files fill only the first field, and new codes do not fit it.
  const int64_t code = max64(flat_integer(entry, CODE_OLD, 1, 0), flat_integer(entry, CODE_NEW, 4, 0));
  const char *name = tflite_operator_name(code);
  if (!name)
    return arena_printf(arena, "builtin code %" PRId64, code);
  return text_equal(name, "CUSTOM")
             ? arena_printf(arena, "CUSTOM %s",
                            flat_text(arena, entry, CODE_CUSTOM_NAME, MAX_CUSTOM_NAME_BYTES))
             : name;
}

static const TfliteReader *find_reader(const char *name) {
  const TfliteReader *const tables[] = {tflite_product_readers, tflite_arithmetic_readers,
                                        tflite_movement_readers};
  for (int i = 0; i < COUNT_OF(tables); i++)
    for (const TfliteReader *reader = tables[i]; reader->name; reader++)
      if (text_equal(reader->name, name))
        return reader;
  return NULL;
}

typedef struct {
  Arena *arena;
  Network *network;
  TfliteTensors tensors;
  FlatVector operators;
  Outline outline; // With a node for each operator.
  int index;       // Of the operator that is being read.
} Graph;

static FlatVector indices_of(FlatTable table, int field) { return flat_vector(table, field, sizeof(int32_t)); }

static Texts names_of(const Graph *graph, FlatVector indices) {
  enum { MOST_NAMES = 4096 };
  if (indices.count > MOST_NAMES)
    fail("an operator or the model has %d inputs or outputs; the limit is %d", indices.count, MOST_NAMES);
  Texts names = {0};
  for (int i = 0; i < indices.count; i++)
    if (flat_integer_at(indices, i) != -1)
      APPEND(graph->arena, names, tflite_tensor_name(&graph->tensors, flat_integer_at(indices, i)));
  return names;
}

static bool has_state(const Graph *graph, const char *name, FlatVector inputs) {
  bool found = strstr(name, "_VARIABLE") || text_equal(name, "VAR_HANDLE") || text_equal(name, "CALL_ONCE");
  for (int i = 0; i < inputs.count; i++)
    found |=
        flat_integer_at(inputs, i) != -1 && tflite_tensor_is_state(&graph->tensors, flat_integer_at(inputs, i));
  return found;
}

static void read_outline(Graph *graph, FlatTable table, FlatVector codes) {
  Outline *outline = &graph->outline;
  if (graph->operators.count == 0 || graph->operators.count > MAX_LAYERS)
    fail("the model has %d operators; it needs 1 to %d", graph->operators.count, MAX_LAYERS);
  outline->inputs = names_of(graph, indices_of(table, GRAPH_INPUTS));
  for (int i = 0; i < graph->operators.count; i++) {
    const FlatTable entry = flat_table_at(graph->operators, i);
    OutlineNode node = {.op = operator_name(graph->arena, codes, entry)};
    node.outputs = names_of(graph, indices_of(entry, OPERATOR_OUTPUTS));
    node.inputs = names_of(graph, indices_of(entry, OPERATOR_INPUTS));
    node.is_custom = text_starts_with(node.op, "CUSTOM");
    node.only_converts =
        strstr(node.op, "QUANTIZE") || text_equal(node.op, "RESHAPE") || text_equal(node.op, "CAST");
    if (has_state(graph, node.op, indices_of(entry, OPERATOR_INPUTS)))
      node.flaw = "it keeps state from one frame to the next, and models with state are not simulated";
    else if (!find_reader(node.op))
      node.flaw = "";
    APPEND(graph->arena, outline->nodes, node);
  }
  outline->outputs = names_of(graph, indices_of(table, GRAPH_OUTPUTS));
}

// Floats are the host's, so that they keep binary32's values whatever the board has.
static void read_operator(void *context) {
  const Graph *graph = context;
  const FlatTable table = flat_table_at(graph->operators, graph->index);
  const char *name = graph->outline.nodes.items[graph->index].op;
  const Layers *layers = &graph->network->layers;
  TfliteOperator op = {
      .builder = {graph->arena, graph->network, arena_printf(graph->arena, "%s_%d", name, graph->index), name},
      .reader = find_reader(name),
      .tensors = &graph->tensors,
      .inputs = indices_of(table, OPERATOR_INPUTS),
      .outputs = indices_of(table, OPERATOR_OUTPUTS),
      .options = flat_table(table, OPERATOR_OPTIONS),
      .first_layer = layers->count};
  if (op.outputs.count == 0)
    fail("it has no output; convert the model again");
  op.output = tflite_tensor(op.tensors, flat_integer_at(op.outputs, 0))->tensor;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an operator without a reader never gets here.
  if (op.reader->options_type && op.options.position &&
      flat_integer(table, OPERATOR_OPTIONS_TYPE, 1, 0) != op.reader->options_type)
    fail("it has the options of another operator; convert the model again");
  Tensor *result = op.reader->read(&op);
  if (result && op.outputs.count != 1)
    fail("it has %d outputs instead of one; convert the model again", op.outputs.count);
  if (result)
    tflite_give(&op, 0, result);
  fold_constants(op.builder, op.first_layer);
  name_apart(op.builder, op.first_layer);
  for (int i = op.first_layer; i < layers->count; i++)
    layers->items[i]->on_host |= layer_is_float(layers->items[i]) && !layer_is_alias(layers->items[i]);
}

// After an operator that cannot run, the rest are read only for their own flaws, and the network is of no use.
static void read_operators(Graph *graph) {
  bool flawed = false;
  for (graph->index = 0; graph->index < graph->operators.count; graph->index++) {
    OutlineNode *node = &graph->outline.nodes.items[graph->index];
    if (!node->needed)
      continue;
    const size_t outer = subject_begin("operator %d (%s)", graph->index, node->op);
    Error error;
    if (!node->flaw && !attempt_legal(read_operator, graph, &error)) {
      if (error.kind == ERROR_UNSUPPORTED)
        node->flaw = arena_printf(graph->arena, "%s", error_reason(&error));
      else if (!flawed)
        fail_again(&error);
    }
    flawed |= node->flaw != NULL;
    const FlatVector outputs = indices_of(flat_table_at(graph->operators, graph->index), OPERATOR_OUTPUTS);
    for (int i = 0; flawed && i < outputs.count; i++)
      if (flat_integer_at(outputs, i) != -1)
        graph->tensors.read[flat_integer_at(outputs, i)].is_made = true;
    subject_end(outer);
  }
  outline_require_supported(graph->arena, &graph->outline);
}

// A converter stores 1 for an open axis. A greater size is the model's own choice, unless the user gives one.
static void settle_axes(Arena *arena, TfliteTensor *input, const InputShapes *shapes) {
  Shape declared = input->tensor->shape;
  for (int axis = 0; axis < declared.rank; axis++)
    if (input->open_axes >> axis & 1 && (declared.dims[axis] == 1 || shapes->named.count))
      declared.dims[axis] = 0;
  Shape shape = settled_shape(arena, input->name, declared, shapes);
  shape.dims[0] = max64(1, shape.dims[0]);
  tensor_require_storable(tensor_new(arena, input->name, shape, input->tensor->type));
  input->tensor->shape = shape;
}

static void read_inputs(const Graph *graph, FlatVector indices, const InputShapes *shapes) {
  for (int i = 0; i < indices.count; i++) {
    TfliteTensor *input = tflite_tensor(&graph->tensors, flat_integer_at(indices, i));
    tflite_mark_as_made(input);
    if (input->open_axes)
      settle_axes(graph->arena, input, shapes);
    APPEND(graph->arena, graph->network->inputs, input->tensor);
  }
}

static void read_outputs(const Graph *graph) {
  Tensors *outputs = &graph->network->outputs;
  for (int i = 0; i < graph->outline.outputs.count; i++) {
    const char *name = graph->outline.outputs.items[i];
    const TfliteTensor *output =
        &graph->tensors.read[json_integer_value(json_object_get(graph->tensors.names, name))];
    if (!output->is_made || output->tensor->values)
      fail("no operator makes the output %s from the model's inputs; convert the model again", name);
    if (tensors_find(outputs, output->tensor) < 0)
      APPEND(graph->arena, *outputs, output->tensor);
  }
  if (outputs->count == 0 || graph->network->layers.count == 0)
    fail("the model computes no output; convert it again");
}

Network *tflite_model_read(Arena *arena, Bytes file, const ModelOptions *options, Warnings *warnings) {
  if (file.size < IDENTIFIER_POSITION + sizeof identifier ||
      memcmp(file.data + IDENTIFIER_POSITION, identifier, sizeof identifier) != 0)
    fail("this is no TFLite model: it lacks the mark TFL3; give the file that the converter wrote");
  const FlatTable model = flat_root(file);
  const int64_t version = flat_integer(model, MODEL_VERSION, 4, 0);
  if (version != SCHEMA_VERSION)
    fail("the file has schema version %" PRId64 ", not %d; convert the model again", version, SCHEMA_VERSION);
  // Further graphs are other entry points, or belong to operators that are refused.
  const FlatTable table = flat_table_at(flat_tables(model, MODEL_GRAPHS), 0);
  Graph graph = {.arena = arena,
                 .network = NEW(arena, Network),
                 .tensors = tflite_tensors_open(arena, flat_tables(table, GRAPH_TENSORS),
                                                flat_tables(model, MODEL_BUFFERS)),
                 .operators = flat_tables(table, GRAPH_OPERATORS)};
  read_outline(&graph, table, flat_tables(model, MODEL_CODES));
  outline_cut(arena, &graph.outline, options->cuts, warnings);
  read_inputs(&graph, indices_of(table, GRAPH_INPUTS), &options->shapes);
  read_operators(&graph);
  read_outputs(&graph);
  return graph.network;
}
