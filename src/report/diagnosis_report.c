#include "report/diagnosis_report.h"

#include <math.h>

#include "base/memory.h"
#include "report/headline.h"
#include "report/probe_report.h"

/* A smaller part of the frame is within the noise. */
#define MIN_SHOWN_SHARE 0.02

enum {
	/* In a brief report, the parts and the one table that looks inside them share these rows. */
	BRIEF_SHARED_ROWS = 5,
	MAX_BRIEF_ROWS = 3,
	TOP_ROWS = 10
};

/* The rankings that look inside each part, as bits. */
static const unsigned rankings_of_part[BOUND_PART_COUNT] = {
	[BOUND_CPU] = 1U << RANKING_FUNCTIONS,
	[BOUND_DRIVER] = 1U << RANKING_CALLS | 1U << RANKING_REDUNDANT,
	[BOUND_FRAGMENT] = 1U << RANKING_PASSES | 1U << RANKING_SHADERS,
	[BOUND_GEOMETRY] = 1U << RANKING_PASSES | 1U << RANKING_SHADERS,
	[BOUND_SYNC] = 1U << RANKING_CALLS,
	[BOUND_LOCK] = 1U << RANKING_LOCKS,
	[BOUND_SLEEP] = 1U << RANKING_THREADS | 1U << RANKING_WAITS,
};

static bool has_steps(const struct diagnosis *diagnosis)
{
	return !isnan(diagnosis->trials[TRIAL_NO_DRAWS].change);
}

/* A brief report has the two checks only where they found something, or where nothing else was tried. */
static bool shows_trial(const struct printer *printer, const struct diagnosis *diagnosis, enum trial trial)
{
	if (isnan(diagnosis->trials[trial].change))
		return false;
	if (!printer_is_brief(printer) || !has_steps(diagnosis))
		return true;
	if (trial == TRIAL_DELAYED)
		return diagnosis->bound == BOUND_CAPPED;
	if (trial == TRIAL_DROP_REDUNDANT)
		return diagnosis->trials[trial].high < 0;
	return true;
}

static void introduce_trials(struct printer *printer, const struct diagnosis *diagnosis)
{
	struct text line = {0};
	if (has_steps(diagnosis))
		text_printf(&line, "Experiments 1 to %d build on each other. ",
		            shows_trial(printer, diagnosis, TRIAL_DELAYED) ? 4 : 3);
	text_add(&line, "Changes are from the untouched program");
	if (!printer_is_brief(printer)) {
		printer_gap(printer);
		text_printf(&line, " (%s, %s)", format_count(diagnosis->pairs, "pair").text,
		            schedule_words[diagnosis->schedule]);
	}
	printer_line(printer, TONE_FAINT, "%s:", text_string(&line));
	text_finish(&line);
}

static void add_trial_row(struct printer *printer, const struct diagnosis *diagnosis, enum trial trial)
{
	static const char *const meanings[TRIAL_COUNT] = {
		[TRIAL_NO_FRAGMENTS] = "1. shade almost no pixels",
		[TRIAL_ONE_TRIANGLE] = "2. as 1, and draw one triangle a call",
		[TRIAL_NO_DRAWS] = "3. as 2, and skip the draw calls",
		[TRIAL_DELAYED] = "4. as 3, and add a known delay",
		[TRIAL_DROP_REDUNDANT] = "only skip redundant state changes"};
	const struct trial_result *result = &diagnosis->trials[trial];
	bool is_lone_delay = trial == TRIAL_DELAYED && !has_steps(diagnosis);
	AUTO_FREE char *interval = headline_interval(
		&(struct effect){.low = result->low, .high = result->high, .difference_low = NAN});
	if (!printer_is_brief(printer))
		printer_cell(printer, "%s", trial_names[trial]);
	printer_cell(printer, "%s", is_lone_delay ? "add a known delay" : meanings[trial]);
	printer_cell(printer, "%s", format_duration(result->mean_ns).text);
	printer_cell(printer, "%s", format_signed_percent(result->change).text);
	printer_cell(printer, "%s", interval);
}

static void explain_delay(struct printer *printer, const struct diagnosis *diagnosis)
{
	double grown_ns =
		diagnosis->trials[TRIAL_DELAYED].mean_ns - diagnosis->trials[TRIAL_NO_DRAWS].mean_ns;
	if (isfinite(grown_ns) && diagnosis->delay_ns > 0)
		printer_line(
			printer, TONE_FAINT,
			"The delay of %s made the frames of 3 longer by %s. Under a frame cap they would "
			"not grow.",
			format_duration(diagnosis->delay_ns).text, format_duration(fmax(grown_ns, 0)).text);
}

static void add_trials(struct printer *printer, const struct diagnosis *diagnosis)
{
	bool has_names = !printer_is_brief(printer);
	if (diagnosis->pairs == 0)
		return;
	introduce_trials(printer, diagnosis);
	printer_table_begin(printer, has_names ? "llrrr" : "lrrr");
	printer_cell(printer, "experiment");
	if (has_names)
		printer_cell(printer, "%s", "");
	printer_cells(printer, (const char *const[]){"frame time", "change", "95% interval", NULL});
	for (enum trial trial = TRIAL_NO_FRAGMENTS; trial < TRIAL_COUNT; trial++) {
		if (shows_trial(printer, diagnosis, trial))
			add_trial_row(printer, diagnosis, trial);
	}
	printer_table_end(printer);
	if (shows_trial(printer, diagnosis, TRIAL_DELAYED))
		explain_delay(printer, diagnosis);
}

/* Returns the number of parts that it showed. */
static size_t add_shares(struct printer *printer, const struct diagnosis *diagnosis)
{
	size_t count = 0;
	if (isnan(diagnosis->shares[0]))
		return 0;
	printer_gap(printer);
	printer_table_begin(printer, "lrrl");
	printer_cells(printer, (const char *const[]){"part", "share", "a frame", "", NULL});
	for (size_t i = 0; i < BOUND_PART_COUNT; i++) {
		if (!(diagnosis->shares[i] >= MIN_SHOWN_SHARE))
			continue;
		printer_cell(printer, "%s", bound_names[i]);
		printer_cell(printer, "%.0f%%", diagnosis->shares[i] * 100);
		printer_cell(printer, "%s", format_duration(diagnosis->shares[i] * diagnosis->frame_ns).text);
		printer_cell(printer, "%s", bound_meanings[i]);
		count++;
	}
	printer_table_end(printer);
	return count;
}

/* Returns, as bits, the rankings of the large parts, or of the largest alone. */
static unsigned choose_rankings(const struct diagnosis *diagnosis, bool only_largest)
{
	unsigned chosen = 0;
	double largest = 0;
	if (diagnosis->bound == BOUND_UNKNOWN)
		chosen = rankings_of_part[BOUND_CPU] | rankings_of_part[BOUND_SYNC];
	for (size_t i = 0; i < BOUND_PART_COUNT; i++) {
		if (!(diagnosis->shares[i] >= DIAGNOSIS_EXAMINED_SHARE))
			continue;
		if (!only_largest) {
			chosen |= rankings_of_part[i];
		} else if (diagnosis->shares[i] > largest) {
			chosen = rankings_of_part[i];
			largest = diagnosis->shares[i];
		}
	}
	return chosen;
}

static void add_suspect(struct printer *printer, const struct suspect *suspect)
{
	AUTO_FREE char *interval = headline_interval(
		&(struct effect){.low = -suspect->high, .high = -suspect->low, .difference_low = NAN});
	printer_cell(printer, "%s", isnan(suspect->gpu_ns) ? "" : format_duration(suspect->gpu_ns).text);
	printer_cell(printer, "%s", isnan(suspect->gain) ? "" : format_signed_percent(-suspect->gain).text);
	printer_cell(printer, "%s", isnan(suspect->gain) ? "" : interval);
	printer_cell(printer, "%s %s", suspect->is_shader ? "shader" : "pass", suspect->name);
}

/* A brief report has so many rows, of which the last is the first shader's. */
static void add_suspects(struct printer *printer, const struct diagnosis *diagnosis, size_t max_rows)
{
	size_t passes = 0;
	while (passes < diagnosis->suspect_count && !diagnosis->suspects[passes].is_shader)
		passes++;
	size_t shown_passes = MIN(passes, MAX(max_rows - (passes < diagnosis->suspect_count), 1));
	printer_gap(printer);
	if (!printer_is_brief(printer))
		printer_line(
			printer, TONE_FAINT,
			"The costliest passes and shaders. Skipping one is the most that a fix can gain:");
	printer_table_begin(printer, "rrrl");
	printer_cells(printer, (const char *const[]){"GPU time", "if skipped", "95% interval", "", NULL});
	for (size_t i = 0; i < shown_passes; i++)
		add_suspect(printer, &diagnosis->suspects[i]);
	for (size_t i = passes; i < diagnosis->suspect_count && shown_passes + i - passes < max_rows; i++)
		add_suspect(printer, &diagnosis->suspects[i]);
	printer_table_end(printer);
}

/* Adds the tables that look inside the large parts. A brief report has the first that is not empty. */
static void add_rankings(struct printer *printer, const struct diagnosis *diagnosis, size_t part_rows)
{
	bool is_brief = printer_is_brief(printer);
	unsigned chosen = choose_rankings(diagnosis, is_brief);
	size_t max_rows = TOP_ROWS;
	if (is_brief && part_rows < BRIEF_SHARED_ROWS)
		max_rows = MIN(BRIEF_SHARED_ROWS - part_rows, MAX_BRIEF_ROWS);
	else if (is_brief)
		max_rows = 1;
	if (diagnosis->suspect_count > 0 && (!is_brief || chosen & 1U << RANKING_PASSES)) {
		/* It has no title there, which leaves room for a row more. */
		add_suspects(printer, diagnosis, max_rows + 1);
		if (is_brief)
			return;
	}
	for (size_t i = 0; i < RANKING_COUNT; i++) {
		if (!(chosen & 1U << i))
			continue;
		bool is_shown = probe_report_ranking(printer, &diagnosis->rankings, i, max_rows);
		if (is_shown && is_brief)
			return;
	}
}

static void add_setting(struct printer *printer, const struct diagnosis *diagnosis)
{
	struct text line = {0};
	if (!isfinite(diagnosis->frame_ns))
		return;
	if (diagnosis->renderer)
		text_printf(&line, "%s, ", diagnosis->renderer);
	if (diagnosis->is_software)
		text_add(&line, "software renderer, ");
	text_printf(&line, "%s a frame", format_duration(diagnosis->frame_ns).text);
	printer_line(printer, TONE_PLAIN, "%s", text_string(&line));
	text_finish(&line);
}

static void add_answer(struct printer *printer, const struct diagnosis *diagnosis)
{
	printer_gap(printer);
	AUTO_FREE char *bound = string_format("Bound: %s", bound_names[diagnosis->bound]);
	printer_statement(printer, diagnosis->bound == BOUND_UNKNOWN ? TONE_DOUBTFUL : TONE_STRONG, bound);
	printer_line(printer, TONE_PLAIN, "%s%s%s",
	             diagnosis->summary ? diagnosis->summary : "The program could not be measured.",
	             diagnosis->advice ? " " : "", diagnosis->advice ? diagnosis->advice : "");
	if (diagnosis->is_software && !printer_is_brief(printer))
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
	/* The next command ends with the program's, so a brief report need not begin with it too. */
	bool has_title = !printer_is_brief(printer) || !diagnosis->next_command;
	if (printer_is_document(printer)) {
		printer_heading(printer, 1, diagnosis->command);
		add_answer(printer, diagnosis);
		printer_findings(printer, &diagnosis->findings);
		printer_heading(printer, 2, "Evidence");
	} else if (diagnosis->command && has_title) {
		printer_statement(printer, TONE_STRONG, diagnosis->command);
	}
	add_setting(printer, diagnosis);
	add_trials(printer, diagnosis);
	size_t part_rows = add_shares(printer, diagnosis);
	add_rankings(printer, diagnosis, part_rows);
	if (printer_is_document(printer))
		return;
	printer_findings(printer, &diagnosis->findings);
	add_answer(printer, diagnosis);
	printer_results(printer, folder);
}
