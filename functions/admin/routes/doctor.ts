import { DOCTOR_ROUTES } from '../../../shared/api/doctor.ts';
import { explainExclusions, redactClusters } from '../../../shared/domain/doctor/exclusion-reasons.ts';
import { checkIssuers } from '../../../shared/domain/doctor/issuers.ts';
import { authorizeActor } from '../http/actor.ts';
import type { AdminServices } from '../http/dependencies.ts';
import { implementRoute, type Route } from '../http/route.ts';

export function createDoctorRoutes(services: AdminServices): Route[] {
  return [
    implementRoute(DOCTOR_ROUTES.checkIssuers, ({ parseQuery }) => checkIssuers(services, parseQuery().continue)),

    // Anyone may ask about themselves. Without a role they get the causes from the first page, and no cluster's name.
    implementRoute(DOCTOR_ROUTES.explainExclusions, async ({ actor, readBody }) => {
      const { person, clusterName, continue: continueToken } = await readBody();
      if (person !== 'self' || clusterName || continueToken) authorizeActor('auditor', actor);
      const user = person === 'self' ? actor : person;
      const page = await explainExclusions(services, { user, clusterName, continueToken });
      return actor.role === 'none' ? redactClusters(page) : page;
    }),
  ];
}
