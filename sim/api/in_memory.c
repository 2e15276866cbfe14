// The arrays that a job and its caller exchange in memory.
#include "api/traffic.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/saved_tensors.h"

#include <stdlib.h>
#include <string.h>

Array array_of_caller(Arena *arena, Named named) {
  const accelsim_array *array = named.array;
  const size_t outer = subject_begin("%s", named.path);
  ArrayLayout layout = {.element = element_type_parse(array->dtype), .shape.rank = array->rank};
  for (int axis = 0; axis < array->rank; axis++) {
    if (array->shape[axis] < 0)
      fail("the size of its axis %d is negative", axis);
    layout.shape.dims[axis] = array->shape[axis];
  }
  subject_end(outer);
  return array_in_memory(arena, named.path, layout, array->data);
}

struct KeptArray {
  ByteSink sink;
  const Tensor *tensor;
  accelsim_array array;
  Shape shape;
  char *data; // From malloc(), and NULL once the caller has taken it.
  size_t size, filled;
};

static void append_bytes(ByteSink *sink, const void *bytes, size_t size) {
  KeptArray *kept = (KeptArray *)sink;
  memcpy(kept->data + kept->filled, bytes, size);
  kept->filled += size;
}

static void free_untaken(void *kept) { free(((KeptArray *)kept)->data); }

static void keep(Flow *flow, const Tensor *tensor) {
  Job *job = flow->job;
  Arena *arena = &job->arena;
  for (int i = 0; i < job->kept.count; i++)
    if (job->kept.items[i]->tensor == tensor)
      return;
  const ArrayLayout layout = {.element = npy_element_type(tensor->type),
                              .shape = tensor_frames_shape(tensor, flow->frames)};
  KeptArray *kept = NEW(arena, KeptArray);
  *kept = (KeptArray){{append_bytes}, tensor, .shape = layout.shape, .size = (size_t)array_bytes(layout)};
  arena_defer(arena, free_untaken, kept);
  kept->data = malloc(kept->size);
  if (!kept->data)
    fail_as(ERROR_MEMORY,
            "there is no memory to keep %zu bytes of tensor %s; run fewer frames, or save it to a file",
            kept->size, tensor->name);
  kept->array =
      (accelsim_array){tensor->name, arena_printf(arena, "<%c%d", layout.element.kind, layout.element.bytes),
                       kept->shape.rank, kept->shape.dims, kept->data};
  APPEND(arena, job->kept, kept);
  flow_tap(flow, tensor, npy_frame_sink(arena, &kept->sink, tensor));
}

void flow_keep_tensors(Flow *flow) {
  Job *job = flow->job;
  const Network *network = flow->network;
  for (int i = 0; i < job->tensors_to_keep.count; i++) {
    const char *name = job->tensors_to_keep.items[i];
    Tensors tensors = {0};
    if (name && network->why_no_values)
      fail("%s; ask for no tensor, or give the partition's graph for its own values", network->why_no_values);
    if (!name)
      tensors = network->why_no_values ? tensors : network->outputs;
    else if (text_equal(name, "*"))
      tensors = network_tensors(&job->arena, network);
    else
      APPEND(&job->arena, tensors, network_tensor(network, name));
    for (int j = 0; j < tensors.count; j++)
      keep(flow, tensors.items[j]);
  }
}

bool accelsim_take_array(accelsim_job *job, accelsim_array *array) {
  for (int i = 0; accelsim_has_results(job->status) && i < job->kept.count; i++) {
    KeptArray *kept = job->kept.items[i];
    if (kept->data && kept->filled == kept->size) { // A deadlock in rtlsim leaves some unfinished.
      *array = kept->array;
      kept->data = NULL;
      return true;
    }
  }
  return false;
}
