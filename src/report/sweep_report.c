#include "report/sweep_report.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "report/headline.h"
#include "report/segments_report.h"

static bool has_column(const struct comparison *comparison, const char *metric)
{
	for (size_t arm = 0; arm < comparison->arm_count; arm++) {
		if (!isnan(comparison_mean(comparison, arm, metric)))
			return !string_equal(metric, comparison->metric);
	}
	return false;
}

static void add_mean(struct printer *printer, const struct comparison *comparison, size_t arm,
                     const char *metric)
{
	double mean = comparison_mean(comparison, arm, metric);
	printer_cell(printer, "%s", isnan(mean) ? "" : metric_format(metric, mean).text);
}

static void add_row(struct printer *printer, const struct comparison *comparison, size_t arm,
                    const struct strings *metrics)
{
	const struct effect *effect =
		arm > 0 && arm <= comparison->effect_count ? &comparison->effects[arm - 1] : NULL;
	AUTO_FREE char *change = effect ? headline_change(effect) : string_copy("");
	AUTO_FREE char *interval = effect ? headline_interval(effect) : string_copy("");
	for (size_t i = 0; i < comparison->knobs.count; i++)
		printer_cell(
			printer, "%s",
			comparison->knobs.items[i].values.items[knobs_level_at(&comparison->knobs, i, arm)]);
	add_mean(printer, comparison, arm, comparison->metric);
	printer_cells(printer, (const char *const[]){change, interval,
	                                             effect ? verdict_names[effect->verdict] : "", NULL});
	for (size_t i = 0; i < metrics->count; i++)
		add_mean(printer, comparison, arm, metrics->items[i]);
}

static void add_table(struct printer *printer, const struct comparison *comparison)
{
	struct strings metrics = {0};
	struct strings titles = {0};
	struct text alignment = {0};
	for (size_t i = 0; i < SWEEP_COLUMN_COUNT + comparison->shown.count; i++) {
		const char *metric = i < SWEEP_COLUMN_COUNT ? sweep_columns[i].metric
		                                            : comparison->shown.items[i - SWEEP_COLUMN_COUNT];
		if (!has_column(comparison, metric))
			continue;
		strings_add(&metrics, metric);
		strings_add(&titles, i < SWEEP_COLUMN_COUNT ? sweep_columns[i].title : metric);
	}
	text_repeat(&alignment, "l", comparison->knobs.count);
	text_add(&alignment, "rrrl");
	text_repeat(&alignment, "r", metrics.count);
	printer_table_begin(printer, text_string(&alignment));
	for (size_t i = 0; i < comparison->knobs.count; i++)
		printer_cell(printer, "%s", comparison->knobs.items[i].name);
	printer_cells(printer, (const char *const[]){string_equal(comparison->metric, METRIC_DEFAULT)
	                                                     ? "frame time"
	                                                     : comparison->metric,
	                                             "change", "joint 95% interval", "verdict", NULL});
	for (size_t i = 0; i < titles.count; i++)
		printer_cell(printer, "%s", titles.items[i]);
	for (size_t arm = 0; arm < comparison->arm_count; arm++)
		add_row(printer, comparison, arm, &metrics);
	printer_table_end(printer);
	strings_finish(&metrics);
	strings_finish(&titles);
	text_finish(&alignment);
}

static void add_scaling(struct printer *printer, const char *metric, const struct knob *knob)
{
	const char *what = knob->is_size ? "the pixels" : knob->name;
	const char *subject = string_equal(metric, METRIC_DEFAULT) ? "Frame time" : metric;
	double step = knob->is_size ? 1e6 : 1;
	struct text line = {0};
	if (knob->is_linear && isfinite(knob->slope_low)) {
		bool has_one_sign = knob->slope_low * knob->slope_high > 0;
		double low = has_one_sign ? fmin(fabs(knob->slope_low), fabs(knob->slope_high)) : 0;
		double high = fmax(fabs(knob->slope_low), fabs(knob->slope_high));
		AUTO_FREE char *unit = knob->is_size ? string_copy("each million pixels")
		                                     : string_format("each step of 1 in %s", knob->name);
		text_printf(&line, "%s %s by %s for %s (95%% interval %s to %s). ", subject,
		            knob->slope < 0 ? "falls" : "grows",
		            metric_format(metric, fabs(knob->slope) * step).text, unit,
		            metric_format(metric, low * step).text, metric_format(metric, high * step).text);
		if (knob->slope > 0)
			text_printf(&line, "The fixed cost is %s. ",
			            metric_format(metric, fmax(knob->fixed, 0)).text);
	}
	if (isfinite(knob->exponent_low))
		text_printf(&line, "Over this range, %s scales with %s to the power of %.2f (%.2f to %.2f).",
		            string_equal(metric, METRIC_DEFAULT) ? "frame time" : metric, what,
		            knob->exponent, knob->exponent_low, knob->exponent_high);
	if (line.length)
		printer_line(printer, TONE_PLAIN, "%s", text_string(&line));
	text_finish(&line);
}

static void add_cap_remedy(struct text *line, const struct comparison *comparison)
{
	const struct cap_decision *cap = &comparison->cap;
	size_t missing = 0;
	for (size_t arm = 0; arm < comparison->arm_count; arm++)
		missing += comparison->arms[arm].misses_cap;
	if (cap->remedy == CAP_REMEDY_NONE)
		return;
	text_printf(line,
	            cap->remedy == CAP_REMEDY_NO_VSYNC ? ", with vsync lifted from %s Hz"
	                                               : ", in busy time under a cap of %s Hz",
	            format_number(cap->hz).text);
	text_printf(line, ", which %zu of %zu meet", comparison->arm_count - missing, comparison->arm_count);
}

void sweep_report(struct printer *printer, const struct comparison *comparison)
{
	bool is_capped = comparison_authority(comparison).cap >= CAP_POSSIBLE &&
	                 !string_equal(comparison->metric, METRIC_BUSY);
	if (!printer_is_document(printer))
		add_table(printer, comparison);
	printer_gap(printer);
	for (size_t i = 0; i < comparison->knobs.count; i++) {
		const struct knob *knob = &comparison->knobs.items[i];
		struct text line = {0};
		if (knob->effect == EFFECT_CLEAR)
			text_printf(&line, "%s has an effect: up to %s against %s", knob->name,
			            format_signed_percent(knob->largest_change).text, knob->values.items[0]);
		else if (knob->effect == EFFECT_NONE)
			text_printf(&line, "%s has no effect to within %g%%", knob->name,
			            comparison->threshold * 100);
		else
			text_printf(&line, "%s shows no clear effect yet: %s", knob->name,
			            comparison->stop == STOP_PAIRS
			                    ? "raise --pairs, or go on with --resume"
			                    : "raise --budget or --threshold, or go on with --resume");
		text_printf(&line, " (%s, ", format_count(comparison_fewest_pairs(comparison), "pair").text);
		headline_add_method(&line, comparison);
		add_cap_remedy(&line, comparison);
		if (is_capped && knob->effect != EFFECT_CLEAR)
			text_add(&line, ", but a frame cap hides changes");
		if (segments_picture(&comparison->arms[0].segments) == PICTURE_STILL)
			text_add(&line, ", but the picture never moved: " STILL_ADVICE);
		printer_statement(printer, knob->effect == EFFECT_INCONCLUSIVE ? TONE_DOUBTFUL : TONE_STRONG,
		                  text_string(&line));
		text_finish(&line);
		if (knob->effect == EFFECT_CLEAR)
			add_scaling(printer, comparison->metric, knob);
	}
	printer_slot(printer, SLOT_ANSWER);
	if (printer_is_document(printer))
		add_table(printer, comparison);
}
