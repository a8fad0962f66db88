/* Looking at the stored pictures. */
#include "base/io.h"
#include "base/job.h"
#include "image/image.h"
#include "store/internal.h"
#include "store/worker/work.h"

struct finding {
	struct errand errand;
	int64_t id;
	struct record record;
	bool wants_bytes;
	int unreadable; /* which is the file's fault, and not the disk's */
};

static int run_find(struct disk *disk, void *arg, struct error *error)
{
	struct finding *finding = arg;

	(void)error;
	int found = work_find(disk, finding->id, &finding->record);
	if (found > 0 && finding->wants_bytes)
		finding->unreadable = file_read(disk->files.root, finding->record.picture.path,
						IMAGE_MAX_BYTES, &finding->errand.jpeg);
	return found;
}

static int find(struct store *store, int64_t id, struct record *ret, struct blob **jpeg,
		struct error *error)
{
	CLEANUP(job_unrefp) struct finding *finding = errand_new(store, run_find, sizeof(*finding));

	if (!finding)
		return -ENOMEM;
	finding->id = id;
	finding->wants_bytes = jpeg;
	int found = errand_await(&finding->errand, WITHDRAW, error);
	if (found <= 0)
		return found ?: -ENODATA;
	if (finding->unreadable < 0)
		return FAIL(error, finding->unreadable, "Cannot read %s: %s.",
			    finding->record.picture.path, strerror(-finding->unreadable));
	*ret = finding->record;
	if (jpeg)
		*jpeg = TAKE(finding->errand.jpeg);
	return 0;
}

int store_find(struct store *store, int64_t id, struct record *ret, struct error *error)
{
	return find(store, id, ret, NULL, error);
}

int store_read(struct store *store, int64_t id, struct picture *ret, struct blob **jpeg,
	       struct error *error)
{
	struct record record;

	TRY(find(store, id, &record, jpeg, error));
	*ret = record.picture;
	return 0;
}

struct paging {
	struct errand errand;
	struct query query;
	struct page page;
};

static int run_list(struct disk *disk, void *arg, struct error *error)
{
	struct paging *paging = arg;

	(void)error;
	return work_list(disk, &paging->query, &paging->page);
}

int store_list(struct store *store, const struct query *query, struct page *ret,
	       struct error *error)
{
	CLEANUP(job_unrefp) struct paging *paging = errand_new(store, run_list, sizeof(*paging));

	if (!paging)
		return -ENOMEM;
	paging->query = *query;
	TRY(errand_await(&paging->errand, WITHDRAW, error));
	*ret = paging->page;
	return 0;
}
