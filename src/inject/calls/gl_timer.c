/*
 * Measures a frame's GPU time with a timestamp before its first drawing, and one before its swap. Timestamps,
 * unlike elapsed time, can stand beside the program's own queries. They are read only once they are
 * available.
 */
#include <errno.h>

#include "inject/calls/gl_queries.h"
#include "inject/calls/gl_work.h"

enum {
	MAX_CONTEXTS = 16,
	FRAMES_IN_FLIGHT = 16
};

struct timer {
	_Atomic(const void *) context;
	bool is_tried, works, is_running;
	struct gl_queries gl;
	GLuint queries[FRAMES_IN_FLIGHT][2];
	uint32_t epochs[FRAMES_IN_FLIGHT];
	uint32_t started, collected;
};

static struct timer timers[MAX_CONTEXTS];
static THREAD_LOCAL struct timer *current;

void gl_timer_switch_context(const void *context)
{
	current = NULL;
	for (size_t i = 0; context && !current && i < 2 * MAX_CONTEXTS; i++) {
		struct timer *timer = &timers[i % MAX_CONTEXTS];
		const void *none = NULL;
		if (timer->context == context) {
			current = timer;
		} else if (i >= MAX_CONTEXTS) {
			/* No timer has the context, so the second pass claims a free one. */
			if (atomic_compare_exchange_strong(&timer->context, &none, context))
				current = timer;
		}
	}
}

void gl_timer_forget_context(const void *context)
{
	for (struct timer *timer = timers; context && timer < timers + MAX_CONTEXTS; timer++) {
		if (timer->context == context)
			*timer = (struct timer){NULL};
	}
}

static void set_up(struct timer *timer)
{
	timer->is_tried = true;
	timer->works = gl_queries_find_timestamps(&timer->gl);
	if (timer->works)
		gl_queries_generate(&timer->gl, 2 * FRAMES_IN_FLIGHT, &timer->queries[0][0]);
}

void gl_timer_start(void)
{
	struct timer *timer = current;
	if (!timer || !timer->works || timer->is_running)
		return;
	if (timer->started - timer->collected == FRAMES_IN_FLIGHT)
		return;
	timer->is_running = true;
	timer->gl.stamp(timer->queries[timer->started % FRAMES_IN_FLIGHT][0], GL_TIMESTAMP);
	if (timer->gl.needs_flushes)
		GL_FUNCTION(glFlush)();
}

static void collect(struct timer *timer)
{
	GLuint buffer = gl_queries_unbind_buffer(&timer->gl);
	for (; timer->collected != timer->started; timer->collected++) {
		const GLuint *queries = timer->queries[timer->collected % FRAMES_IN_FLIGHT];
		GLuint is_there = GL_FALSE;
		GLuint64 times_ns[2] = {0};
		timer->gl.ask(queries[1], GL_QUERY_RESULT_AVAILABLE, &is_there);
		if (!is_there)
			break;
		timer->gl.read(queries[0], GL_QUERY_RESULT, &times_ns[0]);
		timer->gl.read(queries[1], GL_QUERY_RESULT, &times_ns[1]);
		tally_add_late(WIRE_GPU_TIME, timer->epochs[timer->collected % FRAMES_IN_FLIGHT],
		               (times_ns[1] - times_ns[0]) & timer->gl.time_mask);
	}
	gl_queries_rebind_buffer(buffer);
}

/* Only a context that ends frames is timed. */
void gl_timer_stop(void)
{
	struct timer *timer = current;
	int saved = errno;
	if (timer && !timer->is_tried)
		set_up(timer);
	if (timer && timer->works)
		collect(timer);
	if (timer && timer->works && timer->is_running) {
		if (timer->gl.needs_flushes)
			GL_FUNCTION(glFlush)();
		timer->epochs[timer->started % FRAMES_IN_FLIGHT] = tally_epoch();
		timer->gl.stamp(timer->queries[timer->started++ % FRAMES_IN_FLIGHT][1], GL_TIMESTAMP);
		timer->is_running = false;
	}
	errno = saved;
}
