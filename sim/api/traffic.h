// The frames that a job's options feed to a network, and the files and checks that take its results.
#pragma once

#include "api/model.h"

enum { MAX_FRAMES = 1000 * 1000 * 1000 };

// The frames of one pass over a network.
typedef struct {
  Job *job;
  const Network *network;
  int64_t frames;
  Traffic traffic;
} Flow;

// With a feed for each input, from --input or else random. Each flow starts again from the first frame.
Flow flow_open(Job *job, const Network *network);

void flow_tap(Flow *flow, const Tensor *tensor, FrameSink *sink);

// The taps of --output, of accelsim_keep_tensor() (in_memory.c), and of --dump (dump.c).
void flow_add_outputs(Flow *flow);
void flow_keep_tensors(Flow *flow);
void flow_add_dump(Flow *flow);

// The taps of --expect (expectations.c), which note the first wrong value as frames come.
typedef struct Mismatch Mismatch;
const Mismatch *flow_add_expectations(Flow *flow);

// Fails the job's check if there is a mismatch and it is not yet reported. Returns its cycle then, or else -1.
int64_t conclude_mismatch(Job *job, const Mismatch *mismatch, const Accelerator *accelerator);

// Keeps one flow's outputs in temporary files, and then holds those of another against them.
typedef struct Recording Recording;
Recording *flow_record_outputs(Flow *flow);
void flow_check_outputs(Flow *flow, Recording *recordings);
const char *flow_difference(const Flow *flow, const Recording *recordings); // NULL if there was none.

// Lists in the job what is drawn at random of the inputs, and of the network's weights and thresholds.
void job_note_drawn(Job *job, const Network *network);

// The tensors that a value of --input, --output or --expect stands for. Without a name, that is the model's
// only input or output, or all inputs if the file is an .npz.
Tensors flow_tensors_of(const Flow *flow, const char *option, Named file);

Array flow_open_array(const Flow *flow, const Tensor *tensor, Named file);

// Of an element of a frame, as an index into the array of all frames.
Shape position_of(const Tensor *tensor, int64_t frame, int64_t index);
