/** @file
 * Lets a front end, such as the `quest` command, lay out tables and name files as the library does.
 * This is an addition to QuEST's API, and quest.h does not include it.
 *
 * These functions need no environment. Each result is valid until the thread next calls one of them.
 */
#ifndef QUEST_FRONT_END_H
#define QUEST_FRONT_END_H

#include "quest/include/linkage.h"

/// One column of a table.
typedef struct {
    const char* key;  ///< The member of each record that it shows.
    const char* heading;
    const char* format;  ///< For numbers, a format of C++'s std::format such as "{:.3f}". Null for text.
    double scale;        ///< Numbers are multiplied by this first.
} QuESTTableColumn;

QUEST_BEGIN_C_LINKAGE

/// Lays out `records`, a JSON array of flat objects, as aligned text. Control characters become question marks.
const char* formatQuESTTable(const char* records, const QuESTTableColumn* columns, int numColumns);

/// Writes `records`, a JSON array of flat objects with the same keys, as CSV in which no text can act as a formula.
const char* formatQuESTCsv(const char* records);

/// The path of the file that the library writes when it is given `fn`. It follows symbolic links, even to a file that
/// does not exist yet.
const char* getQuESTOutputPath(const char* fn);

QUEST_END_C_LINKAGE

#endif
