#include "report/workloads_report.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "report/headline.h"

enum {
	MAX_BRIEF_ROWS = 20,
	MAX_BRIEF_NAMES = 3
};

static void add_arms(struct printer *printer, const struct comparison *outline)
{
	printer_table_begin(printer, "ll");
	if (printer_is_document(printer))
		printer_cells(printer, (const char *const[]){"arm", "command", NULL});
	else
		printer_cells(printer, (const char *const[]){"", "", NULL});
	for (size_t i = 0; i < outline->arm_count; i++) {
		const struct arm *arm = &outline->arms[i];
		printer_cells(printer, (const char *const[]){arm->name, arm->command, NULL});
		if (arm->renderer)
			printer_cells(printer, (const char *const[]){"", arm->renderer, NULL});
	}
	printer_table_end(printer);
}

static char *join_names(const struct printer *printer, const struct strings *names)
{
	struct strings shown = *names;
	if (printer_is_brief(printer))
		shown.count = MIN(shown.count, MAX_BRIEF_NAMES);
	AUTO_FREE char *list = strings_join(&shown, ", ");
	if (shown.count == names->count)
		return string_copy(list);
	return string_format("%s and %zu more", list, names->count - shown.count);
}

static bool is_change(enum verdict verdict)
{
	return verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER;
}

static bool is_notable(const struct workload *workload)
{
	for (size_t i = 0; i < workload->effect_count; i++) {
		if (is_change(workload->effects[i].verdict))
			return true;
	}
	return workload->status == WORKLOAD_FAILED || workload->images == WORKLOAD_IMAGES_DIFFER ||
	       workload->crashes > 0;
}

static char *describe_verdict(const struct workloads *workloads, const struct workload *workload,
                              const struct effect *effect)
{
	struct text words = {0};
	text_add(&words, verdict_names[effect->verdict]);
	if (!string_equal(effect->metric, workloads->outline.metric))
		text_printf(&words, ", by %s", effect->metric);
	if (workload->crashes > 0)
		text_printf(&words, "; %s crashed", format_count(workload->crashes, "run").text);
	return text_take(&words);
}

static void add_effect_row(struct printer *printer, const struct workloads *workloads,
                           const struct workload *workload, const struct effect *effect)
{
	static const char *const images[WORKLOAD_IMAGES_COUNT] = {"", "match", "unstable", "DIFFER"};
	AUTO_FREE char *change = headline_change(effect);
	AUTO_FREE char *interval = headline_interval(effect);
	AUTO_FREE char *verdict = describe_verdict(workloads, workload, effect);
	if (workloads->outline.arm_count > 2)
		printer_cell(printer, "%s: %s", workload->name, workloads->outline.arms[effect->arm].name);
	else
		printer_cell(printer, "%s", workload->name);
	printer_cell(printer, "%s", metric_format(effect->metric, effect->baseline_mean).text);
	printer_cells(printer, (const char *const[]){change, interval, NULL});
	printer_cell(printer, "%zu", effect->pairs);
	printer_cells(printer, (const char *const[]){images[workload->images], verdict, NULL});
}

static void add_rows(struct printer *printer, const struct workloads *workloads,
                     const struct workload *workload)
{
	for (size_t i = 0; i < workload->effect_count; i++)
		add_effect_row(printer, workloads, workload, &workload->effects[i]);
	if (workload->effect_count > 0)
		return;
	printer_cells(printer, (const char *const[]){workload->name, "", "", "", "", "", NULL});
	if (workload->status == WORKLOAD_FAILED)
		printer_cell(printer, "failed: %s", workload->reason ? workload->reason : "");
	else
		printer_cell(printer, "not measured");
}

/* Where there is no room for all, the notable workloads keep theirs. */
static void add_table(struct printer *printer, const struct workloads *workloads)
{
	AUTO_ORDER struct order order = workloads_worst_first(workloads);
	size_t room = workloads->count;
	size_t notable = 0;
	size_t shown = 0;
	if (printer_is_brief(printer))
		room = MAX(MAX_BRIEF_ROWS / (workloads->outline.arm_count - 1), 1);
	for (size_t i = 0; i < workloads->count; i++)
		notable += is_notable(&workloads->items[i]);
	size_t room_for_others = room - MIN(room, notable);
	printer_table_begin(printer, "lrrrrll");
	printer_cells(printer,
	              (const char *const[]){"workload", workloads->outline.arms[0].name, "change",
	                                    "joint 95% interval", "pairs", "images", "verdict", NULL});
	for (size_t i = 0; i < workloads->count && shown < room; i++) {
		const struct workload *workload = &workloads->items[order_at(order, i)];
		if (!is_notable(workload) && room_for_others == 0)
			continue;
		room_for_others -= !is_notable(workload);
		add_rows(printer, workloads, workload);
		shown++;
	}
	printer_table_end(printer);
	if (shown < workloads->count)
		printer_line(printer, TONE_FAINT, "-v shows %s.",
		             format_count(workloads->count - shown, "more workload").text);
}

static void count_verdicts(const struct workloads *workloads, size_t arm, size_t *counts)
{
	for (size_t i = 0; i < workloads->count; i++) {
		const struct workload *workload = &workloads->items[i];
		for (size_t e = 0; e < workload->effect_count; e++)
			counts[workload->effects[e].verdict] += workload->effects[e].arm == arm;
	}
}

static void add_count(struct strings *parts, size_t count, const char *words)
{
	if (count > 0)
		strings_add_owned(parts, string_format("%zu %s", count, words));
}

static void add_tally(struct printer *printer, const struct workloads *workloads, size_t arm)
{
	size_t counts[VERDICT_COUNT] = {0};
	struct strings parts = {0};
	size_t failed = workloads_count(workloads, WORKLOAD_FAILED);
	size_t differing = 0;
	count_verdicts(workloads, arm, counts);
	for (size_t i = 0; i < workloads->count; i++)
		differing += workloads->items[i].images == WORKLOAD_IMAGES_DIFFER;
	add_count(&parts, counts[VERDICT_SLOWER], "slower");
	add_count(&parts, counts[VERDICT_FASTER], "faster");
	add_count(&parts, counts[VERDICT_SAME], "same");
	add_count(&parts, counts[VERDICT_INCONCLUSIVE], "inconclusive");
	add_count(&parts, failed, "failed");
	add_count(&parts, workloads_count(workloads, WORKLOAD_NOT_MEASURED), "not measured");
	AUTO_FREE char *list = strings_join(&parts, ", ");
	strings_finish(&parts);
	struct text line = {0};
	text_printf(&line, "%s in %s", workloads->outline.arms[arm].name,
	            format_count(workloads->count, "workload").text);
	if (workloads->shard)
		text_printf(&line, " (shard %s of %" PRIu64 ")", workloads->shard, workloads->match_count);
	text_printf(&line, ": %s", *list ? list : "nothing to compare");
	if (differing > 0)
		text_printf(&line, "; the screenshots differ in %zu", differing);
	text_printf(&line, " (%s)", format_rough_duration((double)workloads->outline.elapsed_ns).text);
	bool is_bad = counts[VERDICT_SLOWER] + failed + differing > 0;
	printer_statement(printer, is_bad ? TONE_BAD : TONE_STRONG, text_string(&line));
	text_finish(&line);
}

static void add_overall(struct printer *printer, const struct workloads *workloads,
                        const struct overall *overall)
{
	const struct effect *effect = &overall->effect;
	struct text line = {0};
	if (isnan(effect->change))
		return;
	text_printf(&line, "Overall, %s: %s, %s (", workloads->outline.arms[effect->arm].name,
	            format_signed_percent(effect->change).text, verdict_names[effect->verdict]);
	if (!isnan(effect->low))
		text_printf(&line, "95%% interval %s to %s; ", format_signed_percent(effect->low).text,
		            format_signed_percent(effect->high).text);
	text_printf(&line, "geometric mean of %s", format_count(overall->workload_count, "workload").text);
	if (overall->workload_count > 1)
		text_printf(&line, ", first %s of each", format_count(workloads->first_pairs, "pair").text);
	text_add(&line, ")");
	printer_statement(printer, verdict_tones[effect->verdict], text_string(&line));
	text_finish(&line);
	AUTO_FREE char *left_out = join_names(printer, &overall->left_out);
	if (overall->left_out.count > 0)
		printer_line(printer, TONE_DOUBTFUL, "The mean leaves out %s.", left_out);
}

static void add_answer(struct printer *printer, const struct workloads *workloads)
{
	size_t counts[VERDICT_COUNT] = {0};
	printer_gap(printer);
	for (size_t i = 0; i < workloads->overall_count; i++) {
		const struct overall *overall = &workloads->overalls[i];
		add_tally(printer, workloads, overall->effect.arm);
		add_overall(printer, workloads, overall);
		count_verdicts(workloads, overall->effect.arm, counts);
	}
	if (counts[VERDICT_INCONCLUSIVE] > 0)
		printer_line(printer, TONE_FAINT,
		             "An inconclusive row may hide a change. --resume gives such rows more pairs.");
}

/* A brief report has only the codes of the notes, as each workload may have its own. */
static void add_findings(struct printer *printer, const struct findings *findings)
{
	struct findings shown = {0};
	struct strings codes = {0};
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		bool matters = finding->severity > SEVERITY_NOTE || finding->id == FINDING_IMAGES_DIFFER;
		if (matters || !printer_is_brief(printer))
			findings_adopt(&shown, finding, finding->severity, NULL);
		else
			strings_add(&codes, finding->code);
	}
	printer_findings(printer, &shown);
	AUTO_FREE char *list = strings_join(&codes, ", ");
	if (codes.count > 0) {
		printer_gap(printer);
		printer_line(printer, TONE_FAINT, "Notes, which -v explains: %s.", list);
	}
	strings_finish(&codes);
	findings_finish(&shown);
}

static void add_conditions(struct printer *printer, const struct comparison *outline)
{
	struct authority authority = comparison_authority(outline);
	AUTO_FREE char *label = authority_label(&authority);
	printer_line(printer, TONE_FAINT, "Compared by %s, with a threshold of %s%s%s.",
	             string_equal(outline->metric, METRIC_DEFAULT) ? "frame time" : outline->metric,
	             format_percent(outline->threshold).text, *label ? ". Conditions: " : "", label);
}

void workloads_report(struct printer *printer, const struct workloads *workloads, const char *folder)
{
	const struct comparison *outline = &workloads->outline;
	if (printer_is_document(printer)) {
		printer_heading(printer, 1, outline->name ? outline->name : "Workloads");
		add_arms(printer, outline);
		add_answer(printer, workloads);
		printer_slot(printer, SLOT_ANSWER);
		printer_heading(printer, 2, "Workloads");
		add_table(printer, workloads);
		add_findings(printer, &outline->findings);
		printer_slot(printer, SLOT_CHARTS);
		printer_gap(printer);
		add_conditions(printer, outline);
		return;
	}
	add_arms(printer, outline);
	add_conditions(printer, outline);
	add_findings(printer, &outline->findings);
	add_table(printer, workloads);
	add_answer(printer, workloads);
	printer_results(printer, folder);
}
