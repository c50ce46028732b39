/* Stored runs of two sides, held against each other. They were not interleaved, so there is no verdict. */
#pragma once

#include "model/findings.h"
#include "model/summaries.h"

struct standing_side {
	struct strings paths;
	/* What its runs have, once each. */
	struct strings tools, hosts, renderers, sizes;
	struct summaries summaries; /* the second side's are compared with the first's */
};

struct standing {
	struct standing_side sides[2];
	char *metric; /* which both sides have */
	double threshold;
	struct findings findings;
};

void standing_finish(struct standing *standing);
