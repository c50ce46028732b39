/* Microbenchmarks, each of which prints its results in another way. */
#include <stdio.h>
#include <string.h>

#include "work.h"

static long long median_ns(long rounds)
{
	long long a = work_ns(rounds);
	long long b = work_ns(rounds);
	long long c = work_ns(rounds);
	return (a > b) != (a > c) ? a : (b > a) != (b > c) ? b : c;
}

int main(int count, char **arguments)
{
	const char *which = count > 1 ? arguments[1] : "";
	if (strcmp(which, "jobs") == 0) {
		for (int workers = 1; workers <= 4; workers *= 4)
			printf("iterations=10000 workers=%d median_ns=%lld\n", workers,
			       median_ns(10000L * workers));
	} else if (strcmp(which, "hashes") == 0) {
		puts("case,bytes,ns_per_operation");
		printf("fnv,64,%.2f\nxxh3,64,%.2f\n", (double)median_ns(64000) / 1000,
		       (double)median_ns(8000) / 1000);
		puts("checksum,0x5bd1e995");
	} else if (strcmp(which, "queries") == 0) {
		printf("  ray cast: median %lld ns\n  overlap: median %lld ns\n", median_ns(30000),
		       median_ns(20000));
	} else if (strcmp(which, "loading") == 0) {
		printf("{\"level\": \"harbour\", \"stages\": {\"parse_ns\": %lld, \"upload_ns\": %lld}}\n",
		       median_ns(90000), median_ns(40000));
	} else {
		fputs("usage: kernels jobs|hashes|queries|loading\n", stderr);
		return 2;
	}
	return 0;
}
