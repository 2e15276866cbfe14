#include "base/text.h"
#include "support/support.h"

Test(text, only_endings_ignore_letter_case) {
  cr_assert(text_ends_with("A.NPY", ".npy") && !text_ends_with("npy", ".npy"));
  cr_assert(text_starts_with("VVAU_hls", "VVAU") && !text_starts_with("vvau", "VVAU"));
  cr_assert(text_equal("a", "a") && !text_equal("a", "A"));
}

Test(text, only_a_whole_word_is_among_those_of_a_list) {
  const char *list = "MaxPool Max, Add";
  cr_assert(text_is_among("MaxPool", list) && text_is_among("Max", list) && text_is_among("Add", list));
  static const char *const others[] = {"", "Pool", "Ad", "add", "Max,", "MaxPool Max"};
  for (int i = 0; i < COUNT_OF(others); i++)
    cr_assert_not(text_is_among(others[i], list), "'%s'", others[i]);
}

Test(text, printable_text_is_utf8_without_controls) {
  static const char *const cases[][2] = {
      {"größe €😀", "größe €😀"},
      {"a\tb\x1b[0m\x7f", "a?b?[0m?"},
      {"\xc2\x9b", "??"},           // A C1 control.
      {"\xc0\xaf", "??"},           // Overlong.
      {"\xed\xa0\x80", "???"},      // A surrogate.
      {"\xf4\x90\x80\x80", "????"}, // Past U+10FFFF.
      {"\xff cut \xe2\x82", "? cut ??"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    char *text = arena_printf(test_arena(), "%s", cases[i][0]);
    text_make_printable(text);
    cr_assert_str_eq(text, cases[i][1]);
  }
}

Test(text, the_nearest_word_needs_the_fewest_edits) {
  Nearest nearest = {.word = "Kitten"};
  nearest_offer(&nearest, "sitting");
  cr_assert_eq(nearest.distance, 3);
  nearest_offer(&nearest, "KITE");
  nearest_offer(&nearest, "");
  nearest_offer(&nearest, arena_printf(test_arena(), "%500d", 1));
  cr_assert_str_eq(nearest.best, "KITE");
  cr_assert_eq(nearest.distance, 2);
}
