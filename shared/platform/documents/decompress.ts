import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { FleetgateError, getErrorMessage } from '../errors/fleetgate-error.ts';

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

/** Decompresses gzip to at most `maxBytes`, and returns other `bytes` unchanged. `source` names them in an error. */
export async function decompressIfGzipped(bytes: Buffer, maxBytes: number, source: string): Promise<Buffer> {
  if (!bytes.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return bytes;
  try {
    return await promisify(gunzip)(bytes, { maxOutputLength: maxBytes });
  } catch (error) {
    if (error instanceof RangeError) {
      throw new FleetgateError('TooLarge', `${source} is over ${maxBytes / 2 ** 20} MB once unpacked`);
    }
    throw new FleetgateError('Invalid', `${source}: its gzip is damaged or cut short (${getErrorMessage(error)})`);
  }
}
