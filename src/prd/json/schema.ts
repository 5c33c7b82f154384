/** The common JSON family. The published schemas and the editor's field hints are made from this. */
import * as z from 'zod';

const texts = z.array(z.string());

export const storySchema = z.looseObject({
  id: z.string().describe('Names the story in commits and dependencies, as in US-001.'),
  title: z.string().describe('What the story builds, in a few words.'),
  description: z.string().optional().describe('Whatever else the agent needs to know.'),
  acceptanceCriteria: texts.optional().describe('How to tell that the story is done.'),
  priority: z.number().optional().describe('The lowest runs first.'),
  passes: z.boolean().describe('Ralph sets this once it has verified the story.'),
  dependsOn: texts.optional().describe('The stories that must be done first.'),
  checks: texts.optional().describe("Commands that must pass for this story, beside the project's."),
  type: z
    .string()
    .optional()
    .describe('feature, bug, chore or test. It picks the prompt and the commit type.'),
  specFile: z.string().optional().describe('A file in the repository whose text goes into the prompt.'),
  humanReview: z
    .union([z.boolean(), z.literal('before')])
    .optional()
    .describe('true: a person approves the work before it is ticked. "before": a person lets it start.'),
  remarks: texts.optional().describe('Lines of the Markdown that no other field has a place for.'),
  notes: z.string().optional().describe('Goes into the prompt. Ralph adds why a story failed.'),
});

export const prdSchema = z.looseObject({
  project: z.string().optional().describe("The project's name."),
  branchName: z.string().optional().describe('The branch that Ralph commits to. It is created if need be.'),
  description: z.string().optional().describe('What is being built, and for whom.'),
  sourceDesignDoc: z.string().optional().describe('The document that "ralph reconcile" brings up to date.'),
  checks: texts.optional().describe('Commands that must pass for every story.'),
  userStories: z.array(storySchema).describe('The stories.'),
  convertedFrom: z
    .looseObject({})
    .optional()
    .describe('Written by Convert, so that the next one can merge both sides.'),
});
