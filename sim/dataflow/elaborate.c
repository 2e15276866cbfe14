#include "dataflow/elaborate.h"

#include "dataflow/pass.h"
#include "dataflow/stream_faults.h"
#include "units/unit_type.h"

static void check_layer(const Layer *layer) {
  const size_t outer = subject_begin("node %s", layer->name);
  const bool moves = layer->kind == OP_COPY || layer->kind == OP_REMAP || layer->kind == OP_IM2COL,
             computes = layer_multiplies(layer) || layer->kind == OP_THRESHOLD || layer->kind == OP_BINARY;
  for (int side = 0; side < 2 && !moves && !unit_type(layer)->takes_any_type; side++) {
    const DataType type = (side ? layer_output(layer) : layer_input(layer))->type;
    if ((type.kind == TYPE_FLOAT || (computes && type.fraction_bits)) && (side || !is_in_dev_form(layer)))
      fail("this unit works on integers, not on %s", datatype_name(type).text);
  }
  unit_type(layer)->folds(layer);
  subject_end(outer);
}

// The host works before the design and after it, never in between.
static void check_layers(Arena *arena, const Network *network) {
  const Uses uses = network_uses(arena, network);
  const Layer **host_after_units =
      NEW_ARRAY(arena, const Layer *, uses.count); // For each tensor that one feeds.
  bool any_unit = false;
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i], *culprit = NULL;
    for (int port = 0; port < layer->inputs.count; port++) {
      const Use *use = use_of(&uses, layer->inputs.items[port]);
      culprit = made_by_unit(use) && layer->on_host ? layer : culprit ? culprit : host_after_units[use->index];
    }
    for (int port = 0; port < layer->outputs.count; port++)
      host_after_units[use_of(&uses, layer->outputs.items[port])->index] = culprit;
    if (layer->on_host)
      continue;
    if (culprit)
      fail("node %s: the host operator %s stands between two hardware layers; give each partition that FINN "
           "makes of them by itself, or remove the operator before step_convert_to_hw",
           culprit->name, culprit->op);
    check_layer(layer);
    any_unit = true;
  }
  if (!any_unit)
    fail("it has no hardware layer; in FINN, run step_convert_to_hw, or run this model with --arch tiled");
}

static void duplicate_if_shared(const Pass *pass, Tensor *tensor) {
  const Use *use = use_of(&pass->uses, tensor);
  int readers = 0;
  for (int i = 0; i < use->consumers.count; i++)
    readers += !use->consumers.items[i]->on_host;
  if (readers < 2)
    return;
  if (readers > MAX_PORTS)
    fail("tensor %s has %d readers, and the limit is %d", tensor->name, readers, MAX_PORTS);
  Tensor *copy = tensor;
  Layer *duplicate = pass_insert(
      pass, &duplicator_unit,
      pass->network->generation == FINN_0_9 ? "DuplicateStreams_Batch" : "DuplicateStreams_hls", NULL, &copy);
  layer_see_vectors(duplicate, shape_channels(tensor->shape));
  const Layer *first = unit_reading(&pass->uses, tensor);
  hardware_of(duplicate)->pe = (int)gcd64(
      duplicate->channels, made_by_unit(use) ? unit_output_lanes(use->producer)
                                             : unit_input_lanes(first, tensors_find(&first->inputs, tensor)));

  for (int i = 0; i < use->consumers.count; i++) {
    Layer *reader = use->consumers.items[i];
    if (reader->on_host)
      continue;
    reader->inputs.items[tensors_find(&reader->inputs, tensor)] =
        copy ? copy : pass_add_output(pass, duplicate);
    copy = NULL;
  }
}

static void insert_duplicators(Pass pass) {
  for (int i = 0; i < pass.network->inputs.count; i++)
    duplicate_if_shared(&pass, pass.network->inputs.items[i]);
  for (int i = 0; i < pass.old.count; i++) {
    Layer *layer = pass.old.items[i];
    network_add(pass.arena, pass.network, layer);
    for (int port = 0; port < layer->outputs.count; port++)
      duplicate_if_shared(&pass, layer->outputs.items[port]);
  }
  pass_end(&pass);
  for (int i = 0; i < pass.network->layers.count; i++)
    if (is_duplicator(pass.network->layers.items[i]))
      check_layer(pass.network->layers.items[i]);
}

static bool keeps_word_size(const Layer *layer) { return is_fifo(layer) || is_dma(layer); }

// The word size that the next unit with a size of its own expects, or `otherwise` if there is none.
static int wanted_lanes(const Uses *uses, const Tensor *tensor, int otherwise) {
  const Layer *reader = unit_reading(uses, tensor);
  while (reader && keeps_word_size(reader))
    reader = unit_reading(uses, tensor = layer_output(reader));
  return reader ? unit_input_lanes(reader, tensors_find(&reader->inputs, tensor)) : otherwise;
}

static void insert_converter(const Pass *pass, Tensor **stream, int from, int to) {
  const char *op = converter_is_rtl(pass->network, from, to) ? "StreamingDataWidthConverter_rtl"
                                                             : "StreamingDataWidthConverter_hls";
  Layer *converter = pass_insert(
      pass, &converter_unit, pass->network->generation == FINN_0_9 ? "StreamingDataWidthConverter_Batch" : op,
      NULL, stream);
  hardware_of(converter)->fitted = true;
  hardware_of(converter)->input_lanes = from;
  hardware_of(converter)->output_lanes = to;
}

// FIFOs and converters that the graph already has take their sizes from their neighbours, which a folding may
// have changed.
static void match_word_sizes(Pass pass) {
  for (int i = 0; i < pass.old.count; i++) {
    Layer *layer = pass.old.items[i];
    Hardware *hardware = hardware_of(layer);
    for (int port = 0; !layer->on_host && port < layer->inputs.count; port++) {
      const Use *use = use_of(&pass.uses, layer->inputs.items[port]);
      const int given = made_by_unit(use) ? unit_output_lanes(use->producer) : 0;
      if (keeps_word_size(layer)) {
        hardware->input_lanes =
            given ? given : wanted_lanes(&pass.uses, layer_output(layer), hardware->input_lanes);
        hardware->output_lanes = hardware->input_lanes;
      } else if (is_converter(layer)) {
        converter_resize(pass.network, hardware, given ? given : hardware->input_lanes,
                         wanted_lanes(&pass.uses, layer_output(layer), hardware->output_lanes));
      } else if (given && given != unit_input_lanes(layer, port)) {
        insert_converter(&pass, &layer->inputs.items[port], given, unit_input_lanes(layer, port));
      }
    }
    network_add(pass.arena, pass.network, layer);
  }
  pass_end(&pass);
}

// The folding decides the order of depthwise windows, and with the part how some units round. So both are part
// of what those layers compute.
static void set_arithmetic(Arena *arena, const Network *network, const char *fpga_part) {
  for (int i = 0; i < network->layers.count; i++) {
    Layer *layer = network->layers.items[i];
    if (!layer->on_host && unit_type(layer)->set_arithmetic)
      unit_type(layer)->set_arithmetic(arena, layer, fpga_part ? fpga_part : "");
    if (layer_window(layer)->group && !layer->on_host)
      layer_window(layer)->group = layer->kind == OP_IM2COL ? hardware_of(layer)->simd : hardware_of(layer)->pe;
  }
}

Network *elaborate(Arena *arena, const Network *network, Elaboration how, Warnings *warnings) {
  Network *result = dataflow_lower(arena, network);
  if (result->extra_steps && warnings)
    warn(warnings, "FINN's standard steps do not build this design; add %s", result->extra_steps);
  fold_and_lower(pass_begin(arena, result, how.folding));
  check_layers(arena, result);
  set_arithmetic(arena, result, how.fpga_part);
  insert_duplicators(pass_begin(arena, result, how.folding));
  Network *units = how.units_only ? network_copy(arena, result) : NULL; // The rest still checks the folding.
  match_word_sizes(pass_begin(arena, result, how.folding));
  if (how.folding && folding_replaces_fifos(arena, how.folding, result))
    result = network_without_fifos(arena, result);
  const bool sizes_fifos = how.folding && folding_sizes_fifos(how.folding);
  if (sizes_fifos)
    insert_asked_fifos(pass_begin(arena, result, how.folding));
  if (how.folding) {
    folding_check_names(how.folding, result, warnings);
    check_settings(arena, how.folding, result, warnings);
    if (!how.units_only)
      input_fifo_faults(arena, result, warnings);
  }
  remove_empty_fifos(pass_begin(arena, result, NULL), 0);
  if (how.fifos_open && result->is_derived)
    result->is_unsized = !sizes_fifos && !layers_have_fifos(&result->layers);
  if (how.unbounded_fifos || result->is_unsized)
    unbound_fifos(pass_begin(arena, result, NULL));
  network_verify(arena, result);
  return units ? units : result;
}
