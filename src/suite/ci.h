/* Writes CI workflows, and guards a self-hosted runner. */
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
	const char *commit;             /* of framelab; empty where it is not known */
	const char *preset, *build;     /* these and the next may be NULL */
	const char *setup, *capability; /* of the hosted lane */
};

/* Returns NULL where a value cannot stand in a workflow. */
char *workflow_text(const struct workflow *workflow, struct error *error);

/* What a job must be. Each may be NULL, and is then taken from the file. */
struct admission {
	const char *configuration;
	const char *repository, *workflow_ref, *branch;
};

/* Whether the job that the environment describes may run. */
bool admission_check(const struct admission *admission, struct error *error);

/*
 * The runner takes its hook for a step like any other, and after a failed one still runs the steps with
 * `if: always()` and the actions' `pre:` steps. This kills the worker, if one is among framelab's ancestors.
 */
bool admission_end_worker(struct error *error);

extern const char *const provider_names[PROVIDER_COUNT];
