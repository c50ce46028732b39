#include "report/headline.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "report/segments_report.h"
#include "stats/sequence.h"

/* A change in the loading is named in the verdict's sentence from this size on. */
#define NOTABLE_LOADING_CHANGE 0.1

const enum tone verdict_tones[VERDICT_COUNT] = {TONE_DOUBTFUL, TONE_STRONG, TONE_BAD, TONE_GOOD};
const enum tone scenario_tones[SCENARIO_STATUS_COUNT] = {TONE_GOOD, TONE_BAD, TONE_DOUBTFUL, TONE_BAD};

static char *signed_amount(const char *metric, double value)
{
	return string_format("%s%s", value < 0 ? "-" : "+", metric_format(metric, fabs(value)).text);
}

char *headline_change(const struct contrast *contrast)
{
	if (isfinite(contrast->change))
		return string_copy(format_signed_percent(contrast->change).text);
	return isfinite(contrast->difference) ? signed_amount(contrast->metric, contrast->difference)
	                                      : string_copy("");
}

char *headline_interval(const struct contrast *contrast)
{
	if (isfinite(contrast->low))
		return string_format("%s to %s", format_signed_percent(contrast->low).text,
		                     format_signed_percent(contrast->high).text);
	if (!isfinite(contrast->difference_low))
		return string_copy("");
	AUTO_FREE char *low = signed_amount(contrast->metric, contrast->difference_low);
	AUTO_FREE char *high = signed_amount(contrast->metric, contrast->difference_high);
	return string_format("%s to %s", low, high);
}

struct formatted headline_estimate(const struct estimate *estimate)
{
	return isfinite(estimate->change) ? format_signed_percent(estimate->change)
	       : estimate->pairs > 0      ? (struct formatted){"from 0"}
	                                  : (struct formatted){""};
}

struct formatted headline_estimate_interval(const struct estimate *estimate)
{
	struct formatted out = {""};
	if (isfinite(estimate->low + estimate->high))
		snprintf(out.text, sizeof(out.text), "%.28s to %.28s",
		         format_signed_percent(estimate->low).text,
		         format_signed_percent(estimate->high).text);
	return out;
}

char *headline_range(const struct frame_range *range)
{
	return range->first == range->last
	               ? string_format("frame %" PRIu64, range->first)
	               : string_format("frames %" PRIu64 " to %" PRIu64, range->first, range->last);
}

static bool has_direction(const struct contrast *contrast)
{
	return contrast && (contrast->verdict == VERDICT_SLOWER || contrast->verdict == VERDICT_FASTER);
}

static const char *direction_word(const struct contrast *contrast)
{
	bool is_speed =
		string_ends_with(contrast->metric, "_ns") || string_ends_with(contrast->metric, "fps");
	if (contrast->verdict == VERDICT_SLOWER)
		return is_speed ? "slower" : "worse";
	return is_speed ? "faster" : "better";
}

static void add_claim(struct text *line, const struct comparison *comparison, const struct contrast *contrast)
{
	const char *baseline = comparison->arms[0].name;
	text_add(line, comparison->arms[contrast->arm].name);
	if (contrast->verdict == VERDICT_SAME)
		text_printf(line, " is the same as %s to within %g%%", baseline, comparison->threshold * 100);
	else if (contrast->verdict == VERDICT_INCONCLUSIVE)
		text_printf(line, " against %s is inconclusive", baseline);
	else if (isfinite(contrast->change))
		text_printf(line, " is %s %s", format_percent(fabs(contrast->change)).text,
		            direction_word(contrast));
	else
		text_printf(line, " is %s", direction_word(contrast));
	if (strcmp(contrast->metric, METRIC_DEFAULT) != 0)
		text_printf(line, " in %s", contrast->metric);
	if (!metric_is_reserved(contrast->metric) || string_starts_with(contrast->metric, "counter="))
		text_printf(line, ", where %s is better",
		            metric_traits(contrast->metric).higher_is_better ? "higher" : "lower");
}

static void add_figures(struct text *line, const struct comparison *comparison,
                        const struct contrast *contrast)
{
	const char *label = comparison->arm_count > 2 ? "joint 95% interval" : "95% interval";
	if (has_direction(contrast) && isfinite(contrast->change)) {
		double low = fabs(contrast->low);
		double high = fabs(contrast->high);
		text_printf(line, "%s %s to %s; ", label, format_percent(MIN(low, high)).text,
		            format_percent(MAX(low, high)).text);
		return;
	}
	AUTO_FREE char *change = headline_change(contrast);
	AUTO_FREE char *interval = headline_interval(contrast);
	if (*interval)
		text_printf(line, "change %s, %s %s; ", change, label, interval);
	else if (*change)
		text_printf(line, "change %s, no interval; ", change);
}

static void add_but(struct text *line, size_t plain_length, const char *clause)
{
	text_printf(line, ", %s %s", line->length == plain_length ? "but" : "and", clause);
}

static void add_work_warnings(struct text *line, size_t plain_length, const struct comparison *comparison,
                              const struct contrast *contrast)
{
	bool workload_differs = false;
	for (size_t i = 0; i < comparison->invariant_count; i++)
		workload_differs = workload_differs || (comparison->invariants[i].arm == contrast->arm &&
		                                        !comparison->invariants[i].holds);
	if (comparison_failed_image(comparison, contrast->arm, false, NULL))
		add_but(line, plain_length, "the images differ");
	else if (comparison_failed_image(comparison, contrast->arm, true, NULL) ||
	         comparison_failed_image(comparison, 0, true, NULL))
		add_but(line, plain_length, "the scene is not the same in every run");
	if (workload_differs)
		add_but(line, plain_length, "the workload differs");
	if (comparison->pin_hz > 0 && !metric_is_reserved(contrast->metric))
		add_but(line, plain_length, "the program's own timing is false under a pinned clock");
}

/* The verdict may leave those frames out as warm-up, or drown them in the rest. */
static void add_range_warning(struct text *line, size_t plain_length, const struct comparison *comparison,
                              const struct contrast *contrast)
{
	const struct frame_range *largest = NULL;
	double most_ns = 0;
	for (size_t i = 0; i < comparison->range_count; i++) {
		const struct frame_range *range = &comparison->ranges[i];
		double ns = fabs(range->contrast.difference) * (double)(range->last + 1 - range->first);
		if (range->contrast.arm == contrast->arm && range->contrast.verdict != contrast->verdict &&
		    ns > most_ns) {
			largest = range;
			most_ns = ns;
		}
	}
	if (!largest)
		return;
	AUTO_FREE char *frames = headline_range(largest);
	AUTO_FREE char *clause =
		string_format("it is %s in %s", verdict_names[largest->contrast.verdict], frames);
	add_but(line, plain_length, clause);
}

static void add_cap_warning(struct text *line, const struct comparison *comparison,
                            const struct contrast *contrast)
{
	const struct arm *first = &comparison->arms[0];
	const struct arm *arm = &comparison->arms[contrast->arm];
	const char *metric = contrast->metric;
	bool follows_cap =
		string_starts_with(metric, "frames/")
			? !string_starts_with(metric, "frames/cpu_") && strcmp(metric, METRIC_BUSY) != 0
			: string_starts_with(metric, "window/") || strcmp(metric, "process/wall_ns") == 0 ||
				  !metric_is_reserved(metric) ||
				  ((string_starts_with(metric, "phase=") ||
	                            string_starts_with(metric, "around=")) &&
	                           !strstr(metric, "/frames/cpu_"));
	enum cap_state most = MAX(first->authority.cap, arm->authority.cap);
	bool are_alike = first->authority.cap == arm->authority.cap;
	if (follows_cap && !has_direction(contrast) && most >= CAP_POSSIBLE)
		text_printf(line, ", but %s %s on a frame cap, which hides changes",
		            are_alike                    ? "both"
		            : arm->authority.cap == most ? arm->name
		                                         : first->name,
		            most == CAP_POSSIBLE ? "may sit"
		            : are_alike          ? "sit"
		                                 : "sits");
}

static void add_cap_remedy(struct text *line, const struct comparison *comparison, size_t arm)
{
	const struct cap_decision *cap = &comparison->cap;
	const struct arm *arms[] = {&comparison->arms[0], &comparison->arms[arm]};
	if (cap->remedy == CAP_REMEDY_NONE)
		return;
	text_printf(line,
	            cap->remedy == CAP_REMEDY_NO_VSYNC ? ", with vsync lifted from %s Hz"
	                                               : ", under a cap of %s Hz",
	            format_number(cap->hz).text);
	if (arms[0]->misses_cap == arms[1]->misses_cap)
		text_add(line, arms[0]->misses_cap ? ", which both miss" : ", which both meet");
	else
		text_printf(line, ", which %s misses", arms[arms[1]->misses_cap]->name);
	if (cap->is_gpu_unseen)
		text_add(line, ", and with the GPU's time unknown");
}

/* A clause that agrees with the verdict follows "and", and one that does not follows "but". */
static void add_aside(struct text *line, const struct contrast *chosen, const struct contrast *other,
                      const char *clause)
{
	text_printf(line, ", %s %s", other->verdict == chosen->verdict ? "and" : "but", clause);
}

static void add_stutter(struct text *line, const struct comparison *comparison,
                        const struct contrast *contrast)
{
	const struct contrast *hitches =
		comparison_find_contrast(comparison, contrast->arm, METRIC_HITCH_SHARE);
	if (hitches == contrast || !contrast_shows_stutter(hitches))
		return;
	size_t worse = hitches->verdict == VERDICT_SLOWER ? contrast->arm : 0;
	AUTO_FREE char *clause = string_format("%s stutters more", comparison->arms[worse].name);
	add_aside(line, contrast, hitches, clause);
}

static void add_other_parts(struct text *line, const struct comparison *comparison,
                            const struct contrast *contrast)
{
	const struct contrast *load = comparison_find_contrast(comparison, contrast->arm, METRIC_LOAD);
	const struct contrast *screen =
		comparison_find_contrast(comparison, contrast->arm, METRIC_LOADING_FRAME);
	for (size_t number = 1; number <= segments_count_measured(&comparison->arms[0].segments); number++) {
		const struct contrast *scene = comparison_scene_contrast(comparison, contrast->arm, number);
		if (!has_direction(scene) || scene->verdict == contrast->verdict)
			continue;
		AUTO_FREE char *clause =
			string_format("scene %zu is %s %s", number, format_percent(fabs(scene->change)).text,
		                      verdict_names[scene->verdict]);
		add_aside(line, contrast, scene, clause);
		break;
	}
	if (!comparison->coverage.load_ns)
		return;
	/* What was taken for a splash may have been the first scene, so a change in it is not passed over. */
	const struct contrast *loading = has_direction(load) ? load : screen;
	if (loading == contrast || !has_direction(loading) || fabs(loading->change) < NOTABLE_LOADING_CHANGE)
		return;
	AUTO_FREE char *clause =
		string_format("%s %s %s", loading == load ? "it loads" : "its loading screen draws",
	                      format_percent(fabs(loading->change)).text, verdict_names[loading->verdict]);
	add_aside(line, contrast, loading, clause);
}

void headline_add_method(struct text *line, const struct comparison *comparison)
{
	AUTO_FREE char *coverage = coverage_describe(comparison);
	text_printf(line, "%s, %s", comparison->schedule == SCHEDULE_LOCKSTEP ? "lockstep" : "whole runs",
	            format_rough_duration((double)comparison->elapsed_ns).text);
	if (coverage)
		text_printf(line, "; %s", coverage);
	text_add(line, ")");
}

char *headline_verdict(const struct comparison *comparison, const struct contrast *contrast)
{
	struct text line = {0};
	add_claim(&line, comparison, contrast);
	text_add(&line, " (");
	add_figures(&line, comparison, contrast);
	text_add(&line, format_count(contrast->pairs, "pair").text);
	if (contrast->dropped_pairs)
		text_printf(&line, " and %zu dropped", contrast->dropped_pairs);
	text_add(&line, ", ");
	headline_add_method(&line, comparison);
	add_cap_remedy(&line, comparison, contrast->arm);
	add_stutter(&line, comparison, contrast);
	add_other_parts(&line, comparison, contrast);
	size_t plain_length = line.length;
	add_cap_warning(&line, comparison, contrast);
	if (contrast->verdict == VERDICT_SAME && findings_find(&comparison->findings, "warmup_differs"))
		add_but(&line, plain_length, "the warm-ups differ");
	add_range_warning(&line, plain_length, comparison, contrast);
	add_work_warnings(&line, plain_length, comparison, contrast);
	if (segments_picture(&comparison->arms[0].segments) == PICTURE_STILL)
		add_but(&line, plain_length, "the picture never moved: " STILL_ADVICE);
	return text_take(&line);
}

char *headline_advice(const struct comparison *comparison, const struct contrast *contrast)
{
	struct text advice = {0};
	if (contrast->verdict != VERDICT_INCONCLUSIVE || comparison->stop == STOP_FAILED ||
	    contrast->pairs == 0)
		return NULL;
	if (contrast->pairs < SEQUENCE_LEAST_SAMPLES)
		text_printf(&advice, "No change can be seen in fewer than %d pairs.", SEQUENCE_LEAST_SAMPLES);
	else if (isfinite(contrast->detectable_change))
		text_printf(&advice, "It could have seen a change of %s or more.",
		            format_percent(contrast->detectable_change).text);
	const char *space = advice.length ? " " : "";
	if (isfinite(contrast->time_needed_ns))
		text_printf(&advice, "%sA decision needs roughly %s (%.0f pairs): raise --%s%s.", space,
		            format_rough_duration(contrast->time_needed_ns).text, contrast->pairs_needed,
		            comparison->stop == STOP_PAIRS ? "pairs" : "budget",
		            contrast->pairs < SEQUENCE_LEAST_SAMPLES ? "" : " or --threshold");
	else if (contrast->pairs > 1)
		text_printf(&advice,
		            "%sAt this noise, no amount of time is likely to decide it: raise --threshold.",
		            space);
	return text_take(&advice);
}
