/*
 * Looks at a run from outside: takes its samples, finds its window, and watches that. For the files of run/
 * alone.
 */
#pragma once

#include "formats/io/appender.h"
#include "host/sampler.h"
#include "host/x11/display_facts.h"
#include "host/x11/watcher.h"
#include "host/x11/window_capture.h"
#include "host/x11/window_state.h"

struct run;

struct host_monitor {
	struct sampler sampler;
	struct appender host_csv, window_csv;
	char *renderer;
	bool has_ended;

	struct x11 x11;
	struct display_facts display;
	struct window_state window; /* its id is 0 until it is found */
	uint32_t window_stream;     /* the stream that it was looked for with */
	int64_t next_search_ns, search_wait_ns;
	int64_t next_hidden_ns;
	unsigned lit_row;
	int64_t next_look_ns, look_wait_ns;
	struct pids also; /* the user's, and the owner of a window that was named */

	struct watcher *watcher;
	char *watch_problem;
};

/* Before the launch. */
bool host_monitor_begin(struct run *run, struct error *error);
/* When it next has something to do. */
int64_t host_monitor_due_ns(const struct run *run);
bool host_monitor_step(struct run *run, struct error *error);
/* Takes a thorough sample now, because measuring begins. */
bool host_monitor_mark(struct run *run, struct error *error);
/* While the program is still there. Does nothing the second time. */
bool host_monitor_end(struct run *run, struct error *error);
/* Before a turn on a display that the arms share. */
void host_monitor_raise_window(struct run *run);
/* Fine for zeroed storage. */
void host_monitor_finish(struct host_monitor *host_monitor);
