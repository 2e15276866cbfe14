#include "units/fit.h"

#include "units/fabric.h"
#include "units/resource_use.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// As in FINN's finn/util/basic.py.
static const struct {
  const char *name, *part;
} boards[] = {{"Pynq-Z1", "xc7z020clg400-1"},          {"Pynq-Z2", "xc7z020clg400-1"},
              {"Ultra96", "xczu3eg-sbva484-1-e"},      {"Ultra96-V2", "xczu3eg-sbva484-1-i"},
              {"AUP-ZU3_8GB", "xczu3eg-sfvc784-2-e"},  {"KV260_SOM", "xck26-sfvc784-2LV-c"},
              {"ZCU102", "xczu9eg-ffvb1156-2-e"},      {"ZCU104", "xczu7ev-ffvc1156-2-e"},
              {"ZCU111", "xczu28dr-ffvg1517-2-e"},     {"RFSoC2x2", "xczu28dr-ffvg1517-2-e"},
              {"RFSoC4x2", "xczu48dr-ffvg1517-2-e"},   {"U50", "xcu50-fsvh2104-2L-e"},
              {"U55C", "xcu55c-fsvh2892-2L-e"},        {"U200", "xcu200-fsgd2104-2-e"},
              {"U250", "xcu250-figd2104-2L-e"},        {"U280", "xcu280-fsvh2892-2L-e"},
              {"VCK190", "xcvc1902-vsva2197-2MP-e-S"}, {"VEK280", "xcve2802-vsvh1760-2MP-e-S"},
              {"V80", "xcv80-lsva4737-2MHP-e-s"}};

// LUT, BRAM18, URAM and DSP. The first five are from Vivado's reports, and the rest from FINN's
// finn/util/platforms.py, where an Alveo card has what its platform leaves to kernels.
static const struct {
  const char *device;
  Resources capacity;
} devices[] = {{"xc7z020", {{53200, 280, 0, 220}}},
               {"xczu3eg", {{70560, 432, 0, 360}}},
               {"xck26", {{117120, 288, 64, 1248}}},
               {"xczu7ev", {{230400, 624, 96, 1728}}},
               {"xcvc1902", {{899840, 1934, 463, 1968}}},
               {"xczu9eg", {{274000, 1824, 0, 2520}}},
               {"xczu28dr", {{425000, 2160, 80, 4272}}},
               {"xczu48dr", {{425000, 2160, 80, 4272}}}, // Assumed to have the fabric of the one above.
               {"xcu50", {{742560, 2256, 608, 5352}}},
               {"xcu55c", {{1131000, 3552, 960, 8304}}},
               {"xcu200", {{971520, 3696, 800, 5856}}},
               {"xcu250", {{1500000, 4608, 1280, 11520}}},
               {"xcu280", {{1163520, 3504, 960, 8496}}}};

// How much more than the estimate Vivado may take, in per cent. docs/accuracy.md says how often it did.
static const Resources ERROR = {{[RESOURCE_LUT] = 25, [RESOURCE_BRAM] = 10, [RESOURCE_DSP] = 20}};

enum { INTERCONNECT_LUTS = 4500 }; // As Vivado reports it for Zynq builds.

const char *finn_board_part(const char *board) {
  char names[COUNT_OF(boards) * 16] = "";
  for (int i = 0, used = 0; i < COUNT_OF(boards); i++) {
    if (strcasecmp(board, boards[i].name) == 0)
      return boards[i].part;
    used += snprintf(names + used, sizeof names - (size_t)used, "%s%s", i ? ", " : "", boards[i].name);
  }
  fail("FINN has no board %s; give --fpga-part, or one of %s", board, names);
}

bool part_capacity(const char *fpga_part, Resources *capacity) {
  for (int i = 0; i < COUNT_OF(devices); i++) {
    const size_t length = strlen(devices[i].device);
    if (strncasecmp(fpga_part, devices[i].device, length) == 0 && !isdigit((unsigned char)fpga_part[length])) {
      *capacity = devices[i].capacity;
      return true;
    }
  }
  return false;
}

static Resources shell_of(const Network *network) {
  Resources shell = only(RESOURCE_LUT, INTERCONNECT_LUTS);
  for (int i = 0; i < network->layers.count; i++)
    if (is_dma(network->layers.items[i]))
      return shell;
  for (int i = 0; i < network->inputs.count + network->outputs.count; i++)
    shell = resources_sum(shell, USUAL_DMA);
  return shell;
}

static bool lacks_fifos(const Network *network) {
  bool any = false;
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    if (is_fifo(layer) && hardware_of(layer)->depth == MAX_FIFO_DEPTH)
      return true;
    any |= is_fifo(layer);
  }
  return !any;
}

static double ratio(int64_t used, int64_t available) {
  return !used ? 0 : available ? (double)used / (double)available : INFINITY;
}

double fit_share(const Fit *fit, ResourceKind kind) {
  return ratio(fit->design.of[kind] + fit->shell.of[kind], fit->capacity.of[kind]);
}

Fit fit_of(const Network *network, const Target *target) {
  Fit fit = {.design = network_resources(network, target->fpga_part), .lacks_fifos = lacks_fifos(network)};
  if (target->part_source == PART_ASSUMED || !part_capacity(target->fpga_part, &fit.capacity))
    return fit;
  fit.shell = shell_of(network);
  double worst = -1;
  for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++) {
    fit.budget.of[kind] = max64(0, fit.capacity.of[kind] - fit.shell.of[kind]) * 100 / (100 + ERROR.of[kind]);
    const FitVerdict verdict = fit_share(&fit, kind) > 1                   ? FIT_NO
                               : fit.design.of[kind] > fit.budget.of[kind] ? FIT_MARGINAL
                                                                           : FIT_YES;
    const double strain = ratio(fit.design.of[kind], fit.budget.of[kind]);
    if (verdict > fit.verdict || (verdict == fit.verdict && strain > worst)) {
      fit.verdict = verdict;
      fit.scarcest = kind;
      worst = strain;
    }
  }
  return fit;
}
