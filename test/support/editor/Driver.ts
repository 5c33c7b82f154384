import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type * as vscode from 'vscode';
import { retry } from './retry';

const START_TIMEOUT_MS = 90_000;

/** Travels as source text, so it can use its parameters and `require`, but nothing around it. */
export type HostAction<Result, Argument> = (
  api: typeof vscode,
  argument: Argument,
) => Result | PromiseLike<Result>;

/** Installs the extension in `driver/` into a profile, and talks to it. */
export class Driver {
  private readonly token = randomUUID();
  private readonly portFile: string;

  constructor(extensionsDir: string) {
    const folder = join(extensionsDir, 'ralph-tests.driver-1.0.0');
    cpSync(join(import.meta.dirname, 'driver'), folder, { recursive: true });
    writeFileSync(join(folder, 'token'), this.token, { mode: 0o600 });
    this.portFile = join(folder, 'port');
  }

  async waitUntilListening(): Promise<number> {
    await retry(() => {
      if (!existsSync(this.portFile)) throw new Error('The extension host did not start.');
    }, START_TIMEOUT_MS);
    return Number(readFileSync(this.portFile, 'utf8'));
  }

  /** Makes later calls wait for the next extension host. */
  forgetHost(): void {
    rmSync(this.portFile, { force: true });
  }

  async evaluate<Result, Argument>(
    action: HostAction<Result, Argument>,
    argument?: Argument,
  ): Promise<Result> {
    const port = await this.waitUntilListening();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { authorization: this.token };
      request({ host: '127.0.0.1', port, method: 'POST', headers, agent: false }, resolve)
        .on('error', reject)
        .end(JSON.stringify({ source: action.toString(), argument }));
    });
    const outcome = (await json(response)) as { value: Result; error?: string };
    if (outcome.error) throw new Error(`In the extension host: ${outcome.error}`);
    return outcome.value;
  }
}
