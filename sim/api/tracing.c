#include "api/tracing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void tracing_check_options(const Job *job) {
  static const char *const choices[] = {"trace-cycles", "trace-frame", "trace-last", "trace-nodes"};
  const char *window = NULL;
  for (int i = 0; i < COUNT_OF(choices); i++) {
    if (!option_given(job, choices[i]))
      continue;
    const bool also_for_page = text_equal(choices[i], "trace-cycles");
    if (!option_given(job, "trace") && !(also_for_page && option_given(job, "html")))
      fail("--%s chooses what goes into a waveform; add --trace FILE.vcd%s", choices[i],
           also_for_page ? ", or --html FILE" : "");
    if (window && !text_equal(choices[i], "trace-nodes"))
      fail("--%s and --%s both choose the cycles to trace; leave one out", window, choices[i]);
    window = choices[i];
  }
}

void tracing_cycles(const Job *job, int64_t *first, int64_t *last) {
  const char *text = option_text_or(job, "trace-cycles", ":");
  const char *const digits = "0123456789", *colon = text + strspn(text, digits);
  const bool well_formed = *colon == ':' && !colon[1 + strspn(colon + 1, digits)];
  if (well_formed) {
    *first = strtoll(text, NULL, 10);
    *last = colon[1] ? strtoll(colon + 1, NULL, 10) : INT64_MAX;
  }
  if (!well_formed || *first > *last)
    fail("--trace-cycles is '%s'; give the first cycle and the last, as in 1000:1200", text);
}

Tracer *tracer_of_options(Job *job, double clock_ns, int64_t frames) {
  const char *path = option_text(job, "trace");
  if (!path)
    return NULL;
  Tracer *tracer = NEW(&job->arena, Tracer);
  *tracer = (Tracer){.vcd = vcd_create(&job->outputs, path, clock_ns, &job->warnings),
                     .frame = option_integer(job, "trace-frame", 0, frames - 1, -1)};
  const Texts patterns = option_texts(job, "trace-nodes");
  for (int i = 0; i < patterns.count; i++)
    APPEND(&job->arena, tracer->patterns, (Pattern){.nearest.word = patterns.items[i]});
  tracing_cycles(job, &tracer->first, &tracer->last);
  return tracer;
}

void tracer_end_at(const Job *job, Tracer *tracer, int64_t cycle) {
  tracer->last = cycle;
  tracer->first = cycle + 1 - option_integer(job, "trace-last", 1, INT64_MAX, 0);
  vcd_mark(tracer->vcd, cycle);
}

void tracing_end(Job *job, const Tracer *tracer, int64_t cycles) {
  if (!tracer)
    return;
  vcd_end_run(tracer->vcd, cycles);
  if (vcd_is_empty(tracer->vcd))
    warn(&job->warnings, "%s is empty: none of the run's %" PRId64 " cycles is among those chosen",
         option_text(job, "trace"), cycles);
}
