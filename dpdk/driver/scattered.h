/* Requests whose data does not simply lie in the first segment of their packets. */

#ifndef COMBCRYPT_PMD_SCATTERED_H
#define COMBCRYPT_PMD_SCATTERED_H

#include "request.h"

/* The most bytes that a request may cover if it has to be copied: the largest IP packet and more. */
#define SCATTERED_MAX_COPY (66 * 1024)

/*
 * Adds the jobs of a valid request, or sets its status if it does not fit its packets. It may run
 * the batch first, to make room. The batch's scratch memory must have SCATTERED_MAX_COPY bytes
 * or more.
 */
void scattered_add(struct batch *batch, struct request request, struct chain src, struct chain dst);

#endif
