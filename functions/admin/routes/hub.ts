import { HUB_ROUTES } from '../../../shared/api/hub.ts';
import { buildOpenApiDocument } from '../../../shared/api/openapi.ts';
import { REVIEW_ROUTES } from '../../../shared/api/reviews.ts';
import { listLoginIssuers } from '../../../shared/domain/identity/repository.ts';
import type { AdminServices } from '../http/dependencies.ts';
import { implementRoute, type Route } from '../http/route.ts';

export function createHubRoutes({ cache }: AdminServices): Route[] {
  return [
    implementRoute(HUB_ROUTES.getHealth, () => ({ status: 'ok' as const })),
    implementRoute(HUB_ROUTES.getIdentity, ({ actor }) => actor),
    implementRoute(HUB_ROUTES.listLoginIssuers, async () => ({
      issuers: await listLoginIssuers(cache.createReader()),
    })),
  ];
}

/** The document describes `routes`, itself and the review function's route. */
export function createOpenApiRoute(routes: Route[]): Route {
  const definitions = [
    REVIEW_ROUTES.createReview,
    HUB_ROUTES.getOpenApi,
    ...routes.map(({ definition }) => definition),
  ];
  return implementRoute(HUB_ROUTES.getOpenApi, () => buildOpenApiDocument(definitions));
}
