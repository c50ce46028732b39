/* Names the experiments, which take some of a program's work away. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum experiment_kind {
	EXPERIMENT_NONE,
	EXPERIMENT_NO_FRAGMENTS,
	EXPERIMENT_ONE_TRIANGLE,
	EXPERIMENT_NO_DRAWS,
	EXPERIMENT_DROP_REDUNDANT,
	EXPERIMENT_NO_VSYNC,
	EXPERIMENT_SKIP_PASS,
	EXPERIMENT_SKIP_SHADER,
	EXPERIMENT_COUNT
};

#define SKIPPING_EXPERIMENTS (1U << EXPERIMENT_SKIP_PASS | 1U << EXPERIMENT_SKIP_SHADER)

/* Zeroed storage has none. At most one of them skips. */
#define SKIPPED_NAME_BYTES 124

struct experiments {
	unsigned kinds; /* a bit for each but EXPERIMENT_NONE */
	char skipped[SKIPPED_NAME_BYTES];
};

/* Those that skip end with =. */
extern const char *const experiment_names[EXPERIMENT_COUNT];

static inline bool experiments_have(const struct experiments *experiments, enum experiment_kind kind)
{
	return experiments->kinds & 1U << kind;
}

/* Adds one, as the user writes it. */
bool experiments_add(struct experiments *experiments, const char *word, struct error *error);
/* Where both skip something, the first one's skip stands. */
struct experiments experiments_join(const struct experiments *first, const struct experiments *second);
/* Appends each as the user writes it. */
void experiments_list(const struct experiments *experiments, struct strings *words);
/* The same, with commas between. */
char *experiments_describe(const struct experiments *experiments);
