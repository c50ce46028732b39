/*
 * A run whose target is a URL. A script in the page stands in for the injected libraries, and what it reports
 * becomes the same records. For run/ alone. All of these do nothing for a run of a command.
 */
#pragma once

#include "base/error.h"
#include "model/trace.h"

struct run;
struct web;

/* In place of the launch. */
bool web_launch(struct run *run, struct error *error);
/* What to poll, or -1. */
int web_descriptor(const struct run *run);
bool web_step(struct run *run, struct error *error);
/* After the channel's gate has changed and the processes run. */
void web_pass_gate(struct run *run);
/* Whether the last step brought the page's frames up to date. */
bool web_is_current(const struct run *run);
bool web_awaits_picture(const struct run *run);
/* Whether the page can no longer give what was asked, and whether its window has gone. */
bool web_has_failed(const struct run *run);
bool web_is_closed(const struct run *run);
/* Before the processes are ended: fetches what the browser still has. */
bool web_end(struct run *run, struct error *error);
/* Before the timeline is analysed. */
void web_analyse(struct run *run);
/* Its findings, which explain the others. */
void web_judge(struct run *run);
/* What the page was waiting for before its first frame, or NULL. */
const char *web_awaited(const struct run *run);
/* Its readings, before the trace is saved. */
void web_add_tracks(struct run *run);
/* Chromium's own, if it was asked for; otherwise NULL. */
const struct trace *web_trace(const struct run *run);
void web_destroy(struct web *web);
