// Stalls and windows, against the activity of every cycle.
#include "base/numbers.h"
#include "dataflow/activity.h"
#include "support/inputs.h"
#include "support/job.h"
#include "support/random_design.h"
#include "tiled/machine/recorder.h"

// A letter for each cycle: w for working, s for starved, b for blocked.
static char *letters_of(const Track *track, int64_t cycles) {
  char *letters = NEW_ARRAY(test_arena(), char, cycles + 1), *end = letters;
  for (int i = 0; i < track->spans.count; i++)
    for (int activity = 0; activity < ACTIVITIES; activity++)
      for (int64_t left = track->spans.items[i].cycles[activity]; left && end < letters + cycles; left--)
        *end++ = "wsb"[activity];
  return letters;
}

static void assert_track(const Timeline *timeline, int index, const char *letters) {
  Stall first = {0}, longest = {0};
  for (const char *at = strchr(letters, 'b'); at; at = strchr(at + strspn(at, "b"), 'b')) {
    const Stall stall = {at - letters, at - letters + (int64_t)strspn(at, "b")};
    first = first.end ? first : stall;
    longest = stall.end - stall.start > longest.end - longest.start ? stall : longest;
  }
  const Stalls *stalls = &timeline->tracks.items[index].stalls;
  cr_assert_eq(timeline->stalls_until, timeline->cycles);
  cr_assert_arr_eq(&stalls->first, &first, sizeof first);
  cr_assert_arr_eq(&stalls->longest, &longest, sizeof longest);
  const Timeline *window = timeline->window;
  cr_assert_arr_eq(letters_of(&window->tracks.items[index], window->cycles - window->first),
                   letters + window->first, (size_t)(window->cycles - window->first));
}

// By node.
static char **step_all(const Design *design, int64_t cycles) {
  Arena *arena = test_arena();
  Stepper stepper = stepper_new(arena, design, false);
  char **letters = NEW_ARRAY(arena, char *, design->layer_nodes);
  Span *seen = NEW_ARRAY(arena, Span, design->layer_nodes);
  for (int node = 0; node < design->layer_nodes; node++)
    letters[node] = NEW_ARRAY(arena, char, cycles + 1);
  for (int64_t cycle = 0; cycle < cycles; cycle++) {
    stepper_step(&stepper);
    for (int node = 0; node < design->layer_nodes; node++)
      for (int activity = 0; activity < ACTIVITIES; activity++)
        if (stepper.circuit->units[node].tallies[activity] > seen[node].cycles[activity]) {
          seen[node].cycles[activity]++;
          letters[node][cycle] = "wsb"[activity];
        }
  }
  return letters;
}

Test(close_up, random_designs_have_the_stalls_and_window_that_stepping_shows) {
  enum { CYCLES = 8000 };
  Arena *arena = test_arena();
  Random random = {1};

  for (int trial = 0; trial < 40; trial++) {
    const Design *design = design_with_frames(arena, random_design(arena, &random, 4), 1);
    design = design_with_frames(arena, design,
                                2 + CYCLES / timing_by_stepping(arena, design, false, &(Progress){0})->cycles);
    const Timing *timing = timing_by_stepping(arena, design, false, &(Progress){0});
    const int64_t middle = timing->cycles / 2;
    Timeline *timeline = (Timeline *)design_timeline(arena, timing, NULL, &(Progress){0});
    timeline_restart_in_slices(timeline); // As a longer run would, so that it gets a window.
    add_close_up(timeline, timing, (CloseUp){middle, trial % 2 ? middle + 99 : -1}, &(Progress){0});
    char **letters = step_all(design, timing->cycles);
    for (int node = 0, tracks = 0; node < design->layer_nodes; node++)
      if (!is_fifo(design->nodes.items[node].layer))
        assert_track(timeline, tracks++, letters[node]);
    const Timeline *window = timeline->window;

    cr_assert(trial % 2 ? window->first == middle && window->cycles == min64(middle + 100, timing->cycles)
                        : window->first <= middle && middle < window->cycles);
  }
}

enum { STORES = 100000, PERIOD = 16 };

// The store module waits for 1 to 7 cycles before each instruction, and once for 12.
static int64_t wait_before(int instruction) { return instruction == 77777 ? 12 : 1 + (instruction + 2) % 7; }

static void run_stores(void *context, RunWatcher *watcher) {
  (void)context;
  for (int64_t i = 0; i < STORES; i++)
    watcher->ended(watcher, &(Instruction){.opcode = OPCODE_STORE},
                   &(Course){.start = PERIOD * i + wait_before((int)i),
                             .end = PERIOD * i + PERIOD - 1,
                             .waited = WAIT_NEXT});
}

Test(close_up, a_long_program_has_exact_stalls_and_a_window) {
  enum { CYCLES = STORES * PERIOD };
  const Timeline *timeline =
      record_timeline(test_arena(), CYCLES, 10, &(CloseUp){1000003, 1000100}, run_stores, NULL);
  char *letters = NEW_ARRAY(test_arena(), char, CYCLES + 1);
  for (int cycle = 0; cycle < CYCLES; cycle++)
    letters[cycle] = cycle % PERIOD < wait_before(cycle / PERIOD) ? 'b' : 'w';
  cr_assert(timeline->window && timeline->window->first == 1000003 && timeline->window->cycles == 1000101);
  assert_track(timeline, UNIT_STORE, letters);
}

Test(close_up, trace_cycles_choose_the_pages_window) {
  const char *model = project_path("models/stall.json"), *page = scratch_path("page.html");
  job_done(RUN_JOB("run", "model", model, "frames", "8000", "html", page, "trace-cycles", "5000:5099"));
  assert_contains(read_text(page), "\"window\":{\"first\":5000,\"cycles\":5100,");
  assert_contains(job_done(RUN_JOB("run", "model", model, "html", page, "trace-cycles", "900000:")).warnings,
                  "none of the run's");
}

Test(close_up, the_window_holds_the_first_wrong_value) {
  const char *model = project_path("models/stall.json"), *page = scratch_path("page.html"),
             *out = scratch_path("out.npy");
  job_done(RUN_JOB("run", "model", model, "frames", "8000", "output", out));
  const Bytes right = raw_file_read(test_arena(), out, MAX_FILE_BYTES);
  uint8_t *wrong = arena_copy(test_arena(), right.data, right.size);
  wrong[right.size / 2] ^= 1;
  const JobResult job = RUN_JOB("run", "model", model, "frames", "8000", "expect",
                                scratch_file("wrong.npy", wrong, right.size), "html", page);
  const int64_t cycle = report_integer(job.report, "mismatch.cycle");
  cr_assert(strstr(read_text(page), arena_printf(test_arena(), "\"window\":{\"first\":%ld,\"cycles\":%ld,",
                                                 cycle - 1000, cycle + 1000)));
}

Test(close_up, stalls_are_found_in_a_run_too_long_to_step) {
  const char *page = scratch_path("page.html");
  const JobResult job =
      job_done(RUN_JOB("run", "model", project_path("models/stall.json"), "frames", "700000", "html", page));
  cr_assert(strstr(read_text(page),
                   arena_printf(test_arena(), "\"stallsUntil\":%ld,", report_integer(job.report, "cycles"))));
}
