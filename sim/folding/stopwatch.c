#include "folding/stopwatch.h"

#include "base/text.h"
#include "sizing/pace.h"

double least_interval(const Layer *layer) {
  const int64_t reads = tensor_elements(layer_input(layer)) / unit_input_lanes(layer, 0),
                writes = tensor_elements(layer_output(layer)) / unit_output_lanes(layer);
  return (double)max64(max64(reads, writes),
                       layer_multiplies(layer) ? unit_type(layer)->folds(layer).expected_cycles : 0);
}

static bool same_unit(const Layer *a, const Layer *b) {
  const Hardware *x = hardware_of(a), *y = hardware_of(b);
  if (a->kind != b->kind || x->input_lanes != y->input_lanes || x->output_lanes != y->output_lanes)
    return false;
  if (is_converter(a)) // One that a folding calls for has no name yet.
    return tensor_elements(layer_input(a)) == tensor_elements(layer_input(b)) && x->style == y->style &&
           x->vendor == y->vendor && x->pipeline_depth == y->pipeline_depth &&
           x->pipeline_shell == y->pipeline_shell;
  return x->pe == y->pe && x->simd == y->simd && x->parallel_window == y->parallel_window &&
         text_equal(a->name, b->name);
}

static double simulate(const Stopwatch *stopwatch, const Layer *layer) {
  Arena *scratch = arena_child(stopwatch->arena);
  Network alone = {.inputs = layer->inputs, .outputs = layer->outputs};
  network_add(scratch, &alone, layer_copy(scratch, layer));
  Setup setup = {.target = stopwatch->target, .source_valid = "1", .sink_ready = "1"};
  setup.target.frames = 1;
  setup.target.fix_defects = true;
  const double interval =
      pace_alone(scratch, design_build_quietly(scratch, &alone, setup), 0, NULL, stopwatch->progress).interval;
  arena_release(scratch);
  return interval;
}

double stopwatch_time(Stopwatch *stopwatch, const Layer *layer) {
  if (is_fifo(layer))
    return least_interval(layer);
  for (int i = 0; i < stopwatch->laps.count; i++)
    if (same_unit(stopwatch->laps.items[i].layer, layer))
      return stopwatch->laps.items[i].interval;
  const Lap lap = {layer, simulate(stopwatch, layer)};
  APPEND(stopwatch->arena, stopwatch->laps, lap);
  return lap.interval;
}
