/** Stories that come from GitHub issues. */
import { plainText } from '../base/terminalText';
import { oneLine } from '../base/text';
import type { Prd, Story, StoryDraft } from './model';

export interface Issue {
  number: number;
  title: string;
  body: string;
  url: string;
  /** The addresses of the open issues that it waits for. */
  blockers: string[];
}

const ISSUE_LINE = /^Issue: <(https:\/\/[\w.:-]+\/([\w.-]+\/[\w.-]+)\/issues\/(\d+))>$/m;
const BOX = /^\s*[-*+] \[ \] +(\S.*)/;
// In a commit's subject or a pull request, these words would close whichever issue they name.
const CLOSES = /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?=[\w./-]*#\d|https:)/gi;

export function issueOf({ description }: Story): { url: string; reference: string } | undefined {
  const [, url, repository, number] = ISSUE_LINE.exec(description.split('\n', 1)[0] ?? '') ?? [];
  return url ? { url, reference: `${repository}#${number}` } : undefined;
}

export function withoutClosingWords(text: string): string {
  return text.replace(CLOSES, '$1 issue ');
}

/** Anyone can write an issue. As a quotation, none of its lines can be a heading, a check, a spec or a branch. */
export function draftOfIssue({ title, body, url }: Issue, draft: StoryDraft): StoryDraft {
  const lines = plainText(body.replace(/\r\n?|[\u2028\u2029]/g, '\n'))
    .trim()
    .split('\n');
  const quoted = body.trim() === '' ? [] : ['', ...lines.map((line) => `> ${line}`.trimEnd())];
  return {
    ...draft,
    title: withoutClosingWords(oneLine(plainText(title))).replaceAll('<!--', '<\\!--'),
    description: [`Issue: <${url}>`, ...quoted].join('\n'),
    criteria: lines.flatMap((line) => BOX.exec(line)?.[1] ?? []),
  };
}

/** What makes a pull request close the issues that are done. */
export function closingLines({ stories }: Prd, isDone: (story: Story) => boolean): string[] {
  const references = new Set(stories.flatMap((story) => issueOf(story)?.reference ?? []));
  // An issue that was split is done when all its parts are.
  return [...references]
    .filter((reference) => stories.every((story) => issueOf(story)?.reference !== reference || isDone(story)))
    .map((reference) => `Closes ${reference}`);
}
