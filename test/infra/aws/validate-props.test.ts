import { expect, test } from 'vitest';
import { Fleetgate } from '../../../infra/aws/index.ts';
import { buildDomain, createStack, HOME_REGION, MINIMAL_PROPS } from './synthesize.ts';

const buildIssuerProps = (fields) => ({ issuer: { ...MINIMAL_PROPS.issuer, ...fields } });
const domain = buildDomain('hub');

test.each([
  [{ issuer: undefined }, 'issuer: is required'],
  [buildIssuerProps({ issuerURL: 'http://sso.example.com' }), 'issuer.issuerURL: must use https'],
  [buildIssuerProps({ audiences: undefined, reviewAudiences: ['kubernetes'] }), 'issuer.audiences: is required'],
  [buildIssuerProps({ clientId: 'fleetgate' }), 'issuer.clientId: unknown field'],
  [{ admins: [] }, 'admins: needs a user or group of the issuer corp'],
  [{ admins: [{ issuer: 'ci', user: 'deployer' }] }, 'admins: needs a user or group of the issuer corp'],
  [
    { admins: [{ group: 'system:authenticated' }] },
    'admins[0].group: must name a group other than system:authenticated',
  ],
  [{ admins: [{ user: 'a', group: 'b' }] }, 'admins[0]: needs either user or group'],
  [{ auditors: [{ user: '' }] }, 'auditors[0].user'],
  [{ domian: domain }, 'domian: unknown field'],
  [{ domain: { name: 'https://hub.example.com', hostedZoneId: 'Z1' } }, 'domain.name: must be a host name'],
  [{ domain: { name: 'hub.example.com' } }, 'domain: needs hostedZoneId or certificateArn'],
  [{ domain, edge: { domain } }, 'edge.domain.name: needs a host name of its own'],
  [
    { edge: { domain: { ...domain, certificateArn: `arn:aws:acm:${HOME_REGION}:123456789012:certificate/a` } } },
    'us-east-1',
  ],
  [{ mutualTls: { domain, caBundle: 'ca.pem' } }, 'mutualTls.caBundle: the CA bundle holds no certificate'],
  [{ replicas: [{ region: 'us-west-2' }] }, 'replicas: needs domain.hostedZoneId'],
  [{ domain, replicas: [{ region: HOME_REGION }] }, `replicas[0].region: the hub is already in ${HOME_REGION}`],
  [{ broker: { roles: ['reader'] } }, 'broker.roles[0]: must be the ARN of an IAM role'],
  [{ limits: { scanConcurrency: 1 } }, 'limits.scanConcurrency'],
  [{ auditRetentionDays: 100 }, 'auditRetentionDays'],
  [{ network: { vpcId: 'vpc-1', cidr: '10.0.0.0/16' } }, 'network: takes only one of'],
])('names the invalid prop in its error: %#', (props, message) => {
  expect(() => new Fleetgate(createStack(), 'Hub', { ...MINIMAL_PROPS, ...props })).toThrow(message);
});

test('a stack in another region requires the home stack to have a region', () => {
  expect(() => new Fleetgate(createStack({}), 'Hub', { ...MINIMAL_PROPS, edge: { domain } })).toThrow(
    "edge: needs the stack's region",
  );
});
