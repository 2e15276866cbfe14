// --dump saves every tensor in one .npz file. A run gives its values frame by frame, but an archive takes them
// tensor by tensor. A temporary file lies between.
#include "api/traffic.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/saved_tensors.h"

#include <errno.h>
#include <string.h>

typedef struct Dump Dump;

typedef struct {
  FrameSink sink;
  Dump *dump;
  const Tensor *tensor;
  int64_t start, frames; // Its place in the temporary file, and how much of it is there.
} Part;

struct Dump {
  NpzWriter *archive;
  FILE *spool;
  void *chunk;
  int64_t frames;
  Part *parts;
  int count, archived;
};

static void require_spooled(bool succeeded) {
  if (!succeeded)
    fail("--dump: cannot use a temporary file: %s; make room, or run fewer frames", strerror(errno));
}

static void archive_part(const Dump *dump, const Part *part) {
  const Tensor *tensor = part->tensor;
  const size_t size = storage_bytes(storage_of(tensor->type));
  ByteSink *sink =
      npz_begin(dump->archive, tensor->name, tensor_frames_shape(tensor, dump->frames), tensor->type);
  require_spooled(fseeko(dump->spool, part->start, SEEK_SET) == 0);
  for (int64_t left = dump->frames * tensor_elements(tensor), count = 0; left > 0; left -= count) {
    count = min64(left, (int64_t)(CHUNK_BYTES / size));
    require_spooled(fread(dump->chunk, size, (size_t)count, dump->spool) == (size_t)count);
    npy_write_values(sink, tensor->type, dump->chunk, count);
  }
}

static void spool_frames(FrameSink *sink, int64_t frames, const void *values) {
  Part *part = (Part *)sink;
  Dump *dump = part->dump;
  const size_t bytes = tensor_bytes(part->tensor);
  require_spooled(fseeko(dump->spool, part->start + part->frames * (int64_t)bytes, SEEK_SET) == 0 &&
                  fwrite(values, bytes, (size_t)frames, dump->spool) == (size_t)frames);
  part->frames += frames;
  while (dump->archived < dump->count && dump->parts[dump->archived].frames == dump->frames)
    archive_part(dump, &dump->parts[dump->archived++]);
}

void flow_add_dump(Flow *flow) {
  Job *job = flow->job;
  Arena *arena = &job->arena;
  const char *path = option_text(job, "dump");
  if (!path)
    return;
  if (!text_ends_with(path, ".npz"))
    fail("%s: the name of a dump ends in .npz", path);
  const Tensors tensors = network_tensors(arena, flow->network);
  Dump *dump = NEW(arena, Dump);
  *dump = (Dump){.archive = npz_create(&job->outputs, path),
                 .spool = temporary_file(arena),
                 .chunk = arena_alloc(arena, 1, CHUNK_BYTES),
                 .frames = flow->frames,
                 .parts = NEW_ARRAY(arena, Part, tensors.count),
                 .count = tensors.count};
  int64_t start = 0;
  for (int i = 0; i < tensors.count; i++) {
    dump->parts[i] = (Part){{spool_frames}, dump, tensors.items[i], start, 0};
    flow_tap(flow, tensors.items[i], &dump->parts[i].sink);
    const int64_t bytes = saturating_product(flow->frames, (int64_t)tensor_bytes(tensors.items[i]));
    if (__builtin_add_overflow(start, bytes, &start))
      fail("%s: no file can hold so many frames; lower --frames", path);
  }
}
