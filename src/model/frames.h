/* The frames of a run, as one stream for each process and window. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAME_ABSENT INT64_C(-1)
/* Thirteen days. What is longer is damage, and would let sums overflow. */
#define FRAME_LONGEST_NS (INT64_C(1) << 50)

enum {
	STREAMS_MOST = 1 << 16
};

/* From the return of one present to the return of the next. A stream's first present makes no frame. */
struct frame {
	uint64_t number; /* of the present that ends it, counted from 1 */
	int64_t end_ns;
	int64_t interval_ns;
	int64_t present_ns; /* may be FRAME_ABSENT */
	int64_t cpu_ns;     /* may be FRAME_ABSENT */
	bool settling;      /* just after a lockstep turn began, or at a screenshot: never measured */
	uint32_t epoch; /* in a live run with a probe: what was counted under a lower one came before its end
	                 */
};

/* What the program really got. Strings are NULL and sizes 0 where unknown. */
struct surface {
	uint64_t from_number;
	char *api;
	char *api_version;
	char *renderer;
	char *driver;
	char *present_mode;
	uint32_t width, height;
	bool has_swap_interval;
	int swap_interval;
};

struct stream {
	uint32_t id;
	int pid;
	char *executable;
	char *tool; /* a debugging library that the process had loaded, or NULL */
	uint64_t presents;
	uint32_t first_epoch;     /* of the first present */
	int64_t total_ns;         /* of all frames */
	struct surface *surfaces; /* one more at each change */
	size_t surface_count;
	struct frame *frames; /* by number */
	size_t frame_count;
};

struct streams {
	struct stream *items; /* by id */
	size_t count;
};

/* How much of a stream to measure. */
struct length {
	uint64_t frames;       /* 0: no limit */
	int64_t duration_ns;   /* 0: no limit; with both, whichever comes first */
	uint64_t least_frames; /* the duration is not over before this many */
	bool has_warmup;       /* otherwise the steady state is detected */
	uint64_t warmup_frames;
	uint64_t skipped_frames; /* before the warm-up, while the program loaded */
	uint64_t least_presents; /* the run goes on to this one, for a screenshot or a phase */
	bool lenient;            /* framelab chose it, so a program that ends sooner has done nothing wrong */
};

/* The measured frames: those from `first` up to but not including `end`, less the settling ones. */
struct frame_window {
	size_t first, end;
	size_t count;
	int64_t total_ns;
	uint64_t warmup_frames;
};

struct stream *streams_find(const struct streams *streams, uint32_t id);
/* Finds or adds. Pointers to other streams become invalid. */
struct stream *streams_get(struct streams *streams, uint32_t id);
/*
 * The stream with most presents, the first in a tie, among those that `selector` matches: an id, an API,
 * WIDTHxHEIGHT or the executable's name. NULL matches all.
 */
struct stream *streams_select(const struct streams *streams, const char *selector);
/* The labels of the first few. */
char *streams_list(const struct streams *streams);
void streams_finish(struct streams *streams);

/* Returns false, and adds nothing, if the stream has that number or the frame is far out of order. */
bool stream_add_frame(struct stream *stream, const struct frame *frame);
struct surface *stream_add_surface(struct stream *stream);
/* Whether its frames are the SDK's marks. */
bool stream_is_of_marks(const struct stream *stream);
/* False for NULL. */
bool stream_is_of_page(const struct stream *stream);
/* Its presents, as streams_select() counts them. */
double stream_weight(const struct stream *stream);
/* As it was at that present. Never NULL. */
const struct surface *stream_surface_at(const struct stream *stream, uint64_t number);

static inline bool length_is_limited(const struct length *length)
{
	return length->frames > 0 || length->duration_ns > 0;
}

bool length_is_reached(const struct length *length, uint64_t frames, int64_t total_ns);
