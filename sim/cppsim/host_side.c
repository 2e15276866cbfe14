#include "cppsim/host_side.h"

#include <string.h>

typedef struct HostSide HostSide;

// Frames of one tensor that wait for their turn, since the design takes and gives each stream at its own pace.
typedef struct {
  FrameSource source;
  FrameSink sink;
  HostSide *host;
  const Tensor *tensor;
  LIST_OF(void *) waiting, spare;
} Buffer;

typedef LIST_OF(Buffer) Buffers;

struct HostSide {
  Arena *arena;
  Traffic whole;
  Worker *before, *after;
  Buffers entries;      // From the first worker to the design.
  Buffers after_inputs; // From the design, or from the feeds, to the second worker.
};

static void push(Buffer *buffer, const void *values) {
  Arena *arena = buffer->host->arena;
  const size_t bytes = tensor_bytes(buffer->tensor);
  void *frame = buffer->spare.count ? buffer->spare.items[--buffer->spare.count] : arena_alloc(arena, 1, bytes);
  APPEND(arena, buffer->waiting, memcpy(frame, values, bytes));
}

static void pop(Buffer *buffer, void *values) {
  void *frame = buffer->waiting.items[0];
  memcpy(values, frame, tensor_bytes(buffer->tensor));
  memmove(buffer->waiting.items, buffer->waiting.items + 1, (size_t)--buffer->waiting.count * sizeof frame);
  APPEND(buffer->host->arena, buffer->spare, frame);
}

static void finish_frame_if_whole(HostSide *host) {
  for (int i = 0; i < host->after_inputs.count; i++)
    if (host->after_inputs.items[i].waiting.count == 0)
      return;
  for (int i = 0; i < host->after_inputs.count; i++)
    pop(&host->after_inputs.items[i], worker_values(host->after, host->after_inputs.items[i].tensor));
  worker_run(host->after, 1);
  worker_write(host->after, &host->whole, 1);
}

static void start_frame(HostSide *host) {
  worker_read(host->before, &host->whole, 1);
  worker_run(host->before, 1);
  for (int i = 0; i < host->entries.count; i++)
    push(&host->entries.items[i], worker_values(host->before, host->entries.items[i].tensor));
  for (int i = 0; i < host->after_inputs.count; i++) {
    Buffer *buffer = &host->after_inputs.items[i];
    if (traffic_feed(&host->whole, buffer->tensor))
      push(buffer, worker_values(host->before, buffer->tensor));
  }
  finish_frame_if_whole(host);
}

static void read_entry(FrameSource *source, int64_t frames, void *values) {
  Buffer *buffer = (Buffer *)source;
  for (int64_t frame = 0; frame < frames; frame++) {
    if (buffer->waiting.count == 0)
      start_frame(buffer->host);
    pop(buffer, (char *)values + (size_t)frame * tensor_bytes(buffer->tensor));
  }
}

static void write_result(FrameSink *sink, int64_t frames, const void *values) {
  Buffer *buffer = (Buffer *)((char *)sink - offsetof(Buffer, sink));
  for (int64_t frame = 0; frame < frames; frame++) {
    push(buffer, (const char *)values + (size_t)frame * tensor_bytes(buffer->tensor));
    finish_frame_if_whole(buffer->host);
  }
}

static Buffers buffers_for(HostSide *host, TensorSet tensors, int64_t frames) {
  Buffers buffers = {0};
  for (int i = 0; i < tensors.count; i++)
    APPEND(host->arena, buffers,
           (Buffer){{frames, read_entry}, {write_result}, host, .tensor = tensors.items[i]});
  return buffers;
}

static bool is_unit(const Layer *layer) { return !layer->on_host; }

Traffic host_side_traffic(Arena *arena, const Network *network, TensorSet entries, const Traffic *whole,
                          int64_t frames, Isa isa) {
  HostSide *host = NEW(arena, HostSide);
  *host = (HostSide){.arena = arena, .whole = *whole};
  TensorSet first = {0}, tapped = {0};
  for (int i = 0; i < entries.count; i++)
    APPEND(arena, first, entries.items[i]);
  for (int i = 0; i < whole->feeds.count; i++)
    APPEND(arena, first, whole->feeds.items[i].tensor);
  for (int i = 0; i < whole->taps.count; i++)
    APPEND(arena, tapped, whole->taps.items[i].tensor);
  const Program *after = program_new(arena, network, tapped, is_unit, isa);
  host->before = worker_new(arena, program_new(arena, network, first, NULL, isa), 1);
  host->after = worker_new(arena, after, 1);
  host->entries = buffers_for(host, entries, frames);
  host->after_inputs = buffers_for(host, program_inputs(after), frames);

  Traffic units = {0};
  for (int i = 0; i < entries.count; i++)
    APPEND(arena, units.feeds, (Feed){entries.items[i], &host->entries.items[i].source});
  for (int i = 0; i < host->after_inputs.count; i++) {
    Buffer *buffer = &host->after_inputs.items[i];
    if (!traffic_feed(whole, buffer->tensor))
      APPEND(arena, units.taps, (Tap){buffer->tensor, &buffer->sink});
  }
  return units;
}
