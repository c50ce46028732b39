/* The tests' stand-in for libFuzzer: `fuzz ROUNDS FILE...` runs each file, and so many changes of it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stats/random.h"
#include "targets.h"

enum {
	LONGEST = 1 << 16
};

int main(int count, char **words)
{
	static uint8_t seed[LONGEST];
	static uint8_t changed[LONGEST];
	struct random random = {1};
	for (int i = 2; i < count; i++) {
		FILE *file = fopen(words[i], "rbe");
		if (!file)
			return 2;
		size_t size = fread(seed, 1, sizeof(seed), file);
		fclose(file);
		LLVMFuzzerTestOneInput(seed, size);
		for (long round = strtol(words[1], NULL, 10); round > 0 && size > 0; round--) {
			memcpy(changed, seed, size);
			for (long change = round % 4; change >= 0; change--)
				changed[random_below(&random, size)] =
					round % 3 ? seed[random_below(&random, size)]
						  : (uint8_t)random_next(&random);
			LLVMFuzzerTestOneInput(changed, round % 8 ? size : random_below(&random, size));
		}
	}
	return 0;
}
