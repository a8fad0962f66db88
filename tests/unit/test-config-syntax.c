/* Files as editors, and people, write them. */
#include "config/syntax.h"
#include "config/values.h"
#include "support/load.h"
#include "support/random.h"

#define NAS "[uplink nas]\nurl = https://nas/cam/\n"

static const char *name_in(const char *text)
{
	return LOAD(text)->name;
}

TEST(line_ends_and_byte_order_marks_make_no_difference)
{
	assert_string_equal(name_in("[daemon]\r\n\r\nname = roof\r\n"), "roof");
	assert_string_equal(name_in("[daemon]\nname = roof"), "roof");
	assert_string_equal(name_in("\ufeff[daemon]\nname = roof\n"), "roof");
	assert_string_equal(name_in("\ufeff# one\n\ufeff[daemon]\nname = roof\n"), "roof");
}

TEST(an_indented_key_is_a_key_and_not_a_continuation)
{
	const struct config *config = LOAD("  [ daemon ]\n\tname\t=\troof \n    grace=1\n");

	assert_string_equal(config->name, "roof");
	assert_int_equal(config->grace, SECOND);
}

TEST(names_ignore_case_and_values_keep_it)
{
	assert_string_equal(name_in("[DAEMON]\nName = Roof"), "Roof");
}

TEST(a_comment_begins_a_line_or_follows_a_blank)
{
	assert_string_equal(name_in("# a\n ; b\n[daemon] # c\nname = roof # d\n#name = e"), "roof");
	assert_string_equal(name_in("[daemon];c\nname = roof\t; d"), "roof");
	assert_string_equal(name_in("[daemon]\nname = a#1;b"), "a#1;b");
	LOAD("[daemon]\nname = roof # 2 floors up\ngrace = 300 #5 minutes");
	assert_string_equal(load_reports(), "");
}

TEST(quotes_keep_blanks_and_comment_signs)
{
	assert_string_equal(name_in("[daemon]\nname = \" a #1 ; b \" # \"c\""), " a #1 ; b ");
	assert_string_equal(name_in("[daemon]\nname = 'a #1'"), "a #1");
	assert_string_equal(name_in("[daemon]\nname = \"a \"b\" c\\\""), "a \"b\" c\\");
	assert_string_equal(name_in("[daemon]\nname = Bob's 7\" = a:b"), "Bob's 7\" = a:b");
}

TEST(a_comment_that_could_cut_a_secret_asks_for_quotes)
{
	assert_mistake(NAS "token = abc #def", 3, "double quotes");
	assert_mistake(NAS "token = ;abc", 3, "double quotes");
	assert_string_equal(LOAD(NAS "token = \"abc #def\" # a")->uplinks[0].credentials.token,
			    "abc #def");
}

static const char *with_token_of(size_t length)
{
	static char text[2 * CONFIG_LINE_MAX];

	text_format(text, sizeof(text), NAS "token = %0*d\ntimeout = 1", (int)length, 7);
	return text;
}

TEST(a_long_token_arrives_whole)
{
	static const size_t lengths[] = { 190, 191, 192, 200, 2000, SECRET_MAX };

	FOR_EACH_CASE (length, lengths) {
		const struct uplink_settings *nas = &LOAD(with_token_of(*length))->uplinks[0];

		assert_int_equal(strlen(nas->credentials.token), *length);
		assert_int_equal(nas->credentials.token[*length - 1], '7');
		assert_int_equal(nas->timeout, SECOND);
	}
}

TEST(what_is_too_long_is_refused_rather_than_cut)
{
	size_t longest = CONFIG_LINE_MAX - strlen("token = ");

	assert_mistake(with_token_of(SECRET_MAX + 1), 3, "8192 bytes at most");
	assert_mistake(with_token_of(longest), 3, "8192 bytes at most");
	assert_mistake(with_token_of(longest + 1), 3, "line is longer");
}

TEST(a_line_that_cannot_be_read_is_named)
{
	assert_mistake("[daemon]\r\n\r\nname roof\r\n", 3, "neither [section], key = value");
	assert_mistake("[daemon\nname = roof", 1, "between [ and ]");
	assert_mistake("[daemon] name = roof", 1, "on a line of its own");
	assert_mistake("[daemon]\rname = roof\r", 1, "carriage return");
	assert_mistake("[daemon]\nname = \"roof", 2, "does not close");
	assert_mistake("[daemon]\nname = \"", 2, "does not close");
	assert_mistake("[daemon]\nname = \"a\"b", 2, "does not close");
	assert_mistake("[daemon]\nname = \u201croof\u201d", 2, "typographic quote");
	assert_mistake("[daemon]\nname = caf\xe9", 2, "not UTF-8");
	assert_mistake("[daemon]\nname = caf\ufffd", 2, "not UTF-8");
}

TEST(a_colon_does_for_an_equals_sign)
{
	assert_string_equal(name_in("[daemon]\nname: roof"), "roof");
	assert_string_equal(LOAD("[uplink a]\nurl: https://h/?a=b")->uplinks[0].url,
			    "https://h/?a=b");
}

TEST(a_sections_name_is_never_cut)
{
	char text[512];

	text_format(text, sizeof(text), "[uplink %*s]\nurl = https://h/", 44, "nas");
	assert_string_equal(LOAD(text)->uplinks[0].name, "nas");
	text_format(text, sizeof(text), "[camera %*s]", 200, "front");
	assert_mistake(text, 1, "unknown section");
}

TEST(the_habits_of_another_syntax_are_not_taken_for_a_value)
{
	assert_mistake("[daemon]\nname == roof", 2, "only one =");
	assert_mistake("[daemon]\nname := roof", 2, "only one =");
	assert_mistake("[daemon]\nname => roof", 2, "only one =");
	assert_mistake("[camera]\ncommand = grab \\\n", 2, "does not join lines");
	assert_mistake(NAS "token = \"a\\\"b\"", 3, "does not escape");
	assert_mistake(NAS "token = \"\"\"abc\"\"\"", 3, "not clear which quote");
	assert_mistake("[camera]\ncommand = \"/my cam/grab\" -o \"-\"", 2, "not clear which quote");
	assert_mistake("[camera]\nsource http://cam/", 2, "as in source = ...");
	assert_mistake("daemon]\nname = roof", 1, "between [ and ]");
	assert_string_equal(name_in("[daemon]\nname ==a\\"), "=a\\");
	assert_string_equal(name_in("[daemon]\nname = \"a 7\" screen\""), "a 7\" screen");
}

TEST(what_a_word_processor_adds_is_named)
{
	assert_mistake("\u00a0[daemon]\nname = roof", 1, "a no-break space");
	assert_mistake("[daemon]\n\u00a0\n", 2, "a no-break space");
	assert_mistake("[daemon]\n\u3000name = roof", 2, "a full-width space");
	assert_mistake("[daemon]\nname =\u00a0roof", 2, "a no-break space beside the value");
	assert_mistake("[daemon]\nname = roof\u202f# north", 2,
		       "a no-break space beside the value");
	assert_mistake(NAS "token = abc\u200b", 3, "a zero-width space beside the value");
	assert_mistake("[store]\ndirectory = \u202a/srv", 2, "a text-direction mark");
	assert_mistake("[snapshot]\ninterval = 5\u00a0min", 2, "it holds a no-break space");
	assert_mistake("[daemon]\nname = roof\x1a", 2, "a control character");
	assert_mistake("[daemon]\n\xa0name = roof", 2, "not UTF-8");
	assert_mistake("[daemon]\nname = \u201droof\u201d", 2, "typographic quote");
	assert_mistake("# one\u2028[daemon]\u2028name = roof", 1, "line break inside");
	assert_mistake("# one\r[daemon]\rname = roof", 1, "carriage return");
	assert_mistake("{\\rtf1\\ansi\n[daemon]\\\n}", 1, "rich text");
}

TEST(a_comment_may_hold_anything)
{
	assert_string_equal(name_in("#\u00a0a\n[daemon] #\u200b\nname = roof # \u201c\xe9\u00a0"),
			    "roof");
	assert_string_equal(load_reports(), "");
}

/* Makes the file that token_file names, unless `secret` is NULL. */
static void assert_warning(const char *text, const char *secret, const char *words)
{
	if (secret)
		scratch_write("etc/token", secret);
	LOAD(text);
	assert_contains(load_reports(), "warning: " CONFIG_FILE ":");
	assert_contains(load_reports(), words);
	assert_lacks(load_reports(), "hunter");
}

TEST(a_value_that_is_probably_not_what_was_meant_is_kept_with_a_warning)
{
	static const char *const cases[][2] = {
		{ NAS "token = hunter\u00a02", "token: the value has a no-break space in it" },
		{ NAS "token = \"hunter2\u200b\"", "a zero-width space" },
		{ NAS "token = Bearer hunter2", "camd adds itself" },
		{ NAS "token = ${hunter2}", "looks like a variable" },
		{ NAS "token = `hunter2`", "backticks" },
		{ "[store]\ndirectory = /srv // the disk", "a comment begins with #" },
		{ "[daemon]\nname = Gate #2",
		  "name: the # and the number after it begin a comment" },
		{ "[camera]\narguments = --awb auto \u2014ev=1", "typographic dash" },
		{ "[camera]\nsource = command\ncommand = grab -p \u201chunter2\u201d",
		  "typographic quotes" },
	};

	FOR_EACH_CASE (each, cases)
		assert_warning((*each)[0], NULL, (*each)[1]);
}

TEST(what_surrounds_a_secret_in_its_file_gets_a_warning)
{
	static const char *const cases[][2] = {
		{ "hunter2 \r\n", "token_file: the secret begins or ends with a blank" },
		{ " hunter2", "a blank" },
		{ "hunter2\u00a0\n", "a no-break space" },
		{ "\"hunter2\"\n", "in quotes" },
		{ "API_TOKEN=hunter2\n", "begin with a key" },
		{ "Bearer hunter2\n", "camd adds itself" },
	};

	FOR_EACH_CASE (each, cases)
		assert_warning(NAS "token_file = token", (*each)[0], (*each)[1]);
}

TEST(blank_lines_after_a_secret_are_no_part_of_it)
{
	scratch_write("etc/token", "abc\r\n  \r\n\t");
	assert_string_equal(LOAD(NAS "token_file = token")->uplinks[0].credentials.token, "abc");
	assert_string_equal(load_reports(), "");
}

TEST(a_repeat_that_looks_like_an_accident_gets_a_warning)
{
	assert_warning("[button]\nline = 17\n#[led]\nline = 27", NULL,
		       ":4: line: this replaces the value on line 2");
	assert_warning(NAS "token = hunter2\ntoken = hunter3", NULL, "value on line 3");

	scratch_write(CONFIG_FILE ".d/a.conf", "[uplink nas]\ntimeout = 1h");
	LOAD("[camera]\nquality = 1\n" NAS "[camera]\nquality = 2", "camera.quality=3",
	     "camera.quality=4");
	assert_string_equal(load_reports(), "");
}

TEST(an_editors_leavings_are_passed_over_and_a_misnamed_drop_in_is_named)
{
	static const char *const leavings[] = {
		"a.conf~",     "#a.conf#",   ".#a.conf",	 ".a.conf.swp", "._a.conf",
		"a.conf.save", "a.conf.bak", "a.conf.dpkg-dist", "token.txt",
	};
	static const char *const misnamed[] = { "a.conf.txt", "a.CONF", "a.ini", "a.cfg" };
	char path[64];

	FOR_EACH_CASE (name, leavings) {
		text_format(path, sizeof(path), CONFIG_FILE ".d/%s", *name);
		scratch_write(path, "nonsense");
	}
	LOAD("");
	assert_string_equal(load_reports(), "");
	FOR_EACH_CASE (name, misnamed) {
		text_format(path, sizeof(path), CONFIG_FILE ".d/%s", *name);
		scratch_write(path, "nonsense");
		LOAD("");
		text_append(path, sizeof(path), ": it is not read");
		assert_contains(load_reports(), path);
	}

	scratch_write(CONFIG_FILE ".d/a.ini", "#[mask a]\ntext = [mask]");
	LOAD("");
	scratch_write(CONFIG_FILE ".d/a.ini", "\xef\xbb\xbf[ Mask a]\r\nregion = 0,0 9x9");
	assert_null(TRY_LOAD(""));
	assert_contains(load_reports(), "a.ini: its mask would not apply");
	scratch_write(CONFIG_FILE ".d/masks.txt", "[mask a]");
	assert_null(TRY_LOAD(""));
	assert_contains(load_reports(), "masks.txt: its mask would not apply");
	scratch_write_bytes(CONFIG_FILE ".d/masks.txt", "\xff\xfe[\0m\0a\0s\0k\0 \0a\0]\0", 18);
	assert_null(TRY_LOAD(""));
	assert_contains(load_reports(), "masks.txt: its mask would not apply");
	scratch_write(CONFIG_FILE ".d/masks.txt", "# the neighbours\r[mask a]\r");
	assert_ok(symlink("masks.txt", CONFIG_FILE ".d/linked"));
	assert_null(TRY_LOAD(""));
	assert_contains(load_reports(), "masks.txt: its mask would not apply");
	assert_contains(load_reports(), "linked: its mask would not apply");
}

TEST(a_file_in_utf16_is_recognised)
{
	scratch_write_bytes(CONFIG_FILE, "\xff\xfe[\0d\0", 6);
	assert_mistake(NULL, 1, "UTF-16");
}

TEST(a_file_far_too_large_is_not_read)
{
	scratch_write(CONFIG_FILE, "");
	assert_ok(truncate(CONFIG_FILE, CONFIG_FILE_MAX + 1));
	assert_null(TRY_LOAD(NULL));
	assert_contains(load_reports(), "larger than 1 MiB");
}

TEST(any_jumble_loads_or_is_refused_with_a_place)
{
	static const char *const pieces[] = {
		"\n[camera]\n",
		"\n[uplink a]\n",
		"\n[",
		"]",
		"\nurl = ",
		"\ntoken = ",
		"\nuser=",
		"\nresolution = ",
		"\ntimeout = ",
		"\n",
		"\r",
		" ",
		"\"",
		"'",
		"#",
		";",
		"=",
		":",
		"http://h/",
		"{",
		"x",
		"16",
		"\ufeff",
		"\xc3",
	};
	unsigned sound = 0;

	for (uint64_t i = 0, seed = 1; i < 500; i++) {
		char text[256] = "[camera]\n";

		for (size_t left = random_below(&seed, 10); left > 0; left--)
			text_append(text, sizeof(text), "%s",
				    pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
		if (TRY_LOAD(text))
			sound++;
		else
			assert_true(text_starts_with(load_reports(), CONFIG_FILE ":") ||
				    strstr(load_reports(), "\n" CONFIG_FILE ":"));
	}
	assert_in_range(sound, 50, 450);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		load_test(line_ends_and_byte_order_marks_make_no_difference),
		load_test(an_indented_key_is_a_key_and_not_a_continuation),
		load_test(names_ignore_case_and_values_keep_it),
		load_test(a_comment_begins_a_line_or_follows_a_blank),
		load_test(quotes_keep_blanks_and_comment_signs),
		load_test(a_comment_that_could_cut_a_secret_asks_for_quotes),
		load_test(a_long_token_arrives_whole),
		load_test(what_is_too_long_is_refused_rather_than_cut),
		load_test(a_line_that_cannot_be_read_is_named),
		load_test(a_colon_does_for_an_equals_sign),
		load_test(a_sections_name_is_never_cut),
		load_test(the_habits_of_another_syntax_are_not_taken_for_a_value),
		load_test(what_a_word_processor_adds_is_named),
		load_test(a_comment_may_hold_anything),
		load_test(a_value_that_is_probably_not_what_was_meant_is_kept_with_a_warning),
		load_test(what_surrounds_a_secret_in_its_file_gets_a_warning),
		load_test(blank_lines_after_a_secret_are_no_part_of_it),
		load_test(a_repeat_that_looks_like_an_accident_gets_a_warning),
		load_test(an_editors_leavings_are_passed_over_and_a_misnamed_drop_in_is_named),
		load_test(a_file_in_utf16_is_recognised),
		load_test(a_file_far_too_large_is_not_read),
		load_test(any_jumble_loads_or_is_refused_with_a_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
