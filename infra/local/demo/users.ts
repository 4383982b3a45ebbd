/** The name of the demo's Issuer resource. */
export const DEMO_ISSUER_NAME = 'demo';
export const DEMO_ADMIN_GROUP = 'platform';

/** The claims of each example user, by `sub`. */
export const DEMO_USERS = {
  alice: { email: 'alice@example.com', groups: ['payments'] },
  bob: { email: 'bob@example.com', groups: ['search'] },
  carol: { email: 'carol@example.com', groups: [DEMO_ADMIN_GROUP] },
};

export type DemoUserName = keyof typeof DEMO_USERS;

export function isDemoUserName(name: string): name is DemoUserName {
  return Object.hasOwn(DEMO_USERS, name);
}
