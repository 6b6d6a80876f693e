/* Turns timestamps into core cycles, and times the library inside the driver. */

#ifndef CLOCK_H
#define CLOCK_H

#include <stdint.h>

/* The core's speed at this moment, in cycles for each tick of rte_rdtsc(). */
double clock_cycles_per_tick(void);

/* The ticks that the driver `crypto_timed` has spent in combcrypt_run() so far. */
extern uint64_t clock_ticks_in_library;

#endif
