/* A film's way into the store. Whatever may take long on its large file happens on a thread of the
 * draft's own, so that pictures do not wait for it. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/path.h"
#include "store/films.h"
#include "store/index/film-accounts.h"
#include "store/internal.h"

/* For how long the end of camd waits for a draft's removal. */
#define REMOVAL_GRACE SECOND

/* `removal` is the worker's last job, and frees the draft. */
struct draft {
	struct store *store;
	struct task_worker *worker;
	struct task_job removal;
	atomic_uint *serial; /* its place among the store's live drafts */
	bool is_film;
	char below_store[DRAFT_PATH_SIZE];
	char *path;
	char *leaving;
};

static void destroy(void *arg)
{
	struct draft *draft = arg;

	free(draft->path);
	free(draft->leaving);
	free(draft);
}

/* The rename comes first, because the store's thread may be about to make the draft a film. The
 * name goes last, since the store counts the draft's room as free until then, and a journalling
 * file system only after its next commit. */
static int remove_file(void *arg)
{
	const struct draft *draft = arg;

	if (draft->is_film)
		return 0;
	if (renameat(AT_FDCWD, draft->path, AT_FDCWD, draft->leaving) < 0)
		return unlinkat(AT_FDCWD, draft->path, 0);

	CLEANUP(closep)
	int fd = openat(AT_FDCWD, draft->leaving, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0)
		fsync(fd);
	return unlinkat(AT_FDCWD, draft->leaving, 0);
}

void draft_free(struct draft *draft)
{
	if (!draft)
		return;

	struct task_worker *worker = draft->worker;
	draft->removal = (struct task_job){ "the disk", remove_file, draft, .release = destroy,
					    .grace = REMOVAL_GRACE };
	*draft->serial = 0;
	task_worker_post(worker, &draft->removal);
	task_worker_free(worker);
}

static atomic_uint *find_place(struct live_drafts *live)
{
	for (size_t i = 0; i < DRAFTS_MAX; i++)
		if (live->serials[i] == 0)
			return &live->serials[i];
	return NULL;
}

static int draft_new(struct store *store, struct draft **ret, struct error *error)
{
	atomic_uint *place = find_place(&store->disk.film_scan.live);

	if (!place)
		return FAIL(error, -EMFILE, TOO_MANY_DRAFTS);
	struct draft *draft = calloc(1, sizeof(*draft));
	if (!draft)
		return -ENOMEM;
	draft->store = store;
	draft->serial = place;
	text_format(draft->below_store, sizeof(draft->below_store), DRAFT_PATH,
		    ++store->last_draft);
	draft->path = path_join(store_directory(store), draft->below_store);
	draft->leaving = draft->path ? text_new("%s" DRAFT_LEAVING, draft->path) : NULL;

	int r = draft->leaving ? task_worker_new("camd-draft", &draft->worker) : -ENOMEM;
	if (r < 0) {
		destroy(draft);
		return r;
	}
	*place = store->last_draft;
	*ret = draft;
	return 0;
}

const char *draft_path(const struct draft *draft)
{
	return draft->path;
}

static int run_check_room(struct disk *disk, struct disk_args *args)
{
	return film_room_check_draft(&disk->film_room, args->in, &args->error);
}

int draft_check_room(struct draft *draft, struct error *error)
{
	return refusal_as_failure(
		CALL(draft->store, error, run_check_room, IN(&draft->below_store)));
}

/* A cancelled task does not wait for the thread, but the draft outlives all of its jobs. */
struct file_work {
	const struct draft *draft;
	int64_t bytes;
};

static int work_on_file(struct draft *draft, int (*run)(void *arg), int64_t *bytes,
			struct error *error)
{
	struct file_work work = { draft, 0 };

	int r = TASK_CALL(draft->worker, &work, .what = "the disk", .run = run);
	*bytes = work.bytes;
	if (r < 0 && r != -ECANCELED)
		return FAIL(error, r, "Cannot write a film in %s/" FILMS_FOLDER ": %s. Check it.",
			    store_directory(draft->store), strerror(-r));
	return r;
}

static int create_file(void *arg)
{
	const struct draft *draft = ((struct file_work *)arg)->draft;
	CLEANUP(freep) char *folder = path_parent(draft->path);

	if (!folder)
		return -ENOMEM;
	if (mkdirat(AT_FDCWD, folder, 0777) < 0 && errno != EEXIST)
		return last_error();

	CLEANUP(closep)
	int fd = openat(AT_FDCWD, draft->path,
			O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
	return fd < 0 ? last_error() : 0;
}

/* The first check opens the store, and the second lets it know of the file. */
int store_begin_film(struct store *store, struct draft **ret, struct error *error)
{
	CLEANUP(draft_freep) struct draft *draft = NULL;

	TRY(draft_new(store, &draft, error));
	TRY(draft_check_room(draft, error));
	TRY(work_on_file(draft, create_file, &(int64_t){ 0 }, error));
	TRY(draft_check_room(draft, error));
	*ret = TAKE(draft);
	return 0;
}

static int sync_file(void *arg)
{
	struct file_work *work = arg;
	CLEANUP(closep)
	int fd = openat(AT_FDCWD, work->draft->path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fsync(fd) < 0 || fstat(fd, &status) < 0)
		return last_error();
	work->bytes = status.st_size;
	return 0;
}

struct publication {
	char draft[DRAFT_PATH_SIZE];
	struct film film;
};

/* Returns a positive errno if the film is refused. */
static int publish(struct disk *disk, const struct publication *new, struct error *error)
{
	const struct film *film = &new->film;

	if (!text_equal(film->name, FILM_ON_REQUEST) &&
	    !film_account_find(disk->settings, film->name))
		return FAIL(error, ENOENT, NO_FILM_ACCOUNT, film->name);
	int refusal = film_room_check_draft(&disk->film_room, new->draft, error);
	if (refusal != 0)
		return refusal;
	if (film->id > disk->checkpoint.ceiling)
		TRY(disk_set_ceiling(disk, film->id));

	disk->film_scan.due = 0;
	int r = film_files_publish(disk->volume.root, new->draft, film);
	return r == -ENOENT ? FAIL(error, ENOENT, "Somebody has removed the film's draft.") : r;
}

static int record(struct disk *disk, const struct film *film)
{
	TRY(film_scan_adopt(&disk->film_scan, disk->volume.root, film, age_now(&disk->clock)));
	return film_accounts_note_done(&disk->index, film->name, &film->span, true);
}

/* The rename makes the film. If what follows it is cut off, a scan does the same. */
static int run_put(struct disk *disk, struct disk_args *args)
{
	const struct publication *new = args->in;

	TRY(disk_catch_up_on_films(disk));
	msec_t next_scan = disk->film_scan.due;
	int is_there = film_files_have(disk->volume.root, &new->film);
	TRY(is_there);
	int refusal = is_there ? 0 : publish(disk, new, &args->error);
	if (refusal != 0)
		return refusal;
	TRY(SQL_TRANSACTION(&disk->index, SQL_DURABLE, record(disk, &new->film)));
	disk->film_scan.due = next_scan;
	disk->film_room.is_behind = true;
	return disk_checkpoint(disk);
}

int store_put_film(struct draft *draft, struct film *film, struct error *error)
{
	struct store *store = draft->store;
	struct publication new;

	TRY(work_on_file(draft, sync_file, &film->bytes, error));
	if (film->bytes == 0)
		return FAIL(error, -EINVAL, "The film is empty.");
	TRY(store_await_ledger(store, error));
	TRY(store_take_id(store, &film->id, error));
	film->made = clock_wall();
	film->archived = false;
	film_name(film);

	new.film = *film;
	text_copy(new.draft, sizeof(new.draft), draft->below_store);
	TRY(refusal_as_failure(CALL(store, error, run_put, IN(&new))));
	draft->is_film = true;
	return 0;
}
