// A message is one value: a tag byte, then what the tag's comment lists. A "count" is one byte
// below 255, or 255 and a u32. Numbers are little-endian. "Entries" are a count, and that many
// values: keys and their values by turns. Messages never leave the process, so the format has no
// version.

export const UNDEFINED = 0
export const NULL = 1
export const FALSE = 2
export const TRUE = 3
/** i32 */
export const INT = 4
/** f64 */
export const DOUBLE = 5
/** count, a byte for each character */
export const LATIN1 = 6
/** count, two bytes for each character */
export const UTF16 = 7
/** Nothing: the string is the next blob. */
export const STRING_BLOB = 8
/** i64 */
export const BIGINT = 9
/** The hexadecimal digits as a string, with any sign first */
export const LONG_BIGINT = 10
/** u32: the position of the tag of an object already begun */
export const REFERENCE = 11
/** Stands for a hole in an array, or for a part of an error that could not be sent. */
export const OMITTED = 12
/** count: an index into this message's shapes; a value for each of that shape's keys */
export const RECORD = 13
/** The definition of this message's next shape; a value for each of its keys */
export const NEW_RECORD = 14
/** Entries */
export const DICTIONARY = 15
/** count, values */
export const ARRAY = 16
/** count; then for each run of elements, an `INT` that says how many, and an i32 each */
export const INT_ARRAY = 17
/** The same with an f64 each */
export const DOUBLE_ARRAY = 18
/** count: the length; entries. For sparse arrays and those with properties. See arrays.ts. */
export const KEYED_ARRAY = 19
/** Entries */
export const MAP = 20
/** count, values */
export const SET = 21
/** f64 */
export const DATE = 22
/** The source and the flags, as strings */
export const REGEXP = 23
/** The primitive */
export const BOXED = 24
/** See errors.ts. */
export const ERROR = 25
/** count, bytes */
export const BUFFER = 26
/** count: the bytes are the next blob */
export const BUFFER_BLOB = 27
/** f64: the greatest length; then either kind of buffer */
export const RESIZABLE_BUFFER = 28
/** count: the type; as values, the offset, the size or −1 to follow the buffer's, and the buffer */
export const VIEW = 29
/** count: an index into the port values */
export const PORT_VALUE = 30
/** Nothing: the string is the next in the current batch. */
export const BATCHED = 31
/**
 * The batch before, if any; i32: where the next batch is. The string is its first.
 * A batch is written once it is full or the message ends. See batch.ts.
 */
export const NEW_BATCH = 32
/** A byte: a slot; then a string, which is also kept there */
export const KEEP = 33
/** A byte: the string is the one kept in that slot. */
export const KEPT = 34
/** count: an index into the message's shared memory */
export const SHARED = 35
/** count: the kind; count: the id */
export const NATIVE = 36
/** count; then for each batch of elements, an `INT` that says where it starts, and the batch */
export const STRING_ARRAY = 37

/** How many strings a message can keep at once. */
export const SLOTS = 256

/** Added to an object's tag when a reference points to it, so the decoder remembers only those. */
export const REFERENCED = 0x80
/**
 * Added to the tag of a container that is large or lies deep. The decoder fills those from a stack
 * on the heap, which can pause and cannot overflow. It reads the rest by recursion.
 */
export const STACKED = 0x40
/** A container is large if it takes more bytes than this, blobs included. */
export const LARGE = 4096
