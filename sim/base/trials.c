#include "base/trials.h"

#include "base/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct {
  const Trials *trials;
  const Progress *progress;
  _Atomic int64_t next, done;
  atomic_bool stopped;
  pthread_mutex_t keeping;
  Error error; // Of the thread that stopped the work.
} Pool;

typedef struct {
  Pool *pool;
  bool is_caller; // Only the caller's thread may report progress.
  Arena arena;
  int64_t index;
  void *result;
} Worker;

static bool goes_on(void *context, const char *stage __attribute__((unused)),
                    double fraction __attribute__((unused))) {
  const Worker *worker = context;
  Pool *pool = worker->pool;
  const Progress *progress = pool->progress;
  if (worker->is_caller && progress->report &&
      !progress->report(progress->context, pool->trials->stage,
                        (double)pool->done / (double)pool->trials->count))
    pool->stopped = true;
  return !pool->stopped;
}

static void run(void *context) {
  Worker *worker = context;
  const Trials *trials = worker->pool->trials;
  worker->result = trials->run(trials->context, worker->index, &worker->arena, &(Progress){goes_on, worker});
}

static void keep(void *context) {
  const Worker *worker = context;
  worker->pool->trials->keep(worker->pool->trials->context, worker->result);
}

static void work(void *context, int thread) {
  Pool *pool = context;
  Worker worker = {.pool = pool, .is_caller = thread == 0};
  while (goes_on(&worker, NULL, 0) && (worker.index = pool->next++) < pool->trials->count) {
    Error error;
    const bool ran = attempt(run, &worker, &error);
    pthread_mutex_lock(&pool->keeping);
    if (ran && (!pool->trials->keep || attempt(keep, &worker, &error)))
      pool->done++;
    else if (!atomic_exchange(&pool->stopped, true))
      pool->error = error;
    pthread_mutex_unlock(&pool->keeping);
    arena_release(&worker.arena);
  }
  while (worker.is_caller && pool->done < pool->trials->count && goes_on(&worker, NULL, 0))
    usleep(1000);
}

bool trials_run(Arena *arena, const Trials *trials, const Progress *progress) {
  if (trials->count == 0)
    return true;
  Pool pool = {trials, progress, .keeping = PTHREAD_MUTEX_INITIALIZER};
  threads_run(arena, threads_for(trials->threads, trials->count), work, &pool);
  if (*pool.error.message)
    fail_again(&pool.error);
  return !pool.stopped;
}
