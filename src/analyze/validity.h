/* Judges whether a run measured what was asked, and adds the findings that follow from how it went. */
#pragma once

#include "model/run.h"

/* How the message of `metric_missing` begins. The name and a full stop follow. */
#define METRIC_MISSING_WORDS "This run has no "

/* The recording must have its evidence. */
void validity_judge(struct run_result *result);
/* Makes only those checks of validity_judge() that need nothing but the frames. */
void validity_judge_frames_alone(struct run_result *result);
void validity_note_abandoned(struct run_result *result);
/* Adds `metric_missing`, once the result has all of its metrics. */
void validity_need_metrics(struct run_result *result);
/* Says which stream was measured, if there are several. */
void validity_note_streams(struct run_result *result);
