/* Reads any JSON Lines, taking each key from a field that the user names. */
#ifndef TAGKV_CLI_FORMATS_DOCUMENTS_H
#define TAGKV_CLI_FORMATS_DOCUMENTS_H

#include "importer.h"

bool documents_read(importer *from);

#endif
