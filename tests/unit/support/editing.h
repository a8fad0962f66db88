/* image_edit(), for tests. */
#pragma once

#include "check.h"
#include "image/edit.h"
#include "jpeg.h"

/* A picture as the editor gets it from a camera. The caller owns it. */
static inline struct blob *accepted(struct recipe recipe)
{
	CLEANUP(blob_unrefp) struct blob *frame = jpeg_make(recipe);
	struct image image;
	struct error error;

	assert_ok(image_accept(frame->data, frame->size, &image, &error));
	return image.jpeg;
}

/* 2026-12-25 17:21:03.042 at +05:30, on a board with memory to spare. The settings last until the
 * next call. */
static inline struct edit_request edit_request_of(struct edit_settings settings)
{
	static const atomic_bool never;
	static struct edit_settings kept;

	kept = settings;
	return (struct edit_request){
		.settings = &kept,
		.label = { { 1798199463042, 19800 }, "roof", .note = "" },
		.limits = { SIZE_MAX, &never },
	};
}

/* The caller owns the picture. Its flaw must hold those words; NULL if it is to have none. */
static inline struct blob *edited_copy(struct blob *jpeg, struct edit_request request,
				       const char *words)
{
	struct error flaw = { 0 };
	struct error error = { 0 };
	struct image image = { .jpeg = blob_new(0) };

	assert_ok(blob_append(image.jpeg, jpeg->data, jpeg->size));
	assert_ok(image_edit(&image, &request, &flaw, &error));
	if (words)
		assert_contains(flaw.text, words);
	else
		assert_string_equal(flaw.text, "");
	return image.jpeg;
}
