// The records and their fields are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
#pragma once

// Each record has a signature, and a part of fixed size.
#define LOCAL_HEADER "PK\3\4"
#define CENTRAL_HEADER "PK\1\2"
#define END "PK\5\6"
#define END64 "PK\6\6"
#define LOCATOR "PK\6\7"
enum {
    SIGNATURE_SIZE = 4,
    LOCAL_SIZE = 30,
    CENTRAL_SIZE = 46,
    END_SIZE = 22,
    END64_SIZE = 56,
    LOCATOR_SIZE = 20
};

// Offsets in the records.
enum { LOCAL_METHOD = 8, LOCAL_NAME_SIZE = 26, LOCAL_EXTRA_SIZE = 28 };
enum {
    CENTRAL_FLAGS = 8,
    CENTRAL_METHOD = 10,
    CENTRAL_CRC = 16,
    CENTRAL_STORED_SIZE = 20,
    CENTRAL_UNPACKED_SIZE = 24,
    CENTRAL_NAME_SIZE = 28,
    CENTRAL_EXTRA_SIZE = 30,
    CENTRAL_COMMENT_SIZE = 32,
    CENTRAL_OFFSET = 42
};
enum { END_ENTRIES = 10, END_DIRECTORY_SIZE = 12, END_DIRECTORY_OFFSET = 16, END_COMMENT_SIZE = 20 };
enum { END64_ENTRIES = 32, END64_DIRECTORY_SIZE = 40, END64_DIRECTORY_OFFSET = 48 };

enum { STORED = 0, DEFLATED = 8, IS_ENCRYPTED = 1, ZIP64_EXTRA = 1, EXTRA_HEADER_SIZE = 4 };
