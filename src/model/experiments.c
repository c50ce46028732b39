#include "model/experiments.h"

#include <string.h>

#include "base/memory.h"

const char *const experiment_names[EXPERIMENT_COUNT] = {"none",       "no-fragments",   "one-triangle",
                                                        "no-draws",   "drop-redundant", "no-vsync",
                                                        "skip-pass=", "skip-shader="};

static bool add_skip(struct experiments *experiments, enum experiment_kind kind, const char *name,
                     struct error *error)
{
	if (!*name) {
		error_set(error, ERROR_INPUT, "%s needs a name", experiment_names[kind]);
		return error_hint(error, "`framelab record --with passes` lists the passes and the shaders");
	}
	if (strlen(name) >= sizeof(experiments->skipped))
		return error_set(error, ERROR_INPUT, "the name \"%s\" is longer than any that framelab gives",
		                 name);
	bool is_repeated = experiments_have(experiments, kind) && string_equal(experiments->skipped, name);
	if (experiments->kinds & SKIPPING_EXPERIMENTS && !is_repeated) {
		error_set(error, ERROR_INPUT, "a run can skip only one pass or shader");
		return error_hint(error, "give each its own arm, or name a debug group that holds both");
	}
	experiments->kinds |= 1U << kind;
	memcpy(experiments->skipped, name, strlen(name) + 1);
	return true;
}

bool experiments_add(struct experiments *experiments, const char *word, struct error *error)
{
	AUTO_FREE char *with_sign = string_format("%s=", word);
	for (enum experiment_kind kind = 0; kind < EXPERIMENT_COUNT; kind++) {
		const char *name = experiment_names[kind];
		if (SKIPPING_EXPERIMENTS & 1U << kind && string_starts_with(with_sign, name))
			return add_skip(experiments, kind, word + strnlen(word, strlen(name)), error);
		if (!string_equal(word, name))
			continue;
		if (kind != EXPERIMENT_NONE)
			experiments->kinds |= 1U << kind;
		return true;
	}
	AUTO_FREE char *known = choices_join(~SKIPPING_EXPERIMENTS, experiment_names, EXPERIMENT_COUNT);
	AUTO_FREE char *spaced = string_substitute(known, ",", ", ");
	return error_set(error, ERROR_INPUT, "\"%s\" is not one of %s, skip-pass=NAME, skip-shader=NAME",
	                 word, spaced);
}

struct experiments experiments_join(const struct experiments *first, const struct experiments *second)
{
	struct experiments joined = first->kinds & SKIPPING_EXPERIMENTS ? *first : *second;
	joined.kinds |= (first->kinds | second->kinds) & ~SKIPPING_EXPERIMENTS;
	return joined;
}

void experiments_list(const struct experiments *experiments, struct strings *words)
{
	for (enum experiment_kind kind = 0; kind < EXPERIMENT_COUNT; kind++) {
		const char *name = SKIPPING_EXPERIMENTS & 1U << kind ? experiments->skipped : "";
		if (experiments_have(experiments, kind))
			strings_add_owned(words, string_format("%s%s", experiment_names[kind], name));
	}
}

char *experiments_describe(const struct experiments *experiments)
{
	struct strings words = {0};
	experiments_list(experiments, &words);
	char *text = strings_join(&words, ",");
	strings_finish(&words);
	return text;
}
