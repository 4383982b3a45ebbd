export const ACCOUNT = '123456789012';

/** The description of each of the hub's functions is this prefix and the name of its bundle. */
const DESCRIPTION_PREFIX = 'Fleetgate ';

/**
 * Resolves a synthesized template as CloudFormation would. `physicalIds` maps logical ids to the names of deployed
 * resources; any other resource is named by its logical id. `homeStack` is the stack whose exports it imports.
 */
export function readTemplate(template, { region, account = ACCOUNT, physicalIds = {}, homeStack = undefined }) {
  const resources = template.Resources;
  const pseudoParameters = { Partition: 'aws', Region: region, AccountId: account, URLSuffix: 'amazonaws.com' };
  const getPhysicalId = (logicalId) => physicalIds[logicalId] ?? logicalId;

  function getArn(logicalId) {
    const formatArn = (service, resource) => `arn:aws:${service}:${region}:${account}:${resource}`;
    const name = getPhysicalId(logicalId).split('/').at(-1);
    const arnsByType = {
      'AWS::KMS::Key': formatArn('kms', `key/${name}`),
      'AWS::SQS::Queue': formatArn('sqs', name),
      'AWS::Lambda::Function': formatArn('lambda', `function:${name}`),
      'AWS::Logs::LogGroup': formatArn('logs', `log-group:${getPhysicalId(logicalId)}:*`),
    };
    return arnsByType[resources[logicalId].Type] ?? `${logicalId}.Arn`;
  }

  function getAttribute(logicalId, name) {
    if (name === 'Arn') return getArn(logicalId);
    if (resources[logicalId].Type !== 'Custom::CrossRegionExportReader') return `${logicalId}.${name}`;
    const writers = homeStack.getResources('Custom::CrossRegionExportWriter');
    const writer = writers.find(({ WriterProps }) => name in WriterProps.exports);
    return writer.WriterProps.exports[name];
  }

  function getImportedValue(exportName) {
    const output = Object.values(homeStack.json.Outputs).find(({ Export }) => Export?.Name === exportName);
    return homeStack.resolveValue(output.Value);
  }

  function resolveValue(value) {
    if (Array.isArray(value)) return value.map(resolveValue);
    if (typeof value !== 'object' || value === null) return value;
    if (value.Ref) return pseudoParameters[value.Ref.replace('AWS::', '')] ?? getPhysicalId(value.Ref);
    if (value['Fn::GetAtt']) return getAttribute(...value['Fn::GetAtt']);
    if (value['Fn::ImportValue']) return getImportedValue(value['Fn::ImportValue']);
    if (value['Fn::Join']) {
      const [separator, parts] = value['Fn::Join'];
      return resolveValue(parts).join(separator);
    }
    if (typeof value['Fn::Sub'] === 'string') {
      return value['Fn::Sub'].replace(/\$\{(.+?)\}/g, (_, Ref) => resolveValue({ Ref }));
    }
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, resolveValue(child)]));
  }

  /** Returns the resources of `type`, each with its logical `id` and its resolved properties. */
  function getResources(type) {
    return Object.entries(resources)
      .filter(([, resource]) => resource.Type === type)
      .map(([id, resource]) => ({ id, deletionPolicy: resource.DeletionPolicy, ...resolveValue(resource.Properties) }));
  }

  function getRoleStatements(role) {
    const policies = [...getResources('AWS::IAM::Policy'), ...getResources('AWS::IAM::ManagedPolicy')];
    const attachedPolicies = policies.filter(({ Roles }) => Roles?.includes(getPhysicalId(role.id)));
    return [...attachedPolicies, ...(role.Policies ?? [])].flatMap((policy) => policy.PolicyDocument.Statement);
  }

  /** The hub's functions by bundle, each with its role and all the statements of that role. */
  const functions = {};
  for (const properties of getResources('AWS::Lambda::Function')) {
    const { id, Description } = properties;
    if (!Description?.startsWith(DESCRIPTION_PREFIX)) continue;
    const [roleId] = resources[id].Properties.Role['Fn::GetAtt'];
    const role = getResources('AWS::IAM::Role').find((candidate) => candidate.id === roleId);
    functions[Description.slice(DESCRIPTION_PREFIX.length)] = {
      ...properties,
      name: getPhysicalId(id),
      arn: getArn(id),
      role,
      statements: getRoleStatements(role),
    };
  }

  /** Returns the bundle to which the API `apiId` routes `path`, or the URL to which it forwards the request. */
  function getRouteTarget(apiId, path) {
    const routes = getResources('AWS::ApiGatewayV2::Route').filter(({ ApiId }) => ApiId === getPhysicalId(apiId));
    const matchesPath = ({ RouteKey }) => new RegExp(`^${RouteKey.replace('{rest+}', '.+')}$`).test(`ANY ${path}`);
    const route = routes.find(matchesPath) ?? routes.find(({ RouteKey }) => RouteKey === '$default');
    const integration = getResources('AWS::ApiGatewayV2::Integration').find(
      ({ id }) => route?.Target === `integrations/${getPhysicalId(id)}`,
    );
    const uri = integration?.IntegrationUri;
    return Object.keys(functions).find((bundle) => functions[bundle].arn === uri) ?? uri;
  }

  return {
    json: template,
    region,
    account,
    physicalIds,
    functions,
    getResources,
    getArn,
    getRouteTarget,
    resolveValue,
  };
}
