#include "base/invocation.h"

#include "base/redact.h"
#include "base/words.h"

static char *line;

void invocation_set(char *const *words)
{
	struct strings all = {0};
	struct strings redacted = {0};
	strings_add(&all, "framelab");
	/* An arm is a line of its own. */
	for (; *words; words++)
		strings_add_owned(&all, redact_text(*words, NULL));
	redact_words(&all, &redacted, NULL);
	line = words_join(&redacted);
	strings_finish(&all);
	strings_finish(&redacted);
}

const char *invocation_line(void)
{
	return line;
}
