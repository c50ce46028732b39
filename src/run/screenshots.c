#include "run/screenshots.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"
#include "formats/png.h"
#include "process/pixels.h"

static const char *const problems[WIRE_PICTURE_PROBLEM_COUNT] = {
	[WIRE_PICTURE_TAKEN] = "its pixels could not be read back",
	[WIRE_PICTURE_NO_ROOM] = "there was no room for it: a run keeps 4 GiB of pixels",
	[WIRE_PICTURE_NOT_CURRENT] = "the presenting thread had no GL context on that window",
	[WIRE_PICTURE_UNREADABLE] = "that surface cannot be read from",
	[WIRE_PICTURE_UNKNOWN_FORMAT] = "framelab cannot convert the window's pixel format",
	[WIRE_PICTURE_DRIVER_FAILED] = "the driver failed to copy it",
};

const struct stream *screenshots_stream(const struct run *run)
{
	const struct stream *best = run_stream(run);
	const struct streams *streams = &run->result.streams;
	if (!best || !stream_is_of_marks(best))
		return best;
	best = NULL;
	for (const struct stream *stream = streams->items; stream < streams->items + streams->count;
	     stream++) {
		if (!stream_is_of_marks(stream) && (!best || stream->presents > best->presents))
			best = stream;
	}
	return best;
}

/* One finding says it for all. */
static void note_missing(struct run *run, const char *title, const char *why, const char *hint)
{
	if (!findings_find(&run->result.findings, FINDING_SCREENSHOT_MISSING) &&
	    run->result.ending != ENDING_INTERRUPTED)
		finding_hint(findings_add(&run->result.findings, FINDING_SCREENSHOT_MISSING,
		                          "There is no screenshot %s: %s.", title, why),
		             "%s", hint);
}

bool screenshots_save(struct run *run, const struct wire_picture *picture, const char *title,
                      bool follows_output, struct error *error)
{
	struct captures *captures = &run->result.captures;
	struct image image = {0};
	if (picture->problem != WIRE_PICTURE_TAKEN || !pixels_read(&run->channel, picture, &image)) {
		note_missing(run, title, problems[picture->problem],
		             "--allow screenshot_missing keeps the run valid.");
		return true;
	}
	AUTO_FREE char *folder = path_join(run->spec.folder, SCREENSHOT_FOLDER);
	AUTO_FREE char *file = string_format(SCREENSHOT_FOLDER "/%s.png", title);
	AUTO_FREE char *path = path_join(run->spec.folder, file);
	bool is_saved = folder_make_with_parents(folder, error) && png_write(path, &image, error);
	if (is_saved)
		*ARRAY_APPEND(captures->screenshots, captures->screenshot_count) = (struct screenshot){
			string_copy(file), picture->number, image.width, image.height, follows_output};
	image_finish(&image);
	return is_saved;
}

static const struct wire_picture *picture_of(const struct run *run, const struct stream *stream,
                                             uint64_t number)
{
	for (size_t i = 0; stream && i < run->collector.picture_count; i++) {
		const struct wire_picture *picture = &run->collector.pictures[i];
		if (picture->record.stream == stream->id && picture->number == number)
			return picture;
	}
	return NULL;
}

bool screenshots_save_numbered(struct run *run, struct error *error)
{
	const struct frame_numbers *numbers = &run->spec.options->screenshots;
	const struct stream *stream = screenshots_stream(run);
	for (size_t i = 0; run_stream(run) && i < numbers->count; i++) {
		const struct wire_picture *picture = picture_of(run, stream, numbers->items[i]);
		AUTO_FREE char *title = string_format("frame-%" PRIu64, numbers->items[i]);
		if (picture && !screenshots_save(run, picture, title, false, error))
			return false;
		if (picture)
			continue;
		AUTO_FREE char *why = stream && stream->presents < numbers->items[i]
		                              ? string_format("the program presented only %s",
		                                              format_count(stream->presents, "time").text)
		                              : string_copy("the program presented no image at that frame");
		note_missing(run, title, why,
		             "Ask for a frame that the program presents through GL or Vulkan.");
	}
	return true;
}
