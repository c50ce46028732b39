/* Holds a comparison of two sets of stored runs. They were not interleaved, so there is no verdict. */
#pragma once

#include "model/findings.h"
#include "model/summaries.h"

struct offline_side {
	struct strings paths;
	/* What its runs have, once each. */
	struct strings tools, hosts, renderers, sizes;
	struct summaries summaries; /* the second side's are compared with the first's */
};

struct offline_comparison {
	struct offline_side sides[2];
	char *metric; /* which both sides have */
	double threshold;
	struct findings findings;
};

void offline_comparison_finish(struct offline_comparison *offline_comparison);
