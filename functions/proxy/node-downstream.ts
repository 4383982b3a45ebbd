import { type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Downstream } from '../../shared/domain/proxy/downstream.ts';

export function createResponseDownstream(response: ServerResponse): Downstream {
  return {
    connection: response,

    sendResponse(status, headers, body) {
      if (body) headers['content-length'] = body.length;
      response.writeHead(status, headers).end(body);
    },

    startResponse(status, headers) {
      // Unlike flushHeaders() on Node 20, an empty write does not re-encode the bytes of the headers.
      response.writeHead(status, headers).write('', 'latin1');
      return response;
    },
  };
}

/**
 * Node gives an upgrade request a raw socket in place of a response. Any response other than 101 is the last one on
 * that socket, so the end of the connection delimits its body.
 */
export function createSocketDownstream(socket: Duplex): Downstream {
  function writeHead(status: number, headers: OutgoingHttpHeaders): Duplex {
    const lines = [`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`];
    for (const [name, values = []] of Object.entries(headers)) {
      for (const value of [values].flat()) lines.push(`${name}: ${value}`);
    }
    socket.write(`${lines.join('\r\n')}\r\n\r\n`, 'latin1');
    return socket;
  }

  return {
    connection: socket,
    sendResponse(status, headers, body = Buffer.alloc(0)) {
      writeHead(status, { ...headers, 'content-length': body.length, connection: 'close' }).write(body);
    },
    startResponse: (status, headers) => writeHead(status, { ...headers, connection: 'close' }),
    switchProtocols: (headers) => writeHead(101, { ...headers, connection: 'Upgrade' }),
  };
}
