// Parses --shape, and looks at the headers of the --input files.
#include "api/model.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/npz.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static NamedShape parse_shape(Arena *arena, const char *text) {
  const char *equals = strrchr(text, '=');
  NamedShape named = {.name = equals ? arena_printf(arena, "%.*s", (int)(equals - text), text) : NULL};
  for (char *next = (char *)(equals ? equals + 1 : text);; next++) {
    const int64_t size = strtoll(next, &next, 10);
    if (size < 1 || size > MAX_TENSOR_ELEMENTS || named.shape.rank == MAX_RANK - 1 || !strchr("x,", *next))
      fail("--shape %s: give up to %d positive sizes, as in 1x3x224x224 or image=1x3x224x224", text,
           MAX_RANK - 1);
    named.shape.dims[named.shape.rank++] = size;
    if (!*next)
      return named;
  }
}

// A pipe could not be read again, and a .bin file has no shape.
static Shape shape_in_file(void *context, const char *input) {
  Job *job = context;
  const NamedValues files = option_named_values(job, "input");
  for (const Named *file = files.items; file < files.items + files.count; file++) {
    struct stat status;
    if (file->name && !text_equal(file->name, input))
      continue;
    if (file->array)
      return array_of_caller(&job->arena, *file).layout.shape;
    if (text_ends_with(file->path, ".bin") || (stat(file->path, &status) == 0 && S_ISFIFO(status.st_mode)))
      break;
    return (text_ends_with(file->path, ".npz") ? npz_open(&job->arena, file->path, input)
                                               : npy_open(&job->arena, file->path))
        .layout.shape;
  }
  return (Shape){0};
}

InputShapes job_input_shapes(Job *job) {
  InputShapes shapes = {.in_file = shape_in_file, .context = job};
  const Texts texts = option_texts(job, "shape");
  for (int i = 0; i < texts.count; i++)
    APPEND(&job->arena, shapes.named, parse_shape(&job->arena, texts.items[i]));
  return shapes;
}
