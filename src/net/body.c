#include "net/body.h"

#include <fcntl.h>

#include "base/path.h"

/* What a small server's slowest disk can be expected to copy. */
#define SERVER_BYTES_A_SECOND 2000000

struct file_body {
	struct body body;
	uint8_t tail[BODY_TAIL_SIZE];
};

static void release_blob(struct refcount *refcount)
{
	struct body *body = CONTAINER_OF(refcount, struct body, refcount);

	blob_unref(body->blob);
	free(body);
}

struct body *body_from_blob(struct blob *blob)
{
	struct body *body = malloc(sizeof(*body));

	if (!body)
		return NULL;
	*body = (struct body){
		.size = (int64_t)blob->size,
		.data = blob->data,
		.tail = blob->data + blob->size - MIN(blob->size, BODY_TAIL_SIZE),
		.refcount = { 1, release_blob },
		.blob = blob_ref(blob),
	};
	return body;
}

static int close_run(void *body)
{
	closep(&((struct body *)body)->fd);
	return 0;
}

/* Closing a file that has been deleted meanwhile frees its blocks, which can take seconds. */
static void release_file(struct refcount *refcount)
{
	struct body *body = CONTAINER_OF(refcount, struct body, refcount);
	CLEANUP(task_worker_freep) struct task_worker *worker = NULL;

	if (task_worker_new("camd-close", &worker) < 0) {
		close_run(body);
		free(body);
		return;
	}
	body->closing =
		(struct task_job){ "the disk", close_run, body, .release = free, .grace = SECOND };
	task_worker_post(worker, &body->closing);
}

struct body *body_from_file(int fd, int64_t size)
{
	struct file_body *file = calloc(1, sizeof(*file));

	if (!file) {
		close(fd);
		return NULL;
	}
	file->body = (struct body){
		.size = size,
		.tail = file->tail,
		.refcount = { 1, release_file },
		.fd = fd,
	};
	return &file->body;
}

struct opening {
	char *path;
	int fd;
};

static int open_file(void *arg)
{
	struct opening *opening = arg;

	opening->fd = open(opening->path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	return opening->fd < 0 ? last_error() : 0;
}

/* A cancel leaves it zeroed. */
static void opening_clear(void *arg)
{
	struct opening *opening = arg;

	if (opening->path && opening->fd >= 0)
		body_unref(body_from_file(opening->fd, 0));
	free(opening->path);
}

int body_open(const char *directory, const char *name, int64_t size, struct task_worker *worker,
	      struct body **ret)
{
	CLEANUP(opening_clear) struct opening opening = { path_join(directory, name), -1 };

	if (!opening.path)
		return -ENOMEM;
	TRY(TASK_CALL(worker, &opening, .what = "the disk", .run = open_file,
		      .release = opening_clear));
	*ret = body_from_file(take_fd(&opening.fd), size);
	return *ret ? 0 : -ENOMEM;
}

struct body *body_ref(struct body *body)
{
	refcount_ref(&body->refcount);
	return body;
}

void body_unref(struct body *body)
{
	if (body)
		refcount_unref(&body->refcount);
}

int body_read_at(const struct body *body, int64_t offset, void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(body->fd, (uint8_t *)buffer + done, size - done,
				      offset + (int64_t)done);

		if (count <= 0)
			return count < 0 ? last_error() : -ENODATA;
		done += (size_t)count;
	}
	/* Or the file would push all else out of the page cache, and be charged to camd's unit. */
	posix_fadvise(body->fd, offset, (off_t)size, POSIX_FADV_DONTNEED);
	return 0;
}

int body_disk_error(int cause, struct error *error)
{
	if (cause == -ETIME)
		return FAIL(
			error, -EDISK,
			"the disk does not answer, so the file cannot be read. Check the store's "
			"disk.");
	if (cause == -ENODATA)
		return FAIL(error, -EDISK,
			    "the file is shorter than when it was stored. Check the store's disk.");
	return FAIL(error, -EDISK, "the file cannot be read: %s. Check the store's disk.",
		    strerror(-cause));
}

struct tail_call {
	struct body *body;
	int failure;
	uint8_t tail[BODY_TAIL_SIZE];
};

static int tail_run(void *arg)
{
	struct tail_call *call = arg;
	size_t size = body_tail_size(call->body);

	call->failure =
		body_read_at(call->body, call->body->size - (int64_t)size, call->tail, size);
	return 0;
}

static void tail_call_clear(void *arg)
{
	body_unref(((struct tail_call *)arg)->body);
}

int body_read_tail(struct body *body, struct task_worker *worker, msec_t stall, struct error *error)
{
	CLEANUP(tail_call_clear) struct tail_call call = { .body = body_ref(body) };

	int r = WAIT_FOR_MS(stall, TASK_CALL(worker, &call, .what = "the disk", .run = tail_run,
					     .release = tail_call_clear));
	if (r == -ETIME || call.failure < 0)
		return body_disk_error(call.failure ?: r, error);
	TRY(r);
	memcpy(CONTAINER_OF(body, struct file_body, body)->tail, call.tail, sizeof(call.tail));
	return 0;
}

msec_t body_answer_time(const struct body *body)
{
	return body_is_file(body) ? body->size * SECOND / SERVER_BYTES_A_SECOND : 0;
}
