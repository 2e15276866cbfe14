#include "tiled/tiler.h"

#include "tiled/estimate.h"
#include "units/axi.h"

#include <inttypes.h>
#include <math.h>

// A tile may be this much slower than the fastest if it moves fewer bytes.
static const double NEAR_ENOUGH = 1.02;

// The finalists are the best few by the estimate, and those with the least traffic within these factors of the
// best.
enum { FASTEST_FINALISTS = 3 };
static const double FRUGAL_MARGINS[] = {1.01, 1.02, 1.035};

// Of a task's traffic. Beyond that, timing a second finalist costs more than it gains.
static const double MOST_BYTES_TO_TRY = 2e8;

typedef struct {
  Tile tile;
  Extent taps;
  bool blocks_first;
  int form; // Which of the task's forms it is for.
  Estimate estimate;
} Candidate;

typedef struct {
  Task given; // Before it was tiled.
  Tile pinned;
  Candidate chosen;
  TaskTime time;
} Known;

enum { FORMS = 3 };

struct Tiler {
  Arena *arena;
  const Progress *progress;
  TaskProgram *program;
  LIST_OF(Known *) known; // Networks repeat their layers.
  // Of the search at hand.
  Task forms[FORMS], *task;
  Tile pinned;
  BusCosts costs;
  double host_cycles, best;
  LIST_OF(Candidate) candidates; // Those that were near the best when they came.
};

Tiler *tiler_new(Arena *arena, const Progress *progress) {
  Tiler *tiler = NEW(arena, Tiler);
  tiler->arena = arena;
  tiler->progress = progress;
  tiler->program = task_program_new(arena);
  return tiler;
}

// The forms of a task.

static bool is_pointwise(const Window *window) {
  return extent_area(window->kernel) == 1 && window->stride.h == 1 && window->stride.w == 1 &&
         !window_is_padded(window) && window->input.h == window->output.h &&
         window->input.w == window->output.w;
}

// If no pixel needs its neighbours, all become one column, which can be cut anywhere.
static void straighten(Task *task) {
  const int64_t pixels = extent_area(task_size(task));
  for (int i = 0; i < task->image_count; i++)
    if (pixels > INT32_MAX ||
        (!is_pointwise(&task->images[i].window) && (i == 0 || extent_area(task->images[i].window.input) > 1)))
      return;
  task->result.window = window_pointwise((Extent){(int)pixels, 1});
  for (int i = 0; i < task->image_count; i++)
    if (is_pointwise(&task->images[i].window))
      task->images[i].window = task->result.window;
}

// Few channels leave most lanes idle. But where the host lays the image out anyway, it can put the taps of each
// kernel row, or of the whole kernel, side by side as channels. The weights are in that order already.
static bool lay_over_lanes(Arena *arena, Task *task, bool whole_kernel) {
  TaskImage *image = &task->images[0];
  const Window *old = &image->window;
  const int64_t taps = whole_kernel ? extent_area(old->kernel) : old->kernel.w,
                channels = taps * image->channels;
  if (task->work != WORK_MATRIX || task_is_float(task) || task->product->groups > 1 || !image->from_host ||
      image->view.windows || image->view.first ||
      tensor_elements(image->view.tensor) != extent_area(old->input) * image->channels ||
      channels > INT32_MAX || (whole_kernel && old->kernel.h == 1) ||
      8 * ceil_div(channels, image->lanes) > 7 * taps * image_blocks(image))
    return false;
  Window laid = *old, rest = window_pointwise(old->output);
  if (!whole_kernel) {
    rest = *old;
    rest.input.w = old->output.w;
    rest.kernel.w = rest.stride.w = rest.dilation.w = laid.kernel.h = laid.stride.h = 1;
    rest.pad.w = rest.pad_after.w = laid.pad.h = 0;
  }
  image->view = (View){image->view.tensor, .width = rest.input.w,
                       .windows = arena_copy(arena, &laid, sizeof laid), .channels = image->channels};
  image->channels = (int)channels;
  image->window = rest;
  return true;
}

int64_t task_extra_host_values(const Task *task) {
  const TaskImage *image = &task->images[0];
  const int64_t values = extent_area(image->window.input) * image->channels,
                given = image->view.windows ? tensor_elements(image->view.tensor) : values;
  return max64(0, values * image->digits - given) +
         (task->computed_weights ? tensor_elements(task->product->weights) : 0);
}

// The time of that, so that the forms can be compared.
static double host_cycles(const Task *task) {
  const Board *board = task->core->board;
  return (double)(task_extra_host_values(task) * task->core->batch) / board->host_mops * board->clock_mhz;
}

// Returns false if the task has no such form.
static bool make_form(Tiler *tiler, const Task *given, int form) {
  Task *task = tiler->task = &tiler->forms[form];
  const Tile pinned = tiler->pinned;
  *task = *given;
  task->frugal = !(pinned.h && pinned.w && pinned.co && pinned.ci);
  if (form > 0 && (tile_is_pinned(pinned) || !lay_over_lanes(tiler->arena, task, form == 2)))
    return false;
  if (!pinned.h && !pinned.w)
    straighten(task);
  tiler->host_cycles = host_cycles(task);
  return true;
}

// The search.

// SRAM_KINDS if all have room.
static SramKind overfull_sram(const Task *task, const Allotment *allotment) {
  SramKind kind = 0;
  while (kind < SRAM_KINDS && allotment->entries[kind] <= min64(task->core->entries[kind], INT32_MAX))
    kind++;
  return kind;
}

static void offer(Tiler *tiler, const Allotment *allotment) {
  Task *task = tiler->task;
  const bool both = task->tile.co < image_blocks(&task->result) &&
                    (task->tile.h < task_size(task).h || task->tile.w < task_size(task).w);
  const Tile pinned = tiler->pinned;
  // Two threads along one axis mean that tiles along it follow each other.
  const bool may[2] = {pinned.oc_threads != 2 && (pinned.h_threads != 1 || task_threads(task) == 1),
                       pinned.h_threads != 2 && (pinned.oc_threads != 1 || task_threads(task) == 1)};
  for (int order = 0; order < 2; order++) {
    if (!may[order] || (order && may[0] && !(both && task->work == WORK_MATRIX)))
      continue;
    task->blocks_first = order;
    Candidate candidate = {task->tile, task->taps, order, (int)(task - tiler->forms),
                           task_estimate(task, allotment, &tiler->costs)};
    candidate.estimate.cycles += tiler->host_cycles;
    tiler->best = fmin(tiler->best, candidate.estimate.cycles);
    if (candidate.estimate.cycles <= tiler->best * FRUGAL_MARGINS[COUNT_OF(FRUGAL_MARGINS) - 1])
      APPEND(tiler->arena, tiler->candidates, candidate);
  }
}

// The next size that is a fair step larger and cuts `whole` as evenly as can be; 0 after the whole.
static int next_size(int size, int whole) {
  const int64_t pieces = ceil_div(whole, size), fewer = min64(pieces - 1, pieces * 3 / 4);
  return fewer ? (int)ceil_div(whole, fewer) : 0;
}

enum { AXES = 4 };

static int *axis_of(Tile *tile, int axis) {
  return (int *[AXES]){&tile->w, &tile->h, &tile->co, &tile->ci}[axis];
}

// Sizes only grow, so the first that does not fit ends an axis. Returns whether any fitted.
// NOLINTNEXTLINE(misc-no-recursion): once for each axis.
static bool try_sizes(Tiler *tiler, Tile *whole, int axis) {
  Task *task = tiler->task;
  if (axis == AXES) {
    const Allotment allotment = task_allotment(task);
    const bool fits = overfull_sram(task, &allotment) == SRAM_KINDS;
    if (fits)
      offer(tiler, &allotment);
    return fits;
  }
  int *size = axis_of(&task->tile, axis);
  const int most = *axis_of(whole, axis), pinned = *axis_of(&tiler->pinned, axis);
  // Narrow tiles have short rows in DRAM, so they are only tried while nothing wider fits well.
  if (axis == 0 && !pinned) {
    int widths[64], count = 0, fitted = 0;
    for (int width = 1; width; width = count < COUNT_OF(widths) ? next_size(width, most) : 0)
      widths[count++] = width;
    for (*size = 1; count > 0 && fitted < 3; fitted += try_sizes(tiler, whole, 1))
      *size = widths[--count];
    return fitted;
  }
  bool any = false;
  for (*size = pinned ? (int)min64(pinned, most) : 1; *size && try_sizes(tiler, whole, axis + 1);
       *size = pinned ? 0 : next_size(*size, most))
    any = true;
  return any;
}

// Whether even one pixel's whole window takes a good part of some SRAM.
static bool kernel_is_large(Task *task) {
  task->tile = (Tile){1, 1, 1, 1, task->tile.oc_threads, task->tile.h_threads};
  const Allotment allotment = task_allotment(task);
  for (SramKind kind = 0; kind < SRAM_KINDS; kind++)
    if (allotment.entries[kind] > task->core->entries[kind] / 6)
      return true;
  return false;
}

// A large kernel is split into runs of rows, and at last into parts of one row, one input block at a time. That
// keeps the order of a sum's terms.
static void try_kernel_splits(Tiler *tiler) {
  Task *task = tiler->task;
  const Extent size = task_size(task), kernel = task_kernel(task);
  const int blocks = image_blocks(&task->result);
  const bool one_block = task->work == WORK_MATRIX && task_is_float(task) && task->product->groups > 1;
  Tile whole = {size.h, size.w, blocks, .ci = one_block ? 1 : task_depth(task, (IndexRange){0, blocks}).count};
  for (task->taps = kernel;;) {
    const bool large = kernel_is_large(task), fits = try_sizes(tiler, &whole, 0);
    if (extent_area(task->taps) == 1 || tiler->pinned.ci > 1 || (fits && (!large || !task->frugal)))
      return;
    int *side = task->taps.h > 1 ? &task->taps.h : &task->taps.w;
    *side = (*side + 1) / 2;
    whole.ci = 1;
  }
}

static void try_threads(Tiler *tiler) {
  const Tile pinned = tiler->pinned;
  const bool overlaps = tiler->task->core->board->sram_ports > 1,
             pinned_two = pinned.oc_threads > 1 || pinned.h_threads > 1;
  if (pinned_two && !overlaps)
    fail("its tile has two threads, but an SRAM with one port cannot load and compute at once; set SRAM_PORTS "
         "to 2");
  const int most = pinned_two || (overlaps && !(pinned.oc_threads && pinned.h_threads)) ? 2 : 1;
  for (int threads = most; threads > pinned_two; threads--) {
    tiler->task->tile = (Tile){.oc_threads = threads, .h_threads = 1};
    try_kernel_splits(tiler);
  }
}

static _Noreturn void fail_to_fit(const Tiler *tiler, Task *smallest) {
  static const char *const keys[SRAM_KINDS] = {"INP", "WGT", "ACC", "ACC", "UOP"};
  Tile *tile = &smallest->tile;
  const Allotment allotment = task_allotment(smallest);
  const SramKind kind = overfull_sram(smallest, &allotment);
  fail("a tile of %d x %d pixels, %d x %d blocks and %d thread%s needs %" PRId64
       " rows of the %s SRAM, which has %" PRId64 "; raise LOG_%s_BUFF_SIZE%s",
       tile->h, tile->w, tile->co, tile->ci, task_threads(smallest), task_threads(smallest) > 1 ? "s" : "",
       allotment.entries[kind], sram_name(kind == SRAM_OUTPUT ? SRAM_ACCUMULATOR : kind),
       smallest->core->entries[kind], keys[kind],
       tile_is_pinned(tiler->pinned) ? ", or pin a smaller tile" : "");
}

// The finals.

static Task *apply(Tiler *tiler, const Candidate *candidate) {
  Task *task = &tiler->forms[candidate->form];
  const int threads = candidate->tile.oc_threads;
  task->tile = candidate->tile;
  task->tile.oc_threads = candidate->blocks_first ? threads : 1;
  task->tile.h_threads = candidate->blocks_first ? 1 : threads;
  task->taps = candidate->taps;
  task->blocks_first = candidate->blocks_first;
  return task;
}

// Takes out the fastest candidate or, given a margin, the one with the least traffic within it, provided that
// is less than `most_bytes`.
static bool take_finalist(Tiler *tiler, double margin, double most_bytes, Candidate *finalist) {
  Candidate *best = NULL;
  for (Candidate *each = tiler->candidates.items; each < tiler->candidates.items + tiler->candidates.count;
       each++) {
    const Estimate *it = &each->estimate;
    if (margin > 0 && (it->cycles > tiler->best * margin || it->bytes >= most_bytes))
      continue;
    if (!best || (margin > 0 && it->bytes != best->estimate.bytes ? it->bytes < best->estimate.bytes
                                                                  : it->cycles < best->estimate.cycles))
      best = each;
  }
  if (best) {
    *finalist = *best;
    *best = tiler->candidates.items[--tiler->candidates.count];
  }
  return best;
}

static int choose_finalists(Tiler *tiler, Candidate *finalists) {
  int count = take_finalist(tiler, 0, 0, finalists);
  if (finalists[0].estimate.bytes > MOST_BYTES_TO_TRY) {
    take_finalist(tiler, NEAR_ENOUGH, finalists[0].estimate.bytes, finalists);
    return 1;
  }
  while (count < FASTEST_FINALISTS && take_finalist(tiler, 0, 0, &finalists[count]))
    count++;
  for (int i = 0; i < COUNT_OF(FRUGAL_MARGINS); i++) {
    double least = INFINITY;
    for (int known = 0; known < count; known++)
      least = fmin(least, finalists[known].estimate.bytes);
    count += take_finalist(tiler, FRUGAL_MARGINS[i], 0.97 * least, &finalists[count]);
  }
  return count;
}

static void run_finals(Tiler *tiler, Known *known) {
  Candidate finalists[FASTEST_FINALISTS + COUNT_OF(FRUGAL_MARGINS)] = {0};
  TaskTime times[COUNT_OF(finalists)];
  double cycles[COUNT_OF(finalists)], fastest = INFINITY;
  const int count = choose_finalists(tiler, finalists);
  for (int i = 0; i < count; i++) {
    const Task *task = apply(tiler, &finalists[i]);
    const Launch launch = {.give_up = i ? (int64_t)(NEAR_ENOUGH * fastest) + 1 : 0,
                           .progress = tiler->progress,
                           .expected_cycles = (int64_t)finalists[i].estimate.cycles};
    times[i] = task_run(tiler->program, task, launch);
    cycles[i] = (double)times[i].tally.cycles + host_cycles(task);
    fastest = fmin(fastest, cycles[i]);
  }
  double least = INFINITY;
  for (int i = 0; i < count; i++) {
    // Among tiles of much the same traffic, the faster wins.
    const double bytes = (double)(times[i].tally.bytes[0] + times[i].tally.bytes[1]) * cycles[i] / fastest;
    if (cycles[i] <= NEAR_ENOUGH * fastest && bytes < least) {
      least = bytes;
      known->chosen = finalists[i];
      known->time = times[i];
    }
  }
}

static bool images_alike(const TaskImage *a, const TaskImage *b) {
  return a->channels == b->channels && a->wide == b->wide && a->from_host == b->from_host &&
         datatype_equal(a->type, b->type) && !a->fill == !b->fill && !a->view.windows == !b->view.windows &&
         memcmp(&a->window, &b->window, sizeof(Window)) == 0 &&
         (buffer_address(a->buffer) - buffer_address(b->buffer)) % AXI_PAGE_BYTES == 0;
}

// Whether the two get the same program, apart from addresses and constants.
static bool tasks_alike(const Task *a, const Task *b) {
  bool alike = a->work == b->work && a->image_count == b->image_count && a->pass_count == b->pass_count &&
               images_alike(&a->result, &b->result) &&
               a->core->entry_bytes[SRAM_WEIGHT] == b->core->entry_bytes[SRAM_WEIGHT] && a->start == b->start &&
               a->gathers == b->gathers && a->weight_lanes == b->weight_lanes &&
               !a->weight_offset == !b->weight_offset && a->weight_ratio == b->weight_ratio &&
               (!task_on_array(a) || a->product->groups == b->product->groups);
  for (int i = 0; alike && i < a->image_count; i++)
    alike = images_alike(&a->images[i], &b->images[i]);
  for (int i = 0; alike && i < a->pass_count; i++)
    alike = a->passes[i].image == b->passes[i].image &&
            !a->passes[i].formula.name == !b->passes[i].formula.name &&
            a->passes[i].formula.passes == b->passes[i].formula.passes;
  return alike;
}

static const Known *search(Tiler *tiler, const Task *task) {
  for (int i = 0; i < tiler->known.count; i++) {
    const Known *known = tiler->known.items[i];
    if (tasks_alike(&known->given, task) && memcmp(&known->pinned, &tiler->pinned, sizeof(Tile)) == 0) {
      make_form(tiler, task, known->chosen.form);
      return known;
    }
  }
  tiler->costs = bus_costs(task->core);
  tiler->best = INFINITY;
  tiler->candidates.count = 0;
  for (int form = 0; form < FORMS; form++)
    if (make_form(tiler, task, form))
      try_threads(tiler);
  if (tiler->candidates.count == 0)
    fail_to_fit(tiler, &tiler->forms[0]);
  Known *known = NEW(tiler->arena, Known);
  known->given = *task;
  known->pinned = tiler->pinned;
  run_finals(tiler, known);
  APPEND(tiler->arena, tiler->known, known);
  return known;
}

TaskTime tiler_tile(Tiler *tiler, Task *task, Tile pinned) {
  tiler->pinned = pinned;
  const Known *known = search(tiler, task);
  *task = *apply(tiler, &known->chosen);
  return known->time;
}
