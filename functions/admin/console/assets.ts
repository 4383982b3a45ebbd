import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Context } from 'hono';
import { accepts } from 'hono/accepts';
import { getMimeType } from 'hono/utils/mime';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';

export interface Asset {
  contentType: string;
  content: Uint8Array<ArrayBuffer>;
  gzippedContent: Uint8Array<ArrayBuffer>;
}

/**
 * Reads the console's built files, and returns them by URL path.
 * A request only selects an entry of this map, so its path never reaches the file system.
 */
export async function readAssets(directory: string): Promise<Map<string, Asset>> {
  const fileNames = await readdir(join(directory, 'assets')).catch((cause) => {
    throw new FleetgateError('Unavailable', 'the console is not built; run `npm run build`', { cause });
  });
  const paths = ['/index.html', ...fileNames.map((fileName) => `/assets/${fileName}`)];
  const readEntry = async (path: string) => [path, await readAsset(join(directory, path))] as const;
  return new Map(await Promise.all(paths.map(readEntry)));
}

async function readAsset(file: string): Promise<Asset> {
  const content = new Uint8Array(await readFile(file));
  return {
    contentType: getMimeType(file) ?? 'application/octet-stream',
    content,
    gzippedContent: new Uint8Array(gzipSync(content)),
  };
}

/** Sends the gzipped content if the client accepts it, because API Gateway does not compress responses. */
export function sendAsset(c: Context, asset: Asset, headers: Record<string, string>): Response {
  const acceptsGzip = accepts(c, { header: 'Accept-Encoding', supports: ['gzip'], default: 'identity' }) === 'gzip';
  return c.body(acceptsGzip ? asset.gzippedContent : asset.content, 200, {
    ...headers,
    ...(acceptsGzip && { 'content-encoding': 'gzip' }),
    'content-type': asset.contentType,
    vary: 'accept-encoding',
  });
}
