/** The process in which visits run, each in a fresh context of one browser. */
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type * as Playwright from 'playwright-core';
import { messageOf } from '../base/errors';
import { plainText } from '../base/terminalText';
import { oneLine, shorten } from '../base/text';
import type { PlannedVisit, Trouble, VisitResult } from './job';

const LOAD_MS = 30_000;
const WIDEST_PHONE = 500;
const MOST_LINES = 30;

const { chromium } = createRequire(__filename)('./playwright-core/index.js') as typeof Playwright;
const launched = chromium.launch({ executablePath: process.argv[2] }).catch((error: unknown): Trouble => ({
  kind: 'browser',
  message: `The browser does not start: ${shorten(oneLine(plainText(messageOf(error))), 400)}`,
}));

const load = (path: string): Promise<{ default?: unknown }> =>
  import(`${pathToFileURL(path).href}?${Date.now()}`) as Promise<object>;

async function replay(
  browser: Playwright.Browser,
  url: string,
  { name, script, picture, patienceMs }: PlannedVisit,
): Promise<VisitResult> {
  const context = await browser.newContext({
    baseURL: url,
    ignoreHTTPSErrors: true,
    viewport: { width: 1280, height: 720 },
  });
  context.setDefaultTimeout(patienceMs);
  context.setDefaultNavigationTimeout(LOAD_MS);
  const page = await context.newPage();
  const { origin } = new URL(url);
  const [errors, lines] = [new Set<string>(), [] as string[]];
  const plain = (text: string): string => plainText(text).replaceAll(origin, '');
  context.on('weberror', (error) =>
    errors.add(`The page throws: ${shorten(oneLine(plain(error.error().message)), 300)}`),
  );
  context.on('console', (message) => lines.push(shorten(plain(`${message.type()}: ${message.text()}`), 300)));
  context.on('response', (response) => {
    const type = response.request().resourceType();
    const isBroken =
      type === 'script' ? response.status() >= 400 : type === 'document' && response.status() >= 500;
    if (isBroken && response.url().startsWith(origin))
      errors.add(`The app answers ${response.status()} for ${new URL(response.url()).pathname}`);
  });

  const widths = new Set<number>();
  const measure = async (): Promise<void> => {
    const window = page.viewportSize()?.width;
    if (window === undefined || page.url() === 'about:blank') return;
    widths.add(window);
    const width = await page.evaluate<number>('document.documentElement.scrollWidth').catch(() => 0);
    if (window <= WIDEST_PHONE && width > window + 1)
      errors.add(`The page is ${width} pixels wide in a window of ${window}`);
  };
  // A visit may look at several widths.
  const resize = page.setViewportSize.bind(page);
  page.setViewportSize = (size) => measure().then(() => resize(size));

  const started = performance.now();
  let error: string | undefined;
  try {
    const visit = script === undefined ? () => page.goto(url) : (await load(script)).default;
    if (typeof visit !== 'function') throw new TypeError('A visit has to export a function as its default.');
    await (visit as (tools: object) => unknown)({ page, assert });
    if (page.url() === 'about:blank') throw new Error('The visit has opened no page. Call page.goto first.');
  } catch (thrown) {
    error = shorten(plain(messageOf(thrown)), 1500);
  }
  const milliseconds = performance.now() - started;
  // A visit may have closed its page, or left it hanging.
  await page.screenshot({ path: picture, timeout: 5000, animations: 'disabled' }).catch(() => undefined);
  await measure();
  await context.close();
  return {
    name,
    error,
    pageErrors: [...errors].slice(0, MOST_LINES),
    console: lines.slice(-MOST_LINES),
    milliseconds,
    widths: [...widths],
  };
}

// What a visit has forgotten to await must not end the next one.
process.on('unhandledRejection', () => undefined);
process.on('message', ({ url, visit }: { url: string; visit: PlannedVisit }) => {
  void launched.then(async (browser) =>
    process.send?.('kind' in browser ? browser : await replay(browser, url, visit)),
  );
});
process.on(
  'disconnect',
  () =>
    void launched
      .then((browser) => ('kind' in browser ? undefined : browser.close()))
      .finally(() => process.exit()),
);
