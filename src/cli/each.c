#include "cli/each.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/journal.h"
#include "base/memory.h"
#include "base/writing.h"
#include "cli/each_result.h"
#include "cli/each_setup.h"
#include "cli/html_output.h"
#include "cli/suites.h"
#include "experiment/live.h"
#include "formats/json/workloads_json.h"
#include "report/progress.h"
#include "report/workloads_report.h"

const struct option each_options[] = {
	{"each", "GLOB", option_list, offsetof(struct each_settings, globs),
         "Compare the arms on each file that matches, with its name in place of {}. May be repeated. "
         "--budget "
         "is then for all of them together."},
	{"shard", "I/N", option_shard, offsetof(struct each_settings, selection),
         "Only every Nth of those files, from the Ith on."},
	{"no-screenshots", NULL, option_flag, offsetof(struct each_settings, skips_screenshots),
         "Do not compare a screenshot of each workload."},
	{0},
};

struct session {
	struct each *each;
	struct progress progress;
	struct executor *executors; /* by workload; zeroed unless it is open */
	struct executor idle;       /* holds the displays between the workloads' turns */
	size_t current;
};

bool each_check_unused(const struct each_settings *settings, struct error *error)
{
	if (settings->selection.shard_count)
		return error_set(error, ERROR_INPUT, "--shard needs --each");
	if (settings->skips_screenshots)
		return error_set(error, ERROR_INPUT, "--no-screenshots needs --each");
	return true;
}

static int64_t now_ns(void *self)
{
	return monotonic_ns();
}

static bool interrupted(void *self)
{
	return interrupt_count() > 0;
}

static void show_progress(void *self, const struct launch *launch, const struct stream *stream)
{
	struct session *session = self;
	const struct workloads *result = &session->each->result;
	if (!progress_is_due(&session->progress))
		return;
	AUTO_FREE char *stage =
		launch->pair ? string_format("pair %zu", launch->pair) : string_copy("warm-up");
	AUTO_FREE char *frames = progress_of_stream(stream);
	AUTO_FREE char *status = string_format("%zu/%zu %s, %s, %s: %s", session->current + 1, result->count,
	                                       result->items[session->current].name, stage,
	                                       result->outline.arms[launch->arm].name, frames);
	progress_status(&session->progress, status);
}

static void show_milestone(struct session *session, size_t index)
{
	const struct workloads *result = &session->each->result;
	const struct workload *row = &result->items[index];
	const struct comparison *comparison = &session->each->items[index].comparison;
	AUTO_FREE char *changes = progress_of_comparison(comparison);
	AUTO_FREE char *state = NULL;
	if (row->status == WORKLOAD_FAILED)
		state = string_copy("failed");
	else if (row->status == WORKLOAD_MEASURED)
		state = string_format("pair %zu: %s", comparison->last_pair, changes);
	else
		return;
	AUTO_FREE char *milestone =
		string_format("%zu/%zu %s, %s", index + 1, result->count, row->name, state);
	progress_milestone(&session->progress, milestone);
}

static bool open_workload(struct session *session, size_t index, struct error *error)
{
	struct each *each = session->each;
	struct batch_item *item = &each->items[index];
	struct live_observer observer = {.on_progress = show_progress, .self = session};
	if (item->comparison.design.stage_count == 0)
		journal_remove_below(each->folders.items[index]);
	if (!folder_make_with_parents(each->folders.items[index], error))
		return false;
	session->executors[index] = live_create(&item->plan, each->folders.items[index], observer);
	return true;
}

static bool acquire(void *self, size_t index, struct executor *executor, struct error *error)
{
	struct session *session = self;
	if (!session->executors[index].ops && !open_workload(session, index, error))
		return false;
	*executor = session->executors[index];
	session->current = index;
	live_hand_over(session->idle, *executor);
	return true;
}

static bool release(void *self, size_t index, bool has_changed, struct error *error)
{
	struct session *session = self;
	const struct batch_item *item = &session->each->items[index];
	size_t known_pairs = 0;
	if (session->each->result.items[index].effect_count > 0)
		known_pairs = session->each->result.items[index].effects[0].pairs;
	live_hand_over(session->executors[index], session->idle);
	if (item->is_closed) {
		live_destroy(session->executors[index]);
		session->executors[index] = (struct executor){0};
	}
	if (has_changed && !each_save_workload(session->each, index, error))
		return false;
	if (!has_changed)
		each_restore_workload(session->each, index);
	if (comparison_fewest_pairs(&item->comparison) != known_pairs || item->comparison.stop == STOP_FAILED)
		show_milestone(session, index);
	return each_save(session->each, STOP_UNFINISHED, error);
}

static bool measure(struct each *each, struct error *error)
{
	static const struct batch_ops ops = {
		.now_ns = now_ns, .interrupted = interrupted, .acquire = acquire, .release = release};
	struct session session = {
		.each = each,
		.executors = memory_zeroed(each->result.count, sizeof(*session.executors)),
		.idle = live_create(&each->comparing->plan, each->folder.path, (struct live_observer){0}),
	};
	struct batch batch = {.items = each->items,
	                      .count = each->result.count,
	                      .budget_ns = each->budget_ns,
	                      .ops = &ops,
	                      .self = &session};
	progress_init(&session.progress, each->comparing->output.quiet);
	bool ok = batch_run(&batch, error);
	progress_clear(&session.progress);
	live_destroy(session.idle);
	free(session.executors);
	return ok;
}

static enum stop stop_of(const struct each *each)
{
	if (interrupt_count() > 0)
		return STOP_INTERRUPTED;
	for (size_t i = 0; i < each->result.count; i++) {
		enum stop stop = each->items[i].comparison.stop;
		if (stop != STOP_CLEAR && stop != STOP_PAIRS && stop != STOP_FAILED)
			return STOP_BUDGET;
	}
	return each->comparing->plan.pairs ? STOP_PAIRS : STOP_CLEAR;
}

static int exit_code_of(const struct workloads *result)
{
	if (result->outline.stop == STOP_INTERRUPTED)
		return EXIT_INTERRUPTED;
	if (result->failed_check)
		return EXIT_CHECK_FAILED;
	for (size_t i = 0; i < result->count; i++) {
		if (result->items[i].failed_check)
			return EXIT_CHECK_FAILED;
	}
	return findings_status(&result->outline.findings) == SEVERITY_INVALID ? EXIT_INVALID : EXIT_DONE;
}

static int print(const struct each *each, const char *folder)
{
	const struct output_settings *output = &each->comparing->output;
	int exit_code = exit_code_of(&each->result);
	if (output->json)
		return output_print_json(workloads_to_json(&each->result), exit_code);
	struct printer printer = output_printer();
	printer.is_verbose = output->verbose;
	workloads_report(&printer, &each->result, folder);
	return output_print(&printer, exit_code);
}

static int measure_and_print(struct each *each)
{
	struct error error;
	if (!each_save(each, STOP_UNFINISHED, &error))
		return output_error(&error);
	if (!measure(each, &error))
		return output_error(&error);
	if (!each_save(each, stop_of(each), &error)) {
		/* A result that cannot be saved is still shown. */
		print(each, NULL);
		return output_error(&error);
	}
	int exit_code = print(each, each->folder.path);
	return html_output_afterwards(&each->comparing->output, each->folder.path, exit_code);
}

int each_run(struct comparing *comparing, const struct each_settings *settings)
{
	struct each each = {.comparing = comparing, .settings = settings};
	struct error error;
	int exit_code = each_set_up(&each, &error) ? measure_and_print(&each) : output_error(&error);
	each_finish(&each);
	return exit_code;
}
