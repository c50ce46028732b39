#include "analyze/probes/virgl_churn.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "model/probes.h"

#define MIN_COMMANDS_A_FRAME 100
/* Of the frame time: what all the churning commands must cause, and what sorting must save to be advised. */
#define MIN_SHARE 0.01

void virgl_churn_judge(const struct table *state, double frame_ns, struct findings *findings)
{
	struct text list = {0};
	double caused_ns = 0;
	double saved = 0;
	double saved_ns = 0;
	for (size_t row = 0; row < table_row_count(state); row++) {
		double count = ranking_figure(state, row, "per_frame");
		double ns = ranking_figure(state, row, "host_per_frame_ns");
		if (count < MIN_COMMANDS_A_FRAME)
			continue;
		text_printf(&list, "%s%.0f %s commands a frame cause %s", list.length ? "; " : "", count,
		            ranking_name(state, row), format_duration(ns).text);
		caused_ns += ns;
		saved += ranking_figure(state, row, "sorting_saves_per_frame");
		saved_ns += ranking_figure(state, row, "sorting_saves_per_frame_ns");
	}
	if (caused_ns >= frame_ns * MIN_SHARE) {
		struct finding *finding = findings_add(
			findings, FINDING_VIRGL_CHURN,
			"Changes of state take the host %s of a frame's %s: %s.",
			format_duration(caused_ns).text, format_duration(frame_ns).text, text_string(&list));
		if (saved_ns >= frame_ns * MIN_SHARE)
			finding_hint(
				finding,
				"Sorting the draws by state would save %.0f commands and %s a frame, and the "
				"host driver's work on those changes. Draws that blend may have to keep "
				"their order.",
				saved, format_duration(saved_ns).text);
		else
			finding_hint(finding,
			             "Sorting the draws would save only %s a frame. Merge them instead: use "
			             "instancing, "
			             "or put their data in one buffer.",
			             format_duration(saved_ns).text);
	}
	text_finish(&list);
}
