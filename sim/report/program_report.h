// The report of `accelsim exec`. docs/programs.md has the keys.
#pragma once

#include "report/headline.h"
#include "tiled/machine/hazards.h"

typedef struct {
  const char *image, *mode;
  const StoredProgram *program;
  BufferUse use;
} ProgramReport;

LazyJson program_report(const Headline *headline, const ProgramReport *report);

// One line for each instruction, with its cycles and what it waited for.
void program_listing(FILE *stream, const StoredProgram *program);
