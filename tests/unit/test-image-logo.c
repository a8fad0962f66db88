/* Decoding, scaling, placing and painting a logo. */
#include <png.h>
#include <sys/resource.h>

#include "support/editing.h"
#include "support/jpeg.h"
#include "support/load.h"

static char logo_path[] = "logo.png";
static const struct resolution vga = { 640, 480 };

struct png_recipe {
	struct resolution size;
	int type;
	int depth;
	bool is_interlaced;
	enum {
		RIGHT_HALF,
		STRIPES,
		DIAGONALS
	} clear;	/* what is transparent */
	png_text *text; /* or NULL */
};

static bool is_clear(struct png_recipe recipe, size_t x, size_t y)
{
	if (recipe.clear == DIAGONALS)
		return (x + y) % 3 == 0;
	return recipe.clear == STRIPES ? x % 2 : x >= recipe.size.width / 2;
}

/* Orange, or in grey a shade of 200. What is transparent is blue or black. */
static void write_logo(struct png_recipe recipe)
{
	CLEANUP(fclosep) FILE *file = fopen("new.png", "we");
	png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
	png_infop info = png_create_info_struct(png);
	CLEANUP(freep) uint8_t *row = calloc(recipe.size.width, 8);
	bool has_palette = recipe.type == PNG_COLOR_TYPE_PALETTE;

	png_init_io(png, file);
	png_set_IHDR(png, info, recipe.size.width, recipe.size.height, recipe.depth, recipe.type,
		     recipe.is_interlaced, 0, 0);
	if (has_palette) {
		png_set_PLTE(png, info, (png_color[]){ { 200, 100, 0 }, { 0, 0, 255 } }, 2);
		png_set_tRNS(png, info, (png_byte[]){ 255, 0 }, 2, NULL);
	}
	png_set_text(png, info, recipe.text, 1);
	png_write_info(png, info);

	size_t channels = png_get_channels(png, info);
	size_t bytes = (size_t)recipe.depth / 8;
	unsigned passes = (unsigned)png_set_interlace_handling(png);
	for (unsigned y = 0; y < passes * recipe.size.height; y++) {
		for (size_t x = 0; x < recipe.size.width; x++) {
			bool clear = is_clear(recipe, x, y % recipe.size.height);
			uint8_t pixel[] = { clear ? 0 : 200, clear ? 0 : 100, clear ? 255 : 0, 0 };

			pixel[channels - 1] = has_palette ? clear : clear ? 0 : 255;
			for (size_t i = 0; i < channels * bytes; i++)
				row[x * channels * bytes + i] = pixel[i / bytes];
		}
		png_write_row(png, row);
	}
	png_write_end(png, NULL);
	png_destroy_write_struct(&png, &info);
	assert_ok(rename("new.png", logo_path));
}

static void write_plain_logo(unsigned width, unsigned height)
{
	write_logo((struct png_recipe){ { width, height }, PNG_COLOR_TYPE_RGBA, .depth = 8 });
}

static struct overlay make(struct overlay_settings settings, struct resolution picture)
{
	struct label label = edit_request_of((struct edit_settings){ 0 }).label;
	struct overlay overlay = { 0 };
	struct error flaw = { 0 };

	settings.logo = logo_path;
	overlay_make(&settings, &label, picture, &overlay, &flaw);
	assert_string_equal(flaw.text, "");
	assert_int_equal(overlay.count, settings.text ? 2 : 1);
	return overlay;
}

static void assert_decodes(int type, int depth, bool is_interlaced)
{
	struct png_recipe recipe = { { 30, 21 }, type, depth, is_interlaced, .clear = DIAGONALS };
	bool is_grey = type == PNG_COLOR_TYPE_GA;
	const uint8_t solid[] = { 200, is_grey ? 200 : 100, is_grey ? 200 : 0, 255 };
	const uint8_t clear[4] = { 0 };

	write_logo(recipe);
	CLEANUP(overlay_clear) struct overlay overlay = make((struct overlay_settings){ 0 }, vga);
	const struct blob *rgba = overlay.layers[0].rgba;

	assert_int_equal(rgba->size, 4 * 30 * 21);
	for (size_t i = 0; i < rgba->size / 4; i++) {
		const uint8_t *wanted = is_clear(recipe, i % 30, i / 30) ? clear : solid;

		assert_that(memcmp(rgba->data + 4 * i, wanted, 4) == 0,
			    "type %d, %d bits, interlaced %d: pixel %zu", type, depth,
			    is_interlaced, i);
	}
}

TEST(each_kind_of_png_gives_the_same_logo)
{
	for (int is_interlaced = 0; is_interlaced < 2; is_interlaced++) {
		assert_decodes(PNG_COLOR_TYPE_PALETTE, 8, is_interlaced);
		for (int depth = 8; depth <= 16; depth += 8) {
			assert_decodes(PNG_COLOR_TYPE_RGBA, depth, is_interlaced);
			assert_decodes(PNG_COLOR_TYPE_GA, depth, is_interlaced);
		}
	}
}

TEST(fine_stripes_blend_evenly_and_without_their_hidden_colour)
{
	write_logo((struct png_recipe){ { 700, 700 }, PNG_COLOR_TYPE_RGBA, 8, .clear = STRIPES });
	CLEANUP(overlay_clear) struct overlay overlay = make((struct overlay_settings){ 0 }, vga);
	const uint8_t *row = overlay.layers[0].rgba->data;

	assert_int_equal(overlay.layers[0].size.width, 60);
	for (size_t x = 2; x < 58; x++) {
		assert_in_range(row[4 * x], 99, 101);
		assert_int_equal(row[4 * x + 2], 0);
		assert_in_range(row[4 * x + 3], 126, 129);
	}
}

TEST(the_size_keeps_the_shape_and_fits_the_picture)
{
	static const struct {
		struct resolution own;
		struct text_size size;
		struct resolution picture, wanted;
	} cases[] = {
		{ { 40, 20 }, { 0 }, { 640, 480 }, { 40, 20 } },
		{ { 400, 200 }, { 0 }, { 640, 480 }, { 120, 60 } },
		{ { 800, 50 }, { 0 }, { 640, 480 }, { 160, 10 } },
		{ { 40, 20 }, { .pixels = 50 }, { 640, 480 }, { 100, 50 } },
		{ { 40, 20 }, { .share = 0.25 }, { 640, 480 }, { 240, 120 } },
		{ { 40, 20 }, { .pixels = 1000 }, { 640, 480 }, { 624, 312 } },
		{ { 4000, 1 }, { 0 }, { 640, 480 }, { 160, 1 } },
		{ { 40, 20 }, { 0 }, { 1, 1 }, { 1, 1 } },
	};

	FOR_EACH_CASE (c, cases) {
		write_plain_logo(c->own.width, c->own.height);
		CLEANUP(overlay_clear)
		struct overlay overlay =
			make((struct overlay_settings){ .logo_size = c->size }, c->picture);

		assert_int_equal(overlay.layers[0].size.width, c->wanted.width);
		assert_int_equal(overlay.layers[0].size.height, c->wanted.height);
	}
}

TEST(the_logo_is_kept_until_the_file_or_the_picture_changes)
{
	const struct overlay_settings plain = { 0 };

	write_plain_logo(200, 200);
	CLEANUP(overlay_clear) struct overlay first = make(plain, vga);
	CLEANUP(overlay_clear) struct overlay again = make(plain, vga);
	assert_ptr_equal(again.layers[0].rgba, first.layers[0].rgba);

	write_plain_logo(100, 200);
	CLEANUP(overlay_clear) struct overlay replaced = make(plain, vga);
	assert_int_equal(replaced.layers[0].size.width, 30);
	CLEANUP(overlay_clear)
	struct overlay larger = make(plain, (struct resolution){ 1280, 960 });
	assert_int_equal(larger.layers[0].size.width, 60);
}

TEST(the_logo_makes_way_for_the_caption)
{
	char texts[][32] = { "%T", "%c %c %c %c%n%T" };

	write_plain_logo(100, 50);
	FOR_EACH_CASE (text, texts)
		for (unsigned i = 0; i < 36; i++) {
			struct overlay_settings settings = { *text, i / 6, .logo_position = i % 6 };
			CLEANUP(overlay_clear) struct overlay overlay = make(settings, vga);
			const struct layer *a = &overlay.layers[0];
			const struct layer *b = &overlay.layers[1];

			assert_true(a->x + a->size.width <= b->x || b->x + b->size.width <= a->x ||
				    a->y + a->size.height <= b->y || b->y + b->size.height <= a->y);
			assert_int_equal(b->x, 8 + (624 - 100) * (i % 3) / 2);
			assert_in_range(b->y, i % 6 < 3 ? 8 : 360, i % 6 < 3 ? 70 : 422);
		}
}

TEST(only_the_units_under_what_is_visible_change)
{
	static const struct recipe recipes[] = {
		{ .size = { 640, 480 } },
		{ .size = { 640, 480 }, .sampling = { 1, 1 } },
		{ .size = { 640, 480 }, .sampling = { 2, 1 }, .restart_interval = 40 },
		{ .size = { 640, 480 }, .grey = true },
	};
	struct edit_settings settings = { .overlay.logo = logo_path };

	/* What is visible lies from 8,8 up to 68,58. */
	write_plain_logo(120, 50);
	FOR_EACH_CASE (recipe, recipes) {
		CLEANUP(blob_unrefp) struct blob *frame = jpeg_make(*recipe);
		CLEANUP(blob_unrefp)
		struct blob *jpeg = edited_copy(frame, edit_request_of(settings), NULL);
		CLEANUP(pixels_clear) struct pixels before = jpeg_decode_blocks(frame);
		CLEANUP(pixels_clear) struct pixels after = jpeg_decode_blocks(jpeg);
		const uint8_t orange[] = { 200, 100, 0 };

		for (size_t y = 0; y < vga.height; y++) {
			size_t x = y < 64 ? 80 : 0;

			assert_memory_equal(pixel_at(&before, x, y), pixel_at(&after, x, y),
					    3 * (vga.width - x));
		}
		for (size_t i = 0; i < 3; i++)
			assert_in_range(pixel_at(&after, 40, 40)[i] + 4 -
						(recipe->grey ? 118 : orange[i]),
					0, 8);
	}
}

TEST(what_is_half_transparent_lets_half_of_the_scene_through)
{
	struct edit_settings settings = { .overlay.logo = logo_path };
	CLEANUP(blob_unrefp)
	struct blob *frame = jpeg_make((struct recipe){ .size = vga, .flat = true, .shade = 240 });

	write_logo((struct png_recipe){ { 600, 600 }, PNG_COLOR_TYPE_RGBA, 8, .clear = STRIPES });
	CLEANUP(blob_unrefp)
	struct blob *jpeg = edited_copy(frame, edit_request_of(settings), NULL);
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(jpeg);
	for (size_t i = 0; i < 3; i++)
		assert_in_range(pixel_at(&pixels, 40, 40)[i], 216 - 50 * i, 224 - 50 * i);
}

TEST(a_file_that_is_no_logo_is_a_mistake_and_one_that_is_away_is_none)
{
	const char *text = "[overlay]\nlogo = ../logo.png";

	assert_null(LOAD("[overlay]\nlogo = None")->edits.overlay.logo);
	assert_non_null(LOAD(text)->edits.overlay.logo);
	assert_contains(load_reports(), "logo.png: No such file");

	scratch_write(logo_path, "");
	assert_mistake(text, 2, "is no PNG");
	scratch_write(logo_path, "<svg/>");
	assert_mistake(text, 2, "is no PNG");
	assert_ok(truncate(logo_path, 17 << 20));
	assert_mistake(text, 2, "larger than 16 MiB");
	write_plain_logo(20000, 1);
	assert_mistake(text, 2, "has 20000x1 pixels");
	write_plain_logo(100, 100);
	assert_ok(truncate(logo_path, 100));
	assert_mistake(text, 2, "is damaged");
	assert_mistake("[overlay]\nlogo = .", 2, "Is a directory");
}

static long peak_mebibytes(void)
{
	struct rusage usage;

	assert_ok(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_maxrss / 1024;
}

TEST(packed_text_in_a_logo_takes_no_memory)
{
	const size_t length = 2 << 20;
	CLEANUP(freep) char *text = memset(calloc(length + 1, 1), 'a', length);
	char key[] = "Comment";
	png_text comment = { PNG_TEXT_COMPRESSION_zTXt, key, text, .text_length = length };

	write_logo((struct png_recipe){ { 9, 9 }, PNG_COLOR_TYPE_RGBA, 8, .text = &comment });
	CLEANUP(blob_unrefp) struct blob *file = scratch_read(logo_path);
	CLEANUP(blob_unrefp) struct blob *original = scratch_read(logo_path);
	/* A chunk's name follows four bytes of its length. */
	const uint8_t *chunk = (uint8_t *)memmem(original->data, original->size, "zTXt", 4) - 4;
	const uint8_t *next = (uint8_t *)memmem(original->data, original->size, "IDAT", 4) - 4;
	for (int i = 0; i < 100; i++)
		jpeg_splice(file, (size_t)(chunk - original->data), 0, chunk,
			    (size_t)(next - chunk));
	scratch_write_bytes(logo_path, file->data, file->size);

	long before = peak_mebibytes();
	CLEANUP(overlay_clear) struct overlay overlay = make((struct overlay_settings){ 0 }, vga);
	assert_in_range(peak_mebibytes() - before, 0, 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(each_kind_of_png_gives_the_same_logo),
		scratch_test(fine_stripes_blend_evenly_and_without_their_hidden_colour),
		scratch_test(the_size_keeps_the_shape_and_fits_the_picture),
		scratch_test(the_logo_is_kept_until_the_file_or_the_picture_changes),
		scratch_test(the_logo_makes_way_for_the_caption),
		scratch_test(only_the_units_under_what_is_visible_change),
		scratch_test(what_is_half_transparent_lets_half_of_the_scene_through),
		scratch_test(packed_text_in_a_logo_takes_no_memory),
		load_test(a_file_that_is_no_logo_is_a_mistake_and_one_that_is_away_is_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
