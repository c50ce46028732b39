/* Holds the state of a host with no workload on it. */
#pragma once

#include "model/authority.h"
#include "model/findings.h"
#include "model/identity.h"
#include "model/metrics.h"

struct probe {
	char *name;
	char *provides;
	bool works;
	char *reason, *hint; /* unless it works */
};

struct doctor {
	struct host_identity host;
	char *governor;
	enum display_kind display;
	struct metrics metrics;
	struct findings findings;
	struct probe *probes;
	size_t probe_count;
};

void doctor_finish(struct doctor *doctor);
