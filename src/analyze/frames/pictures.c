#include "analyze/frames/pictures.h"

#include <math.h>

#include "base/memory.h"

/* A picture that stays this long is seen as a stop, at any frame rate worth measuring. */
#define HOLD_NS (100 * MILLISECOND_NS)
/* Unless nearly every look found a new picture, those that were missed were probably repeats too. */
#define OVERRUN_SHARE 0.02
#define NEARLY_ALL 0.9

void pictures_analyse(const struct pictures *pictures, struct period period, struct metrics *metrics,
                      struct findings *findings)
{
	if (pictures->count == 0)
		return;
	int64_t from_ns = MAX(period.from_ns, pictures->items[0].time_ns);
	int64_t to_ns = MIN(period.to_ns, pictures->end_ns);
	int64_t longest_ns = 0;
	double black_ns = 0;
	double changes = 0;
	double holds = 0;
	if (to_ns <= from_ns)
		return;
	for (size_t i = 0; i < pictures->count; i++) {
		const struct picture *picture = &pictures->items[i];
		int64_t end_ns = i + 1 < pictures->count ? MIN(picture[1].time_ns, to_ns) : to_ns;
		int64_t shown_ns = MAX(end_ns - MAX(picture->time_ns, from_ns), 0);
		changes += picture->time_ns > from_ns && picture->time_ns <= to_ns;
		holds += shown_ns >= HOLD_NS;
		longest_ns = MAX(longest_ns, shown_ns);
		black_ns += picture->is_black ? (double)shown_ns : 0;
	}
	double watched_ns = (double)(to_ns - from_ns);
	metrics_set(metrics, METRIC_WINDOW_WATCHED_NS, watched_ns);
	metrics_set(metrics, METRIC_WINDOW_DISTINCT_COUNT, changes);
	metrics_set(metrics, METRIC_WINDOW_DISTINCT_FPS, changes * 1e9 / watched_ns);
	metrics_set(metrics, METRIC_WINDOW_HOLDS, holds);
	metrics_set(metrics, METRIC_WINDOW_LONGEST_HOLD_NS, (double)longest_ns);
	metrics_set(metrics, METRIC_WINDOW_BLACK_SHARE, black_ns / watched_ns);
	double updates = (double)pictures->updates;
	double merged = (double)pictures->merged_updates;
	if (merged > OVERRUN_SHARE * updates && (double)pictures->count >= NEARLY_ALL * (updates - merged))
		finding_hint(findings_add(findings, FINDING_WATCH_OVERRUN,
		                          "%s of the window's updates were drawn over before framelab could "
		                          "read them, so "
		                          "the distinct rate may be higher.",
		                          format_percent(merged / updates).text),
		             "Cap the program or make its window smaller. A program that draws each frame in "
		             "parts gives this too.");
}
