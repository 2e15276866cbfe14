#include "folding/space.h"

#include "base/text.h"
#include "dataflow/design.h"
#include "dataflow/elaborate.h"
#include "dataflow/stream_faults.h"
#include "folding/options.h"
#include "folding/stopwatch.h"
#include "units/resource_use.h"
#include "units/settings.h"

#include <math.h>

static void part_add(const Space *space, Part *part, Layer *unit) {
  APPEND(space->arena, part->units, unit);
  Resources resources = layer_resources(unit, space->target.fpga_part);
  if (space->multipliers_as_dsps)
    resources.of[RESOURCE_DSP] = layer_multipliers(unit);
  part->resources = resources_sum(part->resources, resources);
  part->interval = fmax(part->interval, least_interval(unit));
}

typedef struct {
  int lanes, grouping;
} Side;

typedef LIST_OF(Side) Sides;

static int number_of(Arena *arena, Sides *sides, Side side) {
  for (int i = 0; i < sides->count; i++)
    if (sides->items[i].lanes == side.lanes && sides->items[i].grouping == side.grouping)
      return i;
  APPEND(arena, *sides, side);
  return sides->count - 1;
}

// The driver has to load such weights, so a toll keeps them to what the budget forces. They must also be worth
// more than the two BRAMs that are as wide as a URAM.
static void add_in_uram(const Space *space, Stage *stage, Option plain) {
  enum { TOLL = 1 << 12 };
  Layer *unit = with_weights_in_uram(space->arena, option_layer(&plain), &space->target);
  if (!unit)
    return;
  Option option = {.input = plain.input, .output = plain.output};
  part_add(space, &option.part, unit);
  const int64_t *needs = option.part.resources.of;
  option.part.toll.of[RESOURCE_URAM] = TOLL * needs[RESOURCE_URAM];
  if (plain.part.resources.of[RESOURCE_BRAM] - needs[RESOURCE_BRAM] > 2 * needs[RESOURCE_URAM])
    APPEND(space->arena, stage->options, option);
}

static void add_options(const Space *space, Stage *stage) {
  const Layers foldings = legal_foldings(space->arena, stage->layer, &space->target);
  Sides inputs = {0}, outputs = {0};
  for (int i = 0; i < foldings.count; i++) {
    Layer *unit = foldings.items[i];
    Option option = {
        .input = number_of(space->arena, &inputs, (Side){unit_input_lanes(unit, 0), input_grouping(unit)}),
        .output = number_of(space->arena, &outputs, (Side){unit_output_lanes(unit), output_grouping(unit)})};
    part_add(space, &option.part, unit);
    APPEND(space->arena, stage->options, option);
    if (space->offers_uram)
      add_in_uram(space, stage, option);
  }
  stage->inputs = inputs.count;
  stage->outputs = outputs.count;
}

// Ends a route at a port of a stage, or with NULL at an end of the design.
static void add_route(Arena *arena, Route route, Stage *consumer, int port) {
  Stage *owner = consumer ? consumer : route.producer;
  route.consumer = consumer;
  route.port = port;
  route.passages = NEW_ARRAY(
      arena, Passage, (route.producer ? route.producer->outputs : 1) * (consumer ? consumer->inputs : 1));
  APPEND(arena, owner->routes, route);
  if (route.producer && consumer)
    route.producer->last_reader = consumer;
}

// The positions of the layers, each after those that it reads. Finishing one branch before the next, and the
// longest first, leaves the solver few unread streams to keep track of.
static Indices branch_by_branch(Arena *arena, const Layers *layers, const Uses *uses) {
  int *pending_maker = NEW_ARRAY(arena, int, uses->count); // By tensor, counted from 1.
  Indices order = {0}, stack = {0};
  for (int i = 0; i < layers->count; i++) {
    APPEND(arena, stack, i);
    for (int port = 0; port < layers->items[i]->outputs.count; port++)
      pending_maker[use_of(uses, layers->items[i]->outputs.items[port])->index] = i + 1;
  }
  while (stack.count) {
    const int top = stack.items[stack.count - 1];
    const Layer *layer = layers->items[top];
    int latest = 0;
    for (int port = 0; port < layer->inputs.count; port++)
      latest = (int)max64(latest, pending_maker[use_of(uses, layer->inputs.items[port])->index]);
    if (latest) {
      APPEND(arena, stack, latest - 1);
      continue;
    }
    stack.count--;
    if (pending_maker[use_of(uses, layer_output(layer))->index])
      APPEND(arena, order, top);
    for (int port = 0; port < layer->outputs.count; port++)
      pending_maker[use_of(uses, layer->outputs.items[port])->index] = 0;
  }
  return order;
}

static bool can_be_read(const Space *space, const Route *route, const Option *option) {
  for (int i = 0; i < route->consumer->options.count; i++)
    if (passage_between(space, route, option, &route->consumer->options.items[i]))
      return true;
  return false;
}

// The solver keeps only its cheapest partial foldings, so it must not learn too late that they all lead
// nowhere.
static void drop_dead_ends(const Space *space) {
  for (int i = space->count - 1; i >= 0; i--)
    for (int j = 0; j < space->stages[i].routes.count; j++) {
      const Route *route = &space->stages[i].routes.items[j];
      Stage *producer = route->producer;
      if (!producer || !route->consumer)
        continue;
      int kept = 0;
      for (int k = 0; k < producer->options.count; k++)
        if (can_be_read(space, route, &producer->options.items[k]))
          producer->options.items[kept++] = producer->options.items[k];
      producer->options.count = kept ? kept : producer->options.count; // The solver will name the node.
    }
}

Space folding_space(Space space) {
  Arena *arena = space.arena;
  const Network *network = space.network;
  space.scratch = arena_child(arena);
  space.stages = NEW_ARRAY(arena, Stage, network->layers.count);
  space.count = 0;
  const Uses uses = network_uses(arena, network);
  Route *routes = NEW_ARRAY(arena, Route, uses.count); // By tensor: the one that has come as far as that.
  const Indices order = branch_by_branch(arena, &network->layers, &uses);
  for (int i = 0; i < order.count; i++) {
    Layer *layer = network->layers.items[order.items[i]];
    if (layer->on_host)
      continue;
    Route route = routes[use_of(&uses, layer_input(layer))->index];
    if (layer_is_carrier(layer)) {
      APPEND(arena, route.carriers, layer);
    } else {
      Stage *stage = &space.stages[space.count++];
      *stage = (Stage){.layer = layer, .position = order.items[i]};
      add_options(&space, stage);
      for (int port = 0; port < layer->inputs.count; port++)
        add_route(arena, routes[use_of(&uses, layer->inputs.items[port])->index], stage, port);
      route = (Route){.producer = stage};
    }
    for (int port = 0; port < layer->outputs.count; port++) {
      const Tensor *output = layer->outputs.items[port];
      route.tensor = layer_is_carrier(layer) ? route.tensor : output;
      routes[use_of(&uses, output)->index] = route;
      if (!unit_reading(&uses, output) && route.producer)
        add_route(arena, route, NULL, 0);
    }
  }
  drop_dead_ends(&space);
  return space;
}

// A window and the unit that works on it may regroup the channels together. With anything else between them,
// the grouping is part of what the network computes.
static bool orders_agree(const Route *route, const Layer *producer, const Layer *consumer) {
  if (reads_windows_of(consumer, producer))
    return output_grouping(producer) == input_grouping(consumer);
  return output_grouping(producer) == output_grouping(route->producer->layer) &&
         input_grouping(consumer) == input_grouping(route->consumer->layer);
}

// FINN's builder gives all parts of a Shuffle one SIMD.
static bool parts_agree(const Layer *producer, const Layer *consumer) {
  const char *first = layer_cut_from(producer), *second = layer_cut_from(consumer);
  return !first || !second || !text_equal(first, second) ||
         hardware_of(producer)->simd == hardware_of(consumer)->simd;
}

static bool converter_is_sound(const Space *space, const Route *route, const Layer *converter,
                               const Layer *consumer) {
  Warnings found = {.arena = space->arena};
  unit_faults(
      &(Build){.arena = space->arena, .layer = converter, .target = &space->target, .warnings = &found});
  if (route->producer && consumer)
    conversion_faults(converter, route->tensor, consumer, route->port, &found);
  return !found.faults.count;
}

static Layer *new_converter(const Space *space, const Route *route) {
  Layer *converter = layer_new(space->arena, OP_COPY, "", "");
  const Tensor *tensor = route->tensor;
  APPEND(space->arena, converter->inputs, (Tensor *)tensor);
  APPEND(space->arena, converter->outputs, tensor_new(space->arena, "", tensor->shape, tensor->type));
  hardware_attach(space->arena, space->network, converter)->unit = &converter_unit;
  return converter;
}

// The word size that the first converter from this carrier on takes, or else `otherwise`.
static int lanes_wanted(const Route *route, int first, int otherwise) {
  for (int i = first; i < route->carriers.count; i++)
    if (is_converter(route->carriers.items[i]))
      return hardware_of(route->carriers.items[i])->input_lanes;
  return otherwise;
}

// Sizes the carriers, and adds a converter, as elaborate() will.
static bool build_passage(const Space *space, const Route *route, const Layer *producer, const Layer *consumer,
                          Part *part) {
  const int wanted = consumer ? unit_input_lanes(consumer, route->port) : 0;
  int lanes = producer ? unit_output_lanes(producer) : lanes_wanted(route, 0, wanted);
  if (producer && consumer && !(orders_agree(route, producer, consumer) && parts_agree(producer, consumer)))
    return false;
  for (int i = 0; i < route->carriers.count || (wanted && lanes != wanted); i++) {
    Layer *unit = i < route->carriers.count ? layer_copy(space->arena, route->carriers.items[i])
                                            : new_converter(space, route);
    Hardware *hardware = hardware_of(unit);
    if (is_converter(unit)) {
      converter_resize(space->network, hardware, lanes,
                       lanes_wanted(route, i + 1, wanted ? wanted : hardware->output_lanes));
      if (!space->admits_faults && !converter_is_sound(space, route, unit, consumer))
        return false;
      lanes = hardware->output_lanes;
    } else {
      hardware->input_lanes = hardware->output_lanes = lanes;
    }
    part_add(space, part, unit);
  }
  return true;
}

Part *passage_between(const Space *space, const Route *route, const Option *producer, const Option *consumer) {
  Passage *passage =
      &route->passages[(consumer ? consumer->input : 0) * (producer ? route->producer->outputs : 1) +
                       (producer ? producer->output : 0)];
  if (!passage->known) {
    Space fleeting = *space;
    fleeting.arena = space->scratch;
    passage->legal =
        build_passage(&fleeting, route, option_layer(producer), option_layer(consumer), &passage->part);
    passage->part.units = (Layers){0};
    arena_release(space->scratch);
  }
  passage->known = true;
  return passage->legal ? &passage->part : NULL;
}

Part *passage_with_units(const Space *space, const Route *route, Option *const *options) {
  const Option *producer = route->producer ? options[route->producer - space->stages] : NULL,
               *consumer = route->consumer ? options[route->consumer - space->stages] : NULL;
  Part *part = passage_between(space, route, producer, consumer), built = {0};
  if (!part->units.count && build_passage(space, route, option_layer(producer), option_layer(consumer), &built))
    part->units = built.units;
  return part;
}
