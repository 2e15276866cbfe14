// Turns a run's deadlock and hazards into fixes, faults and warnings.
#include "sizing/advice.h"

#include "base/numbers.h"
#include "dataflow/interval.h"
#include "sizing/deadlock_fix.h"
#include "sizing/hazard_fix.h"
#include "sizing/variant.h"

// NULL if the search finds none.
static const char *depths_advice(Arena *arena, const Design *design, const Progress *progress) {
  Condition condition = {design, .required = true};
  int *depths = NEW_ARRAY(arena, int, design->streams.count);
  avoid_hazards(arena, (Conditions){&condition, 1, 1}, depths, false, USUAL_EFFORT / 4, progress);
  const char *text = NULL;
  for (int stream = 0; stream < design->streams.count; stream++)
    if (depths[stream])
      text = text_joined(arena, text, ", and ", fifo_fix_text(arena, fifo_fix(design, stream, depths[stream])));
  return text ? text : condition.hazard ? condition.hazard->advice : NULL;
}

// One fix for all of a design's hazards, since saving one unit can expose another. Each trial of other depths
// is a whole long run, so a large design is spared those if other units will do.
static const char *hazard_fix(Arena *arena, const Summary *summary, int victim, const Hazard *hazard,
                              const Progress *progress) {
  const Timing *timing = summary->timing;
  if (timing->deadlocked)
    return "free the deadlock first, or run size-fifos";
  Setup setup = timing->design->setup;
  setup.target.frames = LONG_RUN_FRAMES;
  const Design *design = design_with_setup(arena, timing->design, setup);
  const bool is_large = max64(timing->work, summary->long_run->work) > USUAL_EFFORT / 4;
  const char *text = is_large && !hazard->advice ? NULL : depths_advice(arena, design, progress);
  if (text)
    return text;
  const bool *replaced = units_to_replace(arena, design, victim, progress);
  return replaced ? replacement_text(arena, design, replaced) : "build it with HLS, and run size-fifos";
}

static bool counts(const Timing *timing, int node, int hazard) {
  return timing && timing->nodes[node].tallies[ACTIVITIES + hazard];
}

static void report_hazards(Arena *arena, const Summary *summary, bool open_ended, Warnings *warnings,
                           const Progress *progress) {
  const Timing *timing = summary->timing;
  const char *fix = NULL;
  for (int index = 0; index < timing->design->layer_nodes; index++) {
    const Node *node = &timing->design->nodes.items[index];
    for (int i = 0; i < node->control.hazard_count; i++) {
      const Hazard *hazard = &node->control.hazards[i];
      const bool now = counts(timing, index, i);
      if (!now && !counts(summary->long_run, index, i))
        continue;
      const char *when = now ? "in this run" : "in a longer run";
      if (hazard->grade == HAZARD_OF_BENCH) {
        warn(warnings, "node %s: %s; %s", node->name, hazard->cause, hazard->advice);
        continue;
      }
      if (open_ended || (now && hazard->grade == HAZARD_MET)) {
        fix = fix ? fix : hazard_fix(arena, summary, index, hazard, progress);
        report_hazard(warnings, timing->design, index, hazard, when, fix);
      } else {
        warn(warnings, "node %s: %s %s; run size-fifos", node->name, when, hazard->cause);
      }
      break;
    }
  }
}

const Summary *summarise_with_advice(Arena *arena, const Timing *timing, bool open_ended, Warnings *warnings,
                                     const Progress *progress) {
  const Summary *summary = summarise(arena, timing, open_ended, progress);
  if (summary->deadlock)
    summary->deadlock->fixes = deadlock_fixes(arena, timing, progress);
  report_hazards(arena, summary, open_ended, warnings, progress);
  return summary;
}
