// For putting a design together, node by node.
#pragma once

#include "dataflow/design.h"

int design_add_node(Arena *arena, Design *design, const char *name, const Layer *layer);
void design_connect_input(Arena *arena, Design *design, int node, int stream);
void design_connect_output(Arena *arena, Design *design, int node, int stream);

// A source for each entry, and one sink for all exits.
void design_add_ideal_ends(Arena *arena, Design *design);

// In their place, the board. Sets each node's `channel`.
void design_add_memory_system(Arena *arena, Design *design);
