#include "inject/passes/gl_stamps.h"

#include <stdlib.h>

enum {
	RING_SIZE = 1 << 15,
	NAMES_AT_ONCE = 256
};

struct gl_stamp {
	GLuint query;
	struct mark mark;
	bool follows_loss;
	int64_t asked_ns;
	/* On a software renderer: the GPU's time when it was asked for, and the share of the time since the
	 * last one that the thread spent outside draw calls. */
	int64_t asked_gpu_ns;
	double own_share;
};

bool gl_stamps_prepare(struct gl_stamps *stamps)
{
	if (stamps->is_tried)
		return stamps->works;
	stamps->is_tried = true;
	if (!gl_queries_find_timestamps(&stamps->gl))
		return false;
	const char *renderer = gl_string(GL_RENDERER);
	struct gl_version version = gl_version_of(gl_string(GL_VERSION));
	bool can_ask_time = !version.is_es || version.number >= 30;
	bool is_gallium_software =
		strncmp(renderer, "llvmpipe", 8) == 0 || strncmp(renderer, "softpipe", 8) == 0;
	stamps->is_software = is_gallium_software && can_ask_time && GL_FUNCTION(glGetInteger64v);
	stamps->spans.clock = (struct gpu_clock){.tick_ns = 1, .tick_mask = stamps->gl.time_mask};
	stamps->ring = calloc(RING_SIZE, sizeof(*stamps->ring));
	stamps->works = stamps->ring != NULL;
	return stamps->works;
}

static void add_names(struct gl_stamps *stamps)
{
	GLuint names[NAMES_AT_ONCE];
	gl_queries_generate(&stamps->gl, NAMES_AT_ONCE, names);
	for (size_t i = 0; i < NAMES_AT_ONCE; i++)
		stamps->ring[(stamps->collected + stamps->named + i) % RING_SIZE].query = names[i];
	stamps->named += NAMES_AT_ONCE;
}

static void note_own_time(struct gl_stamps *stamps, struct gl_stamp *stamp)
{
	GLint64 now_ns = 0;
	GL_FUNCTION(glGetInteger64v)(GL_TIMESTAMP, &now_ns);
	int64_t since_ns = now_ns - stamps->last_gpu_ns;
	stamp->asked_gpu_ns = now_ns;
	stamp->own_share = 0;
	if (since_ns > stamps->drawing_ns)
		stamp->own_share = (double)(since_ns - stamps->drawing_ns) / (double)since_ns;
	stamps->last_gpu_ns = now_ns;
	stamps->drawing_ns = 0;
}

/* The entries with a query are the `named` ones from the oldest that is not yet collected. */
void gl_stamps_add(struct gl_stamps *stamps, struct mark mark, bool follows_work)
{
	if (stamps->asked - stamps->collected == RING_SIZE) {
		passes_note_limit(WIRE_LIMIT_NO_ROOM);
		stamps->has_lost = true;
		return;
	}
	if (stamps->asked - stamps->collected == stamps->named)
		add_names(stamps);
	struct gl_stamp *stamp = &stamps->ring[stamps->asked++ % RING_SIZE];
	stamp->mark = mark;
	stamp->follows_loss = stamps->has_lost;
	stamp->asked_ns = follows_work ? 0 : framelab_now_ns();
	stamps->has_lost = false;
	if (stamps->is_software)
		note_own_time(stamps, stamp);
	/* There, a timestamp must be in a batch of its own, or last in that of the work before it. */
	if (stamps->gl.needs_flushes)
		GL_FUNCTION(glFlush)();
	stamps->gl.stamp(stamp->query, GL_TIMESTAMP);
	if (stamps->gl.needs_flushes)
		GL_FUNCTION(glFlush)();
}

/*
 * A software renderer starts on a pass's pixels only when the thread has issued all of it. What the thread
 * did until then outside its draw calls is the program's own work, and no part of the pass.
 *
 *     thread       |draw|own|draw|own|
 *     rasteriser   |      (waits)    |--pixels--|
 *                  ^ timestamp                  ^ timestamp
 */
static int64_t find_idle_ns(const struct gl_stamps *stamps, const struct gl_stamp *stamp)
{
	int64_t waited_ns = stamp->asked_gpu_ns - (int64_t)stamps->spans.last_ticks;
	if (!stamps->is_software || waited_ns <= 0)
		return 0;
	return (int64_t)((double)waited_ns * stamp->own_share);
}

static void take_oldest(struct gl_stamps *stamps)
{
	const struct gl_stamp *stamp = &stamps->ring[stamps->collected % RING_SIZE];
	GLuint64 time_ns = 0;
	stamps->gl.read(stamp->query, GL_QUERY_RESULT, &time_ns);
	if (stamp->follows_loss)
		spans_break(&stamps->spans);
	spans_add(&stamps->spans, stamp->mark,
	          (struct timestamp){.ticks = time_ns,
	                             .asked_ns = stamp->asked_ns,
	                             .idle_ns = find_idle_ns(stamps, stamp)});
	stamps->ring[(stamps->collected + stamps->named) % RING_SIZE].query = stamp->query;
	stamps->collected++;
}

/* Returns the end of the oldest frame's timestamps. */
static uint32_t find_frame_end(const struct gl_stamps *stamps)
{
	uint32_t epoch = stamps->ring[stamps->collected % RING_SIZE].mark.epoch;
	uint32_t end = stamps->collected + 1;
	while (end != stamps->asked && stamps->ring[end % RING_SIZE].mark.epoch == epoch)
		end++;
	return end;
}

void gl_stamps_collect(struct gl_stamps *stamps)
{
	if (stamps->collected == stamps->asked)
		return;
	GLuint buffer = gl_queries_unbind_buffer(&stamps->gl);
	while (stamps->collected != stamps->asked) {
		/* Results become available in order. */
		uint32_t end = find_frame_end(stamps);
		GLuint is_there = GL_FALSE;
		stamps->gl.ask(stamps->ring[(end - 1) % RING_SIZE].query, GL_QUERY_RESULT_AVAILABLE,
		               &is_there);
		if (!is_there)
			break;
		while (stamps->collected != end)
			take_oldest(stamps);
	}
	gl_queries_rebind_buffer(buffer);
}

void gl_stamps_finish(struct gl_stamps *stamps)
{
	free(stamps->ring);
	*stamps = (struct gl_stamps){0};
}
