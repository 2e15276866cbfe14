// Takes the steps of a sizing in turn, keeping a verified result after each.
#include "sizing/steps.h"

enum { WORK_WORTH_THREADS = 1 << 17, REPAIR_EFFORTS = 16 };

static void check_scenario(const Study *study, int scenario, void *depths) {
  study_pace(study, scenario, NULL, depths);
}

// Extends the best depths to as many scenarios as the effort pays for.
static void cover_scenarios(const Study *study, Verified *best) {
  const int64_t work = study_pace(study, 0, NULL, best->depths).work, begun = *study->work,
                until = begun + 3 * study->effort;
  const int count = (int)clamp64(2 * study->effort / max64(1, work), 1, study->scenarios.count);
  int *depths = depths_copy(study->arena, study->design, best->depths);
  for (int held = 0; held < count;) {
    study_run(study, count, check_scenario, depths); // The bench remembers.
    for (held = 0; held < count && study_keeps_up(study, held, NULL, depths);)
      held++;
    if (held > best->scenarios)
      *best = (Verified){depths_copy(study->arena, study->design, depths), .scenarios = held};
    if (held == count || *study->work >= begun + 6 * study->effort)
      return;
    depths = repaired(study, held, depths, depths, until);
    if (!depths)
      return;
  }
}

// Returns the depths of the paced run.
static const int *find_first(Candidate *candidate) {
  Study *study = &candidate->study;
  const int *paced = paced_depths(study);
  study->slots = slots_of(study->arena, study->design, paced, true);
  candidate->first = candidate->best = (Verified){grown(study, 0, 0, paced, paced), .scenarios = 1};
  if (!candidate->first.depths)
    fail("no FIFOs keep the pace; ask for a longer --interval");
  if (study_pace(study, 0, NULL, candidate->first.depths).work < WORK_WORTH_THREADS)
    study->threads = 1;
  return paced;
}

// `result` holds verified depths from the start, and better ones after each step.
static void improve(const Study *study, const int *paced, Verified *result) {
  const Design *design = study->design;
  const int64_t begun = *study->work;
  int *depths = local_depths(study, paced);
  const int64_t now = *study->work;
  depths = repaired(study, 0, depths, result->depths,
                    now + max64(REPAIR_EFFORTS * study->effort, (now - begun) / 2));
  const bool is_better = depths && depths_bits(design, depths) < depths_bits(design, result->depths);
  *result = (Verified){is_better ? depths : depths_copy(study->arena, design, result->depths), .scenarios = 1};
  study_advance(study, 0.15);
  cover_scenarios(study, result);
  study_advance(study, 0.05);
  const int64_t work = study_pace(study, 0, NULL, result->depths).work;
  result->is_least =
      2 * work < study->effort && trim(study, result->scenarios, result->depths, *study->work + study->effort);
}

static bool has_skips(Slots slots) {
  bool any = false;
  for (int i = 0; i < slots.count; i++)
    any |= slots.items[i].is_skip;
  return any;
}

void find_depths(Candidate *candidate) {
  const Study *study = &candidate->study;
  const Design *design = study->design;
  const int *paced = candidate->best.depths ? candidate->best.depths : find_first(candidate);
  candidate->first = candidate->best;
  study_advance(study, 0.1);
  improve(study, paced, &candidate->best);
  // The other order ties whole rings into every excerpt, which only a small design can afford.
  const bool is_small = 2 * study_interval(study, 0) * design->layer_nodes < (double)study->effort;
  if (!is_small || !has_skips(study->slots))
    return;
  Study reordered = *study;
  reordered.slots = slots_of(study->arena, design, paced, false);
  Verified other = candidate->first;
  improve(&reordered, paced, &other);
  if (depths_bits(design, other.depths) < depths_bits(design, candidate->best.depths) &&
      2 * other.scenarios > candidate->best.scenarios)
    candidate->best = other;
}
