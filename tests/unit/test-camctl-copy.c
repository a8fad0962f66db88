/* The copy that camctl's -o makes. Its original may be deleted as soon as camctl has succeeded. */
#include <sys/stat.h>

#include "../../cli/copy.h"
#include "support/scratch.h"
#include "support/wrap.h"

WRAP(fsync);

static off_t synced_size;
static int sync_failure;

int wrap_fsync(int fd)
{
	struct stat status;

	assert_int_equal(fstat(fd, &status), 0);
	synced_size = status.st_size;
	errno = sync_failure;
	return sync_failure ? -1 : 0;
}

static int copy_where_sync_gives(int failure, struct error *error)
{
	sync_failure = failure;
	scratch_write("film", "whole");
	return copy_picture("film", "copy", error);
}

TEST(a_copy_is_synced_once_it_is_whole)
{
	assert_ok(copy_where_sync_gives(0, &(struct error){ 0 }));
	assert_int_equal(synced_size, strlen("whole"));
}

TEST(a_copy_that_does_not_reach_the_disk_fails_and_is_removed)
{
	struct error error = { 0 };

	assert_fails(copy_where_sync_gives(ENOSPC, &error), ENOSPC);
	assert_contains(error.text, "It is stored as film, but cannot be copied to copy: No space");
	assert_false(scratch_exists("copy"));
}

TEST(a_target_that_has_no_sync_still_gets_its_copy)
{
	assert_ok(copy_where_sync_gives(EINVAL, &(struct error){ 0 }));
	assert_true(scratch_exists("copy"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_copy_is_synced_once_it_is_whole),
		scratch_test(a_copy_that_does_not_reach_the_disk_fails_and_is_removed),
		scratch_test(a_target_that_has_no_sync_still_gets_its_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
