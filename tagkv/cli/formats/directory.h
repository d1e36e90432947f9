/* Reads a directory that holds a LevelDB, and leaves it as it was. */
#ifndef TAGKV_CLI_FORMATS_DIRECTORY_H
#define TAGKV_CLI_FORMATS_DIRECTORY_H

#include "importer.h"

/* The importer's input is open on the directory. */
bool directory_read(importer *from);

#endif
