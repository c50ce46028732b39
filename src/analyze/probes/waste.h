/* Points out the work of an inspected frame that could be saved. docs/passes.md has the rules. */
#pragma once

#include "model/inspection.h"

/* What the frames around the inspected one showed of a shader's dispatches in a pass. */
struct dispatch_history {
	const char *pass, *shader;
	uint64_t frames;
	double min_workgroups, max_workgroups; /* in a frame */
	double min_vertices, max_vertices;     /* that those frames drew */
};

void waste_find(struct inspection *inspection, const struct dispatch_history *histories,
                size_t history_count);
