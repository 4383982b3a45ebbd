/**
 * The paths that are not admin's, as API Gateway writes them: `{rest+}` is one or more segments.
 * The gateway and `serve` both route by this list.
 */
export const FUNCTION_PATHS = {
  review: [
    '/api',
    '/apis',
    '/apis/{rest+}',
    '/openapi/{rest+}',
    '/services/access/{rest+}',
    '/mcp',
    '/.well-known/{rest+}',
  ],
  broker: ['/secretstore', '/secretstore/{rest+}'],
} as const;
