/*
 * One hash table for all that the probe of passes remembers. It takes no lock. An entry is never freed, so a
 * pointer to one stays valid, and an object that comes back under an old name reuses its entry.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum table_kind {
	TABLE_GROUP,
	TABLE_TARGET,
	TABLE_SITE,
	TABLE_PASS,
	TABLE_CODE,
	TABLE_SHADER,
	TABLE_SHADER_USE,
	TABLE_GL_CONTEXT,
	TABLE_GL_OBJECT,
	TABLE_GL_SAMPLERS,
	TABLE_VULKAN_DEVICE,
	TABLE_VULKAN_OBJECT,
	TABLE_VULKAN_SET,
	TABLE_VULKAN_RECORDING,
};

struct table_key {
	enum table_kind kind;
	uint64_t owner, name;
};

void *table_find(struct table_key key);
/* Returns a zeroed entry that nobody can find yet, or NULL without memory. */
void *table_reserve(struct table_key key, size_t size);
/* Returns that entry, or the one that another thread has published under its key meanwhile. */
void *table_publish(void *entry);
/* Finds the entry, or adds a zeroed one. Returns NULL without memory. */
void *table_get(struct table_key key, size_t size);
