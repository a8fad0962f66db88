#include "store/files/volume.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include "base/io.h"
#include "base/path.h"
#include "store/picture.h"

#define LOCK_FILE "lock"
#define RESERVE_FILE ".reserve"
#define DAMAGED_INDEX_FILE INDEX_FILE ".damaged"

/* Even with no min_free, the index's log has to fit. */
#define FREE_MINIMUM ((int64_t)256 * 1024)

/* What a picture may take beyond its bytes: a last block, a folder, rows in the index. */
#define OVERHEAD ((int64_t)64 * 1024)
#define INODES_MINIMUM 8

/* Asking whether the path is the root of a mount would not do: a service's sandbox makes it one. */
static bool is_mounted(const char *path)
{
	CLEANUP(closep) int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat self;
	struct stat parent;

	return fd >= 0 && fstat(fd, &self) == 0 && fstatat(fd, "..", &parent, 0) == 0 &&
	       (self.st_dev != parent.st_dev || self.st_ino == parent.st_ino);
}

/* Whether `pictures` is a link that leads nowhere, as to another disk that is away. */
static bool pictures_link_dangles(int root)
{
	struct stat status;

	return fstatat(root, PICTURES_FOLDER, &status, 0) < 0 && errno == ENOENT &&
	       fstatat(root, PICTURES_FOLDER, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

int volume_open(struct volume *volume, const struct store_settings *settings, struct error *error)
{
	struct stat reserve;

	if (settings->require_mount && !is_mounted(settings->require_mount))
		return FAIL(error, -ENOMEDIUM, "the disk is missing: none is mounted at %s.",
			    settings->require_mount);
	TRY(directory_make(settings->directory, 0777));
	volume->root = open(settings->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (volume->root < 0 || fstat(volume->root, &volume->directory) < 0)
		return last_error();

	/* The kernel drops the lock when its holder dies, so none is ever stale. */
	volume->lock = openat(volume->root, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (volume->lock < 0)
		return last_error();
	if (flock(volume->lock, LOCK_EX | LOCK_NB) < 0)
		return errno != EWOULDBLOCK
			       ? last_error()
			       : FAIL(error, -EBUSY,
				      "another camd is using it. Stop that one, or set "
				      "directory in [store].");
	if (pictures_link_dangles(volume->root))
		return FAIL(error, -ENOMEDIUM,
			    "the disk is missing: the link " PICTURES_FOLDER
			    " leads nowhere. Bring that folder back, or remove the link.");

	volume->has_reserve = fstatat(volume->root, RESERVE_FILE, &reserve, 0) == 0 &&
			      reserve.st_size == RESERVE_SIZE;
	return 0;
}

void volume_close(struct volume *volume)
{
	closep(&volume->root);
	/* Closing is not enough while a program that is being started has a copy. */
	if (volume->lock >= 0)
		flock(volume->lock, LOCK_UN);
	closep(&volume->lock);
}

int volume_remember_index(struct volume *volume)
{
	return fstatat(volume->root, INDEX_FILE, &volume->index, 0) < 0 ? last_error() : 0;
}

static bool is_same_file(int at, const char *path, const struct stat *known)
{
	struct stat now;

	return fstatat(at, path, &now, 0) == 0 && now.st_dev == known->st_dev &&
	       now.st_ino == known->st_ino;
}

bool volume_is_in_place(const struct volume *volume, const struct store_settings *settings)
{
	return (!settings->require_mount || is_mounted(settings->require_mount)) &&
	       is_same_file(AT_FDCWD, settings->directory, &volume->directory) &&
	       is_same_file(volume->root, INDEX_FILE, &volume->index) &&
	       !pictures_link_dangles(volume->root);
}

/* SQLite discards the log that it finds beside an empty index. */
int volume_set_index_aside(struct volume *volume)
{
	if (renameat(volume->root, INDEX_FILE, volume->root, DAMAGED_INDEX_FILE) < 0)
		return last_error();
	return directory_sync(volume->root, ".");
}

/* The pictures may be on another disk than the index. Until there are any, this fails. */
static int open_folder(const struct volume *volume, const char *folder)
{
	return openat(volume->root, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void volume_sync_deletions(const struct volume *volume)
{
	CLEANUP(closep) int pictures = open_folder(volume, PICTURES_FOLDER);

	syncfs(pictures >= 0 ? pictures : volume->root);
}

static int measure(const struct volume *volume, const char *folder, struct margin min_free,
		   struct space *ret)
{
	CLEANUP(closep) int fd = open_folder(volume, folder);
	struct statvfs disk;

	if (fstatvfs(fd >= 0 ? fd : volume->root, &disk) < 0)
		return last_error();

	int64_t margin = (int64_t)(min_free.share * (double)disk.f_blocks * (double)disk.f_frsize);
	if (margin == 0 || (min_free.bytes > 0 && min_free.bytes < margin))
		margin = min_free.bytes;
	*ret = (struct space){ (int64_t)disk.f_bavail * (int64_t)disk.f_frsize, .margin = margin };
	ret->usable = ret->free - MAX(margin, FREE_MINIMUM) - OVERHEAD -
		      (volume->has_reserve ? 0 : RESERVE_SIZE);

	/* File systems without a limit on their size or their files give zero for it. */
	if (disk.f_blocks == 0)
		ret->usable = INT64_MAX / 2;
	if (disk.f_files > 0 && disk.f_favail < INODES_MINIMUM)
		ret->usable = MIN(ret->usable, 0);
	return 0;
}

int volume_measure(const struct volume *volume, struct margin min_free, struct space *ret)
{
	return measure(volume, PICTURES_FOLDER, min_free, ret);
}

int volume_measure_films(const struct volume *volume, struct margin min_free, struct space *ret)
{
	return measure(volume, FILMS_FOLDER, min_free, ret);
}

static dev_t device_of(const struct volume *volume, const char *folder)
{
	struct stat status = { 0 };

	if (fstatat(volume->root, folder, &status, 0) < 0)
		fstat(volume->root, &status);
	return status.st_dev;
}

bool volume_has_films_apart(const struct volume *volume)
{
	return device_of(volume, FILMS_FOLDER) != device_of(volume, PICTURES_FOLDER);
}

int volume_make_reserve(struct volume *volume)
{
	if (volume->has_reserve)
		return 0;
	TRY(file_write_filler(volume->root, RESERVE_FILE, RESERVE_SIZE));
	volume->has_reserve = true;
	return 0;
}

/* Grows a file to the reserve's size with zeroes, or as far as there is room. */
static void preallocate(struct volume *volume, const char *name, int flags)
{
	CLEANUP(closep)
	int fd = openat(volume->root, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC | flags, 0666);

	if (fd >= 0)
		posix_fallocate(fd, 0, RESERVE_SIZE);
}

/* SQLite ignores zeroes at the end of its log. */
void volume_preallocate_log(struct volume *volume)
{
	preallocate(volume, INDEX_FILE "-wal", 0);
}

void volume_restore_reserve(struct volume *volume)
{
	if (volume->has_reserve)
		return;
	/* A journalling file system hands out freed blocks only after its next commit. */
	ignore_result(directory_sync(volume->root, "."));
	preallocate(volume, RESERVE_FILE, O_CREAT);
}

void volume_release_reserve(struct volume *volume)
{
	unlinkat(volume->root, RESERVE_FILE, 0);
	unlinkat(volume->root, DAMAGED_INDEX_FILE, 0);
	volume->has_reserve = false;
	ignore_result(directory_sync(volume->root, ".")); /* as above */
}
