// What a driver sees of the device: VTA's register map, with the control block that Vivado HLS gives each
// module. docs/systemc.md has the table.
#pragma once

#include "tiled/machine/transactions.h"

#include <accelsim.h>

// The values of the fault register.
typedef enum {
  FAULT_NONE,
  FAULT_FRAMES,
  FAULT_ADDRESS,
  FAULT_READ,
  FAULT_WRITE,
  FAULT_VALUES,
  FAULT_TIMING,
  FAULT_PROGRAM
} DeviceError;

// All zero after reset.
typedef struct {
  uint32_t named[CONTROL_REGISTERS]; // As in control_registers[].
  uint32_t control[MODULES];
  uint32_t global_enable, interrupt_enable, interrupt_status, fault;
  ProgramOrder order; // What the start took from them. For a model, `count` is the frames.
} Registers;

// False if no register is at this offset from the board's base address.
bool registers_access(Registers *registers, accelsim_access access, uint64_t offset, uint32_t *value);

bool registers_busy(const Registers *registers);
bool registers_interrupt(const Registers *registers);
void registers_finish(Registers *registers, DeviceError fault);
