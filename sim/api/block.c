// Opens some or all of a job's dataflow design as a block with AXI-Stream pins.
#include "device/block.h"
#include "api/traffic.h"

static int find_unit(const Design *design, const char *name) {
  Nearest nearest = {.word = name};
  for (int node = 0; node < design->layer_nodes; node++) {
    if (text_equal(design->nodes.items[node].name, name))
      return node;
    nearest_offer(&nearest, design->nodes.items[node].name);
  }
  fail("the design has no unit '%s'; the nearest is '%s', and accelsim run lists all", name, nearest.best);
}

static const bool *choose_units(Arena *arena, const Design *design, accelsim_nodes nodes) {
  const int first = nodes.first ? find_unit(design, nodes.first) : 0,
            last = nodes.last ? find_unit(design, nodes.last) : design->layer_nodes - 1;
  if (first > last)
    fail("the unit '%s' comes after '%s'; swap them", nodes.first, nodes.last);
  if (nodes.all_but && last - first + 1 == design->layer_nodes)
    fail("that leaves out every unit of the design; keep at least one");
  bool *kept = NEW_ARRAY(arena, bool, design->nodes.count);
  for (int node = 0; node < design->layer_nodes; node++)
    kept[node] = (node >= first && node <= last) != nodes.all_but;
  return kept;
}

static void open_block(void *context) {
  Job *job = context;
  const accelsim_nodes *nodes = job->request;
  job_allow_only(job, "a block",
                 "model, cut, shape, folding, fifos, finn-version, hls-reports, weights, layout, seed, board, "
                 "fpga-part, clock-ns, frames",
                 "its data and its pace come from its pins");
  Accelerator *accelerator = job_accelerator(job, &dataflow_machine, false);
  if (accelerator->model->why_no_values)
    fail("%s; give the partition's graph", accelerator->model->why_no_values);
  const RunContext run = job_context(job);
  dataflow_machine.build(&run, accelerator, option_integer(job, "frames", 1, MAX_FRAMES, MAX_FRAMES));
  job->opened = block_new(run, accelerator->design, choose_units(run.arena, accelerator->design, *nodes));
}

accelsim_block *accelsim_block_open(accelsim_job *job, accelsim_nodes nodes) {
  job_perform(job, open_block, &nodes);
  return job->opened;
}
