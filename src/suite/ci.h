/* CI workflows, and the guard of a self-hosted runner. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define ADMIT_CONFIGURATION "/etc/framelab/admit.json"

enum provider {
	PROVIDER_GITHUB,
	PROVIDER_GITLAB,
	PROVIDER_COUNT
};

struct workflow {
	enum provider provider;
	const char *manifest, *branch, *cron;
	struct strings options; /* more words for `suite run` */
};

/* NULL where a value cannot stand in a workflow. */
char *workflow_text(const struct workflow *workflow, struct error *error);

/* What a job must be. Each may be NULL, and is then taken from the file. */
struct admission {
	const char *configuration;
	const char *repository, *workflow_ref, *branch;
};

/* Whether the job that the environment describes may run. */
bool admission_check(const struct admission *admission, struct error *error);

extern const char *const provider_names[PROVIDER_COUNT];
