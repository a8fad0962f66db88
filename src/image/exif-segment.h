/* What exif.c, which reads the EXIF segment, shares with exif-write.c. */
#pragma once

#include "base/clock.h"
#include "image/layout.h"
#include "image/tiff.h"

/* What the segment holds before the TIFF structure. */
#define SIGNATURE "Exif\0"
#define SIGNATURE_SIZE sizeof(SIGNATURE)

/* Cameras write nothing into this tag, and validators find no fault with it. */
#define TAG_HISTORY EXIF_TAG_DOCUMENT_NAME

/* Of the name of its encoding, with which a comment begins. */
#define ENCODING_SIZE 8

/* Finds the first EXIF segment, which is the one that readers take; its size is 0 if there is none.
 * Returns false if the bytes end before that is known. */
bool exif_find_segment(const uint8_t *at, const uint8_t *end, struct segment *ret);

/* As tiff_open(), for the body of an EXIF segment. */
bool exif_open_tiff(const uint8_t *body, size_t size, struct tiff *ret);

/* A picture without readable EXIF data has a structure without tags. */
struct tiff exif_tiff_of(const uint8_t *jpeg, size_t size);

struct text_tag {
	ExifIfd ifd;
	ExifTag tag;
	char text[24];
};

#define TIME_TAGS 9

/* Lists all three of EXIF's times, each with its fraction and its offset, because programs differ
 * in which they show. */
void exif_list_times(struct date taken, struct text_tag ret[static TIME_TAGS]);
