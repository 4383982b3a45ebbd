import {
  fleetPageSchema,
  subjectAccessPageSchema,
  subjectAccessQuerySchema,
  whoCanQuerySchema,
} from '../domain/who-can/schema.ts';
import { defineRoute } from './route.ts';

export const WHO_CAN_ROUTES = {
  findSubjects: defineRoute({
    method: 'POST',
    path: '/api/who-can',
    access: 'auditor',
    action: 'who-can',
    summary: 'Who may make a request, in every cluster, and through which binding or grant',
    body: whoCanQuerySchema,
    response: fleetPageSchema,
  }),
  findSubjectAccess: defineRoute({
    method: 'POST',
    path: '/api/access',
    access: 'auditor',
    action: 'access',
    summary: "All the access of one user: their and their groups' bindings and grants, and their hub account",
    body: subjectAccessQuerySchema,
    response: subjectAccessPageSchema,
  }),
};
