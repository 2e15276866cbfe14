#include "api/job.h"

#include "base/tensor.h"
#include "formats/json.h"
#include "report/json_values.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *accelsim_version(void) { return ACCELSIM_VERSION; }

accelsim_job *accelsim_job_new(void) { return calloc(1, sizeof(Job)); }

void accelsim_stop(accelsim_job *job) { job->stopped = true; }

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool goes_on(void *context, const char *stage, double fraction) {
  Job *job = context;
  if (job->stopped || !job->caller.report || seconds_now() < job->latest_report + job->pause)
    return !job->stopped;
  job->latest_report = seconds_now();
  return job->caller.report(job->caller.context, stage, fraction);
}

void accelsim_job_free(accelsim_job *job) {
  if (!job)
    return;
  arena_release(&job->arena);
  arena_release(&job->settings);
  free(job);
}

// The arguments of a call that changes the settings.
typedef struct {
  Job *job;
  const char *name, *value;
  MemoryFile file;
  const accelsim_array *array;
} Wish;

static accelsim_status status_of(const Error *error) {
  return error->kind == ERROR_MEMORY     ? ACCELSIM_OUT_OF_MEMORY
         : error->kind == ERROR_INTERNAL ? ACCELSIM_INTERNAL_ERROR
                                         : ACCELSIM_BAD_INPUT;
}

// After one change has failed, accelsim_execute() fails with its message.
static accelsim_status configure(void (*change)(void *wish), Wish wish) {
  Error *error = &wish.job->setting_error;
  const bool accepted = !*error->message && attempt(change, &wish, error);
  wish.job->message = error->message;
  return accepted ? ACCELSIM_DONE : status_of(error);
}

static void set_option(void *context) {
  const Wish *wish = context;
  const accelsim_option *option = wish->name ? option_named(wish->name) : NULL;
  const char *value = wish->value ? wish->value : "";
  if (option && option->value && !*value)
    fail("--%s needs a value: %s", option->name, option->value);
  if (option && !option->value && *value)
    fail("--%s takes no value", option->name);
  Arena *arena = &wish->job->settings;
  APPEND(arena, wish->job->given, (Given){option, arena_printf(arena, "%s", value), NULL});
}

accelsim_status accelsim_set(accelsim_job *job, const char *option, const char *value) {
  return configure(set_option, (Wish){job, option, .value = value});
}

static void add_file(void *context) {
  Wish *wish = context;
  Job *job = wish->job;
  wish->file.name = arena_printf(&job->settings, "%s", wish->name);
  APPEND(&job->settings, job->files, wish->file);
}

accelsim_status accelsim_lend_file(accelsim_job *job, const char *name, const void *data, size_t size) {
  return configure(add_file, (Wish){job, name, .file.bytes = {size ? data : "", size}});
}

accelsim_status accelsim_keep_file(accelsim_job *job, const char *name) {
  return configure(add_file, (Wish){job, name, .file.is_result = true});
}

const void *accelsim_kept_file(accelsim_job *job, const char *name, size_t *size) {
  MemoryFiles *outer = memory_files_use(&job->files);
  const MemoryFile *file = memory_file(name, true);
  memory_files_use(outer);
  *size = file ? file->bytes.size : 0;
  return file ? file->bytes.data : NULL;
}

static void add_array(void *context) {
  const Wish *wish = context;
  Arena *arena = &wish->job->settings;
  const accelsim_option *option = option_named(wish->name);
  const bool is_input = text_equal(option->name, "input");
  if (!is_input && !text_equal(option->name, "expect"))
    fail("--%s takes no array; only --input and --expect do", option->name);
  accelsim_array *array = arena_copy(arena, wish->array, sizeof *array);
  const char *name = is_input ? "the input array" : "the expected array";
  if (array->tensor) {
    array->tensor = arena_printf(arena, "%s", array->tensor);
    name = arena_printf(arena, "%s for %s", name, array->tensor);
  }
  if (array->rank < 0 || array->rank > MAX_RANK)
    fail("%s: it has %d axes, and the limit is %d; reshape it", name, array->rank, MAX_RANK);
  array->dtype = arena_printf(arena, "%s", array->dtype);
  array->shape = arena_copy(arena, array->shape, (size_t)array->rank * sizeof *array->shape);
  APPEND(arena, wish->job->given, (Given){option, name, array});
}

accelsim_status accelsim_set_array(accelsim_job *job, const char *option, const accelsim_array *array) {
  return configure(add_array, (Wish){job, option, .array = array});
}

static void add_tensor_name(void *context) {
  const Wish *wish = context;
  Arena *arena = &wish->job->settings;
  APPEND(arena, wish->job->tensors_to_keep, wish->name ? arena_printf(arena, "%s", wish->name) : NULL);
}

accelsim_status accelsim_keep_tensor(accelsim_job *job, const char *name) {
  return configure(add_tensor_name, (Wish){job, .name = name});
}

void accelsim_on_progress(accelsim_job *job, accelsim_progress progress, void *context) {
  job->caller = (Progress){progress, context};
}

void accelsim_pace_progress(accelsim_job *job, double seconds) { job->pause = seconds; }

void accelsim_on_notice(accelsim_job *job, accelsim_notice notice, void *context) {
  job->notice = notice;
  job->notice_context = context;
}

void job_notify(const Job *job, const char *line) {
  if (job->notice)
    job->notice(job->notice_context, line);
}

void job_conclude(Job *job, accelsim_status status, const char *format, ...) {
  if (job->status != ACCELSIM_DONE)
    return;
  char message[4 * MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  job->status = status;
  job->message = text_printable(&job->arena, message);
}

void job_conclude_with_faults(Job *job) {
  const int count = job->warnings.faults.count;
  if (count)
    job_conclude(job, ACCELSIM_FAULT, "it will fail on the device%s: %s",
                 count > 1 ? arena_printf(&job->arena, ", with %d faults, of which the first is", count) : "",
                 fault_line(&job->arena, &job->warnings.faults.items[0]));
}

static json_t *faults_json(Job *job) {
  json_t *list = json_array();
  for (int i = 0; i < job->warnings.faults.count; i++) {
    const Fault *fault = &job->warnings.faults.items[i];
    json_array_append_new(list, json_pack("{ss? ss ss ss}", "node", fault->node, "kind", fault->kind, "cause",
                                          fault->cause, "fix", fault->fix));
  }
  return list;
}

const char *job_drawn_text(Job *job) {
  const char *list = NULL;
  for (int i = 0; i < job->drawn.count; i++)
    list = text_joined(&job->arena, list, i + 1 < job->drawn.count ? ", " : " and ", job->drawn.items[i]);
  return list ? arena_printf(&job->arena, "the %s were drawn at random, with --seed %s", list,
                             option_text_or(job, "seed", "0"))
              : NULL;
}

json_t *job_report(Job *job) {
  json_t *report = json_owned(&job->arena, job->json.make(&job->arena, job->json.result));
  if (job->drawn.count)
    json_object_set_new(report, "drawn", json_names(&job->arena, job->drawn));
  if (option_given(job, "expect"))
    json_object_set(report, "mismatch", job->mismatch ? job->mismatch : json_null());
  json_object_set_new(report, "faults", faults_json(job));
  json_object_set_new(report, "warnings", json_names(&job->arena, job->warnings.lines));
  return report;
}

void job_render_report(Job *job) {
  const char *text = json_dumped(&job->arena, job_report(job), JSON_INDENT(2) | JSON_REAL_PRECISION(12));
  json_require_whole();
  job->report = text;
}

static void forget_kept_files(Job *job) {
  for (int i = 0; i < job->files.count; i++)
    if (job->files.items[i].is_result)
      job->files.items[i].bytes = (Bytes){0};
}

accelsim_status job_perform(Job *job, void (*body)(void *job), const void *request) {
  json_forget_failures();
  forget_kept_files(job);
  arena_release(&job->arena);
  memset(&job->arena, 0, sizeof *job - offsetof(Job, arena));
  job->request = request;
  job->latest_report = seconds_now();
  job->progress = (Progress){goes_on, job};
  job->warnings.arena = &job->arena;
  job->error = job->setting_error;
  MemoryFiles *outer = memory_files_use(&job->files);
  if (*job->error.message || !attempt(body, job, &job->error)) {
    job->status = status_of(&job->error);
    job->message = job->error.message;
    job->printed = job->report = NULL;
    job->json.make = NULL;
    forget_kept_files(job);
  }
  memory_files_use(outer);
  if (job->outputs.arena) // Discards what was not committed.
    arena_release(job->outputs.arena);
  return job->status;
}

const char *accelsim_text(const accelsim_job *job) { return job->printed ? job->printed : ""; }
const char *accelsim_error(const accelsim_job *job) { return job->message ? job->message : ""; }

static void render_report(void *job) { job_render_report(job); }

const char *accelsim_report(accelsim_job *job) {
  if (!job->report && job->json.make && !attempt(render_report, job, &job->error))
    job->message = job->error.message;
  return job->report;
}

const char *accelsim_warning(const accelsim_job *job, int index) {
  return index >= 0 && index < job->warnings.lines.count ? job->warnings.lines.items[index] : NULL;
}

accelsim_fault accelsim_fault_at(const accelsim_job *job, int index) {
  if (index < 0 || index >= job->warnings.faults.count)
    return (accelsim_fault){0};
  const Fault *fault = &job->warnings.faults.items[index];
  return (accelsim_fault){fault->node, fault->kind, fault->cause, fault->fix};
}
