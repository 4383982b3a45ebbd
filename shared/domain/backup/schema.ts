/** A backup consists of resources and Kubernetes objects, not of the table's items, so it outlives stored formats. */
import * as z from 'zod';
import { validateManifest } from '../catalog/manifest.ts';
import { TOKEN_PURPOSES } from '../clusters/modes.ts';
import { type RbacObject, rbacObjectSchema } from '../rbac/objects.ts';
import { dnsLabelSchema, dnsNameSchema } from '../resources/fields.ts';
import type { ResourceRecord } from '../resources/kind.ts';
import { pageMetadataSchema } from '../resources/results.ts';

const timestampSchema = z.iso.datetime({ offset: true });

const resourceRecordSchema = z
  .looseObject({
    metadata: z.looseObject({ uid: z.uuid(), creationTimestamp: timestampSchema }),
    pins: z.record(z.string(), z.string()).optional(),
  })
  .transform(({ pins, ...manifest }, context) => {
    const result = validateManifest(manifest);
    if ('value' in result) return { ...result.value, pins } as ResourceRecord;
    for (const { path, message } of result.errors) context.addIssue({ code: 'custom', path, message });
    return z.NEVER;
  });

const accountRecordSchema = z.looseObject({ issuer: dnsLabelSchema, user: z.string().min(1) });

const accountsSectionSchema = z.array(accountRecordSchema.extend({ disabledAt: timestampSchema }));
const storeCredentialsSectionSchema = z.array(
  z.looseObject({ name: dnsNameSchema, key: z.string().min(1), sealed: z.string(), sealedFor: z.array(z.string()) }),
);
const resourcesSectionSchema = z.array(
  z.strictObject({
    resource: resourceRecordSchema,
    tokens: z.partialRecord(z.enum(TOKEN_PURPOSES), z.string()).optional(),
  }),
);
const credentialsSectionSchema = z.array(
  accountRecordSchema.extend({
    id: z.string().regex(/^[0-9a-f]{16}$/),
    tokenHash: z.hash('sha256'),
    expiresAt: timestampSchema,
  }),
);

/**
 * What the hub stores in addition to the index, in the order in which it is restored. The disabled accounts come
 * first, so that no restored grant or credential works for them even briefly.
 */
const backupSectionsSchema = z.strictObject({
  accounts: accountsSectionSchema.default([]),
  storeCredentials: storeCredentialsSectionSchema.default([]),
  resources: resourcesSectionSchema.default([]),
  credentials: credentialsSectionSchema.default([]),
});

export type BackupSections = z.output<typeof backupSectionsSchema>;

const backupSnapshotSchema = z.strictObject({
  cluster: dnsLabelSchema,
  uid: z.uuid(),
  source: dnsLabelSchema.optional(),
  takenAt: timestampSchema,
  kubernetesVersion: z.string().optional(),
  /** Indexes into the backup's `objects`. */
  objects: z.array(z.int().min(0)),
});

export type BackupSnapshot = z.output<typeof backupSnapshotSchema>;

/** The backup file. */
export const backupSchema = z
  .strictObject({
    format: z.literal('fleetgate-backup/1', 'is not a backup that this version can read'),
    createdAt: timestampSchema,
    instanceId: z.string(),
    ...backupSectionsSchema.shape,
    snapshots: z.array(backupSnapshotSchema),
    /** Each distinct role and binding, since most are the same in every cluster. The hub validates them on import. */
    objects: z.array(z.custom<RbacObject>()),
  })
  .refine(
    ({ snapshots, objects }) =>
      snapshots.every((snapshot) => snapshot.objects.every((index) => index < objects.length)),
    { path: ['snapshots'], message: 'names an object that the backup lacks' },
  );

export type Backup = z.output<typeof backupSchema>;

const snapshotPartSchema = backupSnapshotSchema.extend({ objects: z.array(rbacObjectSchema) });

/** All or some of a snapshot's objects. A large snapshot continues in the next page. */
export type SnapshotPart = z.output<typeof snapshotPartSchema>;

/** A page has items of one section. */
export const backupPageSchema = z.object({
  instanceId: z.string(),
  accounts: accountsSectionSchema.optional(),
  storeCredentials: storeCredentialsSectionSchema.optional(),
  resources: resourcesSectionSchema.optional(),
  credentials: credentialsSectionSchema.optional(),
  snapshots: z.array(snapshotPartSchema).optional(),
  metadata: pageMetadataSchema,
});

export type BackupPage = z.output<typeof backupPageSchema>;

export const restoreRequestSchema = backupSectionsSchema.extend({ overwrite: z.boolean().default(false) });

export type RestoreRequest = z.output<typeof restoreRequestSchema>;

export const restoreResultSchema = z.object({
  instanceId: z.string(),
  kept: z
    .array(z.object({ kind: z.string(), name: z.string(), isSameRegistration: z.boolean() }))
    .describe('The resources that the hub has in another version, and did not overwrite'),
});

export type RestoreResult = z.output<typeof restoreResultSchema>;
