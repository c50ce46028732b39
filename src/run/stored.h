/* A run folder, read back. */
#pragma once

#include "formats/json/json.h"
#include "model/run.h"

/* Another view of the same frames. */
struct run_revision {
	const char *stream; /* NULL keeps the measured one */
	bool has_warmup;
	uint64_t warmup_frames;
	int64_t frame_budget_ns; /* 0 keeps the run's */
};

/*
 * From run.json's `document` and the frames beside it. A run that framelab did not finish, or that is
 * revised, is analysed anew, which *revised then says. `result` needs finishing even after a failure.
 */
bool run_load(const json_t *document, const char *path, const struct run_revision *revision,
              struct run_result *result, bool *revised, struct error *error);
