// Simulates Lambda's Node runtime for one instance. It loads a bundle, and then receives invocations over IPC.
import { Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';

const streamingHandlers = new WeakSet();
const sendToParent = (message) => new Promise((resolve) => process.send(message, resolve));

globalThis.awslambda = {
  streamifyResponse: (handler) => {
    streamingHandlers.add(handler);
    return handler;
  },
  HttpResponseStream: { from: (stream, head) => Object.assign(stream, { head }) },
};

const { handler } = await import(pathToFileURL(`${process.argv[2]}/index.mjs`));

/** As on Lambda, the status and headers are sent with the first write, and never if there is no write. */
function createResponseStream() {
  const stream = new Writable({
    write(chunk, _encoding, callback) {
      sendToParent({ head: stream.head, chunk }).then(() => callback());
      stream.head = undefined;
    },
  });
  return stream;
}

process.on('message', async ({ event, awsRequestId, deadline }) => {
  const context = { awsRequestId, getRemainingTimeInMillis: () => deadline - Date.now() };
  try {
    const result = await (streamingHandlers.has(handler)
      ? handler(event, createResponseStream(), context)
      : handler(event, context));
    await sendToParent({ payload: JSON.stringify(result ?? null) });
  } catch (error) {
    console.error(error);
    await sendToParent({ error: { errorType: error.name, errorMessage: error.message } });
  }
});
