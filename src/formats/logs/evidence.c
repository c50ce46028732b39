/* A log gives frame figures only where the evidence is clear. */
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "formats/logs/log.h"

/* Beyond these frame rates, a plain table's column is something else, or in another unit. */
#define MIN_FPS 0.1
#define MAX_FPS 20000.0
/* Monitors write a row a second, or two. */
#define MIN_FPS_OF_CLOCK 2.5
/* The mean of the rates and frames over time may differ by this much before it matters which is right. */
#define RATE_TOLERANCE 0.02

/*
 * Accepts a mean rate from 0.1 to 20,000 fps. Where the log has only timestamps, it needs 2.5 fps, so that a
 * monitor's one or two rows a second are not taken for frames.
 */
static bool check_rate(const struct frame_log *log, const struct stream *stream, struct error *error)
{
	double fps = 1e9 * (double)stream->frame_count / (double)stream->total_ns;
	if (fps >= (log->has_only_times ? MIN_FPS_OF_CLOCK : MIN_FPS) && fps <= MAX_FPS)
		return true;
	error_set(error, ERROR_INPUT,
	          "the column \"%s\" would give %.3g frames a second, so its rows hardly are frames",
	          log->run.origin.column, fps);
	return error_hint(error, "if they are, say so with --column, or give the right --unit");
}

/*
 * Rates that may each be of one frame or of one period are accepted if both readings agree within 2%. Steady
 * rates do. Alternating 30 and 90 do not: they give 45 fps as frames, and 60 fps as periods.
 */
static bool check_kind_of_rates(const struct frame_log *log, const struct stream *stream, struct error *error)
{
	double mean = 0;
	double overall = 1e9 * (double)stream->frame_count / (double)stream->total_ns;
	for (size_t i = 0; i < stream->frame_count; i++)
		mean += 1e9 / (double)stream->frames[i].interval_ns / (double)stream->frame_count;
	if (!(mean / overall - 1 > RATE_TOLERANCE))
		return true;
	error_set(error, ERROR_INPUT,
	          "the rates give %.1f fps if each is of one frame, and %.1f fps if each is of a period, and "
	          "nothing "
	          "says which",
	          overall, mean);
	return error_hint(error, "give --rates frames or --rates periods");
}

bool log_check_stream(const struct frame_log *log, size_t index, struct error *error)
{
	const struct stream *stream = &log->run.streams.items[index];
	const struct log_stream *details = &log->streams[index];
	const struct log_counts *counts = &details->counts;
	uint64_t left_out = counts->missing + counts->zero + counts->impossible;
	if (log->has_no_frames || (log->has_rates && details->samples.count > 0))
		return true;
	if (stream->frame_count == 0) {
		error_set(error, ERROR_INPUT, "line %zu: none of its %s has a frame time that can be used",
		          details->first_bad_line, format_count(counts->rows, "row").text);
		return error_hint(error, "see --column, --unit and --decimal");
	}
	if (left_out > stream->frame_count && !log->has_rates) {
		error_set(error, ERROR_INPUT,
		          "line %zu: %" PRIu64 " of its %s have no frame time that can be used: %" PRIu64
		          " missing, %" PRIu64 " zero, %" PRIu64 " negative or longer than the log",
		          details->first_bad_line, left_out, format_count(counts->rows, "row").text,
		          counts->missing, counts->zero, counts->impossible);
		return error_hint(error, "see --column, --unit and --decimal");
	}
	if (stream->frame_count == 1 && string_equal(log->run.origin.tool, "table")) {
		error_set(error, ERROR_INPUT, "the column \"%s\" gives only one interval, as a summary would",
		          log->run.origin.column);
		return error_hint(error, "give a log with a row for each frame");
	}
	bool is_doubtful =
		log->has_rates && log->rates == RATES_UNKNOWN && details->last_ns == details->first_ns;
	if (log->is_plain && !check_rate(log, stream, error))
		return false;
	if (is_doubtful)
		return check_kind_of_rates(log, stream, error);
	return true;
}
