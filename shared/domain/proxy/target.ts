import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';

/** The parts of a request's URL. Access is decided on `cluster`, and the other parts are forwarded as written. */
export interface ProxyTarget {
  cluster: string;
  path: string;
  /** It is empty, or starts with `?`. It can contain a command's arguments, so it is never logged. */
  query: string;
}

const CLUSTER_URL = /^\/clusters\/([a-z0-9-]{1,63})(\/[^?]*)?(\?.*)?$/;
const UNESCAPED_CHARACTER = /[^\x21-\x7e]|#/;

// A gateway in front of several clusters may decode a path, even twice, and then resolve `..` to another cluster's path.
const SEPARATOR = String.raw`(?:[/\\]|%(?:25)*(?:2f|5c))`;
const DOT = String.raw`(?:\.|%(?:25)*2e)`;
const DOT_SEGMENT = new RegExp(`${SEPARATOR}${DOT}{1,2}(?:${SEPARATOR}|;|$)`, 'i');

export function parseTarget(url: string): ProxyTarget {
  const [, cluster, path = '/', query = ''] = CLUSTER_URL.exec(url) ?? [];
  if (!cluster) {
    const message = "this is Fleetgate's proxy; a cluster's API is under /clusters/<id>";
    throw new FleetgateError('NotFound', message, { reason: 'no-such-route' });
  }
  if (UNESCAPED_CHARACTER.test(url)) throw createPathError('the URL has a character that must be percent-encoded');
  if (DOT_SEGMENT.test(path)) throw createPathError('a path may not have a "." or ".." segment');
  return { cluster, path, query };
}

function createPathError(message: string): FleetgateError {
  return new FleetgateError('Invalid', message, { reason: 'bad-path' });
}
