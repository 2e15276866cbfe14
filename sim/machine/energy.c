#include "machine/energy.h"

#include "net/operation.h"
#include "units/hardware.h"

static const double MICROJOULES_PER_PICOJOULE = 1e-6;

// A multiplier grows with the product of its widths, and an adder with its width.
static double products_energy(const EnergyTable *table, int64_t count, int64_t input_bits, int64_t weight_bits,
                              int64_t sum_bits) {
  return (double)count * MICROJOULES_PER_PICOJOULE *
         (table->multiply * (double)(input_bits * weight_bits) / (8 * 8) + table->add * (double)sum_bits / 32);
}

static Energy memory_energy(const EnergyTable *table, double sram_bytes, double dram_bytes) {
  return (Energy){0, table->sram * sram_bytes * MICROJOULES_PER_PICOJOULE,
                  table->dram * dram_bytes * MICROJOULES_PER_PICOJOULE};
}

static void add(Energy *sum, Energy more) {
  *sum = (Energy){sum->products + more.products, sum->sram + more.sram, sum->dram + more.dram};
}

EnergyEstimate plan_energy(Arena *arena, const Plan *plan) {
  const EnergyTable *table = &plan->board->energy;
  const double batch = (double)plan->board->batch;
  EnergyEstimate estimate = {0};
  for (const PlannedLayer *planned = plan->layers; planned < plan->layers + plan->network->layers.count;
       planned++) {
    const Tally *tally = &planned->tally;
    Energy energy =
        memory_energy(table, tally->sram_bytes / batch, (double)(tally->bytes[0] + tally->bytes[1]) / batch);
    for (const Task *task = planned->tasks.items; task < planned->tasks.items + planned->tasks.count; task++) {
      const Board *widths = task->core->board;
      energy.products += products_energy(table, task_macs(task), widths->input_bits, widths->weight_bits,
                                         widths->accumulator_bits);
    }
    APPEND(arena, estimate.nodes, energy);
    add(&estimate.all, energy);
  }
  return estimate;
}

static double tensor_size(const Tensor *tensor) {
  return (double)tensor_elements(tensor) * tensor->type.bits / 8;
}

// A binary search reads one level for each bit of their count.
static double search_bytes(const Thresholds *thresholds, const Tensor *results) {
  return (double)tensor_elements(results) * ceil_log2(thresholds->levels->shape.dims[1] + 1) *
         thresholds->levels->type.bits / 8;
}

// Each weight is read for each of its products. A FIFO or a window writes its input and reads its output.
static double unit_sram_bytes(const Layer *layer) {
  if (layer_is_product(layer)) {
    const Product *product = &layer->product;
    return (double)layer_work(layer) * product->weights->type.bits / 8 +
           (product->finish.kind == FINISH_THRESHOLDS
                ? search_bytes(&product->finish.thresholds, layer_output(layer))
                : 0);
  }
  if (layer->kind == OP_THRESHOLD)
    return search_bytes(&layer->thresholds, layer_output(layer));
  if (is_fifo(layer) || layer->kind == OP_IM2COL)
    return tensor_size(layer_input(layer)) + tensor_size(layer_output(layer));
  return layer->constant ? tensor_size(layer_output(layer)) : 0;
}

// What crosses the bus is written to an SRAM and read from it. A unit has counted the reading of its weights.
static Energy channel_energy(const EnergyTable *table, const Channel *channel) {
  const double bytes = (double)channel_frame_bytes(channel);
  return memory_energy(table, channel->role == CHANNEL_STREAMED_WEIGHTS ? bytes : 2 * bytes, bytes);
}

EnergyEstimate design_energy(Arena *arena, const Design *design) {
  const EnergyTable *table = design->setup.board ? &design->setup.board->energy : &default_energy;
  const MemoryPlan *memory = design->memory;
  EnergyEstimate estimate = {0};
  for (const Node *node = design->nodes.items; node < design->nodes.items + design->layer_nodes; node++) {
    const Layer *layer = node->layer;
    Energy energy = memory_energy(table, unit_sram_bytes(layer), 0);
    if (layer_multiplies(layer))
      energy.products =
          products_energy(table, layer_work(layer), layer->product.input.bits,
                          layer->product.weights->type.bits, layer->product.finish.accumulator.bits);
    if (memory && node->channel >= 0)
      add(&energy, channel_energy(table, &memory->channels[node->channel]));
    APPEND(arena, estimate.nodes, energy);
    add(&estimate.all, energy);
  }
  for (int i = 0; memory && i < memory->count; i++)
    if (memory->channels[i].role == CHANNEL_INPUT || memory->channels[i].role == CHANNEL_OUTPUT)
      add(&estimate.all, channel_energy(table, &memory->channels[i]));
  return estimate;
}
