// What the C tests share.

#pragma once

#include <combcrypt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// What a failure reports besides its line.
static const char *context = "";

#define CHECK(condition)                                                                      \
    do {                                                                                      \
        if (!(condition)) {                                                                   \
            fprintf(stderr, "%s:%d: %s %s: %s\n", __FILE__, __LINE__, __func__, context,      \
                    #condition);                                                              \
            exit(1);                                                                          \
        }                                                                                     \
    } while (0)
