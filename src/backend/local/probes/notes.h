/* The host's end of wire/notes.h. Nothing that is read from it is trusted. */
#pragma once

#include "backend/local/program.h"
#include "wire/notes.h"

/* Returns NULL on failure. */
struct wire_notes *notes_map(const struct channel *channel, struct error *error);
/* NULL is fine. */
void notes_unmap(struct wire_notes *notes);
/* Begin with an offset of 0. Returns NULL after the last note. Call this once the processes have gone. */
const struct wire_note *notes_next(const struct wire_notes *notes, uint64_t *offset);

/* Zeroed storage with its notes is ready. */
struct shader_files {
	const struct wire_notes *notes;
	struct map codes;  /* a hash to the offset of its note */
	struct map stages; /* a shader's hash to its last stage */
	struct shader_stage {
		const struct wire_note *note;
		uint32_t earlier; /* of the same shader, or MAP_ABSENT */
	} * items;
	size_t count;
	bool is_indexed;
	size_t saved_count;
};

/* Saves the shader's code in the run's folder, and appends the paths, relative to that. */
bool shader_files_save(struct shader_files *files, uint64_t hash, const char *folder, struct strings *paths,
                       struct error *error);
void shader_files_finish(struct shader_files *files);
/* The digits that name a shader without a label, and its files. */
struct formatted shader_hash_format(uint64_t hash);
