// What the commands see of a job: its options, and where their results go.
#pragma once

#include "base/files.h"
#include "base/memory_files.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/warnings.h"
#include "formats/arrays/array.h"
#include "report/headline.h"

#include <accelsim.h>
#include <stdatomic.h>

typedef struct {
  const accelsim_option *option; // NULL for an argument.
  const char *value;
  const accelsim_array *array; // If one is given in place of a file. The value then names it in messages.
} Given;

typedef struct KeptArray KeptArray;

typedef struct accelsim_job Job;

struct accelsim_job {
  Arena settings; // Lasts as long as the job.
  LIST_OF(Given) given;
  MemoryFiles files;
  Texts tensors_to_keep;
  Error setting_error;
  Progress caller;
  double pause; // The fewest seconds between calls of that.
  accelsim_notice notice;
  void *notice_context;
  atomic_bool stopped; // Any thread may set it.

  // The rest is of the latest execution, and is zeroed for the next.
  Arena arena;
  const void *request;               // What job_perform() was given for its body.
  void *opened;                      // A device or a block.
  double latest_report;              // The time of the caller's latest progress, or of the start.
  bool only_times;                   // The command wants no values, so a topology need not have any.
  Progress progress;                 // The caller's, and accelsim_stop().
  const struct MachineType *machine; // Once a model is lowered for one.
  Warnings warnings;
  Outputs outputs;
  LIST_OF(KeptArray *) kept;
  FILE *text;
  Headline headline; // Of the text and the page.
  LazyJson json;
  json_t *mismatch; // The report's, if --expect has found one.
  Texts drawn;      // What a run made up: "inputs", "weights" or "thresholds".
  accelsim_status status;
  const char *printed, *report, *message;
  Error error;
};

// Forgets the latest execution, and runs body(job) as the next. Its failure or a setting's is the job's error.
accelsim_status job_perform(Job *job, void (*body)(void *job), const void *request);

// Gives the job a status other than done, unless it has one. The command goes on, and its files are written.
PRINTF_LIKE(3) void job_conclude(Job *job, accelsim_status status, const char *format, ...);

// Gives the job the status of its faults, as happens after any command.
void job_conclude_with_faults(Job *job);

// Says what the run drew at random. NULL if nothing.
const char *job_drawn_text(Job *job);

// Tells the caller at once.
void job_notify(const Job *job, const char *line);

// The report, with the warnings so far. The job's arena owns it.
json_t *job_report(Job *job);
void job_render_report(Job *job); // As text, in job->report.

// The rest is in options.c.

// Fails, offering the nearest, unless there is one of this name.
const accelsim_option *option_named(const char *name);

// For what a job opens without a command. Fails at an option that is not in the list `names`.
void job_allow_only(const Job *job, const char *what, const char *names, const char *reason);

// Each of these fails, naming the option, if its value is not of the form.
const char *option_text(const Job *job, const char *name); // NULL if it is not given.
bool option_given(const Job *job, const char *name);
const char *option_text_or(const Job *job, const char *name, const char *fallback);
Texts option_texts(Job *job, const char *name); // NULL gives the arguments.
int64_t option_integer(const Job *job, const char *name, int64_t low, int64_t high, int64_t fallback);
double option_number(const Job *job, const char *name, double low, double high, double fallback);
int option_choice(const Job *job, const char *name, const char *choices, int fallback);

// The first of the options that is given, or NULL. The list ends with NULL.
const char *option_first_given(const Job *job, const char *const *names);

// The result file that an option names, or NULL if it is not given.
FILE *option_result_file(Job *job, const char *name);

// Splits NAME=FILE. Without a name, which is then NULL, or if a file has the whole text as its name, all is
// file.
typedef struct {
  const char *name, *path;
  const accelsim_array *array; // If the caller gave one in place of the file.
} Named;

typedef LIST_OF(Named) NamedValues;

Named split_named(Arena *arena, const char *text);
NamedValues option_named_values(Job *job, const char *option);

// Of a value that has an array (in_memory.c).
Array array_of_caller(Arena *arena, Named named);
