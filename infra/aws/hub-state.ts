import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Construct } from 'constructs';
import type { ExistingStateProps } from './props.ts';

interface HubStateProps {
  readonly existing?: ExistingStateProps;
  readonly replicaRegions: string[];
}

/** The table, and the KMS key that encrypts the credentials in it. Both are retained when the stack is deleted. */
export class HubState extends Construct {
  readonly tableName: string;
  readonly keyArn: string;

  constructor(scope: Construct, id: string, { existing, replicaRegions }: HubStateProps) {
    super(scope, id);
    this.tableName = existing?.tableName ?? this.createTable(replicaRegions).tableName;
    this.keyArn = existing?.keyArn ?? this.createKey().keyArn;
  }

  /** Emulators lack the resource type of `TableV2`, and a `Table` can also gain replicas without being replaced. */
  private createTable(replicaRegions: string[]): Table {
    const table = new Table(this, 'Table', {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      timeToLiveAttribute: 'ttl',
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      deletionProtection: true,
      removalPolicy: RemovalPolicy.RETAIN,
      ...(replicaRegions.length > 0 && {
        replicationRegions: replicaRegions,
        replicationTimeout: Duration.hours(1),
        replicaRemovalPolicy: RemovalPolicy.DESTROY,
      }),
    });
    if (replicaRegions.length > 0) acknowledgeReplicaProviderFindings(table);
    return table;
  }

  private createKey(): Key {
    return new Key(this, 'Key', {
      description: "Seals the cluster and store credentials in Fleetgate's table",
      enableKeyRotation: true,
      removalPolicy: RemovalPolicy.RETAIN,
    });
  }
}

function acknowledgeReplicaProviderFindings(table: Table): void {
  const provider = table.stack.node.tryFindChild('@aws-cdk/aws-dynamodb.ReplicaProvider');
  if (!provider) return;
  const reason = "The CDK's own provider adds the replicas. It runs only during a deployment.";
  const findings = ['IAM4', 'IAM5', 'L1', 'SF1', 'SF2'].map((rule) => ({ id: `AwsSolutions-${rule}`, reason }));
  for (const scope of [provider, table]) Validations.of(scope).acknowledge(...findings);
}
