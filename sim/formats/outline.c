// Walks a model's operators by the names of their tensors.
#include "formats/outline.h"

#include "base/numbers.h"
#include "formats/json.h"

#include <strings.h>

enum { MOST_LIST_BYTES = MESSAGE_BYTES / 3, WORDING_BYTES = 80 };

static json_t *set_new(Arena *arena) { return json_owned(arena, json_object()); }

static void set_add(json_t *set, Texts names) {
  for (int i = 0; i < names.count; i++)
    json_object_set_new_nocheck(set, names.items[i], json_null());
}

static bool set_meets(const json_t *set, Texts names) {
  for (int i = 0; i < names.count; i++)
    if (*names.items[i] && json_object_get(set, names.items[i]))
      return true;
  return false;
}

static void require_made(const Outline *outline, const char *name) {
  Nearest nearest = {.word = name};
  for (const OutlineNode *node = outline->nodes.items; node < outline->nodes.items + outline->nodes.count;
       node++)
    for (int i = 0; i < node->outputs.count; i++) {
      if (text_equal(node->outputs.items[i], name))
        return;
      nearest_offer(&nearest, node->outputs.items[i]);
    }
  fail("--cut: no operator makes a tensor '%s'; the nearest name is '%s'", name,
       nearest.best ? nearest.best : "");
}

// Moves the names that are in `computed` to a list.
static void move_names(Arena *arena, json_t *computed, Texts names, Texts *list) {
  for (int i = 0; i < names.count; i++)
    if (json_object_del(computed, names.items[i]) == 0)
      APPEND(arena, *list, names.items[i]);
}

// The frontier of the part that runs: the tensors that it computes from the inputs, and that the rest or the
// user would have read. `is_lost` gets the nodes of the rest: those that have flaws, and all behind them.
static Texts frontier_of(Arena *arena, const Outline *outline, bool *is_lost) {
  json_t *lost = set_new(arena), *varying = set_new(arena), *computed = set_new(arena);
  Texts frontier = {0};
  set_add(varying, outline->inputs);
  for (int i = 0; i < outline->nodes.count; i++) {
    const OutlineNode *node = &outline->nodes.items[i];
    is_lost[i] = node->needed && (node->flaw || set_meets(lost, node->inputs));
    if (is_lost[i]) {
      set_add(lost, node->outputs);
      move_names(arena, computed, node->inputs, &frontier);
    } else if (node->needed && set_meets(varying, node->inputs) && strcasecmp(node->op, "shape") != 0) {
      set_add(varying, node->outputs);
      set_add(computed, node->outputs);
    }
  }
  move_names(arena, computed, outline->outputs, &frontier);
  return frontier;
}

static void drop_custom_end(Arena *arena, Outline *outline, Warnings *warnings) {
  bool *is_lost = NEW_ARRAY(arena, bool, outline->nodes.count), any = false;
  const Texts frontier = frontier_of(arena, outline, is_lost);
  OutlineNode *nodes = outline->nodes.items;
  for (int i = 0; i < outline->nodes.count; i++) {
    if (is_lost[i] && !nodes[i].is_custom && !nodes[i].only_converts)
      return;
    any |= is_lost[i] && nodes[i].is_custom;
  }
  if (!any || frontier.count == 0)
    return;
  outline->outputs = frontier;
  for (int i = 0; i < outline->nodes.count; i++) {
    nodes[i].needed &= !is_lost[i];
    if (is_lost[i] && nodes[i].is_custom)
      warn(warnings, "operator %d (%s) at the end is left out, and its inputs are given as outputs", i,
           nodes[i].op);
  }
}

void outline_cut(Arena *arena, Outline *outline, Texts cuts, Warnings *warnings) {
  for (int i = 0; i < cuts.count; i++)
    require_made(outline, cuts.items[i]);
  json_t *wanted = set_new(arena);
  set_add(wanted, cuts);
  for (int i = outline->nodes.count - 1; i >= 0; i--) {
    OutlineNode *node = &outline->nodes.items[i];
    node->needed = !cuts.count || set_meets(wanted, node->outputs);
    if (node->needed && cuts.count)
      set_add(wanted, node->inputs);
  }
  if (cuts.count)
    outline->outputs = cuts;
  else
    drop_custom_end(arena, outline, warnings);
}

// Each operator once, with the first of its reasons while there is room.
static const char *flaws_text(Arena *arena, const Outline *outline) {
  json_t *listed = set_new(arena);
  const char *text = NULL;
  for (const OutlineNode *node = outline->nodes.items; node < outline->nodes.items + outline->nodes.count;
       node++) {
    if (!node->needed || !node->flaw || json_object_get(listed, node->op))
      continue;
    json_object_set_new_nocheck(listed, node->op, json_null());
    const size_t used = text ? strlen(text) : 0;
    if (used > MESSAGE_BYTES)
      break;
    text = text_joined(arena, text, ", ", node->op);
    if (*node->flaw && used < MOST_LIST_BYTES && !strstr(text, node->flaw))
      text = arena_printf(arena, "%s (%s)", text, node->flaw);
  }
  return text;
}

// As a shell takes them, and as many as the message has room for. Any of them will run.
static const char *cuts_text(Arena *arena, const Outline *outline, size_t room) {
  const Texts cuts = frontier_of(arena, outline, NEW_ARRAY(arena, bool, outline->nodes.count));
  const char *advice = "";
  for (int i = 0; i < cuts.count; i++) {
    const char *name = cuts.items[i], quote = strchr(name, '\'') ? '"' : '\'';
    if (strlen(advice) + strlen(name) + sizeof " --cut ''" < room || !*advice)
      advice = arena_printf(arena, "%s --cut %c%s%c", advice, quote, name, quote);
  }
  return advice;
}

void outline_require_supported(Arena *arena, const Outline *outline) {
  const char *flaws = flaws_text(arena, outline);
  if (!flaws)
    return;
  const int64_t used = (int64_t)(strlen(subjects()) + strlen(flaws)) + WORDING_BYTES;
  const char *cuts = cuts_text(arena, outline, (size_t)max64(0, MESSAGE_BYTES - used));
  if (*cuts)
    fail_unsupported("these operators are not supported: %s; to run the part before them, add%s", flaws, cuts);
  fail_unsupported(
      "these operators are not supported: %s; nothing runs before them, so export the model without them",
      flaws);
}
