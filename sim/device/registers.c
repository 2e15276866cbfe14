#include "device/registers.h"

#include "base/text.h"

// Offsets within a module. Only fetch has more than the first, and the last is not VTA's.
enum { CONTROL = 0x0, GLOBAL_ENABLE = 0x4, INTERRUPT_ENABLE = 0x8, INTERRUPT_STATUS = 0xC, FAULT = 0x20 };
enum { AP_START = 1 << 0, AP_DONE = 1 << 1, AP_IDLE = 1 << 2, AUTO_RESTART = 1 << 7 };
enum { DONE_INTERRUPT = 1 << 0 };

static uint32_t *named(Registers *registers, const char *name) {
  int i = 0;
  while (!text_equal(control_registers[i].name, name))
    i++;
  return &registers->named[i];
}

bool registers_busy(const Registers *registers) { return registers->control[MODULE_FETCH] & AP_START; }

bool registers_interrupt(const Registers *registers) {
  return registers->global_enable && registers->interrupt_status;
}

static void start(Registers *registers) {
  static const char *const bases[SRAM_KINDS] = {[SRAM_INPUT] = "inp_addr",
                                                [SRAM_WEIGHT] = "wgt_addr",
                                                [SRAM_OUTPUT] = "out_addr",
                                                [SRAM_ACCUMULATOR] = "bias_addr",
                                                [SRAM_MICRO_OP] = "uop_addr"};
  registers->order.address = *named(registers, "insn_addr");
  registers->order.count = *named(registers, "insn_count");
  for (SramKind kind = 0; kind < SRAM_KINDS; kind++)
    registers->order.bases[kind] = *named(registers, bases[kind]);
  registers->control[MODULE_FETCH] = AP_START;
  registers->fault = FAULT_NONE;
  *named(registers, "done_rd") = 0;
}

void registers_finish(Registers *registers, DeviceError fault) {
  registers->control[MODULE_FETCH] = AP_DONE;
  registers->interrupt_status |= registers->interrupt_enable;
  registers->fault = fault;
  // VTA's driver polls this one alone, and can report a failure only by timing out.
  *named(registers, "done_rd") = fault == FAULT_NONE;
}

typedef struct {
  uint32_t *value; // NULL if there is none.
  uint32_t writable;
} Register;

static Register find(Registers *registers, uint64_t offset) {
  switch (offset) {
  case CONTROL: return (Register){&registers->control[MODULE_FETCH], 0};
  case GLOBAL_ENABLE: return (Register){&registers->global_enable, 1};
  case INTERRUPT_ENABLE: return (Register){&registers->interrupt_enable, DONE_INTERRUPT};
  case INTERRUPT_STATUS: return (Register){&registers->interrupt_status, DONE_INTERRUPT};
  case FAULT: return (Register){&registers->fault, 0};
  default: break;
  }
  const uint64_t module = offset / MODULE_ADDRESS_RANGE;
  const int within = (int)(offset % MODULE_ADDRESS_RANGE);
  if (module < MODULES && within == CONTROL)
    return (Register){&registers->control[module], AP_START | AUTO_RESTART};
  for (int i = 0; i < CONTROL_REGISTERS; i++)
    if (control_registers[i].module == module && control_registers[i].offset == within)
      return (Register){&registers->named[i],
                        text_equal(control_registers[i].name, "done_rd") ? 0 : UINT32_MAX};
  return (Register){0};
}

bool registers_access(Registers *registers, accelsim_access access, uint64_t offset, uint32_t *value) {
  const Register found = find(registers, offset);
  if (!found.value)
    return false;
  if (access == ACCELSIM_READ || access == ACCELSIM_DEBUG_READ) {
    const bool idle = offset % MODULE_ADDRESS_RANGE == CONTROL && !(*found.value & AP_START);
    *value = *found.value | (idle ? AP_IDLE : 0);
    if (access == ACCELSIM_READ && offset == CONTROL)
      *found.value &= ~(uint32_t)AP_DONE;
  } else if (access == ACCELSIM_WRITE && offset == CONTROL) {
    if (*value & AP_START && !registers_busy(registers))
      start(registers);
  } else if (access == ACCELSIM_WRITE && offset == INTERRUPT_STATUS) {
    *found.value ^= *value & found.writable;
  } else {
    *found.value = (*found.value & ~found.writable) | (*value & found.writable);
  }
  return true;
}
