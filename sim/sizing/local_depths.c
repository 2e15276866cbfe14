// Settles the slots in waves, each on excerpts of growing size.
#include "sizing/steps.h"

// A depth is sought on a small excerpt, where trials are cheap, and larger ones mostly just confirm it. Every
// scenario is tried on the first.
static const int radii[] = {1, LOCAL_RADIUS, 3 * LOCAL_RADIUS};

enum { SEARCHES = 32 }; // Each search may spend one of so many shares of the effort on being exact.

static Pace pace_with(Question *question, int depth) {
  question->depths[question->stream] = depth;
  return study_pace(question->study, question->scenario, question->kept, question->depths);
}

// Where more words change nothing, slots that were settled on smaller excerpts may be to blame. This one then
// only has to be no worse than an unbounded FIFO.
static Outcome try_depth(void *context, int depth) {
  Question *question = context;
  const double before = question->latest.interval, wanted = study_interval(question->study, question->scenario);
  const bool deeper = depth > question->depths[question->stream];
  const Pace pace = question->latest = pace_with(question, depth);
  if (deeper && before > wanted && pace.interval >= before && question->best == 0)
    question->best = pace_with(question, UNBOUNDED).interval;
  question->depths[question->stream] = depth;
  const double goal = fmax(question->best, wanted);
  return (Outcome){pace.interval <= goal ? 0 : pace.interval - goal, pace.work};
}

int answer(Question *question, int least, int guess) {
  const Study *study = question->study;
  const DepthSearch search = {try_depth,
                              question,
                              least,
                              guess,
                              ample_depth(study->design, question->stream),
                              shallowest_fifo(study->design),
                              study->effort / SEARCHES,
                              question->slack};
  const double known = question->best;
  question->latest.interval = 0;
  const int depth = least_depth(search);
  // If the goal has moved, the first failures may have been none.
  return question->best > fmax(known, study_interval(study, question->scenario)) ? least_depth(search) : depth;
}

typedef struct {
  const int *paced;
  int *depths;
  int *waves;  // By slot. Those of one wave do not see each other, and are settled side by side.
  Indices now; // The slots of the wave in hand.
} Plan;

// Returns how many waves there are.
static int assign_waves(const Study *study, const Plan *plan) {
  const Design *design = study->design;
  int *depths = unbounded_depths(study->arena, design), count = 0;
  Arena *scratch = arena_child(study->arena);
  for (int i = 0; i < study->slots.count; i++, arena_release(scratch)) {
    const bool *kept =
        excerpt_around(scratch, design, &study->slots.items[i], depths, radii[COUNT_OF(radii) - 1]);
    for (int earlier = 0; earlier < i; earlier++)
      if (stream_is_within(design, kept, study->slots.items[earlier].stream))
        plan->waves[i] = (int)max64(plan->waves[i], plan->waves[earlier] + 1);
    depths[study->slots.items[i].stream] = 0;
    count = (int)max64(count, plan->waves[i] + 1);
  }
  return count;
}

// What waits on a skip connection, wherever on it the paced run had it.
static int words_on_branch(const Design *design, const int *paced, int slot) {
  double frames = 0;
  for (int stream = slot; stream != NO_STREAM; stream = next_on_branch(design, stream, true))
    frames = fmax(frames, (double)paced[stream] / (double)design->streams.items[stream].beats);
  return (int)ceil(frames * (double)design->streams.items[slot].beats);
}

static void settle(const Study *study, int task, void *context) {
  const Plan *plan = context;
  const Design *design = study->design;
  const int index = plan->now.items[task];
  const Slot *slot = &study->slots.items[index];
  Question question = {study, slot->stream, .depths = unbounded_depths(study->arena, design)};
  for (int i = 0; i < index; i++)
    if (plan->waves[i] < plan->waves[index])
      question.depths[study->slots.items[i].stream] = plan->depths[study->slots.items[i].stream];
  int depth = 0;
  for (int stage = slot->is_skip ? COUNT_OF(radii) - 1 : 0; stage < COUNT_OF(radii); stage++) {
    question.kept = excerpt_around(study->arena, design, slot, question.depths,
                                   slot->is_skip ? LOCAL_RADIUS : radii[stage]);
    for (question.scenario = 0; question.scenario < study->scenarios.count; question.scenario++) {
      question.best = 0;
      depth = answer(&question, depth,
                     slot->is_skip && !question.scenario ? words_on_branch(design, plan->paced, slot->stream)
                                                         : depth);
      if (stage > 0 && question.latest.work * study->scenarios.count > study->effort / SEARCHES)
        break;
    }
  }
  plan->depths[slot->stream] = depth;
}

int *local_depths(const Study *study, const int *paced) {
  Plan plan = {paced, unbounded_depths(study->arena, study->design),
               .waves = NEW_ARRAY(study->arena, int, study->slots.count)};
  const int waves = assign_waves(study, &plan);
  for (int wave = 0; wave < waves; wave++) {
    plan.now.count = 0;
    for (int i = 0; i < study->slots.count; i++)
      if (plan.waves[i] == wave)
        APPEND(study->arena, plan.now, i);
    study_run(study, plan.now.count, settle, &plan);
    study_advance(study, 1.0 / waves);
  }
  return plan.depths;
}
