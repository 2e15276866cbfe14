#include "units/fifo_kinds.h"

#include "base/numbers.h"

Queue fifo_queue(Fifo fifo) {
  return fifo.vendor ? (Queue){(1 << ceil_log2(fifo.depth)) + 2, .latency = 3, .warm_up = 8}
                     : (Queue){fifo.depth, .latency = 1};
}

Fifo fifo_first_part(int depth) {
  if (depth <= DEEPEST_SHIFT_REGISTER)
    return (Fifo){depth, false};
  const int part = (int)min64(DEEPEST_VENDOR_FIFO, floor_power_of_two(depth));
  return (Fifo){part, part > DEEPEST_SHIFT_REGISTER};
}

int fifo_legal_above(int depth, int shallowest) {
  const int last_part = depth % DEEPEST_SHIFT_REGISTER;
  return last_part == 0 || last_part >= shallowest ? depth : depth - last_part + shallowest;
}

int fifo_legal_below(int depth, int shallowest) {
  const int last_part = depth % DEEPEST_SHIFT_REGISTER;
  return last_part >= shallowest ? depth : depth - last_part;
}
