import * as z from 'zod';
import { backupPageSchema, restoreRequestSchema, restoreResultSchema } from '../domain/backup/schema.ts';
import { uploadQuerySchema } from './common.ts';
import { defineRoute } from './route.ts';

export const BACKUP_ROUTES = {
  // It is not a GET, so that each page is audited. It contains encrypted credentials, so auditors may not call it.
  getBackupPage: defineRoute({
    method: 'POST',
    path: '/api/backup',
    access: 'admin',
    action: 'backup',
    summary: 'One page of a backup',
    body: z.strictObject({ continue: z.string().optional() }),
    response: backupPageSchema,
  }),
  restoreBackup: defineRoute({
    method: 'POST',
    path: '/api/restore',
    access: 'admin',
    action: 'restore',
    summary: "Add a backup's resources, credentials and disabled accounts, or some of them. Takes gzip",
    query: uploadQuerySchema,
    body: restoreRequestSchema,
    response: restoreResultSchema,
  }),
};
