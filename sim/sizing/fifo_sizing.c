// Runs the search for depths, judges its result, and keeps the best so far if it is stopped.
#include "sizing/fifo_sizing.h"

#include "dataflow/elaborate.h"
#include "dataflow/interval.h"
#include "sizing/steps.h"

enum { BITS_WORTH_A_NOTE = 18 << 10 }; // One block RAM.

int64_t node_fifo_bits(const Design *design, const Node *node) {
  const int depth = node_fifo(node).depth;
  return depth ? depth * stream_width(design, node->inputs.items[0]) : 0;
}

typedef struct {
  Arena *arena;
  SizingGoal goal;
  Warnings *warnings;
  const Progress *callers;
  Progress progress; // The caller's, with the share that is done.
  double done;
  _Atomic int64_t work;
  bool stopped, hazards_are_known;
  Candidate main;
  Sizing *sizing;
} Sizer;

static bool goes_on(void *context, const char *stage, double fraction) {
  (void)stage, (void)fraction;
  Sizer *sizer = context;
  const Progress *callers = sizer->callers;
  sizer->stopped |= callers->report && !callers->report(callers->context, "sizing", sizer->done);
  return !sizer->stopped;
}

static void size(Candidate *candidate) {
  *candidate->study.done = 0;
  find_depths(candidate);
  make_safe(candidate);
}

// The bench has the run, unless words were added for safety.
static Pace pace_of_best(const Candidate *candidate) {
  return study_pace(&candidate->study, 0, NULL, candidate->best.depths);
}

static SizingPoint point_of(const Candidate *candidate) {
  return (SizingPoint){pace_of_best(candidate).interval,
                       depths_bits(candidate->study.design, candidate->best.depths)};
}

static Candidate slowed(const Sizer *sizer, double factor) {
  Candidate slower = sizer->main;
  slower.study.interval = ceil(factor * point_of(&sizer->main).interval);
  return slower;
}

// Zeros if it is not safe.
static SizingPoint safe_point(Candidate candidate) {
  size(&candidate);
  return first_unmet(candidate.conditions) ? (SizingPoint){0} : point_of(&candidate);
}

static void look_for_bargain(const Sizer *sizer) {
  const int64_t bits = point_of(&sizer->main).fifo_bits;
  const Candidate slower = slowed(sizer, 1.01);
  if (sizer->goal.interval || bits < BITS_WORTH_A_NOTE ||
      !can_lose_most_bits(&slower.study, slower.best.depths))
    return;
  const SizingPoint point = safe_point(slower);
  if (2 * point.fifo_bits < bits)
    sizer->sizing->bargain = point;
}

// Only points that save something are kept.
static void add_trade_off(const Sizer *sizer) {
  static const double slowdowns[] = {1.01, 1.02, 1.05, 1.1, 1.25, 1.5, 2};
  Sizing *sizing = sizer->sizing;
  APPEND(sizer->arena, sizing->trade_off, point_of(&sizer->main));
  for (int i = 0; i < COUNT_OF(slowdowns); i++) {
    const SizingPoint point = safe_point(slowed(sizer, slowdowns[i]));
    if (point.interval && point.fifo_bits < sizing->trade_off.items[sizing->trade_off.count - 1].fifo_bits)
      APPEND(sizer->arena, sizing->trade_off, point);
  }
}

// Replaces one unit after another by its HLS form, until what is left can be sized.
static const char *fix_beyond_fifos(Sizer *sizer, const Condition *unmet) {
  const Design *design = sizer->main.study.design;
  bool *replaced = NEW_ARRAY(sizer->arena, bool, design->layer_nodes);
  if (unmet->hazard->advice)
    return unmet->hazard->advice;
  for (Candidate easier; unmet && !unmet->hazard->advice; unmet = first_unmet(easier.conditions)) {
    replaced[unmet->victim] = true;
    easier = (Candidate){.study = sizer->main.study};
    choose_scenarios(&easier.study, design_with_hls_units(sizer->arena, design, replaced));
    size(&easier);
  }
  return arena_printf(sizer->arena, "%s, and size the design again",
                      replacement_text(sizer->arena, design, replaced));
}

static bool condition_stalls(const Condition *condition) {
  const Design *design = condition->design;
  bool any = false;
  for (int node = design->layer_nodes; node < design->nodes.count; node++)
    any |= design->nodes.items[node].control.period > 0;
  return any;
}

static void report_hazards(Sizer *sizer) {
  const Conditions conditions = sizer->main.conditions;
  const Condition *unmet = first_unmet(conditions);
  if (unmet)
    report_hazard(sizer->warnings, unmet->design, unmet->victim, unmet->hazard,
                  unmet->design->memory ? "with all FIFOs that were tried, on the board"
                                        : "with all FIFOs that were tried",
                  fix_beyond_fifos(sizer, unmet));
  for (int i = 0; i < conditions.count; i++) {
    const Condition *condition = &conditions.items[i];
    const bool stalls = condition_stalls(condition);
    sizer->sizing->stall_patterns += stalls;
    if (stalls && condition->hazard)
      APPEND(sizer->arena, sizer->sizing->unsafe_stalls, condition->design->setup);
    if (condition->required && !condition->hazard && !condition->for_ever)
      warn(sizer->warnings,
           "%s the design had not begun to repeat itself when the check for wrong values ended; run it with "
           "more --frames",
           condition->design->memory ? "on the board" : "between ideal ends");
    if (condition->hazard && !unmet)
      warn(sizer->warnings, "node %s: %s, %s; build it with HLS to be safe",
           condition->design->nodes.items[condition->victim].name,
           stalls ? "if the design's ends stall as size-fifos --json lists"
                  : "if the HLS units get other pipeline depths than usual",
           condition->hazard->cause);
  }
}

static void size_and_judge(void *context) {
  Sizer *sizer = context;
  Candidate *main = &sizer->main;
  size(main);
  report_hazards(sizer);
  sizer->hazards_are_known = true;
  sizer->sizing->least_bits =
      lower_bound(&main->study, main->best.depths, sizer->work / 16 * 17 + main->study.effort);
  look_for_bargain(sizer);
  if (sizer->goal.trade_off)
    add_trade_off(sizer);
}

static void describe(const Sizer *sizer) {
  const Study *study = &sizer->main.study;
  const Verified *best = &sizer->main.best;
  Sizing *sizing = sizer->sizing;
  sizing->sized = sized_network(sizer->arena, study->design, best->depths);
  sizing->point = point_of(&sizer->main);
  sizing->latency = pace_of_best(&sizer->main).latency;
  sizing->unbounded_interval = study->scenarios.items[0].interval;
  sizing->bottleneck = study->design->nodes.items[study->scenarios.items[0].slowest].name;
  sizing->scenarios = best->scenarios;
  sizing->is_least = best->is_least;
  sizing->safety_bits = best->safety_bits;
  sizing->work = sizer->work;
  sizing->interrupted = sizer->stopped;
  for (int stream = 0; stream < study->design->streams.count; stream++)
    sizing->is_split |= fifo_first_part(best->depths[stream]).depth < best->depths[stream];
  if (sizer->stopped)
    warn(sizer->warnings, "interrupted; these are the best depths that had been verified");
  if (!sizer->hazards_are_known && design_has_hazards(study->design))
    fault(
        sizer->warnings, NULL, "not-checked",
        "the sizing was interrupted before it had made sure that no unit computes wrong values; let it finish");
}

const Sizing *size_fifos(Arena *arena, const Network *network, Setup setup, SizingGoal goal, Warnings *warnings,
                         const Progress *progress) {
  Sizer sizer = {arena, goal, warnings, progress, {goes_on, &sizer}, .sizing = NEW(arena, Sizing)};
  Study *study = &sizer.main.study;
  *study = (Study){.arena = arena,
                   .bench = bench_new(arena),
                   .board = setup.board,
                   .hls_margin = goal.hls_margin,
                   .interval = goal.interval,
                   .effort = (int64_t)(goal.effort * USUAL_EFFORT),
                   .work = &sizer.work,
                   .threads = goal.threads,
                   .progress = &sizer.progress,
                   .done = &sizer.done};
  study->run = arena_child(arena); // After the bench, which must outlast its claim.
  setup.board = NULL;
  setup.target.frames = LONG_RUN_FRAMES;
  choose_scenarios(study, design_build(arena, network_without_fifos(arena, network), setup, warnings));
  const Scenario *usual = &study->scenarios.items[0];
  if (goal.interval && goal.interval < usual->interval)
    fail("node %s alone takes %.10g cycles a frame, so no FIFOs give %.10g; ask for more, or fold it further",
         study->design->nodes.items[usual->slowest].name, usual->interval, goal.interval);
  Error error;
  if (!attempt(size_and_judge, &sizer, &error) &&
      !(error.kind == ERROR_CANCELLED && sizer.stopped && sizer.main.best.depths))
    fail_again(&error);
  arena_release(study->run);
  sizer.progress.report = NULL; // The last run is not to be stopped.
  describe(&sizer);
  return sizer.sizing;
}
