/**
 * Replaces the SDK's default credential chain in the functions' bundles, so its name is the one that the SDK imports.
 * Lambda always puts the role's keys in the environment, and the rest of the chain would add a third to each bundle.
 */
export function defaultProvider() {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = process.env;
  return async () => ({
    accessKeyId: AWS_ACCESS_KEY_ID,
    secretAccessKey: AWS_SECRET_ACCESS_KEY,
    sessionToken: AWS_SESSION_TOKEN,
  });
}
