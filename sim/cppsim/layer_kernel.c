// Chooses a layer's kernel.
#include "cppsim/layer_kernel.h"

#include "kernels/alu.h"
#include "kernels/thresholds.h"

static void run_definition(const LayerKernel *kernel, const Call *call, int64_t frames) {
  (void)kernel, (void)frames;
  operation_of(call->layer->kind)->values(call);
}

static void run_thresholds(const LayerKernel *kernel, const Call *call, int64_t frames) {
  vector_loops(kernel->isa)
      ->threshold(kernel->prepared, call->inputs[0], frames * layer_pixels(call->layer), call->outputs[0]);
}

static void run_table(const LayerKernel *kernel, const Call *call, int64_t frames) {
  table_run(vector_loops(kernel->isa), call->layer->constant->values, call->inputs[0],
            frames * tensor_elements(layer_input(call->layer)), call->outputs[0]);
}

static ByteOperand byte_operand(const Call *call, int side) {
  const Layer *layer = call->layer;
  return side < layer->inputs.count ? (ByteOperand){call->inputs[side], layer->inputs.items[side]->shape}
                                    : (ByteOperand){layer->constant->values, layer->constant->shape};
}

static bool is_unsigned(const Layer *layer) { return layer_input(layer)->type.kind == TYPE_UINT; }

static void run_binary(const LayerKernel *kernel, const Call *call, int64_t frames) {
  (void)frames;
  Binary binary = call->layer->binary;
  binary.of_unsigned = is_unsigned(call->layer);
  binary_run(vector_loops(kernel->isa), &binary, byte_operand(call, 0), byte_operand(call, 1),
             layer_output(call->layer)->shape, call->outputs[0]);
}

static void run_pool(const LayerKernel *kernel, const Call *call, int64_t frames) {
  (void)frames;
  const Layer *layer = call->layer;
  pool_run(vector_loops(kernel->isa), &layer->pool, &layer->window, layer->channels, is_unsigned(layer),
           call->inputs[0], call->outputs[0]);
}

static bool keeps_bytes(const Layer *layer) {
  return layer_input(layer)->type.bits == 8 &&
         datatype_equal(layer_input(layer)->type, layer_output(layer)->type);
}

static bool broadcasts_as_image(const Layer *layer, int side) {
  const int rows = shape_extent(layer_operand(layer, side)->shape).h;
  return rows == 1 || rows == shape_extent(layer_output(layer)->shape).h;
}

static bool suits_byte_kernel(const Layer *layer) {
  const BinaryKind kind = layer->binary.kind;
  const bool compares = (kind == BINARY_MAXIMUM || kind == BINARY_MINIMUM) &&
                        datatype_equal(layer_operand(layer, 1)->type, layer_input(layer)->type);
  return (layer->binary.rescales ? keeps_bytes(layer) || layer->binary.of_unsigned
                                 : compares && keeps_bytes(layer)) &&
         broadcasts_as_image(layer, 0) && broadcasts_as_image(layer, 1);
}

LayerKernel layer_kernel(Arena *arena, const Layer *layer, Isa isa) {
  if (layer_is_product(layer))
    return conv_kernel(arena, layer, isa);
  if (layer->kind == OP_THRESHOLD && layer->thresholds.levels->type.kind != TYPE_FLOAT) {
    const DataType input = layer_input(layer)->type;
    const LevelTable *table = level_table(arena, &layer->thresholds, layer->channels, storage_of(input),
                                          datatype_range(input), layer_output(layer)->type, vector_loops(isa));
    if (table)
      return (LayerKernel){run_thresholds, .takes_batches = true, .isa = isa, .prepared = table};
  }
  if (layer->kind == OP_TABLE)
    return (LayerKernel){run_table, .takes_batches = true, .isa = isa};
  if (layer->kind == OP_BINARY && suits_byte_kernel(layer))
    return (LayerKernel){run_binary, .isa = isa};
  if (layer->kind == OP_POOL && layer->pool.clamps && layer->pool.kind != POOL_FLOAT_AVERAGE &&
      keeps_bytes(layer) && vector_loops(isa))
    return (LayerKernel){run_pool, .isa = isa};
  return (LayerKernel){run_definition, .scratch_bytes = layer_scratch_bytes(layer)};
}
