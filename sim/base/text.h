// Compares and joins texts, and finds the nearest to a misspelt name.
#pragma once

#include "base/arena.h"
#include "base/printable.h"

#include <string.h>

typedef LIST_OF(const char *) Texts;

// Readers look names up in tables, where the first letter mostly decides, so these spare the call.
static inline bool text_equal(const char *a, const char *b) { return *a == *b && strcmp(a, b) == 0; }

static inline bool text_starts_with(const char *text, const char *prefix) {
  return !*prefix || (*text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0);
}

// Ignores letter case, since it serves for file name endings.
bool text_ends_with(const char *text, const char *suffix);

// Whether the word is one of the list's, which spaces or commas part.
bool text_is_among(const char *word, const char *list);

// A copy that text_make_printable() has cleaned.
const char *text_printable(Arena *arena, const char *text);

// The item alone, if the list is NULL.
const char *text_joined(Arena *arena, const char *list, const char *separator, const char *item);

// Finds what a misspelt word most likely means: offer every candidate, then read `best`.
typedef struct {
  const char *word;
  const char *best; // NULL until a candidate is offered.
  int distance;     // Edits from word to best, ignoring letter case.
} Nearest;

void nearest_offer(Nearest *nearest, const char *candidate);
