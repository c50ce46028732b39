#include "experiment/comparison_checks.h"

#include <math.h>
#include <string.h>

#include "analyze/compare/effect.h"
#include "analyze/validity.h"
#include "base/memory.h"
#include "base/redact.h"
#include "stats/summary.h"

#define WARMUP_ALPHA 0.05
/* Of the measured time, or of the warm-up if that is longer. */
#define WARMUP_NOTABLE_SHARE 0.1
#define UNEQUAL_COUNT_SHARE 0.05
#define EARLY_END_SHARE 0.5
/* So many page faults take a few percent of the time, and touch the whole resident set so many times over. */
#define CHURN_FAULTS_A_SECOND 20000
#define CHURN_ROUNDS 3
#define PAGE_BYTES 4096

/*
 * An outlier is this much worse than the median, and this many times as far from it as most of its siblings.
 */
#define OUTLIER_FACTOR 1.3
#define OUTLIER_DEVIATIONS 4
enum {
	MIN_SIBLINGS = 4
};

static bool has_failed(const struct arm_run *run)
{
	return run && !run->abandoned && !arm_run_is_valid(run);
}

void check_failed_arm(struct comparison *comparison, size_t index, size_t failures, size_t runs)
{
	const struct arm *arm = &comparison->arms[index];
	const struct arm_run *last = &arm->runs[arm->run_count - 1];
	/* After live switching, the warm-up run is the latest. */
	if (has_failed(&arm->runs[0]) && arm->runs[0].pair == 0)
		last = &arm->runs[0];
	bool only_in_lockstep = comparison->schedule == SCHEDULE_LOCKSTEP && last->pair > 0;
	comparison->stop = STOP_FAILED;
	finding_hint(findings_add(&comparison->findings, FINDING_ARM_FAILED,
	                          "%s failed in %zu of %s, so there is no verdict.", arm->name, failures,
	                          format_count(runs, last->pair ? "run" : "warm-up run").text),
	             "See %s in the result folder.%s", last->folder ? last->folder : "hooks.log",
	             only_in_lockstep ? " It ran well alone, so try --schedule runs." : "");
	for (size_t i = 0; i < last->findings.count; i++) {
		if (last->findings.items[i].severity != SEVERITY_NOTE)
			findings_adopt(&comparison->findings, &last->findings.items[i],
			               last->findings.items[i].severity, arm->name);
	}
}

void check_error(struct comparison *comparison, const struct error *error)
{
	AUTO_FREE char *message = redact_text(error->message);
	comparison->stop = STOP_FAILED;
	finding_hint(findings_add(&comparison->findings, FINDING_INCOMPLETE, "framelab could not go on: %s.",
	                          message),
	             "%s", *error->hint ? error->hint : "Put that right, and run again.");
}

char *check_lockstep_failure(const struct comparison *comparison, size_t pair)
{
	for (size_t i = 0; i < comparison->arm_count; i++) {
		const struct arm *arm = &comparison->arms[i];
		const struct arm_run *run = arm_find_run(arm, pair);
		if (!has_failed(run))
			continue;
		const struct finding *worst = findings_worst(&run->findings);
		if (finding_kinds[worst->id].flags & FINDING_NOT_LOCKSTEP)
			return NULL;
		if (worst->id == FINDING_METRIC_MISSING &&
		    string_starts_with(worst->message, METRIC_MISSING_WORDS)) {
			const char *metric = worst->message + strlen(METRIC_MISSING_WORDS);
			return string_format("%.*s is not measured in lockstep", (int)strlen(metric) - 1,
			                     metric);
		}
		if (worst->id == FINDING_TOO_FEW_FRAMES &&
		    !isnan(metrics_value(&run->metrics, METRIC_FRAMES_COUNT)))
			return string_format("%s ends too soon to spare the frames that lockstep discards",
			                     arm->name);
		return string_format("%s: %s ran well alone, but not beside another arm (%s)",
		                     run->order > 1 ? "a second instance fails" : "parking fails", arm->name,
		                     worst->code);
	}
	return NULL;
}

/* What a run that --strict has dropped saw of the host is reported all the same. */
static bool speaks(const struct comparison *comparison, const struct arm_run *run)
{
	return comparison_counts(comparison, run) &&
	       (arm_run_is_valid(run) || findings_find(&run->findings, FINDING_DISTURBED));
}

static void check_dropped(struct comparison *comparison, const struct arm *arm)
{
	struct strings codes = {0};
	size_t failures = 0;
	for (size_t i = 0; i < arm->run_count; i++) {
		if (!comparison_counts(comparison, &arm->runs[i]) || !has_failed(&arm->runs[i]))
			continue;
		const char *code = findings_worst(&arm->runs[i].findings)->code;
		failures++;
		if (!strings_contain(&codes, code))
			strings_add(&codes, code);
	}
	AUTO_FREE char *list = strings_join(&codes, ", ");
	if (failures > 0)
		finding_hint(findings_add(&comparison->findings, FINDING_PAIRS_DROPPED,
		                          "%s had %s (%s). Those pairs were dropped.", arm->name,
		                          format_count(failures, "invalid run").text, list),
		             "The verdict is about the runs that worked. See the others' folders.");
	strings_finish(&codes);
}

/* Says how many of the valid runs have this finding, and quotes one. */
static void adopt_from_runs(struct comparison *comparison, const struct finding *example)
{
	struct strings names = {0};
	size_t with = 0;
	size_t all = 0;
	for (size_t a = 0; a < comparison->arm_count; a++) {
		const struct arm *arm = &comparison->arms[a];
		size_t before = with;
		for (size_t i = 0; i < arm->run_count; i++) {
			const struct arm_run *run = &arm->runs[i];
			if (!speaks(comparison, run))
				continue;
			const struct finding *finding = findings_find_like(&run->findings, example);
			all++;
			with += finding != NULL;
			if (finding && finding->severity > example->severity)
				example = finding;
		}
		if (with > before)
			strings_add(&names, arm->name);
	}
	AUTO_FREE char *list = strings_join(&names, ", ");
	AUTO_FREE char *where = with == all ? string_copy("In every run")
	                                    : string_format("In %zu of %zu runs (%s)", with, all, list);
	findings_adopt(&comparison->findings, example, example->severity, where);
	strings_finish(&names);
}

static bool is_in_most_runs(const struct comparison *comparison, const struct arm *arm, enum finding_id id)
{
	size_t with = 0;
	size_t all = 0;
	for (size_t i = 0; i < arm->run_count; i++) {
		if (!speaks(comparison, &arm->runs[i]))
			continue;
		all++;
		with += findings_find(&arm->runs[i].findings, id) != NULL;
	}
	return 2 * with > all;
}

static bool concerns_comparison(const struct comparison *comparison, const struct arm *arm,
                                const struct finding *finding)
{
	/* A comparison by a metric that needs no frames has no need to say so. */
	if (finding->severity == SEVERITY_INVALID || finding->id == FINDING_NO_FRAMES)
		return false;
	/* One run cannot tell its own decay from the host's drift, but only its own recurs. */
	if (finding->id == FINDING_DECAY)
		return is_in_most_runs(comparison, arm, finding->id);
	return true;
}

static void check_runs(struct comparison *comparison, const struct arm *arm)
{
	for (size_t i = 0; i < arm->run_count; i++) {
		const struct arm_run *run = &arm->runs[i];
		for (size_t f = 0; speaks(comparison, run) && f < run->findings.count; f++) {
			const struct finding *finding = &run->findings.items[f];
			if (!findings_find_like(&comparison->findings, finding) &&
			    concerns_comparison(comparison, arm, finding))
				adopt_from_runs(comparison, finding);
		}
	}
}

/* The verdict is about the measured frames, and the change may lie before them or between their ends. */
static void check_coverage(struct comparison *comparison, size_t index)
{
	const char *name = comparison->arms[index].name;
	struct effect warmup = comparison_effect(comparison, index, METRIC_FRAMES_WARMUP_NS, WARMUP_ALPHA);
	struct effect frames = comparison_effect(comparison, index, METRIC_FRAMES_COUNT, WARMUP_ALPHA);
	double measured_ns = frames.baseline_mean *
	                     comparison_effect(comparison, index, METRIC_DEFAULT, WARMUP_ALPHA).baseline_mean;
	bool is_clear = warmup.verdict == VERDICT_SLOWER || warmup.verdict == VERDICT_FASTER;
	double change = comparison->effects[index - 1].change;
	double unexplained_ns =
		warmup.difference -
		warmup.baseline_mean * (string_equal(comparison->metric, METRIC_DEFAULT) ? change : 0);
	/* Loading has verdicts of its own. */
	bool is_loading = comparison->coverage.load_ns > 0;
	if (is_clear && !is_loading &&
	    fabs(unexplained_ns) > fmax(measured_ns, warmup.baseline_mean) * WARMUP_NOTABLE_SHARE)
		finding_hint(findings_add(&comparison->findings, FINDING_WARMUP_DIFFERS,
		                          "The %s that were skipped as warm-up took %s in %s and %s in %s. "
		                          "The verdict leaves that out.",
		                          format_count(comparison->length.warmup_frames, "frame").text,
		                          format_duration(warmup.mean).text, name,
		                          format_duration(warmup.baseline_mean).text,
		                          comparison->arms[0].name),
		             "If those frames matter, add --warmup-frames 0.");
}

static void check_lengths(struct comparison *comparison, size_t index)
{
	const struct length *length = &comparison->length;
	struct effect frames = comparison_effect(comparison, index, METRIC_FRAMES_COUNT, WARMUP_ALPHA);
	struct effect span = comparison_effect(comparison, index, METRIC_SPAN, WARMUP_ALPHA);
	/* Where discarded frames count towards the length, a screenshot or a check can cost one arm a few
	 * more. */
	double slack = length->counts_discarded ? UNEQUAL_COUNT_SHARE * frames.baseline_mean : 0;
	bool differ = false;
	if (length->frames && !length->duration_ns)
		differ = fabs(frames.mean - frames.baseline_mean) > slack;
	else if (length->lenient && length->duration_ns && !length->frames)
		differ = fmin(span.mean, span.baseline_mean) <
		         EARLY_END_SHARE * fmax(span.mean, span.baseline_mean);
	if (differ && frames.pairs > 0)
		finding_hint(findings_add(&comparison->findings, FINDING_LENGTHS_DIFFER,
		                          "A program ended early, so %s measured %s frames a run and %s %s. "
		                          "They may show different things.",
		                          comparison->arms[index].name, format_number(frames.mean).text,
		                          comparison->arms[0].name, format_number(frames.baseline_mean).text),
		             "Set --frames to what both can draw.");
}

static double value_of(const struct comparison *comparison, const struct arm_run *run)
{
	return comparison_counts(comparison, run) && arm_run_is_valid(run)
	               ? metrics_value(&run->metrics, comparison->metric)
	               : NAN;
}

static void check_outliers(struct comparison *comparison, const struct arm *arm)
{
	struct metric_traits traits = metric_traits(comparison->metric);
	double direction = traits.higher_is_better ? -1 : 1;
	AUTO_FREE double *logs = memory_zeroed(arm->run_count, sizeof(*logs));
	struct text list = {0};
	size_t count = 0;
	for (size_t i = 0; !traits.is_count && i < arm->run_count; i++) {
		if (value_of(comparison, &arm->runs[i]) > 0)
			logs[count++] = log(value_of(comparison, &arm->runs[i]));
	}
	if (count < MIN_SIBLINGS)
		return;
	double median = summary_select(logs, count, 500);
	for (size_t i = 0; i < count; i++)
		logs[i] = fabs(logs[i] - median);
	double limit = fmax(log(OUTLIER_FACTOR), OUTLIER_DEVIATIONS * summary_select(logs, count, 750));
	for (size_t i = 0; i < arm->run_count; i++) {
		double value = value_of(comparison, &arm->runs[i]);
		if (value > 0 && direction * (log(value) - median) > limit)
			text_printf(&list, "%s%s in pair %zu", list.length ? ", " : "",
			            metric_format(comparison->metric, value).text, arm->runs[i].pair);
	}
	if (list.length)
		finding_hint(
			findings_add(
				&comparison->findings, FINDING_OUTLIER_RUN,
				"%s had %s, far worse than its median of %s. It stays in the statistics.",
				arm->name, text_string(&list),
				metric_format(comparison->metric, exp(median)).text),
			"`framelab report --verbose` on that run's folder shows what the host was doing.");
	text_finish(&list);
}

static void check_difference(struct comparison *comparison, const struct arm *arm)
{
	const struct arm *first = &comparison->arms[0];
	const char *hint = "That is fine if it is the change that you meant to measure.";
	if (first->renderer && arm->renderer && !string_equal(first->renderer, arm->renderer))
		finding_hint(findings_add(&comparison->findings, FINDING_ARMS_DIFFER,
		                          "The renderer is %s in %s, and %s in %s.", first->renderer,
		                          first->name, arm->renderer, arm->name),
		             "%s", hint);
	if (first->width && arm->width && (first->width != arm->width || first->height != arm->height))
		finding_hint(findings_add(&comparison->findings, FINDING_ARMS_DIFFER,
		                          "The window is %ux%u in %s, and %ux%u in %s.", first->width,
		                          first->height, first->name, arm->width, arm->height, arm->name),
		             "%s", hint);
}

/* A cap that only the warm-up run was long or steady enough to show is a cap all the same. */
static void check_cap(struct comparison *comparison, const struct arm *arm)
{
	const struct arm_run *warmup = arm_find_run(arm, 0);
	const struct finding *cap =
		arm_run_is_valid(warmup) ? findings_find(&warmup->findings, FINDING_FRAME_CAP) : NULL;
	if (cap && !findings_find(&comparison->findings, FINDING_FRAME_CAP))
		findings_adopt(&comparison->findings, cap, cap->severity, arm->name);
}

/* What the experiments showed holds over what the rules for a single run made of the frames. */
static void check_caps(struct comparison *comparison)
{
	const struct cap_decision *cap = &comparison->cap;
	if (cap->remedy == CAP_REMEDY_NONE && !cap->is_refuted) {
		for (size_t arm = 0; arm < comparison->arm_count; arm++)
			check_cap(comparison, &comparison->arms[arm]);
		return;
	}
	findings_remove(&comparison->findings, FINDING_FRAME_CAP);
	for (size_t arm = 0; arm < comparison->arm_count; arm++)
		comparison->arms[arm].authority.cap =
			cap->remedy == CAP_REMEDY_BUSY_TIME ? CAP_CAPPED : CAP_UNCAPPED;
	if (cap->remedy == CAP_REMEDY_NO_VSYNC)
		finding_hint(
			findings_add(
				&comparison->findings, FINDING_FRAME_CAP,
				"Vsync held the frames at %s Hz, so it was lifted to compare their cost.",
				format_number(cap->hz).text),
			"--keep-vsync compares the frame times under it.");
	if (cap->remedy == CAP_REMEDY_BUSY_TIME)
		finding_hint(findings_add(&comparison->findings, FINDING_FRAME_CAP,
		                          "A cap of %s Hz held the frames and could not be lifted, so their "
		                          "busy time was compared.%s",
		                          format_number(cap->hz).text,
		                          cap->delay_ns
		                                  ? " To tell it from the wait, each frame was delayed past "
		                                    "the cap, so the runs' other times are not the program's."
		                                  : ""),
		             "--keep-vsync compares the frame times under the cap.");
}

static void check_stutter(struct comparison *comparison, size_t arm)
{
	const struct effect *hitches = comparison_find_effect(comparison, arm, METRIC_HITCH_SHARE);
	if (comparison->stop == STOP_FAILED || !effect_shows_stutter(hitches) ||
	    hitches->verdict != VERDICT_SLOWER)
		return;
	finding_hint(findings_add(&comparison->findings, FINDING_STUTTER,
	                          "%s loses %s of its time to hitches, and %s %s.",
	                          comparison->arms[arm].name, format_percent(hitches->mean).text,
	                          comparison->arms[0].name, format_percent(hitches->baseline_mean).text),
	             "`framelab record --with calls,sched` shows what happens in its worst frames. --fail-on "
	             "stutter makes this exit code 1.");
}

/* Whether a launch trims its heap in every frame is chance, which no interleaving cancels. */
static void check_heap_churn(struct comparison *comparison)
{
	bool is_undecided = false;
	for (size_t i = 0; i + 1 < comparison->arm_count; i++)
		is_undecided = is_undecided || comparison->effects[i].verdict == VERDICT_INCONCLUSIVE;
	double faults = comparison_mean(comparison, 0, METRIC_PROCESS_MINOR_FAULTS);
	double rate = faults / comparison_mean(comparison, 0, METRIC_PROCESS_WALL_NS) * 1e9;
	double rounds = faults * PAGE_BYTES / comparison_mean(comparison, 0, METRIC_PROCESS_PEAK_RSS_BYTES);
	if (is_undecided && rate >= CHURN_FAULTS_A_SECOND && rounds >= CHURN_ROUNDS)
		finding_hint(
			findings_add(&comparison->findings, FINDING_HEAP_CHURN,
		                     "%s keeps giving memory back and taking it again, at %s page faults a "
		                     "second. How much varies between launches, which widens the interval.",
		                     comparison->arms[0].name, format_number(rate).text),
			"If your change is not about memory, export "
			"GLIBC_TUNABLES=glibc.malloc.trim_threshold=1073741824:glibc.malloc.mmap_threshold="
			"33554432 for all arms.");
}

static void check_stop(struct comparison *comparison)
{
	bool lacks_pairs = false;
	for (size_t i = 0; i + 1 < comparison->arm_count; i++)
		lacks_pairs = lacks_pairs || comparison->effects[i].pairs == 0;
	if (comparison->stop == STOP_INTERRUPTED)
		finding_hint(findings_add(&comparison->findings, FINDING_INTERRUPTED,
		                          "The comparison was interrupted; this is what it had."),
		             "The intervals hold wherever it stops.");
	if (comparison->stop == STOP_BUDGET && lacks_pairs)
		finding_hint(findings_add(&comparison->findings, FINDING_NO_PAIRS,
		                          "The budget was spent before there was a valid pair."),
		             "Raise --budget. A program that never exits needs --frames or --duration.");
}

void check_comparison(struct comparison *comparison)
{
	check_stop(comparison);
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		if (comparison->stop != STOP_FAILED)
			check_dropped(comparison, &comparison->arms[arm]);
		check_runs(comparison, &comparison->arms[arm]);
		/* A pair of live switching has too few frames to stand out by. */
		if (comparison->schedule != SCHEDULE_LIVE)
			check_outliers(comparison, &comparison->arms[arm]);
		/* In a sweep, they are meant to. */
		if (comparison->knobs.count == 0)
			check_difference(comparison, &comparison->arms[arm]);
		if (arm > 0 && comparison->schedule != SCHEDULE_LIVE) {
			check_coverage(comparison, arm);
			check_lengths(comparison, arm);
		}
	}
	check_caps(comparison);
	if (comparison->stop == STOP_BUDGET || comparison->stop == STOP_PAIRS)
		check_heap_churn(comparison);
	for (size_t arm = 1; arm < comparison->arm_count; arm++)
		check_stutter(comparison, arm);
	for (size_t i = 0; comparison->stop == STOP_FAILED && i < comparison->effect_count; i++) {
		struct effect *effect = &comparison->effects[i];
		effect->verdict = VERDICT_INCONCLUSIVE;
		effect->detectable_change = effect->pairs_needed = effect->time_needed_ns = NAN;
	}
}
