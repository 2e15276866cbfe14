#include "net/groups.h"

#include "base/numbers.h"

static int group_start(const Product *product, int64_t filter) {
  return (int)filter / (product->filters / product->groups) * (product->channels / product->groups);
}

int groups_first_channel(const Product *product, int span, int filter) {
  return (int)min64(group_start(product, filter), product->channels - span);
}

static int widest_span(const Product *product, int panel_filters) {
  int64_t widest = 0;
  for (int64_t first = 0; first < product->filters; first += panel_filters)
    widest = max64(widest, group_start(product, min64(first + panel_filters, product->filters) - 1) -
                               group_start(product, first));
  return (int)widest + product->channels / product->groups;
}

Product groups_as_dense(Arena *arena, const Product *product, int panel_filters) {
  const Tensor *grouped = product->weights;
  const int64_t depth = product->channels / product->groups, filters = product->filters;
  Product dense = *product;
  dense.groups = 1;
  dense.channels = widest_span(product, panel_filters);
  if (dense.channels == depth)
    return dense;
  dense.xnor = false; // Its weights become the -1 and +1 that they are summed as, since a bit cannot be zero.
  Tensor *weights = tensor_new_constant(arena, grouped->name, (Shape){2, {product_depth(&dense), filters}},
                                        product->xnor ? int_type(2) : grouped->type);
  const Storage from = storage_of(grouped->type), to = storage_of(weights->type);
  for (int filter = 0; filter < filters; filter++) {
    const int skipped = group_start(product, filter) -
                        groups_first_channel(product, dense.channels, filter - filter % panel_filters);
    for (int64_t tap = 0; tap < extent_area(product->window.kernel); tap++)
      for (int64_t channel = 0; channel < depth; channel++) {
        int64_t weight = storage_get(from, grouped->values, (tap * depth + channel) * filters + filter);
        if (product->xnor)
          weight = weight > 0 ? 1 : -1;
        storage_set(to, weights->values, (tap * dense.channels + skipped + channel) * filters + filter, weight);
      }
  }
  dense.weights = weights;
  return dense;
}
