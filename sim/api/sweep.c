// The command sweep: it reads the grid from the options, runs its points or merges its shards, and reports.
#include "api/commands.h"
#include "api/model.h"
#include "base/trials.h"
#include "report/page/sweep_page.h"
#include "sweep/front.h"
#include "sweep/space.h"
#include "units/fit.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

enum { USUAL_FRAMES = 8, MOST_FRAMES = 100 * 1000 };

static int add_bytes(const char *bytes, size_t size, void *checksum) {
  *(uint32_t *)checksum = (uint32_t)crc32_z(*(uint32_t *)checksum, (const Bytef *)bytes, size);
  return 0;
}

static void add_text(uint32_t *checksum, const char *text) { add_bytes(text, strlen(text) + 1, checksum); }

static void add_json(uint32_t *checksum, const json_t *value) {
  json_dump_callback(value, add_bytes, checksum, JSON_COMPACT | JSON_SORT_KEYS);
}

static void add_values(Job *job, uint32_t *checksum, const char *option) {
  const Texts values = option_texts(job, option);
  for (int i = 0; i < values.count; i++)
    add_text(checksum, values.items[i]);
}

static void add_file(Job *job, uint32_t *checksum, const char *option) {
  if (!option_given(job, option))
    return;
  Arena *file = arena_child(&job->arena);
  const Bytes bytes = file_read(file, option_text(job, option), MAX_FILE_BYTES);
  add_bytes((const char *)bytes.data, bytes.size, checksum);
  arena_release(file);
}

// Of contents and not of paths, so that shards may run anywhere.
static const char *identify(Job *job, const SweepSpace *space) {
  static const char *const options[] = {"seed", "fifos", "fpga-part", "clock-ns", "source-valid", "sink-ready"};
  uint32_t sums[SWEEP_PARTS] = {0};
  for (int i = 0; i < space->grid.axes.count; i++) {
    add_text(&sums[PART_GRID], space->grid.axes.items[i].name);
    add_json(&sums[PART_GRID], space->grid.axes.items[i].values);
  }
  add_file(job, &sums[PART_MODEL], "model");
  add_file(job, &sums[PART_MODEL], "folding");
  add_values(job, &sums[PART_MODEL], "cut");
  add_values(job, &sums[PART_MODEL], "shape");
  for (int i = 0; i < space->model->layers.count; i++) { // They may come from other files.
    const Layer *layer = space->model->layers.items[i];
    if (layer_is_product(layer) && layer->product.weights->values)
      add_bytes(layer->product.weights->values, tensor_bytes(layer->product.weights), &sums[PART_MODEL]);
  }
  if (space->on_board)
    add_json(&sums[PART_BOARD], space->board.keys);
  add_text(&sums[PART_OPTIONS], arena_printf(&job->arena, "%s %d", accelsim_version(), (int)space->frames));
  for (int i = 0; i < COUNT_OF(options); i++)
    add_text(&sums[PART_OPTIONS], option_text_or(job, options[i], ""));
  if (option_given(job, "finn-version"))
    add_text(&sums[PART_OPTIONS], option_text(job, "finn-version"));
  if (option_given(job, "board"))
    add_text(&sums[PART_OPTIONS], finn_board_part(option_text(job, "board")));
  return sweep_id(&job->arena, sums);
}

static Texts columns_of(Arena *arena, const SweepSpace *space) {
  Texts axes = {0};
  for (int i = 0; i < space->grid.axes.count; i++)
    APPEND(arena, axes, space->grid.axes.items[i].name);
  return sweep_columns(arena, axes,
                       SWEEP_IS_RECENT | (space->on_board ? SWEEP_ON_BOARD : 0) |
                           (space->machine ? 0 : SWEEP_OF_BOTH) |
                           (space_has_machine(space, &tiled_machine) ? SWEEP_OF_TILED : 0) |
                           (space_has_machine(space, &dataflow_machine) ? SWEEP_OF_DATAFLOW : 0));
}

// Fails at whatever is wrong with all points alike.
static const SweepSpace *space_new(Job *job) {
  const Texts axes = option_texts(job, "vary");
  if (!axes.count)
    fail("nothing is varied; add an option such as --vary LOG_BLOCK=3..5 or --vary '*.PE=1,2,4'");
  SweepSpace *space = NEW(&job->arena, SweepSpace);
  space->grid = grid_parse(&job->arena, axes);
  space->frames = option_integer(job, "frames", 1, MOST_FRAMES, USUAL_FRAMES);
  job->only_times = !grid_varies_machine(&space->grid) && !job_asks_for_dataflow(job);
  space->model = job_model(job);
  space->machine = grid_varies_machine(&space->grid) ? NULL : job_machine(job, space->model);
  if (!space->machine && option_given(job, "arch"))
    fail("--vary arch would override --arch; leave that out");
  const bool needs_board = space_has_machine(space, &tiled_machine);
  space->on_board = needs_board || option_given(job, "config");
  space->board = board_file_load(&job->arena, job_board_name(job));
  board_file_parse(&job->arena, space->board, &job->warnings);
  space->options = job_setup_options(job, needs_board);
  space->elaboration = job_elaboration(job);
  const RunContext context = job_context(job);
  knobs_find(&context, space);
  if (space->folds && space->units)
    warn(&job->warnings, "no folding was given, so each dataflow point is folded to the multipliers of the "
                         "tiled machine on its board, with unbounded FIFOs");
  space->columns = columns_of(&job->arena, space);
  space->id = identify(job, space);
  return space;
}

typedef struct {
  const SweepSpace *space;
  SweepRows *rows;
  Journal journal; // Zeroed without --out.
  Points due;
} Sweep;

static void *run_point(void *context, int64_t index, Arena *arena, const Progress *progress) {
  const Sweep *sweep = context;
  return point_row(arena, sweep->space, sweep->due.items[index], progress);
}

static void keep_row(void *context, void *row) {
  const Sweep *sweep = context;
  if (sweep->journal.stream)
    journal_append(&sweep->journal, row);
  sweep_rows_add(sweep->rows, row, "");
}

static void run_grid(Job *job, SweepRows *rows, SweepReport *report) {
  const char *path = option_text(job, "out");
  if (option_given(job, "shard") && !path)
    fail("a shard's rows must be kept for the merge; add --out FILE.csv");
  const Shard shard = shard_parse(option_text_or(job, "shard", "1/1"));
  const int threads = job_threads(job);
  Sweep sweep = {.space = space_new(job), .rows = rows};
  rows->advice = "to keep that file and start anew, give another --out";
  rows->columns = sweep.space->columns;
  rows->id = sweep.space->id;
  rows->points = sweep.space->grid.points;
  // A misspelt objective should not cost a sweep.
  front_objectives(&job->arena, rows->columns, option_text(job, "pareto"));
  if (path)
    sweep.journal = journal_open(job->outputs.arena, rows, path);
  report->title = job_model_name(job);
  report->resumed = rows->count;
  for (int64_t point = shard.first; point <= rows->points; point += shard.count)
    if (!sweep_has_row(rows, point))
      APPEND(&job->arena, sweep.due, (int)point);
  if (trials_run(&job->arena, &(Trials){sweep.due.count, threads, "sweeping", run_point, keep_row, &sweep},
                 &job->progress))
    return;
  if (path)
    fail_as(ERROR_CANCELLED, "interrupted; %s keeps %" PRId64 " rows, and the same command goes on from there",
            path, rows->count);
  fail_as(ERROR_CANCELLED, "interrupted; with --out, finished rows would have been kept");
}

static void merge(Job *job, Texts words, SweepRows *rows, SweepReport *report) {
  if (!text_equal(words.items[0], "merge"))
    fail("sweep takes no argument '%s'; a model goes with --model, and files of rows after 'merge'",
         words.items[0]);
  if (words.count < 2)
    fail("there is nothing to merge; name the shards' files after 'merge'");
  for (int i = 0; i < job->given.count; i++) {
    const accelsim_option *option = job->given.items[i].option;
    if (option && !text_is_among(option->name, "out pareto html json"))
      fail("a merge needs only the files of rows; leave --%s out", option->name);
  }
  rows->advice = "give only the shards of one sweep";
  for (int i = 1; i < words.count; i++)
    sweep_rows_read(rows, words.items[i]);
  if (!rows->count)
    fail("%s has no rows; run the sweep first", words.items[1]);
  for (int64_t point = 1; point <= rows->points; point++)
    if (!sweep_has_row(rows, point))
      fail("%" PRId64 " of the %" PRId64 " points have no row, the first being point %" PRId64
           "; give every shard's file, and run unfinished shards again",
           rows->points - rows->count, rows->points, point);
  report->title = report->file ? report->file : words.items[1];
}

static void report_lack_of_sound_points(Job *job, const SweepReport *report) {
  const Points *faulty = &report->with_status[POINT_FAULTY];
  if (!faulty->count)
    warn(&job->warnings, "no point could be timed");
  else if (report->rows->count == report->rows->points) // Otherwise another shard may have some.
    fault(
        &job->warnings, NULL, "no-sound-point",
        "every point that could be timed is faulty; follow the fixes in the faults of a row, such as point %d",
        faulty->items[0]);
}

void command_sweep(Job *job) {
  Arena *arena = &job->arena;
  SweepRows *rows = NEW(arena, SweepRows);
  SweepReport *report = NEW(arena, SweepReport);
  rows->arena = arena;
  *report = (SweepReport){.file = option_text(job, "out"), .rows = rows};
  FILE *page = option_result_file(job, "html");
  const Texts words = option_texts(job, NULL);
  if (words.count)
    merge(job, words, rows, report);
  else
    run_grid(job, rows, report);
  const RunContext context = job_context(job);
  front_find(&context, report, option_text(job, "pareto"));
  if (rows->count && !report->with_status[POINT_OK].count)
    report_lack_of_sound_points(job, report);
  if (report->file) // Rows came as they were finished. Sorted, they do not depend on threads, shards or kills.
    sweep_rows_write(rows, &job->outputs, report->file);
  job->json = sweep_report(&job->headline, report);
  if (page)
    sweep_page_write(arena, page, job_report(job), &job->headline, report);
}
