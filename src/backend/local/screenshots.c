#include "backend/local/screenshots.h"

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

/* One finding says it for all. */
static void note_missing(struct program *program, const char *title, const char *why, const char *hint)
{
	if (!findings_find(&program->recording->findings, FINDING_SCREENSHOT_MISSING) &&
	    program->recording->ending != ENDING_INTERRUPTED)
		finding_hint(findings_add(&program->recording->findings, FINDING_SCREENSHOT_MISSING,
		                          "There is no screenshot %s: %s.", title, why),
		             "%s", hint);
}

bool screenshots_save(struct program *program, const struct wire_picture *picture, const char *title,
                      bool follows_output, struct error *error)
{
	struct captures *captures = &program->recording->captures;
	struct image image = {0};
	bool is_read = false;
	if (picture->problem == WIRE_PICTURE_TAKEN)
		is_read = pixels_read(&program->channel, picture, &image);
	if (!is_read) {
		note_missing(program, title, problems[picture->problem],
		             "--allow screenshot_missing keeps the run valid.");
		return true;
	}
	AUTO_FREE char *folder = path_join(program->spec->folder, SCREENSHOT_FOLDER);
	AUTO_FREE char *file = string_format(SCREENSHOT_FOLDER "/%s.png", title);
	AUTO_FREE char *path = path_join(program->spec->folder, file);
	bool is_saved = folder_make_with_parents(folder, error);
	if (is_saved)
		is_saved = png_write(path, &image, error);
	if (is_saved)
		*ARRAY_APPEND(captures->screenshots, captures->screenshot_count) =
			(struct screenshot){.file = string_copy(file),
		                            .frame = picture->number,
		                            .width = image.width,
		                            .height = image.height,
		                            .follows_output = follows_output};
	image_finish(&image);
	return is_saved;
}

static const struct wire_picture *picture_of(const struct collector *collector, const struct stream *stream,
                                             uint64_t number)
{
	for (size_t i = 0; stream && i < collector->picture_count; i++) {
		const struct wire_picture *picture = &collector->pictures[i];
		if (picture->record.stream == stream->id && picture->number == number)
			return picture;
	}
	return NULL;
}

bool screenshots_save_numbered(struct program *program, const struct collector *collector,
                               struct error *error)
{
	const struct frame_numbers *numbers = &program->options->screenshots;
	const struct stream *stream = streams_shown(&program->recording->streams, program_stream(program));
	for (size_t i = 0; program_stream(program) && i < numbers->count; i++) {
		const struct wire_picture *picture = picture_of(collector, stream, numbers->items[i]);
		AUTO_FREE char *title = string_format("frame-%" PRIu64, numbers->items[i]);
		if (picture) {
			if (!screenshots_save(program, picture, title, false, error))
				return false;
			continue;
		}
		AUTO_FREE char *why = NULL;
		if (stream && stream->presents < numbers->items[i])
			why = string_format("the program presented only %s",
			                    format_count(stream->presents, "time").text);
		else
			why = string_copy("the program presented no image at that frame");
		note_missing(program, title, why,
		             "Ask for a frame that the program presents through GL or Vulkan.");
	}
	return true;
}
