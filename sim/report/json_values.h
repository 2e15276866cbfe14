// Small values of JSON reports. Each is a new reference.
#pragma once

#include "base/text.h"

#include <jansson.h>

// Any bytes from a user's file as a valid string; null for NULL.
json_t *json_name(Arena *arena, const char *text);

json_t *json_names(Arena *arena, Texts texts);

json_t *json_number(double number); // An integer if it is whole.

// These are null unless `known`.
json_t *json_number_if(bool known, double number);
static inline json_t *json_real_if(bool known, double number) {
  return known ? json_real(number) : json_null();
}
static inline json_t *json_count_if(bool known, int64_t count) {
  return known ? json_integer(count) : json_null();
}

typedef struct {
  const char *key; // If NULL, the value is an object, and its members go here.
  json_t *value;   // The object takes it over.
} JsonMember;

json_t *json_members(const JsonMember *members, int count);
