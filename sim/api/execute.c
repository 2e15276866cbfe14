// The table of commands, and the execution of one: its options are checked, and its files and report written.
#include "api/commands.h"

#include "base/input_guard.h"
#include "formats/json.h"
#include "report/text_buffer.h"

#include <string.h>

static const accelsim_command commands[] = {
    {"run", "", "simulate a model"},
    {"compare", "", "run cppsim and rtlsim, check that they agree, and show the expected-cycles formula"},
    {"versus", "", "time a model on both machines, on one board, and set them side by side"},
    {"config", "FILE", "show what follows from a board file: SRAM banks, bus, clock, registers"},
    {"pack", "", "write a model's weights in a hardware layout"},
    {"size-fifos", "", "find the smallest FIFO depths that keep full throughput"},
    {"fold", "", "choose PE and SIMD for a target frame rate or a resource budget"},
    {"design", "", "fold a model for a board, size its FIFOs, check its values and see that it fits"},
    {"sweep", "[merge FILE...]", "time a grid of board keys and node settings, or merge its shards"},
    {"trace", "stats FILE | diff A B", "summarise or compare the streams of waveforms or handshake files"},
    {"exec", "", "run a VTA program that lies in a memory image"},
    {"compile", "", "write a model as a memory image with VTA programs"},
    {0}};

static void (*const command_functions[])(Job *job) = {
    command_run,  command_compare, command_versus, command_config, command_pack, command_size_fifos,
    command_fold, command_design,  command_sweep,  command_trace,  command_exec, command_compile};

const accelsim_command *accelsim_commands(void) { return commands; }

static int find_command(const Job *job, const char *name) {
  if (!name)
    name = option_given(job, "model") || option_given(job, "mode") ? "run" : "compare";
  if (strchr(name, '.'))
    fail("there is no command '%s'; a model goes with --model, and a board with --config", name);
  Nearest nearest = {.word = name};
  for (int i = 0; commands[i].name; i++) {
    if (text_equal(commands[i].name, name))
      return i;
    nearest_offer(&nearest, commands[i].name);
  }
  fail("there is no command '%s'; the nearest is '%s', and --help lists all", name, nearest.best);
}

static void check_options(const Job *job, const accelsim_command *command) {
  for (int i = 0; i < job->given.count; i++) {
    const Given *given = &job->given.items[i];
    if (!given->option && !*command->arguments)
      fail("%s takes no argument '%s'; a file goes after its option, such as --model", command->name,
           given->value);
    if (given->option && !accelsim_command_takes(command->name, given->option))
      fail("%s has no option --%s; see accelsim %s --help", command->name, given->option->name, command->name);
  }
}

static void execute(void *context) {
  Job *job = context;
  const int command = find_command(job, job->request);
  check_options(job, &commands[command]);
  TextBuffer *text = text_buffer_new(&job->arena);
  job->text = text->stream;
  job->headline = headline_new(&job->arena, job->text);
  job->outputs = (Outputs){.arena = arena_child(&job->arena), .keeper = &job->arena};
  input_guard_begin(job->outputs.arena);
  const char *json = option_text(job, "json");
  FILE *json_file = json && !text_equal(json, "-") ? outputs_create(&job->outputs, json) : NULL;
  command_functions[command](job);
  job_conclude_with_faults(job);
  if (json)
    job_render_report(job);
  if (json_file)
    fprintf(json_file, "%s\n", job->report);
  job->printed = json && !json_file ? arena_printf(&job->arena, "%s\n", job->report) : text_buffer_text(text);
  json_require_whole();
  outputs_commit(&job->outputs);
}

accelsim_status accelsim_execute(accelsim_job *job, const char *command) {
  return job_perform(job, execute, command);
}
