/* The editor, while an earlier call holds up its thread. */
#include <semaphore.h>

#include "capture/editor.h"
#include "support/editing.h"
#include "support/fake-clock.h"
#include "support/in-task.h"
#include "support/jpeg.h"

#define editor_test(test) cmocka_unit_test_setup_teardown(test, enter, leave)

static struct editor editor;
static struct image image;
static struct error error;

/* Holds up the thread until it is let go, and then looks at its picture. */
static struct reader {
	struct task_job job;
	sem_t go;
	struct blob *jpeg;
	size_t size_seen;
	struct task_event done;
} reader;

static int read_late(void *arg)
{
	(void)arg;
	sem_wait(&reader.go);
	reader.size_seen = reader.jpeg->size;
	return 0;
}

static void on_read(void *arg)
{
	(void)arg;
	blob_unref(reader.jpeg);
	task_event_set(&reader.done);
}

static void hold_up_thread(struct blob *jpeg)
{
	reader = (struct reader){ { "a look", read_late, .release = on_read },
				  .jpeg = blob_ref(jpeg) };
	sem_init(&reader.go, 0, 0);
	task_worker_post(editor.worker, &reader.job);
}

static int enter(void **state)
{
	(void)state;
	editor = (struct editor){ 0 };
	image = (struct image){ jpeg_make((struct recipe){ .size = { 32, 32 } }), { 32, 32 } };
	return task_worker_new("editor", &editor.worker);
}

static int leave(void **state)
{
	(void)state;
	sem_post(&reader.go);
	int r = task_event_wait(&reader.done, "the reader");
	task_worker_free(editor.worker);
	image_clear(&image);
	return r;
}

static int add_exif(void *arg)
{
	struct edit_request request = edit_request_of((struct edit_settings){ 0 });
	struct refcount config = { .count = 1 };

	(void)arg;
	return editor_apply(&editor, request.settings, &config, &request.label, &image, &error);
}

static int convert(void *arg)
{
	CLEANUP(image_clear) struct image copy = { 0 };

	(void)arg;
	return editor_convert(&editor, &(struct camera_frame){ .bytes = image.jpeg }, &copy,
			      &error);
}

TEST(a_picture_is_not_edited_while_the_thread_still_reads_it)
{
	size_t size = image.jpeg->size;

	hold_up_thread(image.jpeg);
	CLEANUP(task_unrefp) struct task *task = spawn(add_exif, NULL);
	assert_ok(task_yield());
	sem_post(&reader.go);
	assert_ok(task_join(task));
	assert_ok(task_event_wait(&reader.done, "the reader"));
	assert_int_equal(reader.size_seen, size);
	assert_true(image.jpeg->size > size);
}

TEST(a_picture_that_needs_only_exif_data_does_not_wait_for_the_thread)
{
	CLEANUP(blob_unrefp) struct blob *other = blob_new(0);

	hold_up_thread(other);
	assert_ok(WAIT_FOR_MS(0, add_exif(NULL)));
}

TEST(a_streams_frame_waits_for_the_thread_only_until_a_deadline)
{
	hold_up_thread(image.jpeg);
	CLEANUP(task_endp) struct task *task = spawn(convert, NULL);

	assert_ok(task_yield());
	fake_clock_advance(nsec_from_msec(2 * MINUTE));
	for (int turn = 0; turn < 100 && !task_has_ended(task); turn++)
		assert_ok(task_yield());
	assert_true(task_has_ended(task));
	assert_fails(task_result(task), ETIMEDOUT);
	assert_contains(error.text, "within 2min");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		editor_test(a_picture_is_not_edited_while_the_thread_still_reads_it),
		editor_test(a_picture_that_needs_only_exif_data_does_not_wait_for_the_thread),
		editor_test(a_streams_frame_waits_for_the_thread_only_until_a_deadline),
	};

	return run_tests_in_task(tests, TEST_CLOCK_MONOTONIC);
}
