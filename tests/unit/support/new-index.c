#include "new-index.h"

#include "scratch.h"
#include "store/index/schema.h"

void new_index_write(const char *path)
{
	static struct blob *made;

	if (made) {
		scratch_write_bytes(path, made->data, made->size);
		return;
	}

	struct sql sql = { 0 };
	struct error error;
	scratch_write(path, "");
	assert_ok(schema_open(&sql, path, &error));
	sql_close(&sql);
	made = scratch_read(path);
}
