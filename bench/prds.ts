/** PRDs of any length, shaped like real ones: a user story, five criteria, and a dependency on every third. */
interface Sample {
  id: string;
  title: string;
  description: string;
  acceptanceCriteria: string[];
  dependsOn?: string[];
}

const idOf = (index: number): string => `US-${String(index + 1).padStart(3, '0')}`;

function samples(amount: number): Sample[] {
  return Array.from({ length: amount }, (_, index) => ({
    id: idOf(index),
    title: `Filter recipes by ingredient ${index}`,
    description: `As a cook, I want to filter by ingredient ${index} so that I use up what I have.`,
    acceptanceCriteria: [
      `Only recipes with ingredient ${index} are listed`,
      'An empty filter lists every recipe',
      'The filter is kept in the `ingredient` parameter',
      'No match gives "No recipes found."',
      'Typecheck passes',
    ],
    dependsOn: index % 3 === 2 ? [idOf(index - 1)] : undefined,
  }));
}

export function markdownPrd(amount: number): string {
  const stories = samples(amount).map(({ id, title, description, acceptanceCriteria, dependsOn }) =>
    [
      `### [ ] ${id}: ${title}`,
      description,
      ...(dependsOn ? [`**Depends on:** ${dependsOn.join(', ')}`] : []),
      '**Acceptance Criteria:**',
      acceptanceCriteria.map((text) => `- [ ] ${text}`).join('\n'),
    ].join('\n\n'),
  );
  return `# Recipes\n\n## User Stories\n\n${stories.join('\n\n')}\n`;
}

export function jsonPrd(amount: number): string {
  const userStories = samples(amount).map((story, index) => ({
    ...story,
    priority: index + 1,
    passes: false,
    notes: '',
  }));
  return `${JSON.stringify({ project: 'Recipes', userStories }, null, 2)}\n`;
}
