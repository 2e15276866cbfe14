// How a job's options set up a run, apart from the model: the board, the clock, stalls, the mode and threads.
#pragma once

#include "api/job.h"
#include "machine/machine.h"

// From --config, or else the PYNQ.
const char *job_board_name(const Job *job);

// A design is on a board with --config, or if the command `needs_board`.
SetupOptions job_setup_options(Job *job, bool needs_board);
Setup job_setup(Job *job, bool needs_board);

// An option that gives or asks for values, or NULL if there is none.
const char *job_value_option(const Job *job);

// 0 for all cores.
int job_threads(const Job *job);

// Whether the mode is rtlsim.
bool job_is_clocked(const Job *job);

// The caller sets the number of frames.
ValuesOptions job_values_options(Job *job);
