// Finds a board file by its path or among the shipped ones.
#include "formats/board_file.h"

#include "base/memory_files.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const struct {
  const char *name, *text;
} shipped_boards[] = {
#include "shipped_boards.inc"
};

static bool is_file(const char *path) {
  struct stat status;
  return memory_file(path, false) || (stat(path, &status) == 0 && !S_ISDIR(status.st_mode));
}

BoardFile board_file_load(Arena *arena, const char *path) {
  const bool as_given = strchr(path, '/') || is_file(path);
  const char *name = as_given || text_ends_with(path, ".json") ? path : arena_printf(arena, "%s.json", path);
  if (as_given || is_file(name)) {
    const size_t outer = subject_begin("%s", name);
    const BoardFile file = {name, json_read_object(arena, name)};
    subject_end(outer);
    return file;
  }
  const char *names = NULL;
  for (int i = 0; i < COUNT_OF(shipped_boards); i++) {
    if (strcasecmp(name, shipped_boards[i].name) == 0)
      return (BoardFile){arena_printf(arena, "%s (shipped)", shipped_boards[i].name),
                         json_owned(arena, json_loads(shipped_boards[i].text, 0, NULL))};
    names = text_joined(arena, names, ", ", shipped_boards[i].name);
  }
  fail("%s: the working folder has no such file; give its path, or name a shipped board (%s)", path, names);
}

const Board *board_file_read(Arena *arena, const char *path, Warnings *warnings) {
  return board_file_parse(arena, board_file_load(arena, path), warnings);
}
