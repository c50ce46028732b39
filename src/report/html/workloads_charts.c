/* Draws each workload's change with its interval, and the geometric mean above them. */
#include <math.h>

#include "base/memory.h"
#include "report/headline.h"
#include "report/html/plot.h"
#include "report/html/result_charts.h"

/* A wider interval that has no verdict would squeeze all other rows into a corner of the chart. */
#define MAX_UNCLEAR_WIDTH 0.5

static void add_row(struct forest *forest, const struct workloads *workloads, const char *name,
                    const struct effect *effect)
{
	const struct comparison *outline = &workloads->outline;
	if (!isfinite(effect->change))
		return;
	AUTO_FREE char *label = outline->arm_count > 2
	                                ? string_format("%s: %s", name, outline->arms[effect->arm].name)
	                                : string_copy(name);
	AUTO_FREE char *words = string_format("%s %s", format_signed_percent(effect->change).text,
	                                      verdict_names[effect->verdict]);
	bool is_too_wide =
		effect->verdict == VERDICT_INCONCLUSIVE && effect->high - effect->low > MAX_UNCLEAR_WIDTH;
	forest_add(forest, label, words, verdict_tones[effect->verdict], effect->change,
	           is_too_wide ? NAN : effect->low, is_too_wide ? NAN : effect->high);
}

void workloads_charts(struct printer *printer, const struct workloads *workloads)
{
	AUTO_ORDER struct order order = workloads_worst_first(workloads);
	struct forest forest = {
		.x_title = "Change against the first arm",
		.note = "The workloads' bars are joint 95% intervals, and the grey band is the "
			"threshold. A dot without a bar has too few pairs to say much.",
		.threshold = workloads->outline.threshold};
	for (size_t i = 0; i < workloads->overall_count; i++)
		add_row(&forest, workloads, "Overall", &workloads->overalls[i].effect);
	for (size_t i = 0; i < workloads->count; i++) {
		const struct workload *workload = &workloads->items[order_at(order, i)];
		for (size_t e = 0; e < workload->effect_count; e++)
			add_row(&forest, workloads, workload->name, &workload->effects[e]);
	}
	forest_draw(&printer->slots[SLOT_ANSWER], &forest);
}
