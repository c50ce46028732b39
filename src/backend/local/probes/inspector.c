#include "backend/local/probes/inspector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyze/probes/waste.h"
#include "backend/local/probes/notes.h"
#include "backend/local/probes/pass_thumbnail.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/writing.h"
#include "formats/json/inspection_json.h"
#include "formats/png.h"
#include "model/result_kinds.h"

enum list {
	LIST_ARGUMENTS,
	LIST_BUFFERS,
	LIST_TEXTURES,
	LIST_STATE,
	LIST_COUNT
};

struct reading {
	struct inspection inspection;
	struct map passes;                   /* a note's key to an index */
	const struct wire_note **thumbnails; /* by pass */
	struct text lists[LIST_COUNT];
};

struct field {
	char *key; /* owns both */
	const char *value;
};

/* Begin with an offset of 0, and free the key. It is NULL after the last field. */
static struct field next_field(const struct wire_note *note, size_t *offset)
{
	if (*offset >= note->length)
		return (struct field){0};
	size_t length = strnlen(note->bytes + *offset, note->length - *offset);
	char *key = probe_text(note->bytes + *offset, length);
	*offset += length + 1;
	/* A list has a line for each item. */
	for (char *end = strchr(key, '\n'); end; end = strchr(end, '\n'))
		*end = ' ';
	char *value = key + strcspn(key, "=");
	if (*value)
		*value++ = '\0';
	return (struct field){.key = key, .value = value};
}

static double positive_or_absent(const char *text)
{
	double number = strtod(text, NULL);
	return number > 0 ? number : NAN;
}

static void read_pass(struct reading *reading, const struct wire_note *note)
{
	struct inspection *inspection = &reading->inspection;
	size_t count = inspection->pass_count;
	size_t offset = 0;
	*map_slot(&reading->passes, note->key) = (uint32_t)count;
	ARRAY_APPEND(reading->thumbnails, count);
	struct inspected_pass *pass = ARRAY_APPEND(inspection->passes, inspection->pass_count);
	pass->name = string_copy("");
	for (struct field field; (field = next_field(note, &offset)).key; free(field.key)) {
		if (string_equal(field.key, "name"))
			string_replace(&pass->name, field.value);
		else if (string_equal(field.key, "kind"))
			pass->is_compute = string_equal(field.value, "compute");
		else if (string_equal(field.key, "formats"))
			string_replace(&pass->format, *field.value ? field.value : NULL);
		else if (string_equal(field.key, "width"))
			pass->width = positive_or_absent(field.value);
		else if (string_equal(field.key, "height"))
			pass->height = positive_or_absent(field.value);
		else if (string_equal(field.key, "samples"))
			pass->multisamples = positive_or_absent(field.value);
	}
}

static void add_line(struct text *list, const char *key, const char *value)
{
	if (list->length > 0)
		text_add_char(list, '\n');
	if (key) {
		text_add(list, key);
		text_add_char(list, '=');
	}
	text_add(list, value);
}

static void take_field(struct reading *reading, struct field field, struct inspected_work *work)
{
	struct names *names = &reading->inspection.names;
	if (field.key[0] == '.')
		add_line(&reading->lists[LIST_ARGUMENTS], field.key + 1, field.value);
	else if (string_equal(field.key, "buffer"))
		add_line(&reading->lists[LIST_BUFFERS], NULL, field.value);
	else if (string_equal(field.key, "texture"))
		add_line(&reading->lists[LIST_TEXTURES], NULL, field.value);
	else if (string_equal(field.key, "state"))
		add_line(&reading->lists[LIST_STATE], NULL, field.value);
	else if (string_equal(field.key, "call"))
		work->call = names_add_string(names, field.value);
	else if (string_equal(field.key, "shader"))
		work->shader = names_add_string(names, field.value);
	else if (string_equal(field.key, "label"))
		work->label = names_add_string(names, field.value);
	else if (string_equal(field.key, "elements"))
		work->elements = strtod(field.value, NULL);
	else if (string_equal(field.key, "instances"))
		work->instances = strtod(field.value, NULL);
}

static uint32_t take_list(struct reading *reading, enum list list)
{
	struct text *lines = &reading->lists[list];
	uint32_t name = names_add(&reading->inspection.names, text_string(lines), lines->length);
	lines->length = 0;
	return name;
}

static void read_work(struct reading *reading, const struct wire_note *note, uint32_t pass)
{
	struct inspected_work work = {.pass = pass,
	                              .is_dispatch = note->type == WIRE_NOTE_DISPATCH,
	                              .elements = NAN,
	                              .instances = NAN,
	                              .samples = NAN};
	size_t offset = 0;
	for (struct field field; (field = next_field(note, &offset)).key; free(field.key))
		take_field(reading, field, &work);
	work.arguments = take_list(reading, LIST_ARGUMENTS);
	work.buffers = take_list(reading, LIST_BUFFERS);
	work.textures = take_list(reading, LIST_TEXTURES);
	work.state = take_list(reading, LIST_STATE);
	if (note->value > 0)
		work.sampled = note->value == 1 ? SAMPLED_NONE : SAMPLED_SOME;
	if (note->value > 0 && note->value != WIRE_SOME_SAMPLES)
		work.samples = (double)(note->value - 1);
	*ARRAY_APPEND(reading->inspection.works, reading->inspection.work_count) = work;
}

static void read_notes(struct reading *reading, const struct wire_notes *notes)
{
	uint64_t offset = 0;
	for (const struct wire_note *note; (note = notes_next(notes, &offset));) {
		uint32_t pass = map_get(&reading->passes, note->key);
		if (note->type == WIRE_NOTE_PASS)
			read_pass(reading, note);
		else if (pass != MAP_ABSENT && reading->thumbnails && note->type == WIRE_NOTE_THUMBNAIL)
			reading->thumbnails[pass] = note;
		else if (pass != MAP_ABSENT &&
		         (note->type == WIRE_NOTE_DRAW || note->type == WIRE_NOTE_DISPATCH))
			read_work(reading, note, pass);
	}
}

static bool save_thumbnails(struct reading *reading, const char *folder, struct error *error)
{
	AUTO_FREE char *subfolder = path_join(folder, INSPECTION_THUMBNAILS);
	bool is_saved = true;
	for (size_t i = 0; is_saved && i < reading->inspection.pass_count; i++) {
		struct image image = {0};
		if (!reading->thumbnails[i] || !pass_thumbnail_develop(reading->thumbnails[i], &image))
			continue;
		char *name = string_format(INSPECTION_THUMBNAILS "/%zu.png", i + 1);
		AUTO_FREE char *path = path_join(folder, name);
		reading->inspection.passes[i].thumbnail = name;
		is_saved = folder_make_with_parents(subfolder, error);
		if (is_saved)
			is_saved = png_write(path, &image, error);
		image_finish(&image);
	}
	return is_saved;
}

static void find_waste(struct inspection *inspection, const struct pass_totals *totals)
{
	AUTO_FREE struct dispatch_history *histories = memory_zeroed(totals->use_count, sizeof(*histories));
	size_t count = 0;
	for (size_t i = 0; i < totals->use_count; i++) {
		const struct use_total *use = &totals->uses[i];
		if (!totals->passes[use->pass].is_compute)
			continue;
		histories[count] = use->history;
		histories[count].pass = totals->passes[use->pass].name;
		histories[count++].shader = totals->shaders[use->shader].name;
	}
	waste_find(inspection, histories, count);
}

static void check_samples(const struct inspection *inspection, struct findings *findings)
{
	size_t count = 0;
	for (size_t i = 0; i < inspection->work_count; i++)
		count += !inspection->works[i].is_dispatch && inspection->works[i].sampled == SAMPLED_UNKNOWN;
	if (count > 0)
		finding_hint(
			findings_add(
				findings, FINDING_PROBE_INCOMPLETE,
				"The samples of %s could not be counted, so any waste there is not seen.",
				format_count(count, "draw").text),
			"It takes an occlusion query. WebGL 1, OpenGL ES 2 and WebGPU's bundles have none, "
			"and one cannot be made while the program's own is open.");
}

bool inspector_save(const struct program *program, const struct wire_notes *notes,
                    const struct pass_totals *totals, struct error *error)
{
	struct reading reading = {.inspection = {.frame = program->options->inspected_frame}};
	AUTO_FREE char *path = path_join(program->spec->folder, INSPECTION_JSON);
	read_notes(&reading, notes);
	inspection_sum_passes(&reading.inspection);
	find_waste(&reading.inspection, totals);
	check_samples(&reading.inspection, &program->recording->findings);
	if (notes->used_bytes > WIRE_NOTE_BYTES)
		finding_hint(findings_add(&program->recording->findings, FINDING_PROBE_INCOMPLETE,
		                          "The frame has more draws than framelab has room for, so only its "
		                          "first %zu are listed.",
		                          reading.inspection.work_count),
		             "`framelab record --with passes` counts them all.");
	bool is_saved = save_thumbnails(&reading, program->spec->folder, error);
	json_t *document = is_saved ? inspection_to_json(&reading.inspection) : NULL;
	if (is_saved)
		is_saved = json_save(document, path, error);
	json_decref(document);
	for (size_t i = 0; i < LIST_COUNT; i++)
		text_finish(&reading.lists[i]);
	free(reading.thumbnails);
	map_finish(&reading.passes);
	inspection_finish(&reading.inspection);
	return is_saved;
}
