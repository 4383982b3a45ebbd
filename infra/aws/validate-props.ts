import { type Stack, Token } from 'aws-cdk-lib';
import { issuerKind } from '../../shared/domain/identity/kind.ts';
import { isLoopbackAllowed } from '../../shared/platform/lambda/loopback.ts';
import { validateOutboundUrl } from '../../shared/platform/outbound/url-policy.ts';
import { type FieldError, formatFieldError, validateSchema } from '../../shared/platform/validation/validate.ts';
import type { FleetgateProps } from './props.ts';
import { propsSchema } from './props-schema.ts';

type IssuerSpec = Omit<FleetgateProps['issuer'], 'name'>;

/** Throws one error that names each invalid prop. */
export function validateProps(props: FleetgateProps, stack: Stack): void {
  const errors = findPropErrors(props, stack);
  if (errors.length === 0) return;
  throw new Error(`Fleetgate's configuration is invalid:\n  ${errors.map(formatFieldError).join('\n  ')}`);
}

function findPropErrors(props: FleetgateProps, stack: Stack): FieldError[] {
  const result = validateSchema(propsSchema, props);
  if ('errors' in result) return result.errors;
  return [
    ...findIssuerErrors(props),
    ...findAdminAccessErrors(props),
    ...findDuplicateHostErrors(props),
    ...findRegionErrors(props, stack),
    ...findReplicaErrors(props, stack),
  ];
}

function buildFieldError(field: string, message: string): FieldError {
  return { path: [field], message };
}

/** Validates the issuer as the admin function will, because a hub that rejects its issuer has no admins. */
function findIssuerErrors({ issuer: { name, ...spec } }: FleetgateProps): FieldError[] {
  const isResolved = ({ path }: FieldError) => !Token.isUnresolved(spec[path[0] as keyof IssuerSpec]);
  return findIssuerSpecErrors(name, spec)
    .filter(isResolved)
    .map(({ path, message }) => ({ path: ['issuer', ...path], message }));
}

/** The paths of the returned errors are relative to `spec`. */
function findIssuerSpecErrors(name: string, spec: IssuerSpec): FieldError[] {
  const { apiVersion, kind, schema } = issuerKind;
  const result = validateSchema(schema, { apiVersion, kind, metadata: { name }, spec });
  if ('errors' in result) return result.errors.map(({ path, message }) => ({ path: path.slice(1), message }));

  const errors: FieldError[] = [];
  for (const [field, url] of Object.entries(spec)) {
    if (!field.endsWith('URL')) continue;
    const message = validateOutboundUrl(String(url), { allowLoopback: isLoopbackAllowed() });
    if (message) errors.push(buildFieldError(field, message));
  }
  return errors;
}

function* findAdminAccessErrors({ issuer, admins }: FleetgateProps): Iterable<FieldError> {
  if (!issuer.audiences?.length) {
    yield buildFieldError(
      'issuer.audiences',
      'is required, since the admin API accepts only tokens for these audiences',
    );
  }
  if (!admins.some((admin) => (admin.issuer ?? issuer.name) === issuer.name)) {
    yield buildFieldError('admins', `needs a user or group of the issuer ${issuer.name}`);
  }
}

function* findDuplicateHostErrors({ domain, mutualTls, proxyService, edge }: FleetgateProps): Iterable<FieldError> {
  const usedHosts = new Set([domain?.name]);
  for (const [propName, option] of Object.entries({ mutualTls, proxyService, edge })) {
    if (!option) continue;
    if (usedHosts.has(option.domain.name)) {
      yield buildFieldError(`${propName}.domain.name`, 'needs a host name of its own');
    }
    usedHosts.add(option.domain.name);
  }
}

function* findRegionErrors({ edge, replicas = [] }: FleetgateProps, stack: Stack): Iterable<FieldError> {
  if ((edge || replicas.length > 0) && Token.isUnresolved(stack.region)) {
    yield buildFieldError(edge ? 'edge' : 'replicas', "needs the stack's region to be set");
  }
  if (/^arn:[\w-]+:acm:(?!us-east-1:)/.test(edge?.domain.certificateArn ?? '')) {
    yield buildFieldError('edge.domain.certificateArn', 'must be in us-east-1, where CloudFront reads certificates');
  }
}

function* findReplicaErrors(props: FleetgateProps, stack: Stack): Iterable<FieldError> {
  const { domain, existingState, replicas = [] } = props;
  if (replicas.length === 0) return;
  if (!domain?.hostedZoneId) yield buildFieldError('replicas', 'needs domain.hostedZoneId, for latency routing');
  if (existingState?.tableName) {
    yield buildFieldError('replicas', 'needs a table of its own, not existingState.tableName');
  }
  const usedRegions = new Set([stack.region]);
  for (const [index, { region }] of replicas.entries()) {
    if (usedRegions.has(region)) {
      yield buildFieldError(`replicas[${index}].region`, `the hub is already in ${region}`);
    }
    usedRegions.add(region);
  }
}
