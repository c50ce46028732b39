#include "inject/passes/inspect.h"

#include "inject/field.h"

enum {
	NUMBER_BYTES = 24
};

static _Atomic uint32_t thumbnail_count;

void fields_add(struct fields *fields, const char *key, const char *text)
{
	size_t key_length = strlen(key);
	size_t size = strlen(text) + 1;
	if (fields->length + key_length + 1 + size > sizeof(fields->bytes))
		return;
	char *place = mempcpy(fields->bytes + fields->length, key, key_length);
	*place++ = '=';
	memcpy(place, text, size);
	fields->length += key_length + 1 + size;
}

static const char *spell(int64_t number, char digits[NUMBER_BYTES])
{
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
	char *first = digits + NUMBER_BYTES - 1;
	*first = '\0';
	do {
		*--first = (char)('0' + rest % 10);
	} while (rest /= 10);
	if (number < 0)
		*--first = '-';
	return first;
}

void fields_add_number(struct fields *fields, const char *key, int64_t number)
{
	char digits[NUMBER_BYTES];
	fields_add(fields, key, spell(number, digits));
}

void fields_add_object(struct fields *fields, const char *key, const char *label, uint64_t number)
{
	char digits[NUMBER_BYTES];
	char text[LABEL_BYTES];
	size_t earlier = fields->length;
	FIELD_SET(text, key);
	FIELD_APPEND(text, " ");
	FIELD_APPEND(text, spell((int64_t)number, digits));
	fields_add(fields, key, label && label[0] ? label : text);
	if (memmem(fields->bytes, earlier, fields->bytes + earlier, fields->length - earlier))
		fields->length = earlier;
}

void fields_add_work(struct fields *fields, struct gpu_work work, bool is_dispatch)
{
	if (!work.has_size)
		return;
	fields_add_number(fields, "elements", (int64_t)work.elements);
	if (!is_dispatch)
		fields_add_number(fields, "instances", (int64_t)work.instances);
}

static struct wire_note *add_note(enum wire_note_type type, uint32_t pass, const char *bytes, size_t length)
{
	struct wire_note *note = wire_notes_add(passes_notes, pass, length);
	if (!note)
		return NULL;
	memcpy(note->bytes, bytes, length);
	note->type = type;
	return note;
}

uint32_t inspect_add_pass(const struct pass *pass, uint32_t width, uint32_t height, uint32_t samples)
{
	const struct target_facts *facts = &pass->target->facts;
	struct fields fields;
	fields.length = 0;
	fields_add(&fields, "name", pass->name);
	fields_add(&fields, "kind", facts->kind == TARGET_COMPUTE ? "compute" : "render");
	fields_add(&fields, "formats", facts->formats);
	fields_add_number(&fields, "width", facts->width ? facts->width : width);
	fields_add_number(&fields, "height", facts->height ? facts->height : height);
	fields_add_number(&fields, "samples", facts->samples ? facts->samples : samples);
	uint32_t number = ++passes_notes->inspected_pass_count;
	add_note(WIRE_NOTE_PASS, number, fields.bytes, fields.length);
	return number;
}

struct wire_note *inspect_add_work(uint32_t pass, bool is_dispatch, const char *fields, size_t length)
{
	return add_note(is_dispatch ? WIRE_NOTE_DISPATCH : WIRE_NOTE_DRAW, pass, fields, length);
}

uint32_t inspect_thumbnail_step(uint32_t width, uint32_t height)
{
	uint32_t longest = width > height ? width : height;
	return (longest - 1) / WIRE_LONGEST_THUMBNAIL_SIDE + 1;
}

bool inspect_wants_thumbnail(void)
{
	return thumbnail_count < MAX_THUMBNAILS;
}

void inspect_add_thumbnail(uint32_t pass, const struct thumbnail_source *source)
{
	uint32_t step = inspect_thumbnail_step(source->width, source->height);
	struct wire_thumbnail head = {.width = (source->width - 1) / step + 1,
	                              .height = (source->height - 1) / step + 1,
	                              .kind = source->kind};
	size_t length = sizeof(head) + sizeof(head.pixels[0]) * head.width * head.height;
	struct wire_note *note =
		inspect_wants_thumbnail() ? wire_notes_add(passes_notes, pass, length) : NULL;
	if (!note)
		return;
	thumbnail_count++;
	struct wire_thumbnail *thumbnail = (struct wire_thumbnail *)(void *)note->bytes;
	*thumbnail = head;
	for (uint32_t y = 0; y < head.height; y++) {
		for (uint32_t x = 0; x < head.width; x++)
			source->read(source->self, x * step, y * step, thumbnail->pixels[y * head.width + x]);
	}
	note->type = WIRE_NOTE_THUMBNAIL;
}
