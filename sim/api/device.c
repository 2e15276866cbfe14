// Opens a job's model, or without one VTA itself, as a device for a virtual platform.
#include "device/device.h"
#include "api/model.h"

static void open_device(void *context) {
  Job *job = context;
  job_allow_only(
      job, "a device",
      "model, config, folding, arch, fifos, weights, layout, seed, fpga-part, clock-ns, threads, isa",
      "it always runs cppsim, on frames in memory");
  if (option_given(job, "model")) {
    Accelerator *accelerator = job_accelerator(job, NULL, true);
    if (accelerator->model->why_no_values)
      fail("%s; give the partition's graph, which is what the device holds", accelerator->model->why_no_values);
    job->opened = device_new(job_context(job), accelerator, job_values_options(job));
    return;
  }
  const char *needless = option_first_given(
      job, (const char *[]){"folding", "fifos", "weights", "layout", "seed", "fpga-part", NULL});
  if (needless)
    fail("a device without a model runs VTA programs, and has no use for '%s'; leave it out, or give a model",
         needless);
  if (!option_choice(job, "arch", MACHINE_NAMES, 1))
    fail("a device without a model runs VTA programs, on the tiled machine; leave 'arch' out, or give a model");
  job->opened = program_device_new(job_context(job), job_setup(job, true), job_values_options(job).isa);
}

accelsim_device *accelsim_device_open(accelsim_job *job) {
  job_perform(job, open_device, NULL);
  return job->opened;
}
