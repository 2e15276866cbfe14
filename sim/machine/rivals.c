// Equal terms for setting the two machines side by side. docs/commands.md has the rules.
#include "machine/machine.h"

bool is_folded_by_user(const Network *model, const Folding *folding) {
  bool folded = folding;
  for (int i = 0; i < model->layers.count; i++) {
    const Attributes *attributes = &model->layers.items[i]->attributes;
    folded |= layer_is_product(model->layers.items[i]) &&
              (attribute_integer(attributes, "PE", 1) > 1 || attribute_integer(attributes, "SIMD", 1) > 1);
  }
  return folded;
}

void accelerator_on_equal_terms(const RunContext *context, Accelerator *accelerator, bool fold) {
  if (!accelerator->machine->has_streams)
    return;
  const Board *board = accelerator->setup.board = tiled_board(context->arena, accelerator->setup);
  accelerator->most_multipliers = fold ? board_multipliers(board) : 0;
  if (board->read_interval > 1 || board->write_latency != board->bus.latency)
    warn(context->warnings,
         "only the tiled machine follows MEM_READ_INTERVAL and MEM_WRITE_LATENCY; for equal terms, set "
         "PORT_BANDWIDTH and MEM_LATENCY in their place");
}
