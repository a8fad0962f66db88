/* libjpeg's compressor, with its output in a blob and its errors as return values. */
#pragma once

#include <stdio.h> /* before jpeglib.h, which needs it */

#include <jpeglib.h>

#include "base/blob.h"
#include "base/error.h"

/* The largest magnitude that a sequential JPEG has a code for. */
#define COEFFICIENT_MAX 1023

/* Calls `work` with a compressor that has the defaults for YCbCr and appends to `output`, which
 * may be NULL for work that only decodes. An error leaves `work` by longjmp, so it may allocate
 * only from libjpeg's pools. */
MUST_CHECK int compressor_run(void (*work)(j_compress_ptr jpeg, const void *arg), const void *arg,
			      struct blob *output, struct error *error);

/* For `work`: reads a JPEG's header with a zeroed decoder, whose errors then leave as the
 * compressor's do. Data that it finds to be lost is such an error, -EBADMSG. The caller destroys
 * the decoder after compressor_run(). */
void decoder_open(j_decompress_ptr decoder, j_compress_ptr jpeg, const uint8_t *data, size_t size);
