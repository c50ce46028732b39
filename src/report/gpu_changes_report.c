#include "report/gpu_changes_report.h"

#include <math.h>

#include "base/memory.h"
#include "base/units.h"

/* A smaller change of a pass's draws is not given as a cause. */
#define MIN_CALLS_CHANGE 0.05

enum {
	BRIEF_ROWS = 5,
	VERBOSE_ROWS = 40,
	BRIEF_DIFFS = 2,
	BRIEF_DIFF_LINES = 14,
	VERBOSE_DIFF_LINES = 400
};

static bool is_shown(const struct gpu_change *change, size_t arm, bool is_shader)
{
	return change->arm == arm && change->is_shader == is_shader &&
	       (gpu_change_is_clear(change) || change->status != GPU_KEPT);
}

static struct formatted format_time(double ns)
{
	return isnan(ns) ? (struct formatted){""} : format_duration(ns);
}

static char *describe_difference(double ns)
{
	return isnan(ns) ? string_copy("")
	                 : string_format("%s%s", ns < 0 ? "-" : "+", format_duration(fabs(ns)).text);
}

static void add_row(struct printer *printer, const struct gpu_change *change)
{
	AUTO_FREE char *difference = describe_difference(change->difference_ns);
	AUTO_FREE char *low = describe_difference(change->low_ns);
	AUTO_FREE char *high = describe_difference(change->high_ns);
	struct text name = {0};
	printer_cell(printer, "%s", change->status == GPU_ADDED ? "" : format_time(change->baseline_ns).text);
	printer_cell(printer, "%s", change->status == GPU_REMOVED ? "" : format_time(change->ns).text);
	printer_cell(printer, "%s", difference);
	printer_cell(printer, "%s%s%s", low, *low ? " to " : "", high);
	text_add(&name, change->name);
	if (change->baseline_name)
		text_printf(&name, ", was %s", change->baseline_name);
	if (change->status == GPU_EDITED && !change->is_shader)
		text_add(&name, " (shader edited)");
	else if (change->status != GPU_KEPT)
		text_printf(&name, " (%s)", gpu_status_names[change->status]);
	printer_cell(printer, "%s", text_string(&name));
	text_finish(&name);
}

static void add_table(struct printer *printer, const struct comparison *comparison, size_t arm,
                      bool is_shader)
{
	const struct gpu_changes *changes = &comparison->gpu_changes;
	size_t max_rows = printer_is_brief(printer) ? BRIEF_ROWS : VERBOSE_ROWS;
	size_t rows = 0;
	for (size_t i = 0; i < changes->count && rows < max_rows; i++) {
		if (!is_shown(&changes->items[i], arm, is_shader))
			continue;
		if (rows++ == 0) {
			printer_gap(printer);
			printer_table_begin(printer, "rrrrl");
			printer_cells(printer, (const char *const[]){comparison->arms[0].name,
			                                             comparison->arms[arm].name, "GPU time",
			                                             "95% interval",
			                                             is_shader ? "shader" : "pass", NULL});
		}
		add_row(printer, &changes->items[i]);
	}
	if (rows > 0)
		printer_table_end(printer);
}

static void add_diffs(struct printer *printer, const struct gpu_changes *changes, size_t arm)
{
	bool is_brief = printer_is_brief(printer);
	size_t count = 0;
	for (size_t i = 0; i < changes->count && (!is_brief || count < BRIEF_DIFFS); i++) {
		const struct gpu_change *change = &changes->items[i];
		if (change->arm != arm || !change->diff)
			continue;
		count++;
		printer_gap(printer);
		printer_line(printer, TONE_FAINT, "The edit of the shader %s, in %s:", change->name,
		             change->pass ? change->pass : "no pass");
		printer_listing(printer, change->diff, is_brief ? BRIEF_DIFF_LINES : VERBOSE_DIFF_LINES);
	}
}

static char *describe_cause(const struct gpu_change *pass)
{
	bool has_other_calls =
		fabs(pass->calls - pass->baseline_calls) > pass->baseline_calls * MIN_CALLS_CHANGE;
	struct text cause = {0};
	if (pass->status == GPU_EDITED)
		text_add(&cause, "; its shader changed");
	if (has_other_calls)
		text_printf(&cause, "%s it has %s draws and dispatches a frame, against %s",
		            cause.length ? ", and" : ";", format_number(pass->calls).text,
		            format_number(pass->baseline_calls).text);
	text_add(&cause, ".");
	return text_take(&cause);
}

static void add_headline(struct printer *printer, const struct comparison *comparison, size_t arm)
{
	const struct gpu_changes *changes = &comparison->gpu_changes;
	const struct gpu_change *timed = NULL;
	for (const struct gpu_change *pass = changes->items; pass < changes->items + changes->count; pass++) {
		if (pass->arm != arm || pass->is_shader || isnan(pass->low_ns))
			continue;
		timed = pass;
		if (!gpu_change_is_clear(pass))
			continue;
		AUTO_FREE char *cause = describe_cause(pass);
		printer_gap(printer);
		if (pass->status == GPU_ADDED)
			printer_line(printer, TONE_STRONG, "The %s pass is new in %s, and takes %s.",
			             pass->name, comparison->arms[arm].name, format_duration(pass->ns).text);
		else if (pass->status == GPU_REMOVED)
			printer_line(printer, TONE_STRONG, "The %s pass is gone in %s, and took %s.",
			             pass->name, comparison->arms[arm].name,
			             format_duration(pass->baseline_ns).text);
		else
			printer_line(printer, TONE_STRONG, "The %s pass went from %s to %s%s", pass->name,
			             format_duration(pass->baseline_ns).text, format_duration(pass->ns).text,
			             cause);
		return;
	}
	if (!timed)
		return;
	printer_gap(printer);
	printer_line(printer, TONE_PLAIN,
	             "No pass of %s clearly changed its GPU time, in %s under --with passes.",
	             comparison->arms[arm].name, format_count(timed->pairs, "pair").text);
}

void gpu_changes_report(struct printer *printer, const struct comparison *comparison, size_t arm)
{
	if (comparison->gpu_changes.count == 0)
		return;
	add_table(printer, comparison, arm, false);
	add_table(printer, comparison, arm, true);
	add_diffs(printer, &comparison->gpu_changes, arm);
	add_headline(printer, comparison, arm);
}
