#include "report/json_values.h"

#include <math.h>

json_t *json_name(Arena *arena, const char *text) {
  json_t *valid = text ? json_string(text) : json_null();
  return valid ? valid : json_string(text_printable(arena, text));
}

json_t *json_names(Arena *arena, Texts texts) {
  json_t *list = json_array();
  for (int i = 0; i < texts.count; i++)
    json_array_append_new(list, json_name(arena, texts.items[i]));
  return list;
}

json_t *json_number(double number) {
  return number == floor(number) && fabs(number) < 0x1p62 ? json_integer((json_int_t)number)
                                                          : json_real(number);
}

json_t *json_number_if(bool known, double number) { return known ? json_number(number) : json_null(); }

json_t *json_members(const JsonMember *members, int count) {
  json_t *object = json_object();
  for (int i = 0; i < count; i++)
    if (members[i].key)
      json_object_set_new(object, members[i].key, members[i].value);
    else
      json_object_update_new(object, members[i].value);
  return object;
}
