#include "report/bisection_report.h"

#include "base/memory.h"
#include "base/units.h"
#include "report/headline.h"

static void add_step(struct printer *printer, const char *commit, const char *side,
                     const struct estimate *estimate, const char *words)
{
	printer_cell(printer, "%.12s", commit);
	printer_cells(printer,
	              (const char *const[]){
			      side, headline_estimate(estimate).text,
			      estimate->pairs ? format_number((double)estimate->pairs).text : "", NULL});
	printer_cell(printer, "%.70s", words ? words : "");
}

static char *answer_of(const struct bisection *bisection)
{
	const struct estimate *own = &bisection->own;
	struct formatted interval = headline_estimate_interval(own);
	if (!bisection->commit)
		return string_copy(bisection->is_finished
		                           ? "No single commit was found."
		                           : "The search is not finished. The same command resumes it.");
	return string_format("%s is the commit: %s (%s%s%s%s)", bisection->commit,
	                     headline_estimate(own).text, *interval.text ? "95% interval " : "",
	                     interval.text, *interval.text ? "; " : "",
	                     format_count(own->pairs, "pair").text);
}

void bisection_report(struct printer *printer, const struct bisection *bisection, const char *folder)
{
	printer_heading(printer, 1, "framelab bisect");
	printer_line(printer, TONE_PLAIN, "%s in %s after %.12s", bisection->metric,
	             format_count(bisection->commit_count, "commit").text, bisection->good);
	printer_table_begin(printer, "llrrl");
	printer_cells(printer, (const char *const[]){"commit", "", "against good", "pairs", "", NULL});
	add_step(printer, bisection->bad, "the end", &bisection->whole, NULL);
	for (size_t i = 0; i < bisection->step_count; i++) {
		const struct bisect_step *step = &bisection->steps[i];
		AUTO_FREE char *side =
			string_format("%s%s", step->is_sure || step->side == SIDE_SKIPPED ? "" : "probably ",
		                      side_names[step->side]);
		add_step(printer, step->commit, side, &step->estimate, step->subject);
	}
	printer_table_end(printer);
	printer_findings(printer, &bisection->findings);
	printer_gap(printer);
	for (size_t i = 0; !bisection->commit && i < bisection->candidates.count; i++)
		printer_line(printer, TONE_PLAIN, "Candidate: %s", bisection->candidates.items[i]);
	AUTO_FREE char *answer = answer_of(bisection);
	printer_statement(printer, bisection->commit ? TONE_STRONG : TONE_DOUBTFUL, answer);
	if (bisection->subject)
		printer_line(printer, TONE_PLAIN, "  %s", bisection->subject);
	printer_results(printer, folder);
}
