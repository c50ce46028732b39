/* Lists the reasons why part of a trace file is left out of the model, or is kept with a warning. */
#pragma once

#include <stdbool.h>

enum omission {
	OMITTED_NO_TIME,
	OMITTED_NO_DURATION,
	OMITTED_BAD_VALUE,
	OMITTED_UNMATCHED_END,
	OMITTED_MALFORMED,
	OMITTED_LOST_STATE,
	OMITTED_UNKNOWN_CLOCK,
	OMITTED_UNKNOWN_TRACK,
	OMITTED_LOST_BY_TRACER,
	OMITTED_FLOW,
	OMITTED_OTHER_EVENT,
	OMITTED_KERNEL_EVENT,
	OMITTED_OTHER_PACKET,
	OMITTED_THREAD_CLOCK,
	OMITTED_TYPED_ARGUMENT,
	OMITTED_OTHER_LINE,
	DOUBTED_OVERLAP,
	DOUBTED_NAME,
	DOUBTED_CLOCK,
	DOUBTED_UNIT,
	OMISSION_COUNT
};

struct omission_facts {
	const char *code;
	const char *noun;  /* for a count of them */
	const char *words; /* after that */
	bool is_kept;
};

extern const struct omission_facts omission_facts[OMISSION_COUNT];
