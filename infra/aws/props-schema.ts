import { Token } from 'aws-cdk-lib';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import * as z from 'zod';
import { caBundleSchema, dnsLabelSchema } from '../../shared/domain/resources/fields.ts';
import { awsRegionSchema } from '../../shared/domain/secret-stores/providers/fields.ts';
import type { FleetgateProps } from './props.ts';

/** The schema accepts an unresolved token, because a value that CloudFormation supplies is unknown at synthesis. */
function buildPatternSchema(pattern: RegExp, message: string) {
  return z.string().refine((value) => Token.isUnresolved(value) || pattern.test(value), message);
}

function buildArnSchema(service: string, resourcePrefix: string, description: string) {
  const pattern = new RegExp(`^arn:[\\w-]+:${service}:[\\w*-]*:(\\d{12}|\\*):${resourcePrefix}\\S+$`);
  return buildPatternSchema(pattern, `must be the ARN of ${description}`);
}

const roleArnsSchema = z.array(buildArnSchema('iam', 'role/', 'an IAM role'));
const keyArnSchema = buildArnSchema('kms', 'key/', 'a KMS key');
const resourceNamesSchema = z.array(buildPatternSchema(/^[\w/+=.@:*?!-]+$/, 'must be a name or an ARN'));

const subjectSchema = z
  .strictObject({
    issuer: dnsLabelSchema.optional(),
    user: buildPatternSchema(/^[^*]|../, 'must name a user; "*" is not a wildcard here').optional(),
    group: buildPatternSchema(
      /^(?!system:authenticated$)./,
      'must name a group other than system:authenticated, which contains every user',
    ).optional(),
  })
  .refine(({ user, group }) => (user === undefined) !== (group === undefined), 'needs either user or group');

const domainSchema = z
  .strictObject({
    name: buildPatternSchema(
      /^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]+$/,
      'must be a host name, such as hub.example.com',
    ),
    hostedZoneId: buildPatternSchema(
      /^Z[A-Z0-9]+$/,
      'must be the id of a Route 53 zone, such as Z0123456789ABC',
    ).optional(),
    certificateArn: buildArnSchema('acm', 'certificate/', 'an ACM certificate').optional(),
  })
  .refine(({ hostedZoneId, certificateArn }) => hostedZoneId || certificateArn, 'needs hostedZoneId or certificateArn');

const networkSchema = z
  .strictObject({
    vpc: z.custom(Construct.isConstruct, 'must be a VPC construct; in a file, use vpcId').optional(),
    vpcId: buildPatternSchema(/^vpc-[0-9a-f]+$/, 'must be the id of a VPC').optional(),
    cidr: z
      .cidrv4()
      .regex(/\/(1[6-9]|2[0-4])$/, 'must be from /16 to /24')
      .optional(),
  })
  .refine((network) => Object.values(network).filter(Boolean).length < 2, 'takes only one of vpc, vpcId and cidr');

const brokerSchema = z.strictObject({
  secrets: resourceNamesSchema.optional(),
  parameters: resourceNamesSchema.optional(),
  roles: roleArnsSchema.optional(),
  keys: z.array(keyArnSchema).optional(),
});

const limitsSchema = z.strictObject({
  requestsPerSecond: z.int().min(1).optional(),
  scanConcurrency: z.int().min(2).max(1000).optional(),
  proxyConcurrency: z.int().min(0).optional(),
});

const existingStateSchema = z.strictObject({
  tableName: buildPatternSchema(/^[\w.-]{3,255}$/, 'must be a table name').optional(),
  keyArn: keyArnSchema,
});

const proxyServiceSchema = z.strictObject({
  domain: domainSchema,
  tasks: z.int().min(1).optional(),
  internetFacing: z.boolean().optional(),
});

/** The shape of each prop. validate-props.ts also validates the issuer's spec and the combinations of props. */
export const propsSchema: z.ZodType = z.strictObject({
  issuer: z.looseObject({ name: dnsLabelSchema }),
  admins: z.array(subjectSchema),
  auditors: z.array(subjectSchema).optional(),
  broker: brokerSchema.optional(),
  scannerRoles: roleArnsSchema.optional(),
  protectedNamespaces: z.array(dnsLabelSchema).optional(),
  limits: limitsSchema.optional(),
  auditRetentionDays: z.enum(RetentionDays).optional(),
  existingState: existingStateSchema.optional(),
  proxyUrl: buildPatternSchema(/^https:\/\/[^\s/@?#]+\/?$/, 'must be an https URL with no path').optional(),
  domain: domainSchema.optional(),
  mutualTls: z.strictObject({ domain: domainSchema, caBundle: caBundleSchema }).optional(),
  network: networkSchema.optional(),
  proxyService: proxyServiceSchema.optional(),
  replicas: z.array(z.strictObject({ region: awsRegionSchema, network: networkSchema.optional() })).optional(),
  edge: z.strictObject({ domain: domainSchema }).optional(),
  monitoring: z.strictObject({ emails: z.array(z.email()).optional() }).optional(),
} satisfies Record<keyof FleetgateProps, z.ZodType>);
