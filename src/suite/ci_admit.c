/*
 * The job-started hook of a GitHub runner. All that a job can write is distrusted: its checkout, and any
 * variable but GitHub's own.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/json/json_document.h"
#include "suite/ci.h"

#define WORKER_NAME "Runner.Worker"

enum {
	STATUS_BYTES = 1024
};
enum {
	REPOSITORY,
	WORKFLOW_REF,
	BRANCH,
	SETTING_COUNT
};

static const char *const setting_keys[SETTING_COUNT] = {"repository", "workflow_ref", "branch"};

static bool lies_in(const char *variable, const char *path)
{
	const char *folder = getenv(variable);
	AUTO_FREE char *real = folder && *folder ? path_absolute(folder) : NULL;
	return real && (path_within(real, path) || path_within(folder, path));
}

/* Neither the file nor any folder or link on the way to it may be the job's. */
static bool check_place(const char *path, struct error *error)
{
	static const char *const variables[] = {"GITHUB_WORKSPACE", "RUNNER_WORKSPACE", "RUNNER_TEMP"};
	struct stat status;
	if (*path != '/')
		return error_set(
			error, ERROR_INPUT,
			"the configuration %s must have an absolute path, as a job runs in its checkout",
			path);
	if (stat(path, &status) != 0)
		return error_set(error, ERROR_INPUT, "cannot read the configuration %s: %s", path,
		                 strerror(errno));
	if (status.st_mode & S_IWOTH)
		return error_set(error, ERROR_INPUT, "anyone may write to the configuration %s", path);
	AUTO_FREE char *part = string_copy(path);
	for (char *end = part + strlen(part); end > part; end = strrchr(part, '/')) {
		*end = '\0';
		AUTO_FREE char *real = path_absolute(part);
		for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
			if (lies_in(variables[i], real) || lies_in(variables[i], part))
				return error_set(
					error, ERROR_INPUT,
					"the configuration %s lies in the job's checkout or its folders (%s)",
					path, variables[i]);
		}
	}
	return true;
}

static bool load(const char *path, struct json_document *document, struct error *error)
{
	const char *key = NULL;
	json_t *value = NULL;
	if (!check_place(path, error))
		return false;
	if (!json_document_load(document, path, 1, error))
		return false;
	if (document->duplicate_count > 0)
		return error_set(error, ERROR_INPUT, "%s: line %u: duplicate key \"%s\"", path,
		                 document->duplicates[0].line, document->duplicates[0].key);
	json_object_foreach (document->root, key, value) {
		if (!strings_contain(
			    &(struct strings){.items = (char **)setting_keys, .count = SETTING_COUNT}, key) ||
		    !json_is_string(value))
			return error_set(error, ERROR_INPUT,
			                 "%s: line %u: \"%s\" is not one of the strings repository, "
			                 "workflow_ref and branch",
			                 path, json_document_line(document, document->root, key), key);
	}
	return true;
}

static bool expect(const char *variable, const char *wanted, const char *alternative, struct error *error)
{
	const char *value = getenv(variable);
	if (!value || !*value)
		return error_set(error, ERROR_INPUT, "%s is not set", variable);
	if (string_equal(value, wanted) || string_equal(value, alternative))
		return true;
	return error_set(error, ERROR_INPUT, "%s is \"%.300s\", and not %s%s%s", variable, value, wanted,
	                 alternative ? " or " : "", alternative ? alternative : "");
}

static bool check_job(const char *const settings[SETTING_COUNT], struct error *error)
{
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		if (!settings[i] || !*settings[i])
			return error_set(error, ERROR_INPUT, "no %s is configured", setting_keys[i]);
	}
	AUTO_FREE char *ref = string_format(
		"%s%s", string_starts_with(settings[BRANCH], "refs/heads/") ? "" : "refs/heads/",
		settings[BRANCH]);
	if (!expect("GITHUB_EVENT_NAME", "schedule", "workflow_dispatch", error))
		return false;
	if (!expect("GITHUB_REPOSITORY", settings[REPOSITORY], NULL, error))
		return false;
	if (!expect("GITHUB_WORKFLOW_REF", settings[WORKFLOW_REF], NULL, error))
		return false;
	return expect("GITHUB_REF", ref, NULL, error);
}

bool admission_check(const struct admission *admission, struct error *error)
{
	struct json_document document = {0};
	const char *settings[SETTING_COUNT] = {admission->repository, admission->workflow_ref,
	                                       admission->branch};
	bool has_settings = admission->repository || admission->workflow_ref || admission->branch;
	bool is_loaded = true;
	if (admission->configuration)
		is_loaded = load(admission->configuration, &document, error);
	else if (!has_settings)
		is_loaded = load(ADMIT_CONFIGURATION, &document, error);
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		if (!settings[i])
			settings[i] = json_string_value(json_object_get(document.root, setting_keys[i]));
	}
	bool is_admitted = false;
	if (is_loaded)
		is_admitted = check_job(settings, error);
	json_document_finish(&document);
	return is_admitted;
}

bool admission_end_worker(struct error *error)
{
	char status[STATUS_BYTES];
	for (int64_t pid = getppid(); pid > 1;) {
		AUTO_FREE char *path = string_format("/proc/%d/status", (int)pid);
		if (!file_read_start(path, status, sizeof(status)))
			break;
		/*
		 * On SIGINT and SIGTERM it cancels the job, and `if: always()` holds in a cancelled one too.
		 */
		if (string_starts_with(status, "Name:\t" WORKER_NAME "\n")) {
			if (kill((pid_t)pid, SIGKILL) != 0)
				return error_set(error, ERROR_SYSTEM, "cannot end the job's worker: %s",
				                 strerror(errno));
			return true;
		}
		if (!lines_find_number(status, "PPid:", &pid))
			break;
	}
	return true;
}
