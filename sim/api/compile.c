// `accelsim compile`: writes a model as a memory image with the tiled machine's programs.
#include "api/commands.h"
#include "api/traffic.h"
#include "report/image_report.h"
#include "tiled/machine/encoding.h"

#include <inttypes.h>

static HostValues first_batch(Job *job, const Network *network, const Board *board) {
  const Flow flow = flow_open(job, network);
  if (flow.frames > board->batch)
    warn(&job->warnings, "the image holds one batch, which is the first %" PRId64 " of the %" PRId64 " frames",
         board->batch, flow.frames);
  HostValues host = host_values_new(&job->arena, network, min64(flow.frames, board->batch), host_frame);
  host_values_begin(&host, host.most_frames, &flow.traffic);
  return host;
}

void command_compile(Job *job) {
  FILE *file = option_result_file(job, "out-dram");
  if (!file)
    fail("compile needs a file for the memory image: --out-dram FILE");
  Accelerator *accelerator = job_accelerator(job, &tiled_machine, true);
  const Board *board = accelerator->setup.board;
  encoding_require_room(core_of(&job->arena, board));
  const size_t outer = subject_begin("%s", job_model_name(job));
  const Plan *plan = plan_new(&job->arena, accelerator->network, board, 1, &job->progress);
  if (plan->batch.instructions == 0)
    fail("the host runs all its layers, so there is no program to write");
  subject_end(outer);
  HostValues host = first_batch(job, plan->network, board);
  const MemoryImage *image = memory_image_new(&job->arena, plan, &host, &job->progress);
  for (int i = 0; i < plan->network->layers.count; i++)
    if (plan->layers[i].extensions) {
      fault(&job->warnings, plan->layers[i].layer->name, "extension",
            "it is the first layer that needs what VTA lacks (%s), so no VTA and no accelsim exec can run the "
            "image; simulate the model with accelsim run",
            extension_names[__builtin_ctz(plan->layers[i].extensions)]);
      break;
    }
  fwrite(image->dram, 1, (size_t)image->bytes, file);
  job->json = image_report(&job->headline, image);
}
