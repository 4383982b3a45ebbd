import type { IVpc } from 'aws-cdk-lib/aws-ec2';
import type { IssuerManifest } from '../../shared/domain/identity/schema.ts';

export interface FleetgateProps {
  /** The identity provider that the admins sign in with: an Issuer's `spec`, and its name. The API cannot change it. */
  readonly issuer: IssuerManifest['spec'] & { readonly name: string };
  /** The subjects that may change the hub. At least one must belong to `issuer`. */
  readonly admins: readonly SubjectProps[];
  /** The subjects that may read the hub's configuration and audit trail. @default none */
  readonly auditors?: readonly SubjectProps[];
  /** The AWS resources that the broker may access. @default none */
  readonly broker?: BrokerProps;
  /** IAM roles that scans may assume, for clusters with `scanner.eks`. `*` matches any text. @default none */
  readonly scannerRoles?: readonly string[];
  /** Namespaces, besides kube-system and fleetgate-system, in which no powerful tier may be granted. @default none */
  readonly protectedNamespaces?: readonly string[];
  readonly limits?: LimitProps;
  /** One of the periods that CloudWatch Logs offers. @default 400 */
  readonly auditRetentionDays?: number;
  /** The table and key that were retained from an earlier stack, or a restored table. @default new ones */
  readonly existingState?: ExistingStateProps;
  /** The proxy's public URL, if a CDN or reverse proxy is in front of it. @default the proxy's own address */
  readonly proxyUrl?: string;

  /** The hub's own host name. @default the gateway's generated one */
  readonly domain?: DomainProps;
  /** A second host name for reviews and the broker, which requires a client certificate. @default none */
  readonly mutualTls?: MutualTlsProps;
  /** Runs the functions in a VPC. `{}` creates one with fixed egress addresses. @default no VPC */
  readonly network?: NetworkProps;
  /** Also runs the proxy as a container, which exec and port-forward need. @default only the function */
  readonly proxyService?: ProxyServiceProps;
  /** Other regions in which review and broker run. Needs `domain` with a `hostedZoneId`. @default none */
  readonly replicas?: readonly ReplicaProps[];
  /** Serves reviews from CloudFront. @default none */
  readonly edge?: EdgeProps;
  /** Metrics, a dashboard and alarms. `{}` enables them. @default none */
  readonly monitoring?: MonitoringProps;
}

/** A user or a group. */
export interface SubjectProps {
  /** The name of an Issuer. @default the deployment's issuer */
  readonly issuer?: string;
  readonly user?: string;
  readonly group?: string;
}

/** In each list `*` matches any text. A name without an ARN is in the hub's account and home region. */
export interface BrokerProps {
  /** Names or ARNs in Secrets Manager. */
  readonly secrets?: readonly string[];
  /** Names or ARNs in Parameter Store. */
  readonly parameters?: readonly string[];
  /** ARNs of roles that a store's `role` may name. */
  readonly roles?: readonly string[];
  /** ARNs of your own KMS keys that encrypt those secrets and parameters. */
  readonly keys?: readonly string[];
}

export interface LimitProps {
  /** The gateway's rate and burst, for each route. @default 1000 */
  readonly requestsPerSecond?: number;
  /** The maximum number of concurrent scan instances. Each scans up to five clusters. @default 50 */
  readonly scanConcurrency?: number;
  /** Reserves this many instances for the proxy function, and allows no more. @default the account's limit */
  readonly proxyConcurrency?: number;
}

export interface ExistingStateProps {
  /** @default a new table, into which a backup that was encrypted with the key can be restored */
  readonly tableName?: string;
  readonly keyArn: string;
}

/** Set `hostedZoneId`, `certificateArn` or both. */
export interface DomainProps {
  readonly name: string;
  /** The Route 53 zone that gets the record. @default you create the record, from the stack's outputs */
  readonly hostedZoneId?: string;
  /** @default a new certificate, validated in the hosted zone */
  readonly certificateArn?: string;
}

export interface MutualTlsProps {
  readonly domain: DomainProps;
  /** The CAs of the clients' certificates, as PEM or base64 of PEM. */
  readonly caBundle: string;
}

/** Without `vpc` or `vpcId`, creates a VPC in two zones, each with a NAT gateway that has a fixed address. */
export interface NetworkProps {
  /** Your VPC. It needs private subnets with a route to AWS's APIs and to the issuers. */
  readonly vpc?: IVpc;
  /** Your VPC, looked up at synth. */
  readonly vpcId?: string;
  /** The address range of the new VPC. @default 10.213.0.0/20 */
  readonly cidr?: string;
}

export interface ProxyServiceProps {
  readonly domain: DomainProps;
  /** @default 2 */
  readonly tasks?: number;
  /** @default true */
  readonly internetFacing?: boolean;
}

export interface ReplicaProps {
  readonly region: string;
  /** @default a new VPC if the home region has a `network`, and otherwise none */
  readonly network?: Omit<NetworkProps, 'vpc'>;
}

export interface EdgeProps {
  /** Its `certificateArn`, if set, must be in us-east-1. */
  readonly domain: DomainProps;
}

export interface MonitoringProps {
  /** Addresses that are subscribed to the alarms' topic. @default none */
  readonly emails?: readonly string[];
}
