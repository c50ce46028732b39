/* Whether a run measured what was asked: the findings that follow from how it went. */
#pragma once

#include "model/run.h"

/* How the message of `metric_missing` begins. The name and a full stop follow. */
#define METRIC_MISSING_WORDS "This run has no "

/* Why a program cannot take framelab's library. */
enum blocker {
	BLOCKER_NONE,
	BLOCKER_STATIC,
	BLOCKER_32_BIT,
	BLOCKER_SETUID
};

/* What was seen while a run went on, beside its frames. Text is redacted, and NULL where there is none. */
struct run_evidence {
	const char *metric;
	const struct strings *needed_metrics;
	const char *stream_selector;
	bool looks_for_hangs;
	bool needs_frames;
	bool ignores_exit_code;
	int64_t timeout_ns;
	int64_t running_ns;
	int64_t silence_ns;    /* from the measured stream's last frame to the end */
	int presenter_signal;  /* the fault that killed a presenting process behind a wrapper, or 0 */
	size_t leftover_count; /* processes that outlived the program and were ended */
	uint64_t lost_records;
	bool rings_damaged;
	uint64_t output_dropped_bytes;
	const char *last_output;

	enum blocker blocker;
	const char *barred_executable;
	bool injected, used_gl, used_vulkan, present_failed;
	const char *display_problem;

	bool watches_window, watches_only;
	const char *watch_problem;
	const char *unmet_start;  /* what --start-when waited for in vain */
	const char *page_awaited; /* NULL unless the target is a URL */
	bool output_is_rejected;
	bool runs_in_agent;
	bool has_late_frames; /* from a log that has yet to be read */
	bool device_lost;
	bool disable_vsync;
	bool limits_address_space;
};

void validity_judge(struct run_result *result, const struct run_evidence *evidence);
/* `metric_missing`, for those that come after the judgement. */
void validity_need_metrics(struct run_result *result, const struct strings *needed);
/* The part of it that needs only the frames, for a stored run that is analysed anew. */
void validity_judge_again(struct run_result *result);
/* Says which stream was measured, if there are several. */
void validity_note_streams(struct run_result *result);
