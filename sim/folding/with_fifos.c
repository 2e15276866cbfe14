// The cost of FIFOs is known only once they are sized for a folding. So the units' share of the budget is
// lowered until the whole fits, and then raised again by bisection, since a slower folding has cheaper FIFOs.
// That only holds roughly, so the faster foldings are then tried one by one, as far as the effort allows.
#include "folding/with_fifos.h"

#include "units/resource_use.h"

#include <float.h>
#include <math.h>

// The work that one effort allows for single trials, and the least that one counts for, in sizing's measure.
enum { BISECTIONS = 3, TRIALS_WORK = 1 << 25, LEAST_WORK = 1 << 15 };

typedef struct {
  SizedFolding result;
  Warnings warnings;
  Resources excess; // Over the whole budget.
  bool fits;
} Trial;

typedef struct {
  Arena *arena;
  const Network *units;
  Setup setup;
  FoldingGoal goal;
  SizingGoal sizing;
  const Progress *progress;
  Trial best; // So far.
  // For the single trials:
  FoldingSearch *foldings;
  double work_left;
} Search;

static Trial fold_within(const Search *search, Resources share) {
  FoldingGoal goal = search->goal;
  goal.budget = share;
  return (Trial){{.folding = folding_search(search->arena, search->units, goal, search->progress)},
                 .warnings = {.arena = search->arena}};
}

static Trial with_fifos(const Search *search, Trial trial) {
  trial.result.sizing = size_fifos(trial.warnings.arena, trial.result.folding.folded.network, search->setup,
                                   search->sizing, &trial.warnings, search->progress);
  const Resources whole =
      network_resources(trial.result.sizing->sized.design->network, search->goal.target.fpga_part);
  trial.fits = true;
  for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++) {
    trial.excess.of[kind] = max64(0, whole.of[kind] - search->goal.budget.of[kind]);
    trial.fits &= !trial.excess.of[kind];
  }
  return trial;
}

// Takes the excess off what the units had, but a quarter at most, and at least a share that grows with each
// round so that the rounds are few. Returns false if there is nothing left to take.
static bool lower(const Trial *trial, int round, Resources *share, Resources *too_much) {
  bool lowered = false;
  for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++) {
    const int64_t had = trial->result.folding.folded.resources.of[kind], excess = trial->excess.of[kind];
    if (!excess || !had)
      continue;
    too_much->of[kind] = had;
    share->of[kind] = max64(0, had - max64(1, max64(min64(excess, had / 4), had * round / 50)));
    lowered = true;
  }
  return lowered;
}

static double fitting_interval(const Trial *best) {
  return best->fits ? best->result.sizing->point.interval : INFINITY;
}

static bool wants_speed(const Search *search) {
  return !search->goal.frames_per_second || fitting_interval(&search->best) > goal_interval(&search->goal);
}

static void bisect(Search *search, Resources enough, Resources too_much) {
  for (int round = 0; round < BISECTIONS && wants_speed(search); round++) {
    Resources share = enough;
    bool differs = false;
    for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++) {
      share.of[kind] += (too_much.of[kind] - enough.of[kind]) / 2;
      differs |= share.of[kind] != enough.of[kind];
    }
    if (!differs)
      break;
    Trial trial = fold_within(search, share);
    const bool faster =
        folded_interval(&trial.result.folding.folded) < folded_interval(&search->best.result.folding.folded);
    if (faster)
      trial = with_fifos(search, trial);
    *(faster && !trial.fits ? &too_much : &enough) = share;
    search->best = trial.fits ? trial : search->best;
  }
}

// With FIFOs for this interval, or for the folding's own if it is 0. Returns whether it fits.
static bool enter(Search *search, FoldingResult folding, double interval) {
  Trial trial = {{.folding = folding}, .warnings = {.arena = arena_child(search->arena)}};
  trial.result.folding.folded.slowest_is_at_limit &= !interval;
  search->sizing.interval = interval;
  trial = with_fifos(search, trial);
  search->work_left -= (double)max64(trial.result.sizing->work, LEAST_WORK);
  search->work_left = trial.result.sizing->interrupted ? 0 : search->work_left;
  if (!interval)
    folding_search_learn(search->foldings, trial.result.sizing->sized.design->network, trial.excess);
  if (fitting_interval(&trial) < fitting_interval(&search->best))
    search->best = trial;
  else
    arena_release(trial.warnings.arena);
  return trial.fits;
}

// FIFOs that hold a folding back a little can be much smaller.
static void enter_held_back(Search *search, FoldingResult folding) {
  const double own = folded_interval(&folding.folded);
  for (bool fits = true; fits && search->work_left > 0;) {
    const double slowest = fmin(fitting_interval(&search->best), 4 * own);
    fits = slowest > 1.1 * own && enter(search, folding, ceil(sqrt(own * slowest))) &&
           fitting_interval(&search->best) < slowest;
  }
}

// Two of three rounds ask for a leap.
static bool next_folding(const Search *search, int round, FoldingResult *folding) {
  static const double leaps[] = {2, 1.3, 1};
  for (int i = round % COUNT_OF(leaps); i < COUNT_OF(leaps); i++)
    if (folding_search_next(search->foldings, nextafter(fitting_interval(&search->best) / leaps[i], 0),
                            folding))
      return true;
  return false;
}

static void try_faster(Search *search) {
  SizedFolding *best = &search->best.result;
  search->foldings = folding_search_new(search->arena, search->units, search->goal, search->progress);
  search->work_left = best->sizing->interrupted ? 0 : search->sizing.effort * TRIALS_WORK;
  FoldingResult folding;
  for (int round = 0; wants_speed(search) && next_folding(search, round, &folding); round++) {
    if ((best->gave_up = search->work_left < (double)best->sizing->work))
      break;
    if (folding.folded.victim && !best->folding.folded.victim)
      search->work_left -= LEAST_WORK;
    else if (!enter(search, folding, 0))
      enter_held_back(search, folding);
  }
}

static void shrink_to_fit(Search *search) {
  Resources share = search->goal.budget, too_much = share;
  Trial *best = &search->best;
  for (int round = 0;
       best->result.folding.verdict != FOLDING_TOO_LARGE && lower(best, round, &share, &too_much); round++)
    *best = with_fifos(search, fold_within(search, share));
  if (best->fits)
    bisect(search, share, too_much);
  try_faster(search);
}

SizedFolding search_with_fifos(Arena *arena, const Network *units, Setup setup, FoldingGoal goal,
                               SizingGoal sizing, Warnings *warnings, const Progress *progress) {
  Search search = {arena, units, setup, goal, sizing, .progress = progress};
  Trial *best = &search.best;
  *best = fold_within(&search, goal.budget);
  // The folding that needs least of one resource may squander the others, so the cheapest stands in for it.
  if (best->result.folding.verdict == FOLDING_TOO_LARGE) {
    const FoldingResult *too_large = arena_copy(arena, &best->result.folding, sizeof *too_large);
    search.goal.frames_per_second = DBL_EPSILON;
    *best = fold_within(&search, unlimited_budget());
    best->result.too_large = too_large;
  }
  *best = with_fifos(&search, *best);
  if (!best->fits && !best->result.too_large)
    shrink_to_fit(&search);
  warnings_take(warnings, &best->warnings);
  return best->result;
}
