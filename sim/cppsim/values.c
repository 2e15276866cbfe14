#include "cppsim/values.h"

#include "base/threads.h"

#include <pthread.h>

// What the threads share. They use it in turns.
typedef struct {
  pthread_mutex_t lock;
  pthread_cond_t turn_ended;
  const Traffic *traffic;
  ValuesOptions options;
  int64_t batch, read, written; // In frames.
  bool failed;
  Error error;
} Flow;

typedef struct {
  Flow *flow;
  Worker *worker;
  bool is_caller;        // Only the caller's thread may report progress.
  int64_t first, frames; // Of its batch.
  bool failed;
  Error error;
} Share;

static void compute_batch(void *context) {
  const Share *share = context;
  worker_run(share->worker, share->frames);
}

// Writes the batch that a thread has computed, and reads its next.
static void exchange_batch(void *context) {
  Share *share = context;
  Flow *flow = share->flow;
  if (share->failed)
    fail_again(&share->error);
  if (share->frames)
    worker_write(share->worker, flow->traffic, share->frames);
  flow->written += share->frames;
  if (share->is_caller)
    progress_report(flow->options.progress, "values", flow->written, flow->options.frames);
  share->first = flow->read;
  share->frames = min64(flow->batch, flow->options.frames - flow->read);
  if (share->frames)
    worker_read(share->worker, flow->traffic, share->frames);
  flow->read += share->frames;
}

// The threads take turns at the files, which keeps the frames in order, while the others compute.
static void work(void *shares, int index) {
  Share *share = (Share *)shares + index;
  Flow *flow = share->flow;
  do {
    share->failed = share->frames && !attempt(compute_batch, share, &share->error);
    pthread_mutex_lock(&flow->lock);
    while (share->frames && flow->written != share->first && !flow->failed)
      pthread_cond_wait(&flow->turn_ended, &flow->lock);
    flow->failed = flow->failed || !attempt(exchange_batch, share, &flow->error);
    share->frames = flow->failed ? 0 : share->frames;
    pthread_mutex_unlock(&flow->lock);
    pthread_cond_broadcast(&flow->turn_ended);
  } while (share->frames);
}

Layers values_run(Arena *arena, const Network *network, const Traffic *traffic, ValuesOptions options) {
  Arena *scratch = arena_child(arena);
  TensorSet wanted = {0};
  for (int i = 0; i < network->outputs.count; i++)
    APPEND(scratch, wanted, network->outputs.items[i]);
  for (int i = 0; i < traffic->taps.count; i++)
    APPEND(scratch, wanted, traffic->taps.items[i].tensor);
  const Program *program = program_new(scratch, network, wanted, NULL, options.isa);
  const int64_t batch = min64(program_batch(program), options.frames);
  const int threads = threads_for(options.threads, ceil_div(options.frames, batch));
  Share *shares = NEW_ARRAY(scratch, Share, threads);
  Flow flow = {.lock = PTHREAD_MUTEX_INITIALIZER,
               .turn_ended = PTHREAD_COND_INITIALIZER,
               .traffic = traffic,
               .options = options,
               .batch = batch};
  for (int i = 0; i < threads; i++)
    shares[i] = (Share){.flow = &flow, .worker = worker_new(scratch, program, batch), .is_caller = i == 0};
  threads_run(scratch, threads, work, shares);
  if (flow.failed)
    fail_again(&flow.error);

  bool *wraps = NEW_ARRAY(scratch, bool, network->layers.count);
  for (int i = 0; i < threads; i++)
    worker_mark_wraps(shares[i].worker, network->layers, wraps);
  Layers wrapped = {0};
  for (int i = 0; i < network->layers.count; i++)
    if (wraps[i])
      APPEND(arena, wrapped, network->layers.items[i]);
  arena_release(scratch);
  return wrapped;
}
