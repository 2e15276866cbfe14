// FINN's IODMA, against a memory that is always ready and has a fixed latency.
#include "base/numbers.h"
#include "units/fabric.h"
#include "units/queue.h"
#include "units/unit_type.h"

enum { GROUP_FRAMES = 16, ASSUMED_LATENCY = 30, SETUP_CYCLES = 14 };
enum { WRITE_DEPTH = 4 }; // So that a written frame ends where the recorded engine raises its interrupt.

// Words are padded to whole bytes. One that is wider than the bus takes several cycles.
static void schedule_words(Schedule *schedule, const Layer *layer, int64_t words) {
  const int64_t bus = hardware_of(layer)->bus_bits;
  const int64_t bits = max64(bus, round_up(unit_input_bits(layer, 0), 8));
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the bus has at least 8 bits.
  const int64_t rhythm = bus / gcd64(bus, bits); // Words that fill a whole number of bus beats.
  for (int pass = 0; pass < 2; pass++) {
    schedule_loop(schedule, pass ? 1 : words / rhythm);
    for (int64_t word = 0; word < (pass ? words % rhythm : rhythm); word++)
      schedule_run_ending(schedule, ceil_div((word + 1) * bits, bus) - ceil_div(word * bits, bus), IDLE,
                          READ | WRITE);
    schedule_end(schedule);
  }
}

static void schedule_transfers(Schedule *schedule, const Layer *layer, int64_t transfers, int64_t frames) {
  const Hardware *hardware = hardware_of(layer);
  const int64_t words = frames * tensor_elements(layer_input(layer)) / hardware->input_lanes;
  const int64_t gap = SETUP_CYCLES + ASSUMED_LATENCY;
  schedule_loop(schedule, transfers);
  if (hardware->writes_memory) { // The last word counts as written only when the memory has answered.
    const int64_t bus_beats = ceil_div(unit_input_bits(layer, 0), hardware->bus_bits);
    schedule_words(schedule, layer, words - 1);
    schedule_run(schedule, 1, READ);
    schedule_run_ending(schedule, bus_beats - 1 + gap - 1, IDLE, WRITE);
  } else {
    schedule_run(schedule, gap, IDLE);
    schedule_words(schedule, layer, words);
  }
  schedule_end(schedule);
}

// Frames move in groups, and any remainder goes first, one frame at a time. A board has DMA engines of its own.
static Control control(Build *build) {
  if (build->target->on_board)
    return queue_control(build->arena, (Queue){.capacity = 2, .latency = 1});
  Schedule *schedule = schedule_new(build->arena);
  schedule_transfers(schedule, build->layer, build->target->frames % GROUP_FRAMES, 1);
  schedule_transfers(schedule, build->layer, build->target->frames / GROUP_FRAMES, GROUP_FRAMES);
  Control loop =
      hls_control(build, schedule, SHELL_SEAMLESS, hardware_of(build->layer)->writes_memory ? WRITE_DEPTH : 1);
  loop.group_frames = GROUP_FRAMES;
  return loop;
}

static void estimate(Bill *bill, const Layer *layer) {
  (void)layer;
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    bill->of[kind] += (double)USUAL_DMA.of[kind];
}

const UnitType dma_unit = {
    "IODMA", OP_COPY, .only_by_name = true, .folds = carried_folds, .control = control, .estimate = estimate};
