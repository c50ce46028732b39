/* Follows a guest's frames into its host's renderer. */
#pragma once

#include "model/recording.h"
#include "model/trace.h"

/*
 * Takes two sealed traces on one clock. Adds metrics, rankings and findings, and a flow between the two ends
 * of each submit.
 */
void correlation_measure(struct trace *guest, struct trace *host, const struct strings *needed_metrics,
                         struct recording *recording);
