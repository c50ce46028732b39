#include "inject/passes/table.h"

#include <errno.h>
#include <stdlib.h>

#include "inject/tally/tally.h"

enum {
	BUCKETS = 1 << 16
};

struct entry {
	struct entry *next;
	struct table_key key;
	_Alignas(max_align_t) char data[];
};

static struct entry *_Atomic buckets[BUCKETS];

static struct entry *_Atomic *bucket_of(struct table_key key)
{
	uint64_t hash = tally_mix(tally_mix(key.kind, key.owner), key.name);
	return &buckets[(hash >> 32) % BUCKETS];
}

static void *find_from(struct entry *entry, struct table_key key)
{
	for (; entry; entry = entry->next) {
		if (entry->key.name == key.name && entry->key.owner == key.owner &&
		    entry->key.kind == key.kind)
			return entry->data;
	}
	return NULL;
}

void *table_find(struct table_key key)
{
	return find_from(*bucket_of(key), key);
}

void *table_reserve(struct table_key key, size_t size)
{
	int saved = errno;
	struct entry *entry = calloc(1, sizeof(*entry) + size);
	errno = saved;
	if (!entry)
		return NULL;
	entry->key = key;
	return entry->data;
}

void *table_publish(void *data)
{
	struct entry *entry = (struct entry *)(void *)((char *)data - offsetof(struct entry, data));
	struct entry *_Atomic *bucket = bucket_of(entry->key);
	entry->next = *bucket;
	do {
		void *earlier = find_from(entry->next, entry->key);
		if (earlier) {
			free(entry);
			return earlier;
		}
	} while (!atomic_compare_exchange_weak(bucket, &entry->next, entry));
	return data;
}

void *table_get(struct table_key key, size_t size)
{
	void *data = table_find(key);
	if (data)
		return data;
	data = table_reserve(key, size);
	return data ? table_publish(data) : NULL;
}
