#include "run/external_log.h"

#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/writing.h"
#include "formats/csv/frames_csv.h"
#include "run/run.h"
#include "run/source.h"

/* A file's times come from a coarse clock. */
#define FILE_TIME_SLACK_NS (20 * MILLISECOND_NS)

/* By the time of its last change of any kind, as a copy may keep the old time of its content. */
static bool check_fresh(const struct run *run, const char *path, struct error *error)
{
	struct stat status;
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	if (stat(path, &status) != 0)
		return error_set(error, ERROR_WORKLOAD, "the command left no %s", path);
	int64_t age_ns =
		(now.tv_sec - status.st_ctim.tv_sec) * SECOND_NS + now.tv_nsec - status.st_ctim.tv_nsec;
	return age_ns <= monotonic_ns() - run->process.started_ns + FILE_TIME_SLACK_NS ||
	       error_set(error, ERROR_WORKLOAD, "%s is older than the run", path);
}

static bool take_frames(struct run *run, struct run_result *log, struct error *error)
{
	struct run_result *result = &run->result;
	struct streams own = result->streams;
	struct pacing pacing = result->pacing;
	struct text rows = {0};
	result->streams = log->streams;
	result->pacing = log->pacing;
	log->streams = own;
	log->pacing = pacing;
	result->stream_id = log->stream_id;
	result->window = log->window;
	result->authority.cap = log->authority.cap;
	for (size_t i = result->metrics.count; i-- > 0;) {
		if (string_starts_with(result->metrics.items[i].name, "frames/"))
			metrics_remove(&result->metrics, result->metrics.items[i].name);
	}
	for (size_t i = 0; i < log->metrics.count; i++) {
		if (string_starts_with(log->metrics.items[i].name, "frames/"))
			metrics_set(&result->metrics, log->metrics.items[i].name,
			            log->metrics.items[i].value);
	}
	findings_remove(&result->findings, FINDING_NO_FRAMES);
	findings_add_all(&result->findings, &log->findings);
	frames_csv_add_header(&rows);
	for (const struct stream *stream = result->streams.items;
	     stream && stream < result->streams.items + result->streams.count; stream++) {
		for (size_t i = 0; i < stream->frame_count; i++)
			frames_csv_add_row(&rows, stream->id, &stream->frames[i]);
	}
	AUTO_FREE char *path = path_join(run->spec.folder, FRAMES_CSV);
	bool is_saved = file_replace(path, rows.data, rows.length, error);
	text_finish(&rows);
	return is_saved;
}

bool external_log_adopt(struct run *run, struct error *error)
{
	const struct run_options *options = run->spec.options;
	if (!options->frames_from || findings_status(&run->result.findings) == SEVERITY_INVALID ||
	    run->result.ending == ENDING_INTERRUPTED)
		return true;
	struct source source = {0};
	struct error why;
	struct run_revision revision = {options->stream, options->length.has_warmup,
	                                options->length.warmup_frames, options->demands.frame_budget_ns};
	bool is_as_stored = false;
	AUTO_FREE char *path = path_from(run->spec.target->directory, options->frames_from);
	bool is_read =
		check_fresh(run, path, &why) && source_open(&source, path, &(struct log_hints){0}, &why) &&
		(!source.document || error_set(&why, ERROR_WORKLOAD, "%s is framelab's own result", path)) &&
		source_analyse(&source, &revision, &is_as_stored, &why) &&
		(source.log.run.window.count > 0 ||
	         error_set(&why, ERROR_WORKLOAD, "%s has no frames", path));
	if (!is_read)
		finding_hint(findings_add(&run->result.findings, FINDING_LOG_UNREADABLE,
		                          "--frames-from gave no frames: %s.", why.message),
		             "The command must write the log before it exits. `framelab report` shows how a "
		             "log is read.");
	bool ok = !is_read || take_frames(run, &source.log.run, error);
	source_finish(&source);
	return ok;
}
