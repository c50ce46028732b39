/* Chooses the scenarios that a command is about, and finds out whether this machine can run them. */
#pragma once

#include "suite/manifest.h"

struct selection_request {
	struct strings names;        /* ids and globs; none for all */
	struct strings capabilities; /* declared */
	const char *device;          /* may be NULL */
	uint64_t shard, shard_count; /* from 1; 0 for no shards */
	bool headless;
};

struct choice {
	struct scenario *scenario;
	char *lack; /* the capabilities that it is skipped for, or NULL */
};

struct selection {
	struct choice *items;
	size_t count;
	struct strings capabilities; /* detected and declared */
	/*
	 * Of every scenario that this machine can run, chosen or not: a figure must not depend on the choice.
	 */
	struct strings cmake_options;
};

/* Call selection_finish() even if this fails. */
bool selection_make(struct selection *selection, const struct manifest *manifest,
                    const struct selection_request *request, struct error *error);
void selection_finish(struct selection *selection);
