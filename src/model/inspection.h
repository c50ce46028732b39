/* One frame in detail: its passes, their draws and dispatches, and what of that is waste. */
#pragma once

#include "base/names.h"
#include "model/findings.h"

#define INSPECTION_THUMBNAILS "pass-thumbnails"

/* In every struct here, figures that are not known are NaN. */
struct inspected_pass {
	char *name, *format;
	char *thumbnail; /* relative to the result's folder, or NULL */
	bool is_compute;
	double width, height, multisamples;
	/* These follow from its work. */
	uint64_t draws, dispatches;
	double vertices, samples, overdraw;
};

enum sampled {
	SAMPLED_UNKNOWN,
	SAMPLED_NONE,
	SAMPLED_SOME
};

/* A draw or a dispatch. Its texts are numbers among the inspection's names, and a list has a line for each
 * item. */
struct inspected_work {
	uint32_t pass; /* an index */
	bool is_dispatch;
	uint32_t call, shader, label;
	uint32_t arguments; /* NAME=VALUE */
	uint32_t buffers, textures, state;
	double elements; /* vertices of one instance, or workgroups */
	double instances, samples;
	enum sampled sampled; /* some APIs tell only this */
};

enum waste_kind {
	WASTE_NO_PIXEL,
	WASTE_OVERDRAW,
	WASTE_FIXED_DISPATCH,
	WASTE_UNSORTED,
	WASTE_KIND_COUNT
};

struct waste {
	enum waste_kind kind;
	uint32_t pass;
	char *message;
	uint64_t first, last, count; /* of the works that it is about; the first two count from 1 */
	double binds_saved;
};

struct inspection {
	uint64_t frame;
	char *command, *renderer, *api;
	char *screenshot;
	struct names names;
	struct inspected_pass *passes;
	struct inspected_work *works; /* in the order in which they ran */
	struct waste *wastes;
	size_t pass_count, work_count, waste_count;
	struct findings findings;
};

static inline const char *inspection_text(const struct inspection *inspection, uint32_t name)
{
	return names_text(&inspection->names, name);
}

/* Sets the passes' figures from their work. */
void inspection_sum_passes(struct inspection *inspection);
/* Whether the list has that line. */
bool inspection_list_has(const struct inspection *inspection, uint32_t list, const char *item);
void inspection_finish(struct inspection *inspection);

extern const char *const waste_names[WASTE_KIND_COUNT];
