/* The words of a server or a program, a host's keys, and a stream of pictures. */
#include <sys/mman.h>

#include "base/last-line.h"
#include "camera/splitter.h"
#include "daemon/replay.h"
#include "net/explanation.h"
#include "net/known-hosts.h"
#include "parsers.h"
#include "protocol/rpc.h"

#define SECRET "hush"

static void explain(const uint8_t *data, size_t size)
{
	CLEANUP(freep) char *body = strndup((const char *)data, size);
	char password[] = SECRET;
	struct secrets secrets = { &(struct credentials){ .password = password },
				   "http://a:b@c/d?e=f", "G: h" };

	struct explanation found = explanation_find(body, size % 2, &secrets);
	REQUIRE(!strstr(found.text, SECRET) && !strpbrk(found.text, "\r\n\033"));
}

static void quote_last_line(const char *output, size_t size)
{
	struct last_line line = { 0 };

	last_line_feed(&line, output, size / 2);
	last_line_feed(&line, output + size / 2, size - size / 2);
	struct quote quote = last_line_quote(&line, SECRET);
	/* Taking a colour's code out may join two halves of the word. */
	REQUIRE(is_sanitized(quote.text) &&
		(!strstr(quote.text, SECRET) || memchr(output, '\033', size)));
}

static void find_frames(const uint8_t *data, size_t size)
{
	struct mjpeg_scan scan = { .is_single = size % 2 };

	while (mjpeg_find_frame(&scan, data, size)) {
		REQUIRE(scan.origin <= scan.start && scan.start < scan.at && scan.at < size);
		mjpeg_skip_frame(&scan, data);
	}
}

/* The bytes come a few at a time. */
static void split_stream(const uint8_t *data, size_t size)
{
	CLEANUP(blob_unrefp) struct blob *bytes = blob_new(0);
	struct splitter splitter = { bytes, .lag = CADENCE_LAG_MAX };
	size_t step = 1 + size % 61;
	struct piece piece;

	for (size_t at = 0; at < size; at += step) {
		REQUIRE(blob_append(bytes, data + at, MIN(step, size - at)) >= 0);
		while (splitter_next(&splitter, (msec_t)at, &piece)) {
			CLEANUP(camera_frame_clear) struct camera_frame frame = { 0 };

			REQUIRE(piece.data - piece.preamble >= bytes->data &&
				piece.data + piece.size <= bytes->data + bytes->size);
			ignore_result(camera_frame_copy_jpeg(&frame, piece.data, piece.size,
							     piece.known, &(struct error){ 0 }));
		}
	}
}

static void read_hosts(const uint8_t *data, size_t size)
{
	CLEANUP(closep) int file = memfd_create("input", MFD_CLOEXEC);
	CLEANUP(closep) int keys = -1;
	char path[32];

	REQUIRE(write(file, data, size) == (ssize_t)size);
	text_format(path, sizeof(path), "/proc/self/fd/%d", file);
	REQUIRE(known_hosts_extract(path, "nas", "2222", size % 2, &keys) >= 0);
}

void parse_answer(char *text, size_t size)
{
	/* Without the NUL, the sanitizer sees a read past the end. */
	CLEANUP(freep) uint8_t *data = memcpy(malloc(size), text, size);

	explain(data, size);
	quote_last_line(text, size);
	find_frames(data, size);
	split_stream(data, size);
	read_hosts(data, size);
}

/* camd --replay prints a line of JSON for each frame, in their order. */
void parse_replay(char *text, size_t size)
{
	static const struct config config = { .motion.rules.period = 200 };
	CLEANUP(freep) char *lines = NULL;
	struct error error = { 0 };
	FILE *terminal = stdout;
	json_int_t frames = 0;

	scratch_put("frames", text, size);
	stdout = open_memstream(&lines, &(size_t){ 0 });
	int r = replay_run(&config, "frames", &error);
	fclose(stdout);
	stdout = terminal;
	for (char *rest = lines; *rest;) {
		CLEANUP(json_decrefp) json_t *line = json_loads(next_line(&rest), 0, NULL);

		REQUIRE(line && json_integer_value(json_object_get(line, "frame")) == frames++);
	}
	REQUIRE(r == (frames > 0 ? 0 : -ENOMSG));
}
