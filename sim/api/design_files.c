#include "api/design_files.h"

#include "api/model.h"
#include "base/input_guard.h"
#include "finn/folding_file.h"
#include "finn/model_writer.h"
#include "units/settings.h"

DesignFiles design_files_open(Job *job) {
  const char *model = option_text(job, "out-model"), *config = option_text(job, "out-config"),
             *given = job_model_name(job);
  if (model && !text_ends_with(model, ".onnx"))
    fail("%s: the name of --out-model ends in .onnx", model);
  if (model && !text_ends_with(given, ".onnx") && !text_ends_with(given, ".onnx.gz"))
    fail("--out-model changes a FINN graph, and %s is none; use --out-config, and give that file as --folding",
         given);
  if (model && option_given(job, "cut"))
    fail("--out-model changes the whole graph; leave --cut out, or use --out-config");
  input_guard_allow_update(model, given);
  input_guard_allow_update(config, option_text(job, "folding"));
  return (DesignFiles){option_result_file(job, "out-model"), option_result_file(job, "out-config")};
}

static void warn_of_unspecialised(Job *job, const Network *network) {
  for (int i = 0; i < network->layers.count && network->generation != FINN_0_9; i++) {
    const Layer *layer = network->layers.items[i];
    if (!layer->on_host && hardware_of(layer)->style == STYLE_UNSPECIALISED) {
      warn(&job->warnings,
           "node %s is not specialised, so FINN will rename it and may build another unit than was timed; give "
           "the graph from %s",
           layer->name,
           layer->kind == OP_TRANSPOSE ? "step_transpose_decomposition" : "step_specialize_layers");
      return;
    }
  }
}

// The builder numbers the nodes of branches in an order that converters and FIFOs, once inserted, disturb,
// and that depends on the steps which converted the model.
static bool hides_branch_order(const Network *given) {
  bool branches = given->inputs.count > 1, has_transport = given->is_derived;
  for (int i = 0; i < given->layers.count; i++) {
    const Layer *layer = given->layers.items[i];
    branches |= layer->outputs.count > 1 || (given->is_derived && layer->inputs.count > 1);
    has_transport |= is_fifo(layer) || is_converter(layer);
  }
  return branches && has_transport;
}

// The builder gives all parts of a Shuffle one SIMD.
static void warn_of_unequal_parts(Job *job, const Layers *layers) {
  for (int i = 0; i < layers->count; i++)
    for (int earlier = 0; layer_cut_from(layers->items[i]) && earlier < i; earlier++) {
      const Layer *part = layers->items[i], *other = layers->items[earlier];
      if (layer_cut_from(other) && text_equal(layer_cut_from(other), layer_cut_from(part)) &&
          hardware_of(other)->simd != hardware_of(part)->simd)
        warn(&job->warnings,
             "the parts of %s differ in SIMD, which --out-config cannot tell FINN's builder; build from "
             "--out-model instead",
             layer_cut_from(part));
    }
}

// The builder numbers the nodes and applies the file twice: before it inserts converters, and after.
const Layer *design_files_renamed(Arena *arena, const Network *given, const Network *as_built) {
  const Layer *layer = folding_file_misnamed(arena, given);
  return layer ? layer : folding_file_misnamed(arena, as_built);
}

static void warn_of_renaming(Job *job, const Network *as_built) {
  const Network *given = dataflow_lower(&job->arena, job_model(job));
  const Layer *layer = design_files_renamed(&job->arena, given, as_built);
  if (layer)
    warn(&job->warnings,
         "FINN's builder will rename node %s, and so misapply --out-config; build from --out-model instead",
         layer->name);
  else if (hides_branch_order(given))
    warn(&job->warnings,
         "FINN's builder may number the nodes of branches otherwise than --out-config does; give the graph "
         "from %s",
         given->is_derived ? "step_specialize_layers for a file that is sure to match"
                           : "before step_set_fifo_depths, or build from --out-model");
}

void design_files_write(Job *job, DesignFiles files, const Network *as_built, const Network *configured) {
  if ((files.model || files.config) && as_built->is_graph)
    warn_of_unspecialised(job, as_built);
  if (files.config && as_built->is_graph) {
    warn_of_renaming(job, as_built);
    warn_of_unequal_parts(job, &as_built->layers);
  }
  if (files.config && as_built->is_derived && as_built->generation == FINN_0_9 && as_built->is_graph)
    fail("%s is converted as by FINN 0.10, whose names 0.9 does not know; for its builder, give the graph from "
         "step_create_dataflow_partition",
         job_model_name(job));
  if (files.model && as_built->is_derived && !memory_file(option_text(job, "out-model"), true))
    fail("--out-model changes a graph of hardware layers, and %s has none yet; use --out-config, and give that "
         "file %s",
         job_model_name(job), as_built->is_graph ? "to FINN's builder" : "as --folding");
  if (files.model && !as_built->is_derived) // A caller that keeps the graph in memory gets none.
    finn_model_write(&job->arena, files.model, as_built, option_text(job, "model"));
  if (files.config)
    folding_file_write(&job->arena, files.config, configured, option_text(job, "folding"));
}
