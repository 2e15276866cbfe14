// A FINN folding or final hardware configuration: settings for nodes, by name or by operator.
#pragma once

#include "base/warnings.h"
#include "units/unit_type.h"

typedef struct {
  const char *node; // NULL in a default.
  const char *op;   // The operator or the node that a default holds for, or "all".
  Setting setting;
  bool in_later_pair; // Of a default, which FINN up to 0.10 does not read.
  bool in_list;       // `op` is one of a list, where "all" is no more than a name to FINN.
} FoldingEntry;

typedef struct {
  const char *path;
  LIST_OF(FoldingEntry) entries; // The defaults come first, so that a node's own settings win.
  Texts nodes;                   // Every name in the file.
  LIST_OF(int) by_node;          // The entries' numbers: the defaults, and then the others by name.
} Folding;

void folding_add(Arena *arena, Folding *folding, FoldingEntry entry);

// The numbers of a node's own entries, or with NULL of the defaults, in their order.
typedef struct {
  const int *first, *end;
} EntryNumbers;

EntryNumbers folding_entries_of(const Folding *folding, const char *node);

// Whether the entry is meant for the layer, and whether it also reaches it. A node of a graph gets only what
// its FINN would give it.
bool folding_entry_means(const FoldingEntry *entry, const Layer *layer);
bool folding_entry_reaches(const FoldingEntry *entry, const Layer *layer);

// Whether FINN's ApplyConfig raises an error at this entry, because the node has no such attribute. Up to 0.10
// that ends the build. The development branch hides it, and drops the node's remaining settings.
bool folding_entry_fails(const FoldingEntry *entry, const Layer *layer);

void folding_apply(const Folding *folding, Layer *layer); // The folding may be NULL.

// The depth that it gives a node of this name, or -1.
int folding_depth_of(const Folding *folding, const char *name, const char *op);

// Whether it gives the depth of any FIFO, by a FIFO's name or as a unit's inFIFODepths or outFIFODepths.
bool folding_sizes_fifos(const Folding *folding);

// Whether it names a FIFO for every stream, as FINN's builder numbers them when it starts from a graph without
// any. False if the network holds one of them in parts of that depth in all, and so is the builder's result
// already.
bool folding_replaces_fifos(Arena *arena, const Folding *folding, const Network *network);

// Warns of each name that matches no layer, and offers the nearest that does.
void folding_check_names(const Folding *folding, const Network *network, Warnings *warnings);

// Warns of settings that have no effect, and raises a fault where FINN would stop at one.
void check_settings(Arena *arena, const Folding *folding, const Network *network, Warnings *warnings);
