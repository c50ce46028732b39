#include "formats/json/history_json.h"

#include "base/text.h"

static json_t *night_to_json(const struct history *history, const struct series *series, size_t index)
{
	const struct night *night = &history->nights[series->nights[index]];
	return json_pack("{s:I, s:o, s:o, s:o}", "index", (json_int_t)index, "started",
	                 json_text(night->started), "commit", json_text(night->commit), "value",
	                 json_figure(series->values[index]));
}

static void put_series(json_t *object, const struct history *history, const struct series *series,
                       bool has_points)
{
	json_put(object, "scenario", json_text(series->scenario));
	json_put(object, "metric", json_text(series->metric));
	json_put(object, "count", json_integer((json_int_t)series->count));
	json_put(object, "first", night_to_json(history, series, 0));
	json_put(object, "latest", night_to_json(history, series, series->count - 1));
	json_put(object, "noise", json_figure(series->noise));
	json_put(object, "change_points", json_array());
	json_put(object, "creep", json_array());
	for (size_t i = 0; i < series->history_change_count; i++) {
		const struct history_change *history_change = &series->history_changes[i];
		json_t *entry =
			json_append_object(object, history_change->is_step ? "change_points" : "creep");
		json_put(entry, "change", json_figure(history_change_change(history_change)));
		json_put(entry, "before", json_figure(history_change->before));
		json_put(entry, "after", json_figure(history_change->after));
		json_put(entry, "from", night_to_json(history, series, history_change->first));
		json_put(entry, "to", night_to_json(history, series, history_change->last));
		json_put(entry, "setup_changed", json_boolean(history_change->has_new_setup));
	}
	if (!has_points)
		return;
	json_t *points = json_array();
	for (size_t i = 0; i < series->count; i++)
		json_array_append_new(points, night_to_json(history, series, i));
	json_put(object, "points", points);
}

json_t *history_to_json(const struct history *history, bool has_points)
{
	json_t *document = json_result("history");
	json_t *lane = NULL;
	json_put(document, "threshold", json_figure(history->threshold));
	json_put(document, "reports", json_integer((json_int_t)history->night_count));
	json_put(document, "lanes", json_array());
	for (size_t i = 0; i < history->series_count; i++) {
		const struct series *series = &history->series[i];
		if (i == 0 || !string_equal(series->lane, series[-1].lane)) {
			lane = json_append_object(document, "lanes");
			json_put(lane, "lane", json_text(series->lane));
		}
		put_series(json_append_object(lane, "series"), history, series, has_points);
	}
	return document;
}
