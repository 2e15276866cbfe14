// Units that combine a stream with a constant for each channel, or with a second stream.
#include "units/fabric.h"
#include "units/unit_type.h"

static bool is_on_integers(const Layer *layer) {
  return !layer->binary.rescales && !layer_is_float(layer) &&
         tensor_elements(layer_input(layer)) == tensor_elements(layer_output(layer));
}

static bool suits_constant(const Layer *layer) {
  const Tensor *constant = layer->constant;
  const BinaryKind kind = layer->binary.kind;
  return is_on_integers(layer) && constant && constant->type.kind != TYPE_FLOAT &&
         (kind == BINARY_ADD || kind == BINARY_MULTIPLY || kind == BINARY_AT_LEAST || kind == BINARY_AT_MOST) &&
         tensor_elements(constant) == shape_channels(constant->shape) &&
         layer->channels % tensor_elements(constant) == 0;
}

static bool suits_streams(const Layer *layer) {
  const BinaryKind kind = layer->binary.kind;
  return is_on_integers(layer) && !layer->constant &&
         (kind == BINARY_ADD || kind == BINARY_SUBTRACT || kind == BINARY_DISTANCE) &&
         tensor_elements(layer->inputs.items[1]) == tensor_elements(layer_output(layer));
}

static bool suits_sum(const Layer *layer) { return suits_streams(layer) && layer->binary.kind == BINARY_ADD; }

static Control channelwise_control(Build *build) { return streaming_control(build, SHELL_SEAMLESS, 2); }

static void bipolar_faults(const Build *build) {
  for (int port = 0; port < build->layer->inputs.count; port++)
    if (build->layer->inputs.items[port]->type.kind == TYPE_BIPOLAR)
      UNIT_FAULT(build, "operand-type", "FINN's unit does not handle BIPOLAR input; give it INT2");
}

static void channelwise_faults(const Build *build) {
  const RamStyle style = hardware_of(build->layer)->ram_style;
  bipolar_faults(build);
  if (style == RAM_AUTO || style == RAM_ULTRA)
    UNIT_FAULT(build, "ram-style", "FINN's unit has no such ram_style; set it to block or distributed");
}

static void eltwise_faults(const Build *build) {
  Tensor *const *inputs = build->layer->inputs.items;
  bipolar_faults(build);
  if ((datatype_min(inputs[0]->type) < 0) != (datatype_min(inputs[1]->type) < 0))
    UNIT_FAULT(build, "operand-type", "one input is signed and the other is not; give both a signed type");
}

static void produce(Datapath *datapath) {
  const Layer *layer = datapath->layer;
  const int lanes = datapath->results.format.lanes;
  if (layer->constant) {
    const int64_t channel = datapath_channel(datapath), count = tensor_elements(layer->constant);
    for (int lane = 0; lane < lanes; lane++)
      datapath->lanes[lane] =
          storage_get(storage_of(layer->constant->type), layer->constant->values, (channel + lane) % count);
  } else {
    word_unpack(datapath->inputs[1].format, datapath_word(datapath, 1, datapath->beat), datapath->lanes);
  }
  const int64_t *values = datapath_operands(datapath, 0, datapath->beat);
  for (int lane = 0; lane < lanes; lane++)
    datapath->lanes[lane] = binary_of_integers(layer->binary.kind, values[lane], datapath->lanes[lane]);
  datapath_give_and_forget(datapath);
}

const UnitType channelwise_unit = {"ChannelwiseOp",
                                   OP_BINARY,
                                   .suits = suits_constant,
                                   .settings = "PE ram_style",
                                   .folds = folds_by_pe,
                                   .control = channelwise_control,
                                   .faults = channelwise_faults,
                                   .finn_estimate = channelwise_estimate,
                                   .produce = produce,
                                   .estimate = lanes_estimate,
                                   .calibrated = true};

const UnitType add_streams_unit = {"AddStreams",
                                   OP_BINARY,
                                   .suits = suits_sum,
                                   .settings = "PE",
                                   .folds = folds_by_pe,
                                   .control = inline_loop_control,
                                   .faults = bipolar_faults,
                                   .produce = produce,
                                   .estimate = lanes_estimate,
                                   .calibrated = true};

const UnitType eltwise_unit = {"StreamingEltwise",        OP_BINARY,
                               .suits = suits_streams,    .settings = "PE",
                               .folds = folds_by_pe,      .control = inline_loop_control,
                               .faults = eltwise_faults,  .produce = produce,
                               .estimate = lanes_estimate};
