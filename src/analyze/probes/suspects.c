#include "analyze/probes/suspects.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

/* What has less of the passes' time is not worth an experiment. */
#define MIN_SHARE 0.04

enum {
	MAX_OF_A_KIND = 3,
	/* Without timers the experiments have to find the costly pass too. */
	MAX_UNTIMED_PASSES = MAX_SUSPECTS - MAX_OF_A_KIND
};

static void choose_from(struct diagnosis *diagnosis, bool is_shader)
{
	const struct table *table = &diagnosis->rankings.tables[is_shader ? RANKING_SHADERS : RANKING_PASSES];
	size_t count = 0;
	for (size_t row = 0; row < table_row_count(table); row++) {
		double share = ranking_figure(table, row, "share");
		bool has_work = ranking_figure(table, row, "draws_per_frame") > 0 ||
		                ranking_figure(table, row, "dispatches_per_frame") > 0;
		if (share < MIN_SHARE ||
		    count >= (isnan(share) && !is_shader ? MAX_UNTIMED_PASSES : MAX_OF_A_KIND))
			return;
		if (!has_work)
			continue;
		count++;
		*ARRAY_APPEND(diagnosis->suspects, diagnosis->suspect_count) =
			(struct suspect){.name = string_copy(ranking_name(table, row)),
		                         .is_shader = is_shader,
		                         .gpu_ns = ranking_figure(table, row, "gpu_per_frame_ns"),
		                         .gain = NAN,
		                         .low = NAN,
		                         .high = NAN};
	}
}

void suspects_choose(struct diagnosis *diagnosis)
{
	choose_from(diagnosis, false);
	choose_from(diagnosis, true);
}

size_t suspects_find_twin(const struct diagnosis *diagnosis, size_t index)
{
	const struct table *uses = &diagnosis->rankings.tables[RANKING_PASS_SHADERS];
	const struct suspect *shader = &diagnosis->suspects[index];
	for (size_t pass = 0; shader->is_shader && !diagnosis->suspects[pass].is_shader; pass++) {
		bool are_one = true;
		for (size_t row = 0; row < table_row_count(uses); row++) {
			bool is_in_pass =
				string_equal(ranking_text(uses, row, "pass"), diagnosis->suspects[pass].name);
			are_one =
				are_one && is_in_pass == string_equal(ranking_name(uses, row), shader->name);
		}
		if (are_one)
			return pass;
	}
	return index;
}

static int compare_suspects(const void *a, const void *b)
{
	const struct suspect *left = a;
	const struct suspect *right = b;
	if (left->is_shader != right->is_shader)
		return left->is_shader ? 1 : -1;
	/* The gain that is certain comes first, so that a wide interval does not win by chance. */
	double left_gain = fmax(isnan(left->low) ? left->gain : left->low, 0);
	double right_gain = fmax(isnan(right->low) ? right->gain : right->low, 0);
	if (left_gain != right_gain)
		return left_gain < right_gain ? 1 : -1;
	return (left->gpu_ns < right->gpu_ns) - (left->gpu_ns > right->gpu_ns);
}

/* A software renderer is flushed for each timestamp, which can make its passes add up to more than the
 * untouched frame. */
static void fit_into_frame(struct diagnosis *diagnosis)
{
	const struct table *passes = &diagnosis->rankings.tables[RANKING_PASSES];
	if (!diagnosis->is_software || table_row_count(passes) == 0)
		return;
	double all_ns = ranking_figure(passes, 0, "gpu_per_frame_ns") / ranking_figure(passes, 0, "share");
	for (size_t i = 0; i < diagnosis->suspect_count; i++)
		diagnosis->suspects[i].gpu_ns *= fmin(diagnosis->frame_ns / all_ns, 1);
}

void suspects_conclude(struct diagnosis *diagnosis)
{
	if (diagnosis->suspect_count == 0)
		return;
	fit_into_frame(diagnosis);
	qsort(diagnosis->suspects, diagnosis->suspect_count, sizeof(*diagnosis->suspects), compare_suspects);
	const struct suspect *first = &diagnosis->suspects[0];
	AUTO_FREE char *earlier = diagnosis->summary;
	if (first->gain > 0 && !(first->low <= 0))
		diagnosis->summary = string_format(
			"%s The costliest pass is \"%s\": without it, frames are %.0f%% shorter.", earlier,
			first->name, first->gain * 100);
	else if (first->gpu_ns > 0)
		diagnosis->summary = string_format("%s The costliest pass is \"%s\", at %s.", earlier,
		                                   first->name, format_duration(first->gpu_ns).text);
	else
		diagnosis->summary = string_copy(earlier);
}
