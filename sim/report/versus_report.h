// The report that sets both machines side by side. docs/commands.md has the keys.
#pragma once

#include "machine/machine.h"
#include "report/headline.h"

typedef struct {
  const RunResult *result; // NULL if the machine cannot run the model,
  const char *refusal;     // and then the layer and the reason.
} Rival;

typedef struct {
  const char *model;
  const Board *board;
  Rival rivals[MACHINES];
} VersusReport;

LazyJson versus_report(const Headline *headline, const VersusReport *report);
