// The steps of a sizing, in their order. docs/fifo-sizing.md has the method.
#pragma once

#include "sizing/hazard_fix.h"
#include "sizing/least_depth.h"
#include "sizing/study.h"

// Turns a study to a design, and gives it the scenarios of that.
void choose_scenarios(Study *study, const Design *design);

// Each is the most that its FIFO held behind a source that is just fast enough, and one more.
int *paced_depths(const Study *study);

enum { LOCAL_RADIUS = 6 }; // Of an excerpt that shows most of what a slot needs.

// Gives one slot after another the least depth at which the units around it keep up. The cost grows only as the
// design does, but a cycle of waits that is longer than any excerpt may yet leave the whole too slow.
int *local_depths(const Study *study, const int *paced);

// The least depth of a slot, from `least` on, at which the `kept` units keep up in a scenario.
typedef struct {
  const Study *study;
  int stream, scenario;
  const bool *kept;
  int *depths; // It changes that of the stream.
  int slack;   // See DepthSearch.
  Pace latest;
  double best; // What an unbounded FIFO gives; 0 until that is in doubt.
} Question;

int answer(Question *question, int least, int guess);

// Deepens the FIFOs of the slots from `first` on at once, by ever more of themselves and of what they lack to
// `ample`, until the design keeps up in a scenario. NULL if it never does.
int *grown(const Study *study, int first, int scenario, const int *depths, const int *ample);

// Raises just the slots at which the design first falls behind, until it keeps up. Past the work of `until`, or
// where that does not help, it has the others grown. It may change `depths`.
int *repaired(const Study *study, int scenario, int *depths, const int *ample, int64_t until);

// Lowers one slot after another. The depths hold in the first `scenarios` after every step, so the work may be
// stopped at any time. Returns whether no slot can be lowered further, which is not known if the work reaches
// `until` first.
bool trim(const Study *study, int scenarios, int *depths, int64_t until);

// Depths with which the whole design has been seen to keep up.
typedef struct {
  int *depths;         // NULL until there are any.
  int scenarios;       // In so many, the first.
  bool is_least;       // No one of them can be lowered without loss of speed,
  int64_t safety_bits; // but for these.
} Verified;

typedef struct {
  Study study;
  Verified first, best;  // Both stay valid if the search is stopped.
  Conditions conditions; // That make_safe() has tried. There are none if no unit has a hazard.
} Candidate;

// Takes the steps above. The candidate may hold what was found for a shorter interval, which saves work.
void find_depths(Candidate *candidate);

// Adds the words that hold the best depths, or failing that the first, against ends that stall and against the
// units' hazards.
void make_safe(Candidate *candidate);

// The first that is required and not met, or NULL.
const Condition *first_unmet(Conditions conditions);

// Bits below which no choice of FIFOs keeps the interval. It looks around the largest of `depths` first, until
// the work reaches `until`.
int64_t lower_bound(const Study *study, const int *depths, int64_t until);

// Whether most of the bits lie in slots whose surroundings keep up with a fraction of them.
bool can_lose_most_bits(const Study *study, const int *depths);
