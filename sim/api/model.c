#include "api/model.h"

#include "finn/folding_file.h"
#include "finn/hls_reports.h"
#include "finn/specialise.h"

const char *job_model_name(const Job *job) { return option_text_or(job, "model", "the built-in VVAU"); }

RunContext job_context(Job *job) {
  return (RunContext){&job->arena, &job->warnings, &job->progress, job_model_name(job)};
}

const Layout *job_layout(const Job *job) {
  static const Layout *const layouts[] = {&finn_layout, &finn_runtime_layout, &finn_external_layout,
                                          &vta_layout,  &conv_pe_layout,      &npu_layout};
  return layouts[option_choice(job, "layout", "finn, finn-runtime, finn-external, vta, conv-pe, npu", 0)];
}

Packing *job_packing(Job *job, const Network *network, const char *node) {
  Packing *packing = NEW(&job->arena, Packing);
  *packing = (Packing){&job->arena,       &job->outputs,       &job->warnings,
                       job->text,         job_board_name(job), .layout = job_layout(job),
                       .network = network};
  const Texts texts = option_texts(job, "npu");
  for (int i = 0; i < texts.count; i++) {
    const Named named = split_named(&job->arena, texts.items[i]);
    APPEND(&job->arena, packing->npu_options, (NpuOption){texts.items[i], named.name, named.path});
  }
  packing_select(packing, node);
  return packing;
}

// Gives the layers the values of each --weights. A folded layout wants the network after it is elaborated, and
// any other before.
static void load_weights(Job *job, Network *network) {
  const Layout *layout = job_layout(job);
  const NamedValues images = option_named_values(job, "weights");
  if (images.count && network->is_derived && !(network->is_graph && layout->folded))
    fail_unsupported(
        "--weights: the thresholds of a derived design follow from its weights, so these cannot be "
        "changed apart from them; give them in the model%s",
        network->is_graph ? "" : ", or with --layout vta");
  for (int i = 0; i < images.count; i++)
    layout->unpack(job_packing(job, network, images.items[i].name), images.items[i].path);
}

static Generation named_generation(const Job *job) {
  static const Generation choices[] = {FINN_0_9, FINN_0_10, FINN_DEV};
  return choices[option_choice(job, "finn-version", "0.9, 0.10, dev", 1)];
}

static void choose_generation(Job *job, Network *network) {
  if (!option_given(job, "finn-version"))
    return;
  const Generation chosen = named_generation(job);
  if (network->generation_known && network->generation != chosen)
    warn(&job->warnings, "%s is from FINN %s, but is held to the rules of %s", job_model_name(job),
         generation_names[network->generation], generation_names[chosen]);
  network->generation = chosen;
  network->generation_known = true;
}

static void refuse_values(const Job *job, const Network *network) {
  const char *asked = job_value_option(job);
  if (network->why_no_values && asked)
    fail("%s: %s; leave --%s out to time the hardware, or give the partition's graph for its own values",
         job_model_name(job), network->why_no_values, asked);
}

static Network *read_model(Job *job, bool as_trained) {
  const uint64_t seed = (uint64_t)option_integer(job, "seed", 0, INT64_MAX, 0);
  const ModelOptions options = {.seed = seed,
                                .only_times = job->only_times && !option_given(job, "weights"),
                                .cuts = option_texts(job, "cut"),
                                .shapes = job_input_shapes(job),
                                .for_dev = named_generation(job) == FINN_DEV,
                                .as_trained = as_trained};
  Network *network = model_file_read_with(&job->arena, option_text(job, "model"), options, &job->warnings);
  choose_generation(job, network);
  if (network->is_graph && network->is_derived)
    finn_specialise(&job->arena, network, job_setup(job, false).target.fpga_part);
  refuse_values(job, network);
  if (!job_layout(job)->folded)
    load_weights(job, network);
  return network;
}

Network *job_model(Job *job) { return read_model(job, false); }
Network *job_model_as_trained(Job *job) { return read_model(job, true); }

static const MachineType *named_machine(const Job *job) {
  if (option_given(job, "arch"))
    return machines[option_choice(job, "arch", MACHINE_NAMES, 0)];
  return option_given(job, "folding") ? &dataflow_machine : NULL;
}

bool job_asks_for_dataflow(const Job *job) { return named_machine(job) == &dataflow_machine; }

const MachineType *job_machine(const Job *job, const Network *model) {
  static const char *const for_streams[] = {"handshakes", "fifos",     "source-valid", "sink-ready",
                                            "fpga-part",  "tolerance", "finn-reports", "hls-reports",
                                            "board",      NULL};
  const MachineType *machine = named_machine(job) ? named_machine(job) : machine_suiting(model);
  if (!machine->has_streams && option_given(job, "folding"))
    fail("--folding is for dataflow designs; leave it or --arch tiled out");
  const char *needless = option_first_given(job, for_streams);
  if (!machine->has_streams && needless)
    fail("--%s is for dataflow designs, but %s runs on the tiled machine; leave it out", needless,
         job_model_name(job));
  return machine;
}

Elaboration job_elaboration(Job *job) {
  Elaboration how = {.unbounded_fifos = option_choice(job, "fifos", "as-built, unbounded", 0),
                     .fifos_open = !option_given(job, "fifos"),
                     .fpga_part = setup_on(NULL, job_setup_options(job, false)).target.fpga_part};
  if (option_given(job, "folding"))
    how.folding = folding_file_read(&job->arena, option_text(job, "folding"), &job->warnings);
  return how;
}

static size_t subject_of_lowering(const Job *job, const Folding *folding) {
  return subject_begin("%s%s%s", job_model_name(job), folding ? " with " : "", folding ? folding->path : "");
}

static void apply_hls_reports(Job *job, Network *network) {
  if (option_given(job, "hls-reports"))
    hls_reports_apply(&job->arena, option_text(job, "hls-reports"), network,
                      setup_on(NULL, job_setup_options(job, false)).target, &job->warnings);
}

Network *job_as_dataflow(Job *job, const Network *model, bool units_only) {
  Elaboration how = job_elaboration(job);
  how.units_only = units_only;
  how.fifos_open = false;
  const size_t outer = subject_of_lowering(job, how.folding);
  Network *network = elaborate(&job->arena, model, how, &job->warnings);
  subject_end(outer);
  apply_hls_reports(job, network);
  return network;
}

Network *job_network_to_pack(Job *job) {
  Network *network = job_model(job);
  if (!job_layout(job)->folded)
    return network;
  if (job_machine(job, network)->has_streams)
    network = job_as_dataflow(job, network, false);
  load_weights(job, network);
  return network;
}

// The network that has the weights: a dataflow design gets folded ones once it is folded, but the tiled machine
// needs all before it is lowered.
static void complete_weights(Job *job, Network *network) {
  if (job_layout(job)->folded)
    load_weights(job, network);
  const size_t outer = subject_begin("%s", job_model_name(job));
  if (network_has_weights(network))
    network_require_computable(network);
  subject_end(outer);
}

Accelerator *job_accelerator(Job *job, const MachineType *machine, bool needs_board) {
  Network *model = job_model(job);
  job->machine = machine = machine ? machine : job_machine(job, model);
  if (!machine->has_streams)
    complete_weights(job, model);
  Accelerator *accelerator = NEW(&job->arena, Accelerator);
  *accelerator = (Accelerator){machine, model, .elaboration = job_elaboration(job)};
  accelerator->setup = job_setup(job, needs_board || !machine->has_streams);
  const RunContext context = job_context(job);
  const size_t outer = subject_of_lowering(job, accelerator->elaboration.folding);
  machine->lower(&context, accelerator);
  subject_end(outer);
  if (machine->has_streams) {
    apply_hls_reports(job, accelerator->network);
    complete_weights(job, accelerator->network);
  }
  return accelerator;
}
