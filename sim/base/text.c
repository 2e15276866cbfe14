#include "base/text.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool text_ends_with(const char *text, const char *suffix) {
  const size_t length = strlen(text), tail = strlen(suffix);
  return length >= tail && strcasecmp(text + length - tail, suffix) == 0;
}

static bool parts_words(char letter) { return letter == ' ' || letter == ','; }

bool text_is_among(const char *word, const char *list) {
  const size_t length = strcspn(word, " ,");
  for (const char *at = list; length && !word[length] && (at = strstr(at, word)); at += length)
    if ((at == list || parts_words(at[-1])) && (!at[length] || parts_words(at[length])))
      return true;
  return false;
}

const char *text_printable(Arena *arena, const char *text) {
  char *copy = arena_printf(arena, "%s", text);
  text_make_printable(copy);
  return copy;
}

const char *text_joined(Arena *arena, const char *list, const char *separator, const char *item) {
  return arena_printf(arena, "%s%s%s", list ? list : "", list ? separator : "", item);
}

static int edit_distance(const char *a, const char *b) {
  enum { LONGEST = 127 };
  const int a_length = (int)strnlen(a, LONGEST), b_length = (int)strnlen(b, LONGEST);
  int row[LONGEST + 1];
  for (int j = 0; j <= LONGEST; j++)
    row[j] = j;
  for (int i = 1; i <= a_length; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= b_length; j++) {
      const int replaced = diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
      diagonal = row[j];
      row[j] = (int)min64(replaced, 1 + min64(row[j], row[j - 1]));
    }
  }
  return row[b_length];
}

void nearest_offer(Nearest *nearest, const char *candidate) {
  const int distance = edit_distance(nearest->word, candidate);
  if (!nearest->best || distance < nearest->distance) {
    nearest->best = candidate;
    nearest->distance = distance;
  }
}
