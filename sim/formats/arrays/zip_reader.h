// Reads stored and deflated members of a zip archive. Messages leave naming the file to the caller's subject.
//
// No library that Debian 12 has can serve. Minizip 1.1 ignores the Zip64 sizes and offsets of the directory on
// 64-bit machines, and NumPy uses those from 2 GiB on. libzip cannot be linked statically. libarchive changes
// backslashes and accents in names, and as a shared library it delays every start by 2 ms or more.
#pragma once

#include "formats/arrays/byte_stream.h"

typedef struct {
  const char *name;
  int flags, method;
  uint32_t crc;
  int64_t size, compressed_size, offset;
} ZipMember;

typedef struct {
  FILE *stream;
  LIST_OF(ZipMember) members;
} ZipArchive;

ZipArchive zip_read_directory(Arena *arena, FILE *stream);

// Several members may be read in turns. Reading the last byte checks the CRC.
ByteSource *zip_open_member(Arena *arena, const ZipArchive *archive, const ZipMember *member);
