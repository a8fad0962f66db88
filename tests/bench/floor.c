/* The least that the job can cost: each second, fetch or encode a picture, store it durably, and
 * PUT it on a kept connection. It has no queue and no deadlines, and checks nothing, unless --check
 * has it look for lost data in each JPEG.
 *
 *	floor [--check] URL|FRAME.yuyv UPLOAD_URL */
#include <curl/curl.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <jpeglib.h>

#define WIDTH ((size_t)1920)
#define HEIGHT ((size_t)1080)

static unsigned char picture[4 << 20];
static unsigned long picture_size;

static size_t on_data(char *data, size_t size, size_t count, void *arg)
{
	(void)arg;
	if (size * count > sizeof(picture) - picture_size)
		return 0;
	memcpy(picture + picture_size, data, size * count);
	picture_size += size * count;
	return size * count;
}

static void perform(CURL *curl, const char *url)
{
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	CURLcode outcome = curl_easy_perform(curl);
	if (outcome != CURLE_OK)
		errx(1, "%s: %s", url, curl_easy_strerror(outcome));
}

static void split_row(const unsigned char *restrict in, unsigned char *restrict y,
		      unsigned char *restrict cb, unsigned char *restrict cr)
{
	for (size_t i = 0; i < WIDTH / 2; i++) {
		y[2 * i] = in[4 * i];
		cb[i] = in[4 * i + 1];
		y[2 * i + 1] = in[4 * i + 2];
		cr[i] = in[4 * i + 3];
	}
}

static void encode(const unsigned char *frame)
{
	static unsigned char samples[3][DCTSIZE][WIDTH];
	struct jpeg_compress_struct jpeg;
	struct jpeg_error_mgr errors;
	JSAMPROW rows[3][DCTSIZE];
	unsigned char *output = picture;

	jpeg.err = jpeg_std_error(&errors);
	jpeg_create_compress(&jpeg);
	picture_size = sizeof(picture);
	jpeg_mem_dest(&jpeg, &output, &picture_size);
	jpeg.image_width = WIDTH;
	jpeg.image_height = HEIGHT;
	jpeg.input_components = 3;
	jpeg.in_color_space = JCS_YCbCr;
	jpeg_set_defaults(&jpeg);
	jpeg_set_quality(&jpeg, 85, TRUE);
	jpeg.raw_data_in = TRUE;
	jpeg.comp_info[0].v_samp_factor = 1;
	jpeg_start_compress(&jpeg, TRUE);
	while (jpeg.next_scanline < HEIGHT) {
		for (size_t row = 0; row < DCTSIZE; row++) {
			for (size_t i = 0; i < 3; i++)
				rows[i][row] = samples[i][row];
			split_row(frame + (jpeg.next_scanline + row) * WIDTH * 2, rows[0][row],
				  rows[1][row], rows[2][row]);
		}
		jpeg_write_raw_data(&jpeg, (JSAMPARRAY[]){ rows[0], rows[1], rows[2] }, DCTSIZE);
	}
	jpeg_finish_compress(&jpeg);
	jpeg_destroy_compress(&jpeg);
}

/* Without restart markers, only reading every Huffman code shows that data is lost. This is the
 * cheapest way to make libjpeg do so. Were the last row skipped too, libjpeg would read no code. */
static void check(void)
{
	static unsigned char row[JPEG_MAX_DIMENSION / 8 + 1];
	struct jpeg_decompress_struct jpeg;
	struct jpeg_error_mgr errors;

	jpeg.err = jpeg_std_error(&errors);
	jpeg_create_decompress(&jpeg);
	jpeg_mem_src(&jpeg, picture, picture_size);
	jpeg_read_header(&jpeg, TRUE);
	jpeg.scale_denom = 8;
	jpeg.out_color_space = JCS_GRAYSCALE;
	jpeg_start_decompress(&jpeg);
	jpeg_skip_scanlines(&jpeg, jpeg.output_height - 1);
	jpeg_read_scanlines(&jpeg, (JSAMPROW[]){ row }, 1);
	if (errors.num_warnings > 0)
		errx(1, "the picture is damaged");
	jpeg_destroy_decompress(&jpeg);
}

static void store(int folder, const char *name)
{
	int fd = openat(folder, "part", O_WRONLY | O_CREAT | O_TRUNC, 0666);

	if (fd < 0 || write(fd, picture, picture_size) != (ssize_t)picture_size || fsync(fd) < 0 ||
	    close(fd) < 0 || renameat(folder, "part", folder, name) < 0 || fsync(folder) < 0)
		err(1, "%s", name);
}

int main(int argc, char **argv)
{
	CURL *camera = curl_easy_init();
	CURL *server = curl_easy_init();
	int folder = open(".", O_RDONLY);
	const unsigned char *frame = NULL;
	bool checks = argc > 1 && strcmp(argv[1], "--check") == 0;
	struct timespec due;

	if (argc != 3 + checks)
		errx(2, "usage: floor [--check] URL|FRAME.yuyv UPLOAD_URL");
	argv += checks;
	if (!strstr(argv[1], "://"))
		frame = mmap(NULL, WIDTH * HEIGHT * 2, PROT_READ, MAP_SHARED,
			     open(argv[1], O_RDONLY), 0);
	if (frame == MAP_FAILED)
		err(1, "%s", argv[1]);
	curl_easy_setopt(camera, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(server, CURLOPT_CUSTOMREQUEST, "PUT");
	curl_easy_setopt(server, CURLOPT_HTTPHEADER, curl_slist_append(NULL, "Expect:"));
	curl_easy_setopt(server, CURLOPT_POSTFIELDS, picture);

	clock_gettime(CLOCK_MONOTONIC, &due);
	for (unsigned id = 1;; id++, due.tv_sec++) {
		char name[32];
		char url[1024];

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		picture_size = 0;
		if (frame)
			encode(frame);
		else
			perform(camera, argv[1]);
		if (checks)
			check();
		snprintf(name, sizeof(name), "%09u.jpg", id);
		store(folder, name);
		snprintf(url, sizeof(url), "%s%s", argv[2], name);
		curl_easy_setopt(server, CURLOPT_POSTFIELDSIZE, (long)picture_size);
		perform(server, url);
	}
}
