// The report of `accelsim compile`. docs/tiled.md has the keys.
#pragma once

#include "report/headline.h"
#include "tiled/memory_image.h"

LazyJson image_report(const Headline *headline, const MemoryImage *image);
