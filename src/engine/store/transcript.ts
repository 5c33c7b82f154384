import { appendFileSync, closeSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { paint, plainText } from '../../base/terminalText';
import { numbered, safeName } from '../../base/text';
import { MaskedStream } from '../../secrets/secrets';
import { freePath, readRange, relativePath } from '../../workspace/files';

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

const LONGEST_SHOWN = 4 * 1024 * 1024;

/** A transcript as plain text; of a huge one, the end. */
export function readTranscript(stateDir: string, name: string): string {
  const path = join(stateDir, name);
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) return 'This transcript was old, and has been deleted.\n';
  const start = Math.max(0, size - LONGEST_SHOWN);
  const lines = readRange(path, start, size).toString().split('\n');
  const text = plainText(lines.filter((line) => !line.startsWith(SUMMARY_MARK)).join('\n'));
  return start > 0 ? `[This is the last 4 MB. All of it is in ${path}]\n${text}` : text;
}

export type AgentLog = Pick<Transcript, 'write' | 'line'>;

/** Starts each line that a terminal leaves out. It is a text style that changes nothing, so no reader sees it. */
export const QUIET_MARK = '\x1b[28m';

/** Likewise for a line that only a terminal shows, since it sums up quiet ones. */
export const SUMMARY_MARK = '\x1b[29m';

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
