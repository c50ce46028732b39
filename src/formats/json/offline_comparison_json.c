#include "formats/json/offline_comparison_json.h"

#include <math.h>

#include "formats/json/model_json.h"

static void add_comparison(json_t *document, const struct offline_comparison *offline_comparison,
                           const struct summary *summary)
{
	json_t *entry = json_append_object(document, "comparisons");
	json_put(entry, "arm", json_string("B"));
	json_put(entry, "metric", json_text(summary->name));
	json_put(entry, "notable", json_boolean(summary->is_notable));
	json_put(entry, "change", json_figure(summary->change));
	json_put(entry, "a",
	         json_summary(summaries_find(&offline_comparison->sides[0].summaries, summary->name)));
	json_put(entry, "b", json_summary(summary));
}

json_t *offline_comparison_to_json(const struct offline_comparison *offline_comparison)
{
	const struct summaries *ours = &offline_comparison->sides[1].summaries;
	const struct summary *chosen = summaries_find(ours, offline_comparison->metric);
	json_t *document = json_result("compare");
	json_put_findings(document, &offline_comparison->findings);
	json_put(document, "threshold", json_figure(offline_comparison->threshold));
	for (size_t side = 0; side < 2; side++) {
		json_t *arm = json_append_object(document, "arms");
		json_put(arm, "name", json_string(side ? "B" : "A"));
		json_put_strings(arm, "paths", &offline_comparison->sides[side].paths);
		json_put_strings(arm, "tools", &offline_comparison->sides[side].tools);
	}
	add_comparison(document, offline_comparison, chosen);
	for (size_t i = 0; i < ours->count; i++) {
		if (&ours->items[i] != chosen && !isnan(ours->items[i].baseline_median))
			add_comparison(document, offline_comparison, &ours->items[i]);
	}
	return document;
}
