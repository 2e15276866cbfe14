// The solver goes by lower bounds on the intervals. Its answer is simulated, unit by unit, and it is asked
// again until no unit turns out too slow. So few units are simulated, and yet nothing cheaper is overlooked.
#include "folding/search.h"

#include "dataflow/elaborate.h"
#include "dataflow/interval.h"
#include "dataflow/stream_faults.h"
#include "folding/stopwatch.h"
#include "units/fit.h"
#include "units/resource_use.h"

#include <math.h>

struct FoldingSearch {
  Arena *arena;
  Space space;
  Stopwatch stopwatch;
  FoldingGoal goal;
  Resources prices;
  Beginning offered;
  Option **latest; // Of those.
};

// In LUTs. Each resource costs its share of the part, or of a Zynq-7020 if that is not known. A URAM that the
// part lacks costs as much as the 16 BRAMs that it holds.
static Resources prices_on(const Target *target) {
  Resources capacity, prices = {0};
  if (!part_capacity(target->fpga_part, &capacity))
    part_capacity("xc7z020", &capacity);
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    prices.of[kind] = capacity.of[kind] ? ceil_div(capacity.of[RESOURCE_LUT], capacity.of[kind])
                                        : 16 * prices.of[RESOURCE_BRAM];
  return prices;
}

static double time_part(FoldingSearch *search, Part *part) {
  for (int i = 0; i < part->units.count; i++)
    part->interval = fmax(part->interval, stopwatch_time(&search->stopwatch, part->units.items[i]));
  return part->interval;
}

static double time_solution(FoldingSearch *search, Option *const *options) {
  const Space *space = &search->space;
  double interval = 0;
  for (int i = 0; i < space->count; i++) {
    interval = fmax(interval, time_part(search, &options[i]->part));
    for (int j = 0; j < space->stages[i].routes.count; j++)
      interval = fmax(interval,
                      time_part(search, passage_with_units(space, &space->stages[i].routes.items[j], options)));
  }
  return interval;
}

// A budget narrows the solver's search, so it comes in only where the cheapest folding of all breaks it.
static Solution solve(const FoldingSearch *search, double interval) {
  progress_report(search->stopwatch.progress, "folding", 0, 1);
  Demand demand = {interval, unlimited_budget(), search->prices, &search->offered};
  const Solution cheapest = folding_solve(search->arena, &search->space, &demand);
  demand.budget = search->goal.budget;
  for (int kind = 0; cheapest.options && kind < RESOURCE_KINDS; kind++)
    if (cheapest.resources.of[kind] > demand.budget.of[kind])
      return folding_solve(search->arena, &search->space, &demand);
  return cheapest;
}

static Solution cheapest_within(FoldingSearch *search, double interval) {
  Solution solution = solve(search, interval);
  while (solution.options && time_solution(search, solution.options) > interval)
    solution = solve(search, interval);
  return solution;
}

// Doubles the interval until it can be met, then bisects. Returns NULL if none can.
static Option **fastest(FoldingSearch *search) {
  Option **best = NULL;
  double least = 1, reached = INFINITY, interval = 1;
  while (least < reached) {
    const Solution solution = cheapest_within(search, interval);
    if (solution.options)
      reached = time_solution(search, best = solution.options);
    else
      least = solution.next_interval;
    interval = best ? (least + reached) / 2 : fmax(least, 2 * interval);
  }
  return best;
}

static bool regroups_an_end(const Stage *stage, const Layer *unit) {
  for (const Route *route = stage->routes.items; route < stage->routes.items + stage->routes.count; route++)
    if ((!route->producer && input_grouping(unit) != input_grouping(stage->layer)) ||
        (!route->consumer && output_grouping(unit) != output_grouping(stage->layer)))
      return true;
  return false;
}

// Other units are folded to just keep up with the slowest, so many can tie with it. The one in the way is the
// one that has no faster folding.
static void find_unit_at_limit(const Space *space, Folded *folded) {
  for (const Stage *stage = space->stages; stage < space->stages + space->count; stage++) {
    double least = INFINITY;
    for (int i = 0; i < stage->options.count; i++)
      least = fmin(least, stage->options.items[i].part.interval);
    if (least < folded_interval(folded))
      continue;
    const Layer *unit = network_layer(folded->network, stage->layer->name);
    for (folded->slowest = 0; folded->network->layers.items[folded->slowest] != unit;)
      folded->slowest++;
    folded->slowest_is_at_limit = true;
    return;
  }
}

static Folded build(FoldingSearch *search, Option *const *options) {
  Arena *arena = search->arena;
  Folded folded = {search->goal, .units = network_copy(arena, search->space.network)};
  for (int i = 0; i < search->space.count; i++) {
    const Stage *stage = &search->space.stages[i];
    Layer *unit = folded.units->layers.items[stage->position];
    *hardware_of(unit) = *hardware_of(option_layer(options[i]));
    if (regroups_an_end(stage, unit))
      APPEND(arena, folded.regrouped, unit);
  }
  folded.network = elaborate(arena, folded.units, (Elaboration){0}, NULL);
  folded.resources = network_resources(folded.network, search->goal.target.fpga_part);
  folded.intervals = NEW_ARRAY(arena, double, folded.network->layers.count);
  for (int i = 0; i < folded.network->layers.count; i++) {
    const Layer *layer = folded.network->layers.items[i];
    folded.intervals[i] = layer->on_host ? 0 : stopwatch_time(&search->stopwatch, layer);
    // On a tie, the unit that does the work is named, rather than a FIFO or converter that it feeds or drains.
    const bool carries = folded.network->layers.items[folded.slowest]->kind == OP_COPY;
    if (folded.intervals[i] > folded_interval(&folded) ||
        (carries && folded.intervals[i] == folded_interval(&folded)))
      folded.slowest = i;
  }
  find_unit_at_limit(&search->space, &folded);
  folded.simulations = search->stopwatch.laps.count;
  return folded;
}

// A unit with advice of its own has no other form to fall back on.
static bool is_up_to_folding(const Hazard *hazard) { return hazard->grade == HAZARD_MET && hazard->advice; }

// Such a hazard depends on the pace of the units before it, so the whole design is run, if any unit has one.
static Folded checked(const FoldingSearch *search, Folded folded) {
  Arena *scratch = arena_child(search->arena);
  Setup setup = {.target = search->goal.target, .source_valid = "1", .sink_ready = "1"};
  setup.target.frames = LONG_RUN_FRAMES;
  const Design *design = design_build_quietly(
      scratch, elaborate(scratch, folded.units, (Elaboration){.unbounded_fifos = true}, NULL), setup);
  const Timing *timing = NULL;
  for (int index = 0; index < design->layer_nodes && !folded.victim; index++) {
    const Node *node = &design->nodes.items[index];
    for (int i = 0; i < node->control.hazard_count; i++) {
      if (!is_up_to_folding(&node->control.hazards[i]))
        continue;
      timing = timing ? timing : interval_of(scratch, design, search->stopwatch.progress).timing;
      if (timing->nodes[index].tallies[ACTIVITIES + i]) {
        folded.victim = network_layer(folded.network, node->name);
        folded.hazard = &node->control.hazards[i];
      }
    }
  }
  arena_release(scratch);
  return folded;
}

// Speeds the others up to the victim's own pace, and on from there. Keeps the folding if that does not help.
static Folded without_hazard(FoldingSearch *search, Folded folded) {
  Folded faster = folded = checked(search, folded);
  while (faster.victim) {
    const double own = stopwatch_time(&search->stopwatch, faster.victim), reached = folded_interval(&faster);
    Option **options = cheapest_within(search, own < reached ? own : 0.75 * reached).options;
    if (!options)
      return folded;
    faster = checked(search, build(search, options));
  }
  return faster;
}

static Solution smallest(const FoldingSearch *search, Resources prices) {
  return folding_solve(search->arena, &search->space, &(Demand){INFINITY, unlimited_budget(), prices, NULL});
}

static FoldingResult explain_budget(FoldingSearch *search) {
  for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++) {
    const Solution solution = smallest(search, only(kind, 1));
    if (solution.resources.of[kind] > search->goal.budget.of[kind])
      return (FoldingResult){FOLDING_TOO_LARGE, kind, build(search, solution.options)};
  }
  return (FoldingResult){FOLDING_TOO_LARGE, RESOURCE_KINDS,
                         build(search, smallest(search, search->prices).options)};
}

bool goal_has_uram(const FoldingGoal *goal) {
  const int64_t budget = goal->budget.of[RESOURCE_URAM];
  Resources capacity;
  return budget > 0 && budget != UNLIMITED &&
         (goal->target.part_source == PART_ASSUMED || !part_capacity(goal->target.fpga_part, &capacity) ||
          capacity.of[RESOURCE_URAM]);
}

FoldingSearch *folding_search_new(Arena *arena, const Network *units, FoldingGoal goal,
                                  const Progress *progress) {
  FoldingSearch search = {arena,
                          folding_space((Space){arena, .network = units, .target = goal.target,
                                                .multipliers_as_dsps = goal.multipliers_as_dsps,
                                                .offers_uram = goal_has_uram(&goal)}),
                          {arena, goal.target, progress, {0}},
                          goal,
                          .prices = prices_on(&goal.target)};
  if (!search.space.count)
    fail("its units only carry a stream, so there is nothing to fold");
  Solution any = smallest(&search, search.prices);
  if (!any.options) { // The result's faults will say why.
    search.space.admits_faults = true;
    search.space = folding_space(search.space);
    any = smallest(&search, search.prices);
  }
  if (!any.options)
    fail("node %s: none of its foldings can be joined to its neighbours by FINN's converters; use the graph "
         "from before FINN inserted converters and FIFOs, or RTL units",
         any.stuck->layer->name);
  return arena_copy(arena, &search, sizeof search);
}

double goal_interval(const FoldingGoal *goal) {
  return goal->frames_per_second > 0
             ? (1 + RATE_ROUNDING) * 1e9 / goal->target.clock_ns / goal->frames_per_second
             : INFINITY;
}

static FoldingResult judged(Folded folded) {
  return (FoldingResult){folded_interval(&folded) > goal_interval(&folded.goal) ? FOLDING_TOO_SLOW
                                                                                : FOLDING_FOUND,
                         RESOURCE_KINDS, folded};
}

FoldingResult folding_search(Arena *arena, const Network *units, FoldingGoal goal, const Progress *progress) {
  FoldingSearch *search = folding_search_new(arena, units, goal, progress);
  const double interval = goal_interval(&goal);
  Option **options = interval < INFINITY ? cheapest_within(search, interval).options : NULL;
  options = options ? options : fastest(search);
  return options ? judged(without_hazard(search, build(search, options))) : explain_budget(search);
}

bool folding_search_next(FoldingSearch *search, double slowest, FoldingResult *result) {
  search->latest = cheapest_within(search, slowest).options;
  if (!search->latest)
    return false;
  beginnings_add(search->arena, &search->offered, search->latest, search->space.count);
  *result = judged(checked(search, build(search, search->latest)));
  return true;
}

static Resources fifos_before(const Uses *uses, const Tensor *stream, const char *fpga_part) {
  Resources sum = {0};
  for (const Layer *layer;
       (layer = use_of(uses, stream)->producer) && !layer->on_host && layer_is_carrier(layer);
       stream = layer_input(layer))
    if (is_fifo(layer))
      sum = resources_sum(sum, layer_resources(layer, fpga_part));
  return sum;
}

void folding_search_learn(FoldingSearch *search, const Network *sized, Resources excess) {
  enum { SCARCITY = 64 };
  const Space *space = &search->space;
  const Resources usual = prices_on(&search->goal.target);
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    search->prices.of[kind] = excess.of[kind] ? SCARCITY * usual.of[kind] : search->prices.of[kind];
  Arena *scratch = arena_child(search->arena);
  const Uses uses = network_uses(scratch, sized);
  for (const Stage *stage = space->stages; stage < space->stages + space->count; stage++) {
    const Layer *unit = network_layer(sized, stage->layer->name);
    for (const Route *route = stage->routes.items;
         route < stage->routes.items + stage->routes.count && route->consumer; route++)
      passage_with_units(space, route, search->latest)->toll =
          fifos_before(&uses, unit->inputs.items[route->port], space->target.fpga_part);
  }
  arena_release(scratch);
}
