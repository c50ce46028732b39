#include "suite/gate_faults.h"

#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "experiment/image_files.h"
#include "model/image.h"

enum {
	BASE,
	HEAD
};

/* One that `these` have and `those` lack. */
static const char *odd_metric(const struct scenario *scenario, const struct metrics *these,
                              const struct metrics *those)
{
	for (size_t i = 0; i < these->count; i++) {
		const char *name = these->items[i].name;
		bool is_in_place = i < those->count && string_equal(those->items[i].name, name);
		if (!is_in_place && metric_is_programs_own(name, scenario->parser.kind) &&
		    isnan(metrics_value(those, name)))
			return name;
	}
	return NULL;
}

/*
 * A comparison drops a bad run's pair and goes on. A gate must not let a head pass that fails now and then.
 */
static char *fault_of_run(const struct scenario *scenario, const struct arm *arm, const struct arm_run *run)
{
	if (!arm_run_is_valid(run))
		return string_format("The head failed in pair %zu: %s", run->pair,
		                     findings_worst(&run->findings)->message);
	const char *extra = odd_metric(scenario, &run->metrics, &arm->runs[0].metrics);
	const char *odd = extra ? extra : odd_metric(scenario, &arm->runs[0].metrics, &run->metrics);
	if (!odd)
		return NULL;
	return string_format("The sample set changed: in pair %zu the head %s %s, unlike in its first run.",
	                     run->pair, extra ? "has" : "lacks", odd);
}

static char *fault_of_pictures(const struct gate_question *question, const struct arm_run *run,
                               const char *folder)
{
	char *fault = NULL;
	for (size_t i = 0; !fault && question->references && i < run->screenshots.count; i++) {
		struct image_diff diff = {0};
		struct error why;
		const char *name = path_name(run->screenshots.items[i]);
		AUTO_FREE char *reference = path_join(question->references, name);
		AUTO_FREE char *candidate =
			string_format("%s/%s/%s", folder, run->folder, run->screenshots.items[i]);
		bool is_read = image_files_compare(reference, candidate, &question->scenario->image_rules,
		                                   &diff, NULL, true, &why);
		AUTO_FREE char *how = is_read ? image_diff_describe(&diff) : string_copy(why.message);
		if (!is_read || diff.outcome != IMAGE_MATCH)
			fault = string_format("The head's %s does not match its reference: %s.", name, how);
		image_diff_finish(&diff);
	}
	return fault;
}

char *gate_find_fault(const struct gate_question *question, const struct comparison *comparison,
                      const char *folder)
{
	const struct arm *arms = comparison->arms;
	char *fault = fault_of_pictures(question, &arms[HEAD].runs[0], folder);
	for (size_t a = question->has_no_base ? BASE : HEAD; a <= HEAD; a++) {
		for (size_t pair = comparison->first_pair; !fault && pair <= comparison->last_pair; pair++) {
			const struct arm_run *run = arm_find_run(&arms[a], pair);
			if (run && !run->abandoned && !findings_find(&run->findings, FINDING_DISTURBED))
				fault = fault_of_run(question->scenario, &arms[a], run);
		}
	}
	if (fault)
		return fault;
	if (!string_equal(arms[BASE].observed, arms[HEAD].observed))
		return string_format("The base said %s, and the head %s.", arms[BASE].observed,
		                     arms[HEAD].observed);
	if (arms[BASE].renderer && arms[HEAD].renderer &&
	    !string_equal(arms[BASE].renderer, arms[HEAD].renderer))
		return string_format("The base drew with %s, and the head with %s.", arms[BASE].renderer,
		                     arms[HEAD].renderer);
	return NULL;
}
