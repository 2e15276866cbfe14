// What the rules of streamlining share.
#pragma once

#include "passes/rewrite.h"
#include "passes/streamline/extra_steps.h"

enum { MOST_THRESHOLD_BITS = 8 }; // FINN leaves a wider quantiser to the host.

// scale * integer + offset.
typedef struct {
  double scale, offset;
} Line;

extern const Line identity_line;

// One of the model's tensors, as a function of a stream: a line for each channel, and then some steps.
typedef struct {
  Tensor *stream; // NULL for a tensor that the host computes as the model does. Of floats only in dev.
  const Line *lines;
  int channels;                  // Of the lines: 1, or the size of the stream's last axis.
  LIST_OF(const Affine *) steps; // The first is an activation alone.
  const Layer *transposition;    // What the stream has yet to go through to be in the tensor's order.
  Layer *maker;                  // The unit that makes the stream, as long as nothing else reads it.
  bool from_unit;                // Otherwise the host makes the stream.
  const char *detour;            // Why it has passed through the host since it left a unit, or NULL.
  bool begins;                   // The stream stands for this very tensor, and not for one before it.
  bool is_made;                  // The new network has the model's tensor too.
} Value;

typedef struct {
  Rewrite rewrite;
  Arena *arena;
  Value *values;      // By Use.index.
  Attributes pending; // Faults and notes, which go to the next unit.
  unsigned needs;     // A set of Need.
  bool dev;           // The units are those of FINN's development branch.
  const char *flaw;   // Why the latest rule left its layer to the host.
} Streamliner;

Value *value_of(const Streamliner *streamliner, const Tensor *tensor);

// The value of a layer's input, which has no maker if others read it too.
Value input_value(const Streamliner *streamliner, const Layer *layer, int port);

// The model's one layer that reads this layer's output, or NULL.
const Layer *next_in_model(const Streamliner *streamliner, const Layer *layer);

// The output of a unit, with the same lines as `like`, or else standing for itself.
Value value_of_unit(Layer *unit, const Value *like);

static inline Line value_line(const Value *value, int64_t channel) {
  return value->lines[channel % value->channels];
}
float value_at(const Value *value, int64_t channel, double element);

static inline bool value_is_of_floats(const Value *value) { return value->stream->type.kind == TYPE_FLOAT; }

// Whether it is one line for all channels, and no more.
static inline bool value_is_plain(const Value *value) { return value->channels == 1 && !value->steps.count; }

// The product that makes the stream, if it can still take thresholds.
static inline Layer *open_product(const Value *value) {
  Layer *maker = value->maker;
  return maker && layer_is_product(maker) && maker->product.finish.kind == FINISH_NONE ? maker : NULL;
}

void value_add_affine(Arena *arena, Value *value, const Affine *affine, int channels);

// Whether no value falls as its input rises, apart from what negative scales do.
bool affine_is_monotonic(const Affine *affine, int channels);

// Gives up on a layer, and says what to change in the model. Returns a value without a stream.
Value leave_to_host(Streamliner *streamliner, const char *flaw);

// For a layer that the tiled machine can run as integers, though FINN cannot.
void mark_unbuildable(const Streamliner *streamliner, const Layer *layer, const char *flaw);

// What FINN will build of a node is not what the model means. The text is "cause; fix".
void note_trap(Streamliner *streamliner, const Layer *layer, const char *kind, const char *text);

// For a layer that is about to become the unit of this name, which reads `input`.
Builder unit_builder(Streamliner *streamliner, const char *unit, const Value *input);
Layer *as_unit(Streamliner *streamliner, Layer *layer);

// Gives the faults that have been noted to a unit that exists already.
void take_pending(Streamliner *streamliner, Layer *unit);

// The unit that adds two streams, or applies a constant to one, under the name that this FINN has for it.
Layer *build_elementwise(Streamliner *streamliner, BinaryKind kind, const Value *input, Tensor *operand,
                         DataType type);

// Adds FINN's pad and window generator, and changes the window to one over their output.
Tensor *build_windows(Streamliner *streamliner, const Layer *layer, const Value *input, Window *window,
                      bool depthwise);

// A signal is a row here, and a column in FINN.
Window window_as_in_finn(const Layer *layer, Window window);

// Gives a product's output and accumulator the narrowest type for its sums. Returns their range.
Range fit_sums(Layer *layer);

// Negates the stream in the channels where the value falls as the stream rises.
void make_rising(Streamliner *streamliner, Value *value);

// In dev, the units that make the floats of a value without steps.
Tensor *build_scaling(Streamliner *streamliner, Value value);

// In dev, gives the finished network a fault if the builder would make units of what the host has here.
void note_other_units(Streamliner *streamliner);

// The rules. Each returns the value of the layer's output.
Value streamline_conv(Streamliner *streamliner, const Layer *layer, Value input);
Value streamline_quantiser(Streamliner *streamliner, const Layer *layer, Value input);
Value streamline_pool(Streamliner *streamliner, const Layer *layer, Value input);
Value streamline_remap(Streamliner *streamliner, const Layer *layer, Value input);
Value streamline_movement(Streamliner *streamliner, const Layer *layer, Value input);
Value streamline_join(Streamliner *streamliner, const Layer *layer, Value input);
Value streamline_top_k(Streamliner *streamliner, const Layer *layer, Value input);
