#include "dataflow/folding.h"

#include "base/text.h"
#include "units/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// How many entries come before this node's in `by_node`, or with `inclusive` before the next node's.
static int rank_of(const Folding *folding, const char *node, bool inclusive) {
  int low = 0, high = folding->by_node.count;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    const char *other = folding->entries.items[folding->by_node.items[middle]].node;
    if ((other && node ? strcmp(other, node) : !node - !other) < inclusive)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void folding_add(Arena *arena, Folding *folding, FoldingEntry entry) {
  const int number = folding->entries.count, rank = rank_of(folding, entry.node, true);
  APPEND(arena, folding->entries, entry);
  APPEND(arena, folding->by_node, number);
  int *place = folding->by_node.items + rank;
  memmove(place + 1, place, (size_t)(number - rank) * sizeof *place);
  *place = number;
}

EntryNumbers folding_entries_of(const Folding *folding, const char *node) {
  const int *numbers = folding->by_node.items;
  return (EntryNumbers){numbers + rank_of(folding, node, false), numbers + rank_of(folding, node, true)};
}

static bool is_own(const FoldingEntry *entry) {
  return strncasecmp(entry->setting.key, "pipeline_", strlen("pipeline_")) == 0;
}

static bool was_cut_from(const Layer *layer, const char *name) {
  return layer_cut_from(layer) && text_equal(layer_cut_from(layer), name);
}

bool folding_entry_means(const FoldingEntry *entry, const Layer *layer) {
  if (entry->node)
    return text_equal(entry->node, layer->name) ||
           (was_cut_from(layer, entry->node) && text_equal(entry->setting.key, "SIMD"));
  return strcasecmp(entry->op, "all") == 0 || strcasecmp(entry->op, layer->op) == 0 ||
         text_equal(entry->op, layer->name);
}

bool folding_entry_reaches(const FoldingEntry *entry, const Layer *layer) {
  if (entry->node || !hardware_of(layer)->in_graph || is_own(entry))
    return folding_entry_means(entry, layer);
  if (entry->in_later_pair && hardware_of(layer)->generation != FINN_DEV)
    return false;
  // Where the operators are one text, FINN looks for the node's within it.
  return entry->in_list ? text_equal(entry->op, layer->op)
                        : text_equal(entry->op, "all") || strstr(entry->op, layer->op);
}

bool folding_entry_fails(const FoldingEntry *entry, const Layer *layer) {
  // Defaults are applied before FIFOs and converters go in.
  const bool later = !entry->node && (is_fifo(layer) || is_converter(layer));
  return hardware_of(layer)->in_graph && !later && !is_own(entry) && folding_entry_reaches(entry, layer) &&
         !layer_has_attribute(layer, entry->setting.key);
}

void folding_apply(const Folding *folding, Layer *layer) {
  const char *const nodes[] = {NULL, layer_cut_from(layer), layer->name}; // The defaults come first.
  for (int i = 0; folding && i < COUNT_OF(nodes); i++) {
    if (i > 0 && !nodes[i])
      continue;
    const EntryNumbers numbers = folding_entries_of(folding, nodes[i]);
    for (const int *number = numbers.first; number < numbers.end; number++) {
      const FoldingEntry *entry = &folding->entries.items[*number];
      if (hardware_of(layer)->generation == FINN_DEV && folding_entry_fails(entry, layer))
        return;
      if (folding_entry_reaches(entry, layer))
        hardware_set(hardware_of(layer), &entry->setting);
    }
  }
}

int folding_depth_of(const Folding *folding, const char *name, const char *op) {
  Hardware hardware = {.depth = -1};
  folding_apply(folding, &(Layer){.name = name, .op = op, .mapping = &hardware});
  return hardware.depth;
}

bool folding_sizes_fifos(const Folding *folding) {
  for (int i = 0; i < folding->entries.count; i++) {
    Hardware hardware = {.depth = -1};
    hardware_set(&hardware, &folding->entries.items[i].setting);
    if (hardware.depth >= 0 || hardware.input_depths.count || hardware.output_depths.count)
      return true;
  }
  return false;
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(const Layer *const *)a)->name, (*(const Layer *const *)b)->name);
}

static Layers sorted_by_name(Arena *arena, const Network *network) {
  Layers sorted = network->layers;
  sorted.items = arena_copy(arena, sorted.items, (size_t)sorted.count * sizeof *sorted.items);
  qsort(sorted.items, (size_t)sorted.count, sizeof *sorted.items, compare_names);
  return sorted;
}

static const Layer *layer_named(Layers sorted, const char *name) {
  const Layer *wanted = &(Layer){.name = name}, *const *found =
                                                    bsearch(&wanted, sorted.items, (size_t)sorted.count,
                                                            sizeof *sorted.items, compare_names);
  return found ? *found : NULL;
}

// FINN writes its final configuration before it splits a large FIFO into <name>_0, <name>_1 and so on.
// Returns their depths together, or 0 if the network has no such parts.
static int64_t depth_of_parts(Arena *arena, Layers sorted, const char *name) {
  int64_t depth = 0;
  for (int part = 0;; part++) {
    const Layer *layer = layer_named(sorted, arena_printf(arena, "%s_%d", name, part));
    if (!layer || !is_fifo(layer))
      return depth;
    depth += hardware_of(layer)->depth;
  }
}

bool folding_replaces_fifos(Arena *arena, const Folding *folding, const Network *network) {
  const Layers sorted = sorted_by_name(arena, network);
  int fifos = 0, units = 0;
  for (const FoldingEntry *entry = folding->entries.items;
       entry < folding->entries.items + folding->entries.count; entry++) {
    if (!entry->node || !text_starts_with(entry->node, "StreamingFIFO") ||
        strcasecmp(entry->setting.key, "depth") != 0)
      continue;
    Hardware asked = {0};
    hardware_set(&asked, &entry->setting);
    if (asked.depth && asked.depth == depth_of_parts(arena, sorted, entry->node))
      return false;
    fifos++;
  }
  for (int i = 0; i < network->layers.count; i++) {
    const Layer *layer = network->layers.items[i];
    units += !layer->on_host && !is_fifo(layer) && !is_dma(layer) && !layer_is_idle_converter(layer);
  }
  return fifos > units;
}

static void warn_of_unused(const Folding *folding, const Network *network, Layers sorted, const char *name,
                           Warnings *warnings) {
  const int64_t built = depth_of_parts(warnings->arena, sorted, name);
  const int asked = folding_depth_of(folding, name, "");
  if (!built && asked == 0) // A FIFO that is not wanted is not missed.
    return;
  if (built && asked >= 0) {
    if (asked != built)
      warn(warnings, "FINN has split %s, so its depth is unused; give one to %s_0 instead", name, name);
    return;
  }
  Nearest nearest = {.word = name};
  for (int i = 0; i < network->layers.count; i++) {
    if (was_cut_from(network->layers.items[i], name))
      return;
    nearest_offer(&nearest, network->layers.items[i]->name);
  }
  warn(warnings, "no node is named '%s', so its settings are unused; the nearest name is '%s'", name,
       nearest.best);
}

void folding_check_names(const Folding *folding, const Network *network, Warnings *warnings) {
  const Layers sorted = sorted_by_name(warnings->arena, network);
  for (int i = 0; i < folding->nodes.count; i++)
    if (!layer_named(sorted, folding->nodes.items[i]))
      warn_of_unused(folding, network, sorted, folding->nodes.items[i], warnings);
}
