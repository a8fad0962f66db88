/* Stored pictures, whole or scaled down to the `width` that a request asks for. */
#pragma once

#include "api/pictures.h"
#include "base/tasks.h"
#include "web/exchange.h"

struct pictures {
	struct api *api;
	struct task_worker *worker;
	/* One picture is served at a time: a page of thumbnails must neither fill the memory with
	 * originals, nor queue up at the disk ahead of a new picture. */
	struct task_lock turn;
};

/* Waits. The id 0 is the newest picture. */
MUST_CHECK int pictures_serve(struct pictures *pictures, struct exchange *exchange, int64_t id);
