/*
 * A queue pair. Enqueueing only stores operations. Dequeueing takes what is waiting, up to a
 * batch at a time, and processes it. So an application that enqueues several bursts before it
 * dequeues gets larger batches, and one that dequeues at once is never kept waiting.
 *
 * One thread may enqueue while another dequeues.
 */

#ifndef COMBCRYPT_PMD_QUEUE_H
#define COMBCRYPT_PMD_QUEUE_H

#include <rte_cryptodev.h>

struct queue;

/* Returns NULL if memory is short. */
struct queue *queue_create(uint32_t descriptors, unsigned int max_batch, int socket_id);
void queue_free(struct queue *queue);

uint16_t queue_enqueue(void *queue, struct rte_crypto_op **ops, uint16_t count);
uint16_t queue_dequeue(void *queue, struct rte_crypto_op **ops, uint16_t count);

void queue_add_stats(const struct queue *queue, struct rte_cryptodev_stats *total);
void queue_reset_stats(struct queue *queue);

#endif
