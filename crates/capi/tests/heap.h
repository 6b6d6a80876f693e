// Counts allocations, and makes them fail. The test is linked statically, with these functions
// wrapped.

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

static size_t allocations;
// The allocations from this number on fail.
static size_t heap_limit = SIZE_MAX;

#define COUNTED(type, function, parameters, arguments, failure)                  \
    type __real_##function parameters;                                           \
    type __wrap_##function parameters {                                          \
        return allocations++ < heap_limit ? __real_##function arguments : failure; \
    }

COUNTED(void *, malloc, (size_t n), (n), NULL)
COUNTED(void *, calloc, (size_t n, size_t m), (n, m), NULL)
COUNTED(void *, realloc, (void *p, size_t n), (p, n), NULL)
COUNTED(int, posix_memalign, (void **p, size_t a, size_t n), (p, a, n), ENOMEM)
