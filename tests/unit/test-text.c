#include "base/text.h"
#include "support/check.h"

TEST(text_that_fits_is_kept_whole)
{
	char buffer[sizeof("caf\u00e9")];

	text_copy(buffer, sizeof(buffer), "caf\u00e9");
	assert_string_equal(buffer, "caf\u00e9");
	text_format(buffer, sizeof(buffer), "%s%s", "ca", "f\u00e9");
	assert_string_equal(buffer, "caf\u00e9");
}

static void assert_cut_cleanly(const char *cut, size_t size, const char *whole)
{
	size_t length = strlen(cut);

	assert_true(text_starts_with(whole, cut));
	assert_in_range(size - length, 1, 5);
	assert_int_not_equal(whole[length] & 0xc0, 0x80);
}

TEST(text_is_never_cut_inside_a_character)
{
	static const char whole[] = "a\u00e9\u20ac\U0001f4f7b\U0001f4f7\u20ac\u00e9";
	char buffer[sizeof(whole)];

	for (size_t size = 1; size <= sizeof(whole); size++) {
		text_copy(buffer, size, whole);
		assert_cut_cleanly(buffer, size, whole);
		text_format(buffer, size, "%s", whole);
		assert_cut_cleanly(buffer, size, whole);
		text_copy(buffer, size, "a");
		text_append(buffer, size, "%s", whole + 1);
		assert_cut_cleanly(buffer, size, whole);
	}
}

TEST(appending_to_a_full_buffer_changes_nothing)
{
	char buffer[] = "\u00e9\u00e9";

	text_append(buffer, sizeof(buffer), "more");
	assert_string_equal(buffer, "\u00e9\u00e9");
}

TEST(control_characters_are_defused)
{
	char text[] = "a\nb\r\x1b[2J\t\x7f \u00e9";

	text_sanitize(text);
	assert_string_equal(text, "a?b??[2J?? \u00e9");
}

TEST(what_is_not_utf8_is_defused_and_all_else_is_kept)
{
	static const char *const cases[][2] = {
		{ "Cam\xe9ra", "Cam?ra" },	  /* Latin-1 */
		{ "a\xe2\x82", "a??" },		  /* cut short */
		{ "\x80\u00e9\xff", "?\u00e9?" }, /* stray bytes */
		{ "\xc2\x9b[2J", "??[2J" },	  /* a control of two bytes */
		{ "\xc0\x8a", "??" },		  /* overlong */
		{ "\xe0\x9f\xbf", "???" },
		{ "\xf0\x8f\xbf\xbf", "????" },
		{ "\xed\xa0\x80", "???" },	/* a surrogate */
		{ "\xf4\x90\x80\x80", "????" }, /* past the last */
		{ "\ufdd0\uffff", "??????" },	/* kept from being characters */
		{ "\u00a0\u0800\ud7ff\ue000\U00010000\U0010fffd", NULL },
	};

	FOR_EACH_CASE (each, cases) {
		char text[32];

		text_copy(text, sizeof(text), (*each)[0]);
		text_sanitize(text);
		assert_string_equal(text, (*each)[1] ?: (*each)[0]);
	}
}

static const char *suggest(const char *typed)
{
	static const char *const words[] = { "interval", "timeout", "token", "token_file", "url" };
	struct suggestion suggestion = { .typed = typed };

	FOR_EACH_CASE (word, words)
		suggestion_offer(&suggestion, *word);
	return suggestion.best ?: "(none)";
}

TEST(the_nearest_word_is_suggested_for_a_slip)
{
	assert_string_equal(suggest("intervall"), "interval");
	assert_string_equal(suggest("timout"), "timeout");
	assert_string_equal(suggest("ulr"), "url");
	assert_string_equal(suggest("TOKAN"), "token");
	assert_string_equal(suggest("tokenfile"), "token_file");
}

TEST(nothing_is_suggested_for_a_word_unlike_any)
{
	assert_string_equal(suggest("brightness"), "(none)");
	assert_string_equal(suggest(""), "(none)");
	assert_string_equal(suggest("intervalintervalintervalintervalintervalinterval"), "(none)");
}

TEST(an_error_gains_its_subject)
{
	struct error error = { 0 };

	assert_int_equal(error_about(&error, 7, "Camera %d", 1), 7);
	assert_string_equal(error.text, "");
	assert_fails(FAIL(&error, -EBUSY, "it is busy."), EBUSY);
	assert_fails(error_about(&error, -EBUSY, "Camera %d", 1), EBUSY);
	assert_string_equal(error.text, "Camera 1: it is busy.");
}

TEST(an_error_without_words_gets_those_of_its_code)
{
	struct error error = { 0 };

	assert_fails(error_about(&error, -ENOENT, "Store"), ENOENT);
	assert_string_equal(error.text, "Store: No such file or directory.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_that_fits_is_kept_whole),
		cmocka_unit_test(text_is_never_cut_inside_a_character),
		cmocka_unit_test(appending_to_a_full_buffer_changes_nothing),
		cmocka_unit_test(control_characters_are_defused),
		cmocka_unit_test(what_is_not_utf8_is_defused_and_all_else_is_kept),
		cmocka_unit_test(the_nearest_word_is_suggested_for_a_slip),
		cmocka_unit_test(nothing_is_suggested_for_a_word_unlike_any),
		cmocka_unit_test(an_error_gains_its_subject),
		cmocka_unit_test(an_error_without_words_gets_those_of_its_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
