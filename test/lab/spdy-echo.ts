import type { Duplex } from 'node:stream';
import { constants, deflateRawSync } from 'node:zlib';

/** The first four bytes of a control frame: the control bit, version 3 and the frame type. */
const CONTROL_FRAMES = { synStream: 0x80030001, synReply: 0x80030002, ping: 0x80030006 };
const CONTROL_BIT = 2 ** 31;
const FIN_FLAG = 0x01;
/** A frame header has four bytes of type or stream id, one of flags, and three of payload length. */
const HEADER_BYTES = 8;
const FLAGS_OFFSET = 4;
const LENGTH_OFFSET = 5;
const LENGTH_BYTES = 3;
const STREAM_ID_BYTES = 4;
const ZLIB_HEADER = Buffer.from([0x78, 0x01]);
const EMPTY_HEADER_BLOCK = deflateRawSync(Buffer.alloc(4), { finishFlush: constants.Z_SYNC_FLUSH });

function encodeFrame(type: number, flags: number, payload: Buffer): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(type);
  header.writeUInt8(flags, FLAGS_OFFSET);
  header.writeUIntBE(payload.length, LENGTH_OFFSET, LENGTH_BYTES);
  return Buffer.concat([header, payload]);
}

/** Returns the first frame of `buffer`, or undefined if that frame is incomplete. */
function readFrame(buffer: Buffer): Buffer | undefined {
  if (buffer.length < HEADER_BYTES) return undefined;
  const frameLength = HEADER_BYTES + buffer.readUIntBE(LENGTH_OFFSET, LENGTH_BYTES);
  return buffer.length < frameLength ? undefined : buffer.subarray(0, frameLength);
}

/** Implements the part of SPDY/3.1 that port-forward needs: accepts every stream, and echoes its data and its end. */
export function echoSpdyStreams(socket: Duplex): void {
  let unreadBytes = Buffer.alloc(0);
  // All header blocks of a connection form one zlib stream, so only the first has the zlib header.
  let headerBlockPrefix = ZLIB_HEADER;

  function handleFrame(frame: Buffer): void {
    const type = frame.readUInt32BE(0);
    const isDataFrame = type < CONTROL_BIT;
    if (isDataFrame || type === CONTROL_FRAMES.ping) socket.write(frame);
    if (type !== CONTROL_FRAMES.synStream) return;
    const streamId = frame.subarray(HEADER_BYTES, HEADER_BYTES + STREAM_ID_BYTES);
    const payload = Buffer.concat([streamId, headerBlockPrefix, EMPTY_HEADER_BLOCK]);
    socket.write(encodeFrame(CONTROL_FRAMES.synReply, frame[FLAGS_OFFSET] & FIN_FLAG, payload));
    headerBlockPrefix = Buffer.alloc(0);
  }

  socket.on('data', (chunk: Buffer) => {
    unreadBytes = Buffer.concat([unreadBytes, chunk]);
    for (let frame = readFrame(unreadBytes); frame; frame = readFrame(unreadBytes)) {
      unreadBytes = unreadBytes.subarray(frame.length);
      handleFrame(frame);
    }
  });
}
