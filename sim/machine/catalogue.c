// Lists the machines, and chooses the one that suits a model.
#include "units/catalogue.h"
#include "machine/machine.h"

const MachineType *const machines[MACHINES] = {&dataflow_machine, &tiled_machine};

// Whether the layer has something that only makes sense in a dataflow design.
static bool is_meant_for_dataflow(const Layer *layer) {
  const Product *product = layer_is_product(layer) ? &layer->product : NULL;
  const DataType output = layer_output(layer)->type;
  return layer->attributes.count || output.bits > 8 || output.kind == TYPE_BIPOLAR ||
         layer_input(layer)->type.kind == TYPE_BIPOLAR ||
         (product && (product->finish.kind == FINISH_THRESHOLDS || product->xnor ||
                      product->weights->type.kind == TYPE_BIPOLAR));
}

// A FINN graph is a dataflow design. Another model is one if units can run it as it is, and it looks meant for
// them.
const MachineType *machine_suiting(const Network *model) {
  bool meant_for_dataflow = model->is_graph;
  for (int i = 0; !model->is_graph && i < model->layers.count; i++) {
    const Layer *layer = model->layers.items[i];
    if (!unit_for(layer, STYLE_HLS, model->generation) || layer_is_float(layer) ||
        attribute_find(&layer->attributes, "tile"))
      return &tiled_machine;
    meant_for_dataflow |= is_meant_for_dataflow(layer);
  }
  return meant_for_dataflow ? &dataflow_machine : &tiled_machine;
}
