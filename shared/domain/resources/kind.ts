import type * as z from 'zod';

export interface Metadata {
  name: string;
  /** Only a SecretStore has a namespace. */
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
}

export interface Resource {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec: unknown;
}

/** A resource with the metadata that the hub assigns. The uid is new each time that a name is created. */
export type Persisted<R extends Resource = Resource> = R & {
  metadata: Required<Pick<Metadata, 'uid' | 'resourceVersion' | 'creationTimestamp'>>;
};

/** A resource as the hub holds it. `serverFields` belong to the hub: no manifest sets them, and no response shows them. */
export type Stored<R extends Resource = Resource, Fields = unknown> = Persisted<R> & { serverFields?: Fields };

/** A resource as the table and backups hold it, with its server fields as strings under `pins`. */
export type ResourceRecord<R extends Resource = Resource> = Persisted<R> & { pins?: Record<string, string> };

/** What the repository needs to store a kind. Functions that must start quickly use it without loading the schema. */
export interface KindStorage<R extends Resource = Resource, Fields = unknown> {
  kind: R['kind'];
  /** The class of the table's keys that holds the kind. */
  keyClass: 'spec' | 'federation';
  /** Present for a kind that has server fields. */
  serverFieldCodec?: {
    encode(fields: Fields): Record<string, string>;
    decode(encoded: Record<string, string>): Fields;
  };
  schema?: z.ZodType<R>;
}

export interface Kind<R extends Resource = Resource, Fields = unknown> extends KindStorage<R, Fields> {
  apiVersion: R['apiVersion'];
  /** The lowercase plural, as in `/api/<plural>`. */
  plural: string;
  namespaced?: boolean;
  /** The one source of the kind's type, validation, OpenAPI description and editor schema. */
  schema: z.ZodType<R>;
  /** The schema of `status` in responses, for a kind that has a status. */
  statusSchema?: z.ZodType;
}

/** Returns a resource's name within its kind: `name`, or `namespace/name`. */
export function getQualifiedName({ namespace, name }: Pick<Metadata, 'name' | 'namespace'>): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function toResourceRecord<R extends Resource, F>(
  kind: KindStorage<R, F>,
  stored: Stored<R, F>,
): ResourceRecord<R> {
  const { serverFields, ...resource } = stored;
  const pins = serverFields === undefined ? undefined : kind.serverFieldCodec?.encode(serverFields);
  return { ...resource, pins } as ResourceRecord<R>;
}

export function fromResourceRecord<R extends Resource, F>(
  kind: KindStorage<R, F>,
  record: ResourceRecord<R>,
): Stored<R, F> {
  if (!record.pins) return record;
  const { pins, ...resource } = record;
  return { ...resource, serverFields: kind.serverFieldCodec?.decode(pins) } as Stored<R, F>;
}
