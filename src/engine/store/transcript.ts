import { appendFileSync, closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { paint } from '../../base/terminalText';
import { numbered, safeName } from '../../base/text';
import { MaskedStream } from '../../secrets/secrets';
import { freePath, relativePath } from '../../workspace/files';
import { QUIET_MARK } from './readTranscript';

/** A path under the run's folder that nothing has yet, relative to the journal. */
export function freeRunFile(stateDir: string, runId: string, name: string, extension: string): string {
  const base = join(stateDir, 'runs', runId, safeName(name));
  return relativePath(
    stateDir,
    freePath((number) => numbered(base, number, '.') + extension),
  );
}

/** What an agent and the checks print, on disk. Writing blocks, so a flood cannot pile up in memory. */
export class Transcript {
  readonly name: string;
  private readonly file: number;
  private isMidLine = false;
  private readonly masked = new MaskedStream((text) => appendFileSync(this.file, text));

  constructor(stateDir: string, runId: string, label: string) {
    this.name = freeRunFile(stateDir, runId, label, '.log');
    const path = join(stateDir, this.name);
    mkdirSync(dirname(path), { recursive: true });
    this.file = openSync(path, 'a');
  }

  readonly write = (text: string): void => {
    this.masked.write(text);
    if (text) this.isMidLine = !text.endsWith('\n');
  };

  /** A line from Ralph itself. */
  line(text: string): void {
    this.write(`${this.isMidLine ? '\n' : ''}${paint('bold', text)}\n`);
  }

  close(): void {
    try {
      this.masked.flush();
    } finally {
      closeSync(this.file);
    }
  }
}

export type AgentLog = Pick<Transcript, 'write' | 'line'>;

/** For output that belongs in the transcript alone. */
export function quietly(log: AgentLog): AgentLog {
  let isMidLine = false;
  const write = (text: string): void => {
    if (!text) return;
    log.write((isMidLine ? '' : QUIET_MARK) + text.replace(/\n(?!$)/g, `\n${QUIET_MARK}`));
    isMidLine = !text.endsWith('\n');
  };
  return { write, line: (text) => write(`${isMidLine ? '\n' : ''}${paint('bold', text)}\n`) };
}

export const NO_LOG: AgentLog = { write: () => undefined, line: () => undefined };
