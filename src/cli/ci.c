/* ci init and ci admit. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "commit.h"
#include "formats/io/replacing.h"
#include "formats/json/json.h"
#include "process/job.h"
#include "suite/ci.h"
#include "suite/manifest.h"
#include "suite/workspace.h"

struct init_settings {
	struct output_settings output;
	struct workflow workflow;
	const char *path;
	bool forces;
};

/* The remote's default branch, or else the current one. */
static char *guess_branch(void)
{
	static const char *const ask_remote[] = {"git", "symbolic-ref", "--short", "refs/remotes/origin/HEAD",
	                                         NULL};
	static const char *const ask_current[] = {"git", "symbolic-ref", "--short", "HEAD", NULL};
	struct error ignored;
	AUTO_FREE char *remote = job_capture(&(struct job){.words = ask_remote}, &ignored);
	if (remote && strchr(remote, '/'))
		return string_copy(strchr(remote, '/') + 1);
	char *branch = job_capture(&(struct job){.words = ask_current}, &ignored);
	return branch ? branch : string_copy("main");
}

static bool holds(const char *path, const char *text)
{
	AUTO_FREE char *start = memory_zeroed(strlen(text) + 2, 1);
	if (!file_read_start(path, start, strlen(text) + 2))
		return false;
	return strlen(start) + 1 == strlen(text) && string_starts_with(text, start);
}

static bool write_workflow(const struct init_settings *settings, const char *path, const char *text,
                           struct error *error)
{
	AUTO_FREE char *folder = path_parent(path);
	/* A workflow is there to be edited, so only the very same one is known to be framelab's. */
	if (!replacing_check(path, NULL, settings->forces || holds(path, text), error))
		return false;
	if (!folder_make_with_parents(folder, error))
		return false;
	return file_replace(path, text, strlen(text), error);
}

static int tell(const struct init_settings *settings, const char *path)
{
	struct printer printer = output_printer();
	if (settings->output.json) {
		json_t *document = json_result("workflow");
		json_put(document, "provider", json_string(provider_names[settings->workflow.provider]));
		json_put(document, "path", json_text(path));
		return output_print_json(document, EXIT_DONE);
	}
	printer_line(&printer, TONE_STRONG, "Wrote %s", path);
	if (settings->workflow.provider == PROVIDER_GITLAB && !string_equal(path, ".gitlab-ci.yml"))
		printer_line(&printer, TONE_PLAIN, "Include it in .gitlab-ci.yml: include: {local: %s}",
		             path);
	printer_line(&printer, TONE_PLAIN,
	             "Its first lines say what to set. Device lanes run only on the branch %s.",
	             settings->workflow.branch);
	if (!*settings->workflow.commit)
		printer_line(&printer, TONE_PLAIN,
		             "This framelab was built outside its git repository: set FRAMELAB_COMMIT in the "
		             "file.");
	return output_print(&printer, EXIT_DONE);
}

static int make_workflow(struct init_settings *settings)
{
	struct workflow *workflow = &settings->workflow;
	struct error error;
	AUTO_FREE char *branch = workflow->branch ? NULL : guess_branch();
	workflow->branch = branch ? branch : workflow->branch;
	AUTO_FREE char *text = workflow_text(workflow, &error);
	if (!text)
		return output_error(&error);
	bool is_github = workflow->provider == PROVIDER_GITHUB;
	const char *path = ".gitlab/framelab.yml";
	if (settings->path)
		path = settings->path;
	else if (is_github)
		path = ".github/workflows/framelab.yml";
	else if (!file_exists(".gitlab-ci.yml") || holds(".gitlab-ci.yml", text))
		path = ".gitlab-ci.yml";
	if (!write_workflow(settings, path, text, &error))
		return output_error(&error);
	return tell(settings, path);
}

static const struct option init_options[] = {
	{"provider", "NAME", option_choice, offsetof(struct init_settings, workflow.provider),
         "github, the default, or gitlab.", OPTION_CHOICES(provider_names)},
	{"manifest", "FILE", option_text, offsetof(struct init_settings, workflow.manifest),
         "As seen from the repository's root; by default " MANIFEST_NAME "."},
	{"branch", "NAME", option_text, offsetof(struct init_settings, workflow.branch),
         "The branch that gives baselines and may use device lanes; by default the repository's default "
         "one."},
	{"cron", "PATTERN", option_text, offsetof(struct init_settings, workflow.cron),
         "When the nightly run starts; by default '17 3 * * *'."},
	{"preset", "NAME", option_text, offsetof(struct init_settings, workflow.preset),
         "CMake's preset, for the lanes that name none."},
	{"build", "COMMAND", option_text, offsetof(struct init_settings, workflow.build),
         "Passed on to `suite run`."},
	{"setup", "COMMAND", option_text, offsetof(struct init_settings, workflow.setup),
         "What the hosted lane runs first, such as installing the project's packages."},
	{"capability", "NAME,...", option_text, offsetof(struct init_settings, workflow.capability),
         "What the hosted lane declares."},
	{"commit", "ID", option_text, offsetof(struct init_settings, workflow.commit),
         "The commit of framelab that the hosted lane builds; by default this one's."},
	{"output", "FILE", option_text, offsetof(struct init_settings, path), "Where the workflow goes.",
         'o'},
	FORCE_OPTION(offsetof(struct init_settings, forces)),
	{0},
};

static bool parse_init(char **arguments, struct init_settings *settings, struct strings *operands,
                       struct error *error)
{
	if (!options_parse(&ci_init_command, arguments, settings, operands, error))
		return false;
	struct build_request build = {.preset = settings->workflow.preset,
	                              .command = settings->workflow.build};
	if (!build_request_check(&build, error))
		return false;
	if (operands->count > 1)
		return error_set(error, ERROR_INPUT, "ci init takes one provider");
	if (operands->count == 0)
		return true;
	return option_choice(init_options, operands->items[0], &settings->workflow.provider, error);
}

static int init(char **arguments)
{
	struct init_settings settings = {
		.workflow = {.manifest = MANIFEST_NAME, .cron = "17 3 * * *", .commit = FRAMELAB_COMMIT}};
	struct strings operands = {0};
	struct error error;
	bool is_ready = parse_init(arguments, &settings, &operands, &error);
	strings_finish(&operands);
	return is_ready ? make_workflow(&settings) : output_error(&error);
}

const struct command ci_init_command = {
	.name = "ci init",
	.summary = "Write a nightly workflow for GitHub Actions or GitLab CI",
	.operands = "[github|gitlab]",
	.description =
		"Run it in the repository's root. The workflow runs the suite every night and on request, on "
		"a hosted lane and on the device lanes that you opt in, against each lane's previous report.",
	.groups = (const struct option_group[]){{"Options", init_options, 0},
                                                {NULL, print_options, offsetof(struct init_settings, output)},
                                                {0}},
	.run = init,
};

static int admit(char **arguments)
{
	struct admission admission = {0};
	struct error error;
	bool is_admitted = options_parse_alone(&ci_admit_command, arguments, &admission, &error);
	if (is_admitted)
		is_admitted = admission_check(&admission, &error);
	/* Whatever goes wrong, the job is refused in the same way. */
	if (!is_admitted) {
		error_add_context(&error, "the job is refused");
		output_error(&error);
		if (!admission_end_worker(&error))
			output_error(&error);
		return EXIT_CHECK_FAILED;
	}
	struct printer printer = output_printer();
	printer_line(&printer, TONE_PLAIN, "The job is admitted.");
	return output_print(&printer, EXIT_DONE);
}

static const struct option admit_options[] = {
	{"config", "FILE", option_text, offsetof(struct admission, configuration),
         "An absolute path outside the checkout; without any option, " ADMIT_CONFIGURATION
         ". Its keys are repository, workflow_ref and branch."},
	{"repository", "OWNER/NAME", option_text, offsetof(struct admission, repository),
         "In place of the file's."},
	{"workflow-ref", "REF", option_text, offsetof(struct admission, workflow_ref),
         "Likewise, such as OWNER/NAME/.github/workflows/framelab.yml@refs/heads/main."},
	{"branch", "NAME", option_text, offsetof(struct admission, branch), "Likewise."},
	{0},
};

const struct command ci_admit_command = {
	.name = "ci admit",
	.summary = "Guard a self-hosted runner, as its job-started hook",
	.operands = "",
	.description =
		"Exits with 0 for a scheduled or manually started job of the configured repository, "
		"workflow and branch, and with 1 for anything else. A refusal also kills the job's worker.",
	.groups = (const struct option_group[]){{"Options", admit_options, 0}, {0}},
	.run = admit,
};
