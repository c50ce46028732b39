/* Identifies the commit, the machine and the CI job of a suite run. */
#include <stdlib.h>

#include "backend/identify.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/redact.h"
#include "host/machine.h"
#include "process/job.h"
#include "suite/suite_run.h"

/* A job's environment is full of secrets, so nothing else of it is kept. */
static const char *const ci_variables[] = {
	"GITHUB_SERVER_URL",
	"GITHUB_REPOSITORY",
	"GITHUB_WORKFLOW",
	"GITHUB_JOB",
	"GITHUB_RUN_ID",
	"GITHUB_RUN_ATTEMPT",
	"GITHUB_EVENT_NAME",
	"GITHUB_REF",
	"GITHUB_SHA",
	"RUNNER_NAME",
	"RUNNER_ENVIRONMENT",
	"ImageOS",
	"ImageVersion",
	"CI_PROJECT_PATH",
	"CI_PIPELINE_ID",
	"CI_PIPELINE_SOURCE",
	"CI_JOB_ID",
	"CI_JOB_NAME",
	"CI_JOB_URL",
	"CI_COMMIT_REF_NAME",
	"CI_COMMIT_SHA",
	"CI_RUNNER_ID",
	"CI_RUNNER_DESCRIPTION",
	"BUILDKITE_BUILD_URL",
	"BUILD_URL",
	"NODE_NAME",
};

static void identify_revision(struct tree_identity *source, const char *folder, const char *unseen_file)
{
	struct error ignored;
	AUTO_FREE char *root = job_capture(
		&(struct job){.words = (const char *const[]){"git", "rev-parse", "--show-toplevel", NULL},
	                      .directory = folder},
		&ignored);
	if (!root)
		return;
	AUTO_FREE char *unseen = unseen_file ? path_absolute(unseen_file) : NULL;
	AUTO_FREE char *exclusion = unseen && path_within(root, unseen)
	                                    ? string_format(":(exclude,literal)%s", path_within(root, unseen))
	                                    : NULL;
	const char *const status[] = {
		"git", "--no-optional-locks", "status", "--porcelain", "-uno", "--", ".", exclusion, NULL};
	AUTO_FREE char *changes = job_capture(&(struct job){.words = status, .directory = root}, &ignored);
	source->commit = job_capture(
		&(struct job){.words = (const char *const[]){"git", "rev-parse", "--verify", "HEAD", NULL},
	                      .directory = root},
		&ignored);
	source->dirty = source->commit && (!changes || *changes);
}

void suite_run_identify(struct suite_report *report, const char *folder, const char *device,
                        const char *unseen_file)
{
	*report = (struct suite_report){.started = identify_now(),
	                                .percentile_method = string_copy(PERCENTILE_METHOD)};
	machine_identify(&report->host);
	report->device = (struct device_identity){.declared = device ? redact_text(device) : NULL,
	                                          .system = machine_list_gpus()};
	identify_revision(&report->source, folder, unseen_file);
	for (size_t i = 0; i < ARRAY_LENGTH(ci_variables); i++) {
		const char *value = getenv(ci_variables[i]);
		AUTO_FREE char *redacted = value && *value ? redact_text(value) : NULL;
		if (redacted)
			strings_add_owned(&report->ci, string_format("%s=%s", ci_variables[i], redacted));
	}
}
