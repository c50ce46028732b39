#include "inject/vulkan/objects.h"

#include <stdlib.h>
#include <string.h>

#define KEY_FREE UINT64_C(0)
#define KEY_RESERVED UINT64_MAX

void *object_reserve(struct objects *list, size_t size)
{
	for (struct object *object = list->first; object; object = object->next) {
		uint64_t expected = KEY_FREE;
		if (atomic_compare_exchange_strong(&object->key, &expected, KEY_RESERVED)) {
			memset(object + 1, 0, size - sizeof(*object));
			return object;
		}
	}
	struct object *object = calloc(1, size);
	if (!object)
		return NULL;
	object->key = KEY_RESERVED;
	object->next = list->first;
	while (!atomic_compare_exchange_weak(&list->first, &object->next, object))
		continue;
	return object;
}

void object_publish(struct object *object, const void *owner, uint64_t key)
{
	object->owner = owner;
	object->key = key;
}

void *object_find(const struct objects *list, const void *owner, uint64_t key)
{
	for (struct object *object = list->first; object && key != KEY_FREE; object = object->next) {
		if (object->key == key && object->owner == owner)
			return object;
	}
	return NULL;
}

void object_release(struct object *object)
{
	object->key = KEY_FREE;
}
