import { hash } from 'node:crypto';
import type { Context } from 'hono';
import { html, raw } from 'hono/html';
import { DEMO_ADMIN_GROUP, DEMO_USERS } from './users.ts';

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
  main { max-width: 22rem; margin: 18vh auto; padding: 0 1rem }
  h1 { font-size: 1.3rem }
  a { display: block; margin: .6rem 0; padding: .7rem 1rem; border: 1px solid #8886; border-radius: 8px }
  a { color: inherit; text-decoration: none }
  a:hover { background: #8882 }
  b { display: block }`;

const STYLE_HASH = hash('sha256', STYLE, 'base64');
const CONTENT_SECURITY_POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; frame-ancestors 'none'`;

/** Sends a page with a link for each user, which repeats the authorization request with that user as `login_hint`. */
export function sendUserChooser(c: Context): Response | Promise<Response> {
  const links = Object.entries(DEMO_USERS).map(([userName, { email, groups }]) => {
    const query = new URLSearchParams({ ...c.req.query(), login_hint: userName });
    const role = groups.includes(DEMO_ADMIN_GROUP) ? 'an admin of the hub' : 'not an admin';
    return html`<a href="?${query}"><b>${email}</b> Group ${groups.join(', ')}, ${role}</a>`;
  });
  c.header('content-security-policy', CONTENT_SECURITY_POLICY);
  return c.html(html`<!doctype html>
    <html lang="en">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Fleetgate demo</title>
      <style>${raw(STYLE)}</style>
      <main><h1>Sign in to the demo as</h1>${links}</main>
    </html>`);
}
