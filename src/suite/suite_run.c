#include "suite/suite_run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "analyze/compare/baseline.h"
#include "analyze/frames/scene_start.h"
#include "analyze/frames/scenes.h"
#include "backend/identify.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/journal.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/redact.h"
#include "base/writing.h"
#include "formats/trace/files.h"
#include "model/result_kinds.h"
#include "run/program_results.h"
#include "run/run.h"

#define WALL_TIME METRIC_PROCESS_WALL_NS

/* One scenario's runs so far. */
struct round {
	const struct suite_run *suite_run;
	const struct scenario *scenario;
	const struct suite_report *report;
	struct scenario_result *result;
	struct target target;
	struct display display;
	struct revision_cache revision_cache;
	struct names names; /* of the summaries */
	char *observed;     /* NULL before the first run */
	size_t measured_runs;
	bool knows_scene; /* from the first warm-up run */
	struct scene_start scene;
};

char *scenario_file_name(const char *id)
{
	AUTO_FREE char *harmless = escape_file_name(id);
	AUTO_FREE char *digest = string_digest(id);
	return strcmp(harmless, id) == 0 ? string_copy(id) : string_format("%s-%.8s", harmless, digest + 8);
}

void scenarios_note_failures(struct findings *findings, size_t failed, size_t count)
{
	if (failed > 0)
		finding_hint(
			findings_add(findings, FINDING_SCENARIO_FAILED, "%zu of %s failed.", failed,
		                     format_count(count, "scenario").text),
			"Each gives its reason. The result folder has the logs of the builds and the runs.");
}

bool suite_run_keep_file(const struct suite_run *suite_run, const char *path, const char *relative,
                         struct error *error)
{
	AUTO_FREE char *copy = path_join(suite_run->folder, relative);
	AUTO_FREE char *folder = path_parent(copy);
	if (!folder_make_with_parents(folder, error))
		return false;
	if (!journal_admit(copy, error))
		return false;
	if (link(path, copy) == 0)
		return true;
	AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (from < 0)
		return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, strerror(errno));
	AUTO_CLOSE int to = file_create(copy, O_WRONLY | O_TRUNC, error);
	if (to < 0)
		return false;
	ssize_t sent = 0;
	while ((sent = sendfile(to, from, NULL, INT32_MAX)) > 0)
		continue;
	if (sent != 0)
		return error_set(error, ERROR_SYSTEM, "cannot write %s: %s", copy, strerror(errno));
	return true;
}

static bool keep_files(const struct round *round, const char *folder, const char *name, bool is_measured,
                       struct error *error)
{
	bool is_programs = round->scenario->options.writes_trace;
	AUTO_FREE char *log = path_join(folder, OUTPUT_LOG);
	AUTO_FREE char *trace = path_join(folder, is_programs ? PROGRAM_TRACE : RUN_TRACE);
	AUTO_FREE char *kept_log = string_format("logs/%s.log", name);
	AUTO_FREE char *kept_trace = string_format("traces/%s.%s", name, is_programs ? "trace" : "pftrace");
	bool keeps_trace = is_measured && file_exists(trace);
	strings_add(&round->result->logs, kept_log);
	if (keeps_trace)
		strings_add(&round->result->traces, kept_trace);
	if (!suite_run_keep_file(round->suite_run, log, kept_log, error))
		return false;
	if (keeps_trace)
		return suite_run_keep_file(round->suite_run, trace, kept_trace, error);
	return true;
}

static void check_adapter(struct round *round, struct run_result *run)
{
	const struct surface *surface = run_result_surface(run);
	struct scenario_result *result = round->result;
	AUTO_FREE char *adapter = NULL;
	if (surface->renderer && surface->driver)
		adapter = string_format("%s, %s", surface->renderer, surface->driver);
	else if (surface->renderer)
		adapter = string_copy(surface->renderer);
	if (!round->observed) {
		result->adapter = string_copy(adapter);
		strings_add_all(&result->observed, &run->recording->observed);
		round->observed = strings_join(&run->recording->observed, "; ");
	}
	if (findings_status(&run->findings) != SEVERITY_INVALID && !string_equal(adapter, result->adapter) &&
	    !strings_contain(&run->recording->demands.allowed, finding_kinds[FINDING_RENDERER_CHANGED].code))
		finding_hint(findings_add(&run->findings, FINDING_RENDERER_CHANGED,
		                          "The adapter was %s, and in an earlier run %s.",
		                          adapter ? adapter : "not seen",
		                          result->adapter ? result->adapter : "not seen"),
		             "Make the program select the same one each time.");
	if (findings_status(&run->findings) != SEVERITY_INVALID)
		program_results_check_observed(run->recording, round->observed, &run->findings);
}

/* The host's and the SDK's figures may come and go; the program's results and its frames may not. */
static bool must_stay(const struct round *round, const char *metric)
{
	return metric_is_programs_own(metric, round->scenario->parser.kind) ||
	       string_equal(metric, METRIC_FRAMES_COUNT);
}

static void add_samples(struct round *round, struct run_result *run)
{
	struct scenario_result *result = round->result;
	const char *odd = NULL;
	bool is_extra = false;
	for (const struct metric *metric = run->metrics.items;
	     metric && metric < run->metrics.items + run->metrics.count; metric++) {
		uint32_t number = 0;
		if (round->measured_runs == 0)
			number = names_add_string(&round->names, metric->name);
		else
			number = names_find(&round->names, metric->name);
		if (number == MAP_ABSENT) {
			if (must_stay(round, metric->name))
				odd = metric->name;
			is_extra = odd != NULL;
			continue;
		}
		if (number > result->summary_count)
			ARRAY_APPEND(result->summaries, result->summary_count)->name =
				string_copy(metric->name);
		struct summary *summary = &result->summaries[number - 1];
		*ARRAY_APPEND(summary->samples, summary->count) = metric->value;
	}
	round->measured_runs++;
	for (size_t i = 0; !odd && i < result->summary_count; i++) {
		const struct summary *summary = &result->summaries[i];
		if (summary->count != round->measured_runs && must_stay(round, summary->name))
			odd = summary->name;
	}
	if (odd && findings_status(&run->findings) != SEVERITY_INVALID)
		finding_hint(findings_add(&run->findings, FINDING_SAMPLES_CHANGED,
		                          "The sample set changed: this run %s %s, unlike the first.",
		                          is_extra ? "has" : "lacks", odd),
		             "Every run must report the same things. Keep values that vary out of the "
		             "identity, key or label.");
}

static void adopt_findings(struct scenario_result *result, const struct findings *findings, const char *stage,
                           bool is_measured)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		const struct finding *known = findings_find_like(&result->findings, finding);
		bool is_invalid = finding->severity == SEVERITY_INVALID;
		if (known && known->severity >= finding->severity)
			continue;
		if (!is_invalid && (!is_measured || finding->id == FINDING_NO_FRAMES))
			continue;
		findings_remove(&result->findings, finding->id);
		AUTO_FREE char *where = string_format("In %s", stage);
		findings_adopt(&result->findings, finding, finding->severity, where);
	}
}

static void reject(struct scenario_result *result, const struct error *error)
{
	AUTO_FREE char *message = redact_text(error->message);
	finding_hint(findings_add(&result->findings, FINDING_CANNOT_RUN,
	                          "The scenario cannot be started: %s.", message),
	             "%s",
	             *error->hint ? error->hint
	                          : "Check its command or executable, its target, and --build-dir.");
}

static bool take_in(struct round *round, struct run *run, const char *stage, bool is_measured,
                    struct error *error)
{
	struct scenario_result *result = round->result;
	if (run->result.recording->ending == ENDING_INTERRUPTED)
		return true;
	check_adapter(round, &run->result);
	if (is_measured)
		add_samples(round, &run->result);
	adopt_findings(result, &run->result.findings, stage, is_measured);
	if (!is_measured || findings_status(&result->findings) == SEVERITY_INVALID)
		return true;
	return suite_run_check_pictures(round->suite_run, round->scenario, &run->result, run->spec.folder,
	                                round->report, result, error);
}

/* The first warm-up run looks past a splash, and tells the later runs where the play begins. */
static struct run_options options_of_run(const struct round *round, bool is_measured)
{
	struct run_options options = round->scenario->options;
	options.start.knows_scene = round->knows_scene;
	options.start.scene = round->scene;
	options.is_discarded = !is_measured;
	if (!is_measured && !round->knows_scene)
		options.length.lookahead_ns = SPLASH_LOOKAHEAD_NS;
	return options;
}

static void learn_scene(struct round *round, const struct run_result *warmup)
{
	const struct stream *stream = run_result_stream(warmup);
	if (round->knows_scene || !stream || !warmup->length.skips_loading)
		return;
	round->scene = scene_start_learn(stream, &warmup->segments);
	round->knows_scene = true;
}

static bool run_once(struct round *round, uint64_t index, struct error *error)
{
	const struct suite_run *suite_run = round->suite_run;
	struct scenario_result *result = round->result;
	bool is_measured = index >= result->warmup;
	const struct run_options own_options = options_of_run(round, is_measured);
	const struct run_options *options = &own_options;
	uint64_t number = 1 + (is_measured ? index - result->warmup : index);
	AUTO_FREE char *file_name = scenario_file_name(result->id);
	AUTO_FREE char *name =
		string_format("%s.%s%" PRIu64, file_name, is_measured ? "" : "warmup-", number);
	AUTO_FREE char *folder = string_format("%s/runs/%s", suite_run->folder, name);
	AUTO_FREE char *stage = string_format("%s %" PRIu64, is_measured ? "run" : "warm-up", number);
	struct run run = {0};
	struct run_spec spec = {.target = &round->target,
	                        .window = 0,
	                        .options = options,
	                        .folder = folder,
	                        .display = run_options_need_display(options) ? &round->display : NULL,
	                        .revision_cache = &round->revision_cache};
	suite_run->on_run(suite_run->observer, result->id, stage);
	if (!folder_make_with_parents(folder, error))
		return false;
	bool ok = true;
	if (run_options_need_display(options) && index == 0)
		ok = display_start(&round->display, options->screen, error);
	if (ok)
		ok = run_execute(&run, &spec, error);
	if (!run.has_started) {
		/* A scenario that cannot be started fails alone. */
		ok = error->kind != ERROR_SYSTEM;
		if (error->kind != ERROR_INTERRUPTED)
			reject(result, error);
	} else if (ok) {
		ok = keep_files(round, folder, name, is_measured, error);
		if (ok)
			ok = take_in(round, &run, stage, is_measured, error);
		if (ok && !is_measured)
			learn_scene(round, &run.result);
	}
	run_finish(&run);
	return ok;
}

/* Of a scenario that did not pass, only the time that it took is kept. */
static void sum_up(const struct round *round)
{
	struct scenario_result *result = round->result;
	size_t kept = 0;
	for (size_t i = 0; i < result->summary_count; i++) {
		struct summary *summary = &result->summaries[i];
		bool is_kept = false;
		if (result->status == SCENARIO_PASSED)
			is_kept = summary->count == round->measured_runs;
		else
			is_kept = string_equal(summary->name, WALL_TIME);
		if (is_kept) {
			summary_compute(summary);
			result->summaries[kept++] = *summary;
		} else {
			free(summary->name);
			free(summary->samples);
		}
	}
	result->summary_count = kept;
}

static void note_budgets(const struct scenario *scenario, struct scenario_result *result)
{
	for (size_t b = 0; b < scenario->gate.budget_count; b++) {
		const struct budget *budget = &scenario->gate.budgets[b];
		for (size_t i = 0; i < result->summary_count; i++) {
			double value = result->summaries[i].median;
			if (string_equal(result->summaries[i].name, budget->metric) &&
			    budget_is_broken(budget, value))
				finding_hint(findings_add(&result->findings, FINDING_OVER_BUDGET,
				                          "%s is %s, and its budget is at %s %s.",
				                          budget->metric,
				                          metric_format(budget->metric, value).text,
				                          budget->is_floor ? "least" : "most",
				                          metric_format(budget->metric, budget->limit).text),
				             "Timings fail no run. `framelab suite gate --enforce` holds a "
				             "commit to its budgets.");
		}
	}
}

static bool make_target(struct round *round, const char *line, struct error *error)
{
	const struct suite_run *suite_run = round->suite_run;
	if (!target_from_line(&round->target, line, false, error))
		return false;
	return workspace_place(suite_run->workspace, suite_run->manifest, round->scenario, &round->target,
	                       error);
}

static bool run_rounds(struct round *round, const char *line, const char *build_failure, struct error *error)
{
	struct scenario_result *result = round->result;
	struct error why;
	if (*build_failure)
		finding_hint(findings_add(&result->findings, FINDING_BUILD_FAILED, "The build failed: %s",
		                          build_failure),
		             "See logs/build.log in the result folder.");
	else if (!make_target(round, line, &why))
		reject(result, &why);
	for (uint64_t i = 0; i < result->warmup + result->repetitions &&
	                     findings_status(&result->findings) != SEVERITY_INVALID && !interrupt_count();
	     i++) {
		if (!run_once(round, i, error))
			return false;
	}
	return true;
}

static bool run_scenario(const struct suite_run *suite_run, size_t index, struct suite_report *report,
                         struct error *error)
{
	const struct choice *choice = &suite_run->selection->items[index];
	const struct scenario *scenario = choice->scenario;
	struct round round = {.suite_run = suite_run,
	                      .scenario = scenario,
	                      .report = report,
	                      .result = ARRAY_APPEND(report->scenarios, report->scenario_count)};
	struct scenario_result *result = round.result;
	AUTO_FREE char *line = workspace_command(suite_run->workspace, scenario);
	AUTO_FREE char *failure = redact_text(suite_run->workspace->failures.items[index]);
	int64_t begin_ns = monotonic_ns();
	*result = (struct scenario_result){.id = string_copy(scenario->id),
	                                   .owner = string_copy(scenario->owner),
	                                   .description = string_copy(scenario->description),
	                                   .command = redact_text(line),
	                                   .definition = string_copy(scenario->definition),
	                                   .parser = scenario->parser.kind,
	                                   .warmup = scenario->warmup,
	                                   .repetitions = suite_run->repetitions ? suite_run->repetitions
	                                                                         : scenario->repetitions};
	bool ok = true;
	if (!choice->lack && !interrupt_count())
		ok = run_rounds(&round, line, failure, error);
	if (findings_status(&result->findings) == SEVERITY_INVALID || !ok) {
		result->status = SCENARIO_FAILED;
		result->reason =
			string_copy(ok ? findings_worst(&result->findings)->message : error->message);
	} else if (round.measured_runs < result->repetitions) {
		result->status = SCENARIO_SKIPPED;
		result->reason = choice->lack ? string_format("This machine lacks %s.", choice->lack)
		                              : string_copy("The suite was interrupted.");
	}
	sum_up(&round);
	note_budgets(scenario, result);
	result->elapsed_ns = monotonic_ns() - begin_ns;
	report->elapsed_ns += result->elapsed_ns;
	target_finish(&round.target);
	display_finish(&round.display);
	revision_cache_clear(&round.revision_cache);
	names_finish(&round.names);
	free(round.observed);
	return ok;
}

bool suite_run_execute(const struct suite_run *suite_run, struct suite_report *report, struct error *error)
{
	bool ok = true;
	report->compiler = string_copy(suite_run->workspace->compiler);
	strings_add_all(&report->capabilities, &suite_run->selection->capabilities);
	for (size_t i = 0; ok && i < suite_run->selection->count; i++) {
		ok = run_scenario(suite_run, i, report, error);
		if (ok)
			ok = suite_run->on_scenario(suite_run->observer, report, error);
	}
	if (suite_run->baseline)
		baseline_compare(suite_run->baseline, report);
	for (size_t i = 0; suite_run->baseline && i < suite_run->baseline->scenario_count; i++) {
		if (!manifest_find(suite_run->manifest, suite_run->baseline->scenarios[i].id))
			strings_add(&report->vanished_scenarios, suite_run->baseline->scenarios[i].id);
	}
	scenarios_note_failures(&report->findings, suite_count(report, SCENARIO_FAILED),
	                        report->scenario_count);
	return ok;
}
