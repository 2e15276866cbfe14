// Lists the ways in which a sized design may be run, and adds the words that they need.
#include "sizing/deadlock_fix.h"
#include "sizing/steps.h"

// Each of these sources is tried with each of these sinks.
static const char *const source_patterns[] = {"1", "10", "1110000"};
static const char *const sink_patterns[] = {"1", "100", "1000000000000"};

static Conditions conditions_of(const Study *study, int scenarios) {
  Arena *arena = study->arena;
  Conditions conditions = {0};
  APPEND(arena, conditions, (Condition){study->design, study_interval(study, 0), .required = true});
  Setup setup = study->design->setup;
  setup.board = study->board;
  if (setup.board)
    APPEND(arena, conditions, (Condition){design_with_setup(arena, study->design, setup), .required = true});
  for (int i = 1; i < scenarios; i++)
    APPEND(arena, conditions,
           (Condition){study->scenarios.items[i].design, .interval = study_interval(study, i)});
  setup.board = NULL;
  for (int i = 1; i < COUNT_OF(source_patterns) * COUNT_OF(sink_patterns); i++) {
    setup.source_valid = source_patterns[i / COUNT_OF(sink_patterns)];
    setup.sink_ready = sink_patterns[i % COUNT_OF(sink_patterns)];
    APPEND(arena, conditions, (Condition){.design = design_with_setup(arena, study->design, setup)});
  }
  return conditions;
}

const Condition *first_unmet(Conditions conditions) {
  for (int i = 0; i < conditions.count; i++)
    if (conditions.items[i].required && conditions.items[i].hazard)
      return &conditions.items[i];
  return NULL;
}

// Deeper FIFOs all but never slow a design. Where they do, it keeps the ones that were verified.
static int *guarded_against_deadlock(const Study *study, const int *verified) {
  int *depths = depths_copy(study->arena, study->design, verified);
  free_trickling_rings(study->arena, study->design, study_interval(study, 0), depths, study->progress);
  return study_keeps_up(study, 0, NULL, depths) ? depths : depths_copy(study->arena, study->design, verified);
}

void make_safe(Candidate *candidate) {
  const Study *study = &candidate->study;
  Conditions tried[2] = {{0}};
  for (int i = 0; i < 2; i++) {
    Verified safe = i ? candidate->first : candidate->best;
    const int64_t bits = depths_bits(study->design, safe.depths);
    safe.depths = guarded_against_deadlock(study, safe.depths);
    if (design_has_hazards(study->design)) {
      tried[i] = conditions_of(study, safe.scenarios);
      tried[i].count = avoid_hazards(study->arena, tried[i], safe.depths, true, study->effort, study->progress);
    }
    safe.safety_bits = depths_bits(study->design, safe.depths) - bits;
    if (!first_unmet(tried[i])) {
      candidate->best = safe;
      candidate->conditions = tried[i];
      return;
    }
  }
  candidate->conditions = tried[0];
}
