import { WHO_CAN_ROUTES } from '../../../shared/api/who-can.ts';
import { formatAccountName } from '../../../shared/domain/accounts/account.ts';
import { describeRequest } from '../../../shared/domain/rbac/describe.ts';
import { createWhoCanService } from '../../../shared/domain/who-can/service.ts';
import type { AdminServices } from '../http/dependencies.ts';
import { implementRoute, type Route } from '../http/route.ts';

export function createWhoCanRoutes(services: AdminServices): Route[] {
  const whoCan = createWhoCanService(services);
  return [
    implementRoute(WHO_CAN_ROUTES.findSubjects, async ({ context, readBody }) => {
      const query = await readBody();
      const request = describeRequest(query.resourceAttributes);
      context.addAuditFields({ cluster: query.clusterName, detail: { request } });
      return whoCan.findSubjects(query);
    }),

    implementRoute(WHO_CAN_ROUTES.findSubjectAccess, async ({ context, readBody }) => {
      const query = await readBody();
      context.addAuditFields({ cluster: query.clusterName, detail: { account: formatAccountName(query) } });
      return whoCan.findSubjectAccess(query);
    }),
  ];
}
