/* The host's end of the way to an agent. For the files of this folder. */
#pragma once

#include "run/remote/link.h"
#include "run/run.h"
#include "stats/clock_fit.h"

/* The agent's run.json, until it has been checked. */
#define AGENT_JSON "agent.json"

struct remote {
	struct link link;
	struct process transport;
	char *loss; /* why the connection is of no more use, or NULL */
	int64_t token;
	int64_t heard_ns, pinged_ns;
	bool is_greeted, awaits_pong;
	struct round_trip *trips;
	size_t trip_count, trips_before, trips_after;
	struct strings files;
	uint64_t file_bytes;
	/* The last answer that is not a part of something else, until it is taken. */
	enum link_type answer_type;
	json_t *answer;
	bool is_abandoned;
};

/* Waits until an agent answers. */
bool connection_open(struct run *run, struct error *error);
/* Waits a moment, and takes in what has come. Fails only where the result cannot be written. */
bool connection_step(struct run *run, struct error *error);
/* A burst of round trips. *count gets how many. */
bool connection_read_clock(struct run *run, size_t *count, struct error *error);
void connection_lose(struct remote *remote, const char *why);
