// A device's run, as steps that the platform asks for one by one. Nothing here waits, so a simulator may switch
// coroutines between any two calls.
#include "device/device.h"

#include "device/buffers.h"
#include "device/registers.h"
#include "report/dataflow_report.h"

#include <inttypes.h>

// The timing keeps 8 bytes for each frame, and a guest's stray write should not exhaust the host.
enum { MAX_RUN_FRAMES = 1 << 20 };

typedef struct {
  Regions regions; // Reads, then writes. Empty until the run has begun.
  int current;
  int64_t bursts, issued; // Of all regions.
  double duration_ns;
  TransactionRun *program; // In place of those, for a device without a model.
  accelsim_burst burst;    // The latest.
  DeviceError fault;
} Run;

struct accelsim_device {
  RunContext context;             // With the arena of the current run.
  const Accelerator *accelerator; // NULL if the device runs VTA programs,
  BusMachine *machine;            // which this does.
  const Board *board;
  double clock_ns;
  ValuesOptions values;
  Buffers buffers[2]; // By accelsim_side.
  Registers registers;
  Run run;
  Error error;
};

// What `accelsim run` reports as `cycles`. Fails at a deadlock.
static int64_t cycles_of(const accelsim_device *device, int64_t frames) {
  Accelerator accelerator = *device->accelerator;
  const size_t outer = subject_begin("%s", device->context.model_name);
  const RunResult result = accelerator_measure(&device->context, &accelerator, frames, false);
  if (result.deadlocked)
    fail("%s", deadlock_message(device->context.arena, result.summary, INT32_MAX));
  subject_end(outer);
  return result.cycles;
}

static accelsim_device *idle_device(RunContext context, const Board *board, double clock_ns) {
  accelsim_device *device = NEW(context.arena, accelsim_device);
  context.arena = arena_child(context.arena);
  *device = (accelsim_device){context, .board = board, .clock_ns = clock_ns};
  return device;
}

accelsim_device *device_new(RunContext context, const Accelerator *accelerator, ValuesOptions values) {
  accelsim_device *device = idle_device(context, accelerator->setup.board, accelerator->setup.target.clock_ns);
  device->accelerator = accelerator;
  device->values = values;
  device->buffers[ACCELSIM_INPUTS] = buffers_new(context.arena, accelerator, &accelerator->network->inputs);
  device->buffers[ACCELSIM_OUTPUTS] = buffers_new(context.arena, accelerator, &accelerator->network->outputs);
  cycles_of(device, 1);
  arena_release(device->context.arena);
  return device;
}

accelsim_device *program_device_new(RunContext context, Setup setup, Isa isa) {
  accelsim_device *device = idle_device(context, tiled_board(context.arena, setup), setup.target.clock_ns);
  device->machine = bus_machine_new(context.arena, device->board, isa, context.warnings, context.progress);
  return device;
}

accelsim_device_info accelsim_device_describe(const accelsim_device *device) {
  return (accelsim_device_info){board_module_address(device->board, MODULE_FETCH),
                                MODULES * MODULE_ADDRESS_RANGE, device->clock_ns};
}

accelsim_buffer accelsim_device_buffer(const accelsim_device *device, accelsim_side side, int index,
                                       uint32_t frames) {
  const Buffers *buffers = &device->buffers[side];
  if (index < 0 || index >= buffers->count)
    return (accelsim_buffer){0};
  const Buffer *buffer = &buffers->items[index];
  return (accelsim_buffer){buffer->tensor->name, (uint64_t)buffers_offset(buffers, index, frames),
                           (uint64_t)buffer->frame_bytes, buffer->lanes, buffer->tensor->type.bits};
}

bool accelsim_device_access(accelsim_device *device, accelsim_access access, uint64_t address,
                            uint32_t *value) {
  const uint32_t base = accelsim_device_describe(device).base_address;
  return registers_access(&device->registers, access, address >= base ? address - base : address, value);
}

bool accelsim_device_busy(const accelsim_device *device) { return registers_busy(&device->registers); }
bool accelsim_device_interrupt(const accelsim_device *device) {
  return registers_interrupt(&device->registers);
}

// Here and in compute(), `fault` says what a failure of the next statements means.
static void begin(accelsim_device *device) {
  Run *run = &device->run;
  const ProgramOrder order = device->registers.order;
  run->fault = FAULT_FRAMES;
  if (order.count < 1 || order.count > MAX_RUN_FRAMES)
    fail("insn_count is %" PRId64 "; give the number of frames, from 1 to %d", order.count, MAX_RUN_FRAMES);
  run->fault = FAULT_ADDRESS;
  for (int side = ACCELSIM_INPUTS; side <= ACCELSIM_OUTPUTS; side++)
    regions_add(device->context.arena, &run->regions, &device->buffers[side], side == ACCELSIM_OUTPUTS,
                order.bases[side == ACCELSIM_OUTPUTS ? SRAM_OUTPUT : SRAM_INPUT], order.count,
                &device->board->bus);
  for (int i = 0; i < run->regions.count; i++)
    run->bursts += region_bursts(&run->regions.items[i], &device->board->bus);
  run->fault = FAULT_TIMING;
  run->duration_ns = (double)cycles_of(device, order.count) * device->clock_ns;
  run->fault = FAULT_NONE;
}

static void compute(accelsim_device *device) {
  device->run.fault = FAULT_VALUES;
  const Traffic traffic = regions_traffic(device->context.arena, &device->run.regions);
  device->values.frames = device->registers.order.count;
  accelerator_compute(&device->context, device->accelerator, &traffic, device->values);
  device->run.fault = FAULT_NONE;
}

// The bursts are spread evenly over the run. So a memory that keeps that pace does not delay its end, and a
// driver that reads its results early finds them incomplete.
static void advance(void *context) {
  accelsim_device *device = context;
  Run *run = &device->run;
  if (run->regions.count == 0)
    begin(device);
  const double due_ns = run->duration_ns * ((double)run->issued / (double)run->bursts);
  run->burst = (accelsim_burst){.due_ns = due_ns};
  if (run->current == run->regions.count)
    return;
  Region *region = &run->regions.items[run->current];
  if (run->current == device->buffers[ACCELSIM_INPUTS].count && region->moved == 0)
    compute(device);
  run->burst = region_next_burst(region, &device->board->bus);
  run->burst.due_ns = due_ns;
  run->issued++;
  run->current += region->moved == region->bytes;
}

static void advance_program(void *context) {
  accelsim_device *device = context;
  Run *run = &device->run;
  run->burst.bytes = 0;
  run->fault = FAULT_PROGRAM;
  if (!run->program)
    run->program = transactions_begin(device->context.arena, device->machine, device->registers.order);
  const Transaction next = transactions_next(run->program);
  run->fault = FAULT_NONE;
  run->burst = (accelsim_burst){(double)next.cycle * device->clock_ns, next.writes, (uint32_t)next.address,
                                (uint32_t)next.bytes, next.data};
}

bool accelsim_device_next_burst(accelsim_device *device, accelsim_burst *burst) {
  if (accelsim_device_busy(device) && device->run.fault == FAULT_NONE)
    attempt(device->machine ? advance_program : advance, device, &device->error);
  *burst = device->run.burst;
  return burst->bytes > 0;
}

const char *accelsim_device_finish(accelsim_device *device, bool burst_failed) {
  if (!accelsim_device_busy(device))
    return NULL;
  const accelsim_burst *burst = &device->run.burst;
  const DeviceError fault = !burst_failed ? device->run.fault : burst->writes ? FAULT_WRITE : FAULT_READ;
  if (burst_failed)
    snprintf(device->error.message, sizeof device->error.message,
             "the memory refused to %s %" PRIu32 " bytes at 0x%" PRIX32 "; check %s and insn_count",
             burst->writes ? "write" : "read", burst->bytes, burst->address,
             device->machine ? "the program's addresses, insn_addr"
             : burst->writes ? "out_addr"
                             : "inp_addr");
  registers_finish(&device->registers, fault);
  arena_release(device->context.arena);
  device->run = (Run){0};
  return fault == FAULT_NONE ? NULL : device->error.message;
}
