#include "base/invocation.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/redact.h"
#include "base/words.h"

static char *line;

void invocation_set(char *const *words)
{
	struct strings all = {0};
	struct strings redacted = {0};
	struct strings environment = {0};
	strings_add(&all, "framelab");
	for (; *words; words++)
		strings_add(&all, *words);
	environment_inherit(&environment);
	redact_learn_words(&environment);
	strings_finish(&environment);
	redact_learn_lines(&all);
	/* An arm is a line of its own. */
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *word = redact_text(all.items[i]);
		string_replace(&all.items[i], word);
	}
	redact_words(&all, &redacted);
	free(line);
	line = words_join(&redacted);
	strings_finish(&all);
	strings_finish(&redacted);
}

const char *invocation_line(void)
{
	return line;
}
