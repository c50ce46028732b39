/*
 * Nameless, mapped files, which the kernel caches only while it has memory to spare. They are the storage of
 * large long arrays, and nothing else uses them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct spill_file;

void spill_into(const char *folder);

/* The file is zeroed. Returns NULL if the folder cannot take such files, or its disk is nearly full. */
struct spill_file *spill_file_create(size_t bytes);
void *spill_file_data(const struct spill_file *file);
/* The data may move. After a failure, the file is as it was. */
bool spill_file_resize(struct spill_file *file, size_t bytes);
void spill_file_destroy(struct spill_file *file);
