// Chooses the pipeline depths of each scenario.
#include "sizing/steps.h"

typedef enum { SHALLOW, DEEP, TIGHT, EVEN_TIGHT, ODD_TIGHT, DRAWN } Pattern;

// The hardest cases leave no slack: a "tight" unit is as deep as it can be without slowing the shallow design.
static int depth_in(int pattern, DepthRange range, bool is_odd, double slack, Random *dice) {
  if (pattern == SHALLOW || pattern == DEEP)
    return pattern == DEEP ? range.most : range.least;
  const int tight = (int)fmin(range.most, range.least + slack);
  if (pattern < DRAWN)
    return pattern == TIGHT || is_odd == (pattern == ODD_TIGHT) ? tight : range.least;
  const int most = pattern % 2 ? tight : range.most;
  const int choices[] = {range.least, most, (int)random_between(dice, range.least, most)};
  return choices[random_between(dice, 0, COUNT_OF(choices) - 1)];
}

// A few cycles of depth matter most where frames are short, and there scenarios are cheap.
static int drawn_scenarios(const Scenario *usual) {
  enum { UNIT_CYCLES = 1 << 20, MOST = 200 };
  return (int)fmin(MOST, UNIT_CYCLES / (usual->interval * usual->design->layer_nodes));
}

void choose_scenarios(Study *study, const Design *design) {
  study->design = design;
  study->scenarios = (Scenarios){0};
  study_add_scenario(study, NULL);
  Indices varying = {0};
  for (int node = 0; study->hls_margin && node < design->layer_nodes; node++)
    if (hls_depth_range(&design->nodes.items[node]).most)
      APPEND(study->arena, varying, node);
  int *depths = NEW_ARRAY(study->arena, int, design->layer_nodes);
  Random dice = {0};
  for (int pattern = 0; varying.count && pattern < DRAWN + drawn_scenarios(study->scenarios.items); pattern++) {
    const Scenario *shallow = &study->scenarios.items[pattern ? 1 + SHALLOW : 0];
    for (int i = 0; i < varying.count; i++) {
      const int node = varying.items[i];
      depths[node] = depth_in(pattern, hls_depth_range(&design->nodes.items[node]), i % 2,
                              shallow->interval - shallow->intervals[node], &dice);
    }
    study_add_scenario(study, depths);
  }
}
