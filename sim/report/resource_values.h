// Resource estimates in reports, and the verdict on whether they fit the part.
#pragma once

#include "report/headline.h"
#include "units/fit.h"

json_t *resources_json(Resources resources);                   // A new reference.
const char *resources_text(Arena *arena, Resources resources); // 1,234 LUT, 5 BRAM18, 0 URAM, 2 DSP

// A new reference to the report's `fit`, which is null unless a part was named.
json_t *fit_json(Arena *arena, const Network *network, const Target *target);

// A new reference to the columns of a sweep: the resources, and with a verdict `fit` and `part_share`.
json_t *resource_figures(const Network *network, const Target *target);

// New references to members of a report: FINN's version, and the resources with their calibration and fit.
json_t *generation_json(const Network *network);
json_t *estimate_json(Arena *arena, const Network *network, const Target *target);

// The lines "Resources" and, if a part was named, "Fit".
void add_resources(const Headline *headline, const Network *network, const Target *target);
