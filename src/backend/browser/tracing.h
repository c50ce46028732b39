/*
 * Records Chromium's own trace: always for what its compositor did with the frames, and in full on request.
 */
#pragma once

#include "backend/browser/page.h"

void web_start_tracing(struct web *web);
void web_take_trace_handle(struct web *web, const json_t *event);
void web_take_trace_part(struct web *web, const json_t *answer);
void web_measure_compositor(struct web *web, int64_t from_ns, int64_t to_ns);
/* Merges the browser's trace into the recording's, if it was asked for. */
void web_merge_trace(struct web *web);
