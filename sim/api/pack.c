// The command pack, which writes a model's weights in a hardware layout.
#include "api/commands.h"
#include "api/model.h"

static json_t *make_report(Arena *arena, const void *context) {
  (void)arena;
  const Packing *packing = context;
  return json_pack("{ss sO}", "layout", packing->layout->name, "images", packing->images);
}

void command_pack(Job *job) {
  const char *out = option_text(job, "out");
  if (!out)
    fail("pack needs --out, the file or folder to write to");
  const Layout *layout = job_layout(job);
  if (option_given(job, "npu") && layout != &npu_layout)
    fail("--npu has no effect on the %s layout; add --layout npu", layout->name);
  if (option_given(job, "config") && layout != &vta_layout && layout != &conv_pe_layout)
    warn(&job->warnings, "--config has no effect on the %s layout", layout->name);
  const Network *network = job_network_to_pack(job);
  Packing *packing = job_packing(job, network, option_text(job, "node"));
  job->json = (LazyJson){make_report, packing};
  layout->pack(packing, out);
}
