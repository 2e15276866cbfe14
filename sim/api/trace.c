// The command trace, which summarises or compares the streams of recordings.
#include "api/commands.h"
#include "report/trace_report.h"

enum { CHECK_BOTH, CHECK_VALUES, CHECK_CYCLES };

static Trace *open_trace(Job *job, const char *path) {
  if (text_ends_with(path, ".npz"))
    return handshake_trace_open(&job->arena, path, &job->progress);
  const TraceOptions options = {option_texts(job, "clock"), option_texts(job, "reset"), &job->warnings,
                                &job->progress};
  return waveform_trace_open(&job->arena, path, options);
}

// A file in which no pattern fits keeps all its streams, since the other's names need not be its own.
static void choose_streams(Job *job, Trace *const *traces, int count) {
  const Texts patterns = option_texts(job, "stream");
  for (int i = 0; i < patterns.count; i++) {
    int fitting = 0;
    for (int side = 0; side < count; side++)
      fitting += trace_select(&job->arena, traces[side], (Texts){&patterns.items[i], 1, 1}).count;
    if (!fitting)
      fail("no stream fits --stream %s; accelsim trace stats without it lists them", patterns.items[i]);
  }
  for (int side = 0; side < count; side++) {
    const TracedStreams chosen = trace_select(&job->arena, traces[side], patterns);
    if (chosen.count)
      traces[side]->streams = chosen;
  }
}

static void run_stats(Job *job, const char *path) {
  const char *of_diff = option_first_given(job, (const char *[]){"pair", "check", "align", NULL});
  if (of_diff)
    fail("--%s goes with trace diff, not with trace stats", of_diff);
  Trace *trace = open_trace(job, path);
  choose_streams(job, &trace, 1);
  const TraceStats stats = trace_stats(&job->arena, trace);
  job->json = trace_stats_report(&job->arena, job->text, &stats);
}

static StreamPairs choose_pairs(Job *job, Trace *const traces[2]) {
  choose_streams(job, traces, 2);
  const Texts wishes = option_texts(job, "pair");
  StreamPairs pairs = wishes.count ? (StreamPairs){0} : pair_by_name(&job->arena, traces);
  for (int i = 0; i < wishes.count; i++)
    APPEND(&job->arena, pairs, pair_as_told(&job->arena, traces, wishes.items[i]));
  if (!pairs.count)
    fail("the names leave open which streams belong together; say so, as in --pair %s=%s",
         traces[0]->streams.items[0]->names.items[0], traces[1]->streams.items[0]->names.items[0]);
  return pairs;
}

static void run_diff(Job *job, const char *a, const char *b) {
  const int check = option_choice(job, "check", "both, values, cycles", CHECK_BOTH);
  DiffOptions options = {.cycles = check != CHECK_VALUES,
                         .from_first_beat = option_choice(job, "align", "reset, first-beat", 0)};
  Trace *traces[2] = {open_trace(job, a)};
  traces[1] = open_trace(job, b);
  options.values = check != CHECK_CYCLES && !traces[0]->beats_only && !traces[1]->beats_only;
  if (!options.values && !options.cycles)
    fail("a handshake file holds no values; leave out --check values, or record a waveform with --trace");
  const TraceDiff *diff = trace_diff(&job->arena, traces, choose_pairs(job, traces), options, &job->warnings);
  job->json = trace_diff_report(&job->arena, job->text, diff);
  const char *verdict = trace_diff_verdict(&job->arena, diff);
  if (verdict)
    job_conclude(job, ACCELSIM_CHECK_FAILED, "the traces differ: %s", verdict);
}

void command_trace(Job *job) {
  const Texts words = option_texts(job, NULL);
  if (words.count == 2 && text_equal(words.items[0], "stats"))
    run_stats(job, words.items[1]);
  else if (words.count == 3 && text_equal(words.items[0], "diff"))
    run_diff(job, words.items[1], words.items[2]);
  else
    fail("give trace stats FILE or trace diff A B, with files in .vcd, .vcd.gz or from --handshakes");
}
