#include "report/resource_values.h"

#include "report/json_values.h"
#include "report/text_values.h"
#include "units/resource_use.h"

#include <math.h>

json_t *resources_json(Resources resources) {
  json_t *object = json_object();
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    json_object_set_new(object, resource_keys[kind], json_integer(resources.of[kind]));
  return object;
}

const char *resources_text(Arena *arena, Resources resources) {
  const char *text = "";
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    text = arena_printf(arena, "%s%s%s %s", text, kind ? ", " : "", figure_count(resources.of[kind]).text,
                        resource_names[kind]);
  return text;
}

static const char *const verdicts[] = {
    [FIT_UNKNOWN] = "unknown", [FIT_YES] = "yes", [FIT_MARGINAL] = "marginal", [FIT_NO] = "no"};

static json_t *share_json(double share) { return json_number_if(isfinite(share), share); }

json_t *resource_figures(const Network *network, const Target *target) {
  const Fit fit = fit_of(network, target);
  json_t *figures = resources_json(fit.design);
  if (fit.verdict == FIT_UNKNOWN)
    return figures;
  double largest = 0;
  for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++)
    largest = fmax(largest, fit_share(&fit, kind));
  json_object_set_new(figures, "fit", json_string(verdicts[fit.verdict]));
  json_object_set_new(figures, "part_share", share_json(largest));
  return figures;
}

static const char *verdict_text(Arena *arena, const Fit *fit) {
  const ResourceKind kind = fit->scarcest;
  const char *fifos = fit->lacks_fifos ? ", before FIFOs are sized" : "";
  const char *need = arena_printf(arena, "it needs about %s of the part's %s %s%s",
                                  figure_count(fit->design.of[kind] + fit->shell.of[kind]).text,
                                  figure_count(fit->capacity.of[kind]).text, resource_names[kind], fifos);
  switch (fit->verdict) {
  case FIT_YES: return arena_printf(arena, "fits%s", fifos);
  case FIT_MARGINAL: return arena_printf(arena, "is within the estimate's error of not fitting: %s", need);
  case FIT_NO: return arena_printf(arena, "does not fit: %s", need);
  case FIT_UNKNOWN: break;
  }
  return "cannot be judged, as the capacity of this part is not known";
}

json_t *fit_json(Arena *arena, const Network *network, const Target *target) {
  if (target->part_source == PART_ASSUMED)
    return json_null();
  const Fit fit = fit_of(network, target);
  const bool known = fit.verdict != FIT_UNKNOWN;
  json_t *share = known ? json_object() : json_null();
  for (ResourceKind kind = 0; known && kind < RESOURCE_KINDS; kind++)
    json_object_set_new(share, resource_keys[kind], share_json(fit_share(&fit, kind)));
  const JsonMember members[] = {
      {"verdict", json_string(verdicts[fit.verdict])},
      {"text", json_string(arena_printf(arena, "The design %s.", verdict_text(arena, &fit)))},
      {"scarcest", known ? json_string(resource_keys[fit.scarcest]) : json_null()},
      {"share", share},
      {"capacity", known ? resources_json(fit.capacity) : json_null()},
      {"shell", known ? resources_json(fit.shell) : json_null()},
      {"fifos_included", json_boolean(!fit.lacks_fifos)}};
  return json_members(members, COUNT_OF(members));
}

// The nodes whose formula was never held against Vivado.
static Texts uncalibrated_nodes(Arena *arena, const Network *network) {
  Texts names = {0};
  for (int i = 0; i < network->layers.count; i++)
    if (!network->layers.items[i]->on_host && !unit_type(network->layers.items[i])->calibrated)
      APPEND(arena, names, network->layers.items[i]->name);
  return names;
}

json_t *generation_json(const Network *network) {
  return json_pack("{ss sb}", "finn_version", generation_names[network->generation], "finn_version_assumed",
                   !network->generation_known);
}

json_t *estimate_json(Arena *arena, const Network *network, const Target *target) {
  return json_pack("{so so so}", "resources", resources_json(network_resources(network, target->fpga_part)),
                   "uncalibrated_nodes", json_names(arena, uncalibrated_nodes(arena, network)), "fit",
                   fit_json(arena, network, target));
}

void add_resources(const Headline *headline, const Network *network, const Target *target) {
  Arena *arena = headline->arena;
  const Fit fit = fit_of(network, target);
  const int uncalibrated = uncalibrated_nodes(arena, network).count;
  headline_add(
      headline, LINE_PLAIN, "Resources", "about %s, for FINN %s%s%s", resources_text(arena, fit.design),
      generation_names[network->generation], network->generation_known ? "" : " (assumed)",
      uncalibrated ? arena_printf(arena, "; uncalibrated for %d unit%s", uncalibrated, plural(uncalibrated))
                   : "");
  if (target->part_source == PART_ASSUMED)
    return;
  const char *shares = "";
  for (ResourceKind kind = 0; kind < RESOURCE_KINDS; kind++)
    if (fit.capacity.of[kind])
      shares = arena_printf(arena, "%s%s %s, ", shares, resource_names[kind],
                            figure_share(fit_share(&fit, kind)).text);
  headline_add(headline, fit.verdict == FIT_NO || fit.verdict == FIT_MARGINAL ? LINE_FAILED : LINE_PLAIN, "Fit",
               "%s%s %s", shares, fit.verdict == FIT_UNKNOWN ? "the design" : "with DMAs: the design",
               verdict_text(arena, &fit));
}
