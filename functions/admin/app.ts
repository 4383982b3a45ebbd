import { Hono } from 'hono';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import { createRequestHandler } from '../../shared/platform/http/request-handler.ts';
import type { AdminServices } from './http/dependencies.ts';
import { createRouteHandler } from './http/serve-route.ts';
import { createAccountRoutes } from './routes/accounts.ts';
import { createApplyRoutes } from './routes/apply.ts';
import { createAuditRoutes } from './routes/audit.ts';
import { createBackupRoutes } from './routes/backup.ts';
import { createClusterRoutes } from './routes/clusters.ts';
import { createConsoleRoutes } from './routes/console.ts';
import { createDoctorRoutes } from './routes/doctor.ts';
import { createFederationRoutes } from './routes/federation.ts';
import { createGrantRoutes } from './routes/grants.ts';
import { createHubRoutes, createOpenApiRoute } from './routes/hub.ts';
import { createResourceRoutes } from './routes/resources.ts';
import { createSnapshotRoutes } from './routes/snapshots.ts';
import { createWhoCanRoutes } from './routes/who-can.ts';

const ROUTE_FACTORIES = [
  createHubRoutes,
  createAuditRoutes,
  createWhoCanRoutes,
  createBackupRoutes,
  createClusterRoutes,
  createSnapshotRoutes,
  createGrantRoutes,
  createAccountRoutes,
  createFederationRoutes,
  createDoctorRoutes,
  createApplyRoutes,
  createResourceRoutes,
  createConsoleRoutes,
];

export function createAdminApp(services: AdminServices): Hono {
  const routes = ROUTE_FACTORIES.flatMap((createRoutes) => createRoutes(services));
  const app = new Hono();
  for (const route of [...routes, createOpenApiRoute(routes)]) {
    app.on(route.definition.method, route.definition.path, createRouteHandler(services, route));
  }
  app.notFound(
    createRequestHandler(services, { action: 'unknown-route', shouldAuditFailure: () => false }, (c) => {
      throw new FleetgateError('NotFound', `the hub has no route ${c.req.method} ${c.req.path}`);
    }),
  );
  return app;
}
