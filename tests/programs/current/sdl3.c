/* Draws under vsync, and works for so many milliseconds a frame. */
#include <GL/gl.h>
#include <SDL3/SDL.h>

int main(int count, char **words)
{
	SDL_Event event;
	SDL_Window *window =
		SDL_Init(SDL_INIT_VIDEO) ? SDL_CreateWindow("sdl3", 160, 120, SDL_WINDOW_OPENGL) : NULL;
	if (!window || !SDL_GL_CreateContext(window)) {
		SDL_Log("%s", SDL_GetError());
		return 1;
	}
	SDL_GL_SetSwapInterval(1);
	for (int frame = 0; !SDL_PollEvent(&event) || event.type != SDL_EVENT_QUIT; frame++) {
		Uint64 until_ns = SDL_GetTicksNS() + SDL_MS_TO_NS(SDL_atoi(words[1]));
		while (SDL_GetTicksNS() < until_ns)
			continue;
		glClearColor((float)(frame % 64) / 64, 0.5F, 0.5F, 1);
		glClear(GL_COLOR_BUFFER_BIT);
		SDL_GL_SwapWindow(window);
	}
	return 0;
}
