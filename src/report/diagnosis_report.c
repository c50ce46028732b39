#include "report/diagnosis_report.h"

#include <math.h>

#include "base/memory.h"
#include "report/headline.h"
#include "report/probe_report.h"

/* Less is within the noise. */
#define MIN_SHOWN_SHARE 0.02
#define MIN_EXAMINED_SHARE 0.2

enum {
	BRIEF_ROWS = 3,
	TOP_ROWS = 10
};

static void add_trials(struct printer *printer, const struct diagnosis *diagnosis)
{
	static const char *const meanings[TRIAL_COUNT] = {
		[TRIAL_NO_FRAGMENTS] = "1. shade almost no pixels",
		[TRIAL_ONE_TRIANGLE] = "2. as 1, and draw one triangle a call",
		[TRIAL_NO_DRAWS] = "3. as 2, and skip the draw calls",
		[TRIAL_DELAYED] = "4. as 3, and add a known delay",
		[TRIAL_DROP_REDUNDANT] = "untouched, less redundant state changes"};
	if (diagnosis->pairs == 0)
		return;
	printer_gap(printer);
	bool has_steps = !isnan(diagnosis->trials[TRIAL_NO_DRAWS].change);
	printer_line(printer, TONE_FAINT, "%sChanges are from the untouched program (%s, %s):",
	             has_steps ? "Experiments 1 to 4 build on each other. " : "",
	             format_count(diagnosis->pairs, "pair").text,
	             diagnosis->schedule == SCHEDULE_LOCKSTEP ? "lockstep" : "whole runs");
	printer_table_begin(printer, "llrrr");
	printer_cells(printer,
	              (const char *const[]){"experiment", "", "frame time", "change", "95% interval", NULL});
	for (size_t i = 1; i < TRIAL_COUNT; i++) {
		const struct trial_result *trial = &diagnosis->trials[i];
		AUTO_FREE char *interval = headline_interval(
			&(struct effect){.low = trial->low, .high = trial->high, .difference_low = NAN});
		const char *meaning = i == TRIAL_DELAYED && !has_steps ? "add a known delay" : meanings[i];
		if (!isnan(trial->change))
			printer_cells(printer,
			              (const char *const[]){
					      trial_names[i], meaning, format_duration(trial->mean_ns).text,
					      format_signed_percent(trial->change).text, interval, NULL});
	}
	printer_table_end(printer);
	double grown_ns =
		diagnosis->trials[TRIAL_DELAYED].mean_ns - diagnosis->trials[TRIAL_NO_DRAWS].mean_ns;
	if (isfinite(grown_ns) && diagnosis->delay_ns > 0)
		printer_line(
			printer, TONE_FAINT,
			"The delay of %s made the frames of 3 longer by %s. Under a frame cap they would "
			"not grow.",
			format_duration(diagnosis->delay_ns).text, format_duration(fmax(grown_ns, 0)).text);
}

static void add_shares(struct printer *printer, const struct diagnosis *diagnosis)
{
	if (isnan(diagnosis->shares[0]))
		return;
	printer_gap(printer);
	printer_table_begin(printer, "lrrl");
	printer_cells(printer, (const char *const[]){"part", "share", "a frame", "", NULL});
	for (size_t i = 0; i < BOUND_PART_COUNT; i++) {
		if (!(diagnosis->shares[i] >= MIN_SHOWN_SHARE))
			continue;
		printer_cell(printer, "%s", bound_names[i]);
		printer_cell(printer, "%.0f%%", diagnosis->shares[i] * 100);
		printer_cells(printer,
		              (const char *const[]){
				      format_duration(diagnosis->shares[i] * diagnosis->frame_ns).text,
				      bound_meanings[i], NULL});
	}
	printer_table_end(printer);
}

/* The tables that look inside the large parts. */
static void add_tops(struct printer *printer, const struct diagnosis *diagnosis)
{
	static const unsigned tables[BOUND_PART_COUNT] = {
		[BOUND_CPU] = 1U << RANKING_FUNCTIONS,
		[BOUND_DRIVER] = 1U << RANKING_CALLS | 1U << RANKING_REDUNDANT,
		[BOUND_FRAGMENT] = 1U << RANKING_CALLS,
		[BOUND_GEOMETRY] = 1U << RANKING_CALLS,
		[BOUND_SYNC] = 1U << RANKING_CALLS,
		[BOUND_LOCK] = 1U << RANKING_LOCKS,
		[BOUND_SLEEP] = 1U << RANKING_THREADS | 1U << RANKING_WAITS,
	};
	unsigned shown = diagnosis->bound == BOUND_UNKNOWN ? tables[BOUND_CPU] | tables[BOUND_SYNC] : 0;
	for (size_t i = 0; i < BOUND_PART_COUNT; i++)
		shown |= diagnosis->shares[i] >= MIN_EXAMINED_SHARE ? tables[i] : 0;
	for (size_t i = 0; i < RANKING_COUNT; i++) {
		if (shown & 1U << i)
			probe_report_ranking(printer, &diagnosis->rankings, i,
			                     printer_is_brief(printer) ? BRIEF_ROWS : TOP_ROWS);
	}
}

static void add_answer(struct printer *printer, const struct diagnosis *diagnosis)
{
	printer_gap(printer);
	AUTO_FREE char *bound = string_format("Bound: %s", bound_names[diagnosis->bound]);
	printer_statement(printer, diagnosis->bound == BOUND_UNKNOWN ? TONE_DOUBTFUL : TONE_STRONG, bound);
	printer_line(printer, TONE_PLAIN, "%s%s%s",
	             diagnosis->summary ? diagnosis->summary : "The program could not be measured.",
	             diagnosis->advice ? " " : "", diagnosis->advice ? diagnosis->advice : "");
	if (diagnosis->is_software)
		printer_line(
			printer, TONE_PLAIN,
			"This is a software renderer: its rasteriser plays the GPU, and a real one may be "
			"bound by something else.");
	printer_slot(printer, SLOT_ANSWER);
	if (diagnosis->next_command) {
		AUTO_FREE char *line = string_format("Next: %s", diagnosis->next_command);
		printer_statement(printer, TONE_PLAIN, line);
	}
}

void diagnosis_report(struct printer *printer, const struct diagnosis *diagnosis, const char *folder)
{
	if (printer_is_document(printer)) {
		printer_heading(printer, 1, diagnosis->command);
		add_answer(printer, diagnosis);
		printer_findings(printer, &diagnosis->findings);
		printer_heading(printer, 2, "Evidence");
	} else if (diagnosis->command) {
		printer_statement(printer, TONE_STRONG, diagnosis->command);
	}
	if (isfinite(diagnosis->frame_ns))
		printer_line(printer, TONE_PLAIN, "%s%s%s a frame",
		             diagnosis->renderer ? diagnosis->renderer : "", diagnosis->renderer ? ", " : "",
		             format_duration(diagnosis->frame_ns).text);
	add_trials(printer, diagnosis);
	add_shares(printer, diagnosis);
	add_tops(printer, diagnosis);
	if (printer_is_document(printer))
		return;
	printer_findings(printer, &diagnosis->findings);
	add_answer(printer, diagnosis);
	printer_results(printer, folder);
}
