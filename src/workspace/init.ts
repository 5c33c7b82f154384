import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../base/text';
import { freePath, writeText } from './files';
import type { Project } from './project';

export const PRD_TEMPLATE = `# [Feature name]

[What you are building, and for whom.]

## User Stories

### [ ] US-001: [Story title]

As a [user], I want [feature] so that [benefit].

**Acceptance Criteria:**

- [ ] [Something that a test or a person can check]
`;

const CONFIG_TEMPLATE = `${JSON.stringify({ maxAttempts: 3, baseline: 'stop' }, null, 2)}\n`;

/** Nobody has written in it. Its line breaks have differed between versions. */
export function isTemplate(text = ''): boolean {
  return oneLine(text) === oneLine(PRD_TEMPLATE);
}

export function isTemplateStory(text: string): boolean {
  return oneLine(text) === oneLine(PRD_TEMPLATE.slice(PRD_TEMPLATE.indexOf('###')));
}

export function templatePath({ ralphDir }: Project): string {
  return join(ralphDir, 'prd.md');
}

/** Writes the config and a PRD template where they are missing. */
export function initProject({ ralphDir }: Project): { path: string; isNew: boolean }[] {
  return Object.entries({ 'config.json': CONFIG_TEMPLATE, 'prd.md': PRD_TEMPLATE }).map(([name, text]) => {
    const path = join(ralphDir, name);
    const isNew = !existsSync(path);
    if (isNew) writeText(path, text);
    return { path, isNew };
  });
}

/** The first of `.ralph/prd.md`, `.ralph/PRD-2/prd.md`, … that is free. */
export function freePrdPath({ ralphDir }: Project, name = 'prd.md'): string {
  if (!['prd.md', 'prd.json'].some((taken) => existsSync(join(ralphDir, taken)))) return join(ralphDir, name);
  return join(
    freePath((number) => join(ralphDir, `PRD-${number + 1}`)),
    name,
  );
}
