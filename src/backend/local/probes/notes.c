#include "backend/local/probes/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/writing.h"

#define SHADERS_FOLDER "shaders"

enum {
	LONGEST_ENDING = 16
};

struct wire_notes *notes_map(const struct channel *channel, struct error *error)
{
	void *memory = mmap(NULL, sizeof(struct wire_notes), PROT_READ | PROT_WRITE,
	                    MAP_SHARED | MAP_NORESERVE, channel->fd, WIRE_NOTES_OFFSET);
	if (memory != MAP_FAILED)
		return memory;
	error_set(error, ERROR_SYSTEM, "cannot map the memory for the passes");
	return NULL;
}

void notes_unmap(struct wire_notes *notes)
{
	if (notes)
		munmap(notes, sizeof(*notes));
}

const struct wire_note *notes_next(const struct wire_notes *notes, uint64_t *offset)
{
	uint64_t end = MIN(notes->used_bytes, (uint64_t)WIRE_NOTE_BYTES);
	if (*offset + sizeof(struct wire_note) > end)
		return NULL;
	const struct wire_note *note = (const struct wire_note *)(const void *)(notes->bytes + *offset);
	*offset += wire_note_size(note->length);
	return *offset <= end ? note : NULL;
}

static void index_notes(struct shader_files *files)
{
	uint64_t offset = 0;
	files->is_indexed = true;
	for (const struct wire_note *note; (note = notes_next(files->notes, &offset));) {
		if (note->type == WIRE_NOTE_CODE)
			*map_slot(&files->codes, note->key) =
				(uint32_t)((const char *)note - files->notes->bytes);
		if (note->type != WIRE_NOTE_STAGE)
			continue;
		uint32_t *last = map_slot(&files->stages, note->key);
		*ARRAY_APPEND(files->items, files->count) =
			(struct shader_stage){.note = note, .earlier = *last};
		*last = (uint32_t)files->count - 1;
	}
}

struct formatted shader_hash_format(uint64_t hash)
{
	struct formatted digits;
	snprintf(digits.text, sizeof(digits.text), "%08" PRIx64, hash >> 32);
	return digits;
}

bool shader_files_save(struct shader_files *files, uint64_t hash, const char *folder, struct strings *paths,
                       struct error *error)
{
	AUTO_FREE char *subfolder = path_join(folder, SHADERS_FOLDER);
	if (!files->is_indexed)
		index_notes(files);
	for (uint32_t i = map_get(&files->stages, hash); i != MAP_ABSENT; i = files->items[i].earlier) {
		const struct wire_note *stage = files->items[i].note;
		uint32_t offset = map_get(&files->codes, stage->value);
		if (offset == MAP_ABSENT)
			continue;
		const struct wire_note *code =
			(const struct wire_note *)(const void *)(files->notes->bytes + offset);
		AUTO_FREE char *raw_ending =
			string_copy_part(stage->bytes, MIN(stage->length, (uint32_t)LONGEST_ENDING));
		AUTO_FREE char *ending = escape_file_name(raw_ending);
		AUTO_FREE char *name =
			string_format(SHADERS_FOLDER "/%s.%s", shader_hash_format(hash).text, ending);
		AUTO_FREE char *path = path_join(folder, name);
		if (strings_contain(paths, name))
			continue;
		if (!folder_make_with_parents(subfolder, error))
			return false;
		if (!file_replace(path, code->bytes, code->length, error))
			return false;
		strings_add(paths, name);
		files->saved_count++;
	}
	return true;
}

void shader_files_finish(struct shader_files *files)
{
	map_finish(&files->codes);
	map_finish(&files->stages);
	free(files->items);
}
