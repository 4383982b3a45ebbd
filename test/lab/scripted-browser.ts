import { sendRequest } from './request.ts';

const MAX_REQUESTS = 12;

function parseForm(html: string) {
  const form = /<form[^>]*>/.exec(html)?.[0];
  if (!form) return undefined;
  const hiddenInputs = [...html.matchAll(/<input type="hidden" name="([^"]+)" value="([^"]*)"/g)];
  return {
    action: /action="([^"]+)"/.exec(form)?.[1] ?? '',
    fields: Object.fromEntries(hiddenInputs.map(([, name, value]) => [name, value])),
  };
}

/**
 * Follows redirects and submits each of the provider's forms with `formValues`, up to and including the client's redirect
 * URI. Returns the last page.
 */
export async function completeSignIn(signInUrl: string, formValues: Record<string, string>, ca?: string) {
  const providerOrigin = new URL(signInUrl).origin;
  const cookies = new Map<string, string>();
  let url = new URL(signInUrl);
  let body: string | undefined;

  for (let step = 0; step < MAX_REQUESTS; step++) {
    if (url.origin !== providerOrigin) return { url: url.href, ...(await sendRequest(url.href)) };
    const headers = { cookie: [...cookies.values()].join('; '), 'content-type': 'application/x-www-form-urlencoded' };
    const response = await sendRequest(url.href, { ca, body, headers });
    for (const header of response.headers['set-cookie'] ?? []) {
      const cookie = header.split(';')[0];
      const cookieName = cookie.split('=')[0];
      cookies.set(cookieName, cookie);
    }

    const { location } = response.headers;
    const form = location ? undefined : parseForm(response.text);
    const isDeviceDenial = formValues.deny && url.pathname.startsWith('/device/');
    if (!location && (!form || isDeviceDenial)) return { url: url.href, ...response };
    url = new URL(location ?? form?.action ?? '', url);
    body = form && new URLSearchParams({ ...form.fields, ...formValues }).toString();
  }
  throw new Error(`The sign-in at ${signInUrl} did not finish within ${MAX_REQUESTS} requests`);
}
