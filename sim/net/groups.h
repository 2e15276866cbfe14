// A layer with groups, or with a depth multiplier, as a dense one. A panel of filters reads only the channels
// of the groups that it has filters of, and a filter has weights of zero for the other groups among them.
#pragma once

#include "net/ops/conv.h"

// The result's `channels` is how many a panel reads of each pixel. Only its weights and its depth are of use.
Product groups_as_dense(Arena *arena, const Product *product, int panel_filters);

// Where the `span` channels begin that the panel reads which starts at `filter`.
int groups_first_channel(const Product *product, int span, int filter);
