// The operators of a model file and the names of their tensors, before any is read. That is enough to cut the
// model at named tensors, and to tell a user in one message all that cannot run and where to cut.
#pragma once

#include "base/text.h"
#include "base/warnings.h"

typedef struct {
  const char *op;
  Texts inputs, outputs;
  bool is_custom;     // No standard defines it.
  bool only_converts; // It changes no more than a type or a shape.
  bool needed;        // Set by outline_cut().
  const char *flaw;   // The reader sets this if it cannot run the operator: why not, or "" if it is unknown.
} OutlineNode;

typedef struct {
  LIST_OF(OutlineNode) nodes; // Each comes after those that it reads.
  Texts inputs, outputs;      // Constants are not among them.
} Outline;

// Makes the cuts the outputs, and marks what they depend on as needed. Fails, offering the nearest name, if no
// node makes one of them. Without cuts, all is needed but each custom operator that nothing but conversions
// follows, such as a detector's post-processing. That gets a warning, and its computed inputs become outputs.
void outline_cut(Arena *arena, Outline *outline, Texts cuts, Warnings *warnings);

// Fails if a needed node has a flaw. The message names every such operator, and the cuts that avoid them all.
void outline_require_supported(Arena *arena, const Outline *outline);
