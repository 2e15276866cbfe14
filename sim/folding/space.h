// All foldings of a network, as a choice of one option for each stage. What two choices mean together is the
// passage between them: a converter perhaps, and the FIFOs, converters and DMAs that the graph has there.
#pragma once

#include "units/resources.h"
#include "units/unit_type.h"

// Units that are built, and timed, together.
typedef struct {
  Layers units;
  Resources resources;
  Resources toll;  // Counts in its price, but not against the budget.
  double interval; // A lower bound until they are timed.
} Part;

typedef struct {
  Part part;         // Of one unit.
  int input, output; // Options with the same number look the same to a neighbour on that side.
} Option;

typedef struct {
  Part part;
  bool known, legal;
} Passage;

typedef struct Stage Stage;

typedef struct {
  Stage *producer, *consumer; // One is NULL at an end of the design.
  int port;                   // Of the consumer.
  const Tensor *tensor;       // As it enters.
  Layers carriers;
  Passage *passages; // By the producer's output and the consumer's input.
} Route;

// A unit that does more than carry a stream.
struct Stage {
  const Layer *layer;
  int position; // In the network's list.
  LIST_OF(Option) options;
  int inputs, outputs;   // How many such numbers its options have.
  LIST_OF(Route) routes; // Those that it reads, and those that leave the design.
  const Stage *last_reader;
};

typedef struct {
  Arena *arena, *scratch;
  const Network *network;
  Target target;
  Stage *stages; // Each comes after those that it reads.
  int count;
  bool admits_faults;       // In converters, for a network that has no sound folding.
  bool multipliers_as_dsps; // See FoldingGoal.
  bool offers_uram;         // For weights.
} Space;

// Adds the stages to a space that has all else. Its network is from an elaboration with `units_only`.
Space folding_space(Space space);

// NULL if the options cannot be joined. An option is NULL where the route has no stage.
// The part lacks its units, since few of the many passages are ever timed.
Part *passage_between(const Space *space, const Route *route, const Option *producer, const Option *consumer);

// In a legal folding, which has an option for each stage.
Part *passage_with_units(const Space *space, const Route *route, Option *const *options);

static inline Layer *option_layer(const Option *option) { return option ? option->part.units.items[0] : NULL; }
