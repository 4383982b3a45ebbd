import type { $ZodType, input, output } from 'zod/v4/core';

/** The least that a caller must be. A `signed-in` route may check more for itself. */
export type RouteAccess = 'public' | 'signed-in' | 'auditor' | 'admin';

/** The one declaration of a route, from which the server, the typed client and the OpenAPI document all work. */
export interface RouteDefinition {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** A segment that starts with `:` is a parameter. A parameter named `cluster` goes into the audit record. */
  path: string;
  access: RouteAccess;
  /** The route's name in the audit trail, and its operation id. */
  action: string;
  summary: string;
  /** An object schema. */
  query?: $ZodType;
  body?: $ZodType;
  response: $ZodType;
  /** The media type of a request body, or of a response, that is not JSON. */
  bodyType?: string;
  responseType?: string;
}

/** Keeps the literal types of a declaration, from which the client's and the handler's types are derived. */
export function defineRoute<const Route extends RouteDefinition>(route: Route): Route {
  return route;
}

/** The names of the parameters in a path. */
export type PathParameter<Path extends string> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | PathParameter<Tail>
    : Rest
  : never;

type SchemaInput<Schema> = Schema extends $ZodType ? input<Schema> : never;
type SchemaOutput<Schema> = Schema extends $ZodType ? output<Schema> : never;

/** What a client sends. */
export type QueryInput<Route extends RouteDefinition> = SchemaInput<Route['query']>;
export type BodyInput<Route extends RouteDefinition> = SchemaInput<Route['body']>;

/** What a handler receives, with defaults filled in. */
export type ParsedQuery<Route extends RouteDefinition> = SchemaOutput<Route['query']>;
export type ParsedBody<Route extends RouteDefinition> = SchemaOutput<Route['body']>;

export type RouteResponse<Route extends RouteDefinition> = output<Route['response']>;
