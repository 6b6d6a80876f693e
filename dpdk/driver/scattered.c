/*
 * There are three ways, tried in this order:
 *
 * 1. Data that lies within one segment is contiguous after all.
 * 2. The library takes an AEAD's data as a list of segments.
 * 3. Anything else is staged: copied into scratch memory, processed there, and copied out.
 */

#include "scattered.h"

/* Of one request. */
#define MOST_SEGMENTS (BATCH_MAX_SEGMENTS / 2)

/* Returns false, and adds nothing, if there are too many segments or the digest lies in one. */
static bool
add_segmented_aead(struct batch *batch, const struct request *request, struct chain src, struct chain dst)
{
	struct bytes digest = { request->digest, request->session->digest_len };
	combcrypt_segment *segments;
	unsigned int count = 0;
	combcrypt_job *job;

	if (batch->segment_count > BATCH_MAX_SEGMENTS - MOST_SEGMENTS)
		batch_run(batch);
	segments = &batch->segments[batch->segment_count];
	for (uint32_t left = request->cipher.len; left > 0; count++) {
		uint32_t len = RTE_MIN(src.len, dst.len);

		len = RTE_MIN(len, left);
		if (count == MOST_SEGMENTS || bytes_overlap(digest, (struct bytes){ src.data, len }) ||
		    bytes_overlap(digest, (struct bytes){ dst.data, len }))
			return false;
		segments[count] = (combcrypt_segment){ .input = src.data, .output = dst.data, .len = len };
		chain_skip(&src, len);
		chain_skip(&dst, len);
		left -= len;
	}
	batch->segment_count += count;
	job = add_aead_job(batch, request, NO_BYTES, NO_BYTES);
	job->segments = segments;
	job->segment_count = count;
	return true;
}

/* cryptodev marks this case by a digest right behind its data, within the cipher's range. */
static bool
digest_is_encrypted(const struct request *request, struct chain src, struct chain dst)
{
	uint64_t at = range_end(request->auth);

	return request_authenticates_plaintext(request) &&
		at >= request->cipher.offset && at < range_end(request->cipher) &&
		(request->digest == chain_at(src, at).data || request->digest == chain_at(dst, at).data);
}

/* Whether copying a staged AEAD's output to its packet would overwrite the digest that it made. */
static bool
output_covers_new_digest(const struct request *request, struct chain dst)
{
	const struct session *session = request->session;
	struct bytes digest = { request->digest, session->digest_len };

	if (session->shape != SHAPE_AEAD || session->verifies)
		return false;
	for (uint32_t left = request->cipher.len; left > 0;) {
		uint32_t len = RTE_MIN(dst.len, left);

		if (bytes_overlap(digest, (struct bytes){ dst.data, len }))
			return true;
		chain_skip(&dst, len);
		left -= len;
	}
	return false;
}

/* Stages the bytes up to `end`, of which `output` goes back. */
static void
add_staged(struct batch *batch, struct request request, struct chain src, struct chain dst,
	uint64_t end, struct range output, bool digest_inside)
{
	uint32_t start = request_start(&request);
	size_t size = RTE_ALIGN_CEIL(end - start, RTE_CACHE_LINE_MIN_SIZE);
	uint8_t *copy;

	if (size > batch->scratch_size - batch->scratch_used)
		batch_run(batch);
	copy = batch->scratch + batch->scratch_used;
	batch->scratch_used += size;
	chain_read(chain_at(src, start), copy, end - start);

	if (request.session->shape == SHAPE_CIPHER_THEN_AUTH) {
		struct range parts[2];

		request_clear_parts(&request, parts);
		for (unsigned int i = 0; i < RTE_DIM(parts); i++)
			chain_write(chain_at(dst, parts[i].offset), copy + (parts[i].offset - start), parts[i].len);
	}
	if (request.session->shape != SHAPE_AUTH)
		batch->staged[batch->staged_count++] = (struct staged_output){
			.to = chain_at(dst, output.offset),
			.from = copy + (output.offset - start),
			.len = output.len,
			.owner = request.index,
		};
	if (digest_inside)
		request.digest = copy + (range_end(request.auth) - start);
	request_add_contiguous(batch, &request, copy, copy, start);
}

void
scattered_add(struct batch *batch, struct request request, struct chain src, struct chain dst)
{
	const struct session *session = request.session;
	uint32_t start = request_start(&request);
	uint64_t end = request_end(&request), dst_end = end;
	struct range output = request.cipher;
	bool digest_inside = digest_is_encrypted(&request, src, dst);
	struct chain from, to;

	if (session->shape == SHAPE_AUTH)
		dst = src;
	else if (session->shape == SHAPE_AUTH_THEN_CIPHER)
		dst_end = range_end(output);
	if (digest_inside) {
		end = dst_end = RTE_MAX(end, range_end(request.auth) + session->digest_len);
		output.len = end - output.offset;
	}
	batch->status[request.index] = RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	if (end > UINT32_MAX || !chain_has(src, end) || !chain_has(dst, dst_end))
		return;

	from = chain_at(src, start);
	to = chain_at(dst, start);
	if (!digest_inside && from.len >= end - start && to.len >= end - start)
		request_add_contiguous(batch, &request, from.data, to.data, start);
	else if (session->shape == SHAPE_AEAD && add_segmented_aead(batch, &request, from, to))
		return;
	else if (end - start <= SCATTERED_MAX_COPY && !output_covers_new_digest(&request, to))
		add_staged(batch, request, src, dst, end, output, digest_inside);
}
