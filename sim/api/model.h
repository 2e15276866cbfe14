// The model that a job's options describe, and the machine that it runs on.
#pragma once

#include "api/setup.h"
#include "formats/model_file.h"
#include "weights/layout.h"

// For messages and reports.
const char *job_model_name(const Job *job);

RunContext job_context(Job *job);

// The sizes that the model leaves open: those of --shape, or of the --input files (input_shapes.c).
InputShapes job_input_shapes(Job *job);

// As the file has it, with the weights that --weights gives unless their layout is folded.
Network *job_model(Job *job);
Network *job_model_as_trained(Job *job); // See ModelOptions.

// With --arch or --folding. Units are derived from the values of weights, so even timing then needs those.
bool job_asks_for_dataflow(const Job *job);

// From --arch, or else what the model suits. Fails at an option that means nothing to that machine.
const MachineType *job_machine(const Job *job, const Network *model);

Elaboration job_elaboration(Job *job);

// Lowered and ready to be built, with the weights that --weights gives. Fails if its values are past the
// limits. Without a `machine`, it is job_machine().
Accelerator *job_accelerator(Job *job, const MachineType *machine, bool needs_board);

// Folded and elaborated, whichever machine the model suits. See Elaboration for `units_only`.
Network *job_as_dataflow(Job *job, const Network *model, bool units_only);

// The layout of --layout, the network as that layout sees it, and the packing of one node or, for NULL, of all.
const Layout *job_layout(const Job *job);
Network *job_network_to_pack(Job *job);
Packing *job_packing(Job *job, const Network *network, const char *node);
