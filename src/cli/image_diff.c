#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/inputs.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "experiment/image_files.h"
#include "formats/io/replacing.h"
#include "formats/io/result_folder.h"
#include "formats/json/image_json.h"
#include "formats/png.h"
#include "options/image_options.h"
#include "report/image_report.h"

struct settings {
	struct image_rules rules;
	struct output_settings output;
	bool skips_picture;
};

struct job {
	const struct settings *settings;
	char *const *sides;
	bool of_folders;
	const char *picture_path; /* where -o names a PNG */
	struct result_folder folder;
	struct image_diff *diffs;
	size_t count;
};

static bool is_png_name(const char *name)
{
	size_t length = strlen(name);
	return length >= 4 && strcasecmp(name + length - 4, ".png") == 0;
}

static bool is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool holds_diffs(const char *folder)
{
	AUTO_FREE char *path = path_join(folder, IMAGE_DIFF_JSON);
	return file_exists(path);
}

/* A run's thumbnails are of no fixed frame, so they differ between runs. */
static bool is_passed_over(const FTSENT *entry)
{
	return entry->fts_name[0] == '.' || string_equal(entry->fts_name, THUMBNAIL_FOLDER) ||
	       holds_diffs(entry->fts_path);
}

/* Appends the names of the PNG files below the folder, relative to it. */
static bool list_images(char *folder, struct strings *names, struct error *error)
{
	FTS *walk = fts_open((char *const[]){folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
	if (!walk)
		return error_set(error, ERROR_INPUT, "%s: %s", folder, strerror(errno));
	bool is_whole = true;
	for (FTSENT *entry; is_whole && (entry = fts_read(walk));) {
		const char *below = entry->fts_path + MIN(strlen(folder), entry->fts_pathlen);
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			is_whole = error_set(error, ERROR_INPUT, "%s: %s", entry->fts_path,
			                     strerror(entry->fts_errno));
		else if (entry->fts_level > 0 && is_passed_over(entry))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
		         is_png_name(entry->fts_name))
			strings_add(names, below + strspn(below, "/"));
	}
	fts_close(walk);
	return is_whole;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static char *path_if_there(const char *folder, const char *name)
{
	struct stat status;
	AUTO_FREE char *path = path_join(folder, name);
	return lstat(path, &status) == 0 ? string_copy(path) : NULL;
}

static bool pair_folders(struct job *job, struct error *error)
{
	struct strings names = {0};
	bool is_listed = list_images(job->sides[0], &names, error);
	if (is_listed)
		is_listed = list_images(job->sides[1], &names, error);
	if (names.count > 0)
		qsort(names.items, names.count, sizeof(*names.items), compare_names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		if (i == 0 || strcmp(name, names.items[i - 1]) != 0)
			*ARRAY_APPEND(job->diffs, job->count) =
				(struct image_diff){.name = string_copy(name),
			                            .reference = path_if_there(job->sides[0], name),
			                            .candidate = path_if_there(job->sides[1], name)};
	}
	strings_finish(&names);
	if (is_listed && job->count == 0)
		return error_set(error, ERROR_INPUT, "there is no PNG file in %s or in %s", job->sides[0],
		                 job->sides[1]);
	return is_listed;
}

static bool pair_up(struct job *job, struct error *error)
{
	job->of_folders = is_folder(job->sides[0]);
	for (size_t i = 0; i < 2; i++) {
		if (!file_exists(job->sides[i]))
			return error_set(error, ERROR_INPUT, "%s: %s", job->sides[i], strerror(errno));
	}
	if (job->of_folders != is_folder(job->sides[1]))
		return error_set(error, ERROR_INPUT,
		                 "%s is a folder, and %s is not: give two files or two folders",
		                 job->sides[!job->of_folders], job->sides[job->of_folders]);
	if (job->of_folders)
		return pair_folders(job, error);
	*ARRAY_APPEND(job->diffs, job->count) = (struct image_diff){.reference = string_copy(job->sides[0]),
	                                                            .candidate = string_copy(job->sides[1])};
	return true;
}

/* Whether the path is the other one, or lies below it. Both must exist. */
static bool lies_in(const char *path, const char *other)
{
	AUTO_FREE char *inner = path ? realpath(path, NULL) : NULL;
	AUTO_FREE char *outer = realpath(other, NULL);
	if (!inner || !outer || !string_starts_with(inner, outer))
		return false;
	return !inner[strlen(outer)] || inner[strlen(outer)] == '/';
}

static bool check_destination(struct job *job, struct error *error)
{
	const struct settings *settings = job->settings;
	const char *asked = settings->output.folder;
	const char *inputs[] = {job->sides[0], job->sides[1], settings->rules.mask_path};
	if (!asked)
		return true;
	for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++) {
		if (lies_in(inputs[i], asked))
			return error_set(error, ERROR_INPUT, "-o %s would replace %s", asked, inputs[i]);
	}
	job->picture_path = is_png_name(asked) && !is_folder(asked) ? asked : NULL;
	if (job->picture_path && (job->of_folders || settings->skips_picture))
		return error_set(error, ERROR_INPUT, "-o %s names one picture, but %s", asked,
		                 job->of_folders ? "two folders give several" : "--no-picture asks for none");
	for (size_t i = 0; i < job->count; i++) {
		inputs_note(job->diffs[i].reference ? job->diffs[i].reference : "");
		inputs_note(job->diffs[i].candidate ? job->diffs[i].candidate : "");
	}
	if (!job->picture_path)
		return true;
	return replacing_check(asked, PNG_DIFF_MARK, settings->output.forces, error);
}

/* The folder is claimed only once there is something to put in it, so that bad input costs no earlier result.
 */
static bool provide_folder(struct job *job, struct error *error)
{
	if (job->folder.path)
		return true;
	return output_claim(&job->settings->output, RESULT_IMAGE_DIFF, "image-diff", &job->folder, error);
}

static bool save_picture(struct job *job, struct image_diff *diff, const struct image *picture,
                         struct error *error)
{
	if (!job->picture_path && !provide_folder(job, error))
		return false;
	AUTO_FREE char *name = diff->name ? path_join("diffs", diff->name) : string_copy("diff.png");
	diff->picture =
		job->picture_path ? string_copy(job->picture_path) : path_join(job->folder.path, name);
	return image_files_save(diff->picture, picture, error);
}

static bool compare(struct job *job, struct image_diff *diff, struct error *error)
{
	const struct settings *settings = job->settings;
	struct image picture = {0};
	if (!diff->reference || !diff->candidate) {
		diff->outcome = diff->reference ? IMAGE_NO_CANDIDATE : IMAGE_NO_REFERENCE;
		return true;
	}
	bool is_done = image_files_compare(diff->reference, diff->candidate, &settings->rules, diff,
	                                   settings->skips_picture ? NULL : &picture,
	                                   job->of_folders || !settings->output.folder, error);
	if (is_done && picture.bytes)
		is_done = save_picture(job, diff, &picture, error);
	/* An older picture would pass for this pair's. */
	if (is_done && !picture.bytes && job->picture_path)
		unlink(job->picture_path);
	image_finish(&picture);
	return is_done;
}

static int finish(struct job *job)
{
	const struct settings *settings = job->settings;
	struct error error;
	int exit_code = EXIT_DONE;
	for (size_t i = 0; i < job->count; i++)
		exit_code = job->diffs[i].outcome == IMAGE_MATCH ? exit_code : EXIT_CHECK_FAILED;
	if (settings->output.folder && !job->picture_path && !provide_folder(job, &error))
		return output_error(&error);
	json_t *document = image_diffs_to_json(job->diffs, job->count, job->of_folders, &settings->rules);
	AUTO_FREE char *path = job->folder.path ? path_join(job->folder.path, IMAGE_DIFF_JSON) : NULL;
	if (path && !json_save(document, path, &error))
		exit_code = output_error(&error);
	if (settings->output.json)
		return output_print_json(document, exit_code);
	json_decref(document);
	struct printer printer = output_printer();
	if (job->of_folders)
		image_report_folders(&printer, job->diffs, job->count, job->folder.path);
	else
		image_report_pair(&printer, job->diffs, &settings->rules);
	return output_print(&printer, exit_code);
}

static int image_diff(char **arguments)
{
	struct settings settings = {.rules = image_rules_default()};
	struct strings operands = {0};
	struct error error;
	bool ok = options_parse(&image_diff_command, arguments, &settings, &operands, &error);
	if (ok && operands.count != 2)
		ok = error_set(&error, ERROR_INPUT, "image diff needs two PNG files, or two folders");
	struct job job = {.settings = &settings, .sides = operands.items};
	if (ok)
		ok = pair_up(&job, &error);
	if (ok)
		ok = check_destination(&job, &error);
	for (size_t i = 0; ok && i < job.count; i++)
		ok = compare(&job, &job.diffs[i], &error);
	int exit_code = ok ? finish(&job) : output_error(&error);
	for (size_t i = 0; i < job.count; i++)
		image_diff_finish(&job.diffs[i]);
	free(job.diffs);
	result_folder_release(&job.folder);
	image_rules_finish(&settings.rules);
	strings_finish(&operands);
	return exit_code;
}

static const struct option picture_options[] = {
	{"output", "PATH", option_text, offsetof(struct settings, output.folder),
         "The diff picture, if PATH ends in .png; or else the result folder. By default one is made under "
         "framelab-out if a pixel differs.",
         .letter = 'o'},
	FORCE_OPTION(offsetof(struct settings, output.forces)),
	{"no-picture", NULL, option_flag, offsetof(struct settings, skips_picture), "Write no diff picture."},
	{0},
};

const struct command image_diff_command = {
	.name = "image diff",
	.summary = "Compare two screenshots, or two folders of them",
	.operands = "REFERENCE CANDIDATE",
	.description = "Compares two PNG files, or the files of one name in two folders. Exits with 1 on a "
		       "mismatch.",
	.groups =
		(const struct option_group[]){
			{"What counts as different", image_options, offsetof(struct settings, rules)},
			{"Output", picture_options, 0},
			{NULL, print_options, offsetof(struct settings, output)},
			{0},
		},
	.run = image_diff,
};
