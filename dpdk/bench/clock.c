#include "clock.h"

#include <rte_cycles.h>

#include <combcrypt.h>

uint64_t clock_ticks_in_library;

/* Each addition needs the one before, so it takes one cycle. The best try was not interrupted. */
double
clock_cycles_per_tick(void)
{
	const unsigned int additions = 32768;
	uint64_t best = UINT64_MAX, sum = 0, term = 1;

	__asm__("" : "+r"(term));
	for (unsigned int try = 0; try < 3; try++) {
		uint64_t start = rte_rdtsc_precise();

#pragma GCC unroll 32
		for (unsigned int i = 0; i < additions; i++) {
			sum += term;
			__asm__ volatile("" : "+r"(sum));
		}
		best = RTE_MIN(best, rte_rdtsc_precise() - start);
	}
	return (double)additions / best;
}

/* This program holds a second copy of the driver, whose calls the linker's --wrap sends here. */
__typeof__(combcrypt_run) __real_combcrypt_run, __wrap_combcrypt_run;

combcrypt_status
__wrap_combcrypt_run(combcrypt_job *jobs, size_t count, const combcrypt_config *config)
{
	uint64_t start = rte_rdtsc();
	combcrypt_status status = __real_combcrypt_run(jobs, count, config);

	clock_ticks_in_library += rte_rdtsc() - start;
	return status;
}
