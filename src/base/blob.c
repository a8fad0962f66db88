#include "base/blob.h"

#include <errno.h>
#include <string.h>

struct blob *blob_new(size_t capacity)
{
	CLEANUP(freep) struct blob *blob = malloc(sizeof(*blob));

	if (!blob)
		return NULL;
	*blob = (struct blob){ 1, .capacity = MAX(capacity, 1), .data = malloc(MAX(capacity, 1)) };
	return blob->data ? TAKE(blob) : NULL;
}

struct blob *blob_ref(struct blob *blob)
{
	blob->references++;
	return blob;
}

void blob_unref(struct blob *blob)
{
	if (!blob || --blob->references > 0)
		return;
	free(blob->data - blob->headroom);
	free(blob);
}

static int reallocate(struct blob *blob, size_t headroom, size_t capacity)
{
	uint8_t *start = realloc(blob->data - blob->headroom, headroom + capacity);

	if (!start)
		return -ENOMEM;
	if (headroom != blob->headroom)
		memmove(start + headroom, start + blob->headroom, blob->size);
	blob->data = start + headroom;
	blob->headroom = headroom;
	blob->capacity = capacity;
	return 0;
}

int blob_reserve(struct blob *blob, size_t extra)
{
	if (extra <= blob->capacity - blob->size)
		return 0;
	return reallocate(blob, blob->headroom, MAX(blob->size + extra, 2 * blob->capacity));
}

int blob_append(struct blob *blob, const void *data, size_t size)
{
	TRY(blob_reserve(blob, size));
	memcpy(blob->data + blob->size, data, size);
	blob->size += size;
	return 0;
}

int blob_reserve_headroom(struct blob *blob, size_t extra)
{
	return extra <= blob->headroom ? 0 : reallocate(blob, extra, blob->capacity);
}

int blob_replace_head(struct blob *blob, size_t size, const struct blob *head)
{
	ptrdiff_t growth = (ptrdiff_t)head->size - (ptrdiff_t)size;

	TRY(blob_reserve_headroom(blob, (size_t)MAX(growth, 0)));
	blob->data = memcpy(blob->data - growth, head->data, head->size);
	blob->headroom -= (size_t)growth;
	blob->capacity += (size_t)growth;
	blob->size += (size_t)growth;
	return 0;
}
