#include "report/image_report.h"

#include "formats/json.h"
#include "report/json_values.h"
#include "report/text_values.h"
#include "report/tiled_report.h"
#include "tiled/machine/datapath.h"

#include <inttypes.h>

// As [blocks, pixels, frames, lanes].
static Shape image_shape_of(ImageUse use) {
  const bool stored = use.image == &use.task->result;
  const TiledCore *core = use.task->core;
  const int lanes =
      entry_format(core, stored ? result_buffer(use.task) : image_buffer(use.image), LANES_SIGNED).lanes;
  return (Shape){4,
                 {(int64_t)image_blocks(use.image) * use.image->digits, extent_area(use.image->window.input),
                  core->batch, lanes / core->batch}};
}

static int64_t lane_bits(ImageUse use) {
  return use.image->wide ? use.task->core->board->accumulator_bits : use.task->core->board->input_bits;
}

// Whether the image is other than its tensor's pixels and channels, each once and in order.
static const char *arrangement(const TaskImage *image) {
  const int64_t values = extent_area(image->window.input) * image->channels,
                all = tensor_elements(image->view.tensor);
  return image->digits > 1     ? "digits"
         : image->view.windows ? "windows"
         : values < all        ? "part"
         : values > all        ? "broadcast"
                               : "whole";
}

static json_t *uses_json(Arena *arena, const ImageUses *uses) {
  json_t *list = json_array();
  for (const ImageUse *use = uses->items; use < uses->items + uses->count; use++) {
    const Shape shape = image_shape_of(*use);
    json_array_append_new(
        list, json_pack("{so ss sI so si sI}", "tensor", json_name(arena, use->image->view.tensor->name),
                        "holds", arrangement(use->image), "address", buffer_address(use->image->buffer),
                        "shape", json_integers(shape.dims, shape.rank), "channels", use->image->channels,
                        "lane_bits", lane_bits(*use)));
  }
  return list;
}

static json_t *program_json(Arena *arena, const JoinedProgram *program) {
  return json_pack("{sI sI sb so so so so}", "address", program->address, "count", program->count, "plain",
                   program->plain, "first_layer", json_name(arena, program->first_layer), "last_layer",
                   json_name(arena, program->last_layer), "inputs", uses_json(arena, &program->inputs),
                   "results", uses_json(arena, &program->results));
}

static json_t *report_json(Arena *arena, const void *result) {
  const MemoryImage *image = result;
  json_t *programs = json_array();
  for (int i = 0; i < image->programs.count; i++)
    json_array_append_new(programs, program_json(arena, &image->programs.items[i]));
  return json_pack("{sI so so so}", "bytes", image->bytes, "extensions",
                   extensions_json(plan_extensions(image->plan)), "board",
                   tiled_board_json(arena, image->plan->board), "programs", programs);
}

static void print_uses(Arena *arena, FILE *stream, const char *verb, const ImageUses *uses) {
  for (const ImageUse *use = uses->items; use < uses->items + uses->count; use++)
    fprintf(stream, "  %-9s %s (%s) at %" PRId64 ", as %s lanes of %" PRId64 " bits\n", verb,
            text_printable(arena, use->image->view.tensor->name), arrangement(use->image),
            buffer_address(use->image->buffer), shape_text(image_shape_of(*use)).text, lane_bits(*use));
}

LazyJson image_report(const Headline *headline, const MemoryImage *image) {
  Arena *arena = headline->arena;
  FILE *stream = headline->stream;
  add_tiled_board(headline, image->plan->board);
  headline_add(headline, LINE_PLAIN, "Image",
               "%s, with %d program%s. Images are [blocks, pixels, frames, lanes]",
               figure_bytes(image->bytes).text, image->programs.count, plural(image->programs.count));
  for (const JoinedProgram *program = image->programs.items;
       program < image->programs.items + image->programs.count; program++) {
    fprintf(stream, "Program     --instructions %" PRId64 ":%" PRId64 ", layers %s to %s: %s\n",
            program->address, program->count, text_printable(arena, program->first_layer),
            text_printable(arena, program->last_layer), program->plain ? "plain VTA" : "with extensions");
    print_uses(arena, stream, "reads", &program->inputs);
    print_uses(arena, stream, "leaves", &program->results);
  }
  return (LazyJson){report_json, image};
}
