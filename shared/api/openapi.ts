import { OpenApiGeneratorV31, type RouteConfig } from '@asteasolutions/zod-to-openapi';
import * as z from 'zod';
import packageJson from '../../package.json' with { type: 'json' };
import { errorResponseSchema } from './common.ts';
import type { RouteDefinition } from './route.ts';

const JSON_TYPE = 'application/json';
const PATH_PARAMETER = /:(\w+)/g;

export function buildOpenApiDocument(routes: readonly RouteDefinition[]): { openapi: string } {
  const generator = new OpenApiGeneratorV31([
    {
      type: 'component',
      componentType: 'securitySchemes',
      name: 'bearer',
      component: { type: 'http', scheme: 'bearer' },
    },
    ...routes.map((route) => ({ type: 'route' as const, route: toOperation(route) })),
  ]);
  return generator.generateDocument({ openapi: '3.1.0', info: { title: 'Fleetgate', version: packageJson.version } });
}

function toOperation(route: RouteDefinition): RouteConfig {
  const { path, access, body, bodyType = JSON_TYPE, responseType = JSON_TYPE } = route;
  const parameterNames = [...path.matchAll(PATH_PARAMETER)].map(([, name]) => name);
  return {
    method: route.method.toLowerCase() as Lowercase<typeof route.method>,
    path: path.replace(PATH_PARAMETER, '{$1}'),
    operationId: route.action,
    summary: route.summary,
    'x-access': access,
    security: access === 'public' ? [] : [{ bearer: [] }],
    request: {
      params: z.object(Object.fromEntries(parameterNames.map((name) => [name, z.string()]))),
      query: route.query as z.ZodObject | undefined,
      body: body && { content: { [bodyType]: { schema: toJsonSchema(body) } } },
    },
    responses: {
      '2XX': { description: 'Success', content: { [responseType]: { schema: toJsonSchema(route.response) } } },
      default: { description: 'An error', content: { [JSON_TYPE]: { schema: toJsonSchema(errorResponseSchema) } } },
    },
  };
}

/** OpenAPI 3.1 takes JSON Schema as it is, and zod's own converter also gives the editor schemas. */
function toJsonSchema(schema: z.core.$ZodType): object {
  return z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
}
