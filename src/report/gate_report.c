#include "report/gate_report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "model/metrics.h"
#include "report/changes.h"
#include "report/headline.h"

enum {
	MAX_BRIEF_ROWS = 6,
	MAX_QUIET_ROWS = 12,
	MAX_NAMED_SCENARIOS = 3,
	MAX_DETAILED_SCENARIOS = 2
};

static void add_checks(struct printer *printer, const struct gate_scenario *scenario)
{
	size_t shown = 0;
	size_t max_quiet_rows = printer_is_brief(printer) ? MAX_BRIEF_ROWS : MAX_QUIET_ROWS;
	struct changes changes = {0};
	for (size_t i = 0; i < scenario->check_count; i++) {
		const struct gate_check *check = &scenario->checks[i];
		changes_add(&changes, check->metric, check->head - check->base,
		            gate_outcome_names[check->outcome]);
	}
	printer_table_begin(printer, "lrrrrrrl");
	printer_cells(printer, (const char *const[]){"metric", "base", "head", "change", "95% interval",
	                                             "threshold", "rerun", "", NULL});
	for (int outcome = GATE_REGRESSED; outcome >= 0; outcome--) {
		for (size_t i = 0;
		     i < scenario->check_count && (outcome > GATE_INCONCLUSIVE || shown < max_quiet_rows);
		     i++) {
			const struct gate_check *check = &scenario->checks[i];
			if ((int)check->outcome != outcome)
				continue;
			AUTO_FREE char *label =
				changes_label(&changes, check->metric, check->head - check->base,
			                      gate_outcome_names[outcome]);
			if (printer->is_verbose)
				string_replace(&label, check->metric);
			if (!label)
				continue;
			bool has_pairs = check->first.pairs > 0;
			printer_cells(printer,
			              (const char *const[]){
					      label,
					      has_pairs ? metric_format(check->metric, check->base).text : "",
					      has_pairs ? metric_format(check->metric, check->head).text : "",
					      headline_estimate(&check->first).text,
					      headline_estimate_interval(&check->first).text,
					      check->threshold < 1e6 ? format_percent(check->threshold).text
								     : "none",
					      headline_estimate(&check->rerun).text,
					      gate_outcome_names[outcome], NULL});
			shown++;
		}
	}
	printer_table_end(printer);
	changes_finish(&changes);
	if (shown < scenario->check_count)
		printer_line(printer, TONE_FAINT, "  and %zu more in gate.json",
		             scenario->check_count - shown);
}

static void add_scenario(struct printer *printer, const struct gate_scenario *scenario)
{
	printer_heading(printer, 2, scenario->id);
	printer_line(printer, scenario_tones[scenario->status], "%s: %s", scenario->id,
	             scenario_status_names[scenario->status]);
	if (scenario->reason)
		printer_line(printer, TONE_PLAIN, "%s", scenario->reason);
	if (scenario->check_count > 0)
		add_checks(printer, scenario);
	for (size_t i = 0; i < scenario->budget_count; i++) {
		const struct budget_check *budget = &scenario->budgets[i];
		if (!isnan(budget->head)) {
			const char *outcome = "broken, but not in the rerun";
			if (budget->outcome == GATE_REGRESSED)
				outcome = "broken, in the rerun too";
			else if (budget->outcome == GATE_PASSED)
				outcome = "kept";
			else if (isnan(budget->rerun))
				outcome = "broken, and the rerun gave no figure";
			printer_line(printer, budget->outcome == GATE_REGRESSED ? TONE_BAD : TONE_PLAIN,
			             "%s is %s, and its budget is at %s %s: %s", budget->metric,
			             metric_format(budget->metric, budget->head).text,
			             budget->is_floor ? "least" : "most",
			             metric_format(budget->metric, budget->limit).text, outcome);
		}
	}
	if (gate_scenario_count(scenario, GATE_CHANGED) > 0)
		printer_line(printer, TONE_FAINT,
		             "A metric that only \"changed\" has no known direction: list it under "
		             "lower_is_better or higher_is_better.");
	printer_finding_list(printer, &scenario->findings);
}

static void add_regressed_names(struct text *line, const struct gate *gate)
{
	size_t count = 0;
	for (size_t i = 0; i < gate->scenario_count; i++) {
		if (gate->scenarios[i].status != SCENARIO_REGRESSED)
			continue;
		if (count < MAX_NAMED_SCENARIOS)
			text_printf(line, "%s%s", count ? ", " : ": ", gate->scenarios[i].id);
		count++;
	}
	if (count > MAX_NAMED_SCENARIOS)
		text_printf(line, " and %zu more", count - MAX_NAMED_SCENARIOS);
}

static void explain_thresholds(struct printer *printer, const struct gate *gate)
{
	size_t checks = 0;
	size_t calibrated = 0;
	for (size_t s = 0; s < gate->scenario_count; s++) {
		for (size_t i = 0; i < gate->scenarios[s].check_count; i++) {
			const struct gate_check *check = &gate->scenarios[s].checks[i];
			checks++;
			calibrated += check->calibrated_bound >= check->threshold;
		}
	}
	if (checks == 0)
		return;
	printer_line(printer, TONE_FAINT,
	             "A metric regresses if it is worse by more than its threshold, its interval does not "
	             "contain 0%%, and a rerun shows the same. The threshold is the smallest change that "
	             "matters (--threshold, or the scenario's)%s.",
	             calibrated ? ", or the metric's calibrated noise on this machine where that is larger"
	                        : "");
}

/* A scenario in which everything passed needs no table. */
static bool is_quiet(const struct printer *printer, const struct gate *gate,
                     const struct gate_scenario *scenario)
{
	size_t passed = gate_scenario_count(scenario, GATE_PASSED);
	return printer_is_brief(printer) && gate->scenario_count > MAX_DETAILED_SCENARIOS &&
	       scenario->status == SCENARIO_PASSED &&
	       passed == scenario->check_count + scenario->budget_count;
}

static void add_answer(struct printer *printer, const struct gate *gate)
{
	struct text line = {0};
	size_t counts[GATE_OUTCOME_COUNT] = {0};
	size_t regressed = gate_count(gate, SCENARIO_REGRESSED);
	bool is_invalid = findings_status(&gate->findings) == SEVERITY_INVALID;
	for (size_t i = 0; i < gate->scenario_count * GATE_OUTCOME_COUNT; i++)
		counts[i % GATE_OUTCOME_COUNT] +=
			gate_scenario_count(&gate->scenarios[i / GATE_OUTCOME_COUNT], i % GATE_OUTCOME_COUNT);
	if (regressed)
		text_printf(&line, "%.12s regresses in %s", gate->head,
		            format_count(regressed, "scenario").text);
	else
		text_printf(&line,
		            is_invalid ? "%.12s could not be checked in full"
		                       : "No regression was found in %.12s",
		            gate->head);
	text_printf(&line, " against %.12s", gate->base);
	add_regressed_names(&line, gate);
	for (int i = GATE_REGRESSED, listed = 0; i >= 0; i--) {
		if (counts[i] > 0)
			text_printf(&line, "%s%zu %s", listed++ ? ", " : "; of its checks, ", counts[i],
			            gate_outcome_names[i]);
	}
	size_t skipped = gate_count(gate, SCENARIO_SKIPPED);
	if (skipped > 0)
		text_printf(&line, "; %s skipped", format_count(skipped, "scenario").text);
	printer_gap(printer);
	enum tone tone = TONE_GOOD;
	if (regressed || is_invalid)
		tone = TONE_BAD;
	else if (counts[GATE_INCONCLUSIVE] + counts[GATE_CHANGED])
		tone = TONE_DOUBTFUL;
	printer_statement(printer, tone, text_string(&line));
	if (printer_is_document(printer))
		explain_thresholds(printer, gate);
	if (counts[GATE_INCONCLUSIVE] > 0)
		printer_line(
			printer, TONE_FAINT,
			"An inconclusive metric may be worse by as much as its interval allows. --budget "
			"or --pairs gives it more runs.");
	if (regressed && !gate->is_enforced)
		printer_line(printer, TONE_FAINT, "The gate is advisory: with --enforce it exits with 1.");
	text_finish(&line);
}

void gate_report(struct printer *printer, const struct gate *gate, const char *folder)
{
	bool is_document = printer_is_document(printer);
	printer_heading(printer, 1, "framelab gate");
	if (is_document)
		add_answer(printer, gate);
	printer_slot(printer, SLOT_ANSWER);
	struct strings quiet = {0};
	for (size_t i = 0; i < gate->scenario_count; i++) {
		if (is_quiet(printer, gate, &gate->scenarios[i]))
			strings_add(&quiet, gate->scenarios[i].id);
		else
			add_scenario(printer, &gate->scenarios[i]);
	}
	AUTO_FREE char *names = strings_join(&quiet, ", ");
	if (quiet.count > 0)
		printer_line(printer, TONE_GOOD, "Passed: %s", names);
	strings_finish(&quiet);
	printer_findings(printer, &gate->findings);
	if (!is_document) {
		printer_gap(printer);
		explain_thresholds(printer, gate);
		add_answer(printer, gate);
	}
	printer_results(printer, folder);
}
