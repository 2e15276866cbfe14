// The readers of model files, and what a user may ask of any. Messages leave naming the file to the caller's
// subject.
#pragma once

#include "base/bytes.h"
#include "formats/open_axes.h"
#include "formats/outline.h"
#include "net/network.h"

typedef struct {
  uint64_t seed;   // Draws the weights that a file leaves out.
  bool only_times; // A topology, which has only sizes, then gets no values for its weights.
  Texts cuts;      // If there are any, these are the outputs, and all that they do not need is left out.
  InputShapes shapes;
  bool for_dev;    // A QONNX model becomes the units of FINN's development branch.
  bool as_trained; // A QONNX model is not streamlined, and computes on floats between its quantisers.
} ModelOptions;

// An ordinary model, or a graph of FINN's at any stage. It runs the passes that make it ready for a machine.
Network *onnx_model_read(Arena *arena, const char *path, const ModelOptions *options, Warnings *warnings);

// TensorFlow Lite, with 8-bit integer layers.
Network *tflite_model_read(Arena *arena, Bytes file, const ModelOptions *options, Warnings *warnings);

// SCALE-Sim's CSV. The layers are independent, so each has an input and an output of the network to itself.
Network *topology_file_read(Arena *arena, const char *path, const ModelOptions *options, Warnings *warnings);
