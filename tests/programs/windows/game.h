/* A Windows game that draws with any of five APIs. */
#pragma once

#define COBJMACROS
#include <stdbool.h>
#include <windows.h>

enum {
	WIDTH = 256,
	HEIGHT = 192
};

struct renderer {
	const char *name;
	void (*open)(HWND window, bool has_vsync);
	void (*draw)(float red);
};

extern const struct renderer d3d9_renderer, d3d11_renderer, d3d12_renderer, wgl_renderer, vulkan_renderer;

/* Ends the program if the result is negative. */
#define CHECK(call) check((call), #call)
void check(long result, const char *call);
