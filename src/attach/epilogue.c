/* Writes the blocks that name a process, for a stream whose runtime did not get to. No I/O. */
#include "attach/epilogue.h"

#include "attach/protocol.h"
#include "base/text.h"

static const char magic[] = "Nettrace\x14\0\0\0!FastSerialization.1";

enum {
    START_TICKS_OFFSET = 69,
    BLOCK_VERSION = 2,
    BLOCK_HEADER_SIZE = 20,
    COMPRESSED_HEADERS = 1,
    HAS_METADATA_ID = 0x01,
    HAS_PAYLOAD_SIZE = 0x80,
    /* A runtime counts its kinds of event from 1, and a session of ours has a few dozen. */
    METADATA_ID = 1000,
    PROCESS_INFO_EVENT = 1,
    TYPE_STRING = 18
};

static void add_varint(struct buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        add_unsigned(out, value | 0x80, 1);
    add_unsigned(out, value, 1);
}

static void add_utf16(struct buffer *out, const char *text) {
    text_add_as_utf16(out, text);
    add_unsigned(out, 0, 2);
}

/* A block of one record, of no thread. `origin` is the place in the stream of out's first byte. */
static void add_block(struct buffer *out, uint64_t origin, uint64_t metadata_id, uint64_t ticks,
                      const struct buffer *payload) {
    struct buffer body = {0};
    add_unsigned(&body, BLOCK_HEADER_SIZE, 2);
    add_unsigned(&body, COMPRESSED_HEADERS, 2);
    add_unsigned(&body, ticks, 8);
    add_unsigned(&body, ticks, 8);
    add_unsigned(&body, HAS_METADATA_ID | HAS_PAYLOAD_SIZE, 1);
    add_varint(&body, metadata_id);
    add_varint(&body, ticks);
    add_varint(&body, payload->size);
    buffer_add(&body, payload->bytes, payload->size);

    const char *type = metadata_id ? "EventBlock" : "MetadataBlock";
    buffer_add_text(out, "\5\5\1");
    add_unsigned(out, BLOCK_VERSION, 4);
    add_unsigned(out, BLOCK_VERSION, 4);
    add_unsigned(out, strlen(type), 4);
    buffer_printf(out, "%s\6", type);
    add_unsigned(out, body.size, 4);
    buffer_add_repeated(out, '\0', -(origin + out->size) % 4);
    buffer_add(out, body.bytes, body.size);
    buffer_add_char(out, '\6');
    out->failed |= body.failed || payload->failed;
    buffer_free(&body);
}

static void describe_process_info(struct buffer *out) {
    add_unsigned(out, METADATA_ID, 4);
    add_utf16(out, "Microsoft-DotNETCore-EventPipe");
    add_unsigned(out, PROCESS_INFO_EVENT, 4);
    add_utf16(out, "ProcessInfo");
    buffer_add_repeated(out, '\0', 8 + 4 + 4); /* Its keywords, version and level. */
    add_unsigned(out, 1, 4);                   /* One field. */
    add_unsigned(out, TYPE_STRING, 4);
    add_utf16(out, "CommandLine");
}

void epilogue_add(struct buffer *out, const char head[STREAM_HEAD_SIZE], uint64_t offset,
                  uint64_t elapsed_ns, const char *name) {
    if (memcmp(head, magic, sizeof magic - 1) != 0)
        return;
    struct cursor clock = cursor_over(head + START_TICKS_OFFSET, 8 + 8);
    uint64_t ticks = read_u64(&clock);
    ticks += elapsed_ns / 1000000 * (read_u64(&clock) / 1000);

    struct buffer blocks = {0}, payload = {0}, command = {0};
    describe_process_info(&payload);
    add_block(&blocks, offset, 0, ticks, &payload);
    buffer_printf(&command, strchr(name, ' ') ? "\"%s\"" : "%s", name);
    payload.size = 0;
    add_utf16(&payload, buffer_text(&command));
    add_block(&blocks, offset, METADATA_ID, ticks, &payload);
    if (!blocks.failed)
        buffer_add(out, blocks.bytes, blocks.size);
    buffer_free(&blocks);
    buffer_free(&payload);
    buffer_free(&command);
}
