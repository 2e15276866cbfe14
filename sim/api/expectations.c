// Holds a run's values against the files of --expect, and reports the first that is wrong, with the place and
// the cycle at which it shows on the wires.
#include "api/traffic.h"
#include "formats/arrays/saved_tensors.h"
#include "formats/json.h"
#include "report/json_values.h"

#include <inttypes.h>
#include <math.h>

// The first is of the earliest frame, then of the earliest layer, then the first in its tensor.
struct Mismatch {
  Element at; // Its tensor is NULL while all agree, and its layer -1 for an input.
  WideValue got, expected;
  WideValue allowed; // The difference that would have passed, or negative if it is only the last bits.
  const char *path;
};

// What a flow's expectations share.
typedef struct {
  Mismatch first;
  int64_t most_elements;
  void *expected, *converted; // One frame of any of the tensors: as its file has it, and in its own storage.
} Checker;

typedef struct {
  FrameSink sink;
  Checker *checker;
  FrameSource *source;
  ElementType element; // Of the file.
  const char *path;
  Element next;
  // Of the frame's largest magnitude, by which a float may be off. If negative, its last bits may.
  double share;
} Expectation;

// The host's floats may differ in their last bits from those of the program that made the file.
static bool agrees(DataType type, WideValue got, WideValue expected, WideValue allowed) {
  if (got == expected || type.kind != TYPE_FLOAT || !isfinite(expected))
    return got == expected || (isnan(got) && isnan(expected));
  return fabsl(got - expected) <= (allowed < 0 ? 1e-5L * fmaxl(1, fabsl(expected)) : allowed);
}

static WideValue allowed_error(const Expectation *expectation, int64_t count) {
  WideValue largest = 0;
  for (int64_t i = 0; expectation->share > 0 && i < count; i++) {
    const WideValue expected = element_value(expectation->element, expectation->checker->expected, i);
    largest = isfinite(expected) ? fmaxl(largest, fabsl(expected)) : largest;
  }
  return expectation->share < 0 ? -1 : expectation->share * largest;
}

// Most frames are right, and their bytes tell so at once. Converting to floats would round a difference away.
static bool is_identical(const Expectation *expectation, const void *got) {
  const Checker *checker = expectation->checker;
  const Tensor *tensor = expectation->next.tensor;
  const int64_t count = tensor_elements(tensor);
  if (element_type_is_stored(expectation->element, tensor->type))
    return memcmp(got, checker->expected, tensor_bytes(tensor)) == 0;
  return tensor->type.kind != TYPE_FLOAT &&
         elements_convert(expectation->element, checker->expected, count, tensor->type, checker->converted) ==
             count &&
         memcmp(got, checker->converted, tensor_bytes(tensor)) == 0;
}

static bool comes_before(const Element *place, const Element *first) {
  return !first->tensor || place->frame < first->frame ||
         (place->frame == first->frame && place->layer < first->layer);
}

static void check_frames(FrameSink *sink, int64_t frames, const void *values) {
  Expectation *expectation = (Expectation *)sink;
  Checker *checker = expectation->checker;
  Element *next = &expectation->next;
  const DataType type = next->tensor->type;
  const int64_t count = tensor_elements(next->tensor);
  for (int64_t frame = 0; frame < frames && comes_before(next, &checker->first.at); frame++, next->frame++) {
    expectation->source->read(expectation->source, 1, checker->expected);
    if (is_identical(expectation, (const char *)values + (size_t)frame * tensor_bytes(next->tensor)))
      continue;
    const WideValue allowed = allowed_error(expectation, count);
    for (next->index = 0; next->index < count; next->index++) {
      const WideValue got = wide_value(type, values, frame * count + next->index),
                      expected = element_value(expectation->element, checker->expected, next->index);
      if (!agrees(type, got, expected, allowed)) {
        checker->first = (Mismatch){*next, got, expected, allowed, expectation->path};
        return;
      }
    }
  }
}

static void expect(Flow *flow, Checker *checker, const Tensor *tensor, const char *path, Array array) {
  Job *job = flow->job;
  FrameSource *source = array_frames_unchecked(&job->arena, array, tensor);
  if (option_given(job, "frames") ? source->frames < flow->frames : source->frames != flow->frames)
    fail("%s: it has %" PRId64 " frames, but the run has %" PRId64 "; %s", path, source->frames, flow->frames,
         option_given(job, "input") ? "give the results of the same input"
                                    : "its inputs are drawn at random, so add --input");
  Expectation *expectation = NEW(&job->arena, Expectation);
  const int maker = layers_find_maker(flow->network->layers, tensor);
  const double engine = conv_pe_tolerance(flow->network, maker + 1),
               share = option_number(job, "expect-within", 0, 1, engine > 0 ? engine : -1);
  *expectation = (Expectation){{check_frames},
                               checker,
                               source,
                               array.layout.element,
                               path,
                               {tensor, maker, 0, 0},
                               tensor->type.kind == TYPE_FLOAT ? share : -1};
  checker->most_elements = max64(checker->most_elements, tensor_elements(tensor));
  flow_tap(flow, tensor, &expectation->sink);
}

const Mismatch *flow_add_expectations(Flow *flow) {
  Arena *arena = &flow->job->arena;
  Checker *checker = NEW(arena, Checker);
  const NamedValues files = option_named_values(flow->job, "expect");
  for (const Named *file = files.items; file < files.items + files.count; file++) {
    if (file->name || !text_ends_with(file->path, ".npz")) {
      const Tensor *tensor = flow_tensors_of(flow, "expect", *file).items[0];
      expect(flow, checker, tensor, file->path, flow_open_array(flow, tensor, *file));
      continue;
    }
    const SavedTensors saved = saved_tensors(arena, file->path, flow->network, &flow->job->warnings);
    for (const SavedTensor *one = saved.items; one < saved.items + saved.count; one++)
      expect(flow, checker, one->tensor, file->path, one->array);
  }
  checker->expected = NEW_ARRAY(arena, int64_t, checker->most_elements);
  checker->converted = NEW_ARRAY(arena, int64_t, checker->most_elements);
  return &checker->first;
}

static Location locate(Job *job, const Mismatch *mismatch, const Accelerator *accelerator, const Layer *layer) {
  if (!layer)
    return (Location){-1, arena_printf(&job->arena, "so the inputs differ; add --input %s", mismatch->path)};
  const RunContext context = job_context(job);
  Location location = layer->on_host ? (Location){-1, "the host computes it"}
                                     : accelerator->machine->locate(&context, accelerator, mismatch->at);
  const bool order_is_folded = layer->kind == OP_IM2COL && layer->window.group;
  location.text =
      arena_printf(&job->arena, "it comes from layer %s: %s%s", layer->name, location.text,
                   order_is_folded ? "; if the file is from another SIMD, which orders these windows, "
                                     "check a later tensor with --expect TENSOR=FILE"
                                   : "");
  return location;
}

int64_t conclude_mismatch(Job *job, const Mismatch *mismatch, const Accelerator *accelerator) {
  Arena *arena = &job->arena;
  const Element at = mismatch->at;
  if (!at.tensor || job->mismatch)
    return -1;
  const Layer *layer = at.layer < 0 ? NULL : accelerator->network->layers.items[at.layer];
  const Location location = locate(job, mismatch, accelerator, layer);
  const Shape position = position_of(at.tensor, at.frame, at.index);
  const JsonMember members[] = {
      {"file", json_name(arena, mismatch->path)},
      {"tensor", json_name(arena, at.tensor->name)},
      {"index", json_integers(position.dims, position.rank)},
      {"value", json_number_if(isfinite(mismatch->got), (double)mismatch->got)},
      {"expected", json_number_if(isfinite(mismatch->expected), (double)mismatch->expected)},
      {"layer", json_name(arena, layer ? layer->name : NULL)},
      {"cycle", json_number_if(location.cycle >= 0, (double)location.cycle)}};
  job->mismatch = json_owned(arena, json_members(members, COUNT_OF(members)));
  const int digits = at.tensor->type.kind == TYPE_FLOAT ? 9 : 19; // Enough to tell any two apart.
  const char *margin =
      mismatch->allowed < 0 ? "" : arena_printf(arena, ", and --expect-within allows %.3Lg", mismatch->allowed);
  const char *drawn = job_drawn_text(job);
  job_conclude(job, ACCELSIM_CHECK_FAILED, "%s%s is %.*Lg, but %s has %.*Lg%s; %s%s%s", at.tensor->name,
               shape_text(position).text, digits, mismatch->got, mismatch->path, digits, mismatch->expected,
               margin, location.text, drawn ? "; " : "", drawn ? drawn : "");
  return location.cycle;
}
