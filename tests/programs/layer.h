/* What the tests' Vulkan layers share. Each serves one instance and one device, below framelab's layer. */
#pragma once

#include <vulkan/vk_layer.h>

struct layer_hook {
	const char *name;
	PFN_vkVoidFunction own, next;
};

/* Each layer defines these. The last has no name. */
extern struct layer_hook layer_hooks[];

PFN_vkVoidFunction layer_next(const char *name);

#define HOOK(function, hook)                                                                                 \
	{                                                                                                    \
		.name = #function, .own = (PFN_vkVoidFunction)(hook)                                         \
	}
#define NEXT(name) ((PFN_##name)layer_next(#name))
