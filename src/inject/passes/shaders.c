#include "inject/passes/shaders.h"

#include "inject/field.h"
#include "inject/passes/table.h"

enum {
	NAME_DIGITS = 8
};

uint64_t shaders_add_code(const void *code, size_t length)
{
	uint64_t hash = calls_hash(tally_mix(0, length), code, length);
	struct table_key key = {.kind = TABLE_CODE, .name = hash};
	/* The other half of the room is for an inspected frame. */
	bool has_room = passes_notes->used_bytes + length < WIRE_NOTE_BYTES / 2;
	if (!passes_are_counted() || !has_room || table_find(key))
		return hash;
	table_get(key, 0);
	struct wire_note *note = wire_notes_add(passes_notes, hash, length);
	if (note) {
		memcpy(note->bytes, code, length);
		note->type = WIRE_NOTE_CODE;
	}
	return hash;
}

static void send_stages(uint64_t hash, const struct stages *stages)
{
	static const char *const endings[STAGE_COUNT] = {"vert", "tesc", "tese", "geom", "task",
	                                                 "mesh", "frag", "comp", "other"};
	for (size_t i = 0; i < STAGE_COUNT; i++) {
		char ending[16];
		if (!stages->codes[i])
			continue;
		FIELD_SET(ending, endings[i]);
		FIELD_APPEND(ending, stages->is_spirv ? ".spv" : "");
		struct wire_note *note = wire_notes_add(passes_notes, hash, strlen(ending));
		if (!note)
			return;
		memcpy(note->bytes, ending, note->length);
		note->value = stages->codes[i];
		note->type = WIRE_NOTE_STAGE;
	}
}

/* Returns 0 if there are no stages. */
static uint64_t hash_of(const struct stages *stages)
{
	uint64_t hash = 0;
	for (size_t i = 0; i < STAGE_COUNT; i++) {
		if (stages->codes[i])
			hash = tally_mix(tally_mix(hash, i), stages->codes[i]);
	}
	return hash;
}

static void introduce(struct shader *shader, uint64_t hash)
{
	struct wire_subject *entry = NULL;
	shader->subject = tally_new_subject(&entry);
	if (!shader->subject) {
		tally_shared->is_full = true;
		return;
	}
	FIELD_SET(entry->shader.name, shader->name);
	entry->shader.hash = hash;
	entry->role = WIRE_ROLE_SHADER;
}

const struct shader *shader_of(const struct stages *stages, const char *label)
{
	uint64_t hash = hash_of(stages);
	struct table_key key = {.kind = TABLE_SHADER, .owner = text_hash(0, label), .name = hash};
	struct shader *shader = table_find(key);
	if (shader)
		return shader;
	shader = table_reserve(key, sizeof(*shader));
	if (!shader)
		return NULL;
	char digits[NAME_DIGITS + 1] = {0};
	for (size_t i = 0; i < NAME_DIGITS; i++)
		digits[i] = "0123456789abcdef"[hash >> (60 - 4 * i) & 0xf];
	if (label[0])
		FIELD_SET(shader->name, label);
	else
		FIELD_SET(shader->name, hash ? digits : "fixed-function");
	shader->skips =
		skips_named(WIRE_SKIP_SHADER, shader->name, "") | skips_named(WIRE_SKIP_SHADER, digits, "");
	introduce(shader, hash);
	send_stages(hash, stages);
	return table_publish(shader);
}

uint32_t shader_use_of(const struct pass *pass, const struct shader *shader)
{
	if (!pass || !shader || !pass->subject || !shader->subject)
		return 0;
	struct table_key key = {.kind = TABLE_SHADER_USE, .owner = pass->subject, .name = shader->subject};
	uint32_t *subject = table_find(key);
	if (subject)
		return *subject;
	subject = table_reserve(key, sizeof(*subject));
	if (!subject)
		return 0;
	struct wire_subject *entry = NULL;
	*subject = tally_new_subject(&entry);
	if (*subject) {
		entry->use.pass = pass->subject;
		entry->use.shader = shader->subject;
		entry->role = WIRE_ROLE_SHADER_USE;
	} else {
		tally_shared->is_full = true;
	}
	return *(uint32_t *)table_publish(subject);
}
