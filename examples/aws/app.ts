// This example deploys a hub from your own CDK app. Run `npm install fleetgate aws-cdk-lib constructs` first.
import { App, Stack } from 'aws-cdk-lib';
import { Fleetgate } from 'fleetgate/cdk';

const stack = new Stack(new App(), 'Platform');

new Fleetgate(stack, 'Hub', {
  issuer: {
    name: 'corp',
    issuerURL: 'https://sso.example.com/realms/corp',
    clientID: 'fleetgate',
    audiences: ['fleetgate'],
  },
  admins: [{ group: 'platform' }],
  broker: { secrets: ['apps/*'] },
  monitoring: {},
});
