// The table of all options, which the help, the man page and the completions are made from, and their values.
#include "api/job.h"

#include "net/setting.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define SIMULATING "run compare "
#define WITH_MODEL SIMULATING "pack "
#define SEARCHING "size-fifos fold design "

static const accelsim_option options[] = {
    {"model", "FILE", WITH_MODEL SEARCHING "sweep compile versus ", false,
     "a .onnx, a .tflite, a .json list or a .csv topology; default: a VVAU"},
    {"cut", "TENSOR", WITH_MODEL SEARCHING "sweep compile versus ", true,
     "end the model at this tensor, which becomes an output"},
    {"shape", "[INPUT=]1x3xHxW", WITH_MODEL SEARCHING "sweep compile versus ", true,
     "the sizes that an ONNX model leaves open; default: those of --input"},
    {"config", "FILE", WITH_MODEL "size-fifos fold sweep exec compile versus ", false,
     "a VTA board file, or pynq, ultra96, zcu104, de10nano; default: none, or pynq if tiled"},
    {"folding", "FILE", WITH_MODEL SEARCHING "sweep versus ", false,
     "a FINN folding or final hardware configuration to apply"},
    {"arch", "dataflow|tiled", SIMULATING "sweep ", false,
     "one unit per layer, or one shared PE array; default: what the model suits"},
    {"mode", "cppsim|rtlsim", "run exec ", false, "the fast engine (default) or the clocked one"},
    {"input", "[TENSOR=]FILE", SIMULATING "compile design ", true,
     "frames from .npy, .npz or a packed .bin; default: random"},
    {"frames", "N", SIMULATING "sweep design ", false,
     "how many frames to run (default: all of the input, or 1; in a sweep, 8)"},
    {"seed", "S", WITH_MODEL "sweep compile design ", false, "for random inputs and weights (default 0)"},
    {"output", "[TENSOR=]FILE", SIMULATING, true, "save the output, or any tensor"},
    {"expect", "[TENSOR=]FILE", SIMULATING, true,
     "exit 1 at the first value that differs from the file's; an .npz may hold every tensor"},
    {"expect-within", "SHARE", SIMULATING, false,
     "floats may be off by this share of a frame's largest; default: the engine's error"},
    {"dump", "FILE.npz", SIMULATING, false, "save every tensor"},
    {"weights", "[NODE=]FILE", WITH_MODEL "compile ", true,
     "take the weights, or one node's, from a packed image"},
    {"layout", "LAYOUT", WITH_MODEL "compile ", false,
     "of weight images: finn (default), finn-runtime, finn-external, vta, conv-pe or npu"},
    {"npu", "KEY=VALUE|FILE", "pack ", true, "a setting of the npu layout, or a JSON file of them"},
    {"fifos", "as-built|unbounded", SIMULATING "sweep versus ", false,
     "unbounded: a FIFO that never fills on every inner stream"},
    {"finn-version", "0.9|0.10|dev", WITH_MODEL SEARCHING "sweep versus ", false,
     "whose hardware and rules; default: what the graph shows, or 0.10"},
    {"hls-reports", "DIR", SIMULATING "size-fifos ", false,
     "take HLS pipeline depths from FINN's output folder or its HLS projects"},
    {"board", "NAME", SIMULATING SEARCHING "sweep ", false,
     "one of FINN's boards, such as Pynq-Z2: its part, to see if the design fits, and the budget"},
    {"fpga-part", "PART", SIMULATING SEARCHING "sweep versus ", false,
     "decides the DSP pipeline and what fits; default: the board's, or the PYNQ's"},
    {"clock-ns", "T", SIMULATING SEARCHING "sweep versus ", false,
     "the clock period; default: the board's, or 10"},
    {"source-valid", "BITS", SIMULATING "sweep ", false, "stall pattern of the ideal source, such as 110"},
    {"sink-ready", "BITS", SIMULATING "sweep ", false, "stall pattern of the ideal sink"},
    {"handshakes", "FILE.npz", SIMULATING, false, "save the cycle of every beat on every stream"},
    {"trace", "FILE.vcd[.gz]", SIMULATING "exec ", false,
     "save rtlsim's waveform, and a .gtkw layout for GTKWave"},
    {"trace-nodes", "PATTERN", SIMULATING "exec ", true, "trace only the nodes that match, such as 'MVAU_*'"},
    {"trace-cycles", "FIRST:LAST", SIMULATING "exec ", false,
     "trace only these cycles, and keep them exact in --html; either may be left out"},
    {"trace-frame", "N", SIMULATING, false, "trace only while this frame, counted from 0, is under way"},
    {"trace-last", "N", SIMULATING "exec ", false,
     "trace only the N cycles up to a deadlock, the first wrong value or the end"},
    {"timeline", "FILE.json", SIMULATING "exec ", false,
     "save busy, starved and blocked spans and AXI bursts for Perfetto"},
    {"html", "FILE", SIMULATING "sweep exec ", false, "save the report as one self-contained page"},
    {"finn-reports", "DIR", SIMULATING, false, "save FINN's estimate and rtlsim performance reports"},
    {"tolerance", "CYCLES", "compare ", false, "how far a lone VVAU may be from the formula (default 10)"},
    {"threads", "N", SIMULATING "sweep size-fifos design ", false,
     "for values, points or trials; results never depend on it (default: all cores)"},
    {"isa", "plain|avx2|avx512", SIMULATING "exec ", false,
     "the most advanced instructions for the kernels; results never depend on it"},
    {"node", "NAME", "pack ", false, "pack only this node"},
    {"out", "PATH", "pack sweep design ", false,
     "pack: the image, or for FINN a folder; sweep: a .csv or .jsonl of rows, which is resumed; design: a "
     "folder"},
    {"vary", "KEY=VALUES", "sweep ", true,
     "arch, a board key or NODE.KEY, and values such as 1,2,4 or 3..6 or 1..64x2"},
    {"shard", "I/N", "sweep ", false, "run only the Ith of N shares of the points, counted from 1"},
    {"pareto", "COLUMN,...", "sweep ", false,
     "what the front trades off; default: frames a second and resources"},
    {"out-model", "FILE.onnx", SEARCHING, false, "save the resulting FINN graph"},
    {"out-config", "FILE.json", SEARCHING, false, "save the result as a folding file for FINN's builder"},
    {"target-fps", "N", "fold design ", false,
     "find the cheapest folding with at least this many frames a second"},
    {"max-lut", "N", "fold design ", false,
     "the budget of LUTs; without a target, find the fastest folding within it"},
    {"max-bram", "N", "fold design ", false, "the budget of 18-Kibit BRAMs"},
    {"max-uram", "N", "fold design ", false, "the budget of URAMs"},
    {"max-dsp", "N", "fold design ", false, "the budget of DSPs"},
    {"margin", "hls|none", "size-fifos design ", false,
     "hls (default): also hold for other pipeline depths of HLS units"},
    {"interval", "CYCLES", "size-fifos ", false,
     "settle for this many cycles a frame; default: the fewest possible"},
    {"effort", "FACTOR", "size-fifos design ", false,
     "how much work may go into saving the last bits (default 1)"},
    {"trade-off", NULL, "size-fifos ", false, "also list the storage that slower intervals need"},
    {"defines", NULL, "config ", false, "print the -DVTA_ definitions"},
    {"same-as", "FILE", "config ", false, "exit 1 unless that file is the same configuration"},
    {"stream", "PATTERN", "trace ", true, "only the streams whose names end so, such as 'MVAU_*.out_V'"},
    {"clock", "NAME|none", "trace ", true, "the signal to sample with; default: found by its name"},
    {"reset", "NAME[=0|1]|none", "trace ", true, "the reset and its active level; default: found by its name"},
    {"pair", "A=B", "trace ", true, "diff only these two streams; default: all whose names match"},
    {"check", "both|values|cycles", "trace ", false, "what diff compares (default both)"},
    {"align", "reset|first-beat", "trace ", false, "where diff counts each file's cycles from (default reset)"},
    {"dram", "FILE", "exec ", false, "the memory image, from address 0"},
    {"instructions", "ADDRESS:COUNT", "exec ", false, "where the program lies in it, in bytes, and its length"},
    {"out-dram", "FILE", "exec compile ", false, "save the memory image; for exec, as the program leaves it"},
    {"list", NULL, "exec ", false, "list each instruction, its cycles and what it waited for"},
    {"json", "FILE", WITH_MODEL SEARCHING "config trace sweep exec compile versus ", false,
     "save the report as JSON; - prints it in place of the text"},
    {0}};

const accelsim_option *accelsim_options(void) { return options; }

bool accelsim_command_takes(const char *command, const accelsim_option *option) {
  return text_is_among(command, option->commands);
}

const accelsim_option *option_named(const char *name) {
  for (const accelsim_option *option = options; option->name; option++)
    if (text_equal(option->name, name))
      return option;
  Nearest nearest = {.word = name};
  for (const accelsim_option *option = options; option->name; option++)
    nearest_offer(&nearest, option->name);
  fail("there is no option %s%s; the nearest is --%s, and --help lists all", *name == '-' ? "" : "--", name,
       nearest.best);
}

static bool is_option(const Given *given, const char *name) {
  return name ? given->option && text_equal(given->option->name, name) : !given->option;
}

void job_allow_only(const Job *job, const char *what, const char *names, const char *reason) {
  for (int i = 0; i < job->given.count; i++) {
    const Given *given = &job->given.items[i];
    const char *name = given->option ? given->option->name : given->value;
    if (!given->option || !text_is_among(name, names))
      fail("%s takes the options %s, but not '%s'; %s", what, names, name, reason);
  }
}

const char *option_text(const Job *job, const char *name) {
  for (int i = job->given.count - 1; i >= 0; i--)
    if (is_option(&job->given.items[i], name))
      return job->given.items[i].value;
  return NULL;
}

bool option_given(const Job *job, const char *name) { return option_text(job, name); }

const char *option_text_or(const Job *job, const char *name, const char *fallback) {
  return option_given(job, name) ? option_text(job, name) : fallback;
}

const char *option_first_given(const Job *job, const char *const *names) {
  while (*names && !option_given(job, *names))
    names++;
  return *names;
}

FILE *option_result_file(Job *job, const char *name) {
  return option_given(job, name) ? outputs_create(&job->outputs, option_text(job, name)) : NULL;
}

Texts option_texts(Job *job, const char *name) {
  Texts texts = {0};
  for (int i = 0; i < job->given.count; i++)
    if (is_option(&job->given.items[i], name))
      APPEND(&job->arena, texts, job->given.items[i].value);
  return texts;
}

int64_t option_integer(const Job *job, const char *name, int64_t low, int64_t high, int64_t fallback) {
  const char *text = option_text(job, name);
  if (!text)
    return fallback;
  char *end = NULL;
  errno = 0;
  const int64_t value = strtoll(text, &end, 10);
  if (errno || *end || value < low || value > high)
    fail("--%s is '%s'; give a whole number from %" PRId64 " to %" PRId64, name, text, low, high);
  return value;
}

double option_number(const Job *job, const char *name, double low, double high, double fallback) {
  const char *text = option_text(job, name);
  if (!text)
    return fallback;
  json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
  const double value = json_is_number(number) ? json_number_value(number) : low - 1;
  json_decref(number);
  if (value < low || value > high)
    fail("--%s is '%s'; give a number from %g to %g", name, text, low, high);
  return value;
}

int option_choice(const Job *job, const char *name, const char *choices, int fallback) {
  char key[64];
  snprintf(key, sizeof key, "--%s", name);
  return option_given(job, name)
             ? setting_choice(&(Setting){.key = key, .text = option_text(job, name)}, choices)
             : fallback;
}

Named split_named(Arena *arena, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals || access(text, F_OK) == 0)
    return (Named){.path = text};
  return (Named){equals == text ? NULL : arena_printf(arena, "%.*s", (int)(equals - text), text), equals + 1,
                 NULL};
}

NamedValues option_named_values(Job *job, const char *option) {
  NamedValues values = {0};
  const accelsim_option *wanted = option_named(option);
  for (const Given *given = job->given.items; given < job->given.items + job->given.count; given++)
    if (given->option == wanted)
      APPEND(&job->arena, values,
             given->array ? (Named){given->array->tensor, given->value, given->array}
                          : split_named(&job->arena, given->value));
  return values;
}
