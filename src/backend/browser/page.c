#include "backend/browser/page.h"

#include <inttypes.h>

#include "base/memory.h"

void web_send(struct web *web, enum answer answer, const char *method, json_t *parameters)
{
	web->unanswered += answer == ANSWER_NEEDED;
	devtools_send(&web->devtools, web->session, (int)answer, method, parameters);
}

void web_order(struct web *web, enum answer answer, const char *call)
{
	AUTO_FREE char *expression = string_format("window[Symbol.for('framelab')]?.%s", call);
	web_send(web, answer, "Runtime.evaluate",
	         json_pack("{s:s, s:b}", "expression", expression, "awaitPromise", true));
}

void web_pass_breakpoint(struct web *web)
{
	if (!web->session)
		return;
	const struct wire_breakpoint *breakpoint = &web->program->channel.wire->header.breakpoint;
	uint32_t stream = web->document.stream ? web->document.stream : web->stream_count + 1;
	bool applies =
		breakpoint->limit != WIRE_NO_LIMIT && (!breakpoint->stream || breakpoint->stream == stream);
	AUTO_FREE char *call = NULL;
	if (applies)
		call = string_format("breakpoint(%" PRIu64 ", %s)", breakpoint->limit,
		                     breakpoint->parks ? "true" : "false");
	else
		call = string_copy("breakpoint()");
	web_order(web, ANSWER_IGNORED, call);
	if (web->is_parked)
		web_order(web, ANSWER_IGNORED, "proceed()");
	web->is_parked = false;
}
