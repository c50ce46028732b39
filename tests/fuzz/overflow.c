/*
 * The linker sends UBSan's reports of pointer arithmetic here. NULL + 0 is the end of an empty array, and no
 * suppression can tell it from an overflow. Any other report ends the run.
 */
#include <stdint.h>

void judge_overflow(void *place, uintptr_t base,
                    uintptr_t result) __asm__("__wrap___ubsan_handle_pointer_overflow");
void report_overflow(void *place, uintptr_t base,
                     uintptr_t result) __asm__("__ubsan_handle_pointer_overflow_abort");

void judge_overflow(void *place, uintptr_t base, uintptr_t result)
{
	if (base || result)
		report_overflow(place, base, result);
}
