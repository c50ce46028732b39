#include "model/omissions.h"

const struct omission_facts omission_facts[OMISSION_COUNT] = {
	[OMITTED_NO_TIME] = {"no_timestamp", "event", "without a time"},
	[OMITTED_NO_DURATION] = {"no_duration", "complete event", "without a duration"},
	[OMITTED_BAD_VALUE] = {"bad_value", "event", "with an impossible time or value"},
	[OMITTED_UNMATCHED_END] = {"unmatched_end", "end", "without a begin"},
	[OMITTED_MALFORMED] = {"malformed", "malformed record", ""},
	[OMITTED_LOST_STATE] = {"lost_state", "packet", "whose sequence had lost its state"},
	[OMITTED_UNKNOWN_CLOCK] = {"unknown_clock", "event", "on a clock without a snapshot"},
	[OMITTED_UNKNOWN_TRACK] = {"wrong_track", "event", "on the wrong kind of track"},
	[OMITTED_LOST_BY_TRACER] = {"lost_by_tracer", "gap", "where the tracer lost events"},
	[OMITTED_FLOW] = {"flow", "flow arrow end", ""},
	[OMITTED_OTHER_EVENT] = {"other_event", "event", "of other kinds (samples, objects, dumps)"},
	[OMITTED_KERNEL_EVENT] = {"kernel_event", "kernel event", ""},
	[OMITTED_OTHER_PACKET] = {"other_packet", "packet", "of other kinds"},
	[OMITTED_THREAD_CLOCK] = {"thread_clock", "thread clock reading", ""},
	[OMITTED_TYPED_ARGUMENT] = {"typed_argument", "typed argument", ""},
	[OMITTED_OTHER_LINE] = {"other_line", "line", "of other text"},
	[DOUBTED_OVERLAP] = {"overlapping", "slice", "overlapping another without nesting", true},
	[DOUBTED_NAME] = {"unknown_name", "event", "with an undefined name", true},
	[DOUBTED_CLOCK] = {"unlinked_clock", "event", "on a clock that no snapshot links to the others",
                           true},
};
