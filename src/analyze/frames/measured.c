#include "analyze/frames/measured.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/frames/frame_metrics.h"
#include "base/memory.h"

enum {
	/* The tables list more names than get a metric. */
	MAX_NAMED_METRICS = 64
};

void measured_init(struct measured *measured, struct recording *recording, int32_t presenter,
                   const struct strings *needed_metrics)
{
	const struct stream *stream = recording->window.count > 0 ? recording_stream(recording) : NULL;
	*measured = (struct measured){
		.stream = stream,
		.window = recording->window,
		.frames = stream ? (double)recording->window.count : NAN,
		.presenter = presenter,
		.needed_metrics = needed_metrics,
		.metrics = &recording->readings[READINGS_OF_FRAMES],
		.rankings = &recording->rankings,
	};
	if (!stream)
		return;
	const struct frame *first = &stream->frames[recording->window.first];
	measured->from_ns = first->end_ns - first->interval_ns;
	measured->to_ns = stream->frames[recording->window.end - 1].end_ns;
	frame_metrics_compute(stream, &recording->window, &measured->of_frames);
	measured->is_hitch = frame_hitches(stream, &recording->window);
	for (size_t i = 0; i < stream->frame_count; i++)
		measured->hitch_count += measured->is_hitch[i];
}

/* Returns the first frame of the measured span that ends after that time, or after that epoch. */
static size_t first_after(const struct measured *measured, int64_t value, bool is_epoch)
{
	size_t low = measured->window.first;
	for (size_t high = measured->window.end; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct frame *frame = &measured->stream->frames[middle];
		if ((is_epoch ? frame->epoch : frame->end_ns) <= value)
			low = middle + 1;
		else
			high = middle;
	}
	return low < measured->window.end && !measured->stream->frames[low].settling ? low : NOT_MEASURED;
}

size_t measured_at_time(const struct measured *measured, int64_t time_ns)
{
	if (!measured->stream || time_ns < measured->from_ns)
		return NOT_MEASURED;
	return first_after(measured, time_ns, false);
}

size_t measured_at_epoch(const struct measured *measured, uint32_t epoch)
{
	const struct stream *stream = measured->stream;
	size_t first = measured->window.first;
	if (!stream)
		return NOT_MEASURED;
	uint32_t first_epoch = first > 0 ? stream->frames[first - 1].epoch : stream->first_epoch;
	if (epoch < first_epoch)
		return NOT_MEASURED;
	return first_after(measured, epoch, true);
}

void measured_add(const struct measured *measured, size_t rank, const char *family, const char *name,
                  const char *figure, double value)
{
	AUTO_FREE char *metric = string_format("%s=%s/%s", family, name, figure);
	double earlier = 0;
	bool exists = metrics_get(measured->metrics, metric, &earlier);
	if (exists || rank < MAX_NAMED_METRICS || strings_contain(measured->needed_metrics, metric))
		metrics_set(measured->metrics, metric, earlier + value);
}

void measured_add_ranked(const struct measured *measured, enum ranking ranking, const char *key,
                         const char *family, const char *figure)
{
	struct table *table = rankings_open(measured->rankings, ranking);
	table_sort(table, 1, false);
	for (size_t row = 0; row < table_row_count(table); row++)
		measured_add(measured, row, family, ranking_name(table, row), figure,
		             ranking_figure(table, row, key));
}

void measured_finish(struct measured *measured)
{
	free(measured->is_hitch);
	metrics_finish(&measured->of_frames);
}
