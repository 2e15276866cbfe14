// Lists the changes of depth around a unit that meets a hazard, and tries them.
#include "sizing/hazard_fix.h"

#include "sizing/variant.h"

#include <string.h>

enum { REQUIRED_EFFORTS = 4, LEAST_MOVES = 8 };
enum { REACH = 3 }; // Streams on either side of a unit whose FIFOs are tried.

static const Hazard *hazard_met(const Timing *timing, int node) {
  const Control *control = &timing->design->nodes.items[node].control;
  for (int i = 0; i < control->hazard_count; i++)
    if (timing->nodes[node].tallies[ACTIVITIES + i] && control->hazards[i].grade != HAZARD_OF_BENCH)
      return &control->hazards[i];
  return NULL;
}

typedef struct {
  Arena *arena;
  Conditions conditions;
  const Design *design; // Of the first condition.
  int *depths;
  bool split;
  const Progress *progress;
  int64_t work, latest_work, until;
} Search;

// A copy of the condition, with the result that the depths now give.
static Condition judge_with(Search *search, const Condition *condition, Care care) {
  Arena *scratch = arena_child(search->arena);
  const Variant variant =
      variant_of(scratch, condition->design, (Changes){search->depths, .split = search->split});
  const Timing *timing = NULL;
  const Pace pace = pace_of(scratch, variant.design, condition->interval, care, &timing, search->progress);
  search->work += search->latest_work = pace.work;
  Condition verdict = *condition;
  verdict.runs = !timing->deadlocked && (!condition->interval || pace.interval <= condition->interval);
  verdict.for_ever = pace.in_step;
  for (verdict.victim = 0; verdict.victim < search->design->layer_nodes; verdict.victim++)
    if ((verdict.hazard = hazard_met(timing, variant.node_of[verdict.victim])))
      break;
  arena_release(scratch);
  return verdict;
}

// Most that fail do so at once. Where a run is long anyway, it is not worth making two.
static Condition judge(Search *search, const Condition *condition) {
  const bool is_short = search->latest_work < USUAL_EFFORT / 4 && search->work > 0;
  const Condition quick = judge_with(search, condition, is_short ? QUICK : UNTIL_IN_STEP);
  return is_short && !quick.hazard && !quick.for_ever ? judge_with(search, condition, UNTIL_IN_STEP) : quick;
}

// New depths for two streams, which may be the same.
typedef struct {
  int streams[2], depths[2];
  int64_t bits;
} Move;

typedef LIST_OF(Move) Moves;

// Keeps them by rising bits, and otherwise in the order in which they came.
static void add_move(Arena *arena, Moves *moves, Move move) {
  APPEND(arena, *moves, move);
  for (Move *at = &moves->items[moves->count - 1]; at > moves->items && at[-1].bits > move.bits; at--) {
    at[0] = at[-1];
    at[-1] = move;
  }
}

// The next stream, from this one on, that no FIFO reads. That is the one on which a FIFO is resized.
static int past_fifos(const Design *design, int stream) {
  while (node_fifo(consumer_of(design, stream)).depth)
    stream = consumer_of(design, stream)->outputs.items[0];
  return stream;
}

// The stream after this one's consumer or before its producer, past FIFOs, or NO_STREAM at the design's end.
static int next_stream(const Design *design, int stream, bool downstream) {
  for (;;) {
    const Node *node = downstream ? consumer_of(design, stream) : producer_of(design, stream);
    if (!node->layer)
      return NO_STREAM;
    stream = (downstream ? node->outputs : node->inputs).items[0];
    if (!node_fifo(node).depth)
      return past_fifos(design, stream);
  }
}

// The depths to try on one stream. A few words are three, or fewer than the FIFO has.
static void add_steps(const Search *search, int stream, bool few, Moves *steps) {
  static const int extra_words[] = {1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 256};
  const Design *design = search->design;
  const int had = search->depths[stream] ? search->depths[stream] : depth_before(design, stream);
  for (int i = 0; i < COUNT_OF(extra_words); i++) {
    const int depth = had + extra_words[i];
    if (depth == legal_depth(design, depth) && depth < UNBOUNDED && (!few || depth <= 3 || depth < 2 * had))
      add_move(search->arena, steps,
               (Move){{stream, stream}, {depth, depth}, extra_words[i] * stream_width(design, stream)});
  }
}

// Every step on a stream near the unit, and every pair of steps on its own two streams.
static Moves moves_around(const Search *search, int node, bool few) {
  const Design *design = search->design;
  Moves moves = {0}, own[2] = {{0}};
  for (int side = 0; side < 2; side++) {
    const Node *unit = &design->nodes.items[node];
    int stream = past_fifos(design, (side ? unit->outputs : unit->inputs).items[0]);
    add_steps(search, stream, few, &own[side]);
    for (int i = 0; i < REACH && stream != NO_STREAM; i++, stream = next_stream(design, stream, side))
      add_steps(search, stream, few, &moves);
  }
  for (const Move *in = own[0].items; in != own[0].items + own[0].count; in++)
    for (const Move *out = own[1].items; out != own[1].items + own[1].count; out++)
      add_move(
          search->arena, &moves,
          (Move){{in->streams[0], out->streams[0]}, {in->depths[0], out->depths[0]}, in->bits + out->bits});
  return moves;
}

static bool keeps_earlier_safe(Search *search, const Condition *condition) {
  for (const Condition *earlier = search->conditions.items; earlier < condition; earlier++) {
    if (earlier->hazard && !earlier->interval)
      continue;
    const Condition verdict = judge(search, earlier);
    if (!verdict.runs || (verdict.hazard && !earlier->hazard))
      return false;
  }
  return true;
}

// Makes the cheapest move that saves the condition's victim and all units before it. False if there is none.
static bool save_victim(Search *search, Condition *condition) {
  const Moves moves = moves_around(search, condition->victim, !condition->required);
  for (int i = 0; i < moves.count && search->work < search->until; i++) {
    const Move *move = &moves.items[i];
    const int had[] = {search->depths[move->streams[0]], search->depths[move->streams[1]]};
    for (int side = 0; side < 2; side++)
      search->depths[move->streams[side]] = move->depths[side];
    const Condition verdict = judge(search, condition);
    if (verdict.runs && verdict.victim > condition->victim && keeps_earlier_safe(search, condition)) {
      *condition = verdict;
      return true;
    }
    for (int side = 0; side < 2; side++)
      search->depths[move->streams[side]] = had[side];
  }
  return false;
}

int avoid_hazards(Arena *arena, Conditions conditions, int *depths, bool split, int64_t effort,
                  const Progress *progress) {
  Search search = {arena_child(arena),  conditions, conditions.items[0].design, depths, split,
                   .progress = progress};
  const size_t bytes = (size_t)search.design->streams.count * sizeof *depths;
  Condition *condition = conditions.items, *last_change = conditions.items;
  int64_t optional_until = 0;
  for (; condition < conditions.items + conditions.count; condition++) {
    if (!condition->required && search.work + search.latest_work > optional_until)
      break;
    const int *before = arena_copy(search.arena, depths, bytes);
    const Condition verdict = judge(&search, condition);
    *condition = verdict;
    // One condition that cannot be met must leave some effort for the others.
    search.until =
        search.work +
        (condition->required ? REQUIRED_EFFORTS * effort + LEAST_MOVES * search.latest_work : effort / 4);
    while (condition->hazard && save_victim(&search, condition))
      ;
    if (condition->hazard) { // Words that leave it unsafe are wasted.
      memcpy(depths, before, bytes);
      *condition = verdict;
    } else if (verdict.hazard) {
      last_change = condition;
    }
    optional_until = condition->required ? search.work + 2 * effort : optional_until;
  }
  for (Condition *earlier = conditions.items; earlier < last_change; earlier++)
    if (earlier->hazard)
      *earlier = judge(&search, earlier);
  arena_release(search.arena);
  return (int)(condition - conditions.items);
}

const bool *units_to_replace(Arena *arena, const Design *design, int victim, const Progress *progress) {
  bool *replaced = NEW_ARRAY(arena, bool, design->layer_nodes);
  replaced[victim] = true;
  for (;;) {
    const Condition condition = {.design = design_with_hls_units(arena, design, replaced)};
    const Condition verdict = judge(&(Search){arena, .design = design, .progress = progress}, &condition);
    if (!verdict.runs || !verdict.hazard || verdict.hazard->advice)
      return verdict.runs ? replaced : NULL;
    replaced[verdict.victim] = true;
  }
}

const char *replacement_text(Arena *arena, const Design *design, const bool *nodes) {
  const char *text = NULL;
  for (int node = 0; node < design->layer_nodes; node++)
    if (nodes[node])
      text = text_joined(arena, text, " and ", design->nodes.items[node].name);
  return arena_printf(arena, "build %s with HLS (preferred_impl_style in FINN, style in a layer list)", text);
}

void report_hazard(Warnings *warnings, const Design *design, int node, const Hazard *hazard, const char *when,
                   const char *fix) {
  const char *name = design->nodes.items[node].name;
  if (hazard->of_part && design->setup.target.part_source == PART_ASSUMED)
    warn(warnings, "node %s: %s %s; name the part with --fpga-part, or %s", name, when, hazard->cause, fix);
  else
    fault(warnings, name, hazard->kind, "%s %s; %s", when, hazard->cause, fix);
}
