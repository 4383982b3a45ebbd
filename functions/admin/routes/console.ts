import type { Context } from 'hono';
import { HUB_ROUTES } from '../../../shared/api/hub.ts';
import { listLoginIssuers } from '../../../shared/domain/identity/repository.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { type Asset, readAssets, sendAsset } from '../console/assets.ts';
import { buildPageHeaders } from '../console/page-headers.ts';
import { createSignInOriginResolver } from '../console/sign-in-origins.ts';
import type { AdminServices } from '../http/dependencies.ts';
import { implementRoute, type Route } from '../http/route.ts';

/** The name of an asset contains the hash of its content, so the content at an asset's URL never changes. */
const IMMUTABLE_HEADERS = { 'cache-control': 'public, max-age=31536000, immutable' };

export function createConsoleRoutes({ consoleDirectory, cache, outbound }: AdminServices): Route[] {
  if (!consoleDirectory) return [];
  const getSignInOrigins = createSignInOriginResolver(outbound);
  let assetsByPath: Map<string, Asset> | undefined;

  const sendFile = async (c: Context, path: string, headers: Record<string, string>) => {
    assetsByPath ??= await readAssets(consoleDirectory);
    const asset = assetsByPath.get(path);
    if (!asset) throw new FleetgateError('NotFound', `the hub has no route ${c.req.method} ${c.req.path}`);
    return sendAsset(c, asset, headers);
  };

  return [
    implementRoute(HUB_ROUTES.getConsolePage, async ({ c }) => {
      const issuers = await listLoginIssuers(cache.createReader());
      const origins = await Promise.all(issuers.map(getSignInOrigins));
      return sendFile(c, '/index.html', buildPageHeaders(origins.flat()));
    }),

    implementRoute(HUB_ROUTES.getConsoleAsset, ({ c, params }) =>
      sendFile(c, `/assets/${params.file}`, IMMUTABLE_HEADERS),
    ),
  ];
}
