#include "image/caption-file.h"

#include <ctype.h>

#include "base/timed-read.h"
#include "base/utf8.h"

/* A file in /sys claims to be as large as a page of memory, which can be this much. */
#define CLAIMED_SIZE_MAX 65536

#define WRITER_PATIENCE (2 * SECOND)
#define WRITER_POLL ((msec_t)20)

static bool awaits_writer(const struct file_copy *copy)
{
	return copy->content->size == 0 &&
	       llabs(clock_wall() - copy->version.modified) < WRITER_PATIENCE;
}

/* "sensor > file" empties the file first. A cron job does so on the minute, which is just when
 * pictures are due, so without this wait most of them would lack the reading. */
static int read_once_written(const char *path, struct file_copy *ret)
{
	for (msec_t waited = 0;; waited += WRITER_POLL) {
		TRY(timed_read(path, CLAIMED_SIZE_MAX, NULL, ret));
		if (!awaits_writer(ret) || waited >= WRITER_PATIENCE)
			return 0;
		file_copy_clear(ret);
		nanosleep(&(struct timespec){ .tv_nsec = (long)nsec_from_msec(WRITER_POLL) }, NULL);
	}
}

static uint32_t utf16_unit(const uint8_t *data, size_t at)
{
	size_t high = data[0] == 0xff; /* the byte-order mark tells which byte comes first */

	return (uint32_t)data[at + high] << 8 | data[at + 1 - high];
}

static int from_utf16(const uint8_t *data, size_t size, char *ret)
{
	size_t length = 0;

	for (size_t at = 2; at + 2 <= size; at += 2) {
		uint32_t code = utf16_unit(data, at);
		uint32_t next = at + 4 <= size ? utf16_unit(data, at + 2) : 0;

		if (code >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
			at += 2;
		}
		if (code == 0)
			return -EILSEQ;
		if (!utf8_append(ret, CAPTION_FILE_MAX, &length, code))
			return -EFBIG;
	}
	ret[length] = '\0';
	return 0;
}

/* Any bytes are Latin-1, so only control characters tell that a file is no text. */
static int from_latin1(const char *text, char *ret)
{
	size_t length = 0;

	for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
		if (*at < ' ' && !isspace(*at))
			return -EILSEQ;
		if (!utf8_append(ret, CAPTION_FILE_MAX, &length, *at))
			return -EFBIG;
	}
	ret[length] = '\0';
	return 0;
}

static bool is_utf8(const char *text)
{
	while (*text) {
		bool is_replacement = text_starts_with(text, "\ufffd");

		if (utf8_next(&text) == UTF8_INVALID && !is_replacement)
			return false;
	}
	return true;
}

static int decode(const struct blob *content, char *ret)
{
	const char *text = (const char *)content->data;

	if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
		return from_utf16(content->data, content->size, ret);
	/* The device tree's texts end with a NUL. */
	if (strlen(text) + 1 < content->size)
		return -EILSEQ;
	text += text_bom_size(text);
	if (!is_utf8(text))
		return from_latin1(text, ret);
	if (strlen(text) > CAPTION_FILE_MAX)
		return -EFBIG;
	text_copy(ret, CAPTION_FILE_MAX + 1, text);
	return 0;
}

int caption_file_read(const char *path, char ret[static CAPTION_FILE_MAX + 1], struct error *error)
{
	CLEANUP(file_copy_clear) struct file_copy copy = { 0 };

	int r = read_once_written(path, &copy) ?: decode(copy.content, ret);
	if (r == -EFBIG)
		return FAIL(error, r, "%s has more than %d bytes; shorten it", path,
			    CAPTION_FILE_MAX);
	if (r == -EILSEQ)
		return FAIL(error, r, "%s is not plain text; save it as UTF-8", path);
	return r < 0 ? timed_read_explain(r, path, "/dev/shm", error) : 0;
}
