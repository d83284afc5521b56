// Slices the header off a GGUF file, so that an upload never sends the model's weights.
// This only measures the header. tokviz/formats/vocabularies/gguf.py reads it, and reports any damage.

const MAGIC = 0x46554747; // "GGUF" as a little-endian number
const STRING = 8;
const ARRAY = 9;
/** The size in bytes of each type of number. Strings and arrays have no fixed size. */
const SIZES = [1, 1, 2, 2, 4, 4, 4, 1, null, null, 8, 8, 8];
const FIRST_READ_BYTES = 1 << 20;

/**
 * Return the size of the header that starts these bytes, or null if the header is longer or is damaged.
 * @param {DataView} view
 */
function headerSize(view) {
  let position = 16; // after the signature, the version and the number of tensors
  /** @param {4 | 8} size */
  const number = (size) => {
    const high = size === 8 ? view.getUint32(position + 4, true) : 0;
    position += size;
    return high * 2 ** 32 + view.getUint32(position - size, true);
  };
  /** @type {(type: number, count: number) => void} */
  const skip = (type, count) => {
    if (type !== STRING) position += count * (SIZES[type] ?? Infinity);
    for (let left = type === STRING ? count : 0; left > 0; left--) {
      const length = number(8);
      position += length;
    }
  };
  try {
    for (let left = number(8); left > 0; left--) {
      skip(STRING, 1);
      const type = number(4);
      if (type === ARRAY) skip(number(4), number(8));
      else skip(type, 1);
    }
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
  return position <= view.byteLength ? position : null;
}

/**
 * Return a GGUF file's header under the file's name. Return any other file unchanged.
 * If no header ends within `limit` bytes, return those bytes, so that the server can say what is wrong.
 * @param {File} file
 * @param {number} limit
 */
export async function withoutWeights(file, limit) {
  /** @param {number} size */
  const read = async (size) => new DataView(await file.slice(0, size).arrayBuffer());
  const start = await read(8);
  // The version of a real file has a zero byte, and a text that starts with "GGUF" has none.
  if (start.byteLength < 8 || start.getUint32(0, true) !== MAGIC || start.getUint8(6) !== 0) return file;
  for (let size = Math.min(FIRST_READ_BYTES, limit); ; size = Math.min(4 * size, limit)) {
    const end = headerSize(await read(size));
    if (end !== null || size >= Math.min(limit, file.size)) {
      return new File([file.slice(0, end ?? size)], file.name, { type: file.type });
    }
  }
}
