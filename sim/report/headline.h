// The labelled lines that say how a run went. Each is worded once, and goes both to the text and to the page,
// which has no headline of its own.
#pragma once

#include "base/arena.h"

#include <jansson.h>
#include <stdio.h>

enum { HEADLINE_INDENT = 12 };

// How the page sets a line.
typedef enum { LINE_PLAIN, LINE_KEY, LINE_PASSED, LINE_FAILED } LineKind;

typedef struct {
  Arena *arena;
  FILE *stream;  // The text report, whose tables go between the lines.
  json_t *lines; // Each has a kind, a label and a text.
} Headline;

Headline headline_new(Arena *arena, FILE *stream);

// The text is made printable. An empty label continues the line before.
PRINTF_LIKE(4)
void headline_add(const Headline *headline, LineKind kind, const char *label, const char *format, ...);

// What a command's report returns once it has written the text. JSON can be large, so it is made only when it
// is asked for, from a result that must last until then.
typedef struct {
  json_t *(*make)(Arena *arena, const void *result); // A new reference.
  const void *result;
} LazyJson;
