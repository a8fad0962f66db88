/* Setting a caption, in the default font. */
#include "support/editing.h"
#include "support/jpeg.h"
#include "support/zone.h"

static const struct resolution vga = { 640, 480 };

static int try_make(const char *text, struct overlay_settings overlay, const char *camera,
		    struct resolution picture, struct layer *ret, struct error *error)
{
	CLEANUP(freep) char *copy = overlay.text = strdup(text);
	struct label label = edit_request_of((struct edit_settings){ 0 }).label;

	label.camera = camera;
	return caption_make(&overlay, &label, picture, ret, error);
}

static struct layer make(const char *text, struct overlay_settings overlay, const char *camera,
			 struct resolution picture)
{
	struct layer caption = { 0 };
	struct error error = { 0 };

	assert_that(try_make(text, overlay, camera, picture, &caption, &error) == 0, "%s",
		    error.text);
	return caption;
}

/* The second text is given as the camera's name, so that it is taken as it stands. */
static bool look_alike(const char *text, const char *camera, const char *plain)
{
	CLEANUP(layer_clear)
	struct layer a = make(text, (struct overlay_settings){ 0 }, camera, vga);
	CLEANUP(layer_clear)
	struct layer b = make("{camera}", (struct overlay_settings){ 0 }, plain, vga);

	return memcmp(&a.size, &b.size, sizeof(a.size)) == 0 &&
	       memcmp(a.ink, b.ink, (size_t)a.size.width * a.size.height) == 0;
}

TEST(the_time_and_the_name_are_filled_in)
{
	zone_set("IST-5:30");
	assert_true(look_alike("{camera} %F %T %Z%z", "roof", "roof 2026-12-25 17:21:03 IST+0530"));
	assert_false(look_alike("%T", "", "17:21:08"));
	assert_true(look_alike("{Camera}%t{camera} {1} {}", "a", "a a {1} {}"));
}

TEST(a_time_that_is_known_to_be_wrong_is_not_shown)
{
	struct label label = edit_request_of((struct edit_settings){ 0 }).label;
	char text[] = "{camera} 5%% %F %-H:%M %b";
	CLEANUP(layer_clear) struct layer shown = { 0 };
	CLEANUP(layer_clear)
	struct layer dashes = make("{camera}", (struct overlay_settings){ 0 },
				   "roof 5% ---------- --:-- ---", vga);

	zone_set("IST-5:30");
	label.is_time_wrong = true;
	assert_ok(caption_make(&(struct overlay_settings){ .text = text }, &label, vga, &shown,
			       &(struct error){ 0 }));
	assert_memory_equal(&shown.size, &dashes.size, sizeof(shown.size));
	assert_memory_equal(shown.ink, dashes.ink, (size_t)shown.size.width * shown.size.height);
}

TEST(a_name_stays_text)
{
	assert_true(look_alike("%Y {camera}", "100%d {camera}", "2026 100%d {camera}"));
	assert_true(look_alike("100%{camera} 5%%", "roof", "100%roof 5%"));
	assert_false(look_alike("{camera}", "%Y", "2026"));
}

TEST(hebrew_runs_from_right_to_left)
{
	/* U+202D forces what follows to run from left to right. */
	const char *force = (const char[]){ '\xe2', '\x80', '\xad', 0 };

	assert_true(look_alike("{camera}12 \u05d2\u05d1\u05d0", force, "\u05d0\u05d1\u05d2 12"));
	assert_true(look_alike("{camera}!\u05d1\u05d0", force, "\u05d0\u05d1!"));
	assert_false(look_alike("{camera}\u05d0\u05d1\u05d2 12", force, "\u05d0\u05d1\u05d2 12"));
}

TEST(arabic_is_joined_and_an_accent_sits_on_its_letter)
{
	assert_true(look_alike("\u0628\u0628\u0628", "", "\ufe91\ufe92\ufe90"));
	assert_false(look_alike("\u0628\u0628\u0628", "", "\ufe8f\ufe8f\ufe8f"));
	assert_true(look_alike("Cafe\u0301", "", "Caf\u00e9"));
}

TEST(each_position_keeps_a_margin)
{
	for (enum position position = 0; position <= POSITION_BOTTOM_RIGHT; position++) {
		CLEANUP(layer_clear)
		struct layer caption =
			make("%F", (struct overlay_settings){ .position = position }, "", vga);
		unsigned spare = vga.width - caption.size.width;
		const unsigned lefts[] = { 8, spare / 2, spare - 8 };

		assert_int_equal(caption.x, lefts[position % 3]);
		assert_int_equal(caption.y,
				 position < 3 ? 8 : vga.height - 8 - caption.size.height);
	}
}

TEST(the_size_is_in_pixels_or_a_share_and_lines_add_to_it)
{
	struct overlay_settings by_pixels = { .size.pixels = 48 };
	struct overlay_settings by_share = { .size.share = 0.1 };
	CLEANUP(layer_clear) struct layer a = make("x", by_pixels, "", vga);
	CLEANUP(layer_clear) struct layer b = make("x", by_share, "", vga);
	CLEANUP(layer_clear) struct layer three = make("x%n%nx", by_pixels, "", vga);

	assert_in_range(a.size.height, 48, 72);
	assert_int_equal(b.size.height, a.size.height);
	assert_int_equal(three.size.width, a.size.width);
	assert_in_range(three.size.height, 3 * 48, 3 * 72);
}

TEST(a_caption_is_made_to_fit_any_picture)
{
	static const struct resolution sizes[] = {
		{ 640, 480 }, { 200, 900 }, { 900, 30 }, { 1, 1 }
	};
	struct overlay_settings huge = { .size.pixels = 1000, .position = POSITION_BOTTOM_RIGHT };

	FOR_EACH_CASE (size, sizes) {
		CLEANUP(layer_clear) struct layer caption = make("%F %T%n%A", huge, "", *size);

		assert_in_range(caption.x + caption.size.width, 1, size->width);
		assert_in_range(caption.y + caption.size.height, 1, size->height);
		/* Smaller, and not merely cut off. */
		assert_that(size->width == 1 || caption.size.width > 3 * caption.size.height,
			    "%ux%u", caption.size.width, caption.size.height);
	}
}

TEST(what_cannot_be_set_is_named)
{
	static struct {
		const char *text;
		char font[32];
		const char *words;
	} cases[] = {
		{ "{date}", "", "{date} is unknown" },
		{ "%3000Y", "", "shorten it" },
		{ "%1500Y{camera}%1500Y", "", "shorten it" },
		{ "%n%n%n%n%n%n%n%n%n%n%n%n%n%n%n%n", "", "16 lines at most" },
		{ "x", "/nowhere/font.ttf", "/nowhere/font.ttf: No such file or directory" },
		{ "x", "/dev/null", "TrueType or OpenType" },
	};

	FOR_EACH_CASE (c, cases) {
		struct overlay_settings overlay = { .font = c->font[0] ? c->font : NULL };
		struct error error = { 0 };
		struct layer caption;

		assert_true(try_make(c->text, overlay, "roof", vga, &caption, &error) < 0);
		assert_contains(error.text, c->words);
	}
}

TEST(a_character_that_the_font_lacks_fails_the_check_and_shows_as_a_box)
{
	struct overlay_settings overlay = { .text = (char[]){ "Roof \u5c4b\u4e0a" } };
	struct label label = edit_request_of((struct edit_settings){ 0 }).label;
	struct error error = { 0 };
	unsigned strokes = 0;

	assert_fails(caption_check(&overlay, &label, &error), EILSEQ);
	assert_contains(error.text, "has no \"\u5c4b\" (U+5C4B); set font");
	assert_true(look_alike("a\u5c4bb", "", "a\u4e0ab"));

	/* A row through the middle meets both sides of both boxes. */
	CLEANUP(layer_clear) struct layer boxes = make("\u5c4b\u4e0a", overlay, "", vga);
	const uint8_t *row = boxes.ink + (size_t)boxes.size.height / 2 * boxes.size.width;
	for (unsigned x = 1; x < boxes.size.width; x++)
		strokes += row[x] && !row[x - 1];
	assert_int_equal(strokes, 4);
}

TEST(the_caption_is_placed_on_the_turned_picture)
{
	struct edit_settings settings = {
		.rotate = ROTATE_90,
		.overlay = { .text = (char[]){ "%T" }, .position = POSITION_BOTTOM_LEFT },
	};
	CLEANUP(blob_unrefp)
	struct blob *frame =
		jpeg_make((struct recipe){ .size = { 240, 128 }, .flat = true, .shade = 250 });
	CLEANUP(blob_unrefp)
	struct blob *jpeg = edited_copy(frame, edit_request_of(settings), NULL);
	CLEANUP(pixels_clear) struct pixels pixels = jpeg_decode(jpeg);

	assert_int_equal(pixels.size.height, 240);
	assert_in_range(pixel_at(&pixels, 3, 230)[1], 0, 120);
	assert_int_equal(pixel_at(&pixels, 3, 120)[1], 250);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_time_and_the_name_are_filled_in),
		cmocka_unit_test(a_name_stays_text),
		cmocka_unit_test(hebrew_runs_from_right_to_left),
		cmocka_unit_test(arabic_is_joined_and_an_accent_sits_on_its_letter),
		cmocka_unit_test(each_position_keeps_a_margin),
		cmocka_unit_test(the_size_is_in_pixels_or_a_share_and_lines_add_to_it),
		cmocka_unit_test(a_caption_is_made_to_fit_any_picture),
		cmocka_unit_test(what_cannot_be_set_is_named),
		cmocka_unit_test(
			a_character_that_the_font_lacks_fails_the_check_and_shows_as_a_box),
		cmocka_unit_test(the_caption_is_placed_on_the_turned_picture),
		cmocka_unit_test(a_time_that_is_known_to_be_wrong_is_not_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
