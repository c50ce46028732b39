/* The charts of interleaved runs: comparisons, sweeps, diagnoses and gates. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/headline.h"
#include "report/html/plot.h"
#include "report/html/result_charts.h"

enum {
	MAX_TICKS = 10,
	MAX_GATE_ROWS = 30
};

static void draw_verdicts(struct text *html, const struct comparison *comparison)
{
	bool is_frame_time = string_equal(comparison->metric, METRIC_DEFAULT);
	AUTO_FREE char *title =
		string_format("Change in %s against %s", is_frame_time ? "frame time" : comparison->metric,
	                      comparison->arms[0].name);
	AUTO_FREE char *note = string_format(
		"The bar is the 95%% interval, and the grey band the threshold of ±%g%%. %s is better.",
		comparison->threshold * 100,
		metric_traits(comparison->metric).higher_is_better ? "Right" : "Left");
	struct forest forest = {.x_title = title, .note = note, .threshold = comparison->threshold};
	for (size_t i = 0; i + 1 < comparison->arm_count && i < comparison->effect_count; i++) {
		const struct effect *effect = &comparison->effects[i];
		AUTO_FREE char *change = headline_change(effect);
		AUTO_FREE char *words = string_format("%s %s", change, verdict_names[effect->verdict]);
		if (isfinite(effect->change))
			forest_add(&forest, comparison->arms[effect->arm].name, words,
			           verdict_tones[effect->verdict], effect->change, effect->low, effect->high);
	}
	forest_draw(html, &forest);
}

static void draw_pairs(struct text *html, const struct comparison *comparison)
{
	struct plot plot = {.title = string_equal(comparison->metric, METRIC_DEFAULT)
	                                     ? "Mean frame time of each run"
	                                     : comparison->metric,
	                    .y_like = comparison->metric,
	                    .x_title = "Pair, in the order that they ran",
	                    .note = "Lines that rise and fall together show the host drifting, which the "
	                            "pairing cancels."};
	size_t last = 0;
	for (size_t a = 0; a < MIN(comparison->arm_count, PLOT_COLOURS); a++) {
		const struct arm *arm = &comparison->arms[a];
		struct plot_line *line = plot_add_line(&plot, arm->name, a, STYLE_DOTS);
		for (const struct arm_run *run = arm->runs; run && run < arm->runs + arm->run_count; run++) {
			if (!comparison_counts(comparison, run) || !arm_run_is_valid(run))
				continue;
			if (!plot_add_point(line, (double)run->pair,
			                    metrics_value(&run->metrics, comparison->metric)))
				continue;
			strings_add_owned(&line->labels, string_format("pair %zu", run->pair));
			last = MAX(last, run->pair);
		}
	}
	for (size_t pair = comparison->first_pair; pair <= last && last - comparison->first_pair < MAX_TICKS;
	     pair++)
		plot_add_tick(&plot, (double)pair, format_number((double)pair).text);
	text_add(html, last ? "<h2>Pair by pair</h2>\n" : "");
	plot_draw(html, &plot);
}

/* A number, or the pixels of a size; NaN for a word. */
static double amount_of(const struct knob *knob, size_t level)
{
	char *end = NULL;
	double amount = strtod(knob->values.items[level], &end);
	if (end == knob->values.items[level])
		return NAN;
	if (knob->is_size && *end)
		return amount * strtod(end + 1, NULL);
	if (*end)
		return NAN;
	return amount;
}

static void add_sweep_line(struct plot *plot, const struct comparison *comparison, size_t turned,
                           size_t first_arm, bool is_numeric)
{
	const struct knobs *knobs = &comparison->knobs;
	const struct knob *knob = &knobs->items[turned];
	struct text name = {0};
	size_t stride = 1;
	for (size_t k = 0; k < knobs->count; k++) {
		stride *= k > turned ? knobs->items[k].values.count : 1;
		if (k != turned)
			text_printf(&name, "%s%s=%s", name.length ? ", " : "", knobs->items[k].name,
			            knobs->items[k].values.items[knobs_level_at(knobs, k, first_arm)]);
	}
	struct plot_line *line = plot_add_line(plot, name.data, plot->line_count, STYLE_DOTS);
	text_finish(&name);
	for (size_t level = 0; level < knob->values.count; level++) {
		size_t arm = first_arm + level * stride;
		struct plot_point *point =
			plot_add_point(line, is_numeric ? amount_of(knob, level) : (double)level,
		                       comparison_mean(comparison, arm, comparison->metric));
		const struct effect *effect =
			arm > 0 && arm <= comparison->effect_count ? &comparison->effects[arm - 1] : NULL;
		if (point)
			strings_add(&line->labels, knob->values.items[level]);
		if (point && effect && isfinite(effect->low) && effect->change > -1) {
			point->low = point->y * (1 + effect->low) / (1 + effect->change);
			point->high = point->y * (1 + effect->high) / (1 + effect->change);
		}
	}
}

static void draw_sweep(struct text *html, const struct comparison *comparison, size_t turned)
{
	const struct knob *knob = &comparison->knobs.items[turned];
	struct plot plot = {.title = string_equal(comparison->metric, METRIC_DEFAULT) ? "Frame time"
	                                                                              : comparison->metric,
	                    .y_like = comparison->metric,
	                    .x_title = knob->name,
	                    .note = "The bars are the intervals of the change against the first arm.",
	                    .is_from_zero = true};
	bool is_numeric = true;
	/* Values that were not given in rising order stay in theirs. */
	for (size_t level = 1; level < knob->values.count; level++)
		is_numeric = is_numeric && amount_of(knob, level) > amount_of(knob, level - 1);
	plot.x_like = is_numeric && knob->is_size ? "_pixels" : NULL;
	for (size_t level = 0; !is_numeric && level < knob->values.count;
	     level += 1 + knob->values.count / MAX_TICKS)
		plot_add_tick(&plot, (double)level, knob->values.items[level]);
	for (size_t arm = 0; arm < comparison->arm_count && plot.line_count < PLOT_COLOURS; arm++) {
		if (knobs_level_at(&comparison->knobs, turned, arm) == 0)
			add_sweep_line(&plot, comparison, turned, arm, is_numeric);
	}
	plot_draw(html, &plot);
}

void comparison_charts(struct printer *printer, const struct comparison *comparison)
{
	if (findings_status(&comparison->findings) != SEVERITY_INVALID) {
		draw_verdicts(&printer->slots[SLOT_ANSWER], comparison);
		for (size_t i = 0; i < comparison->knobs.count; i++)
			draw_sweep(&printer->slots[SLOT_ANSWER], comparison, i);
	}
	draw_pairs(&printer->slots[SLOT_CHARTS], comparison);
}

void diagnosis_charts(struct printer *printer, const struct diagnosis *diagnosis)
{
	struct forest shares = {.x_title = "Share of the frame"};
	struct forest trials = {
		.x_title = "Change in frame time",
		.note = "Each experiment against the untouched program, with its joint 95% interval."};
	for (size_t i = 0; i < BOUND_PART_COUNT; i++) {
		AUTO_FREE char *words = string_format("%.0f%%", diagnosis->shares[i] * 100);
		if (diagnosis->shares[i] >= 0.005)
			forest_add(&shares, bound_meanings[i], words,
			           diagnosis->bound == i ? TONE_BAD : TONE_PLAIN, diagnosis->shares[i], 0,
			           diagnosis->shares[i]);
	}
	for (size_t i = 1; i < TRIAL_COUNT; i++) {
		const struct trial_result *trial = &diagnosis->trials[i];
		if (isfinite(trial->change))
			forest_add(&trials, trial_names[i], format_signed_percent(trial->change).text,
			           trial->high < 0 ? TONE_GOOD : TONE_PLAIN, trial->change, trial->low,
			           trial->high);
	}
	forest_draw(&printer->slots[SLOT_ANSWER], &shares);
	forest_draw(&printer->slots[SLOT_ANSWER], &trials);
}

void gate_charts(struct printer *printer, const struct gate *gate)
{
	static const enum tone tones[GATE_OUTCOME_COUNT] = {TONE_PLAIN,    TONE_GOOD,     TONE_DOUBTFUL,
	                                                    TONE_DOUBTFUL, TONE_DOUBTFUL, TONE_BAD};
	struct forest forest = {.x_title = "Change against the base",
	                        .note = "The bars are joint 95% intervals, and the grey band is the smallest "
	                                "of their thresholds.",
	                        .threshold = INFINITY};
	for (int outcome = GATE_REGRESSED; outcome >= 0; outcome--) {
		for (size_t s = 0; s < gate->scenario_count; s++) {
			for (size_t i = 0; i < gate->scenarios[s].check_count && forest.count < MAX_GATE_ROWS;
			     i++) {
				const struct gate_check *check = &gate->scenarios[s].checks[i];
				if ((int)check->outcome != outcome || !isfinite(check->first.change) ||
				    !(check->threshold < 1))
					continue;
				AUTO_FREE char *label =
					string_format("%s: %s", gate->scenarios[s].id, check->metric);
				AUTO_FREE char *words = string_format(
					"%s %s", format_signed_percent(check->first.change).text,
					gate_outcome_names[outcome]);
				forest_add(&forest, label, words, tones[outcome], check->first.change,
				           check->first.low, check->first.high);
				forest.threshold = fmin(forest.threshold, check->threshold);
			}
		}
	}
	forest_draw(&printer->slots[SLOT_ANSWER], &forest);
}
