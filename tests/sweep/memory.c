#include "memory.h"

#include <curl/curl.h>
#include <jansson.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../unit/support/wrap.h"
#include "base/error.h"
#include "fault.h"
#include "verdict.h"

WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(free);
WRAP(strdup);
WRAP(strndup);
WRAP(asprintf);
WRAP_LIBC(mmap);
WRAP(munmap);
WRAP(pthread_create);
WRAP(pthread_join);

/* What _FORTIFY_SOURCE turns asprintf() into. */
int wrap_checked_asprintf(char **ret, int flag, const char *format,
			  ...) __asm__("__wrap___asprintf_chk") PRINTF_LIKE(3, 4);

struct block {
	uintptr_t address;
	size_t size;
	enum owner owner;
	struct block *next; /* in its bucket */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct block *buckets[4093];
static unsigned allocations[OWNER_COUNT];

static void remember(enum owner owner, uintptr_t address, size_t size)
{
	struct block **bucket = &buckets[address % ARRAY_SIZE(buckets)];
	struct block *block = real_malloc(sizeof(*block));

	pthread_mutex_lock(&mutex);
	*block = (struct block){ address, size, owner, .next = *bucket };
	*bucket = block;
	allocations[owner]++;
	pthread_mutex_unlock(&mutex);
}

/* An address may be unknown: from before the mark, or from inside the C library. */
static void forget(uintptr_t address)
{
	struct block **link = &buckets[address % ARRAY_SIZE(buckets)];

	if (address == 0)
		return;
	pthread_mutex_lock(&mutex);
	while (*link && (*link)->address != address)
		link = &(*link)->next;

	struct block *block = *link;
	if (block)
		*link = block->next;
	pthread_mutex_unlock(&mutex);
	real_free(block);
}

static bool is_refused(void)
{
	if (!fault_reach(SITE_ALLOCATION))
		return false;
	errno = ENOMEM;
	return true;
}

static void *resize(enum owner owner, void *old, size_t size)
{
	if (is_refused())
		return NULL;
	forget((uintptr_t)old);

	void *block = real_realloc(old, size);
	remember(owner, (uintptr_t)block, size);
	return block;
}

static void *zeroed(enum owner owner, size_t count, size_t size)
{
	void *block = resize(owner, NULL, count * size);

	return block ? memset(block, 0, count * size) : NULL;
}

static char *copy(enum owner owner, const char *text, size_t length)
{
	char *block = zeroed(owner, length + 1, 1);

	return block ? memcpy(block, text, length) : NULL;
}

static PRINTF_LIKE(2, 0) int print(char **ret, const char *format, va_list arguments)
{
	int length = is_refused() ? -1 : vasprintf(ret, format, arguments);

	if (length >= 0)
		remember(OWNER_CAMD, (uintptr_t)*ret, (size_t)length + 1);
	return length;
}

void *wrap_malloc(size_t size)
{
	return resize(OWNER_CAMD, NULL, size);
}

void *wrap_calloc(size_t count, size_t size)
{
	return zeroed(OWNER_CAMD, count, size);
}

void *wrap_realloc(void *old, size_t size)
{
	return resize(OWNER_CAMD, old, size);
}

void wrap_free(void *block)
{
	forget((uintptr_t)block);
	real_free(block);
}

char *wrap_strdup(const char *text)
{
	return copy(OWNER_CAMD, text, strlen(text));
}

char *wrap_strndup(const char *text, size_t limit)
{
	return copy(OWNER_CAMD, text, strnlen(text, limit));
}

PRINTF_LIKE(2, 3) int wrap_asprintf(char **ret, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = print(ret, format, arguments);
	va_end(arguments);
	return length;
}

int wrap_checked_asprintf(char **ret, int flag, const char *format, ...)
{
	va_list arguments;

	(void)flag;
	va_start(arguments, format);
	int length = print(ret, format, arguments);
	va_end(arguments);
	return length;
}

void *wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (is_refused())
		return MAP_FAILED;
	address = real_mmap(address, size, protection, flags, fd, offset);
	remember(OWNER_STACK, (uintptr_t)address, size);
	return address;
}

int wrap_munmap(void *address, size_t size)
{
	forget((uintptr_t)address);
	return real_munmap(address, size);
}

int wrap_pthread_create(pthread_t *ret, const pthread_attr_t *attributes, void *(*run)(void *),
			void *arg)
{
	int code = is_refused() ? EAGAIN : real_pthread_create(ret, attributes, run, arg);

	if (code == 0)
		remember(OWNER_THREAD, (uintptr_t)*ret, 0);
	return code;
}

int wrap_pthread_join(pthread_t thread, void **ret)
{
	forget((uintptr_t)thread);
	return real_pthread_join(thread, ret);
}

static void *for_jansson(size_t size)
{
	return resize(OWNER_JANSSON, NULL, size);
}

static void *for_curl(size_t size)
{
	return resize(OWNER_CURL, NULL, size);
}

static void *resize_for_curl(void *old, size_t size)
{
	return resize(OWNER_CURL, old, size);
}

static char *copy_for_curl(const char *text)
{
	return copy(OWNER_CURL, text, strlen(text));
}

static void *zeroed_for_curl(size_t count, size_t size)
{
	return zeroed(OWNER_CURL, count, size);
}

/* SQLite asks for a block's size, so its own allocator stays underneath. */
static sqlite3_mem_methods sqlite;

static void *resize_for_sqlite(void *old, int size)
{
	if (is_refused())
		return NULL;
	forget((uintptr_t)old);

	void *block = old ? sqlite.xRealloc(old, size) : sqlite.xMalloc(size);
	remember(OWNER_SQLITE, (uintptr_t)block, (size_t)size);
	return block;
}

static void *for_sqlite(int size)
{
	return resize_for_sqlite(NULL, size);
}

static void free_for_sqlite(void *block)
{
	forget((uintptr_t)block);
	sqlite.xFree(block);
}

void memory_hook_libraries(void)
{
	json_set_alloc_funcs(for_jansson, wrap_free);
	curl_global_init_mem(CURL_GLOBAL_DEFAULT, for_curl, wrap_free, resize_for_curl,
			     copy_for_curl, zeroed_for_curl);

	sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite);
	sqlite3_mem_methods hooked = sqlite;
	hooked.xMalloc = for_sqlite;
	hooked.xRealloc = resize_for_sqlite;
	hooked.xFree = free_for_sqlite;
	sqlite3_config(SQLITE_CONFIG_MALLOC, &hooked);
	/* Its statistics cost a lock for each allocation, and camd does not read them. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	sqlite3_initialize();
}

void memory_mark(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		while (buckets[i])
			forget(buckets[i]->address);
	memset(allocations, 0, sizeof(allocations));
}

static bool holds_any(enum owner owner)
{
	bool found = false;

	pthread_mutex_lock(&mutex);
	for (size_t i = 0; i < ARRAY_SIZE(buckets) && !found; i++)
		for (const struct block *block = buckets[i]; block; block = block->next)
			found |= block->owner == owner;
	pthread_mutex_unlock(&mutex);
	return found;
}

/* Short of memory, libcurl looks even a numeric address up on a thread. camd does not wait for that
 * thread, which frees what it has when it ends. */
static void await_lookups(void)
{
	for (int waited = 0; waited < 1000 && holds_any(OWNER_CURL); waited++)
		nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
}

void memory_check(void)
{
	static const char *const names[] = {
		[OWNER_CAMD] = "camd's",     [OWNER_JANSSON] = "jansson's",
		[OWNER_SQLITE] = "SQLite's", [OWNER_CURL] = "libcurl's",
		[OWNER_STACK] = "a stack",   [OWNER_THREAD] = "a thread",
	};

	await_lookups();
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		for (const struct block *block = buckets[i]; block; block = block->next)
			violation("leaked: %s, of %zu bytes", names[block->owner], block->size);
}

unsigned memory_allocations(enum owner owner)
{
	return allocations[owner];
}
