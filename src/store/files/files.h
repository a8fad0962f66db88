/* The picture files: the one durable write path, and the one way of deleting. All calls block. */
#pragma once

#include "base/blob.h"
#include "base/error.h"
#include "store/picture.h"

struct files {
	int root;				/* the store's directory; borrowed */
	char durable_folder[PICTURE_PATH_SIZE]; /* a folder whose own name is synced */
	char removal_folder[PICTURE_PATH_SIZE]; /* a folder with removals that are not synced */
	bool has_made_link;			/* at the last try; so this disk has links */
	bool is_linked;				/* latest.jpg is known to lead to `linked_path` */
	char linked_path[PICTURE_PATH_SIZE];	/* at first, where the last run left the link */
};

/* Sets `files` up, and clears away what a crash has left of a probe or a link. */
void files_open(struct files *files, int root);

/* On success the file is whole on disk. Whatever happens, no partial file has its name. A failure
 * needs files_recover(). */
MUST_CHECK int files_write(struct files *files, const struct picture *picture,
			   const struct blob *jpeg);

/* Finishes or undoes a write that was cut off. Returns 1 if the picture is there, else 0. */
MUST_CHECK int files_recover(struct files *files, const struct picture *picture);

/* Finds out whether the picture could be written now, and leaves nothing behind. */
MUST_CHECK int files_probe(struct files *files, const struct picture *picture);

/* Returns 1 if the picture's file is there, else 0. */
MUST_CHECK int files_have(struct files *files, const struct picture *picture);

/* Returns 1 if the folder of the picture's day is there, else 0. */
MUST_CHECK int files_have_folder(struct files *files, const struct picture *picture);

/* As files_have(), but not for a file that is still being copied into place. A file of another size
 * counts if it ends as a JPEG does, and then gives the picture its size. */
MUST_CHECK int files_have_whole(struct files *files, struct picture *picture);

/* As files_have(), and says how much room deleting it would make: none if it has another link. */
MUST_CHECK int files_measure(struct files *files, const struct picture *picture, int64_t *room);

/* Deletes the picture's file. -EPERM if it is protected, or is not camd's own. Call
 * files_end_removals() before the index forgets it, or a power cut could bring it back unknown. */
MUST_CHECK int files_remove(struct files *files, const struct picture *picture);

/* Counts in a file that somebody else has removed, so that its folder too goes if it is empty. */
MUST_CHECK int files_add_removal(struct files *files, const struct picture *picture);

/* Makes the removals durable, and removes their folder if it is empty. */
MUST_CHECK int files_end_removals(struct files *files);

/* Gives a picture's file this content, and then the name of `to`. At any moment there is one whole
 * file, under one of the two names. Call files_end_move() afterwards, even on failure. */
MUST_CHECK int files_move(struct files *files, const struct picture *from, const struct picture *to,
			  const struct blob *jpeg);

/* Tidies up, and makes a move durable. Returns 1 if the file has its new name, else 0. */
MUST_CHECK int files_end_move(struct files *files, const struct picture *from,
			      const struct picture *to);

/* Fills in what the file itself says of the picture: its trigger, note, event, series and source,
 * and whether it was a commit. A file that cannot be read says nothing. */
MUST_CHECK int files_read_history(int root, struct picture *picture);

/* Points latest.jpg at the picture, or removes it for one whose id is 0. A file system without
 * links, and a file of that name which is no link, are left as they are. The link is a convenience,
 * so a failure only leaves it to the next call. */
void files_link_latest(struct files *files, const struct picture *picture);
