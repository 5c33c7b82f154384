import { join } from 'node:path';
import specTemplate from '../../prompts/spec.md';
import { kebabCase, numbered, shorten } from '../base/text';
import type { Story } from '../prd/model';
import { insertAt } from '../prd/text';
import { specFileEdit } from '../prd/write';
import { freePath, relativePath } from '../workspace/files';
import { formatMarkdown } from '../workspace/formatMarkdown';
import type { PrdFile } from '../workspace/prdFile';
import type { Project } from '../workspace/project';
import { fillPlaceholders, withPlaceholders } from '../workspace/templates';
import { documentIn } from './answers';
import type { Proposal } from './proposal';
import { askUntilValid, type ReadOnlyAgent } from './readOnlyAgent';

export interface SpecQuestion {
  text: string;
  /** The default comes first. */
  options: string[];
}

/** Gives the user's answer. An empty one takes the default. */
export type Interviewer = (question: SpecQuestion, position: string) => Promise<string>;

const MOST_QUESTIONS = 7;

const ASK = `# Your questions

Before you write, ask up to five questions whose answers would change the specification: who it is for, what is in and out of scope, what happens at the edges. Ask nothing that the repository answers.

Answer with a numbered list of questions alone. Under each, list two to four likely answers as bullets, with the one that you recommend first.`;

const WRITE = `# Your specification

Answer with the specification alone, in Markdown, starting with its title as a heading. Cover the goal, the behaviour, what is out of scope, the edge cases, how it fits the code that exists, and acceptance criteria that can be verified.`;

export async function writeSpec(
  agent: ReadOnlyAgent,
  idea: string,
  interview: Interviewer,
): Promise<Proposal> {
  const template = withPlaceholders(agent.prompts.get('spec') ?? specTemplate, ['IDEA', 'STEP']);
  const promptFor = (step: string): string => fillPlaceholders(template, { IDEA: idea, STEP: step });
  const questions = questionsIn(await agent.ask({ role: 'spec', prompt: promptFor(ASK) }));
  const answers: string[] = [];
  for (const [index, question] of questions.entries()) {
    const answer = (await interview(question, `${index + 1} of ${questions.length}`)) || question.options[0];
    answers.push(`- ${question.text} ${answer ?? 'Use your judgement.'}`);
  }
  const decided = answers.length > 0 ? `# What has been decided\n\n${answers.join('\n')}\n\n` : '';
  const text = await askUntilValid(agent, { role: 'spec', prompt: promptFor(decided + WRITE) }, (answer) => {
    const result = documentIn(answer);
    return /^#+ .+\n+\S/.test(result)
      ? { result, problems: [] }
      : { problems: ['The answer holds no document that starts with a heading.'] };
  });
  return { path: freeSpecPath(agent.project, idea), edits: [insertAt(0, await formatMarkdown(text))] };
}

function questionsIn(answer: string): SpecQuestion[] {
  const questions: SpecQuestion[] = [];
  for (const line of answer.replaceAll('**', '').split('\n')) {
    const text = /^(?:#+ *)?(?:Q?\d+[.):]|Q(?:uestion)?:|[-*]) +(.*\?.*)$/i.exec(line)?.[1];
    const [, isDefault, option] =
      /^\s*(?:(?:[-*] +)?(default|recommended): *|[-*] +|[a-h][.)] +)(.+)/i.exec(line) ?? [];
    const options = questions.at(-1)?.options;
    if (text) questions.push({ text: shorten(text.trim(), 300), options: [] });
    else if (option && (isDefault ?? /\((?:default|recommended)\)/i.test(option)))
      options?.unshift(option.replace(/ *\((?:default|recommended)\)/i, '').trim());
    else if (option) options?.push(option.trim());
  }
  return questions.slice(0, MOST_QUESTIONS);
}

function freeSpecPath({ folder }: Project, idea: string): string {
  const name = kebabCase(idea.split(/\s+/).slice(0, 6).join(' ')) || 'spec';
  return freePath((number) => join(folder, 'specs', `${numbered(name, number)}.md`));
}

export function linkSpec(project: Project, { path, prd }: PrdFile, story: Story, spec: Proposal): Proposal {
  return {
    path,
    before: prd.text,
    edits: [specFileEdit(prd, story, relativePath(project.folder, spec.path))],
  };
}

/** What to ask before a story's link to its spec is replaced. */
export function questionBeforeLink({ id, specFile }: Story): string | undefined {
  return (
    specFile && `${id} links ${specFile.value} already. Link the new spec in its place? The old file stays.`
  );
}
