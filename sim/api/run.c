// The commands run and compare, for either machine.
#include "api/commands.h"
#include "api/tracing.h"
#include "api/traffic.h"
#include "api/views.h"
#include "cppsim/layer_errors.h"
#include "formats/arrays/npz.h"
#include "report/dataflow_report.h"
#include "report/run_report.h"

#include <inttypes.h>

enum { DEFAULT_TOLERANCE = 10, FIXES_ON_A_LINE = 2 };

typedef struct {
  Job *job;
  RunContext context;
  Accelerator *accelerator;
  ValuesOptions values;
  Flow flow; // With feeds at their first frame, and the taps for the next mode to run.
  Views views;
  const Mismatch *mismatch; // Once the taps are added.
} Simulation;

static Traffic feed_again(void *context) {
  const Flow *flow = context;
  return flow_open(flow->job, flow->network).traffic;
}

static Simulation prepare(Job *job) {
  tracing_check_options(job);
  Accelerator *accelerator = job_accelerator(job, NULL, false);
  Simulation simulation = {job, job_context(job), accelerator, .values = job_values_options(job)};
  simulation.flow = flow_open(job, accelerator->network);
  simulation.values.frames = simulation.flow.frames;
  if (network_has_weights(accelerator->model))
    job_note_drawn(job, accelerator->machine->has_streams ? accelerator->network : accelerator->model);
  simulation.views = views_open(job);
  const size_t outer = subject_begin("%s", job_model_name(job));
  accelerator->machine->build(&simulation.context, accelerator, simulation.values.frames);
  subject_end(outer);
  return simulation;
}

static void add_taps(Simulation *simulation) {
  flow_add_outputs(&simulation->flow);
  flow_keep_tensors(&simulation->flow);
  flow_add_dump(&simulation->flow);
  simulation->mismatch = flow_add_expectations(&simulation->flow);
}

// Opened before the run, so that a bad path does not cost one.
static NpzWriter *handshake_file(Job *job) {
  const char *path = option_text(job, "handshakes");
  if (path && !text_ends_with(path, ".npz"))
    fail("%s: the name of a handshake file ends in .npz", path);
  return path ? npz_create(&job->outputs, path) : NULL;
}

static void write_handshakes(NpzWriter *file, const Timing *timing) {
  for (int i = 0; file && i < timing->design->streams.count; i++) {
    const Tensor *tensor = timing->design->streams.items[i].tensor;
    if (tensor)
      npz_add(file, tensor->name, (Shape){1, {timing->beats[i].count}}, int_type(64), timing->beats[i].items);
  }
}

// The first wrong value, or else the end. cppsim foresees it at a small part of rtlsim's cost, so rtlsim need
// keep no history while it waits.
static int64_t cycle_of_trouble(Simulation *simulation) {
  Job *job = simulation->job;
  const Accelerator *accelerator = simulation->accelerator;
  const int64_t last = accelerator->machine->time(&simulation->context, accelerator, false).cycles - 1;
  if (!option_given(job, "expect"))
    return last;
  Flow flow = flow_open(job, accelerator->network);
  const Mismatch *mismatch = flow_add_expectations(&flow);
  values_run(&job->arena, accelerator->network, &flow.traffic, simulation->values);
  const int64_t wrong = conclude_mismatch(job, mismatch, accelerator);
  return wrong < 0 ? last : min64(wrong, last);
}

static RunResult run_cppsim(Simulation *simulation, const Traffic *traffic, bool record_beats) {
  if (network_has_weights(simulation->accelerator->model))
    accelerator_compute(&simulation->context, simulation->accelerator, traffic, simulation->values);
  return simulation->accelerator->machine->time(&simulation->context, simulation->accelerator, record_beats);
}

static RunResult run_rtlsim(Simulation *simulation, const Traffic *traffic, bool record_beats) {
  Job *job = simulation->job;
  const Accelerator *accelerator = simulation->accelerator;
  Tracer *tracer = tracer_of_options(job, accelerator->setup.target.clock_ns, simulation->values.frames);
  if (option_integer(job, "trace-last", 1, INT64_MAX, 0))
    tracer_end_at(job, tracer, cycle_of_trouble(simulation));
  const RunResult result = accelerator->machine->step(
      &simulation->context, accelerator,
      (StepOptions){traffic, feed_again, &simulation->flow, simulation->values.isa, tracer, record_beats});
  tracing_end(job, tracer, result.cycles);
  warn_of_wraps(&simulation->context, result.wrapped);
  return result;
}

static void note_overflow(Job *job, const Network *network, Overflow overflow) {
  if (overflow.tensor)
    fault(&job->warnings, network->layers.items[overflow.layer]->name, "fp16-overflow",
          "in frame %" PRId64
          ", tensor %s leaves the range of fp16, which ends at 65504; scale the input or the weights down",
          overflow.frame, overflow.tensor->name);
}

static RunResult run_mode(Simulation *simulation, bool clocked, NpzWriter *handshakes) {
  Job *job = simulation->job;
  const Accelerator *accelerator = simulation->accelerator;
  Traffic traffic = simulation->flow.traffic;
  const ErrorProbe *probe = // Only the tiled machine rounds floats.
      accelerator->plan ? error_probe_new(&job->arena, accelerator->model, &traffic) : NULL;
  RunResult result = (clocked ? run_rtlsim : run_cppsim)(simulation, &traffic, handshakes);
  write_handshakes(handshakes, result.timing);
  conclude_mismatch(job, simulation->mismatch, accelerator);
  if (probe) {
    result.errors = error_probe_errors(&job->arena, probe, simulation->values.isa);
    note_overflow(job, accelerator->model, error_probe_overflow(probe));
  }
  if (result.deadlocked)
    job_notify(job, arena_printf(&job->arena, "the design deadlocks at cycle %" PRId64 "; looking for a fix",
                                 result.cycles - 1));
  const size_t outer = subject_begin("%s", job_model_name(job));
  accelerator->machine->summarise(&simulation->context, &result,
                                  !option_given(job, "frames") && !option_given(job, "input"));
  subject_end(outer);
  if (result.deadlocked)
    job_conclude(job, ACCELSIM_DEADLOCK, "%s", deadlock_message(&job->arena, result.summary, FIXES_ON_A_LINE));
  return result;
}

// Once the job can make its report.
static void finish(const Simulation *simulation, const RunResult *result) {
  Job *job = simulation->job;
  if (job->drawn.count)
    headline_add(&job->headline, LINE_PLAIN, "Values", "%s", job_drawn_text(job));
  views_of_run(&simulation->views, result);
}

void command_run(Job *job) {
  const bool clocked = job_is_clocked(job);
  job->only_times =
      !clocked && !job_asks_for_dataflow(job) && !job->tensors_to_keep.count && !job_value_option(job);
  Simulation simulation = prepare(job);
  const int first_value_file = job->outputs.files.count;
  add_taps(&simulation);
  const int value_files = job->outputs.files.count - first_value_file;
  RunResult *result = NEW(&job->arena, RunResult);
  *result = run_mode(&simulation, clocked, handshake_file(job));
  if (clocked && result->deadlocked && value_files) {
    outputs_withdraw(&job->outputs, first_value_file, value_files);
    warn(&job->warnings, "rtlsim has no values past the deadlock, so none are saved; cppsim saves them all");
  }
  job->json = run_report(&job->headline, result);
  finish(&simulation, result);
}

// cppsim's outputs are recorded, and rtlsim's are held against them.
static void run_both_modes(Simulation *simulation, Comparison *comparison) {
  Job *job = simulation->job;
  const Accelerator *accelerator = simulation->accelerator;
  NpzWriter *handshakes = handshake_file(job);
  add_taps(simulation);
  Recording *recordings = flow_record_outputs(&simulation->flow);
  comparison->cppsim = run_mode(simulation, false, NULL);
  simulation->flow = flow_open(job, accelerator->network);
  flow_check_outputs(&simulation->flow, recordings);
  comparison->rtlsim = run_mode(simulation, true, handshakes);
  comparison->value_difference = flow_difference(&simulation->flow, recordings);
  comparison->cycle_difference =
      accelerator->machine->cycle_difference(&job->arena, &comparison->cppsim, &comparison->rtlsim);
}

static void hold_against_formula(Comparison *comparison, int64_t tolerance) {
  const Summary *summary = comparison->cppsim.summary;
  const Timing *ideal = summary->core ? summary->core : summary->timing;
  const Design *design = ideal->design;
  comparison->formula_applies = design->layer_nodes == 1 && is_vvau(design->nodes.items[0].layer);
  for (int node = 0; node < design->nodes.count; node++)
    comparison->formula_applies &= design->nodes.items[node].control.period == 0;
  comparison->frame_cycles = ideal->frame_ends[0] + 1;
  comparison->tolerance = max64(tolerance, design->nodes.items[0].latency);
}

void command_compare(Job *job) {
  const int64_t tolerance = option_integer(job, "tolerance", 0, INT64_MAX, DEFAULT_TOLERANCE);
  Simulation simulation = prepare(job);
  Comparison *comparison = NEW(&job->arena, Comparison);
  run_both_modes(&simulation, comparison);
  const char *difference =
      comparison->value_difference ? comparison->value_difference : comparison->cycle_difference;
  if (difference)
    job_conclude(job, ACCELSIM_CHECK_FAILED, "cppsim and rtlsim differ: %s", difference);
  if (simulation.accelerator->design)
    hold_against_formula(comparison, tolerance);
  if (!comparison_within_tolerance(comparison))
    job_conclude(job, ACCELSIM_CHECK_FAILED,
                 "one frame takes %" PRId64 " cycles, more than %" PRId64 " from the formula's %" PRId64,
                 comparison->frame_cycles, comparison->tolerance, comparison->cppsim.expected_cycles);
  job->json = comparison_report(&job->headline, comparison);
  finish(&simulation, &comparison->rtlsim);
}
