/* A frame loop that prints a row a frame, or with --trace-output PATH writes a Chrome JSON trace. */
#include <stdio.h>
#include <string.h>

#include "work.h"

enum {
	FRAMES = 60,
	WARMUP_FRAMES = 10
};

static void print_rows(void)
{
	puts("DEVICE,Example rasteriser,1.0");
	for (int layers = 1; layers <= 8; layers *= 8) {
		for (int frame = 0; frame < FRAMES; frame++)
			printf("R7,%d,%s,%lld\n", layers, frame < WARMUP_FRAMES ? "warmup" : "measured",
			       work_ns(2000L * layers));
	}
}

static void add_slice(FILE *trace, const char *name, long long begin_ns, const char *after)
{
	fprintf(trace,
	        "{\"name\": \"%s\", \"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"ts\": %.3f, \"dur\": %.3f}%s\n",
	        name, (double)begin_ns / 1000, (double)(now_ns() - begin_ns) / 1000, after);
}

static int write_trace(const char *path)
{
	FILE *trace = fopen(path, "w");
	if (!trace) {
		perror(path);
		return 1;
	}
	fputs("[\n", trace);
	for (int frame = 1; frame <= FRAMES; frame++) {
		long long frame_ns = now_ns();
		work_ns(30000);
		add_slice(trace, "Tick", frame_ns, ",");
		long long draw_ns = now_ns();
		work_ns(50000);
		add_slice(trace, "Draw", draw_ns, ",");
		add_slice(trace, "Frame", frame_ns, frame < FRAMES ? "," : "]");
	}
	return fclose(trace) != 0;
}

int main(int count, char **arguments)
{
	if (count == 3 && strcmp(arguments[1], "--trace-output") == 0)
		return write_trace(arguments[2]);
	print_rows();
	return 0;
}
