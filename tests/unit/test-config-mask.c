/* Regions as people type them, and the mistakes in [mask NAME] and crop. */
#include "support/load.h"

static struct region region_of(const char *text)
{
	char file[256];

	text_format(file, sizeof(file), "[mask a]\nregion = %s", text);
	return LOAD(file)->edits.masks[0].region;
}

static void assert_all_alike(const char *const *texts, size_t count)
{
	struct region first = region_of(texts[0]);

	for (size_t i = 1; i < count; i++) {
		struct region region = region_of(texts[i]);

		assert_that(memcmp(&region, &first, sizeof(first)) == 0, "%s", texts[i]);
	}
}

TEST(a_region_may_be_typed_in_many_ways)
{
	static const char *const rectangles[] = {
		"10,0.5% 640x12.5%",	 "10, .5%   640 x 12.50 %",
		"10px,0.5% 640pxX12.5%", "10 PX , 0.5%\t640 \u00d7 12.5%",
		"(10, 0.5%) 640*12.5%",	 "010.0,0.5%, 640x12.5% # a",
		"\"10,0.5%,640x12.5%\"",
	};
	static const char *const polygons[] = {
		"0,0 50%,0 0,99",    "0, 0  50%, 0  0, 99",    "0,0, 50%,0, 0,99",
		"0,0; 50%,0; 0,99;", "(0,0), (50%,0), (0,99)", "0,0,50%,0,0,99",
	};

	assert_all_alike(rectangles, ARRAY_SIZE(rectangles));
	assert_all_alike(polygons, ARRAY_SIZE(polygons));

	struct region region = region_of(rectangles[0]);
	struct bounds bounds = region_bounds(&region, (struct resolution){ 800, 400 });
	assert_true(bounds.left == 10 && bounds.top == 2 && bounds.right == 650 &&
		    bounds.bottom == 52);
	assert_int_equal(region_of("4000,0 100%,0 100%,100% 4000,100% 4000,0").point_count, 5);
}

TEST(a_region_that_may_not_be_what_was_meant_is_a_mistake)
{
	static const char *const cases[][2] = {
		{ "none", "neither a rectangle" },
		{ "640x480", "neither a rectangle" },
		{ "640x480+0+0", "neither a rectangle" },
		{ "0,0 640,480", "neither a rectangle" },
		{ "0,0 33,3%x100%", "neither a rectangle" },
		{ "10,5,20,5 90,5,20,5 10,5,90,5", "neither a rectangle" },
		{ "0,0 10x10 20,20 10x10", "neither a rectangle" },
		{ "0,0 10,0 1.2.3,5", "neither a rectangle" },
		{ "0,0 10cmx10cm", "neither a rectangle" },
		{ "-5,0 10x10", "negative" },
		{ "0,0 25x100%", "pixels or percent" },
		{ "0,0 100x100 ; 500,500 100x100", "begins a comment" },
		{ "0,0; 640,0; 640,480 ;0,480", "begins a comment" },
		{ "5,5 0x10", "no area" },
		{ "0,0 50%x0%", "no area" },
		{ "0.1,0.2 0.5x0.5", "no area" },
		{ "0,0 10,10 20,20", "no area" },
		{ "0,0 90,0 0,50 90,60", "its edges cross" },
		{ "50%,0 60%x100%", "past the picture's edge" },
		{ "10,10 100%x100%", "past the picture's edge" },
		{ "0,0 99999999999999999999999x1", "past the picture's edge" },
	};
	char text[1024];

	FOR_EACH_CASE (c, cases) {
		text_format(text, sizeof(text), "[mask a]\nregion = %s", (*c)[0]);
		assert_mistake(text, 2, (*c)[1]);
	}
	text_copy(text, sizeof(text), "[mask a]\nregion =");
	for (unsigned i = 0; i < REGION_POINTS_MAX; i++)
		text_append(text, sizeof(text), " %u,%u", i, i * i);
	LOAD(text);
	text_append(text, sizeof(text), " 0,5000");
	assert_mistake(text, 2, "64 points at most");
}

TEST(a_mask_has_exactly_one_region)
{
	assert_mistake("\n[mask a]\nstyle = pixelate", 2, "[mask a] has no region");
	assert_mistake("[mask a]\nregion = # 0,0 9x9", 1, "[mask a] has no region");
	assert_mistake("[mask a]\nregion = 0,0 9x9\nregion = 9,9 9x9", 3, "already has one");
	assert_mistake("[mask a]\nregion = 0,0 9x9\n[mask A]\nregion = 9,9 9x9", 4,
		       "already has one");

	scratch_write(CONFIG_FILE ".d/a.conf", "[mask a]\nregion = 0,0 9,0 0,9");
	assert_int_equal(LOAD("[mask a]\nregion = 0,0 9x9")->edits.masks[0].region.point_count, 3);
	assert_int_equal(LOAD("", "mask.a.region=0,0 9x9")->edits.masks[0].region.point_count, 4);
	scratch_write(CONFIG_FILE ".d/b.conf", "[mask a]\nregion = 0,0 9x9");
	assert_null(TRY_LOAD(""));
	assert_contains(load_reports(), "already has one");
}

TEST(a_crop_is_a_rectangle)
{
	assert_true(LOAD("[camera]\ncrop = 0,0 50%x100%")->edits.crop.is_rectangle);
	assert_false(edit_hides(&LOAD("[camera]\ncrop = 0,0 9x9", "camera.crop=None")->edits));
	assert_mistake("[camera]\ncrop = 0,0 9,0 0,9", 2, "none or a rectangle");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		load_test(a_region_may_be_typed_in_many_ways),
		load_test(a_region_that_may_not_be_what_was_meant_is_a_mistake),
		load_test(a_mask_has_exactly_one_region),
		load_test(a_crop_is_a_rectangle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
