/*
 * Options, each with a value: --api, --frames, --vsync, and for each frame --work in thousands of steps
 * and --sleep or --wait, for an object, in milliseconds. --background-sleep is added while another window has
 * the foreground.
 */
#include "game.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *option(const char *name, const char *otherwise)
{
	for (int i = 1; i + 1 < __argc; i += 2) {
		if (strcmp(__argv[i] + 2, name) == 0)
			return __argv[i + 1];
	}
	return otherwise;
}

static long number(const char *name)
{
	return strtol(option(name, "0"), NULL, 10);
}

void check(long result, const char *call)
{
	if (result >= 0)
		return;
	fprintf(stderr, "%s failed with %#lx\n", call, result);
	exit(1);
}

__attribute__((noinline)) static void simulate_world(long thousands)
{
	static volatile unsigned state;
	for (long i = 0; i < thousands * 1000; i++)
		state = state * 1664525 + 1013904223;
}

__attribute__((noinline)) static void update_game(long thousands, long sleep_ms, long wait_ms)
{
	simulate_world(thousands);
	if (sleep_ms)
		Sleep((DWORD)sleep_ms);
	if (wait_ms)
		WaitForSingleObject(GetCurrentThread(), (DWORD)wait_ms);
}

static const struct renderer *find_renderer(const char *name)
{
	const struct renderer *all[] = {&d3d9_renderer, &d3d11_renderer, &d3d12_renderer, &wgl_renderer,
	                                &vulkan_renderer};
	for (size_t i = 0; i < ARRAYSIZE(all); i++) {
		if (strcmp(all[i]->name, name) == 0)
			return all[i];
	}
	exit(2);
}

static double seconds(void)
{
	LARGE_INTEGER now, frequency;
	QueryPerformanceCounter(&now);
	QueryPerformanceFrequency(&frequency);
	return (double)now.QuadPart / (double)frequency.QuadPart;
}

int main(void)
{
	const struct renderer *renderer = find_renderer(option("api", "d3d11"));
	HWND window = CreateWindowA("static", "planted", WS_POPUP | WS_VISIBLE, 0, 0, WIDTH, HEIGHT, NULL,
	                            NULL, NULL, NULL);
	renderer->open(window, number("vsync"));
	SetForegroundWindow(window);
	double start_s = seconds();
	long frames = number("frames");
	for (long frame = 0; frames == 0 || frame < frames; frame++) {
		MSG message;
		while (PeekMessageA(&message, NULL, 0, 0, PM_REMOVE))
			DispatchMessageA(&message);
		update_game(number("work"), number("sleep"), number("wait"));
		if (number("background-sleep") && GetForegroundWindow() != window)
			Sleep((DWORD)number("background-sleep"));
		renderer->draw((float)((long)((seconds() - start_s) * 100) % 256) / 255);
	}
	printf("frame_ms %f\n", (seconds() - start_s) * 1000 / (double)frames);
	/* A translation layer presents on a thread of its own, which has to catch up. */
	Sleep(300);
	return 0;
}
