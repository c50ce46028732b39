/* Stands in for a VMM that submits through virglrenderer 1's second entry point, and with LIBRARY for that
 * library. */
#include <stdint.h>
#include <stdio.h>

int virgl_renderer_submit_cmd2(void *buffer, int context, int count, uint64_t *fences, uint32_t fence_count);

#ifdef LIBRARY
int virgl_renderer_submit_cmd2(void *buffer, int context, int count, uint64_t *fences, uint32_t fence_count)
{
	printf("words %d, fences %u\n", count, fence_count);
	return 0;
}
#else
#include <framelab/trace.h>

int main(void)
{
	/* NOP and GET_PIPE_RESOURCE_LAYOUT. */
	uint32_t words[] = {0, 63};
	for (int i = 0; i < 30; i++) {
		virgl_renderer_submit_cmd2(words, 1, 2, &(uint64_t){7}, 1);
		framelab_frame();
	}
	return 0;
}
#endif
