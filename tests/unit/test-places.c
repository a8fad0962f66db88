/* Where the socket and the store are by default. Nothing here opens them. */
#include <pwd.h>

#include "config/config.h"
#include "protocol/places.h"
#include "support/scratch.h"
#include "support/wrap.h"

WRAP(geteuid);
WRAP(getpwuid);

static uid_t user_id;
static char user_name[16];
static char reports[512];

uid_t wrap_geteuid(void)
{
	return user_id;
}

struct passwd *wrap_getpwuid(uid_t id)
{
	static struct passwd entry = { .pw_name = user_name };

	return id == user_id && user_name[0] ? &entry : NULL;
}

static void log_in(uid_t id, const char *name)
{
	user_id = id;
	text_copy(user_name, sizeof(user_name), name);
	setenv("HOME", "/home/ann", true);
	unsetenv("XDG_STATE_HOME");
	unsetenv("XDG_RUNTIME_DIR");
}

static void on_report(bool is_mistake, const char *message, void *arg)
{
	(void)is_mistake;
	(void)arg;
	text_append(reports, sizeof(reports), "%s\n", message);
}

static const struct config_sources no_file = {
	.file = "camd.conf",
	.file_may_be_missing = true,
	.report = on_report,
};

static void assert_places(const char *socket, const char *store)
{
	CLEANUP(config_unrefp) struct config *config = NULL;

	assert_ok(config_load(&no_file, &config));
	assert_string_equal(config->socket, socket);
	assert_string_equal(config->store.directory, store);
}

TEST(root_and_the_user_camd_get_the_systems_places)
{
	log_in(0, "root");
	assert_places("/run/camd/control.sock", "/var/lib/camd");
	log_in(998, "camd");
	assert_places("/run/camd/control.sock", "/var/lib/camd");
}

TEST(an_ordinary_user_gets_the_sessions_places)
{
	log_in(1000, "ann");
	setenv("XDG_STATE_HOME", "/state", true);
	setenv("XDG_RUNTIME_DIR", "/run/user/1000", true);
	assert_places("/run/user/1000/camd/control.sock", "/state/camd");
}

TEST(without_a_session_or_a_name_both_are_in_the_home)
{
	log_in(1000, "");
	setenv("XDG_STATE_HOME", "relative", true);
	assert_places("/home/ann/.local/state/camd/control.sock", "/home/ann/.local/state/camd");
}

static void assert_place(char *place, const char *expected)
{
	CLEANUP(freep) char *owned = place;

	assert_string_equal(place, expected);
}

TEST(an_instance_has_folders_of_its_own)
{
	log_in(1000, "ann");
	assert_place(system_socket("roof"), "/run/camd-roof/control.sock");
	assert_place(system_store("roof"), "/var/lib/camd-roof");
	assert_place(user_store("roof"), "/home/ann/.local/state/camd-roof");
	assert_place(user_socket("roof"), "/home/ann/.local/state/camd-roof/control.sock");
	setenv("XDG_RUNTIME_DIR", "/run/user/1000", true);
	assert_place(user_socket("roof"), "/run/user/1000/camd-roof/control.sock");
}

TEST(an_instances_name_cannot_lead_to_another_folder)
{
	static const char *const cases[] = {
		"", "..", "a/b", "-a", "a b", "caf\u00e9", "123456789012345678901234567890123",
	};

	FOR_EACH_CASE (name, cases)
		assert_false(is_instance_name(*name));
	assert_true(is_instance_name("Roof_2-a"));
	assert_true(is_instance_name("12345678901234567890123456789012"));
}

TEST(a_folder_tells_its_instance)
{
	assert_string_equal(instance_of_folder("camd-roof-2"), "roof-2");
	assert_null(instance_of_folder("camd"));
	assert_null(instance_of_folder("camd-"));
	assert_null(instance_of_folder("camd-roof.old"));
}

TEST(a_user_without_a_home_is_told_what_to_set)
{
	struct config *config = NULL;

	log_in(1000, "ann");
	unsetenv("HOME");
	assert_fails(config_load(&no_file, &config), EINVAL);
	assert_contains(reports, "set socket in [daemon]");
	assert_contains(reports, "set directory in [store]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(root_and_the_user_camd_get_the_systems_places),
		scratch_test(an_ordinary_user_gets_the_sessions_places),
		scratch_test(without_a_session_or_a_name_both_are_in_the_home),
		scratch_test(an_instance_has_folders_of_its_own),
		scratch_test(an_instances_name_cannot_lead_to_another_folder),
		scratch_test(a_folder_tells_its_instance),
		scratch_test(a_user_without_a_home_is_told_what_to_set),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
